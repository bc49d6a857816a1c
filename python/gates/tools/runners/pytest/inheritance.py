"""The tests that a class has from its bases, in its own file or in others."""

import ast
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from gates.languages import python
from gates.languages.python import Function
from gates.languages.tests import Naming
from gates.tools.discovery.tree import folder_of, join

_MAX_DEPTH = 8


class Inherited(NamedTuple):
    heir: ast.ClassDef
    method: Function


class Classes:
    def __init__(self, paths: Sequence[str], parse: Callable[[str], ast.Module | None]) -> None:
        self._parse = parse
        self._by_module: dict[str, list[str]] = {}
        for path in paths:
            words = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(words)):
                self._by_module.setdefault("/".join(words[start:]), []).append(path)

    def inherited_in(self, path: str, naming: Naming) -> Iterator[Inherited]:
        """For the classes at the top of a file that pytest would collect."""
        root = self._parse(path)
        for heir in (
            it
            for it in python.statements(root.body if root else [])
            if isinstance(it, ast.ClassDef) and it.bases
        ):
            family = self._family(path, heir)
            # As Python looks a name up: the first class that binds it decides.
            members = {name: (owner, node) for owner in reversed(family) for name, node in _members(owner)}
            if _is_collected(family, {name: node for name, (_, node) in members.items()}, naming):
                for name, (owner, node) in members.items():
                    if (
                        owner is not heir
                        and isinstance(node, Function)
                        and name.startswith("test")
                        and not _has(node, "fixture")
                    ):
                        yield Inherited(heir, node)

    def _family(self, path: str, heir: ast.ClassDef, depth: int = _MAX_DEPTH) -> list[ast.ClassDef]:
        """In the order in which Python looks: depth first, but a shared base after all that derive from it."""
        bases = (self._find(path, _name_of(it)) for it in heir.bases if depth)
        above = [
            it for base in bases if base and base[1] is not heir for it in self._family(*base, depth - 1)
        ]
        return [heir, *reversed(dict.fromkeys(reversed(above)))]

    def _find(self, path: str, name: str, hops: int = 3) -> tuple[str, ast.ClassDef] | None:
        """The class that a dotted name stands for in a file, through a few imports."""
        root, (first, _, rest) = self._parse(path), name.partition(".")
        for node in python.statements(root.body if root and hops else []):
            if isinstance(node, ast.ClassDef) and node.name == name:
                return path, node
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                if alias.name == "*" and isinstance(node, ast.ImportFrom):
                    file = self._module(path, (node.module or "").split("."), node.level)
                    if file and (found := self._find(file, name, hops - 1)):
                        return found
                elif first in (alias.asname, alias.name.partition(".")[0]):
                    start = getattr(node, "module", None) or ""
                    own = alias.name if alias.asname else first
                    *module, wanted = ".".join(filter(None, [start, own, rest])).split(".")
                    file = self._module(path, module, getattr(node, "level", 0))
                    return self._find(file, wanted, hops - 1) if file else None
        return None

    def _module(self, importer: str, words: Sequence[str], level: int) -> str | None:
        """Of files with that name, the one nearest to the importer."""
        name = join(folder_of(importer), *[".."] * (level - 1), *words) if level else "/".join(words)
        folders = importer.split("/")
        return max(
            self._by_module.get(name, ()),
            key=lambda it: sum(map(str.__eq__, it.split("/"), folders)),
            default=None,
        )


def is_only_a_base(owner: ast.ClassDef) -> bool:
    return _is_switched_off([owner], dict(_members(owner)))


def _name_of(base: ast.expr) -> str:
    return python.dotted(base.value if isinstance(base, ast.Subscript) else base)


def _is_switched_off(family: Sequence[ast.ClassDef], members: dict[str, ast.AST]) -> bool:
    """By `__test__ = False`, or by being abstract."""
    switch = members.get("__test__")
    if isinstance(switch, ast.Constant) and not switch.value:
        return True
    parents = (python.unparse(it) for member in family for it in (*member.bases, *member.keywords))
    return any("ABC" in it for it in parents) and any(_has(it, "abstractmethod") for it in members.values())


def _members(owner: ast.ClassDef) -> Iterator[tuple[str, ast.AST]]:
    for node in python.statements(owner.body):
        if isinstance(node, Function):
            yield node.name, node
        elif pair := python.binding(node):
            yield pair


def _has(node: ast.AST, decorator: str) -> bool:
    decorators = getattr(node, "decorator_list", ())
    return any(python.last_name(getattr(it, "func", it)).endswith(decorator) for it in decorators)


def _is_collected(family: Sequence[ast.ClassDef], members: dict[str, ast.AST], naming: Naming) -> bool:
    if _is_switched_off(family, members):
        return False
    if any(python.dotted(base).endswith("TestCase") for it in family for base in it.bases):
        return True
    is_named = any(family[0].name.startswith(it) or fnmatchcase(family[0].name, it) for it in naming.classes)
    return is_named and "__init__" not in members
