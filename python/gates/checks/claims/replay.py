"""`gates claims --replay`: each executable refutation is applied to a copy, where its test must fail."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from gates.checks.claims import inspection, rules
from gates.checks.claims.census import Claim, Refutation
from gates.checks.gate import Scope
from gates.evidence.mutation.model import Fate, Target, Trial, TrialResult
from gates.outcome import Finding, Outcome, Verdict
from gates.wording import count
from gates.workspace import Workspace
from gates.workspace.repo import WORKING_TREE

# The trials done, the trials in all, and what has just happened.
OnTrial = Callable[[int, int, str], None]


class Replay(NamedTuple):
    claim: Claim
    refutation: Refutation
    edited: TrialResult
    unedited: TrialResult


def replay(workspace: Workspace, scope: Scope, *, jobs: int, on_trial: OnTrial) -> Outcome:
    from gates.evidence.mutation.trial import run_trials

    census, static = inspection.examine(workspace, scope)
    if scope.view != WORKING_TREE:
        return static  # `--since` and the baseline ask about old commits, whose code is never run
    changed = None if scope.since is None else workspace.repo.changed_paths(WORKING_TREE, scope.since)
    due = [
        (claim, it, Trial(Target(claim.test.path, claim.test.name), {it.edit.path: it.edited}, True))
        for claim in census.claims
        if changed is None or not changed.isdisjoint(claim.paths())
        for it in claim.refutations
        if it.edit and it.edited is not None
    ]
    # A neighbour that fails anyway says nothing about the edit.
    targets = list(dict.fromkeys(trial.target for _, _, trial in due))
    trials = [*(trial for _, _, trial in due), *(Trial(it, {}, True) for it in targets)]
    done: list[int] = []

    def on_done(index: int, result: TrialResult) -> None:
        if index < len(due):
            done.append(index)
            claim, refutation, _ = due[index]
            on_trial(len(done), len(due), f"{claim.test.name} with {refutation.edit}: {result.fate}")

    if due:
        on_trial(0, len(due), f"replaying {count(len(due), 'refutation')}")
    results = run_trials(workspace, trials, jobs=jobs, on_done=on_done)
    unedited = dict(zip(targets, results[len(due) :], strict=True))
    replays = [
        Replay(claim, it, result, unedited[trial.target])
        for (claim, it, trial), result in zip(due, results, strict=False)
    ]
    return judge(static, replays)


def judge(static: Outcome, replays: Sequence[Replay]) -> Outcome:
    if not replays:
        if static.verdict is not Verdict.PASSED or "not-replayed" in static.unchecked:
            return static
        reason = "no refutation could be replayed; `gates explain claims/unrefuted` shows how to write one"
        return replace(static, verdict=Verdict.SKIPPED, reason=reason)
    findings = [_finding(it) for it in replays]
    statuses = {
        (it.claim.test.path, it.claim.test.name, it.refutation.line): (
            found.rule.removeprefix("claims/") if found else "confirmed"
        )
        for it, found in zip(replays, findings, strict=True)
    }
    claims = [
        {
            **claim,
            "refutations": [
                {**it, "status": statuses.get((claim["path"], claim["test"], it["line"]), it["status"])}
                for it in claim["refutations"]
            ],
        }
        for claim in static.details["claims"]
    ]
    alone = sum(
        not (found or it.unedited.neighbours_passed) for it, found in zip(replays, findings, strict=True)
    )
    unchecked = Counter(static.unchecked) + Counter({"not-replayed": -len(replays), "no-neighbour": alone})
    note = (
        f"{count(alone, 'refutation')} had no passing test in the same file, to show that the edit is narrow"
    )
    replayed = {it.id for it in rules.REPLAYED}
    return replace(
        static,
        findings=[*static.findings, *filter(None, findings)],
        unchecked=dict(sorted(unchecked.items())),
        notes=[*static.notes, note] if alone else static.notes,
        details={**static.details, "claims": claims},
        _is_unseen=lambda debt: static._is_unseen(debt) and debt.family not in replayed,
    )


def _finding(replay: Replay) -> Finding | None:
    claim, refutation, edited, unedited = replay
    name, edit = claim.test.name, refutation.edit
    if edited.fate is Fate.PASSED:
        rule, message = rules.SURVIVED, f"`{name}` still passes with {edit}"
        remedy = "make the test check what it claims, or choose an edit that breaks the claim"
    elif edited.fate is Fate.UNSOUND:
        rule, message = rules.UNSOUND, f"`{name}` cannot be refuted: {edited.detail}"
        remedy = "it must pass by itself in a copy of the working tree, and use the edited file in that copy"
    elif edited.fate in (Fate.NOT_BUILT, Fate.NOT_RUN):
        what = "the code does not build" if edited.fate is Fate.NOT_BUILT else f"`{name}` does not run"
        rule, message = rules.UNSOUND, f"with {edit}, {what}{f' ({edited.detail})' if edited.detail else ''}"
        remedy = "choose an edit that lets the test run, and fail"
    elif unedited.neighbours_passed and not edited.neighbours_passed:
        others = count(unedited.neighbours_passed, "other test")
        rule, message = rules.TOO_BROAD, f"{edit} breaks `{name}`, but also all else in its file ({others})"
        remedy = (
            "choose an edit that breaks only this claim, or add a test beside it that the edit leaves green"
        )
    else:
        return None
    return inspection.at_refutation(rule, claim, refutation, message, remedy)
