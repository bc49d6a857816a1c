"""Which function, class or other definition each line of a file belongs to.

The baseline stores these names, so a change in how they are made turns known findings into new ones.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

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
    r".*\.(c|h|cc|cpp|cxx|hh|hpp|cs|java|kt|kts|scala|swift|dart|rb|php|lua|pl|sh|bash|zig|ex|exs)"
)
_HEADER = re.compile(
    r"\s*(?!(?:if|elif|else|for|foreach|while|until|switch|case|catch|return)\b)"
    r"(?:(?:defp?|function|sub) +(?:self\.)?([\w.:]+)|[^=(\"'@]*?\b(\w+) ?\()"
)
# Comments, preprocessor lines and labels are often not indented.
_NOT_INDENTED = re.compile(r"\s*($|[#/*]|\w+:$)")

_PYTHON_HEADER = re.compile(r"\s*(?:async\s+def|def|class)\s+(\w+)")
_PYTHON_STRING_OR_COMMENT = re.compile(
    r"""#.*|("{3}|'{3})(?:\\[\s\S]|[^\\])*?\1|(["'])(?:\\[\s\S]|[^\\\n])*?\2"""
)
_COMMENT = re.compile(r"\s*(//|/\*|\*|#(?![\[\w]))")


class _Extent(NamedTuple):
    name: str
    # Lines count from 1.
    first: int
    last: int


class Definitions:
    """A name includes those around it, as in `Pool.drain`. The empty name stands for the file itself.

    Where several definitions have one name, each gets a tag, as in `Pool.from@3fa2c190`.
    """

    def __init__(self, path: str, data: bytes) -> None:
        self.lines = decode(data, language_of(path)).split("\n")
        extents, unknown = _outline(path, data, self.lines)
        self._extents = {extent.name: extent for extent in _tagged(extents, self.lines)}
        self._untagged = {extent.name for extent in extents}
        self._owners: list[str | None] = [""] * len(self.lines)
        for name, first, last in self._extents.values():
            self._owners[first - 1 : last] = [name] * len(self._owners[first - 1 : last])
        for index in unknown:
            self._owners[index] = None
        self._not_understood = "\n".join(self.lines[index] for index in unknown)

    def at(self, line: int) -> str | None:
        """The innermost definition around a line. None if that cannot be told, as where the file does not parse."""
        return self._owners[line - 1] if line <= len(self._owners) else ""

    def lines_of(self, name: str) -> Sequence[str]:
        extent = self._extents[name]
        return self.lines[extent.first - 1 : extent.last]

    def may_have(self, name: str) -> bool:
        """Whether it is defined here, or could be in the lines that were not understood."""
        if without_tag(name) in self._untagged:
            return name in self._extents
        return bool(own_name(name).search(self._not_understood))


def without_tag(name: str) -> str:
    return name.partition("@")[0]


def own_name(name: str) -> re.Pattern[str]:
    """Finds the word `drain`, for the definition `Pool.drain`."""
    return re.compile(rf"\b{re.escape(without_tag(name).rpartition('.')[2])}\b")


def _outline(path: str, data: bytes, lines: Sequence[str]) -> tuple[list[_Extent], Sequence[int]]:
    """The definitions, each before those inside it, and the indexes of the lines that were not understood."""
    if language_of(path) is Language.PYTHON or path.endswith(".pyi"):
        return sorted(_in_python(lines), key=lambda extent: extent.first), ()
    if language_of(path):
        parsed, _ = read_source(path, data, lambda text, language: (text, _in_tree(text, language)))
        if parsed is None:
            return [], range(len(lines))
        understood, extents = parsed
        # The parts with a syntax error were blanked out.
        kept = dict(enumerate(understood.split("\n")))
        return extents, [index for index, line in enumerate(lines) if line != kept.get(index, "")]
    if _READ_BY_INDENTATION.fullmatch(path):
        extents = list(_by_indentation(lines))
        inside = {index for _, first, last in extents for index in range(first - 1, last)}
        return extents, [index for index in range(len(lines)) if index not in inside]
    return [], ()


def _tagged(extents: Sequence[_Extent], lines: Sequence[str]) -> Iterator[_Extent]:
    """A tag is a hash of the heading, with those of the definitions around it, so it outlasts a change of order.

    Equal headings, as under `if` and `else`, are numbered "1 of 2". A third then inherits the tag of neither.
    """
    names = Counter(extent.name for extent in extents)
    latest: dict[str, str] = {}
    headings = {}
    for index, extent in enumerate(extents):
        if names[extent.name] > 1:
            outer = latest.get(extent.name.rpartition(".")[0], "")
            latest[extent.name] = headings[index] = outer + extent.name + _heading(extent, lines)
    totals, seen = Counter(headings.values()), Counter[str]()
    for index, extent in enumerate(extents):
        if heading := headings.get(index):
            seen[heading] += 1
            tag = crc32(f"{heading} {seen[heading]} of {totals[heading]}".encode(errors="replace"))
            yield extent._replace(name=f"{extent.name}@{tag:08x}")
        else:
            yield extent


def _heading(extent: _Extent, lines: Sequence[str]) -> str:
    """Its decorators and its signature, without white space."""
    text, word = "", own_name(extent.name)
    for line in lines[extent.first - 1 : extent.last]:
        text += "" if _COMMENT.match(line) else f"{line}\n"
        if text.count("(") <= text.count(")") and word.search(text):
            break
    return "".join(text.split())


def _in_tree(text: str, language: Language) -> list[_Extent]:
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
    return sorted(extents, key=lambda extent: extent.first)


def _in_python(lines: Sequence[str]) -> Iterator[_Extent]:
    """By indentation and not by `ast`, since the code may be of a newer Python than the one that runs gates."""
    # A string becomes a pair of brackets, so that its lines continue the statement.
    code = _PYTHON_STRING_OR_COMMENT.sub(
        lambda found: "" if found[0][0] == "#" else "(" + "\n" * found[0].count("\n") + ")", "\n".join(lines)
    )
    around: list[tuple[int, str, int]] = []
    brackets, is_continued, decorated, last = 0, False, 0, 0
    for number, line in enumerate([*code.replace("\f", "").split("\n"), "class EndOfFile"], 1):
        if not line.strip():
            continue
        # A header ends even a statement whose brackets were left open.
        if (header := _PYTHON_HEADER.match(line)) or not (brackets > 0 or is_continued):
            indent, brackets = len(line) - len(line.lstrip()), 0
            while around and around[-1][0] >= indent:
                yield _Extent(*around.pop()[1:], last)
            if header:
                name = f"{around[-1][1]}.{header[1]}" if around else header[1]
                around.append((indent, name, decorated or number))
            decorated = (decorated or number) if line[indent] == "@" else 0
        brackets += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
        is_continued, last = line.endswith("\\"), number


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
