"""`gates rules`."""

from dataclasses import replace
from typing import Annotated

import typer

from gates import report
from gates.checks import policy
from gates.checks.gate import Gate, Scope
from gates.checks.registry import load
from gates.cli import options, shared
from gates.errors import GatesError
from gates.workspace import Workspace


def rules(
    staged: options.Staged = False,
    since: options.Since = None,
    remote: Annotated[
        bool, typer.Option("--remote", help="Read `forge:` pointers back from GitHub.")
    ] = False,
    api_url: options.ApiUrl = None,
    timeout: options.RequestTimeout = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
) -> None:
    """Check that what should enforce the project's own rules exists and runs."""
    if not remote and (api_url, timeout) != (None, None):
        raise GatesError("--api-url and --timeout only apply with --remote; add it")
    with shared.workspace_here(no_cache=False, staged=staged) as workspace:
        scope = Scope.of(workspace.repo, staged=staged, since=since)
        gate = _reading_back(workspace, api_url, timeout) if remote else load("rules")
        outcome = policy.run(gate, workspace, scope, strict=strict)
    raise shared.report_and_exit([outcome], layout, concise=concise, allow_skipped=allow_skipped)


def _reading_back(workspace: Workspace, api_url: str | None, timeout: float | None) -> Gate:
    from gates.checks.forge import live, observation
    from gates.checks.rules.inspection import inspect

    load("forge").canary(workspace)
    seen = observation.observe(workspace, live.Route(api_url, timeout))
    return replace(load("rules"), inspect=lambda it, scope: seen.qualify(inspect(it, scope, seen.settings)))
