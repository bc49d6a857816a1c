"""Records on disk: `.gates/anchors`, which is committed, and the local ones of `--fix`."""

import os
from collections.abc import Hashable, Iterable
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from gates.workspace import merging, store
from gates.workspace.repo import Repo

if TYPE_CHECKING:
    from gates._core import Citation, Records, _Lines, _Neighbours, _RecordFields

PATH = ".gates/anchors"
COMMITTED = store.Format("gates-anchors", 1, "restore the file from git, or delete that line")
LOCAL = store.Format("gates-repairs", 1, "commit your repairs, then delete the file")
MAX_NUMBER = 2**32
# A context ends with a hash of the text beyond its paragraph.
WIDE_DIGITS = 8
_TEXTS = itemgetter("file", "path", "context", "target", "anchor")


class Local(NamedTuple):
    """What only a local record has."""

    # The lines that the repair replaced.
    replaced: "_Lines | None"
    # How often the citation has had its numbers.
    times: int
    # The commit that was checked out.
    head: str | None


class Record(NamedTuple):
    file: str
    written: str
    lines: "_Lines"
    context: str
    target: str
    anchor: str
    neighbours: "_Neighbours | None"
    local: Local | None
    # When a local record was made, in seconds since the epoch.
    made: int = 0
    # Where it stands in its file.
    line: int = 0

    @classmethod
    def of(cls, fields: "_RecordFields", *, made: int = 0) -> Self:
        values: dict[str, Any] = {**fields, "local": fields["local"] and Local(**fields["local"])}
        return cls(**values, made=made).among(fields["neighbours"])

    @property
    def subject(self) -> Hashable:
        """The citation that it is for."""
        return self.file, self.written, self.lines, self.context, self.neighbours

    def among(self, neighbours: "_Neighbours | None") -> Self:
        """With other neighbours, as tuples, since records are counted and kept in sets."""
        return self._replace(neighbours=neighbours and (tuple(neighbours[0]), tuple(neighbours[1])))

    def as_committed(self) -> Self:
        return self._replace(local=None, made=0)

    def following(self, citation: "Citation") -> Self:
        """With the citation's file, path and nearest words. Edits further off need not churn the file."""
        near = slice(-WIDE_DIGITS)
        context = self.context if self.context[near] == citation.context[near] else citation.context
        return self._replace(file=citation.path, written=citation.written, context=context)


def local_path(repo: Repo) -> Path:
    return repo.state / "repairs"


def read_committed(repo: Repo, view: str) -> list[Record]:
    return _parse(COMMITTED, repo.read(view, PATH), PATH)


def _local_text(repo: Repo) -> bytes | None:
    try:
        return local_path(repo).read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_local(repo: Repo) -> list[Record]:
    return _parse(LOCAL, _local_text(repo), str(local_path(repo)))


class Stored:
    """The texts of both files of records. Parsing thousands would take longer than all the rest of a hook."""

    def __init__(self, repo: Repo, committed: bytes | None = None, local: bytes | None = None) -> None:
        self._repo, self._committed, self._local = repo, committed, local

    @classmethod
    def read(cls, repo: Repo, view: str, *, with_local: bool) -> Self:
        return cls(repo, repo.read(view, PATH), _local_text(repo) if with_local else None)

    @cached_property
    def parsed(self) -> list[Record]:
        """The committed ones come first."""
        return _parse(COMMITTED, self._committed, PATH) + _parse(
            LOCAL, self._local, str(local_path(self._repo))
        )

    def for_the_engine(self) -> "Records":
        # An empty file is an error, so it must not be taken for a missing one.
        committed, local = (b"" if text is None else b"\n" + text for text in (self._committed, self._local))
        try:
            return self._repo.ask(lambda engine: engine.records(committed, local, lambda: self.parsed))
        except LookupError as error:
            record = self.parsed[error.args[0]]
            layout, name = (LOCAL, str(local_path(self._repo))) if record.local else (COMMITTED, PATH)
            raise layout.damaged(name, record.line) from None


def write_committed(repo: Repo, records: Iterable[Record]) -> None:
    merging.write(repo, PATH, COMMITTED.render(map(_entry, records)))


def write_local(repo: Repo, records: Iterable[Record]) -> None:
    store.write(local_path(repo), LOCAL.render(map(_entry, records)))


def _entry(record: Record) -> dict[str, Any]:
    file, written, lines, context, target, anchor, neighbours, local, made, _ = record
    entry: dict[str, Any] = {
        "file": file,
        "path": written,
        "lines": lines,
        "target": target,
        "context": context,
        "anchor": anchor,
    }
    if neighbours:
        entry["neighbours"] = neighbours
    return entry | {**local._asdict(), "made": made} if local else entry


def _parse(layout: store.Format, data: bytes | None, name: str) -> list[Record]:
    records = []
    for number, entry in layout.entries(data, name):
        try:
            records.append(_record(entry, number, is_local=layout is LOCAL))
        except (KeyError, TypeError, ValueError):
            raise layout.damaged(name, number) from None
    return records


def _record(entry: dict[str, Any], number: int, *, is_local: bool) -> Record:
    file, written, context, target, anchor = _TEXTS(entry)
    # These raise unless all is text.
    os.fsencode(file + written + target)
    (context + anchor).encode("ascii")
    neighbours = _neighbours(entry["neighbours"]) if "neighbours" in entry else None
    local, made = _local(entry) if is_local else None, int(entry.get("made", 0))
    return Record(
        file, written, _lines(entry["lines"]), context, target, anchor, neighbours, local, made, number
    )


def _local(entry: dict[str, Any]) -> Local:
    head = entry.get("head")
    return Local(entry["replaced"] and _lines(entry["replaced"]), _number(entry["times"]), head and str(head))


def _neighbours(value: Any) -> "_Neighbours":
    before, after = value
    return tuple(map(_number, before)), tuple(map(_number, after))


def _lines(value: Any) -> "_Lines":
    start, end = value
    return _number(start), _number(end)


def _number(value: Any) -> int:
    if type(value) is not int or not 0 <= value < MAX_NUMBER:
        raise ValueError(value)
    return value
