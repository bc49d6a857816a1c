"""Tests as pytest and unittest find them by default: `test*` functions, at the top or in classes."""

import ast
import io
import re
import tokenize
from collections.abc import Iterable, Iterator, Sequence

from gates.evidence.syntax import UnparsedError, python
from gates.evidence.syntax.python import unparse
from gates.evidence.syntax.tests import STRING, Remark, TestFile, TestFunction, attached

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Scope = _Function | ast.ClassDef | ast.Module
_SKIPPING_MARK = re.compile(
    r"(^|\bmark\.|\bunittest\.)(skip|skipif|skipIf|skipUnless|xfail|expectedFailure)\b"
)
_SKIPPING_CALL = re.compile(r"pytest\.(skip|xfail|importorskip)|self\.skipTest|(\w+\.)*SkipTest")
_SET_UP = ("setUp", "setUpClass", "setUpModule", "setup_method", "setup_class", "setup_module")


def find(text: str) -> TestFile:
    try:
        return _Reader(text).read()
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
        self.classes: dict[str, ast.ClassDef] = {}
        for node in _statements(self.module.root):
            if isinstance(node, ast.Import | ast.ImportFrom):
                origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                self.aliases |= {it.asname or it.name: origin + it.name for it in node.names}
            elif isinstance(node, ast.ClassDef):
                self.classes[node.name] = node
            elif isinstance(node, ast.Assign) and (value := self._as_mark(node.value)):
                self.aliases |= {it.id: value for it in node.targets if isinstance(it, ast.Name)}
            elif (
                isinstance(node, ast.FunctionDef)
                and isinstance(last := node.body[-1], ast.Return)
                and last.value
                and (value := self._as_mark(last.value))
            ):
                self.aliases[node.name] = value

    def read(self) -> TestFile:
        scopes = (it for it in self.module.parents if isinstance(it, _Scope))
        prose = [*self.comments, *(line for scope in scopes for line in self._docstring(scope))]
        return TestFile(list(self._tests(self.module.root, "", [], [])), sorted(prose))

    def _tests(
        self, scope: ast.ClassDef | ast.Module, prefix: str, marks: list[Remark], skips: list[Remark]
    ) -> Iterator[TestFunction]:
        family = self._with_bases(scope)
        marks = [*(mark for it in family for mark in self._marks(it)), *marks]
        skips = [*(skip for it in family for skip in self._skips_for_all(it)), *skips]
        skips += [Remark(it.lineno, unparse(it)) for it in scope.body if _is_switched_off(it)]
        last = {it.name: it for it in scope.body if isinstance(it, _Function | ast.ClassDef)}
        for node in _statements(scope):
            if not isinstance(node, _Function | ast.ClassDef):
                continue
            later = last.get(node.name, node)
            hidden = [Remark(later.lineno, f"a second {node.name}")] if later.lineno > node.lineno else []
            if isinstance(node, ast.ClassDef):
                yield from self._tests(node, f"{prefix}{node.name}::", marks, [*hidden, *skips])
            elif node.name.startswith("test"):
                own = self._marks(node)
                if not any(re.match(r"[\w.]*\bfixture\b", it.text) for it in own):
                    yield self._test(node, prefix, [*own, *marks], [*hidden, *skips])

    def _test(self, node: _Function, prefix: str, marks: list[Remark], skips: list[Remark]) -> TestFunction:
        span, docstring = self.module.span(node), self._docstring(node)
        first = min(it.lineno for it in (node, *node.decorator_list))
        body = node.body[1:] if docstring else node.body
        skipping = (it for it in marks if _SKIPPING_MARK.search(it.code))
        return TestFunction(
            prefix + node.name,
            span,
            attached(self.comments, self.alone, first, span.end_line),
            docstring,
            marks,
            [*skipping, *self._skipping_calls(node.body), *skips],
            frozenset(self.worded.intersection(range(body[0].lineno, span.end_line + 1)) if body else ()),
        )

    def _with_bases(self, scope: ast.ClassDef | ast.Module) -> list[ast.ClassDef | ast.Module]:
        family = [scope]
        for member in family:
            bases = (self.classes.get(unparse(it)) for it in getattr(member, "bases", ()))
            family += [it for it in bases if it and it not in family]
        return family

    def _marks(self, scope: _Scope) -> list[Remark]:
        marks = list(getattr(scope, "decorator_list", ()))
        for node in () if isinstance(scope, _Function) else _statements(scope):
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                if unparse(target) == "pytestmark":
                    marks += getattr(node.value, "elts", [node.value])
        return [Remark(it.lineno, self._spelled(it)) for it in marks]

    def _skips_for_all(self, scope: ast.ClassDef | ast.Module) -> Iterator[Remark]:
        for node in _statements(scope):
            if isinstance(node, _Function) and node.name in _SET_UP:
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


def _statements(scope: ast.AST) -> Iterator[ast.stmt]:
    """Those of a scope, also under `if`, `try` and `with`."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.stmt):
            yield node
        if not isinstance(node, _Scope | ast.expr):
            yield from _statements(node)


def _is_switched_off(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and unparse(node) == "__test__ = False"
