"""What a run of the gate goes by: manifests and the runners' listings, or else JUnit reports and the source."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from gates.api import Context, GatesError
from gates.checks.tests import inventory
from gates.checks.tests.account import Clock, Runs, reconcile, renewal, was_run_by
from gates.checks.tests.gaps import Key, KnownGaps
from gates.checks.tests.inventory import Inventory
from gates.checks.tests.ledger import Ledger
from gates.checks.tests.unlisted import count_unlisted, untracked_tests
from gates.tools.runners import adapter_of
from gates.tools.runners.adapter import Suite
from gates.tools.runners.settings import Settings
from gates.wording import count, some
from gates.workspace.counts import Subject
from gates.workspace.steps import Step, Steps

# Reports show fewer tests than a listing does, so their counts are recorded apart.
_FROM_REPORTS = "junit:"


class Evidence:
    def __init__(self, context: Context[Settings, Any], *, is_accepting: bool = False) -> None:
        repo, settings, options = context.repo, context.settings, context.options
        self._context = context
        self.ledger, self.known_gaps = Ledger.read(repo), KnownGaps.read(repo)
        self.clock, self.head = Clock.of(repo, settings.max_age), repo.find_commit("HEAD")
        self.steps = (
            [] if options.junit else [it for it in Steps.of(context.config).by_name.values() if it.tests]
        )
        self.left_out = _left_out(self.steps, options.without_step or ())
        self.steps = [step for step in self.steps if step not in self.left_out]
        self.is_from_reports = bool(options.junit)
        # What JUnit calls the classes, suites and files that it met.
        self._classnames: set[str] = set()
        self.runs, found = (
            self._from_reports(options.junit) if options.junit else self._from_manifests(is_accepting)
        )
        self.manifests, self.unlisted = [*self.runs.current, *self.runs.expired], found.unlisted
        self.known_gaps = self.known_gaps.after(self.runs.current)
        self._families = [adapter_of(runner).FAMILY for runner in found.tests]
        self._forget_what_is_left_out(found)
        if found.tests:
            self.unlisted.seen.update(case.unit for run in self.manifests for case in run.executed)
            self._classnames.update(
                case.unit for run in self.manifests if run.runner == "junit" for case in run.mentioned
            )
            count_unlisted(
                context.files,
                self.unlisted,
                exclude=settings.exclude,
                families=self._families,
                classnames=self._classnames,
            )
        self.account = reconcile(
            found.tests,
            self.runs,
            exceptions=settings.exceptions,
            exclude=settings.exclude,
            head=None if options.junit else self.head,
            is_allowed=self.known_gaps.allow,
        )

    def _forget_what_is_left_out(self, found: Inventory) -> None:
        """The listing for another step may hold its tests too."""
        files = {path for step in self.left_out for path in self._context.files.matching(step.paths)}
        families = {adapter_of(str(step.tests)).FAMILY for step in self.left_out}
        found.unlisted.seen |= files
        for runner, tests in found.tests.items():
            if adapter_of(runner).FAMILY in families:
                found.tests[runner] = {case: test for case, test in tests.items() if test.path not in files}

    def _from_manifests(self, is_accepting: bool) -> tuple[Runs, Inventory]:
        context = self._context
        runs = Runs.read(context.workspace, self.steps, context.options.manifests or (), self.clock)
        manifests, found = [*runs.current, *runs.expired], Inventory()
        # Listing can take a build, and without a manifest there is nothing to set the list against.
        if manifests or is_accepting:
            found = inventory.take(context.workspace, context.files, self.steps, manifests)
            inventory.add_those_of_other_jobs(found, runs.current, context.repo, context.files)
        found.unlisted.missing = found.unlisted.missing or self._lacks_a_junit_run(
            runs, context.settings.exceptions
        )
        return runs, found

    def _lacks_a_junit_run(self, runs: Runs, exceptions: Collection[str]) -> str | None:
        """JUnit has no listing, so without a run its tests would just drop out of the account."""
        owed = {it.name: renewal(it) for it in runs.expired if it.runner == "junit" and not it.is_step}
        owed |= {it.name: f"`gates run {it.name}`" for it in self.steps if it.tests == "junit"}
        settled = {it.name for it in runs.current} | set(exceptions)
        if commands := [command for name, command in owed.items() if name not in settled]:
            return f"tests that report through JUnit are known only from a run, and no recent one is recorded here; run {some(commands)}"
        return None

    def _from_reports(self, given: Sequence[Path]) -> tuple[Runs, Inventory]:
        from gates.tools.runners.junit import existing

        root, found = self._context.repo.root, Inventory()
        read = existing.read(given, Suite(root, root, {}, self._context.files, root))
        for runner, listing in read.listings.items():
            found.add(runner, listing)
        others = (entry for report in read.reports if report.writer is None for entry in report.entries)
        self._classnames.update(name for it in others for name in (it.classname, it.file or "", *it.suites))
        doubts = defaultdict(list)
        for report in read.reports:
            if doubt := existing.doubt_about_commit(report, self.head, self.clock.now):
                doubts[doubt].append(str(report.file))
        for doubt, files in doubts.items():
            found.unlisted.unchecked["not-tied-to-commit"] += len(files)
            found.unlisted.notes.append(
                f"gates read {count(len(files), 'report')} {doubt}, and cannot tell if the results are for this code: {some(files, 2)}"
            )
        for runner in sorted(read.unplaced):
            self._count_untracked(found, runner)
        if read.failed:
            found.unlisted.notes.append(
                f"the reports hold {count(read.failed, 'failure')}; a test that failed counts as executed"
            )
        return Runs(read.runs), found

    def _count_untracked(self, found: Inventory, runner: str) -> None:
        """If no tracked file has a test of the runner, nothing was set against its reports, which is no pass."""
        context = self._context
        paths = untracked_tests(context.repo, adapter_of(runner).FAMILY, context.settings.exclude)
        if not paths:
            return
        found.unlisted.unchecked["untracked-file"] += len(paths)
        why = f"git does not track {some(paths)}, so gates cannot look there for tests that no report mentions; run `git add`"
        if any(test.path for test in found.tests.get(runner, {}).values()):
            found.unlisted.notes.append(why)
        else:
            found.unlisted.missing = why

    def is_own(self, unit: Subject) -> bool:
        """Whether a recorded count is from this kind of evidence."""
        return unit[0].startswith(_FROM_REPORTS) == self.is_from_reports

    def counts(self) -> dict[Subject, int | None]:
        """Of each unit that has tests or a recorded count. None where this evidence cannot tell."""
        prefix = _FROM_REPORTS if self.is_from_reports else ""
        recorded = {unit: 0 if self.is_own(unit) else None for unit in self.ledger.counts}
        return recorded | {
            (prefix + family, unit): None if unit in self.unlisted.uncounted else number
            for (family, unit), number in self.account.counts.items()
            if unit
        }

    def gaps_in_use(self) -> set[Key]:
        """The recorded gaps that still exist. Those of a runner with no results here may, so they count too."""
        unrun = (*self.account.known, *self.account.unrun)
        used = {key for it in unrun for key in self.known_gaps.about(adapter_of(it.runner).FAMILY, it.test)}
        return used | {key for key in self.known_gaps.of if key[0] not in self._families}

    def last_ran(self) -> dict[str, int]:
        """When each exception had all its tests executed, by the ledger or by a manifest of its name."""
        times = {name: ran for name, ran in self.ledger.last_ran.items() if name in self.account.excepted}
        for name, tests in self.account.excepted.items():
            own = [it for it in self.manifests if it.name == name]
            # Several runs may share the work, and then the oldest of them gives the time.
            whole = (
                it.time for it in own if was_run_by([other for other in own if other.time >= it.time], tests)
            )
            if ran := max(whole, default=0):
                times[name] = max(ran, times.get(name, 0))
        return times


def _left_out(steps: Sequence[Step], names: Collection[str]) -> list[Step]:
    with_paths = {step.name: step for step in steps if step.paths}
    for name in set(names) - with_paths.keys():
        raise GatesError(
            f"`{name}` is not a step with both `tests` and `paths`, so --without-step cannot name it"
        )
    return [step for name, step in with_paths.items() if name in names]
