"""The sessions of a noxfile, read from its syntax. It is never imported."""

import ast
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gates.errors import GatesError
from gates.languages.python import parse_root
from gates.languages.source import Language, UnparsedError, decode
from gates.tools.flow import Catch, Command, inside
from gates.tools.shell import UNKNOWN
from gates.tools.tasks import Load, Task, Tasks

FILES = ("noxfile.py",)
_MAX_CALLS = 50
_MAX_WORDS = 500
_SESSION = "\0session"
_BRANCHES = {
    ast.If: "if",
    ast.For: "for",
    ast.While: "while",
    ast.Match: "match",
    ast.Try: "try",
}
_OUTSIDE_NOX = Catch("nox does not see the status of a program that Python starts", False)
# Every value is a list of words; a string is a list of one.
Variables = dict[str, list[str]]


def read(load: Load, folder: str, files: Sequence[str] = FILES) -> Tasks | None:
    """None if `folder` has no noxfile. Raises GatesError if it is not valid Python."""
    for name in files:
        path = posixpath.normpath(posixpath.join(folder, name))
        if (data := load(path)) is not None:
            try:
                return _Noxfile(path, parse_root(decode(data, Language.PYTHON))).tasks()
            except (UnparsedError, RecursionError) as error:
                raise GatesError(f"{path}: gates cannot parse this file ({error}); correct it") from None
    return None


def plain_name(name: str) -> str:
    """Without the interpreter and the parameters that nox adds, as in `tests-3.12(django='5')`."""
    return re.sub(r"(-((py)*\d[\w.]*|pypy|\$.*))?(\(.*)?$", "", name, count=1)


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "?"


def _words(node: ast.expr | None, variables: Variables) -> list[str]:
    match node:
        case None | ast.Constant(value=None | False):
            return []
        case ast.Constant(value=str(text)):
            return [text]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [word for item in items for word in _words(item, variables)][:_MAX_WORDS]
        case ast.Starred(value=inner) | ast.FormattedValue(value=inner):
            return _words(inner, variables)
        case ast.Name(id=name):
            return variables.get(name, [UNKNOWN])
        case ast.Attribute(value=owner, attr="posargs") if _words(owner, variables) == [_SESSION]:
            return variables[_SESSION]
        case ast.Attribute() if _dotted(node) == "sys.executable":
            return ["python"]
        case ast.JoinedStr(values=parts):
            return ["".join(word for part in parts for word in _words(part, variables))[:_MAX_WORDS]]
        case ast.BoolOp(op=ast.Or(), values=choices):
            return next(filter(None, (_words(choice, variables) for choice in choices)), [])
        case ast.IfExp(test=test) if (truth := _truth(test, variables)) is not None:
            return _words(node.body if truth else node.orelse, variables)
        case ast.BinOp(op=ast.Add(), left=left, right=right) if ast.List in (type(left), type(right)):
            return [*_words(left, variables), *_words(right, variables)][:_MAX_WORDS]
    return [UNKNOWN]


def _truth(test: ast.expr, variables: Variables) -> bool | None:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return None if (truth := _truth(test.operand, variables)) is None else not truth
    words = _words(test, variables)
    return None if words == [UNKNOWN] else any(words)


class _Noxfile:
    def __init__(self, path: str, module: ast.Module) -> None:
        self.path, self.folder = path, posixpath.dirname(path) or "."
        self.functions = {it.name: it for it in module.body if isinstance(it, ast.FunctionDef)}
        top = _Reading(self, Task(1), None)
        self.constants: Variables = {}
        top.block(module.body, self.constants, ())
        self.sessions: dict[str, tuple[ast.FunctionDef, Mapping[str | None, ast.expr]]] = {}
        for function in (it for it in ast.walk(module) if isinstance(it, ast.FunctionDef)):
            for decorator in function.decorator_list:
                call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
                if _dotted(call.func).rpartition(".")[2] == "session":
                    options = {it.arg: it.value for it in call.keywords}
                    name = "".join(_words(options.get("name"), self.constants)) or function.name
                    self.sessions[name] = function, options

    def tasks(self) -> Tasks:
        # `nox.options` may have been imported under another name.
        settings = {name.partition("options.")[2]: words for name, words in self.constants.items()}
        default = settings.get("sessions")
        if default is None:
            default = [
                name
                for name, (_, options) in self.sessions.items()
                if "default" not in options or _words(options["default"], self.constants)
            ]
        if settings.keys() & {"tags", "keywords"}:
            default = [UNKNOWN]
        by_name = {name: task for name in self.sessions if name != UNKNOWN and (task := self.task(name, ()))}
        return Tasks(self.path, default, by_name, self.task)

    def task(self, name: str, arguments: Sequence[str]) -> Task | None:
        name = name if name in self.sessions else plain_name(name)
        if name not in self.sessions:
            return None
        function, options = self.sessions[name]
        task = Task(function.lineno)
        task.pythons = _words(options.get("python", options.get("py")), self.constants)
        task.labels = _words(options.get("tags"), self.constants)
        task.needs = [it.removesuffix("-{python}") for it in _words(options.get("requires"), self.constants)]
        _Reading(self, task, self.folder).enter(function, [[_SESSION]], {_SESSION: list(arguments)}, ())
        return task


@dataclass
class _Reading:
    """One pass through a session, and through the functions of the file to which it hands its `session`."""

    file: _Noxfile
    task: Task
    directory: str | None
    # Holds for all that follows a `return` or `session.skip()`.
    left: tuple[Catch, ...] = ()
    entered: list[str] = field(default_factory=list)
    # The functions that were defined inside another. They see its variables.
    nested: dict[str, ast.FunctionDef] = field(default_factory=dict)
    # The function that is being read has reached a `return` that is certain.
    has_returned: bool = False

    def enter(
        self, function: ast.FunctionDef, given: list[list[str]], outer: Variables, catches: tuple[Catch, ...]
    ) -> None:
        names = [it.arg for it in function.args.args]
        is_nested = self.nested.get(function.name) is function
        variables = {**(outer if is_nested else self.file.constants), _SESSION: outer[_SESSION]}
        variables |= {it.arg: [UNKNOWN] for it in ast.walk(function.args) if isinstance(it, ast.arg)}
        variables |= dict(zip(names, given, strict=False))
        if function.args.vararg:
            variables[function.args.vararg.arg] = [word for words in given[len(names) :] for word in words]
        self.entered.append(function.name)
        left, nested = self.left, dict(self.nested)
        self.block(function.body, variables, catches)
        # A `return` ends only the function that it is in.
        self.left = tuple(it for it in self.left if "`return`" not in it.why) or left
        self.has_returned, self.nested = False, nested

    def block(self, body: Sequence[ast.AST], variables: Variables, catches: tuple[Catch, ...]) -> None:
        for node in body:
            if self.has_returned:
                return
            if isinstance(node, ast.FunctionDef) and self.entered:
                self.nested[node.name] = node
            elif isinstance(node, ast.Try) and node.finalbody and not node.handlers:
                self.block(node.body, variables, catches)
                has_returned, self.has_returned = self.has_returned, False
                self.block(node.finalbody, variables, catches)
                self.has_returned |= has_returned
            elif isinstance(node, ast.If) and (truth := _truth(node.test, variables)) is not None:
                self.block(node.body if truth else node.orelse, variables, catches)
            elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
                self.block([node.value], variables, catches)
                self._assign(node, _words(node.value, variables), variables, is_sure=not catches)
            elif isinstance(node, ast.Call):
                self._call(node, variables, catches)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                variables[node.id] = [UNKNOWN]
            elif not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Lambda):
                self.block(list(ast.iter_child_nodes(node)), variables, (*catches, *_doubts(node)))
                if isinstance(node, ast.Return) and catches:
                    self.left = (Catch("a `return` before it can end the session", False),)
                elif isinstance(node, ast.Return):
                    self.has_returned = True

    def _assign(self, node: ast.stmt, words: list[str], variables: Variables, *, is_sure: bool) -> None:
        for target in getattr(node, "targets", None) or [getattr(node, "target")]:  # noqa: B009
            if isinstance(node, ast.AugAssign):
                self._extend(_dotted(target), words, variables, is_sure=is_sure)
            elif isinstance(target, ast.Name | ast.Attribute):
                variables[_dotted(target)] = words if is_sure else [UNKNOWN]
            else:
                self.block([target], variables, ())

    def _extend(self, name: str, words: list[str], variables: Variables, *, is_sure: bool) -> None:
        variables[name] = [*variables.get(name, [UNKNOWN]), *(words if is_sure else [UNKNOWN])][:_MAX_WORDS]

    def _call(self, call: ast.Call, variables: Variables, catches: tuple[Catch, ...]) -> None:
        given = [_words(argument, variables) for argument in call.args]
        words = [word for argument in given for word in argument]
        owner, _, method = _dotted(call.func).rpartition(".")
        if variables.get(owner) == [_SESSION]:
            self._obey(method, words, call, (*self.left, *catches))
        elif not owner and method in self.nested and len(self.entered) < _MAX_CALLS:
            self.enter(self.nested[method], given, variables, catches)
        elif owner in variables and method in ("append", "extend", "insert", "remove", "pop"):
            self._extend(owner, words, variables, is_sure=not catches and method in ("append", "extend"))
        elif _dotted(call.func) == "os.chdir":
            self.directory = None
        elif owner == "subprocess" or _dotted(call.func) == "os.system":
            self.task.runs.append(Command([*words[:1], UNKNOWN], call.lineno, None, (_OUTSIDE_NOX,)))
        elif [_SESSION] in [*given, *(_words(it.value, variables) for it in call.keywords)]:
            function = None if owner else self.file.functions.get(method)
            if function and [_SESSION] in given and len(self.entered) < _MAX_CALLS:
                self.enter(function, given, variables, catches)
            else:
                self.task.runs.append(Command([UNKNOWN], call.lineno, None, catches))

    def _obey(self, method: str, words: list[str], call: ast.Call, catches: tuple[Catch, ...]) -> None:
        if method in ("run", "run_always", "run_install") and words:
            if any(it.arg == "success_codes" for it in call.keywords):
                catches = (*catches, Catch("`success_codes` may hide its failure", False))
            self.task.runs.append(Command(words, call.lineno, self.directory, catches))
        elif method == "install":
            self.task.requirements += words
        elif method == "notify" and not catches:
            self.task.needs += words[:1]
        elif method == "notify":
            self.task.runs.append(Command(["nox", "-s", *words[:1]], call.lineno, self.file.folder, catches))
        elif method in ("chdir", "cd"):
            self.directory = inside(self.directory, words[0]) if words and not catches else None
        elif method == "skip":
            self.left = (Catch("`session.skip()` before it can end the session", False),)


def _doubts(node: ast.AST) -> list[Catch]:
    if isinstance(node, ast.With):
        managers = [it.context_expr.func for it in node.items if isinstance(it.context_expr, ast.Call)]
        is_suppressed = any(_dotted(it).endswith("suppress") for it in managers)
        return [Catch("`suppress` may hide its failure", False)] if is_suppressed else []
    if isinstance(node, ast.Try) and not node.handlers:
        return []
    keyword = "if" if isinstance(node, ast.IfExp | ast.BoolOp) else _BRANCHES.get(type(node))
    return [Catch(f"it is inside a Python `{keyword}`", False)] if keyword else []
