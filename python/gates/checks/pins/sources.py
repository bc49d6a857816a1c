"""The tests, tags, controls and mutants of source files. Each file is parsed at most once for each."""

import re
from functools import cache, partial
from hashlib import sha256
from typing import Any

from gates.api import Context
from gates.checks.pins.mutation.mutants import Mutant, UnknownSubjectError, mutants
from gates.languages import find_tests
from gates.languages.source import Language, UnparsedError, language_of
from gates.languages.tests import DEFAULT_NAMING, Naming, TestFile, TestFunction, is_source
from gates.tools.runners.pytest.source import naming_for
from gates.wording import did_you_mean, some
from gates.workspace.pin_list import Named

TAG = re.compile(r"gates: *pin(?![\w-])")
_MARK = re.compile(r"\bmark\.pin\b")
_MAY_HOLD_A_TAG = re.compile(r"gates: *pin|\.pin\b")


class NoSubjectError(Exception):
    """Its message says why, and ends in a remedy."""


def is_tagged(test: TestFunction) -> bool:
    return any(test.marked(TAG)) or any(_MARK.search(it.code) for it in test.marks)


class Sources:
    def __init__(self, context: Context[Any, Any]) -> None:
        self._context, self.unparsed = context, context.unparsed
        self.paths = frozenset(filter(is_source, context.files.paths()))
        self.text, self.file = cache(self._text), cache(self._file)
        self._mutants: dict[Named, list[Mutant]] = {}

    def may_hold_a_tag(self, path: str) -> bool:
        return bool(_MAY_HOLD_A_TAG.search(self._text(path)))

    def naming(self, path: str) -> Naming:
        return (
            naming_for(path, self._context.read) if language_of(path) is Language.PYTHON else DEFAULT_NAMING
        )

    def _text(self, path: str) -> str:
        return self._context.text(path) or ""

    def _file(self, path: str) -> TestFile:
        """Empty for a file that is not there."""
        found = (
            self._context.parse(path, partial(find_tests, naming=self.naming(path)))
            if path in self.paths
            else None
        )
        return found or TestFile([], [])

    def controls(self, path: str, test: TestFunction) -> dict[int, str]:
        """A hash for each line that could be the control. Equal lines are told apart by place and number."""
        lines = self.text(path).split("\n")
        twins: dict[str, list[int]] = {}
        for number in sorted(test.code_lines):
            twins.setdefault("".join(lines[number - 1].split()), []).append(number)
        return {
            number: "h" + sha256(f"{place}/{len(numbers)} {text}".encode()).hexdigest()[:8]
            for text, numbers in twins.items()
            for place, number in enumerate(numbers)
        }

    def mutants(self, subject: Named) -> list[Mutant] | None:
        """None if its file is among the `unparsed`. Raises NoSubjectError."""
        path, name = subject
        if path not in self.paths:
            advice = did_you_mean(path, self.paths) or "check the path, or `git add` it"
            raise NoSubjectError(f"{path} is not a tracked Python, Rust or Go file; {advice}")
        if subject not in self._mutants:
            try:
                text = self.text(path)
                if path in self.unparsed:
                    return None
                self._mutants[subject] = mutants(text, language_of(path) or Language.PYTHON, name)
            except UnparsedError as error:
                self.unparsed[path] = error.with_traceback(None)
                return None
            except UnknownSubjectError as error:
                advice = (
                    did_you_mean(name, error.known)
                    or f"it has {some(error.known, 6) or 'no function, constant or type'}"
                )
                raise NoSubjectError(f"{path} defines no `{name}`; {advice}") from None
        return self._mutants[subject]
