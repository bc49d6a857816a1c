"""`gates claims --replay`: each executable refutation is applied to a copy, where its test must fail."""

import itertools
from collections.abc import Sequence
from typing import Any

from gates.api import Context, Rule
from gates.checks.claims import rules
from gates.checks.claims.census import Claim, Edit
from gates.tools.trials.model import Fate, Target, Trial, TrialResult
from gates.tools.trials.trial import run_trials
from gates.wording import count
from gates.workspace.repo import WORKING_TREE


def replay(context: Context[Any, Any], claims: Sequence[Claim], jobs: int) -> None:
    since = context.scope.since
    changed = None if since is None else context.repo.changed_paths(WORKING_TREE, since)
    due = [
        (claim, it, Trial(Target(claim.test.path, claim.test.name), {it.edit.path: it.edited}, True))
        for claim in claims
        if changed is None or not changed.isdisjoint(claim.paths())
        for it in claim.refutations
        if it.edit and it.edited is not None
    ]
    # A neighbour that fails anyway says nothing about the edit, so each test is run unedited too.
    targets = list(dict.fromkeys(trial.target for _, _, trial in due))
    done = itertools.count(1)

    def on_done(index: int, result: TrialResult) -> None:
        if index < len(due):
            claim, refutation, _ = due[index]
            context.console.step(
                next(done), len(due), f"{claim.test.name} with {refutation.edit}: {result.fate}"
            )

    if due:
        context.console.step(0, len(due), f"replaying {count(len(due), 'refutation')}")
    trials = [*(trial for _, _, trial in due), *(Trial(it, {}, True) for it in targets)]
    results = run_trials(context.workspace, trials, jobs=jobs, on_done=on_done)
    unedited, alone = dict(zip(targets, results[len(due) :], strict=True)), 0
    for (claim, refutation, trial), edited in zip(due, results, strict=False):
        fault = _fault(claim.test.name, refutation.edit, edited, unedited[trial.target])
        refutation.result = fault[0].id.removeprefix("claims/") if fault else "confirmed"
        if fault:
            claim.report(context, fault[0], refutation, *fault[1:])
        alone += not (fault or unedited[trial.target].neighbours_passed)
    if alone:
        context.unchecked("no-neighbour", alone)
        context.note(
            f"for {count(alone, 'refutation')}, the file has no other passing test, so gates cannot tell whether the edit breaks everything"
        )


def _fault(
    name: str, edit: Edit | None, edited: TrialResult, unedited: TrialResult
) -> tuple[Rule, str, str] | None:
    """The rule, the message and the remedy."""
    if edited.fate is Fate.PASSED:
        rule, message = rules.SURVIVED, f"`{name}` still passes with {edit}"
        remedy = "make the test check what it claims, or choose an edit that breaks the claim"
    elif edited.fate is Fate.UNSOUND:
        rule, message = rules.UNSOUND, f"`{name}` cannot be replayed: {edited.detail}"
        remedy = (
            "make the test pass by itself in a copy of the working tree, and use the edited file in that copy"
        )
    elif edited.fate in (Fate.NOT_BUILT, Fate.NOT_RUN):
        what = "the code does not build" if edited.fate is Fate.NOT_BUILT else f"`{name}` does not run"
        rule, message = rules.UNSOUND, f"with {edit}, {what}{f' ({edited.detail})' if edited.detail else ''}"
        remedy = "choose an edit that lets the test run, and fail"
    elif unedited.neighbours_passed and not edited.neighbours_passed:
        others = count(unedited.neighbours_passed, "other test")
        rule, message = (
            rules.TOO_BROAD,
            f"{edit} breaks `{name}`, but also every other test in its file ({others})",
        )
        remedy = (
            "choose an edit that breaks only this claim, or add a test beside it that the edit leaves green"
        )
    else:
        return None
    return rule, message, remedy
