"""The tests in Python source that pytest does not list. A file that its config leaves out is never imported."""

import ast
from collections.abc import Iterator, Sequence

from gates.evidence.syntax import Language, UnparsedError, decode, python
from gates.evidence.testing.adapter import Case, Listed, Listing

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def add_unlisted(listing: Listing, path: str, data: bytes | None, *, is_collected: bool) -> None:
    try:
        root = python.parse(decode(data or b"", Language.PYTHON)).root
    except UnparsedError as error:
        if not is_collected:
            listing.unchecked[error.reason] += 1
            listing.notes.append(f"pytest leaves out {path}, and {error}")
        return
    left_out = None if is_collected else "pytest's config leaves its file out"
    for name, line, why in _tests(root.body, "", left_out):
        if why:
            listing.tests.append(Listed(Case(path, name), path, line, why))


def _tests(body: Sequence[ast.stmt], prefix: str, why: str | None) -> Iterator[tuple[str, int, str | None]]:
    if any(isinstance(it, ast.Assign) and ast.unparse(it) == "__test__ = False" for it in body):
        return
    definitions = [it for it in body if isinstance(it, (*_FUNCTIONS, ast.ClassDef))]
    last = {it.name: it for it in definitions}
    for node in definitions:
        name, reason = node.name, why
        if (later := last[name]) is not node and not _is_used_between(body, node, later):
            # The later one runs under this name, so this one needs another.
            name, reason = (
                f"{name} (line {node.lineno})",
                why or f"line {later.lineno} defines its name again",
            )
        if isinstance(node, _FUNCTIONS):
            marks = (
                " ".join(map(ast.unparse, node.decorator_list)) if node.name.startswith("test") else "fixture"
            )
            if "fixture" not in marks and "overload" not in marks:
                yield prefix + name, node.lineno, reason
        elif (is_case := any(ast.unparse(it).endswith("TestCase") for it in node.bases)) or name.startswith(
            "Test"
        ):
            if not is_case and any(getattr(it, "name", None) == "__init__" for it in node.body):
                reason = reason or "pytest collects no class that has an `__init__`"
            yield from _tests(node.body, f"{prefix}{name}::", reason)


def _is_used_between(body: Sequence[ast.stmt], first: ast.stmt, later: ast.stmt) -> bool:
    """Then it lives on under another name, or as a base class."""
    name = getattr(first, "name", None)
    between = body[body.index(first) + 1 : body.index(later) + 1]
    return any(isinstance(it, ast.Name) and it.id == name for node in between for it in ast.walk(node))
