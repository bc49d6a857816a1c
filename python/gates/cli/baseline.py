"""`gates baseline`."""

import sys
from typing import Annotated

import typer

from gates import report
from gates.cli import options
from gates.cli.gate import workspace_here
from gates.errors import GatesError
from gates.options import REASON
from gates.outcome import Verdict
from gates.pipeline import registry, stages
from gates.pipeline.baseline import PATH
from gates.pipeline.baseline import update as update_baseline
from gates.report.terminal import Painter
from gates.runner import linted
from gates.wording import count


def baseline(
    allow_increase: Annotated[
        bool,
        typer.Option(
            "--allow-increase", help="Also record findings that are new or have grown. Needs --reason."
        ),
    ] = False,
    reason: Annotated[str | None, options.for_typer(REASON._replace(flags=["--reason"]))] = None,
    allow_skipped: options.AllowSkipped = False,
    no_cache: options.NoCache = False,
    fetch: options.Fetch = False,
) -> None:
    """Record today's findings in the baseline, so that only new ones fail."""
    if allow_increase != (reason is not None):
        raise GatesError("--allow-increase and --reason go together; give both or neither")
    with workspace_here(no_cache=no_cache, fetch=fetch) as (workspace, _):
        examined = [stages.examine(gate, workspace) for gate in registry.gates_of_check(workspace.config)]
        for outcome in (context.outcome for context in examined):
            if outcome.verdict is Verdict.SKIPPED and not allow_skipped:
                raise GatesError(
                    f"`gates {outcome.gate}` could not check everything, so only some of its findings would be recorded: "
                    f"{outcome.reason}. To record those anyway, pass --allow-skipped"
                )
        examined += [stages.examine(gate, workspace) for gate in linted.as_gates(workspace)]
        update = update_baseline(workspace.repo, examined, reason=reason)
    if update.refused:
        from gates.report.text import one_line

        paint = Painter.of(sys.stdout)
        advice = 'mend what is listed above, or run `gates baseline --allow-increase --reason "…"`'
        report.write(
            [
                *(one_line(it, paint) for it in update.refused),
                f"{PATH} was not changed, since it does not cover {count(len(update.refused), 'finding')}; {advice}",
            ]
        )
        raise typer.Exit(1)
    commit = "; commit it" if update.is_changed else ""
    changes = f"{update.added:,} added, {update.paid:,} removed"
    if update.tightened:
        changes += f", {update.tightened:,} tightened"
    report.write([f"{PATH} holds {count(update.total, 'finding')} ({changes}){commit}"])
