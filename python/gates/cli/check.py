"""`gates check`."""

from gates import report
from gates.checks import policy
from gates.checks.gate import Scope
from gates.checks.registry import static_gates
from gates.cli import shared


def check(
    staged: shared.Staged = False,
    since: shared.Since = None,
    layout: shared.Format = report.Format.TEXT,
    concise: shared.Concise = False,
    strict: shared.Strict = False,
    allow_skipped: shared.AllowSkipped = False,
    no_cache: shared.NoCache = False,
) -> None:
    """Run cite, and every configured gate that executes nothing."""
    with shared.workspace_here(no_cache=no_cache, staged=staged) as workspace:
        scope = Scope.of(workspace.repo, staged=staged, since=since)
        outcomes = [policy.run(gate, workspace, scope, strict=strict) for gate in static_gates(workspace)]
    raise shared.report_and_exit(outcomes, layout, concise=concise, allow_skipped=allow_skipped)
