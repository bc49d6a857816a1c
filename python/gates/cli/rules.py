"""`gates rules`."""

from gates import report
from gates.cli import shared


def rules(
    staged: shared.Staged = False,
    since: shared.Since = None,
    layout: shared.Format = report.Format.TEXT,
    concise: shared.Concise = False,
    strict: shared.Strict = False,
    allow_skipped: shared.AllowSkipped = False,
) -> None:
    """Check that what should enforce the project's own rules exists and runs."""
    raise shared.run_gate(
        "rules",
        staged=staged,
        since=since,
        layout=layout,
        concise=concise,
        strict=strict,
        allow_skipped=allow_skipped,
    )
