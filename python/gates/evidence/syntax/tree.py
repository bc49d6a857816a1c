"""Rust, Go, JavaScript and TypeScript, through tree-sitter."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from operator import attrgetter

import tree_sitter
from tree_sitter import Node

from gates.evidence.syntax.source import Language, UnparsedError, column_after, descend, encoded
from gates.outcome import Span

__all__ = ["Node", "Tree", "field", "parse", "text_of", "walk"]

_GRAMMARS = {
    Language.RUST: ("tree_sitter_rust", "language"),
    Language.GO: ("tree_sitter_go", "language"),
    Language.JAVASCRIPT: ("tree_sitter_javascript", "language"),
    Language.TYPESCRIPT: ("tree_sitter_typescript", "language_typescript"),
    Language.TSX: ("tree_sitter_typescript", "language_tsx"),
}


@dataclass(frozen=True)
class Tree:
    root: Node
    # Every named node, each before its children.
    parents: Mapping[Node, Node | None]
    data: bytes

    def ancestors(self, node: Node) -> Iterator[Node]:
        while (parent := self.parents[node]) is not None:
            yield (node := parent)

    def span(self, node: Node) -> Span:
        return Span(*self._position(node.start_byte), *self._position(node.end_byte))

    def _position(self, offset: int) -> tuple[int, int]:
        start = self.data.rfind(b"\n", 0, offset) + 1
        return self.data.count(b"\n", 0, start) + 1, column_after(self.data[start:offset])


def parse(text: str, language: Language) -> Tree:
    """`text` is from `decode`. Raises UnparsedError: a tree that was guessed around an error proves nothing."""
    # Go's grammar wants a final newline after some declarations.
    data = encoded(text) + b"\n"
    root = _parser(language).parse(data).root_node
    if root.has_error:
        culprit = root
        while inner := next((child for child in culprit.children if child.has_error), None):
            culprit = inner
        line = data.count(b"\n", 0, culprit.start_byte) + 1
        raise UnparsedError("syntax-error", f"it does not parse as {language}", line)
    return Tree(root, descend(root, attrgetter("named_children")), data)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def walk(node: Node) -> Iterator[Node]:
    """The node and the named nodes inside it, in the order of the source."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


@cache
def _parser(language: Language) -> tree_sitter.Parser:
    module, function = _GRAMMARS[language]
    return tree_sitter.Parser(tree_sitter.Language(getattr(import_module(module), function)()))
