"""Python's statements and constants, read without visiting every node."""

import ast
from collections.abc import Iterator, Sequence

from gates.evidence.registries.draft import Atom

Function = ast.FunctionDef | ast.AsyncFunctionDef
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_KINDS: list[type[ast.AST]] = [*ast.stmt.__subclasses__(), ast.ExceptHandler, ast.match_case]
_BLOCKS = {
    kind: blocks
    for kind in _KINDS
    if (blocks := [it for it in ("finalbody", "orelse", "handlers", "cases", "body") if it in kind._fields])
}
# Calls that hold just what their argument holds.
WRAPPERS = frozenset(
    {"frozenset", "set", "tuple", "list", "sorted", "dict", "OrderedDict", "MappingProxyType", "frozendict"}
)


def statements(body: Sequence[ast.stmt], *, deep: bool = False) -> Iterator[ast.stmt]:
    """In the order of the source; only with `deep` also those inside functions and classes."""
    pending = list(reversed(body))
    while pending:
        yield (node := pending.pop())
        if (blocks := _BLOCKS.get(type(node))) and (deep or not isinstance(node, _SCOPES)):
            for block in blocks:
                pending += reversed(getattr(node, block))


def binding(node: ast.stmt) -> tuple[str, ast.expr] | None:
    """The name that a statement binds, and its value."""
    if isinstance(node, ast.Assign):
        target = node.targets[0]
    elif isinstance(node, ast.AnnAssign):
        target = node.target
    elif type(node).__name__ == "TypeAlias":
        target = vars(node)["name"]
    else:
        return None
    value = vars(node).get("value")
    return (target.id, value) if value and isinstance(target, ast.Name) else None


def dotted(node: ast.AST) -> str:
    """`a.b.c`; empty for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def atom(node: ast.expr | None) -> Atom | None:
    if isinstance(node, ast.Constant):
        value = node.value
        if isinstance(value, str):
            return Atom(value)
        # Python refuses to print a huge number in decimal.
        return Atom(hex(value) if isinstance(value, int) and value.bit_length() > 1000 else repr(value))
    if isinstance(node, ast.Attribute) and (owner := last_name(node.value)):
        return Atom(f"{owner}.{node.attr}", is_symbol=True)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) and (inner := atom(node.operand)):
        return Atom(f"-{inner.text}")
    return None


def items(node: ast.expr) -> Sequence[ast.expr | None] | None:
    """The elements of a written collection, or the keys of a mapping, where None stands for `**more`."""
    match node:
        case ast.List(elts) | ast.Tuple(elts) | ast.Set(elts):
            return elts
        case ast.Dict(keys):
            return keys
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "split"), [], []):
            return [ast.Constant(word) for word in text.split()]
        case ast.Call(function, [], keywords) if last_name(function) in WRAPPERS:
            return [ast.Constant(it.arg) if it.arg else None for it in keywords]
    return None


def imports(node: ast.Import | ast.ImportFrom, path: str) -> dict[str, str]:
    if isinstance(node, ast.Import):
        return {it.asname or it.name: it.name for it in node.names}
    package = path.split("/")[: -node.level] if node.level else []
    origin = [*package, node.module] if node.module else package
    module = ".".join(origin)
    return dict(
        (f"*{module}", module) if it.name == "*" else (it.asname or it.name, ".".join([*origin, it.name]))
        for it in node.names
    )
