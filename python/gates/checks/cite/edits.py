"""Writes repairs, and keeps both kinds of record in step with them."""

import difflib
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from gates._core import Citation, Place, Rewrite
from gates.errors import GatesError
from gates.workspace import Workspace, pin_list, store
from gates.workspace.citations import Survey, records
from gates.workspace.citations.records import Record
from gates.workspace.repo import WORKING_TREE, Repo

# A rebase or a stash can need a local record again after history has come to agree with it.
KEEP_LOCAL_SECONDS = 30 * 24 * 3600
_REFUSALS = {
    "not-on-disk": "it is not a regular file in this checkout",
    "changed-since": "it changed during the run, or a git filter converts it; run again, or edit it by hand",
    "unstaged-edits": "it has edits that are not staged; stage them, or run `gates cite --fix` without `--staged`",
    "other-encoding": "it is checked out as UTF-16 without a byte order mark, which gates does not write; edit it by hand",
    "unmerged": "it has merge conflicts",
    "unreadable": "gates would read the repaired text as different citations; edit it by hand",
}


def _is_surely_for(record: Record, citation: Citation) -> bool:
    """Only such a record is given the citation's neighbours, since they make it outrank history."""
    return record.lines == citation.lines and citation.reason != "stale-repair"


@dataclass
class Edits:
    """What is to be written. `apply` leaves in `rewrites` those that were."""

    survey: Survey
    rewrites: list[Rewrite] = field(default_factory=list)
    # Why a file was left alone, by path.
    refusals: dict[str, str] = field(default_factory=dict)
    # Records for citations as they stand, by citation index.
    accepted: dict[int, Record] = field(default_factory=dict)
    dropped: list[Record] = field(default_factory=list)

    def rewrite(
        self,
        orders: Iterable[tuple[Citation, Place | None]],
        repo: Repo,
        *,
        renames: Sequence[int] = (),
        names: Sequence[int] = (),
        references: Sequence[int] = (),
    ) -> None:
        """Plans to move citations: to their proved place, or to the one given.

        The others are given by index. `renames` only follow their file, `names` get a name, and `references` are mended.
        """
        indexed = [(citation.index, place) for citation, place in orders]
        rewrites, refusals = repo.ask(
            lambda _: self.survey.engine.rewrites(indexed, list(renames), list(names), list(references))
        )
        self.rewrites += rewrites
        self.refusals |= {path: _REFUSALS[reason] for path, reason in refusals}

    def accept(self, citations: Sequence[Citation], repo: Repo) -> list[Citation]:
        """Plans to record citations as they stand. Returns those that point at no line of today."""
        self.accepted |= {
            index: record.as_committed() for index, record in self._records(citations, repo).items()
        }
        return [citation for citation in citations if citation.index not in self.accepted]

    def _records(self, citations: Sequence[Citation], repo: Repo) -> dict[int, Record]:
        """Local records of citations as they stand."""
        indices, now = [citation.index for citation in citations], int(time.time())
        made = repo.ask(lambda _: self.survey.engine.records(indices))
        return {
            index: Record.of(fields, made=now) for index, fields in zip(indices, made, strict=True) if fields
        }

    @property
    def repaired(self) -> set[int]:
        return {repair.citation for rewrite in self.rewrites for repair in rewrite.repairs}

    @property
    def mended(self) -> set[int]:
        return {index for rewrite in self.rewrites for index in rewrite.mended}

    def apply(self, workspace: Workspace, *, is_all_or_none: bool = False) -> None:
        """With `is_all_or_none`, a file that cannot be written is an error, and the others get their old text back."""
        repo, local = workspace.repo, self._local_records()
        local += self._records(list(filter(self._was_repaired_by_hand, self.survey.citations)), repo).values()
        refreshed = self._refreshed()
        if not (self.rewrites or self.accepted or self.dropped or local or refreshed):
            return
        with store.locked(repo.state):
            # Records go first: one without its rewrite does no harm, and a rewrite without one could drift unseen.
            if local:
                self._save_local(repo, local)
            planned, self.rewrites = self.rewrites, []
            if is_all_or_none:
                with ExitStack() as undo:
                    for rewrite in planned:
                        if not self._write(repo, rewrite):
                            raise GatesError(
                                f"{rewrite.path} changed during the run, so nothing was written; run this again"
                            )
                        undo.callback(repo.replace_if_unchanged, rewrite.path, rewrite.after, rewrite.before)
                    self._save_committed(workspace, refreshed)
                    undo.pop_all()
                return
            try:
                for rewrite in planned:
                    self._write(repo, rewrite)
            finally:
                self._save_committed(workspace, refreshed)

    def save_records(self, workspace: Workspace) -> None:
        """For rewrites that an editor has carried out."""
        with store.locked(workspace.repo.state):
            if local := self._local_records():
                self._save_local(workspace.repo, local)
            self._save_committed(workspace, {})

    def _local_records(self) -> list[Record]:
        made, now = (
            (repair.record for rewrite in self.rewrites for repair in rewrite.repairs),
            int(time.time()),
        )
        return [Record.of(fields, made=now) for fields in made if fields]

    def _write(self, repo: Repo, rewrite: Rewrite) -> bool:
        if is_written := repo.replace_if_unchanged(rewrite.path, rewrite.before, rewrite.after):
            self.rewrites.append(rewrite)
        else:
            self.refusals[rewrite.path] = _REFUSALS["changed-since"]
        return is_written

    def _was_repaired_by_hand(self, citation: Citation) -> bool:
        """Until it is committed, nothing but a local record shows that its new numbers met its committed record."""
        record = self.survey.record_of(citation)
        is_new = citation.status == "fresh" and citation.born is None and citation.local_record is None
        return record is not None and is_new and record.lines != citation.lines

    def _save_local(self, repo: Repo, made: Sequence[Record]) -> None:
        replaced = {record.subject for record in made}
        # Only what this run saw to be of no use may expire: it may have looked at a few files only.
        survey = self.survey
        agreed = (citation.local_record for citation in survey.citations if citation.record_agrees)
        idle = {*survey.orphans(), *(survey.records[index] for index in agreed if index is not None)}
        deadline = time.time() - KEEP_LOCAL_SECONDS
        kept = (
            it
            for it in records.read_local(repo)
            if it.subject not in replaced and (it.made > deadline or it not in idle)
        )
        records.write_local(repo, [*kept, *made])

    def _committed_record(self, index: int) -> Record | None:
        return self.survey.record_of(self.survey.citations[index])

    def _refreshed(self) -> dict[int, Record]:
        """Committed records that follow their citation into another file, path or wording."""
        refreshed = {}
        for citation in self.survey.citations if self.survey.records else ():
            if (record := self.survey.record_of(citation)) and citation.reason != "unmerged-file":
                following = record.following(citation)
                if _is_surely_for(record, citation):
                    following = following.among(citation.neighbours)
                if following != record:
                    refreshed[citation.index] = following
        return refreshed

    def _save_committed(self, workspace: Workspace, refreshed: dict[int, Record]) -> None:
        repo, record_all = workspace.repo, bool(workspace.config.table("cite").get("record"))
        updates = refreshed | self.accepted
        repaired = self.repaired
        for rewrite in self.rewrites:
            for repair in rewrite.repairs:
                # `gates pins` finds the records of its list by their numbers.
                stays = repair.keeps_its_record and rewrite.path != pin_list.PATH
                if repair.record and not stays and (record_all or self._committed_record(repair.citation)):
                    updates[repair.citation] = Record.of(repair.record).as_committed()
            for index, neighbours in rewrite.neighbours:
                record = updates.get(index) or self._committed_record(index)
                if record is None or record.among(neighbours) == record:
                    continue
                if index in repaired or _is_surely_for(record, self.survey.citations[index]):
                    updates[index] = record.among(neighbours)
        named = {repair.citation for rewrite in self.rewrites for repair in rewrite.repairs if repair.name}
        updates = {index: record for index, record in updates.items() if index not in named}
        outdated = [*self.dropped, *filter(None, map(self._committed_record, [*updates, *named]))]
        if updates or outdated:
            # Counted, since two citations can have equal records; and read anew, since another run may have written.
            on_disk = Counter(it._replace(line=0) for it in records.read_committed(repo, WORKING_TREE))
            surveyed = Counter(it._replace(line=0) for it in self.survey.records)
            kept = on_disk - Counter(it._replace(line=0) for it in outdated)
            added = Counter(it._replace(line=0) for it in updates.values()) - (on_disk - surveyed)
            records.write_committed(repo, (kept + added).elements())


CONTEXT = 3


def unified(path: str, before: bytes, after: bytes) -> bytes:
    old, new = _lines(before), _lines(after)
    header = b"--- %s\n+++ %s\n" % (_name(f"a/{path}"), _name(f"b/{path}"))
    if len(old) != len(new):
        _, _, *lines = difflib.diff_bytes(difflib.unified_diff, old, new, n=CONTEXT)
        return header + b"".join(lines)
    # A repair adds and removes no line, unlike a settled conflict. Pairing lines by position saves a slow search.
    hunks: list[range] = []
    for at in (at for at, (was, now) in enumerate(zip(old, new, strict=True)) if was != now):
        start, end = max(at - CONTEXT, 0), min(at + CONTEXT + 1, len(old))
        hunks.append(range(hunks.pop().start if hunks and hunks[-1].stop >= start else start, end))
    return header + b"".join(line for hunk in hunks for line in _hunk(hunk, old, new))


def _lines(data: bytes) -> list[bytes]:
    *whole, last = data.split(b"\n")
    return [line + b"\n" for line in whole] + ([last + b"\n\\ No newline at end of file\n"] if last else [])


def _hunk(lines: range, old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    yield b"@@ -%d,%d +%d,%d @@\n" % (2 * (lines.start + 1, len(lines)))
    for at in lines:
        yield b" " + old[at] if old[at] == new[at] else b"-" + old[at] + b"+" + new[at]


def _name(path: str) -> bytes:
    """Quoted as git quotes it."""
    raw = os.fsencode(path)
    if path.isprintable() and not any(mark in path for mark in '"\\'):
        return raw + b"\t" * (" " in path)
    return b'"%s"' % b"".join(
        b"\\%03o" % it if it < 32 or it > 126 or it in b'"\\' else bytes([it]) for it in raw
    )
