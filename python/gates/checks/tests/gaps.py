"""`.gates/test-gaps`: the tests that were known to run nowhere, each under its cause and with a reason to allow that."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from gates.errors import GatesError
from gates.tools.runners.adapter import Case
from gates.workspace import store
from gates.workspace.repo import WORKING_TREE, Repo

PATH = ".gates/test-gaps"
FORMAT = store.Format("gates-test-gaps", 1, "restore it from git, or delete that line")


class Gap(NamedTuple):
    # Why they did not run when this was written. It is for the reader, since its wording may differ from job to job.
    cause: str
    # A family of runners.
    runner: str
    unit: str
    reason: str
    tests: Sequence[str]
    line: int = 0


class KnownGaps(NamedTuple):
    entries: Sequence[Gap]
    # By runner and test.
    of: dict[tuple[str, Case], Gap]

    @classmethod
    def read(cls, repo: Repo) -> Self:
        entries = []
        for line, entry in FORMAT.entries(repo.read(WORKING_TREE, PATH), PATH):
            cause, runner, unit, reason, tests = (entry.get(key, "") for key in Gap._fields[:5])
            if not isinstance(tests, list) or not all(
                isinstance(it, str) for it in (cause, runner, unit, reason, *tests)
            ):
                raise FORMAT.damaged(PATH, line)
            if not reason.strip():
                raise GatesError(f'{PATH}:{line}: this entry has no "reason"; say why its tests need not run')
            entries.append(Gap(cause, runner, unit, reason, tests, line))
        return cls(entries, {(it.runner, Case(it.unit, name)): it for it in entries for name in it.tests})


def write(repo: Repo, gaps: Iterable[tuple[Gap, str]]) -> None:
    """Each gap comes with the name of one of its tests."""
    names: dict[tuple[str, ...], set[str]] = {}
    for gap, name in gaps:
        names.setdefault((gap.cause, gap.runner, gap.unit, gap.reason), set()).add(name)
    entries = (
        dict(zip(Gap._fields, (*about, sorted(tests)), strict=False)) for about, tests in names.items()
    )
    with store.locked(repo.state):
        repo.write(PATH, FORMAT.render(entries))
