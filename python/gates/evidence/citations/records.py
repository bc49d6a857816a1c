"""Records on disk: `.gates/anchors`, which is committed, and the local ones of `--fix`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gates.errors import GatesError
from gates.workspace import store
from gates.workspace.repo import Repo

if TYPE_CHECKING:
    from gates._core import Citation, _Lines, _Record

PATH = ".gates/anchors"
COMMITTED = store.Format("gates-anchors", 1, "restore the file from git, or delete that line")
LOCAL = store.Format("gates-repairs", 1, "commit your repairs, then delete the file")
MAX_NUMBER = 2**32
# A context ends with a hash of the text beyond its paragraph.
WIDE_DIGITS = 8


class Record(NamedTuple):
    file: str
    written: str
    lines: "_Lines"
    context: str
    target: str
    anchor: str
    # Only in a local record: the committed numbers that it replaced, and how often it has had its own.
    local: "tuple[_Lines | None, int] | None"
    # When a local record was made, in seconds since the epoch.
    made: int = 0
    # Where it stands in its file.
    line: int = 0

    @property
    def fields(self) -> "_Record":
        return self[:7]

    def describes(self, citation: "Citation") -> bool:
        """Whether it has the citation's file, path and nearest words. Edits further off need not churn the file."""
        near = slice(-WIDE_DIGITS)
        return (self.file, self.written, self.context[near]) == (
            citation.path,
            citation.written,
            citation.context[near],
        )


def _local_path(repo: Repo) -> Path:
    return repo.state / "repairs"


def read_committed(repo: Repo, view: str) -> list[Record]:
    data = repo.read(view, PATH)
    return [] if data is None else _parse(COMMITTED, data, PATH)


def read_local(repo: Repo) -> list[Record]:
    path = _local_path(repo)
    try:
        return _parse(LOCAL, path.read_bytes(), str(path))
    except (FileNotFoundError, NotADirectoryError):
        return []


def write_committed(repo: Repo, records: Iterable[Record]) -> None:
    repo.write(PATH, COMMITTED.render(map(_entry, records)))


def write_local(repo: Repo, records: Iterable[Record]) -> None:
    store.write(_local_path(repo), LOCAL.render(map(_entry, records)))


def damaged(repo: Repo, record: Record) -> GatesError:
    return (
        LOCAL.damaged(str(_local_path(repo)), record.line)
        if record.local
        else COMMITTED.damaged(PATH, record.line)
    )


def _entry(record: Record) -> dict[str, Any]:
    file, written, lines, context, target, anchor, local, made, _ = record
    entry = {
        "file": file,
        "path": written,
        "lines": lines,
        "target": target,
        "context": context,
        "anchor": anchor,
    }
    return entry | {"replaced": local[0], "times": local[1], "made": made} if local else entry


def _parse(layout: store.Format, data: bytes, name: str) -> list[Record]:
    records = []
    for number, it in layout.parse(data, name)[1]:
        try:
            texts = file, written, context, target, anchor = (
                it["file"],
                it["path"],
                it["context"],
                it["target"],
                it["anchor"],
            )
            os.fsencode("".join(texts)), (context + anchor).encode("ascii")  # these raise unless all is text
            local = (
                (it["replaced"] and _lines(it["replaced"]), _number(it["times"])) if layout is LOCAL else None
            )
            records.append(
                Record(
                    file,
                    written,
                    _lines(it["lines"]),
                    context,
                    target,
                    anchor,
                    local,
                    int(it.get("made", 0)),
                    number,
                )
            )
        except (KeyError, TypeError, ValueError):
            raise layout.damaged(name, number) from None
    return records


def _lines(value: Any) -> "_Lines":
    start, end = value
    return _number(start), _number(end)


def _number(value: Any) -> int:
    if type(value) is not int or not 0 <= value < MAX_NUMBER:
        raise ValueError(value)
    return value
