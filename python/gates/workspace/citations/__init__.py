"""The citation engine's facade: one survey of a repository, with the records that speak for it."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, TypeVar

from gates._core import Citation, Records, Reference, Repository, Settlement
from gates._core import Survey as EngineSurvey
from gates.errors import GatesError
from gates.wording import some
from gates.workspace import Workspace
from gates.workspace.citations import records
from gates.workspace.citations.records import Record
from gates.workspace.repo import INDEX, WORKING_TREE

T = TypeVar("T")


class CitingFiles(NamedTuple):
    paths: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    archive: Sequence[str] = ()


class References(NamedTuple):
    """Asks for the references without line numbers too."""

    # Given a view, a runner such as `make`, a folder and a target, it returns what `tools.answers` describes.
    ask_runner: Callable[[str, str, str, str], object]
    # Whether a cited definition has been edited is wanted too.
    wants_edits: bool
    # Otherwise the findings of `cite/removed-name` are counted as unchecked.
    wants_removed_names: bool
    # Those that hold are dated too.
    wants_births: bool


class Survey:
    def __init__(self, engine: EngineSurvey, stored: records.Stored) -> None:
        self.engine, self._stored = engine, stored
        self.citations: Sequence[Citation] = engine.citations()
        self.references: Sequence[Reference] = engine.references()

    @property
    def records(self) -> Sequence[Record]:
        """Committed records first. A citation's `record` is an index into these."""
        return self._stored.parsed

    def record_of(self, citation: Citation) -> Record | None:
        """Its committed record."""
        index = citation.record
        return None if index is None else self.records[index]

    def orphans(self) -> list[Record]:
        return [self.records[index] for index in self.engine.orphaned_records]


class Request(NamedTuple):
    view: str
    selection: CitingFiles
    base: str | None
    records: Records
    requires_records: bool
    urls: Sequence[str]
    message: tuple[str, bytes] | None
    references: References | None = None
    # Only these files and the pages that cite them are of interest. The survey may have other pages too.
    focus: Sequence[str] | None = None
    # The survey will be asked for stories, or for names in place of numbers.
    wants_stories: bool = False


def survey(
    workspace: Workspace,
    selection: CitingFiles,
    *,
    view: str = WORKING_TREE,
    base: str | None = None,
    message: tuple[str, bytes] | None = None,
    references: References | None = None,
    focus: Collection[str] | None = None,
    wants_stories: bool = False,
) -> Survey:
    def run(engine: Repository, request: Request) -> EngineSurvey:
        request = request._replace(
            references=references, focus=None if focus is None else list(focus), wants_stories=wants_stories
        )
        found = engine.survey(request, workspace.on_progress)
        while workspace.repo.fetch(found.wanted_objects):
            found = engine.survey(request, workspace.on_progress)
        return found

    found, known = _ask(workspace, run, selection, view, base, message)
    if found.unmatched_paths and view in (WORKING_TREE, INDEX):
        raise GatesError(
            f"{some(found.unmatched_paths)} matches no tracked file; check the path, or `git add` it"
        )
    return Survey(found, known)


def settlements(workspace: Workspace, selection: CitingFiles, base: str | None) -> list[Settlement]:
    """For the conflicts whose sides differ only in the numbers and paths of citations. Nothing is written."""

    def run(engine: Repository, request: Request) -> list[Settlement]:
        return engine.settle_conflicts(request, workspace.on_progress)

    return _ask(workspace, run, selection, WORKING_TREE, base, None)[0]


def _ask(
    workspace: Workspace,
    question: Callable[[Repository, Request], T],
    selection: CitingFiles,
    view: str,
    base: str | None,
    message: tuple[str, bytes] | None,
) -> tuple[T, records.Stored]:
    """The engine's answer, and the records that it was given."""
    repo, settings = workspace.repo, workspace.config.table("cite")
    stored = records.Stored(repo)
    if message is None:
        stored = records.Stored.read(repo, view, with_local=view in (WORKING_TREE, INDEX))
    requires_records, urls = bool(settings.get("record")), settings.get("urls", ())
    request = Request(view, selection, base, stored.for_the_engine(), requires_records, urls, message)
    return repo.ask(lambda engine: question(engine, request)), stored
