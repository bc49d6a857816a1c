"""`gates adopt`."""

import sys
from typing import Annotated

import typer

from gates import report
from gates.adopt.plan import plan
from gates.adopt.write import write
from gates.cli import options
from gates.cli.gate import workspace_here
from gates.report import adoption
from gates.report.terminal import Painter


def adopt(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the diff, and write nothing.")] = False,
    layout: options.TextOrJson = "text",
) -> None:
    """Set the repository up, without running its code: steps, baseline, hook, CI and docs."""
    with workspace_here(no_cache=False) as (workspace, _):
        planned = plan(workspace)
        if planned.changes and not dry_run:
            write(workspace.repo, planned.changes)
    if layout == "json":
        report.write([adoption.as_json(planned, dry_run=dry_run)])
    else:
        report.write(adoption.as_text(planned, Painter.of(sys.stdout), dry_run=dry_run))
