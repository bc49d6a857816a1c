"""`gates tests`: every test that exists was executed by some run.

The `evidence` is manifests with an `inventory` from each runner, or JUnit reports with the source. The `account` sets
the tests that exist against those that ran. The `ledger` notices a test that was deleted, and `gaps` holds the tests
that are allowed not to run. `accepting` writes those two.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

from gates.api import Context, Example, Gate, Option, Rule, Severity
from gates.checks.tests import accepting, gaps, ledger, summary
from gates.checks.tests.account import Runs, Unrun, exec_command, reconcile, renewal
from gates.checks.tests.evidence import Evidence
from gates.options import ACCEPT, REASON
from gates.tools.runners.adapter import Case, Listed, words_of
from gates.tools.runners.manifest import Manifest
from gates.tools.runners.settings import Settings
from gates.wording import count, duration, some
from gates.workspace import history
from gates.workspace.counts import Count

NEVER_RUN = Rule(
    "tests/never-run",
    Severity.ERROR,
    "A test exists, and no run executed it.",
    "It was skipped, ignored or deselected, or no step selects it. A test that failed did run, and so did an "
    "expected failure. A test whose fixture or import failed did not. A module that is skipped at import is "
    "reported by its path. Have one step run the whole suite, since a list of files will miss the next new "
    "one.\n\n"
    "To allow the tests that never run today, use `gates tests --accept-gaps --reason TEXT`. Any new one still "
    "fails. `gates baseline` does not hide these findings, and `gates tests --accept` only records how many "
    "tests there are.\n\n"
    "If somebody runs a test by hand, declare that in gates.toml. gates then fails if it has not been run for "
    "30 days, or for the entry's `max-age`:\n\n"
    "    [tests.exceptions.rig]\n"
    '    tests = ["tests/test_rig.py::*"]\n'
    '    who = "the release manager"\n'
    '    where = "the bench in the lab"\n'
    '    run = "pytest tests/test_rig.py"',
)
COUNT_DROPPED = Rule(
    "tests/count-dropped",
    Severity.ERROR,
    "A test file, package or binary has fewer tests than were recorded.",
    "A deleted test cannot be reported as never run, so gates compares today's counts with those in "
    ".gates/tests. If the test was meant to go, or has moved, `gates tests --accept --reason TEXT` lowers the "
    "count. If it exists only in another CI job, give that job's results too. Counts from --junit are kept "
    "apart from those of steps, since reports show fewer tests.",
)
STALE_EXCEPTION = Rule(
    "tests/stale-exception",
    Severity.ERROR,
    "The tests of an exception have not been executed for too long.",
    "An entry under [tests.exceptions] says that somebody runs its tests by hand. It lasts for `max-age` from "
    "the last run, or at first from the commit that added it, which a shallow clone may not have. To renew it, "
    "run `gates exec --tests RUNNER --name NAME -- COMMAND` with the exception's name. Then run "
    "`gates tests --accept`, which writes the date to .gates/tests, and commit that file.",
)
UNUSED_EXEMPTION = Rule(
    "tests/unused-exemption",
    Severity.WARNING,
    "An exception, an entry in .gates/test-gaps or an `exclude` pattern excuses no test.",
    "Its tests are gone, or a step runs them now. Left in place, it would excuse the next test that "
    "happens to match. Remove it from the config, or run `gates tests --accept-gaps` to drop it from "
    ".gates/test-gaps.",
)


class Options(NamedTuple):
    junit: Annotated[
        list[Path] | None,
        Option(
            "Read JUnit XML from this file, folder or pattern, instead of what the steps recorded; repeatable. "
            "Other XML in a folder is skipped. A report that is damaged or holds no test is an error.",
            "PATH",
            excludes=["--manifests"],
        ),
    ] = None
    manifests: Annotated[
        list[Path] | None,
        Option("Also read the manifests (lists of executed tests) that other CI jobs wrote there.", "DIR"),
    ] = None
    without_step: Annotated[
        list[str] | None,
        Option(
            "Do not judge the tests in the `paths` of this step; repeatable. `gates run --since` gives it for each "
            "step that it leaves out.",
            "STEP",
            excludes=["--junit", "--accept", "--accept-gaps"],
        ),
    ] = None
    accept: Annotated[
        bool,
        ACCEPT._replace(
            help="Record how many tests there are, so that a deleted one is noticed. "
            "Also record when the tests under [tests.exceptions] were last run by hand."
        ),
    ] = False
    accept_gaps: Annotated[
        bool,
        Option(
            "Allow the tests that run nowhere today; a new one still fails.",
            excludes=["--accept", "--format"],
        ),
    ] = False
    cause: Annotated[
        str | None,
        Option(
            "Allow only the tests whose reported cause contains this text.", "TEXT", needs=["--accept-gaps"]
        ),
    ] = None
    reason: Annotated[str | None, REASON._replace(needs=["--accept", "--accept-gaps"])] = None


Tests = Context[Settings, Options]
_REPLACED = re.compile(r"a \w+ of the same name on line")


def check(context: Tests) -> None:
    evidence = Evidence(context)
    account, unlisted, runs = evidence.account, evidence.unlisted, evidence.runs
    if evidence.left_out:
        context.unchecked("step-left-out", len(evidence.left_out))
        context.note(
            f"the tests of {some([step.name for step in evidence.left_out])} were not judged in this run"
        )
        context.if_nothing_examined("every step that runs tests was left out")
        if not evidence.steps:
            return
    if not evidence.manifests and not evidence.is_from_reports:
        if evidence.steps:
            context.skip(
                f"no step has recorded its tests here yet; run `gates run {' '.join(runs.silent)}`, or give --manifests"
            )
        context.if_nothing_examined(
            'no step records its tests; add a key such as tests = "pytest" to one, or give the reports of your CI with --junit'
        )
        return
    for unrun in account.unrun:
        _report_never_run(context, unrun, runs.silent)
    _report_stale_exceptions(context, evidence)
    # From half a listing, nothing can be said to be gone.
    if not (unlisted.missing or evidence.left_out):
        _report_dropped_counts(context, evidence)
        _report_unused_exemptions(context, evidence)
    if unlisted.missing or not account.examined:
        places = "the reports" if evidence.is_from_reports else "each step's `cwd`"
        context.skip(unlisted.missing or f"gates found no test to judge; check [tests] and {places}")
    context.examined(account.examined)
    context.exempted("excepted", sum(map(len, account.excepted.values())))
    context.exempted("known-gaps", len(account.known))
    context.exempted("excluded", len(account.excluded))
    context.outcome.unchecked |= unlisted.unchecked
    context.outcome.details["executed"] = account.executed
    context.summarize(
        f"{account.executed:,} of {count(account.examined, 'test')} executed, {_source(evidence)}"
    )
    context.note(*unlisted.notes, *_notes(evidence))
    display = context.outcome.display
    display.groups, display.next_steps = summary.by_cause, partial(summary.next_steps, context.options)
    display.details = lambda findings: [{"cause": it.source.cause} if it.source else {} for it in findings]


def _source(evidence: Evidence) -> str:
    current = evidence.runs.current
    names = sorted({run.name for run in current})
    if evidence.is_from_reports:
        return f"according to {count(len(names), 'report')}"
    if not names:
        return "because every recorded run has expired"
    noun = "step" if all(run.is_step for run in current) else "run"
    return f"by the {noun}{'s' if names[1:] else ''} {some([f'`{name}`' for name in names])}"


def _report_never_run(context: Tests, unrun: Unrun, silent_steps: Sequence[str]) -> None:
    help = f"have a job run it, or allow it with `{summary.accept_command(context.options)}`"
    if _REPLACED.match(unrun.cause):
        help = "rename one of the two, or delete the one that is not needed"
    elif unrun.once_run_by:
        help = f"run {renewal(unrun.once_run_by)}"
    elif silent_steps and unrun.cause.startswith("no run selected"):
        help = f"run `gates run {' '.join(silent_steps)}`, which has not recorded its tests here; otherwise {help}"
    path, message = (
        unrun.test.path or context.config.file,
        f"`{unrun.id}` was never run, because {unrun.cause}",
    )
    # JUnit does not say where a test is, so the finding stands at the step that reads it.
    line = unrun.test.line if unrun.test.path else context.config.line_of(unrun.runner)
    context.report(NEVER_RUN, path, line, message, help, subject=unrun.id).source = unrun


def _report_dropped_counts(context: Tests, evidence: Evidence) -> None:
    counts = evidence.counts()
    for unit, before in evidence.ledger.counts.items():
        if (now := counts[unit]) is not None and now < before.number:
            message = f"{unit[1]} had {count(before.number, 'test')}, and has {now:,}"
            help = 'bring them back, or run `gates tests --accept --reason "…"`; if only another job defines them, give its results too'
            context.report(COUNT_DROPPED, ledger.PATH, before.line, message, help, subject=" ".join(unit))


def _report_unused_exemptions(context: Tests, evidence: Evidence) -> None:
    for name in [name for name, tests in evidence.account.excepted.items() if not tests]:
        message, help = (
            f"the exception `{name}` matches no test that went unrun",
            "remove it, or correct its `tests`",
        )
        context.report_in_config(UNUSED_EXEMPTION, ("tests", "exceptions", name), message, help, subject=name)
    used = evidence.gaps_in_use()
    for gap in evidence.known_gaps.entries:
        if idle := [name or gap.unit for name in gap.tests if (gap.runner, Case(gap.unit, name)) not in used]:
            message = f"this allows {count(len(idle), 'test')} of {gap.unit} that ran or no longer exist: {some(idle)}"
            help = "run `gates tests --accept-gaps`, which drops them from the record"
            context.report(
                UNUSED_EXEMPTION, gaps.PATH, gap.line, message, help, subject=f"{gap.unit} {gap.cause}"
            )


def _report_stale_exceptions(context: Tests, evidence: Evidence) -> None:
    last_ran, clock = evidence.last_ran(), evidence.clock
    for name, exception in context.settings.exceptions.items():
        tests, run = evidence.account.excepted[name], exception.run
        age = clock.now - (last_ran.get(name) or _declared_at(context, name) or clock.now) if tests else 0
        if age > (clock.max_age if exception.max_age is None else exception.max_age):
            is_plain = not isinstance(run, str) or not set(run) & set("|&;<>$`*?~=(\n")
            command = exec_command(
                name, tests[0].runner, words_of(run) if is_plain else ["sh", "-c", str(run)]
            )
            message = f"no run has executed the {count(len(tests), 'test')} of `{name}` in the {duration(age)} before HEAD"
            steps = f"run `{command}` from the root, then `gates tests --accept`, and commit {ledger.PATH}"
            help = f"{exception.who}, on {exception.where}: {steps}"
            context.report_in_config(
                STALE_EXCEPTION, ("tests", "exceptions", name), message, help, subject=name
            )


def _declared_at(context: Tests, name: str) -> int | None:
    """An exception that has never run is as old as the first commit that has it."""
    key = f"[\"']?{re.escape(name)}[\"']?"
    pattern = rf"exceptions\.{key} *[].]|^ *{key} *(= *\{{ *|\.)(tests|who|where|run)"
    return min(history.commit_times(context.repo, f"-G{pattern}", "--", context.config.file), default=None)


def _notes(evidence: Evidence) -> Iterator[str]:
    account, last_ran, recorded = evidence.account, evidence.last_ran(), evidence.ledger.counts
    if evidence.runs.silent:
        yield f"no tests are recorded here for {some(evidence.runs.silent)}; run those steps, or give --manifests"
    if account.executed_earlier:
        yield f"{count(account.executed_earlier, 'test')} ran on another commit, and not on HEAD"
    if unproved := [name for name, tests in account.excepted.items() if tests and name not in last_ran]:
        yield f"no run of the exception {some(unproved)} is on record yet"
    if evidence.is_from_reports and not recorded:
        return
    if new := sum(
        max((now or 0) - recorded.get(unit, Count()).number, 0) for unit, now in evidence.counts().items()
    ):
        lack = f"the recorded counts lack {count(new, 'test')}" if recorded else "no test counts are recorded"
        yield f"{lack}, so a deleted test {'may' if recorded else 'would'} not be noticed; run `gates tests --accept`"


def _canary(context: Tests) -> list[Rule]:
    ran, skipped, omitted = cases = [Case("canary", name) for name in ("ran", "skipped", "omitted")]
    run = Manifest("canary", "pytest", ".", ["pytest"], True, None, 0, frozenset([ran]), frozenset([skipped]))
    for unrun in reconcile({"pytest": {case: Listed(case) for case in cases}}, Runs([run])).unrun:
        _report_never_run(context, unrun, ())
    return [NEVER_RUN for _ in (skipped, omitted)]


_REPORT = '<testsuite name="a" tests="2"><testcase name="one"/><testcase name="two">{}</testcase></testsuite>'
_STEP = '[steps.unit]\nrun = "cat results > report.xml"\ntests = "junit"\nreport = "report.xml"\n'

GATE = Gate(
    name="tests",
    summary="Find tests that never run, because every job skips them or none selects them.",
    rules=(NEVER_RUN, COUNT_DROPPED, STALE_EXCEPTION, UNUSED_EXEMPTION),
    check=check,
    settings=Settings,
    options=Options,
    stores=[ledger.PATH, gaps.PATH],
    actions={"accept": accepting.counts, "accept_gaps": accepting.todays_gaps},
    executes=True,
    canary=_canary,
    unused_pattern=UNUSED_EXEMPTION,
    examples=[
        Example(
            "a test that a real run skipped is reported, and one that it executed is not",
            sound={"gates.toml": _STEP, ".gitignore": "report.xml\n", "results": _REPORT.format("")},
            faulty={"results": _REPORT.format("<skipped/>")},
            prepare=["run"],
            reports=[NEVER_RUN],
        )
    ],
)
