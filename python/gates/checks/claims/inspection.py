"""From a census to findings and an outcome. Nothing is executed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gates.checks import unparsed
from gates.checks.claims import rules
from gates.checks.claims.census import Census, Claim, Refutation, survey
from gates.checks.claims.refutation import SYNTAX
from gates.checks.gate import Scope
from gates.checks.witness import SourceWitness
from gates.evidence.registries.model import Intent, Registry
from gates.outcome import Debt, Finding, Outcome, Rule, Verdict
from gates.wording import count, some
from gates.workspace import Workspace


def inspect(workspace: Workspace, scope: Scope) -> Outcome:
    return examine(workspace, scope)[1]


def examine(workspace: Workspace, scope: Scope) -> tuple[Census, Outcome]:
    census, chosen = survey(workspace, scope)
    exempted = {"excluded-files": chosen.excluded} if chosen.excluded else {}
    return census, replace(judge(census), exempted=exempted, _witness=SourceWitness(chosen.files))


def judge(census: Census) -> Outcome:
    statuses = Counter(status(it) for claim in census.claims for it in claim.refutations)
    unchecked = Counter(it.reason for it in census.unparsed.values())
    unchecked += Counter({"prose-refutation": statuses["prose"], "not-replayed": statuses["not-replayed"]})
    if census.claims:
        verdict, reason = Verdict.PASSED, None
    elif census.unparsed:
        verdict, reason = (
            Verdict.SKIPPED,
            "no file with a claim parses; mend them, or exclude them in [claims]",
        )
    else:
        verdict, reason = Verdict.NOT_APPLICABLE, "no test has `invariant:` in its docstring or comment"
    findings = [it for claim in census.claims for it in _of_claim(claim)]
    return Outcome(
        "claims",
        verdict,
        reason,
        len(census.claims),
        dict(sorted(unchecked.items())),
        [
            *findings,
            *map(_unanchored, census.unanchored),
            *unparsed.findings(rules.UNPARSED, census.unparsed),
        ],
        details={
            "claims": [_entry(it) for it in census.claims],
            "unanchored": [_named(it) for it in census.unanchored],
        },
        _summary=_summary,
        _is_unseen=lambda debt: (
            any(debt.family == it.id for it in rules.REPLAYED)
            or (debt.path in census.unparsed and debt.family != rules.UNPARSED.id)
        ),
    )


def status(refutation: Refutation) -> str:
    return "inapplicable" if refutation.fault else "not-replayed" if refutation.edit else "prose"


def at_refutation(rule: Rule, claim: Claim, refutation: Refutation, message: str, remedy: str) -> Finding:
    debt = Debt(rule.id, claim.test.path, f"{claim.test.name}: {refutation.edit or refutation.text}")
    return Finding._about(rule, debt, message, remedy, (refutation.line, 1, 0))


def _of_claim(claim: Claim) -> Iterator[Finding]:
    test = claim.test
    if not claim.refutations:
        yield Finding._about(
            rules.UNREFUTED,
            Debt(rules.UNREFUTED.id, test.path, test.name),
            f"`{test.name}` claims an invariant, but records no edit that makes it fail",
            f"break the code, see the test fail, and write under the claim: {SYNTAX}",
            (test.line, 1, 0),
        )
    for it in claim.refutations:
        if it.fault:
            message = f"the refutation of `{test.name}` cannot be applied: {it.fault}"
            yield at_refutation(rules.BAD_REFUTATION, claim, it, message, it.fault.remedy)
    if test.is_ratchet or (test.marker and test.marker.intent is Intent.PARTIAL and test.marker.reason):
        return
    for listed in test.lists:
        if (registry := listed.registry) and registry not in test.live:
            yield Finding._about(
                rules.LITERAL,
                Debt(rules.LITERAL.id, test.path, f"{test.name}: {registry.name}"),
                f"`{test.name}` claims an invariant over a hand-written copy of `{registry.name}`",
                f"loop `{registry.name}` of {registry.path} itself, or mark the test `totality: ratchet — why`",
                (listed.line, 1, 0),
            )


def _unanchored(registry: Registry) -> Finding:
    return Finding._about(
        rules.UNANCHORED,
        Debt(rules.UNANCHORED.id, registry.path, registry.name),
        f"no `invariant:` test loops `{registry.name}` ({some(registry.members)}), and no ratchet holds it",
        "if something must hold for every member, write that test; most registries need none",
        (registry.line, 1, 0),
    )


def _entry(claim: Claim) -> dict[str, Any]:
    test = claim.test
    listed = dict.fromkeys(it.registry for it in test.lists if it.registry)
    uses = dict.fromkeys(listed, "pins" if test.is_ratchet else "copies") | dict.fromkeys(test.live, "loops")
    return {
        "path": test.path,
        "line": test.line,
        "test": test.name,
        "invariant": claim.statement,
        "registries": [{**_named(it), "use": use} for it, use in uses.items()],
        "refutations": [{"line": it.line, "text": it.text, "status": status(it)} for it in claim.refutations],
    }


def _named(registry: Registry) -> dict[str, Any]:
    return {"path": registry.path, "line": registry.line, "name": registry.name}


def _summary(outcome: Outcome) -> list[str]:
    claims, unanchored = outcome.details["claims"], outcome.details["unanchored"]
    statuses = Counter(it["status"] for claim in claims for it in claim["refutations"])
    words = {"prose": "in prose (unchecked)", "not-replayed": "not replayed"}
    tally = ", ".join(f"{n:,} {words.get(it, it.replace('-', ' '))}" for it, n in sorted(statuses.items()))
    lines = [f"{count(len(claims), 'claim')}; refutations: {tally or 'none'}"] if claims else []
    if unanchored:
        names = some([it["name"] for it in unanchored])
        lines.append(f"{count(len(unanchored), 'registry', 'registries')} with no claim or ratchet: {names}")
    return lines
