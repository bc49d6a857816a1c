"""`gates check`."""

from gates import report
from gates.checks import policy
from gates.checks.gate import Scope
from gates.checks.registry import static_gates
from gates.cli import options, shared


def check(
    staged: options.Staged = False,
    since: options.Since = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
    no_cache: options.NoCache = False,
    fetch: options.Fetch = False,
) -> None:
    """Run cite, and every configured gate that executes nothing."""
    with shared.workspace_here(no_cache=no_cache, fetch=fetch, staged=staged) as workspace:
        scope = Scope.of(workspace.repo, staged=staged, since=since)
        outcomes = [policy.run(gate, workspace, scope, strict=strict) for gate in static_gates(workspace)]
    raise shared.report_and_exit(outcomes, layout, concise=concise, allow_skipped=allow_skipped)
