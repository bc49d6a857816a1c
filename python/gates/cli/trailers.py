"""`gates trailers`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gates import report
from gates.checks import policy
from gates.checks.gate import Scope
from gates.checks.trailers import GATE, counts, inspection
from gates.cli import options, shared
from gates.cli.message import read_message
from gates.errors import GatesError


def trailers(
    subject: Annotated[
        str | None,
        typer.Argument(
            metavar="[RANGE | FILE]",
            help="Commits, such as main..HEAD, or a message; all of HEAD's history by default.",
        ),
    ] = None,
    message: Annotated[
        Path | None, typer.Option("--message", metavar="FILE", help="Check a commit message; - reads stdin.")
    ] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Pin the counts of exempt commits.")] = False,
    reason: Annotated[str | None, typer.Option("--reason", metavar="TEXT", help="Why a count grows.")] = None,
    since: options.Since = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
) -> None:
    """Check the lines that our own commit messages must not carry, and those that they must."""
    if sum(map(bool, (subject, message, accept, since))) > 1:
        raise GatesError("give only one of a range, a message, --since and --accept")
    if reason is not None and not accept:
        raise GatesError("--reason goes with --accept; give both")
    with shared.workspace_here(no_cache=False) as workspace:
        if accept:
            totals, has_changed = inspection.accept(workspace, reason)
            pinned = " and ".join(f"{number:,} {kind}" for kind, number in totals.items())
            return report.write(
                [f"exempt commits: {pinned}; " + (f"commit {counts.PATH}" if has_changed else "no change")]
            )
        if subject and (subject == "-" or Path(subject).is_file()):
            message = Path(subject)
        if message:
            GATE.canary(workspace)
            outcome = policy.settle(
                inspection.inspect_message(workspace, *read_message(message)), workspace, strict=strict
            )
        else:
            scope = Scope.of(workspace.repo, since=since)
            gate = replace(GATE, inspect=lambda _, scope: inspection.inspect(workspace, scope, subject))
            outcome = policy.run(gate, workspace, scope, strict=strict)
    raise shared.report_and_exit([outcome], layout, concise=concise, allow_skipped=allow_skipped)
