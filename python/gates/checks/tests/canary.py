"""Tests that no run executed, which must be reported; and a twin that ran, which must not."""

import os
from collections.abc import Sequence

from gates.checks.tests import describe
from gates.checks.tests.reconcile import reconcile
from gates.checks.tests.runs import Runs
from gates.errors import GatesError
from gates.evidence.testing.adapter import Case, Listed, Result, Setting
from gates.evidence.testing.manifest import Manifest
from gates.workspace import Workspace
from gates.workspace.config import Config

RAN, SKIPPED, OMITTED = (Case("canary", name) for name in ("ran", "skipped", "omitted"))
REPORT = '<testsuite name="canary" tests="2"><testcase name="ran"/><testcase name="skipped"><skipped/></testcase></testsuite>'


def in_memory(_workspace: Workspace) -> None:
    _expect_two([RAN], [SKIPPED])


def on_disk() -> None:
    """Records a real command that writes a report."""
    from gates.evidence.testing import junit
    from gates.evidence.testing.recorder import scratch_folder
    from gates.process.capture import capture
    from gates.process.command import Command

    with scratch_folder() as folder:
        command = Command(["/bin/sh", "-c", 'echo "$0" > report.xml', REPORT], os.environ, folder)
        recording = junit.record(command, Setting(folder, folder, "report.xml"))
        capture(recording.command)
        results = recording.results()
    _expect_two(
        *([case for case in results if results[case] is it] for it in (Result.PASSED, Result.SKIPPED))
    )


def _expect_two(executed: Sequence[Case], skipped: Sequence[Case]) -> None:
    run = Manifest(
        "canary", "pytest", ".", ["pytest"], True, None, 0, frozenset(executed), frozenset(skipped)
    )
    account = reconcile({"pytest": {case: Listed(case) for case in (RAN, SKIPPED, OMITTED)}}, Runs([run]))
    reported = [describe.never_run(it, Config(), ())._debt.subject for it in account.unrun]
    if reported != ["canary::skipped", "canary::omitted"]:
        raise GatesError(
            f"the canary of `tests` failed, so no verdict of it can be trusted: it reported {reported}; reinstall gates, and report this"
        )
