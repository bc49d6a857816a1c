"""Executable refutations: in FILE replace `OLD` with `NEW`."""

import codecs
import re
from collections.abc import Container
from typing import NamedTuple

from gates.wording import some

SYNTAX = "refuted: in FILE replace `OLD` with `NEW`"
_OPENING = re.compile(r"in\s+(?:`(?P<quoted>[^`]+)`|(?P<bare>\S+?))[,:]?\s+replace\b\s*", re.IGNORECASE)
# As in Markdown, a text with a backtick in it goes between longer runs of them.
_CHANGE = re.compile(
    r"(?P<a>`+)(?!`)(?P<old>.+?)(?<!`)(?P=a)\s+with\s+(?:nothing\b|(?P<b>`+)(?!`)(?P<new>.+?)(?<!`)(?P=b)(?!`))",
    re.DOTALL,
)


class InapplicableError(Exception):
    def __init__(self, message: str, remedy: str) -> None:
        super().__init__(message)
        self.remedy = remedy


class Edit(NamedTuple):
    path: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"`{self.old}` {f'-> `{self.new}`' if self.new else 'removed'} in {self.path}"


def parse(text: str) -> Edit | None:
    """None for prose. Raises InapplicableError."""
    if not (opening := _OPENING.match(text)):
        return None
    if not (change := _CHANGE.match(text, opening.end())) or not change["old"].strip():
        raise InapplicableError("it is malformed", f"write {SYNTAX}, or end it `with nothing`")
    old, new = change["old"].strip(), (change["new"] or "").strip()
    if old == new:
        raise InapplicableError("it changes nothing", "give a replacement that breaks the claim")
    return Edit((opening["quoted"] or opening["bare"]).removeprefix("./"), old, new)


def apply(edit: Edit, data: bytes, *, quoting: Container[int] = (), own: Container[int] = ()) -> str:
    """The edited file. Of its lines, `quoting` hold refutations and `own` the claiming test."""
    text = _text(edit.path, data)
    # Any white space matches any other, so a refutation can be wrapped, and can span lines of code.
    pattern = re.compile("(?=({}))".format(r"\s+".join(map(re.escape, edit.old.split()))))
    places, line, counted = [], 1, 0
    for found in pattern.finditer(text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        if line not in quoting:
            places.append((line, found.span(1)))
    outside = [it for it in places if it[0] not in own]
    if places and not outside:
        raise InapplicableError(
            f"`{edit.old}` is part of the claiming test", "break the code that the test checks"
        )
    if not outside:
        raise InapplicableError(f"`{edit.old}` is not in {edit.path}", "quote the code as it is today")
    if len(outside) > 1:
        lines = some([str(it) for it in dict.fromkeys(line for line, _ in outside)])
        raise InapplicableError(
            f"`{edit.old}` occurs {len(outside):,} times in {edit.path} (line {lines})",
            "quote enough of the code to single out one place",
        )
    ((_, (start, end)),) = outside
    return text[:start] + edit.new + text[end:]


def _text(path: str, data: bytes) -> str:
    """With its line endings, since the file may be data in which they matter."""
    try:
        return data.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError:
        raise InapplicableError(
            f"{path} is not UTF-8", "save it as UTF-8, or describe the edit in prose"
        ) from None
