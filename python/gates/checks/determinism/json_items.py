"""JSON as it is written: every value with its pointer and its bytes, in the order of the file."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

from gates.checks.determinism.builds import Selector

MAX_BYTES = 16 << 20
_TOKEN = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[{}\[\]]|[^\s,:{}\[\]"]+')


class Item(NamedTuple):
    keys: tuple[str, ...]
    start: int
    end: int

    @property
    def pointer(self) -> str:
        return "#/" + "/".join(key.replace("~", "~0").replace("/", "~1") for key in self.keys)


class Document(NamedTuple):
    data: bytes

    def items(self) -> Iterator[Item]:
        """An array or object comes after what it holds."""
        # For each open one: its keys, its start, and how many members it has had.
        opened: list[tuple[tuple[str, ...], int, int]] = []
        key = None
        for token in _TOKEN.finditer(self.data, len(codecs.BOM_UTF8) * self.data.startswith(codecs.BOM_UTF8)):
            if token[0] in (b"]", b"}"):
                keys, start, _ = opened.pop()
                yield Item(keys, start, token.end())
                continue
            keys = ()
            if opened:
                outer, start, members = opened[-1]
                if key is None and self.data[start] == ord("{"):
                    key = json.loads(token[0])
                    continue
                keys, key = (*outer, str(members) if key is None else key), None
                opened[-1] = (outer, start, members + 1)
            if token[0] in (b"[", b"{"):
                opened.append((keys, token.start(), 0))
            else:
                yield Item(keys, *token.span())

    def text(self, item: Item) -> bytes:
        return self.data[item.start : item.end]

    def line(self, item: Item) -> int:
        return self.data.count(b"\n", 0, item.start) + 1

    def without(self, selectors: Sequence[Selector]) -> bytes:
        chosen = (it for it in self.items() if any(selector.points_at(it.keys) for selector in selectors))
        pieces, at = [], 0
        for item in sorted(chosen, key=lambda it: it.start):
            if item.start >= at:
                pieces.append(self.data[at : item.start])
                at = item.end
        return b"null".join([*pieces, self.data[at:]])


def read(stream: IO[bytes]) -> Document | None:
    """None unless it is a JSON array or object, of at most MAX_BYTES."""
    stream.seek(0)
    data = stream.read(MAX_BYTES + 1)
    try:
        is_json = len(data) <= MAX_BYTES and isinstance(json.loads(data.decode("utf-8-sig")), dict | list)
    except (ValueError, RecursionError):
        return None
    return Document(data) if is_json else None
