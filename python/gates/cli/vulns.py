"""`gates vulns`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gates import report
from gates.checks import policy
from gates.checks.gate import Scope
from gates.checks.vulns import GATE, inspection
from gates.checks.vulns.scanners import SCANNERS, Request
from gates.cli import options, shared
from gates.errors import GatesError
from gates.wording import did_you_mean


def vulns(
    scanner: Annotated[
        str | None, typer.Argument(help=f"One of {', '.join(SCANNERS)}; those of [vulns] by default.")
    ] = None,
    command: Annotated[
        list[str] | None, typer.Argument(metavar="[-- COMMAND...]", help="Run this instead of the usual one.")
    ] = None,
    saved: Annotated[
        Path | None,
        typer.Option(
            "--report", metavar="FILE", exists=True, dir_okay=False, help="Judge this saved report."
        ),
    ] = None,
    timeout: options.Timeout = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
) -> None:
    """Judge a vulnerability scan against reviewed OpenVEX statements."""
    if scanner is not None and scanner not in SCANNERS:
        advice = did_you_mean(scanner, SCANNERS) or f"the scanners are {', '.join(SCANNERS)}"
        raise GatesError(f"`{scanner}` is no scanner that gates reads; {advice}")
    if saved and command:
        raise GatesError("give --report or a command, not both")
    if (saved and not scanner) or (command and command[0].startswith("-")):
        raise GatesError("name the scanner first: gates vulns SCANNER [--report FILE | -- COMMAND]")
    with shared.workspace_here(no_cache=False) as workspace:
        folder = workspace.repo.relative(".")
        requests = (
            [Request(scanner, folder, saved, command or ())] if scanner else inspection.configured(workspace)
        )
        if timeout is not None:
            requests = [it._replace(timeout=timeout) for it in requests]
        gate = replace(GATE, inspect=partial(inspection.inspect, requests=requests))
        # Not through the baseline: an entry there would never expire.
        outcome = policy.settle(policy.examine(gate, workspace, Scope()), workspace, strict=strict)
    raise shared.report_and_exit([outcome], layout, concise=concise, allow_skipped=False)
