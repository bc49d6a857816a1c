"""From a gate's findings to its verdict: severities, `--since`, the baseline, `--strict`."""

from dataclasses import replace
from operator import attrgetter

from gates.checks import debt
from gates.checks.gate import Gate, Inspect, Scope
from gates.checks.severity import graded
from gates.checks.since import already_at
from gates.outcome import Debt, Outcome, Severity, Verdict
from gates.workspace import Workspace


def run(gate: Gate, workspace: Workspace, scope: Scope, *, strict: bool = False) -> Outcome:
    return settle(
        debt.apply(examine(gate, workspace, scope), gate.inspect, workspace, scope), workspace, strict=strict
    )


def examine(gate: Gate, workspace: Workspace, scope: Scope) -> Outcome:
    """The findings before the baseline hides any."""
    gate.canary(workspace)
    return narrow(gate.inspect(workspace, scope), gate.inspect, workspace, scope)


def narrow(outcome: Outcome, inspect: Inspect, workspace: Workspace, scope: Scope) -> Outcome:
    """Keeps the findings that the user asked about, in order and at their configured severity."""
    if scope.note:
        outcome = replace(outcome, notes=[scope.note, *outcome.notes])
    findings = sorted(graded(outcome.findings, workspace), key=attrgetter("path", "line", "column", "rule"))
    seen: dict[Debt, int] = {}
    for finding in findings:
        finding._occurrence = seen[finding._debt] = seen.get(finding._debt, -1) + 1
    if scope.since is None or not findings:
        return replace(outcome, findings=findings)
    old = already_at(scope.since, findings, inspect, workspace)
    # Where a touched file must be clean, its old findings count too.
    revoked = debt.revoked_paths(workspace, scope)
    older = [finding for finding in old if finding.path not in revoked]
    hidden = set(map(id, older))
    exempted = {**outcome.exempted, "before-since": len(older)} if older else outcome.exempted
    return replace(
        outcome, findings=[it for it in findings if id(it) not in hidden], exempted=exempted, _older=older
    )


def settle(outcome: Outcome, workspace: Workspace, *, strict: bool) -> Outcome:
    """Fails the outcome if an error remains."""
    outcome = replace(outcome, findings=graded(outcome.findings, workspace))
    if any(strict or finding.severity is Severity.ERROR for finding in outcome.findings):
        # What a skip would have said still holds.
        missing = [outcome.reason] if outcome.verdict is Verdict.SKIPPED and outcome.reason else []
        return replace(outcome, verdict=Verdict.FAILED, reason=None, notes=[*missing, *outcome.notes])
    return outcome
