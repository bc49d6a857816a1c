"""`gates tests`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gates import report
from gates.checks import policy
from gates.checks.gate import Scope
from gates.checks.tests import GATE, ledger
from gates.checks.tests.accept import accept as write_ledger
from gates.checks.tests.inspection import inspect
from gates.cli import options, shared
from gates.errors import GatesError
from gates.wording import count


def tests(
    manifests: Annotated[
        list[Path] | None,
        typer.Option(
            "--manifests", metavar="DIR", help="Also read the manifests there, as from other CI jobs."
        ),
    ] = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Pin each unit's count, and note the exceptions that have run.")
    ] = False,
    reason: Annotated[
        str | None, typer.Option("--reason", metavar="TEXT", help="Why a count is lowered.")
    ] = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
) -> None:
    """Report every test that no run executed."""
    if reason is not None and not accept:
        raise GatesError("--reason goes with --accept; give both")
    if accept and layout is not report.Format.TEXT:
        raise GatesError("--accept prints no report; leave out --format")
    with shared.workspace_here(no_cache=False) as workspace:
        if accept:
            pinned, has_changed = write_ledger(workspace, manifests or (), reason)
        else:
            gate = replace(GATE, inspect=lambda *_: inspect(workspace, manifests or ()))
            outcome = policy.run(gate, workspace, Scope(), strict=strict)
    if not accept:
        raise shared.report_and_exit([outcome], layout, concise=concise, allow_skipped=allow_skipped)
    total = count(sum(pin.tests for pin in pinned.pins.values()), "test")
    report.write(
        [f"{ledger.PATH} pins {total} in {count(len(pinned.pins), 'unit')}{'; commit it' * has_changed}"]
    )
