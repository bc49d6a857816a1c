"""Sets the tests that exist against those that ran."""

import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, Self

from gates._core import selected
from gates.tools.runners import adapter_of, manifest
from gates.tools.runners.adapter import Case, Listed
from gates.tools.runners.manifest import Manifest
from gates.tools.runners.settings import Excepted
from gates.wording import clipped, some
from gates.workspace import Workspace, history
from gates.workspace.counts import Subject
from gates.workspace.repo import Repo
from gates.workspace.steps import Step

_MAX_CAUSE = 200


class Clock(NamedTuple):
    """Ages are counted up to HEAD, so that nothing turns red on a day when nothing changed."""

    now: float
    max_age: float

    @classmethod
    def of(cls, repo: Repo, max_age: float) -> Self:
        return cls(min(max(history.commit_times(repo, "-1"), default=0), time.time()), max_age)


class Runs(NamedTuple):
    current: Sequence[Manifest]
    expired: Sequence[Manifest] = ()
    # The steps with `tests` that have left no manifest as they are configured now.
    silent: Sequence[str] = ()

    @classmethod
    def read(cls, workspace: Workspace, steps: Sequence[Step], folders: Sequence[Path], clock: Clock) -> Self:
        found = manifest.local(workspace.repo.state) + [
            it for folder in folders for it in manifest.gathered(folder)
        ]
        # A step that was removed or changed no longer runs what it once did.
        configured = {(step.name, step.tests, step.cwd, *step.words) for step in steps}
        found = [
            it for it in found if not it.is_step or (it.name, it.runner, it.cwd, *it.command) in configured
        ]
        names = {it.name for it in found}
        return cls(
            [it for it in found if clock.now - it.time <= clock.max_age],
            [it for it in found if clock.now - it.time > clock.max_age],
            [step.name for step in steps if step.name not in names],
        )


def exec_command(name: str, runner: str, argv: Sequence[str]) -> str:
    report = ["--report", "PATTERN"] if runner == "junit" else []
    return shlex.join(["gates", "exec", "--tests", runner, *report, "--name", name, "--", *argv])


def renewal(run: Manifest) -> str:
    """The command that writes this manifest again."""
    if run.is_step:
        return f"`gates run {run.name}`"
    command = f"`{exec_command(run.name, run.runner, run.command)}`"
    return command if run.cwd == "." else f"{command} in {run.cwd}"


class Unrun(NamedTuple):
    runner: str
    id: str
    test: Listed
    # Why it did not run, in words that many tests can share.
    cause: str
    # An expired run that executed it.
    once_run_by: Manifest | None


@dataclass
class Account:
    executed: int = 0
    # Of those, how many no run on HEAD executed.
    executed_earlier: int = 0
    unrun: list[Unrun] = field(default_factory=list)
    excepted: dict[str, list[Unrun]] = field(default_factory=dict)
    # Those that .gates/test-gaps allows.
    known: list[Unrun] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    # None for a unit whose tests could not be told apart.
    counts: dict[Subject, int | None] = field(default_factory=dict)

    @property
    def examined(self) -> int:
        return self.executed + len(self.unrun) + len(self.known) + sum(map(len, self.excepted.values()))


def reconcile(
    tests: Mapping[str, Mapping[Case, Listed]],
    runs: Runs,
    *,
    exceptions: Mapping[str, Excepted] = MappingProxyType({}),
    exclude: Sequence[str] = (),
    head: str | None = None,
    is_allowed: Callable[[str, Listed], bool] = lambda *_: False,
) -> Account:
    account = Account(excepted={name: [] for name in exceptions})
    for runner, listed in tests.items():
        adapter = adapter_of(runner)
        # The run of an exception renews that exception, and covers nothing else.
        current, expired = (
            [
                it
                for it in some
                if adapter_of(it.runner).FAMILY == adapter.FAMILY
                and (it.is_step or it.name not in account.excepted)
            ]
            for some in (runs.current, runs.expired)
        )
        existing = {**dict(_seen_only_in_runs(runner, listed, current)), **listed}
        executed, on_head = _executed(current), _executed(it for it in current if it.head == head)
        # A file that one job skips whole, and another runs, is known by its tests.
        if whole := {case for case in existing if not case.name and case in executed}:
            for case in whole.intersection(
                Case(it.unit, "") for it in existing if it.name and it in executed
            ):
                del existing[case]
        excluded = set(selected(exclude, list({it.path for it in existing.values() if it.path})))
        counts: Counter[str] = Counter()
        met = {case.unit for run in current for case in (*run.skipped, *run.reasons)}
        for case, test in existing.items():
            if test.path in excluded:
                account.excluded.append(test.path)
                continue
            counts[case.unit] += case in listed or not listed
            if case in executed:
                account.executed += 1
                account.executed_earlier += case not in on_head
                continue
            once_run_by = next((it for it in expired if case in it.executed), None)
            cause = _cause(
                test, current, once_run_by, is_unit_met=case.unit in met or Case(case.unit, "") in executed
            )
            unrun = Unrun(runner, adapter.full_id(case), test, cause, once_run_by)
            # A module that is skipped at import has no names, but `module::*` is meant to cover it.
            ids = [unrun.id] if case.name else [unrun.id, f"{unrun.id}::"]
            excuse = next((name for name, it in exceptions.items() if any(map(it.covers, ids))), None)
            others = account.known if is_allowed(adapter.FAMILY, test) else account.unrun
            (account.excepted[excuse] if excuse else others).append(unrun)
        account.counts |= {
            (adapter.FAMILY, unit): None if Case(unit, "") in listed else n for unit, n in counts.items()
        }
    return account


def _cause(test: Listed, runs: Sequence[Manifest], once_run_by: Manifest | None, *, is_unit_met: bool) -> str:
    if once_run_by:
        return f"the last run of `{once_run_by.name}`, which executed it, has expired"
    skipping = [it for it in runs if test.case in it.skipped]
    # Where one job skips a test and another deselects it, the skip says more.
    if reasons := sorted({it.reasons[test.case] for it in skipping or runs if test.case in it.reasons}):
        return clipped(" ".join(some(reasons, 2).split()), _MAX_CAUSE)
    if skipping and not test.why:
        return f"`{skipping[0].name}` skipped it"
    unselected = "no run selected it" if is_unit_met else "no run selected any test in its file"
    return clipped(" ".join((test.why or unselected).split()), _MAX_CAUSE)


def _executed(manifests: Iterable[Manifest]) -> set[Case]:
    """With a nameless case for each unit of which any test ran."""
    cases = set[Case]().union(*(it.executed for it in manifests))
    return cases | {Case(unit, "") for unit in {case.unit for case in cases}}


def _seen_only_in_runs(
    runner: str, listed: Mapping[Case, Listed], runs: Sequence[Manifest]
) -> Iterator[tuple[Case, Listed]]:
    only_a_run_shows = adapter_of(runner).only_a_run_shows
    for case in (case for run in runs for case in run.executed | run.skipped if case not in listed):
        whole = only_a_run_shows(case)
        if whole == case:
            yield case, Listed(case)
        elif whole and whole in listed:
            yield case, listed[whole]._replace(case=case)


def was_run_by(manifests: Sequence[Manifest], tests: Sequence[Unrun]) -> bool:
    return _executed(manifests).issuperset(it.test.case for it in tests)
