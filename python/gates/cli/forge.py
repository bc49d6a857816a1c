"""`gates forge plan` and `gates forge sync`."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from gates import report
from gates.checks import policy
from gates.checks.gate import Inspect, Scope
from gates.checks.registry import load
from gates.cli import options, shared
from gates.outcome import Outcome

forge = typer.Typer(
    help="Compare GitHub's protection, labels and metadata with the config.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@forge.command()
def plan(
    api_url: options.ApiUrl = None,
    timeout: options.RequestTimeout = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
) -> None:
    """Report how GitHub differs from [forge]. It only reads."""
    from gates.checks.forge import inspection, live

    outcome = _run(partial(inspection.inspect, route=live.Route(api_url, timeout)), strict=strict)
    raise shared.report_and_exit([outcome], layout, concise=concise, allow_skipped=allow_skipped)


@forge.command()
def sync(
    remote: Annotated[bool, typer.Option("--remote", help="Send the writes, and read them back.")] = False,
    api_url: options.ApiUrl = None,
    timeout: options.RequestTimeout = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
) -> None:
    """Show the writes that would end the drift. Only --remote sends them."""
    from gates.checks.forge import live, sync

    outcome = _run(partial(sync.sync, route=live.Route(api_url, timeout), remote=remote), strict=strict)
    raise shared.report_and_exit([outcome], layout, concise=concise, allow_skipped=allow_skipped)


def _run(inspect: Inspect, *, strict: bool) -> Outcome:
    with shared.workspace_here(no_cache=False) as workspace:
        # No baseline: it is of the tree, and would ask GitHub again about a past that it does not keep.
        outcome = policy.examine(replace(load("forge"), inspect=inspect), workspace, Scope())
        return policy.settle(outcome, workspace, strict=strict)
