"""Names the first item in which two outputs differ. The bytes have given the verdict; this only explains it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import IO, NamedTuple

from gates.checks.determinism import archives, json_items
from gates.checks.determinism.archives import CHUNK_BYTES, Budget, Member, UnopenedError
from gates.checks.determinism.json_items import Document
from gates.checks.determinism.outputs import Output

_BEFORE, _AFTER = 24, 48
_BINARY = re.compile(rb"[\0-\x08\x0e-\x1a]")


class Difference(NamedTuple):
    item: str
    detail: str


def first_difference(path: str, first: Output | None, second: Output | None) -> Difference:
    if first is None or second is None:
        return Difference(path, _only_in(first is not None))
    if first.kind != second.kind:
        return Difference(path, _in_each_build(first.kind, second.kind))
    with first.open() as one, second.open() as other:
        found = _in_streams(path, one, other, Budget(2 * archives.MAX_UNPACKED_BYTES), 0)
    return found or Difference(path, "its bytes")


def _only_in(is_first: bool) -> str:
    return f"only the {'first' if is_first else 'second'} build has it"


def _in_streams(item: str, one: IO[bytes], other: IO[bytes], budget: Budget, depth: int) -> Difference | None:
    if (place := _first_unequal(one, other)) is None:
        return None
    with suppress(UnopenedError):
        ours, theirs = archives.members(one, depth), archives.members(other, depth)
        if ours is not None and theirs is not None:
            return _in_archives(item, ours, theirs, budget, depth) or Difference(
                item, f"the same content is packed differently, from byte {place[0]:,}"
            )
    left, right = json_items.read(one), json_items.read(other)
    if left and right and (found := _in_json(item, left, right)):
        return found
    offset, line = place
    shown = _around(one, offset), _around(other, offset)
    if _BINARY.search(b"".join(shown)):
        return Difference(item, f"from byte {offset:,}")
    layout = "the same values are written differently, " if left and right else ""
    return Difference(item, f"{layout}at line {line:,}, {_pair(*shown)}")


def _first_unequal(one: IO[bytes], other: IO[bytes]) -> tuple[int, int] | None:
    """The offset and its line."""
    one.seek(0)
    other.seek(0)
    offset, line = 0, 1
    while (left := one.read(CHUNK_BYTES)) == (right := other.read(CHUNK_BYTES)):
        if not left:
            return None
        offset, line = offset + len(left), line + left.count(b"\n")
    same = _agreeing(left, right)
    return offset + same, line + left.count(b"\n", 0, same)


def _agreeing(left: bytes, right: bytes) -> int:
    """How many bytes agree before the first that does not."""
    pairs = enumerate(zip(left, right, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(left), len(right)))


def _around(stream: IO[bytes], offset: int) -> bytes:
    start = stream.seek(max(offset - _BEFORE, 0))
    before, after = stream.read(offset - start), stream.read(_AFTER)
    return (
        before.rpartition(b"\n")[2]
        + after[:1]
        + (after[1:].partition(b"\n")[0] if after[:1] != b"\n" else b"")
    )


def _pair(*values: object) -> str:
    texts = (it.decode(errors="backslashreplace") if isinstance(it, bytes) else str(it) for it in values)
    return _in_each_build(*(f"`{it.removesuffix(chr(10))}`" if it else "nothing" for it in texts))


def _in_each_build(first: str, second: str) -> str:
    return f"{first} in the first build and {second} in the second"


def _in_names(first: Sequence[str], second: Sequence[str]) -> Difference | None:
    for names, others in ((first, set(second)), (second, set(first))):
        if (name := next((it for it in names if it not in others), None)) is not None:
            return Difference(name, _only_in(names is first))
    for one, other in zip_longest(first, second):
        if one != other:
            return Difference(
                one or other, f"the order differs, and the second build has {other or 'nothing'} here"
            )
    return None


def _in_archives(
    item: str, first: Sequence[Member], second: Sequence[Member], budget: Budget, depth: int
) -> Difference | None:
    if found := _in_names([it.within(item) for it in first], [it.within(item) for it in second]):
        return found
    for one, other in zip(first, second, strict=True):
        with one.unpacked(budget) as left, other.unpacked(budget) as right:
            if found := _in_streams(one.within(item), left, right, budget, depth + 1):
                return found
        for key in {**one.metadata, **other.metadata}:
            values = one.metadata.get(key, ""), other.metadata.get(key, "")
            if values[0] != values[1]:
                return Difference(one.within(item), f"its {key} is {_pair(*values)}")
    return None


def _in_json(item: str, first: Document, second: Document) -> Difference | None:
    for one, other in zip_longest(first.items(), second.items()):
        if one is None or other is None or one.keys != other.keys:
            return _in_names(*([item + it.pointer for it in each.items()] for each in (first, second)))
        left, right = first.text(one), second.text(other)
        # Two arrays or objects whose members have all agreed differ only in layout.
        if left != right and not (left[:1] == right[:1] and left[:1] in b"[{"):
            start = max(_agreeing(left, right) - _BEFORE, 0)
            return Difference(
                item + one.pointer, _pair(*(it[start:][: _BEFORE + _AFTER] for it in (left, right)))
            )
    return None
