"""Colour, and keeping users' text from acting on a terminal."""

import os
import re
import unicodedata
from typing import NamedTuple, Self, TextIO

# Control characters, line separators, the marks that reorder text, and bytes that are not UTF-8.
# Compiling it takes a millisecond, so that waits until it is needed.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
# GitHub's runner obeys a line that starts with `::`, and `##[` anywhere in one.
_RUNNER_COMMAND = re.compile(r"(?m)^([^\S\n]*+):(?=:)")
_STYLES = {"error": "1;31", "warning": "1;33", "good": "1;32", "bold": "1", "frame": "1;34", "dim": "2"}


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return re.sub(
        _UNPRINTABLE, lambda found: found[0].encode("unicode_escape").decode(), text.replace("\t", "    ")
    )


def inert(output: str) -> str:
    """With no command for a CI runner in it. JSON means the same afterwards."""
    if "::" in output:
        output = _RUNNER_COMMAND.sub(r"\1\\u003a", output)
    return output.replace("##[", "##\\u005b")


def width(text: str) -> int:
    """The terminal cells that printable text takes."""
    return sum(
        0 if unicodedata.combining(it) else 2 if unicodedata.east_asian_width(it) in "WF" else 1
        for it in text
    )


def is_interactive(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Painter(NamedTuple):
    has_colour: bool

    @classmethod
    def of(cls, stream: TextIO) -> Self:
        return cls(is_interactive(stream) and not os.environ.get("NO_COLOR"))

    def __call__(self, style: str, text: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.has_colour else text


PLAIN = Painter(has_colour=False)
