"""The files that a package graph is read from, and how its answers are spelled."""

import posixpath
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from gates.workspace.repo import escape_wildcards

# One list in the manner of .gitignore. A `!` in it takes nothing away from another list.
Patterns = tuple[str, ...]
EVERYTHING: Patterns = ("**",)


class Sources(NamedTuple):
    # The paths that some patterns select.
    matching: Callable[[Patterns], list[str]]
    read: Callable[[str], bytes | None]


def pattern(path: str, below: str = "") -> str:
    """For just this path from the root, or for the pattern `below` in that folder. The root is "."."""
    escaped = escape_wildcards("" if path == "." else path)
    # A pattern must be Unicode, so each byte of a name that is not stands for any.
    return posixpath.join("/", re.sub("[\ud800-\udfff]", "?", escaped), below).rstrip("/") or "**"


def files_in(folders: Iterable[str], names: Iterable[str]) -> Patterns:
    return tuple(pattern(folder, name) for name in names for folder in folders)
