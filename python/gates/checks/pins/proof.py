"""`gates pins --prove`: each pin meets each mutant of its subjects, and must fail."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from gates.checks.gate import Scope
from gates.checks.pins import allowances, inspection, rules
from gates.checks.pins.census import Census, Challenge, Pin
from gates.checks.pins.survivors import SurvivorWitness, listed, survivor
from gates.evidence.mutation.model import Fate, Target, Trial, TrialResult
from gates.outcome import Finding, Outcome
from gates.wording import count
from gates.workspace import Workspace, pin_list
from gates.workspace.repo import WORKING_TREE

WORDS = {
    Fate.FAILED: "killed",
    Fate.TIMED_OUT: "timed-out",
    Fate.PASSED: "survived",
    Fate.NOT_BUILT: "not-built",
    Fate.NOT_RUN: "not-run",
    Fate.UNSOUND: "unsound",
}
_KILLS = (Fate.FAILED, Fate.TIMED_OUT)

# The trials done, the trials in all, and what has just happened.
OnTrial = Callable[[int, int, str], None]


def prove(workspace: Workspace, scope: Scope, *, jobs: int, on_trial: OnTrial) -> Outcome:
    from gates.evidence.mutation.trial import run_trials

    census, outcome = inspection.examine(workspace, scope)
    if scope.view != WORKING_TREE:
        return outcome  # `--since` and the baseline ask about old commits, whose code is never run
    due = census.pins if scope.since is None else _changed(census, workspace, scope.since)
    ready = [it for it in due if it.test and len(it.challenges) == len(it.entry.subjects)]
    challenges = [it for pin in ready for it in pin.all_challenges()]
    done: list[int] = []

    def on_done(index: int, result: TrialResult) -> None:
        done.append(index)
        it = challenges[index]
        said = f"{WORDS[result.fate]}: {it.subject.path}:{it.mutant.line} {it.change}, for {it.pin.name}"
        on_trial(len(done), len(challenges), said)

    results = []
    if challenges:
        on_trial(0, len(challenges), f"proving {count(len(ready), 'pin')}")
        trials = [Trial(Target(*it.pin), {it.subject.path: it.mutant.text}) for it in challenges]
        results = run_trials(workspace, trials, jobs=jobs, on_done=on_done)
    left = Counter({"unchanged": len(census.pins) - len(due), "broken-entry": len(due) - len(ready)})
    return judge(outcome, census, ready, results, left)


def judge(
    static: Outcome, census: Census, pins: Sequence[Pin], results: Sequence[TrialResult], left: Counter[str]
) -> Outcome:
    """`results` are in the order of the pins' challenges, and `left` counts the other pins by reason."""
    result_of = dict(zip((it for pin in pins for it in pin.all_challenges()), results, strict=True))
    found = [list(_of_pin(pin, census, result_of)) for pin in pins]
    findings = [it for group in found for it in group]
    proved = sum(
        all(pin.challenges.values()) and all(it.rule == rules.UNUSED_ALLOWANCE.id for it in group)
        for pin, group in zip(pins, found, strict=True)
    )
    allowed = sum(it.fate is Fate.PASSED and bool(census.allowing(key)) for key, it in result_of.items())
    fates = Counter(WORDS[it.fate] for it in results)
    fates[WORDS[Fate.PASSED]] -= allowed
    mutants = {word: fates[word] for word in WORDS.values()} | {"allowed": allowed}
    tally = ", ".join(f"{number:,} {word.replace('-', ' ')}" for word, number in mutants.items() if number)
    summary = [f"{proved:,} of {count(len(census.pins), 'pin')} proved"] if census.pins else []
    summary += [f"{count(len(results), 'mutant')}: {tally}"] if results else []
    for reason, words in (("unchanged", "unchanged since --since"), ("broken-entry", "with a broken entry")):
        summary += [f"not tried: {count(left[reason], 'pin')} {words}"] if left[reason] else []
    return replace(
        static,
        findings=[*static.findings, *findings],
        unchecked=dict(sorted((Counter(static.unchecked) + left).items())),
        exempted={**static.exempted, "equivalent": allowed} if allowed else static.exempted,
        details={
            "proof": {"proved": proved, "mutants": mutants, "survivors": listed(findings, census.sources)}
        },
        _summary=lambda _: summary,
        _witness=static._witness and SurvivorWitness(static._witness, census.sources),
        _is_unseen=static._is_unseen if left.total() else lambda debt: debt.path in census.sources.unparsed,
    )


def _of_pin(pin: Pin, census: Census, result_of: dict[Challenge, TrialResult]) -> Iterator[Finding]:
    name = pin.entry.test
    unsound = [result_of[it] for it in pin.all_challenges() if result_of[it].fate is Fate.UNSOUND]
    if unsound and pin.test:
        message = f"`{name.name}` cannot be proved: {unsound[0].detail}"
        remedy = "it must pass by itself in a copy of the working tree, and use the subject in that copy"
        yield inspection.at_test(rules.UNSOUND, name, pin.test, message, remedy)
        return
    for subject, challenges in pin.challenges.items():
        fates = {it: result_of[it].fate for it in challenges}
        survivors = [it for it in challenges if fates[it] is Fate.PASSED and not census.allowing(it)]
        yield from map(survivor, survivors)
        for it in challenges:
            for allowance in census.allowing(it) if fates[it] is not Fate.PASSED else ():
                yield inspection.unused(allowance, "the mutant does not survive", "delete this line")
        if challenges and not survivors and not any(it in _KILLS for it in fates.values()):
            detail = next(filter(None, (result_of[it].detail for it in challenges)), "")
            why = "all that ran are allowed" if Fate.PASSED in fates.values() else "none built and let it run"
            message = (
                f"`{name.name}` killed no mutant of `{subject}`: {why}{f' ({detail})' if detail else ''}"
            )
            remedy = "name the function or constant that holds the logic"
            yield inspection.at_entry(rules.NO_MUTANT, pin, message, remedy, subject)


def _changed(census: Census, workspace: Workspace, since: str) -> list[Pin]:
    repo = workspace.repo
    paths = repo.changed_paths(WORKING_TREE, since)
    entries = {str(it) for it in pin_list.parse(repo.read(since, pin_list.PATH))}
    before = allowances.parse(repo.read(since, allowances.PATH))
    altered = {it[:3] for it in before}.symmetric_difference(it[:3] for it in census.allowances)
    names = {pin.name for pin, _, _ in altered}
    return [
        pin
        for pin in census.pins
        if str(pin.entry) not in entries
        or pin.entry.test.name in names
        or any(it.path in paths for it in (pin.entry.test, *pin.entry.subjects))
    ]
