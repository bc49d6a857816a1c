"""The commit gate: a registry may change only under a test that answers for the change, or with a reason."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from gates.checks.gate import Scope
from gates.checks.totality import commit_override
from gates.checks.totality.commit_canary import canary
from gates.checks.totality.commit_findings import Change
from gates.checks.totality.commit_override import Override
from gates.checks.totality.commit_rules import RULES
from gates.checks.totality.commit_versions import Gap, Versions
from gates.evidence import registries
from gates.evidence.registries.model import Registry, Survey
from gates.outcome import Finding, Outcome, Verdict
from gates.wording import count, some
from gates.workspace import Workspace
from gates.workspace.repo import INDEX

__all__ = ["RULES", "Judgement", "excuse", "judge"]

_GAPS = {
    Gap.UNPARSED: "not compared, since a changed file does not parse",
    Gap.COMPUTED: "not compared, since some members are computed",
    Gap.DELETED: "deleted whole, and no test looped or listed it",
}


@dataclass
class Judgement:
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The earlier registries that were followed through the change.
    compared: int = 0
    unchecked: Counter[str] = field(default_factory=Counter)
    # The registries that may lie in a file that no longer parses.
    blind: Sequence[str] = ()
    overrides: Sequence[Override] = ()

    def add_to(self, outcome: Outcome) -> Outcome:
        """The outcome of the whole gate, given that of its other rules."""
        verdict, reason = outcome.verdict, outcome.reason
        if self.blind:
            verdict, reason = (
                Verdict.SKIPPED,
                f"cannot follow {some(self.blind)} until the changed files parse",
            )
        elif self.compared and verdict is Verdict.NOT_APPLICABLE:
            verdict, reason = Verdict.PASSED, None
        joined = replace(
            outcome,
            verdict=verdict,
            reason=reason,
            examined=outcome.examined or self.compared,
            unchecked=dict(sorted((Counter(outcome.unchecked) + self.unchecked).items())),
            findings=[*outcome.findings, *self.findings],
            notes=[*outcome.notes, *self.notes],
        )
        return excuse(joined, self.overrides)


def judge(workspace: Workspace, scope: Scope, survey: Survey) -> Judgement:
    """`survey` has all the tests of the scope's view. Pass the result on with `add_to`."""
    canary()
    repo = workspace.repo
    if not (base := scope.since or repo.find_commit("HEAD")):
        return Judgement()
    versions = Versions.read(workspace, scope, base, survey)
    lineage = versions.lineage()
    earlier_tests = cache(lambda: registries.survey(workspace, base).tests)
    change = Change(lineage, survey.tests, earlier_tests, versions.is_numbered)
    unseen: dict[Gap, list[Registry]] = {}
    for old, heirs in list(lineage.items()):
        if gap := versions.gap(old, heirs) or (None if heirs or change.was_tested(old) else Gap.DELETED):
            unseen.setdefault(gap, []).append(old)
            del lineage[old]

    findings = list(change.findings())
    notes = [f"{_GAPS[gap]}: {some([f'`{it.name}`' for it in olds])}" for gap, olds in unseen.items()]
    unchecked = Counter({gap.value: len(olds) for gap, olds in unseen.items()})
    if unread := versions.unparsed_before():
        unchecked["unparsed-before"] = len(unread)
        notes.append(f"not compared, for a syntax error before the change: {some(unread)}")
    blind = [f"`{it.name}`" for it in unseen.get(Gap.UNPARSED, ())]
    for finding in findings if scope.view == INDEX else ():
        finding.help += " (a commit-msg hook passes the message with --message FILE)"
    overrides = list(commit_override.in_history(repo, base)) if findings else []
    return Judgement(findings, notes, len(lineage), unchecked, blind, overrides)


def excuse(outcome: Outcome, overrides: Sequence[Override]) -> Outcome:
    """Drops the findings of the commit gate if an override gives a reason, and quotes it."""
    ids = {it.id for it in RULES}
    kept = [it for it in outcome.findings if it.rule not in ids]
    if not (excused := [it for it in outcome.findings if it.rule in ids]):
        return outcome
    if not (reasons := [f'"{it.reason}" ({it.source})' for it in overrides if it.reason]):
        empty = [f"`no-invariant:` in {it.source} gives no reason, so it excuses nothing" for it in overrides]
        return replace(outcome, notes=[*outcome.notes, *empty])
    about = some(list(dict.fromkeys(f"`{it._debt.subject.partition(':')[0]}`" for it in excused)), 10)
    note = f"no-invariant: {'; '.join(reasons)} excuses {count(len(excused), 'finding')}, about {about}"
    return replace(
        outcome,
        findings=kept,
        exempted={**outcome.exempted, "no-invariant": len(excused)},
        notes=[*outcome.notes, note],
    )
