"""The citation engine's facade: one survey of a repository, with the records that speak for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from gates._core import Chapter as Chapter
from gates._core import Citation as Citation
from gates._core import Commit as Commit
from gates._core import Quotes as Quotes
from gates._core import Survey as EngineSurvey
from gates.errors import GatesError
from gates.evidence.citations import records
from gates.evidence.citations.records import Record
from gates.wording import some
from gates.workspace import Workspace
from gates.workspace.repo import INDEX, WORKING_TREE

# A path, and the first and last line.
Place = tuple[str, int, int]

_CHANGELOG_NAMES = (
    "CHANGELOG",
    "Changelog",
    "ChangeLog",
    "changelog",
    "CHANGES",
    "HISTORY",
    "NEWS",
    "RELEASE_NOTES",
)
CHANGELOGS = (
    *(name + ending for name in _CHANGELOG_NAMES for ending in (".md", ".rst", ".txt", ".adoc")),
    *("CHANGELOG", "ChangeLog", "CHANGES", "NEWS", "CHANGELOG-*.md", "changelog.d", ".changeset"),
)


@dataclass(frozen=True)
class Selection:
    paths: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    archive: Sequence[str] = ()
    # Where a forge shows this project, so that links to there count as citations.
    urls: Sequence[str] = ()
    default_archive: Sequence[str] = CHANGELOGS


@dataclass(frozen=True)
class Survey:
    engine: EngineSurvey
    citations: Sequence[Citation]
    # Committed records first. A citation's `record` is an index into these.
    records: Sequence[Record]

    def record_of(self, citation: Citation) -> Record | None:
        index = citation.record
        return None if index is None else self.records[index]

    def orphans(self) -> list[Record]:
        return [self.records[index] for index in self.engine.orphaned_records]


def survey(
    workspace: Workspace,
    selection: Selection,
    *,
    view: str = WORKING_TREE,
    base: str | None = None,
    message: tuple[str, bytes] | None = None,
) -> Survey:
    repo = workspace.repo
    known = []
    if message is None:
        known = records.read_committed(repo, view)
        if view in (WORKING_TREE, INDEX):
            known += records.read_local(repo)
    try:
        found = repo.ask(
            lambda engine: engine.survey(
                view=view,
                selection=selection,
                base=base,
                records=[record.fields for record in known],
                message=message,
                on_progress=workspace.on_progress,
            )
        )
    except LookupError as error:
        raise records.damaged(repo, known[error.args[0]]) from None
    if found.unmatched_paths and view in (WORKING_TREE, INDEX):
        raise GatesError(
            f"{some(found.unmatched_paths)} matches no tracked file; check the path, or `git add` it"
        )
    return Survey(found, found.citations(), known)
