"""`gates spawns`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from gates import report
from gates.checks.gate import Scope
from gates.cli import options, shared
from gates.errors import GatesError
from gates.report.terminal import printable
from gates.wording import count, some


def spawns(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATHS]...", help="Files or folders; all by default.")
    ] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Pin each file's count in .gates/spawns.")] = False,
    reason: Annotated[
        str | None,
        typer.Option("--reason", metavar="TEXT", help="Why; it is stored with each count that grows."),
    ] = None,
    staged: options.Staged = False,
    since: options.Since = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
) -> None:
    """Find long-lived processes that would outlive a killed parent."""
    if accept:
        if staged or since is not None or layout is not report.Format.TEXT:
            raise GatesError("--accept pins the working tree; leave out --staged, --since and --format")
        return _accept(paths or (), reason)
    if reason is not None:
        raise GatesError("--reason goes with --accept; give both")
    raise shared.run_gate(
        "spawns",
        paths=paths or (),
        staged=staged,
        since=since,
        layout=layout,
        concise=concise,
        strict=strict,
        allow_skipped=allow_skipped,
    )


def _accept(paths: Sequence[str], reason: str | None) -> None:
    from gates.checks.spawns.accept import accept
    from gates.checks.spawns.pins import PATH

    with shared.workspace_here(no_cache=False) as workspace:
        changes, unparsed = accept(workspace, Scope.of(workspace.repo, paths=paths), reason)
    lines = [f"{path}: {old} -> {new}" for path, old, new in changes]
    lines += [f"not parsed, so left alone: {some(unparsed)}"] if unparsed else []
    lines += [f"changed {count(len(changes), 'pin')}; commit {PATH}" if changes else "no pin needs to change"]
    report.write(map(printable, lines))
