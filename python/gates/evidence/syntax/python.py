"""Python, by the grammar of the interpreter that runs gates."""

import ast
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from gates.evidence.syntax.source import UnparsedError, column_after, descend, encoded, too_deep
from gates.outcome import Span


@dataclass(frozen=True)
class Module:
    root: ast.Module
    # Every node, each before its children.
    parents: Mapping[ast.AST, ast.AST | None]
    _lines: Sequence[bytes]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while (parent := self.parents[node]) is not None:
            yield (node := parent)

    def span(self, node: ast.expr | ast.stmt) -> Span:
        end_line = node.end_lineno or node.lineno
        return Span(
            node.lineno,
            column_after(self._lines[node.lineno - 1][: node.col_offset]),
            end_line,
            column_after(self._lines[end_line - 1][: node.end_col_offset]),
        )


def unparse(node: ast.AST) -> str:
    """What is too deep or too long to spell gets a text that equals no other node's."""
    try:
        return ast.unparse(node)
    except (RecursionError, ValueError):
        return f"<line {getattr(node, 'lineno', 0)}, column {getattr(node, 'col_offset', 0) + 1}>"


def parse(text: str) -> Module:
    """`text` is from `decode`. Raises UnparsedError."""
    data = encoded(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            root = ast.parse(text)
    except (RecursionError, MemoryError):
        raise too_deep() from None
    except (SyntaxError, ValueError) as error:
        if "too many" in str(error):
            raise too_deep() from None
        message = f"it does not parse as Python {sys.version_info.major}.{sys.version_info.minor}"
        raise UnparsedError("syntax-error", message, getattr(error, "lineno", None) or 1) from None
    top: ast.AST = root
    return Module(root, descend(top, ast.iter_child_nodes), data.split(b"\n"))
