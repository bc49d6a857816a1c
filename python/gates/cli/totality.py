"""`gates totality`."""

from typing import Annotated

import typer

from gates import report
from gates.cli import shared


def totality(
    paths: Annotated[list[str] | None, typer.Argument(help="Files or folders; all by default.")] = None,
    staged: shared.Staged = False,
    since: shared.Since = None,
    layout: shared.Format = report.Format.TEXT,
    concise: shared.Concise = False,
    strict: shared.Strict = False,
    allow_skipped: shared.AllowSkipped = False,
) -> None:
    """Find tests that loop a hand-written copy of a registry; with --since or --staged, gate its changes."""
    raise shared.run_gate(
        "totality",
        paths=paths or (),
        staged=staged,
        since=since,
        layout=layout,
        concise=concise,
        strict=strict,
        allow_skipped=allow_skipped,
    )
