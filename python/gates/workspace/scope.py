"""What a run is asked to look at: which version of the files, which of them, and since when."""

import json
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, Self

from gates._core import Files, selected
from gates.errors import GatesError
from gates.process import hook
from gates.workspace import Workspace, history
from gates.workspace.config import is_config
from gates.workspace.repo import INDEX, WORKING_TREE, Repo, is_under
from gates.workspace.store import BASELINE


class Scope(NamedTuple):
    view: str = WORKING_TREE
    # Files and folders from the root; none means all.
    paths: Sequence[str] = ()
    # A commit: report only what has broken since.
    since: str | None = None
    # What the user should know about how that commit was chosen.
    note: str | None = None
    # All findings of that version are wanted, and only to compare with: none of them is reported.
    is_comparison: bool = False
    # For an editor: the findings in these files, and in those that refer to them, are enough. A gate may report more.
    focus: Collection[str] | None = None

    @classmethod
    def of(cls, repo: Repo, *, staged: bool = False, since: str | None = None) -> Self:
        """From what the user typed."""
        if (ends := hook.range_of_pre_commit()) and since == ends[0]:
            view, base = judged_range(repo, *ends)
            return cls(view, (), base)
        return cls(INDEX if staged else WORKING_TREE, (), *resolve_since(repo, since))

    @property
    def is_commit(self) -> bool:
        return self.view not in (WORKING_TREE, INDEX)


class Selection:
    """The files within a scope, for one gate. This is the only rule for PATHS, `--staged` and exclusions."""

    def __init__(self, workspace: Workspace, scope: Scope, table: str, stores: Sequence[str]) -> None:
        """`stores` are the files under `.gates/` on which each of the gate's findings depends."""
        self._repo, self._config = workspace.repo, workspace.config
        self._scope, self._table, self._stores = scope, table, stores
        names_a_store = any(is_under(store, path) for store in stores for path in scope.paths)
        self._paths = () if names_a_store else scope.paths

    @cached_property
    def files(self) -> Files:
        return self._repo.files(self._scope.view)

    @cached_property
    def staged(self) -> frozenset[str] | None:
        """The paths that the staged change alters. None if every finding is affected, as without `--staged`."""
        if self._scope.view != INDEX or self._scope.is_comparison:
            return None
        changed = self._repo.changed_paths(INDEX, self._scope.since)
        if not changed.isdisjoint([*self._config.files, *self._stores, BASELINE]):
            return None
        # The change may have removed a config.
        before = self._scope.since or self._repo.find_commit("HEAD")
        is_removed = before and any(is_config(path, partial(self._repo.read, before)) for path in changed)
        return None if is_removed else changed

    @cached_property
    def _staged_submodules(self) -> tuple[str, ...]:
        return tuple(f"{path}/" for path in self.staged or () if (self._repo.root / path).is_dir())

    def is_affected(self, *paths: str | None) -> bool:
        """Whether the staged change alters any of the paths. Always true without `--staged`."""
        return self.staged is None or any(
            path and (path in self.staged or path.startswith(self._staged_submodules)) for path in paths
        )

    def is_named(self, *paths: str) -> bool:
        """Whether any of the paths is among the PATHS of the command. Always true without those."""
        return not self._paths or any(is_under(path, asked) for path in paths for asked in self._paths)

    def is_asked(self, *paths: str) -> bool:
        return self.is_named(*paths) and self.is_affected(*paths)

    def refuse_unknown_paths(self, known: Collection[str]) -> None:
        for asked in self._scope.paths:
            if asked not in known and not any(is_under(path, asked) for path in self.files.paths()):
                raise GatesError(f"{asked} matches no tracked file; check the spelling, or `git add` it")

    def included(self, paths: Sequence[str]) -> list[str]:
        """Those that `include` and `exclude` leave."""
        include, exclude = (self._config.patterns(self._table, key) for key in ("include", "exclude"))
        included = selected(include, paths) if include else paths
        excluded = set(selected(exclude, included))
        return [path for path in included if path not in excluded]


class Since(NamedTuple):
    # None if everything is to be checked.
    commit: str | None
    # Why it is not the merge base.
    note: str | None = None


def resolve_since(repo: Repo, revision: str | None, pushed: str | None = None) -> Since:
    """`pushed` is the commit that is checked, if that may not be HEAD."""
    # A CI job that is not for a pull request passes an empty one.
    if not revision:
        return Since(None)
    if pushed and pushed != repo.find_commit("HEAD"):
        if (bases := history.merge_bases(repo, revision, pushed)) and bases[0] != pushed:
            return Since(bases[0])
        why = "already has this commit" if bases else "shares no commit with this one"
        return Since(None, f"{revision} {why}, so everything is checked")
    base = repo.merge_base(revision)
    is_meant_literally = revision in ("HEAD", "@") or base.startswith(revision)
    if is_meant_literally or base != repo.find_commit("HEAD"):
        return Since(base)
    if before := _before_the_push(repo, base):
        return Since(
            before,
            f"{revision} already has this commit, so --since compares with {before[:12]}, from before the push",
        )
    if repo.changed_paths(WORKING_TREE):
        return Since(base)
    return Since(
        None, f"{revision} already has this commit and nothing is uncommitted, so everything is checked"
    )


def judged_range(repo: Repo, start: str, end: str) -> tuple[str, str]:
    """What to judge for a range of commits, and the commit to compare it with. A push may be of any branch."""
    tip, base = repo.find_commit(end), next(iter(history.merge_bases(repo, start, end)), None)
    if not (tip and base):
        raise GatesError(f"`{start}` and `{end}` share no commit here; fetch the history of both")
    is_checked_out = tip == repo.find_commit("HEAD") and not repo.changed_paths(WORKING_TREE)
    return WORKING_TREE if is_checked_out else tip, base


def _before_the_push(repo: Repo, head: str) -> str | None:
    """As GitHub Actions or GitLab CI tells it. After a new branch or a forced push, this clone may not have it."""
    before = os.environ.get("CI_COMMIT_BEFORE_SHA")
    with suppress(KeyError, OSError, TypeError, ValueError):
        before = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["before"]
    with suppress(GatesError):
        if isinstance(before, str) and (base := repo.merge_base(before)) != head:
            return base
    return None
