"""Finds the paths of this machine in a stream of bytes."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, NamedTuple

from gates.checks.determinism.archives import CHUNK_BYTES

_OVERLAP = 1024
_MAX_KEPT = 100
_PART = rb"[\w.@+-]{1,100}"
# Not the rest of a URL, a relative path, a pointer or a shebang. Each starts with a literal, which is fast.
_POSIX = re.compile(
    rb"/(?:(?<![\w./~#!*})\]>%-]/)(?<!#! /)|(?<=file:///)|(?<=\s-[IL]/))"
    + _PART
    + rb"(?:/"
    + _PART
    + rb"){1,8}"
)
_WINDOWS = re.compile(rb":(?<=\b[A-Z]:)\\{1,2}Users(?:\\{1,2}" + _PART + rb"){2,8}")
_SYSTEM = re.compile(
    r"/(dev|proc|sys|etc|run|s?bin|lib\w*|System|Library|var/(run|log|lib|tmp$)|usr(?!/local)|usr/local/s?bin)(/|$)"
)
_PERSONAL = re.compile(
    r"/(home|Users|Volumes|builds|mnt|nix|opt|private/(tmp|var)|srv|tmp|usr/local|var/(tmp|folders))/[^/]+/"
)


class Found(NamedTuple):
    # What follows the scratch folder's name where it first stands, or None if it stands nowhere.
    after_scratch: str | None
    absolute: list[str]


def search(stream: IO[bytes], scratch: str) -> Found:
    """`scratch` is the folder's last name. It is random, and finding it does not depend on how `/` is escaped."""
    after: str | None = None
    absolute: dict[str, None] = {}
    for window, start, end in _windows(stream):
        for encoding in ("utf-8", "utf-16-le"):
            if after is None and start <= (at := window.find(scratch.encode(encoding), start)) < end:
                after = window[at : at + _OVERLAP].decode(encoding, "replace")[len(scratch) :]
        for pattern, lead in ((_POSIX, 0), (_WINDOWS, 1)):
            for found in pattern.finditer(window, start):
                path = window[found.start() - lead : found.end()].decode().rstrip(".")
                is_new = found.start() < end and len(absolute) < _MAX_KEPT and scratch not in path
                if is_new and (pattern is _WINDOWS or _is_local(path)):
                    absolute[path] = None
    return Found(after, list(absolute))


def _windows(stream: IO[bytes]) -> Iterator[tuple[bytes, int, int]]:
    """Each with the range in which a match may start; what lies around that is context."""
    stream.seek(0)
    window, start = stream.read(CHUNK_BYTES), 0
    while chunk := stream.read(CHUNK_BYTES):
        yield window, start, len(window) - _OVERLAP
        window, start = window[-2 * _OVERLAP :] + chunk, _OVERLAP
    yield window, start, len(window)


def _is_local(path: str) -> bool:
    """A route or a JSON pointer has the shape of a path, so the shape alone is not enough."""
    top = "/".join(path.split("/")[:3])
    return not _SYSTEM.match(path) and (bool(_PERSONAL.match(path)) or _exists(top))


@lru_cache(maxsize=4096)
def _exists(path: str) -> bool:
    return not {"", ".", ".."} & set(path.split("/")[1:]) and os.path.lexists(path)
