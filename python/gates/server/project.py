"""One repository, with the editor's buffers laid over its working tree. Only its worker's thread may use it."""

import os
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gates._core import Rewrite, Source, text_of
from gates.checks.cite import GATE
from gates.checks.cite.edits import Edits
from gates.errors import GatesError
from gates.outcome import Finding, Outcome
from gates.pipeline import registry, stages
from gates.server.documents import Buffer, Document
from gates.workspace import OnProgress, Workspace
from gates.workspace.citations import Survey, records
from gates.workspace.repo import INDEX, WORKING_TREE, Repo
from gates.workspace.scope import Scope

# Of the repairs that the editor was offered, so many are remembered: of single ones, and of those for whole files.
MAX_OFFERS = 4


class Checked(NamedTuple):
    """The results for some files, and for the pages that refer to them."""

    survey: Survey
    findings: Sequence[Finding]
    # The files whose findings are all among `findings`.
    paths: Collection[str]


class Project:
    def __init__(self, root: Path, root_in_editor: Path, encoding: str) -> None:
        """The editor may reach the root through a symlink."""
        self.root, self._root_in_editor, self._encoding = root, root_in_editor, encoding
        # By path.
        self.buffers: dict[str, Buffer] = {}
        # Files that the editor has renamed. They count as tracked, so that they need no `git add` to be followed.
        self.renamed: frozenset[str] = frozenset()
        self._workspace: Workspace | None = None
        self._latest: tuple[Collection[str], Checked] | None = None
        self._tracked: list[str] | None = None
        self._offers = {is_single: deque[Edits](maxlen=MAX_OFFERS) for is_single in (False, True)}

    @property
    def is_readable(self) -> bool:
        return self._workspace is not None

    @property
    def workspace(self) -> Workspace:
        assert self._workspace, "the repository could not be read"
        return self._workspace

    def read_anew(self, on_progress: OnProgress) -> Outcome:
        """Reads the config, the files and the history as they are now, and gives all that `gates cite` would report."""
        self._workspace = self._latest = self._tracked = None
        with registry.open_workspace(self.root, on_progress=on_progress) as workspace:
            self._lay_over(workspace.repo)
            if self.renamed:
                added = self.renamed.intersection(workspace.repo.files(INDEX).paths())
                self.renamed -= {path for path in added if workspace.repo.has(path)}
            self._record_repairs_taken(workspace, None)
            outcome = stages.run(GATE, workspace, Scope())
        self._workspace = workspace._replace(on_progress=None)
        return outcome

    def take_in_edits(self, paths: Collection[str]) -> Checked:
        """For when the buffers of `paths` have changed. The rest of the repository is taken to be as it was."""
        self._lay_over(self.workspace.repo)
        self._record_repairs_taken(self.workspace, paths)
        return self.check(paths)

    def check(self, focus: Collection[str]) -> Checked:
        if self._latest is None or set(self._latest[0]) != set(focus):
            outcome, inspection = stages.run_with_focus(GATE, self.workspace, focus)
            paths = {*focus, *inspection.survey.engine.pages(), records.PATH}
            self._latest = focus, Checked(inspection.survey, outcome.findings, paths)
        return self._latest[1]

    @contextmanager
    def as_if_renamed(self, renames: Sequence[tuple[str, str]]) -> Iterator[None]:
        try:
            self._lay_over(self.workspace.repo, renames)
            yield
        finally:
            self._lay_over(self.workspace.repo)

    def _lay_over(self, repo: Repo, renames: Sequence[tuple[str, str]] = ()) -> None:
        self._latest = None
        repo.lay_over({path: buffer.content for path, buffer in self.buffers.items()}, renames, self.renamed)

    def remember_offer(self, edits: Edits, *, is_single: bool) -> None:
        """A repair needs its record, or the next edit of the cited file would go unseen. But an editor does not say
        whether it has carried out an edit, so that is seen from the text.
        """
        if edits.rewrites:
            self._offers[is_single].append(edits)

    def _record_repairs_taken(self, workspace: Workspace, paths: Collection[str] | None) -> None:
        """`paths` are the files that may have changed; None stands for all."""

        def is_taken(rewrite: Rewrite) -> bool:
            if paths is not None and rewrite.path not in paths:
                return False
            texts = text_of(rewrite.before), text_of(rewrite.after), self._text(workspace.repo, rewrite.path)
            before, after, now = ((text or "").removeprefix("\ufeff").splitlines() for text in texts)
            # The user may have typed on. A repaired line may also read as another line did before.
            gained = Counter(after) - Counter(before)
            return now == after or (bool(gained) and gained <= Counter(now) - Counter(before))

        for offer in (offer for offers in self._offers.values() for offer in offers):
            if taken := list(filter(is_taken, offer.rewrites)):
                offer.rewrites = [rewrite for rewrite in offer.rewrites if rewrite not in taken]
                Edits(offer.survey, taken).save_records(workspace)

    def _text(self, repo: Repo, path: str) -> str:
        if buffer := self.buffers.get(path):
            return buffer.text
        with suppress(GatesError):
            return text_of(repo.read(WORKING_TREE, path) or b"") or ""
        return ""

    def is_unsaved(self, path: str | None) -> bool:
        if path is None or path not in self.buffers:
            return False
        try:
            saved = text_of((self.root / path).read_bytes()) or ""
        except OSError:
            return True
        return saved.splitlines() != self.buffers[path].content.splitlines()

    def document(self, path: str) -> Document:
        """It is empty if the file cannot be read as text."""
        return Document(self._text(self.workspace.repo, path), self._encoding)

    def source(self, path: str) -> Source | None:
        return self.workspace.repo.ask(lambda engine: engine.source(path))

    def tracked_paths(self) -> Sequence[str]:
        if self._tracked is None:
            self._tracked = self.workspace.repo.files(WORKING_TREE).paths()
        return self._tracked

    def uri_of(self, path: str) -> str:
        buffer = self.buffers.get(path)
        return buffer.uri if buffer else (self._root_in_editor / path).as_uri()

    def path_of(self, location: Path, *, follows_a_link: bool = True) -> str | None:
        """None if it is outside the repository. Any thread may ask this."""
        real = Path(os.path.realpath(location if follows_a_link else location.parent))
        real = real if follows_a_link else real / location.name
        return real.relative_to(self.root).as_posix() if real.is_relative_to(self.root) else None
