"""`gates audit`."""

from gates import report
from gates.cli import shared


def audit(
    staged: shared.Staged = False,
    since: shared.Since = None,
    layout: shared.Format = report.Format.TEXT,
    concise: shared.Concise = False,
    strict: shared.Strict = False,
    allow_skipped: shared.AllowSkipped = False,
) -> None:
    """Check that what `gates adopt` set up still holds."""
    raise shared.run_gate(
        "audit",
        staged=staged,
        since=since,
        layout=layout,
        concise=concise,
        strict=strict,
        allow_skipped=allow_skipped,
    )
