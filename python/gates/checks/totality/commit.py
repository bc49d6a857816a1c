"""The commit gate: a registry may change only under a test that answers for the change, or with a reason."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from gates.checks import selection
from gates.checks.gate import Scope
from gates.checks.totality import commit_override
from gates.checks.totality.commit_findings import Change
from gates.checks.totality.commit_lineage import trace
from gates.checks.totality.commit_override import Override
from gates.checks.totality.commit_rules import RULES
from gates.evidence import registries
from gates.evidence.registries.model import Registry, Survey
from gates.evidence.syntax import decode, language_of
from gates.outcome import Finding, Outcome, Verdict
from gates.wording import count, some
from gates.workspace import Workspace

__all__ = ["RULES", "Judgement", "excuse", "judge"]

_DEFINITION = r"(?m)(?:^[ \t]*|\b(?:class|enum|const|static|var|type) +){}\b *[:=({{\[\w]"
_UNSEEN = {
    "unparsed-registry": "not compared, since a file no longer parses",
    "computed-registry": "not compared, since they are no longer written out as constants",
    "deleted-registry": "deleted whole, and no test looped or listed them",
}


@dataclass
class Judgement:
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The earlier registries that were followed through the change.
    compared: int = 0
    unchecked: Counter[str] = field(default_factory=Counter)
    # The changed files that had registries, and do not parse now.
    blind: Sequence[str] = ()
    overrides: Sequence[Override] = ()

    def add_to(self, outcome: Outcome) -> Outcome:
        """The outcome of the whole gate, given that of its other rules."""
        verdict, reason = outcome.verdict, outcome.reason
        if self.blind:
            verdict, reason = Verdict.SKIPPED, f"the registries of {some(self.blind)} cannot be read; mend it"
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
    repo = workspace.repo
    if not (base := scope.since or repo.find_commit("HEAD")):
        return Judgement()
    changed = set(filter(registries.is_source, repo.changed_paths(scope.view, base)))
    gated = selection.select(workspace, Scope(base), "totality", changed.__contains__).paths
    before = registries.survey(workspace, base, gated, registries_only=True)
    after = registries.survey(workspace, scope.view, changed, registries_only=True)
    lineage = {
        old: heirs
        for old, heirs in trace(before.registries, after.registries).items()
        if any(selection.is_in(scope, it.path) for it in (old, *heirs))
    }
    change = Change(lineage, survey.tests, cache(lambda: registries.survey(workspace, base).tests))

    def names(path: str, old: Registry) -> bool:
        text = decode(repo.files(scope.view).read(path) or b"", language_of(path))
        return bool(re.search(_DEFINITION.format(re.escape(old.name.rpartition(".")[2])), text))

    unseen: dict[str, list[Registry]] = {}
    for old in [it for it, heirs in lineage.items() if it.key not in {new.key for new in heirs}]:
        if old.path in after.unparsed or (
            not lineage[old] and any(names(path, old) for path in after.unparsed)
        ):
            reason = "unparsed-registry"
        elif not lineage[old] and names(old.path, old):
            reason = "computed-registry"
        elif not lineage[old] and not change.was_tested(old):
            reason = "deleted-registry"
        else:
            continue
        unseen.setdefault(reason, []).append(old)
        del lineage[old]

    findings = list(change.findings())
    notes = [f"{_UNSEEN[why]}: {some([f'`{it.name}`' for it in olds])}" for why, olds in unseen.items()]
    unchecked = Counter({why: len(olds) for why, olds in unseen.items()})
    if unread := [it for it in before.unparsed if selection.is_in(scope, it)]:
        unchecked["unparsed-before"] = len(unread)
        notes.append(f"not compared, since they did not parse before the change: {some(unread)}")
    blind = sorted({it.path for it in unseen.get("unparsed-registry", ())})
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
