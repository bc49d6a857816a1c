"""Writes repairs, and keeps both kinds of record in step with them."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gates.evidence.citations import Citation, Place, Survey, records
from gates.evidence.citations.records import Record
from gates.outcome import Span
from gates.workspace import Workspace, store
from gates.workspace.repo import WORKING_TREE, Repo

# A rebase or a stash can need a local record again after history has come to agree with it.
KEEP_LOCAL_SECONDS = 30 * 24 * 3600
_REFUSALS = {
    "not-on-disk": "it is not a regular file in this checkout",
    "changed-since": "it changed during the run, or a git filter converts it; run again, or edit it by hand",
    "unstaged-edits": "it has edits that are not staged; stage them, or run `gates cite --fix` without `--staged`",
    "unmerged": "it has merge conflicts",
    "unreadable": "the result would not read back as the intended citations; edit it by hand",
}


class Rewrite(NamedTuple):
    path: str
    before: bytes
    after: bytes
    # By citation index: the record of each new anchor, and where every citation of the file ends up.
    repaired: Mapping[int, Record | None]
    spans: Mapping[int, Span]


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

    def rewrite(self, orders: Iterable[tuple[Citation, Place | None]], repo: Repo) -> None:
        """Plans to move citations: to their proved place, or to the one given."""
        indexed = [(citation.index, place) for citation, place in orders]
        now = int(time.time())
        for path, planned, refusal in repo.ask(lambda _: self.survey.engine.rewrites(indexed)):
            if planned:
                before, after, repaired, spans = planned
                made = {index: fields and Record(*fields, made=now) for index, fields in repaired}
                self.rewrites.append(
                    Rewrite(path, before, after, made, {index: Span(*it) for index, it in spans})
                )
            elif refusal:
                self.refusals[path] = _REFUSALS[refusal]

    def accept(self, citations: Sequence[Citation], repo: Repo) -> list[Citation]:
        """Plans to record citations as they stand. Returns those that point at no line of today."""
        made = repo.ask(lambda _: self.survey.engine.records([citation.index for citation in citations]))
        self.accepted |= {
            it.index: Record(*fields) for it, fields in zip(citations, made, strict=True) if fields
        }
        return [citation for citation in citations if citation.index not in self.accepted]

    @property
    def repaired(self) -> set[int]:
        return {index for rewrite in self.rewrites for index in rewrite.repaired}

    def apply(self, workspace: Workspace) -> None:
        repo = workspace.repo
        refreshed = self._refreshed()
        if not (self.rewrites or self.accepted or self.dropped or refreshed):
            return
        with store.locked(repo.state):
            # Records go first: one without its rewrite does no harm, and a rewrite without one could drift unseen.
            if self.rewrites:
                self._save_local(repo)
            planned, self.rewrites = self.rewrites, []
            try:
                for rewrite in planned:
                    if repo.replace_if_unchanged(rewrite.path, rewrite.before, rewrite.after):
                        self.rewrites.append(rewrite)
                    else:
                        self.refusals[rewrite.path] = _REFUSALS["changed-since"]
            finally:
                record_all = bool(workspace.config.table("cite").get("record"))
                self._save_committed(repo, refreshed, record_all=record_all)

    def _save_local(self, repo: Repo) -> None:
        made = [record for rewrite in self.rewrites for record in rewrite.repaired.values() if record]
        replaced = {record[:4] for record in made}
        # Only what this run saw to be of no use may expire: it may have looked at a few files only.
        survey = self.survey
        idle = {*survey.orphans(), *(survey.record_of(it) for it in survey.citations if it.record_agrees)}
        deadline = time.time() - KEEP_LOCAL_SECONDS
        kept = (
            it
            for it in records.read_local(repo)
            if it[:4] not in replaced and (it.made > deadline or it not in idle)
        )
        records.write_local(repo, [*kept, *made])

    def _committed_record(self, index: int) -> Record | None:
        record = self.survey.record_of(self.survey.citations[index])
        return record if record and not record.local else None

    def _refreshed(self) -> dict[int, Record]:
        """Committed records that follow their citation into another file, path or wording."""
        refreshed = {}
        for it in self.survey.citations if self.survey.records else ():
            if (record := self._committed_record(it.index)) and not record.describes(it):
                refreshed[it.index] = record._replace(file=it.path, written=it.written, context=it.context)
        return refreshed

    def _save_committed(self, repo: Repo, refreshed: dict[int, Record], *, record_all: bool) -> None:
        updates = refreshed | self.accepted
        for rewrite in self.rewrites:
            for index, record in rewrite.repaired.items():
                if record and (record_all or self._committed_record(index)):
                    updates[index] = record._replace(local=None)
        outdated = [*self.dropped, *filter(None, map(self._committed_record, updates))]
        if updates or outdated:
            # Counted, since two citations can have equal records; and read anew, since another run may have written.
            on_disk = Counter(it._replace(line=0) for it in records.read_committed(repo, WORKING_TREE))
            surveyed = Counter(it._replace(line=0) for it in self.survey.records)
            kept = on_disk - Counter(it._replace(line=0) for it in outdated)
            added = Counter(it._replace(line=0, made=0) for it in updates.values()) - (on_disk - surveyed)
            records.write_committed(repo, (kept + added).elements())
