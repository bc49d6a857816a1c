"""The baseline at work: hides known debt, reports paid debt, and lets it grow only for a reason."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gates._core import __version__
from gates.checks.gate import Inspect, Scope
from gates.checks.since import already_at
from gates.errors import GatesError
from gates.outcome import Debt, Finding, Outcome, Rule, Severity
from gates.process.git import git
from gates.wording import count, some
from gates.workspace import Workspace, merging
from gates.workspace.baseline import PATH, Baseline, Entry, Match
from gates.workspace.repo import INDEX, WORKING_TREE

PAID = Rule(
    "baseline/paid",
    Severity.WARNING,
    "The baseline lists findings that are gone.",
    "An entry that excuses nothing today would excuse the same fault if it came back. "
    "Run `gates baseline` to drop such entries; tightening needs no reason.",
)


def revoked_paths(workspace: Workspace, scope: Scope) -> frozenset[str]:
    """The files whose debt no longer counts, because the change under test touches them."""
    if workspace.config.table("baseline").get("touched") != "fail":
        return frozenset()
    return workspace.repo.changed_paths(scope.view, scope.since)


def apply(outcome: Outcome, inspect: Inspect, workspace: Workspace, scope: Scope) -> Outcome:
    baseline = Baseline.read(workspace.repo, INDEX if scope.view == INDEX else WORKING_TREE)
    if baseline is None:
        return outcome
    known, new, unmatched = _match(baseline, outcome, workspace)
    revoked = revoked_paths(workspace, scope) if known else frozenset()
    hidden = {id(finding) for finding, _ in known if finding.path not in revoked} - set(
        map(id, outcome._older)
    )
    for finding, _ in known:
        if finding.path in revoked:
            finding.help += "; it is in the baseline, but a file that you touch must be clean"
    notes = [*outcome.notes, *_blame_upgrade(baseline, new, inspect, workspace)]
    findings = [finding for finding in outcome.findings if id(finding) not in hidden]
    if scope.is_whole and (paid := [it.debt for it in unmatched if not outcome._is_unseen(it.debt)]):
        findings.insert(0, _paid(sorted(paid)))
    return replace(
        outcome, findings=findings, exempted={**outcome.exempted, "baseline": len(hidden)}, notes=notes
    )


def known(outcome: Outcome, workspace: Workspace, scope: Scope) -> list[Finding]:
    """The findings that the baseline lists."""
    baseline = Baseline.read(workspace.repo, INDEX if scope.view == INDEX else WORKING_TREE)
    return [finding for finding, _ in _match(baseline, outcome, workspace).known] if baseline else []


def _match(baseline: Baseline, outcome: Outcome, workspace: Workspace) -> Match:
    own = [entry for entry in baseline.entries if entry.debt.family.startswith(f"{outcome.gate}/")]
    return replace(baseline, entries=own).match([*outcome._older, *outcome.findings], workspace.repo.has)


def _paid(debts: Sequence[Debt]) -> Finding:
    examples = some([f"`{debt.subject}` in {debt.path}" for debt in debts])
    message = f"paid debt: the baseline still lists {count(len(debts), 'finding')}, now gone ({examples})"
    return Finding._about(PAID, Debt(PAID.id, PATH, ""), message, "run `gates baseline` to tighten it")


def _blame_upgrade(
    baseline: Baseline, new: Sequence[Finding], inspect: Inspect, workspace: Workspace
) -> list[str]:
    """Marks the findings that another version of gates would have recorded, had it seen them."""
    if not new or baseline.gates == __version__:
        return []
    upgrade = f"the baseline was written by gates {baseline.gates}, and this is {__version__}"
    offline = {**os.environ, "GIT_NO_LAZY_FETCH": "1"}
    written = baseline.commit or git(
        workspace.repo.root, "rev-list", "-1", "HEAD", "--", PATH, environment=offline
    )
    commit = written and workspace.repo.find_commit(written)
    if not commit:
        return [f"{upgrade}; its commit is not here, so what the upgrade caused cannot be told"]
    caused = already_at(commit, new, inspect, workspace)
    for finding in caused:
        finding.message += " (not new: reported since an upgrade of gates)"
    remedy = "`gates baseline --allow-increase --reason …` adds them"
    return [f"{upgrade}; the upgrade caused {count(len(caused), 'finding')}, and {remedy}"] if caused else []


class Update(NamedTuple):
    total: int
    added: int
    paid: int
    # Findings that kept the baseline from being written.
    refused: Sequence[Finding] = ()


def update(workspace: Workspace, outcomes: Sequence[Outcome], *, reason: str | None) -> Update:
    """Records the findings of `outcomes`. An existing baseline grows only with a `reason`."""
    repo = workspace.repo
    old = Baseline.read(repo, WORKING_TREE)
    baseline = old or Baseline([], __version__)
    ran = tuple(f"{outcome.gate}/" for outcome in outcomes)
    entries = [entry for entry in baseline.entries if not entry.debt.family.startswith(ran)]
    added: list[Finding] = []
    paid = 0
    for outcome in outcomes:
        known, new, unmatched = _match(baseline, outcome, workspace)
        unseen = [entry for entry in unmatched if outcome._is_unseen(entry.debt)]
        entries += [*(Entry(finding._debt, entry.reason) for finding, entry in known), *unseen]
        added += new
        paid += len(unmatched) - len(unseen)
    if old and added and reason is None:
        return Update(len(old.entries), 0, 0, added)
    if reason is not None and not reason.strip():
        raise GatesError("the reason is empty; say why this debt is taken on")
    entries += [Entry(finding._debt, reason) for finding in added]
    merging.write(repo, PATH, Baseline(entries, __version__).render())
    return Update(len(entries), len(added), paid)
