"""`gates baseline`."""

import sys
from typing import Annotated

import typer

from gates import report
from gates.checks import debt, policy
from gates.checks.gate import Scope
from gates.checks.registry import static_gates
from gates.cli import options, shared
from gates.errors import GatesError
from gates.outcome import Verdict
from gates.report.terminal import Painter
from gates.runner import linted
from gates.wording import count
from gates.workspace.baseline import PATH


def baseline(
    allow_increase: Annotated[
        bool, typer.Option("--allow-increase", help="Add new findings to an existing baseline.")
    ] = False,
    reason: Annotated[
        str | None, typer.Option("--reason", metavar="TEXT", help="Why; it is stored with each new entry.")
    ] = None,
    allow_skipped: options.AllowSkipped = False,
    no_cache: options.NoCache = False,
    fetch: options.Fetch = False,
) -> None:
    """Record today's findings as known debt, so that only new ones fail."""
    if allow_increase != (reason is not None):
        raise GatesError("--allow-increase and --reason go together; give both")
    with shared.workspace_here(no_cache=no_cache, fetch=fetch) as workspace:
        outcomes = [policy.examine(gate, workspace, Scope()) for gate in static_gates(workspace)]
        for outcome in outcomes:
            if outcome.verdict is Verdict.SKIPPED and not allow_skipped:
                raise GatesError(
                    f"{outcome.gate} would record only part of its debt: {outcome.reason}. Or pass --allow-skipped"
                )
        update = debt.update(workspace, [*outcomes, *linted.debts(workspace)], reason=reason)
    if update.refused:
        from gates.report.text import one_line

        paint = Painter.of(sys.stdout)
        advice = 'mend them, or run `gates baseline --allow-increase --reason "…"`'
        report.write(
            [
                *(one_line(it, paint) for it in update.refused),
                f"{PATH} would grow by {count(len(update.refused), 'finding')}; {advice}",
            ]
        )
        raise typer.Exit(1)
    commit = "; commit it" if update.added or update.paid else ""
    report.write(
        [
            f"{PATH} holds {count(update.total, 'finding')} ({update.added:,} added, {update.paid:,} paid){commit}"
        ]
    )
