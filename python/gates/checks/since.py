"""Tells new breakage from old, by asking the same gate about an earlier commit."""

from collections import Counter
from collections.abc import Hashable, Sequence

from gates.checks.gate import Inspect, Scope
from gates.outcome import Finding
from gates.workspace import Workspace


def already_at(
    commit: str, findings: Sequence[Finding], inspect: Inspect, workspace: Workspace
) -> list[Finding]:
    """Those of `findings` that the gate reports at `commit` too."""
    earlier = Counter(_key(finding) for finding in inspect(workspace, Scope(view=commit)).findings)
    old = []
    for finding in findings:
        if earlier[key := _key(finding)] > 0:
            earlier[key] -= 1
            old.append(finding)
    return old


def _key(finding: Finding) -> Hashable:
    return finding._debt if finding._identity is None else (finding._debt.family, finding._identity)
