"""The tests of a Python file, and whether pytest or unittest would collect each."""

import ast
import io
import re
import tokenize
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from gates.languages import python
from gates.languages.python import Function, binding, dotted, imported, last_name, statements, unparse
from gates.languages.source import UnparsedError
from gates.languages.tests import DEFAULT_NAMING, STRING, Naming, Remark, TestFile, TestFunction, attached

_Scope = Function | ast.ClassDef | ast.Module
_SKIPPING_MARK = re.compile(
    r"(^|\bmark\.|\bunittest\.)(skip|skipif|skipIf|skipUnless|xfail|expectedFailure)\b"
)
_SKIPPING_CALL = re.compile(r"pytest\.(skip|xfail|importorskip)|self\.skipTest|(\w+\.)*SkipTest")
_SET_UP = ("setUp", "setUpClass", "setUpModule", "setup_method", "setup_class", "setup_module")


class Definition(NamedTuple):
    """A function that is named like a test."""

    node: Function
    # The classes around it, outermost first.
    classes: tuple[ast.ClassDef, ...]
    # The first among it and its classes whose name is defined again further down.
    shadowed: Function | ast.ClassDef | None = None
    uncollected: str | None = None
    # Its classes are named or derived as test classes are, and nothing says `__test__ = False`.
    is_meant_to_run: bool = True

    @property
    def name(self) -> str:
        return "::".join(it.name for it in (*self.classes, self.node))


def definitions(root: ast.Module, naming: Naming = DEFAULT_NAMING) -> Iterator[Definition]:
    """In the order of the source. It is much faster than `find`, which also reads comments."""
    classes = _classes_by_name(root)

    def within(scope: ast.Module | ast.ClassDef, around: tuple[ast.ClassDef, ...]) -> Iterator[Definition]:
        last = {it.name: it for it in scope.body if isinstance(it, Function | ast.ClassDef)}
        is_off = _test_switch(scope) is False and not _has_heir(scope, classes, naming)
        for node in statements(scope.body):
            if isinstance(node, ast.ClassDef):
                found = list(_in_class(within(node, (*around, node)), node, classes, naming))
            elif isinstance(node, Function) and _is_test(node, naming):
                found = [Definition(node, around)]
            else:
                continue
            later = last.get(node.name, node)
            for test in found:
                if is_off:
                    yield test._replace(
                        uncollected="`__test__ = False` switches it off", is_meant_to_run=False
                    )
                elif later.lineno > node.lineno and not _is_used_between(scope.body, node, later):
                    kind = "class" if isinstance(later, ast.ClassDef) else "test"
                    replaced = "it" if node is test.node else "its class"
                    why = f"a {kind} of the same name on line {later.lineno} replaces {replaced}"
                    yield test._replace(shadowed=node, uncollected=why)
                else:
                    yield test

    return within(root, ())


def _is_test(function: Function, naming: Naming) -> bool:
    decorators = {last_name(getattr(it, "func", it)) for it in function.decorator_list}
    # unittest takes its own prefix, whatever pytest is told.
    is_named = function.name.startswith("test") or _matches(function.name, naming.functions)
    return is_named and not any(it.endswith("fixture") or it == "overload" for it in decorators)


def _in_class(
    tests: Iterable[Definition], owner: ast.ClassDef, classes: Mapping[str, ast.ClassDef], naming: Naming
) -> Iterator[Definition]:
    why = _why_uncollected(owner, classes, naming)
    if why and _has_heir(owner, classes, naming):
        why = None
    bases = (dotted(base) for it in _with_bases(owner, classes) for base in it.bases)
    is_test_class = _matches(owner.name, naming.classes) or any(it.endswith("TestCase") for it in bases)
    for test in tests:
        yield test._replace(
            uncollected=test.uncollected or why, is_meant_to_run=test.is_meant_to_run and is_test_class
        )


def _why_uncollected(owner: ast.ClassDef, classes: Mapping[str, ast.ClassDef], naming: Naming) -> str | None:
    family = _with_bases(owner, classes)
    switch = next((it for it in map(_test_switch, family) if it is not None), None)
    if switch is False:
        return "`__test__ = False` switches it off"
    if {unparse(base) for it in family for base in it.bases} - {*classes, "object", "ABC", "abc.ABC"}:
        return (
            None  # a base from another file may be unittest's TestCase, to which the rules below do not apply
        )
    if not (switch or _matches(owner.name, naming.classes)):
        return f"pytest collects no class named `{owner.name}`"
    members = {getattr(node, "name", "") for it in family for node in it.body}
    members |= {last_name(getattr(it, "func", it)) for it in owner.decorator_list}
    return (
        "pytest collects no class that has an `__init__`"
        if members & {"__init__", "__new__", "dataclass"}
        else None
    )


def _has_heir(owner: ast.Module | ast.ClassDef, classes: Mapping[str, ast.ClassDef], naming: Naming) -> bool:
    """Whether the tests of a class run in a subclass that is collected."""
    heirs = (it for it in classes.values() if it.bases and owner in _with_bases(it, classes)[1:])
    return any(_why_uncollected(it, classes, naming) is None for it in heirs)


def _classes_by_name(root: ast.Module) -> dict[str, ast.ClassDef]:
    return {it.name: it for it in statements(root.body) if isinstance(it, ast.ClassDef)}


def _with_bases(owner: ast.ClassDef, classes: Mapping[str, ast.ClassDef]) -> list[ast.ClassDef]:
    family = [owner]
    for member in family:
        bases = (classes.get(dotted(it)) for it in member.bases)
        family += [it for it in bases if it and it not in family]
    return family


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(name.startswith(it) or fnmatchcase(name, it) for it in patterns)


def _test_switch(scope: ast.Module | ast.ClassDef) -> bool | None:
    """The value of its `__test__`."""
    values = (pair[1] for node in scope.body if (pair := binding(node)) and pair[0] == "__test__")
    return next((bool(it.value) for it in values if isinstance(it, ast.Constant)), None)


def _is_used_between(body: Sequence[ast.stmt], first: Function | ast.ClassDef, later: ast.stmt) -> bool:
    """Then it lives on under another name, or as a base class."""
    between = (it for it in body if first.lineno < it.lineno <= later.lineno)
    return any(isinstance(it, ast.Name) and it.id == first.name for node in between for it in ast.walk(node))


def find(text: str, naming: Naming) -> TestFile:
    try:
        return _Reader(text).read(naming)
    except (SyntaxError, tokenize.TokenError):  # `tokenize` is stricter than the parser about odd indentation
        raise UnparsedError("syntax-error", "its comments cannot be told from its code") from None


class _Reader:
    def __init__(self, text: str) -> None:
        self.module, self.lines = python.parse(text), text.split("\n")
        self.comments: list[Remark] = []
        self.alone: set[int] = set()
        self.worded: set[int] = set()
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            line, column = token.start
            if token.type == tokenize.COMMENT:
                self.comments.append(Remark(line, token.string.lstrip("#:").strip()))
                if not self.lines[line - 1][:column].strip():
                    self.alone.add(line)
            elif re.search(r"\w", token.string):
                self.worded.update(range(line, token.end[0] + 1))
        # What the file's own names stand for, since a mark often has a short one.
        self.aliases: dict[str, str] = {}
        self.classes = _classes_by_name(self.module.root)
        self._inherited = cache(self._passed_on_by)
        for node in statements(self.module.root.body):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self.aliases |= imported(node)
            elif isinstance(node, ast.Assign) and (value := self._as_mark(node.value)):
                self.aliases |= {it.id: value for it in node.targets if isinstance(it, ast.Name)}
            elif (
                isinstance(node, ast.FunctionDef)
                and isinstance(last := node.body[-1], ast.Return)
                and last.value
                and (value := self._as_mark(last.value))
            ):
                self.aliases[node.name] = value

    def read(self, naming: Naming) -> TestFile:
        scopes = (it for it in self.module.parents if isinstance(it, _Scope))
        prose = [*self.comments, *(line for scope in scopes for line in self._docstring(scope))]
        return TestFile([self._test(it) for it in definitions(self.module.root, naming)], sorted(prose))

    def _passed_on_by(self, scope: ast.ClassDef | ast.Module) -> tuple[list[Remark], list[Remark]]:
        """The marks and the skips that all tests within a scope have."""
        family = _with_bases(scope, self.classes) if isinstance(scope, ast.ClassDef) else [scope]
        return [mark for it in family for mark in self._marks(it)], [
            skip for it in family for skip in self._skips_for_all(it)
        ]

    def _test(self, test: Definition) -> TestFunction:
        node = test.node
        inherited = [self._inherited(it) for it in (*reversed(test.classes), self.module.root)]
        marks = [*self._marks(node), *(mark for shared, _ in inherited for mark in shared)]
        skips = [skip for _, shared in inherited for skip in shared]
        span, docstring = self.module.span(node), self._docstring(node)
        first = min(it.lineno for it in (node, *node.decorator_list))
        body = node.body[1:] if docstring else node.body
        skipping = (it for it in marks if _SKIPPING_MARK.search(it.code))
        return TestFunction(
            test.name,
            span,
            attached(self.comments, self.alone, first, span.end_line),
            docstring,
            marks,
            [*skipping, *self._skipping_calls(node.body), *skips],
            frozenset(self.worded.intersection(range(body[0].lineno, span.end_line + 1)) if body else ()),
            test.uncollected,
        )

    def _marks(self, scope: _Scope) -> list[Remark]:
        marks = list(getattr(scope, "decorator_list", ()))
        for node in () if isinstance(scope, Function) else statements(scope.body):
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                if unparse(target) == "pytestmark":
                    marks += getattr(node.value, "elts", [node.value])
        return [Remark(it.lineno, self._spelled(it)) for it in marks]

    def _skips_for_all(self, scope: ast.ClassDef | ast.Module) -> Iterator[Remark]:
        for node in statements(scope.body):
            if isinstance(node, Function) and node.name in _SET_UP:
                yield from self._skipping_calls(node.body)
            elif isinstance(node, ast.Expr | ast.Assign | ast.AnnAssign | ast.Raise):
                yield from self._skipping_calls([node])

    def _skipping_calls(self, body: Iterable[ast.stmt]) -> Iterator[Remark]:
        for node in (inner for statement in body for inner in ast.walk(statement)):
            if isinstance(node, ast.Call | ast.Raise):
                used = node.func if isinstance(node, ast.Call) else node.exc
                if used and _SKIPPING_CALL.fullmatch(name := self._spelled(used)):
                    yield Remark(node.lineno, name)

    def _as_mark(self, node: ast.expr) -> str | None:
        text = self._spelled(node)
        return text if re.search(r"\bmark\.", STRING.sub("", text)) else None

    def _spelled(self, node: ast.expr) -> str:
        """With the file's aliases written out."""
        return re.sub(
            rf"{STRING.pattern}|(?<![\w.])\w+", lambda it: self.aliases.get(it[0], it[0]), unparse(node)
        )

    def _docstring(self, scope: _Scope) -> Sequence[Remark]:
        if ast.get_docstring(scope, clean=False) is None:
            return []
        first, column, last, end = self.module.span(scope.body[0])
        lines = self.lines[first - 1 : last]
        lines[-1] = lines[-1][: end - 1].rstrip("\"'")
        lines[0] = lines[0][column - 1 :].lstrip("rRuU").lstrip("\"'")
        return [Remark(number, text.strip()) for number, text in enumerate(lines, first)]
