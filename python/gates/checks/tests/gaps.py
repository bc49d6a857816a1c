"""`.gates/test-gaps`: the tests that were known to run nowhere, each under its cause and with a reason to allow that."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Self

from gates.errors import GatesError
from gates.tools.runners.adapter import Case, Listed
from gates.tools.runners.manifest import Manifest
from gates.workspace import store
from gates.workspace.repo import WORKING_TREE, Repo

PATH = ".gates/test-gaps"
FORMAT = store.Format("gates-test-gaps", 1, "restore it from git, or delete that line")
# A family of runners, and one of its tests.
Key = tuple[str, Case]
_NOT_SELECTED = re.compile(r"^no run selected|deselects it")


class Gap(NamedTuple):
    # Why they did not run when this was written. Its wording may differ from job to job, so it need not match.
    cause: str
    # A family of runners.
    runner: str
    unit: str
    reason: str
    tests: Sequence[str]
    line: int = 0


class KnownGaps(NamedTuple):
    entries: Sequence[Gap]
    of: dict[Key, Gap]
    # Those that no run selected, by test function. From the source alone, such a test is known without its parameters.
    by_function: dict[Key, list[Key]]
    # The functions that ran with some parameter. An entry for a whole function no longer holds for them.
    partly_run: Collection[Key] = ()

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
        of = {(it.runner, Case(it.unit, name)): it for it in entries for name in it.tests}
        by_function: dict[Key, list[Key]] = {}
        for key, gap in of.items():
            if key == _function_of(key) or _NOT_SELECTED.search(gap.cause):
                by_function.setdefault(_function_of(key), []).append(key)
        return cls(entries, of, by_function)

    def after(self, runs: Iterable[Manifest]) -> Self:
        executed = (case for run in runs if run.runner == "pytest" and self.of for case in run.executed)
        return self._replace(partly_run={_function_of(("pytest", case)) for case in executed})

    def about(self, runner: str, test: Listed) -> list[Key]:
        """The recorded tests that are this one, or a part of it."""
        keys = [(runner, Case(test.case.unit, name)) for name in names_of(test)]
        return [it for key in keys for it in self._same(key)]

    def allow(self, runner: str, test: Listed) -> bool:
        return all(self._same((runner, Case(test.case.unit, name))) for name in names_of(test))

    def _same(self, key: Key) -> list[Key]:
        function = _function_of(key)
        if key == function:
            return self.by_function.get(key, [])
        return [it for it in (key, function) if it in self.of and it not in self.partly_run]


def names_of(test: Listed) -> list[str]:
    """A file that is skipped whole is recorded with its tests, so that a new one in it is a new gap."""
    # The name of a test that a later one replaces holds its line, which any edit above it would change.
    return [re.sub(r" \(line \d+\)(?=$|::)", " (replaced)", name) for name in (test.case.name, *test.parts)]


def _function_of(key: Key) -> Key:
    runner, case = key
    return (runner, case._replace(name=case.name.partition("[")[0])) if runner == "pytest" else key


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
