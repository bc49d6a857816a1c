"""`gates totality`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gates import report
from gates.checks import policy
from gates.checks.gate import Gate, Scope
from gates.checks.registry import load
from gates.cli import options, shared
from gates.errors import GatesError


def totality(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATHS]...", help="Files or folders; all by default.")
    ] = None,
    staged: options.Staged = False,
    since: options.Since = None,
    message: Annotated[
        Path | None,
        typer.Option("--message", metavar="FILE", help="Take `no-invariant:` from this commit message too."),
    ] = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
) -> None:
    """Find tests that loop a hand-written copy of a registry; with --since or --staged, gate its changes."""
    if message and not staged and since is None:
        raise GatesError("--message excuses a change; give --staged or --since with it")
    gate = _with_message(load("totality"), message) if message else load("totality")
    with shared.workspace_here(no_cache=False, staged=staged) as workspace:
        scope = Scope.of(workspace.repo, paths=paths or (), staged=staged, since=since)
        outcome = policy.run(gate, workspace, scope, strict=strict)
    raise shared.report_and_exit([outcome], layout, concise=concise, allow_skipped=allow_skipped)


def _with_message(gate: Gate, file: Path) -> Gate:
    from gates.checks.totality import commit, commit_override
    from gates.cli.message import read_message

    source, text = read_message(file)
    overrides = list(commit_override.in_text(source, text.decode("utf-8-sig", "replace")))
    return replace(gate, inspect=lambda *asked: commit.excuse(gate.inspect(*asked), overrides))
