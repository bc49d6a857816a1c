"""The first baseline. One that exists is never touched, so adopting again cannot grow it."""

from gates._core import __version__
from gates.adopt.model import Change, Part, State
from gates.checks import policy
from gates.checks.gate import Scope
from gates.checks.registry import static_gates
from gates.evidence.adoption import files
from gates.outcome import Verdict
from gates.workspace import Workspace
from gates.workspace.baseline import PATH, Baseline, Entry
from gates.workspace.repo import WORKING_TREE


def plan(workspace: Workspace) -> Part:
    repo = workspace.repo
    if files.read(repo, WORKING_TREE, PATH) is not None:
        return Part(State.UNCHANGED, PATH)
    if any("sarif" in step for step in workspace.config.table("steps").values()):
        return Part(
            State.SKIPPED, PATH, "a `sarif` step must run for its debt to be known; run `gates baseline`"
        )
    # What audit finds now is what this run mends.
    gates = [gate for gate in static_gates(workspace) if gate.name != "audit"]
    outcomes = [policy.examine(gate, workspace, Scope()) for gate in gates]
    for outcome in outcomes:
        if outcome.verdict is Verdict.SKIPPED:
            reason = f"{outcome.gate} would record only part of its debt: {outcome.reason}"
            return Part(State.SKIPPED, PATH, reason)
    entries = [Entry(finding._debt) for outcome in outcomes for finding in outcome.findings]
    return Part.of(Change(PATH, None, Baseline(entries, __version__).render()))
