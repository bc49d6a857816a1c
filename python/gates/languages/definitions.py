"""Which function, class or other definition each line of a file belongs to.

The baseline stores these names, so a change in how they are made turns known findings into new ones.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gates.languages.source import Language, decode, language_of, read_source

if TYPE_CHECKING:
    from gates.languages.tree import Node

_NAMED_NODES = re.compile(
    r"(function|function_signature|struct|enum|union|trait|mod)_item|macro_definition|type_spec|method_definition"
    r"|(function|generator_function|method|class|abstract_class|interface|enum)_declaration"
)
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function", "class")
_LEADING_NODES = ("attribute_item", "decorator", "line_comment", "block_comment", "comment")

# Languages that have functions, and no parser here.
_READ_BY_INDENTATION = re.compile(
    r".*\.(c|h|cc|cpp|cxx|hh|hpp|cs|java|kt|kts|scala|swift|dart|rb|php|lua|pl|sh|bash|zig|ex|exs|pyi)"
)
_HEADER = re.compile(
    r"\s*(?!(?:if|elif|else|for|foreach|while|until|switch|case|catch|return)\b)"
    r"(?:(?:defp?|function|sub) +(?:self\.)?([\w.:]+)|[^=(\"'@]*?\b(\w+) ?\()"
)
# Comments, preprocessor lines and labels are often not indented.
_NOT_INDENTED = re.compile(r"\s*($|[#/*]|\w+:$)")


class _Extent(NamedTuple):
    name: str
    # Lines count from 1.
    first: int
    last: int


class Definitions:
    """A name includes those around it, as in `Pool.drain`. The empty name stands for the file itself."""

    def __init__(self, path: str, data: bytes) -> None:
        self.lines = decode(data, language_of(path)).split("\n")
        self._owners = _owners(path, data, self.lines)
        self._lines_of: dict[str | None, list[str]] = defaultdict(list)
        for line, owner in zip(self.lines, self._owners, strict=True):
            self._lines_of[owner].append(line)
            while owner and (owner := owner.rpartition(".")[0]):
                self._lines_of[owner].append(line)

    def at(self, line: int) -> str | None:
        """The innermost definition around a line. None if that cannot be told, as where the file does not parse."""
        return self._owners[line - 1] if line <= len(self._owners) else ""

    def lines_of(self, name: str) -> Sequence[str]:
        return self._lines_of.get(name, ())

    def may_have(self, name: str) -> bool:
        """Whether it is defined here, or could be in the lines that were not understood."""
        word = re.compile(rf"\b{re.escape(own_name(name))}\b")
        return not name or name in self._lines_of or any(map(word.search, self._lines_of.get(None, ())))


def own_name(name: str) -> str:
    return name.rpartition(".")[2]


def _owners(path: str, data: bytes, lines: Sequence[str]) -> list[str | None]:
    owners: list[str | None]
    if language_of(path):
        parsed, _ = read_source(path, data, lambda text, language: (text, _extents(text, language)))
        if parsed is None:
            return [None] * len(lines)
        understood, extents = parsed
        owners = [""] * len(lines)
        # The parts with a syntax error were blanked out.
        kept = dict(enumerate(understood.split("\n")))
        broken = [index for index, line in enumerate(lines) if line != kept.get(index, "")]
    elif _READ_BY_INDENTATION.fullmatch(path):
        owners, extents, broken = [None] * len(lines), list(_by_indentation(lines)), []
    else:
        return [""] * len(lines)
    for name, first, last in extents:
        owners[first - 1 : last] = [name] * len(owners[first - 1 : last])
    for index in broken:
        owners[index] = None
    return owners


def _extents(text: str, language: Language) -> list[_Extent]:
    """Each comes before those inside it."""
    if language is Language.PYTHON:
        from gates.languages import python

        return list(_in_python(python.parse_root(text).body, ""))
    from gates.languages import tree

    parsed = tree.parse(text, language)
    extents, scopes = [], dict["Node | None", str]()
    for node, parent in parsed.parents.items():
        scopes[node] = scopes.get(parent, "")
        if name := _name_of(node):
            first = node
            while (before := first.prev_sibling) and before.type in _LEADING_NODES:
                first = before
            extents.append(_Extent(scopes[node] + name, tree.line_of(first), node.end_point[0] + 1))
            scopes[node] += f"{name}."
    return extents


def _in_python(body: Sequence[ast.stmt], scope: str) -> Iterator[_Extent]:
    from gates.languages.python import statements

    for node in statements(body):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            first = min(part.lineno for part in (node, *node.decorator_list))
            yield _Extent(scope + node.name, first, node.end_lineno or first)
            yield from _in_python(node.body, f"{scope}{node.name}.")


def _name_of(node: "Node") -> str:
    """Empty unless the node is a definition in Rust, Go, JavaScript or TypeScript."""
    from gates.languages.tree import field, text_of, walk

    def type_in(part: "Node") -> str:
        return text_of(next((inner for inner in walk(part) if inner.type == "type_identifier"), part))

    if node.type == "impl_item" and (implemented := field(node, "type")):
        return type_in(implemented)
    if _NAMED_NODES.fullmatch(node.type):
        receiver, name = field(node, "receiver"), text_of(field(node, "name"))
        return f"{type_in(receiver)}.{name}" if receiver else name
    # Such as `const run = () => …`.
    if (value := field(node, "value") or field(node, "right")) and value.type in _FUNCTION_VALUES:
        targets = (field(node, key) for key in ("name", "key", "property", "left"))
        name = text_of(next(filter(None, targets), None))
        return name if re.fullmatch(r"[\w$#.]+", name) else ""
    return ""


def _by_indentation(lines: Sequence[str]) -> Iterator[_Extent]:
    """Only the outermost functions, since a call that goes on over several lines looks like one too."""
    name, first, last, depth = "", 0, 0, 0
    for number, line in enumerate([*lines, "end of the file"], 1):
        if _NOT_INDENTED.match(line):
            continue
        indent = len(line) - len(line.lstrip())
        if name and (indent > depth or line.lstrip().startswith(("{", ")"))):
            last = number
            continue
        if name and last > first:
            yield _Extent(name, first, last)
        header = _HEADER.match(line[:200])
        name, first, last, depth = (header[1] or header[2]) if header else "", number, number, indent
