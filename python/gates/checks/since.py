"""Tells new breakage from old, by asking the same gate about an earlier commit."""

from collections import Counter
from collections.abc import Hashable, Sequence

from gates.checks.gate import Inspect, Scope
from gates.checks.severity import graded
from gates.errors import GatesError
from gates.outcome import Finding, Severity
from gates.workspace import Workspace


def already_at(
    commit: str, findings: Sequence[Finding], inspect: Inspect, workspace: Workspace
) -> list[Finding]:
    """Those of `findings` that the gate reports at `commit` too, and no less severely."""
    try:
        reported = graded(inspect(workspace, Scope(view=commit)).findings, workspace)
    except GatesError as error:
        raise GatesError(f"in commit {commit[:12]}, which this run compares with: {error}") from None
    earlier = Counter((_key(finding), finding.severity) for finding in reported)
    old = []
    for finding in findings:
        keys = [(_key(finding), severity) for severity in (finding.severity, Severity.ERROR)]
        if key := next(filter(earlier.__getitem__, keys), None):
            earlier[key] -= 1
            old.append(finding)
    return old


def _key(finding: Finding) -> Hashable:
    return finding._debt if finding._identity is None else (finding._debt.family, finding._identity)
