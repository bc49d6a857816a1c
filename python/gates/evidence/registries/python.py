"""A Python file: one of tests, or one that may define registries."""

import ast
import re
import warnings

from gates.evidence.registries import python_registries, python_tests
from gates.evidence.registries.draft import Draft
from gates.evidence.syntax import Language, python
from gates.evidence.syntax.source import encoded, too_deep

_TEST_FILE = re.compile(r"(^|/)([Tt]ests?/|(test_[^/]*|[^/]*_tests?|tests?|conftest)\.py$)")


def read(path: str, text: str, *, with_tests: bool) -> Draft:
    draft = Draft(path, Language.PYTHON)
    try:
        if not _TEST_FILE.search(path):
            python_registries.read(draft, _tree(text))
        elif with_tests:
            draft.text = text
            python_tests.read(draft, _tree(text))
    except RecursionError:
        raise too_deep() from None
    return draft


def _tree(text: str) -> ast.Module:
    """`python.parse` also maps every node to its parent, which doubles the time. It is left to word a failure."""
    encoded(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, MemoryError):
        return python.parse(text).root
