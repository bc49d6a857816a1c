"""`gates run`."""

import json
import os
import sys
from typing import Annotated

import typer

from gates import report
from gates.checks.registry import open_workspace
from gates.cli import options
from gates.errors import GatesError, Interrupted
from gates.process.command import TIMED_OUT
from gates.report import steps
from gates.report.terminal import Painter
from gates.runner import makeflags
from gates.runner.plan import plan
from gates.runner.run import Options, Result, Run
from gates.runner.verdict import State
from gates.workspace.repo import here


def run(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[STEP]...", help="Steps or groups; none means every step.")
    ] = None,
    keep_going: Annotated[bool, typer.Option("--keep-going", "-k", help="Go on after a step fails.")] = False,
    jobs: options.Jobs = 1,
    deadline: Annotated[
        float | None, options.duration("--deadline", "Give up on the whole run after this long.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would run, and run nothing.")] = False,
    check_workflow: Annotated[
        bool,
        typer.Option("--check-workflow", help="Run nothing; report the steps that GitHub may never run."),
    ] = False,
    manifests: options.Manifests = None,
    layout: options.Format = report.Format.TEXT,
    allow_skipped: options.AllowSkipped = False,
) -> None:
    """Run the configured steps, and record one verdict."""
    if check_workflow:
        from gates.cli.shared import run_gate

        if names or dry_run:
            raise GatesError("--check-workflow looks at every step and runs none; give it alone")
        raise run_gate("workflow", layout=layout, concise=False, strict=False, allow_skipped=allow_skipped)
    if layout is not report.Format.TEXT and (dry_run or layout is not report.Format.JSON):
        raise GatesError(f"there is no --format {layout} for this; use text{'' if dry_run else ' or json'}")
    with open_workspace(here()) as workspace:
        planned = plan(workspace, names or ())
        if why := "--dry-run" if dry_run else makeflags.pretence(os.environ):
            report.write(
                [*steps.dry_run(planned), f"run: under {why} nothing runs, and no verdict is recorded"]
            )
            # To `make -q`, 0 would say that there is nothing to do.
            raise typer.Exit(int(why == "make -q"))
        progress = steps.Progress(len(planned.tasks), spares_stdout=layout is report.Format.JSON)
        result = Run(workspace, planned, Options(jobs, keep_going, deadline, manifests), progress).finish()
    if layout is report.Format.JSON:
        report.write([json.dumps(result.record)])
    else:
        paint = Painter.of(sys.stdout)
        report.write(["", *steps.table(result.record, paint), *steps.written_files(result.changes, paint)])
    if result.interrupted_by:
        raise Interrupted(result.interrupted_by)
    raise typer.Exit(_exit_code(result, allow_skipped=allow_skipped))


def _exit_code(result: Result, *, allow_skipped: bool) -> int:
    codes = {State.PASSED: 0, State.SKIPPED: 0 if allow_skipped else 2, State.TIMED_OUT: TIMED_OUT}
    return codes.get(result.record["state"], 1)
