"""What a gate is, and what it can be asked to look at."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Self

from gates.outcome import Outcome, Rule
from gates.process import hook
from gates.workspace import Workspace
from gates.workspace.repo import INDEX, WORKING_TREE, Repo
from gates.workspace.schema import Named, Shape
from gates.workspace.since import judged_range
from gates.workspace.since import resolve as resolve_since


@dataclass(frozen=True)
class Scope:
    view: str = WORKING_TREE
    # Files and folders from the root; none means all.
    paths: Sequence[str] = ()
    # A commit: report only what has broken since.
    since: str | None = None
    # What the user should know about how it was chosen.
    note: str | None = None

    @classmethod
    def of(
        cls,
        repo: Repo,
        *,
        paths: Sequence[str | PathLike[str]] = (),
        staged: bool = False,
        since: str | None = None,
    ) -> Self:
        """From what the user typed."""
        relative = [repo.relative(path) for path in paths]
        chosen = () if "" in relative else relative
        if (ends := hook.range_of_pre_commit()) and since == ends[0]:
            view, base = judged_range(repo, *ends)
            return cls(view, chosen, base)
        return cls(INDEX if staged else WORKING_TREE, chosen, *resolve_since(repo, since))

    @property
    def is_whole(self) -> bool:
        return self.view == WORKING_TREE and not self.paths and self.since is None


Inspect = Callable[[Workspace, Scope], Outcome]


@dataclass(frozen=True)
class Gate:
    name: str
    rules: Sequence[Rule]
    # The keys of its table, or their shape if the user chooses them.
    settings: Mapping[str, Shape] | Named
    # Returns every finding at its default severity; `policy` decides what fails.
    inspect: Inspect
    # Runs a quick pair through `inspect`'s logic, and raises GatesError on a wrong answer.
    canary: Callable[[Workspace], None]
    # The heavier pairs, by description. Each raises GatesError on a wrong answer.
    selftests: Mapping[str, Callable[[], None]]
    # It runs the project's code, so `gates check` leaves it out.
    executes: bool = False
