"""`gates audit`."""

from gates import report
from gates.cli import options, shared


def audit(
    staged: options.Staged = False,
    since: options.Since = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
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
