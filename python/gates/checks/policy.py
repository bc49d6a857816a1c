"""From a gate's findings to its verdict: severities, `--since`, the baseline, `--strict`."""

from collections import Counter
from dataclasses import replace

from gates.checks import debt
from gates.checks.gate import Gate, Inspect, Scope
from gates.checks.since import already_at
from gates.outcome import Debt, Outcome, Severity, Verdict
from gates.workspace import Workspace


def run(gate: Gate, workspace: Workspace, scope: Scope, *, strict: bool = False) -> Outcome:
    return settle(examine(gate, workspace, scope), gate.inspect, workspace, scope, strict=strict)


def examine(gate: Gate, workspace: Workspace, scope: Scope) -> Outcome:
    """The findings before the baseline hides any."""
    gate.canary(workspace)
    return narrow(gate.inspect(workspace, scope), gate.inspect, workspace, scope)


def narrow(outcome: Outcome, inspect: Inspect, workspace: Workspace, scope: Scope) -> Outcome:
    """Keeps the findings that the user asked about, in order and at their configured severity."""
    outcome = _graded(outcome, workspace)
    findings = sorted(outcome.findings, key=lambda it: (it.path, it.line, it.column, it.rule))
    seen: Counter[Debt] = Counter()
    for finding in findings:
        finding._occurrence = seen[finding._debt]
        seen[finding._debt] += 1
    if scope.since is None or not findings:
        return replace(outcome, findings=findings)
    old = already_at(scope.since, findings, inspect, workspace)
    # Where a touched file must be clean, its old findings count too.
    revoked = debt.revoked_paths(workspace, scope)
    hidden = {id(finding) for finding in old if finding.path not in revoked}
    exempted = {**outcome.exempted, "before-since": len(hidden)} if hidden else outcome.exempted
    return replace(outcome, findings=[it for it in findings if id(it) not in hidden], exempted=exempted)


def settle(
    outcome: Outcome, inspect: Inspect, workspace: Workspace, scope: Scope, *, strict: bool
) -> Outcome:
    """Hides known debt, and fails the outcome if an error remains."""
    outcome = _graded(debt.apply(outcome, inspect, workspace, scope), workspace)
    if any(strict or finding.severity is Severity.ERROR for finding in outcome.findings):
        # What a skip would have said still holds.
        missing = [outcome.reason] if outcome.verdict is Verdict.SKIPPED and outcome.reason else []
        return replace(outcome, verdict=Verdict.FAILED, reason=None, notes=[*missing, *outcome.notes])
    return outcome


def _graded(outcome: Outcome, workspace: Workspace) -> Outcome:
    if configured := workspace.config.table("severity"):
        for finding in outcome.findings:
            finding.severity = Severity(configured.get(finding.rule, finding.severity))
    return replace(outcome, findings=[it for it in outcome.findings if it.severity is not Severity.OFF])
