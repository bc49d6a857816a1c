"""Paths and positions, as gates counts them and as the editor does."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import to_fs_path

from gates.outcome import Span

# For each encoding of positions: its codec, and the bytes of one unit.
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_BOM = "\ufeff"


class Buffer(NamedTuple):
    """A file as the editor holds it."""

    uri: str
    text: str
    version: int

    @property
    def content(self) -> str:
        """As the engine wants it. A lone surrogate becomes one character of another kind, so columns stay as they are."""
        text = self.text.removeprefix(_BOM)
        return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def location_of(uri: str) -> Path | None:
    """None unless it is a file's."""
    path = to_fs_path(uri)
    return Path(os.path.normpath(path)) if path and "\0" not in path else None


def _shared_start(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))


class Document:
    """Gates counts lines and code points from 1. An editor counts from 0, in the encoding that it has chosen, and also
    ends a line at a lone carriage return.
    """

    def __init__(self, text: str, encoding: str) -> None:
        self.text = text
        self._codec, self._unit = _UNITS[encoding]

    @cached_property
    def _own_starts(self) -> list[int]:
        ending = "\n" if "\n" in self.text else "\r"
        return [int(self.text.startswith(_BOM)), *(found.end() for found in re.finditer(ending, self.text))]

    @cached_property
    def _editors_starts(self) -> list[int]:
        if "\r" not in self.text:
            return [0, *self._own_starts[1:]]
        return [0, *(found.end() for found in re.finditer("\r\n?|\n", self.text))]

    def _width(self, text: str) -> int:
        return len(text) if text.isascii() else len(text.encode(self._codec, "surrogatepass")) // self._unit

    def _line_end(self, start: int) -> int:
        found = re.compile("[\r\n]").search(self.text, start)
        return found.start() if found else len(self.text)

    def offset_of(self, line: int, column: int) -> int:
        """What lies past the end of the text stands for its end."""
        starts = self._own_starts
        return min(starts[line - 1] + column - 1, len(self.text)) if line <= len(starts) else len(self.text)

    def offset_at(self, position: types.Position) -> int:
        if position.line >= len(self._editors_starts):
            return len(self.text)
        start = self._editors_starts[position.line]
        units = self.text[start : self._line_end(start)].encode(self._codec, "surrogatepass")
        before = units[: position.character * self._unit].decode(self._codec, "ignore")
        return start + len(before)

    def position_at(self, offset: int) -> types.Position:
        line = bisect_right(self._editors_starts, offset) - 1
        return types.Position(line, self._width(self.text[self._editors_starts[line] : offset]))

    def place_of(self, position: types.Position) -> tuple[int, int]:
        """The line and the column."""
        offset = self.offset_at(position)
        line = max(bisect_right(self._own_starts, offset), 1)
        return line, max(offset - self._own_starts[line - 1], 0) + 1

    def range_of(self, span: tuple[int, int, int, int]) -> types.Range:
        line, column, end_line, end_column = Span(*span)
        start, end = self.offset_of(line, column), self.offset_of(end_line, end_column)
        return types.Range(self.position_at(start), self.position_at(end))

    def range_of_lines(self, first: int, last: int) -> types.Range:
        start, end = self.offset_of(first, 1), self._line_end(self.offset_of(last, 1))
        return types.Range(self.position_at(start), self.position_at(end))

    def edits_to(self, after: str) -> Iterator[types.TextEdit]:
        """`after` has as many lines as this text, as the result of any repair has. It has no BOM and no lone CR endings."""
        ending = "\n" if "\n" in self.text else "\r"
        old_lines = self.text.removeprefix(_BOM).split(ending)
        for start, old, new in zip(self._own_starts, old_lines, after.split("\n"), strict=True):
            if old != new:
                head = _shared_start(old, new)
                tail = _shared_start(old[head:][::-1], new[head:][::-1])
                ends = self.position_at(start + head), self.position_at(start + len(old) - tail)
                yield types.TextEdit(types.Range(*ends), new[head : len(new) - tail])
