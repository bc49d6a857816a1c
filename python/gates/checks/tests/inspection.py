"""Gathers the manifests and the listings, and turns their account into an outcome."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gates.checks.tests import describe, inventory, ledger
from gates.checks.tests.reconcile import reconcile, was_run_by
from gates.checks.tests.runs import Clock, Runs, renewal
from gates.checks.witness import SourceWitness
from gates.evidence.testing import exceptions
from gates.outcome import Finding, Outcome, Verdict
from gates.process.git import git_or_refuse
from gates.wording import count, some
from gates.workspace import Workspace, schema
from gates.workspace.repo import WORKING_TREE
from gates.workspace.steps import RUNNERS, Steps

SETTINGS: dict[str, schema.Shape] = {
    "exclude": schema.PATTERNS,
    "max-age": schema.DURATION,
    "list": schema.Table({runner: schema.COMMAND for runner in RUNNERS if runner != "junit"}),
    "exceptions": exceptions.SHAPE,
}


class Inspection:
    def __init__(self, workspace: Workspace, folders: Sequence[Path], *, needs_a_run: bool) -> None:
        self.workspace, repo, config = workspace, workspace.repo, workspace.config
        self.steps = [step for step in Steps.of(config).by_name.values() if step.tests]
        self.ledger, self.clock = ledger.Ledger.read(repo), Clock.of(workspace)
        self.runs = Runs.read(workspace, self.steps, folders, self.clock)
        self.manifests = [*self.runs.current, *self.runs.expired]
        self.files, self.exceptions = repo.files(WORKING_TREE), exceptions.declared(config)
        found = inventory.Inventory()
        if self.manifests or not needs_a_run:
            found = inventory.take(workspace, self.files, self.steps, self.manifests)
        self.gaps = found.gaps
        self.gaps.missing = self.gaps.missing or self._lacks_a_junit_run()
        self.account = reconcile(
            found.tests,
            self.runs,
            exceptions=self.exceptions,
            exclude=config.table("tests").get("exclude", ()),
            head=repo.find_commit("HEAD"),
        )

    def _lacks_a_junit_run(self) -> str | None:
        """JUnit has no listing, so without a run its tests would just drop out of the account."""
        owed = {it.name: renewal(it) for it in self.runs.expired if it.runner == "junit" and not it.is_step}
        owed |= {it.name: f"`gates run {it.name}`" for it in self.steps if it.tests == "junit"}
        settled = {it.name for it in self.runs.current} | {it.name for it in self.exceptions}
        if commands := [command for name, command in owed.items() if name not in settled]:
            return f"only a run shows JUnit's tests, and no current one is here; run {some(commands)}"
        return None

    def last_ran(self) -> dict[str, int]:
        """When each exception had all its tests executed, by the ledger or by a manifest of its name."""
        times = {name: ran for name, ran in self.ledger.last_ran.items() if name in self.account.excepted}
        for name, tests in self.account.excepted.items():
            own = [it for it in self.manifests if it.name == name]
            if ran := max(
                (
                    it.time
                    for it in own
                    if was_run_by([other for other in own if other.time >= it.time], tests)
                ),
                default=0,
            ):
                times[name] = max(ran, times.get(name, 0))
        return times

    def stale_exceptions(self) -> Iterator[Finding]:
        last_ran = self.last_ran()
        for exception in self.exceptions:
            if tests := self.account.excepted[exception.name]:
                age = self.clock.now - (last_ran.get(exception.name) or self._declared_at(exception.name))
                if age > (self.clock.max_age if exception.max_age is None else exception.max_age):
                    yield describe.stale_exception(exception, tests, age, self.workspace.config)

    def _declared_at(self, name: str) -> float:
        """One that has never run is as old as the first commit that has it."""
        key = f"[\"']?{re.escape(name)}[\"']?"
        pattern = rf"exceptions\.{key} *[].]|^ *{key} *(= *\{{ *|\.)(tests|who|where|run)"
        file = self.workspace.config.file
        times = self.workspace.repo.find_commit("HEAD") and git_or_refuse(
            self.workspace.repo.root,
            "log",
            "--no-show-signature",
            "--no-textconv",
            "--format=%ct",
            f"-G{pattern}",
            "--",
            file,
        )
        return min(map(int, (times or "").split()), default=self.clock.now)

    def notes(self) -> Iterator[str]:
        yield from self.gaps.notes
        if self.runs.silent:
            yield f"no manifest is here for {some(self.runs.silent)}"
        if self.account.executed_earlier:
            yield f"{count(self.account.executed_earlier, 'test')} ran on another commit, and not on HEAD"
        last_ran = self.last_ran()
        if unproved := [it for it, tests in self.account.excepted.items() if tests and it not in last_ran]:
            yield f"no run of the exception {some(unproved)} is on record yet"
        pins = self.ledger.pins
        if grown := sum(
            max((n or 0) - pins.get(unit, ledger.Pin(0)).tests, 0) for unit, n in self.account.counts.items()
        ):
            yield f"the deletion of {count(grown, 'test')} would go unseen; `gates tests --accept` pins the counts"


def inspect(workspace: Workspace, folders: Sequence[Path] = ()) -> Outcome:
    it = Inspection(workspace, folders, needs_a_run=True)
    if not it.manifests:
        if it.steps:
            reason = f"no run has left a manifest here; run `gates run {' '.join(it.runs.silent)}`, or give --manifests"
            return Outcome("tests", Verdict.SKIPPED, reason, 0, {}, [])
        reason = 'no step has `tests`, as in tests = "pytest", and no `gates exec --tests` has run'
        return Outcome("tests", Verdict.NOT_APPLICABLE, reason, 0, {}, [])
    account, config = it.account, workspace.config
    findings = [describe.never_run(unrun, config, it.runs.silent) for unrun in account.unrun]
    findings += [*it.stale_exceptions(), *describe.unused_patterns(it.files.paths(), config)]
    # From half a listing, nothing can be said to be gone.
    if not it.gaps.missing:
        findings += [
            *describe.dropped_counts(account, it.ledger),
            *describe.unused_exemptions(account, config),
        ]
    missing = it.gaps.missing or (
        None if account.examined else "the runners list no test; check [tests] and each step's `cwd`"
    )
    exempted = {"excepted": sum(map(len, account.excepted.values())), "excluded": len(account.excluded)}
    names = some(sorted({run.name for run in it.runs.current})) or "no current run"
    summary = [f"{account.executed:,} of {count(account.examined, 'test')} executed, by {names}"]
    summary += [
        f"unchecked: {', '.join(f'{n:,} {reason}' for reason, n in sorted(it.gaps.unchecked.items()))}"
    ] * bool(it.gaps.unchecked)
    return Outcome(
        "tests",
        Verdict.SKIPPED if missing else Verdict.PASSED,
        missing,
        examined=account.examined,
        unchecked=dict(sorted(it.gaps.unchecked.items())),
        findings=findings,
        exempted={name: number for name, number in exempted.items() if number},
        notes=list(it.notes()),
        details={"executed": account.executed},
        _summary=lambda _: summary,
        _witness=SourceWitness(it.files),
    )
