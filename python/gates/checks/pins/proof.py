"""`gates pins --prove`: each pin meets each mutant of its subjects.

The pins that share a subject are judged together: each mutant must make one of them fail, and each must fail on one.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from difflib import unified_diff
from typing import Any

from gates.api import Context
from gates.checks.pins import allowances, findings, rules
from gates.checks.pins.census import Census, Challenge, Pin
from gates.outcome import Evidence, Excerpt
from gates.tools.trials.model import Fate, Target, Trial, TrialResult
from gates.tools.trials.trial import run_trials
from gates.wording import count, some
from gates.workspace import pin_list
from gates.workspace.pin_list import Named
from gates.workspace.repo import WORKING_TREE, Repo

WORDS = {
    Fate.FAILED: "killed",
    Fate.TIMED_OUT: "timed-out",
    Fate.PASSED: "survived",
    Fate.NOT_BUILT: "not-built",
    Fate.NOT_RUN: "not-run",
    Fate.UNSOUND: "unsound",
}

_KILLS = (Fate.FAILED, Fate.TIMED_OUT)


class Jury:
    """What all the pins of a subject made of each of its mutants."""

    def __init__(self, census: Census) -> None:
        self._census = census
        self.results: dict[Challenge, TrialResult] = {}
        # Every listed pin counts, in scope or not.
        self._alike: dict[tuple[Named, str], list[Challenge]] = {}
        for pin in census.pins_sharing_a_subject():
            for it in pin.all_challenges() if pin.test else ():
                self._alike.setdefault((it.subject, it.mutant.key), []).append(it)

    def alike(self, challenge: Challenge) -> list[Challenge]:
        """The same mutant, for each pin of its subject."""
        return self._alike[challenge.subject, challenge.mutant.key]

    def has(self, challenge: Challenge, *fates: Fate) -> bool:
        return challenge in self.results and self.results[challenge].fate in fates

    def is_killed(self, challenge: Challenge) -> bool:
        return any(self.has(it, *_KILLS) for it in self.alike(challenge))

    def is_allowed(self, challenge: Challenge) -> bool:
        return any(map(self._census.allowing, self.alike(challenge)))

    def survives(self, challenge: Challenge) -> bool:
        return self.has(challenge, Fate.PASSED) and not (
            self.is_killed(challenge) or self.is_allowed(challenge)
        )

    def survivors(self, challenges: Sequence[Challenge]) -> list[Challenge]:
        """Of one pin and one subject. A pin that kills nothing gets no help from the others."""
        if any(self.has(it, *_KILLS) for it in challenges):
            return list(filter(self.survives, challenges))
        return [it for it in challenges if self.has(it, Fate.PASSED) and not self._census.allowing(it)]


def prove(context: Context[Any, Any], census: Census, jobs: int) -> bool:
    """Tells whether every pin was tried."""
    since, jury = context.scope.since, Jury(census)
    due = census.pins if since is None else _changed(census, context.repo, since)
    ready = [it for it in due if it.test and len(it.challenges) == len(it.entry.subjects)]
    challenges = [it for pin in ready for it in pin.all_challenges()]
    jury.results |= _try(context, challenges, jobs)
    # The pins that are not due are asked only about what the others let through.
    appeals = (other for it in challenges if jury.survives(it) for other in jury.alike(it))
    jury.results |= _try(context, [it for it in dict.fromkeys(appeals) if it not in jury.results], jobs)
    proved = sum(_report_pin(context, pin, census, jury) for pin in ready)
    sound = (pin for pin in ready if not any(jury.has(it, Fate.UNSOUND) for it in pin.all_challenges()))
    survivors = [it for pin in sound for group in pin.challenges.values() for it in jury.survivors(group)]
    survivors = _report_survivors(context, survivors, census, jury)
    results = [jury.results[it] for it in challenges]
    fates = Counter(WORDS[it.fate] for it in results)
    passing = [it for it in challenges if jury.has(it, Fate.PASSED) and it not in survivors]
    mutants = {word: fates[word] for word in WORDS.values()} | {
        "allowed": sum(jury.is_allowed(it) and not jury.is_killed(it) for it in passing),
        "killed-by-another-pin": sum(map(jury.is_killed, passing)),
    }
    mutants["survived"] -= mutants["allowed"] + mutants["killed-by-another-pin"]
    listed = [
        {"id": it.id, "pin": str(it.pin), "subject": str(it.subject), "diff": _patch(it, census)}
        for it in survivors
    ]
    context.outcome.details["proof"] = {"proved": proved, "mutants": mutants, "survivors": listed}
    context.exempted("equivalent", mutants["allowed"])
    if census.pins:
        context.summarize(f"{proved:,} of {count(len(census.pins), 'pin')} proved")
    if tally := ", ".join(
        f"{number:,} {word.replace('-', ' ')}" for word, number in mutants.items() if number
    ):
        context.summarize(f"{count(len(results), 'mutant')}: {tally}")
    for reason, untried, why in (
        ("unchanged", len(census.pins) - len(due), "unchanged after the --since commit"),
        ("broken-entry", len(due) - len(ready), "the test or the code that it tests was not found"),
    ):
        context.unchecked(reason, untried)
        if untried:
            context.summarize(f"{count(untried, 'pin')} not tried: {why}")
    return len(ready) == len(census.pins)


def _try(
    context: Context[Any, Any], challenges: Sequence[Challenge], jobs: int
) -> dict[Challenge, TrialResult]:
    if not challenges:
        return {}
    done = itertools.count(1)

    def on_done(index: int, result: TrialResult) -> None:
        it = challenges[index]
        said = f"{WORDS[result.fate]}: {it.subject.path}:{it.mutant.line} {it.change}, for {it.pin.name}"
        context.console.step(next(done), len(challenges), said)

    context.console.step(0, len(challenges), f"proving {count(len({it.pin for it in challenges}), 'pin')}")
    trials = [Trial(Target(*it.pin), {it.subject.path: it.mutant.text}) for it in challenges]
    return dict(
        zip(challenges, run_trials(context.workspace, trials, jobs=jobs, on_done=on_done), strict=True)
    )


def _report_pin(context: Context[Any, Any], pin: Pin, census: Census, jury: Jury) -> bool:
    """All but its survivors. Tells whether it is proved."""
    name, is_proved, results = pin.entry.test, True, jury.results
    unsound = [results[it] for it in pin.all_challenges() if results[it].fate is Fate.UNSOUND]
    if unsound and pin.test:
        message = f"`{name.name}` cannot be proved: {unsound[0].detail}"
        help = "make the test pass by itself in a copy of the working tree, and use that copy's code"
        findings.at_test(context, rules.UNSOUND, name, pin.test, message, help)
        return False
    for subject, challenges in pin.challenges.items():
        fates = {it: results[it].fate for it in challenges}
        survivors = jury.survivors(challenges)
        has_killed = any(fate in _KILLS for fate in fates.values())
        is_proved &= has_killed and not survivors
        for allowance in (
            allowance
            for it in challenges
            if fates[it] is not Fate.PASSED or jury.is_killed(it)
            for allowance in census.allowing(it)
        ):
            findings.at_allowance(context, allowance, "the mutant does not survive", "delete this line")
        if challenges and not survivors and not has_killed:
            detail = next(filter(None, (results[it].detail for it in challenges)), "")
            why = (
                "each one that ran is allowed to survive"
                if Fate.PASSED in fates.values()
                else "each one broke the build, or kept the test from running"
            )
            message = (
                f"`{name.name}` killed no mutant of `{subject}`: {why}{f' ({detail})' if detail else ''}"
            )
            findings.at_entry(
                context,
                rules.NO_MUTANT,
                pin,
                message,
                "name the function or constant that holds the logic",
                subject,
            )
    return is_proved


def _report_survivors(
    context: Context[Any, Any], survivors: Sequence[Challenge], census: Census, jury: Jury
) -> list[Challenge]:
    """One that survives several pins is reported once. Gives those that were reported."""
    reported: list[Challenge] = []
    for it in survivors:
        others = [other for other in jury.alike(it) if other != it and jury.has(other, Fate.PASSED)]
        if jury.is_killed(it):
            aside = f", and with every other mutant of `{it.subject}`; each pin must fail on at least one"
        elif any(other in reported for other in others):
            continue
        else:
            aside = (
                f", and so {'do' if others[1:] else 'does'} {some([f'`{other.pin}`' for other in others])}"
                if others
                else ""
            )
        reported.append(it)
        _report_survivor(context, it, census, aside)
    return reported


def _report_survivor(context: Context[Any, Any], challenge: Challenge, census: Census, aside: str) -> None:
    pin, subject, mutant = challenge
    message = f"`{pin}` still passes with {challenge.change}{aside}"
    help = f'add an assertion that fails on this change; if no test could notice it, run `gates pins --accept {challenge.id} --reason "…"`'
    about, width = f"{pin} {subject.name} {mutant.key}", len(mutant.before.partition("\n")[0])
    finding = context.report(
        rules.SURVIVOR,
        subject.path,
        mutant.line,
        message,
        help,
        subject=about,
        column=mutant.column,
        width=width,
    )
    old, new = census.sources.text(subject.path).split("\n"), mutant.text.split("\n")
    first = _in_common(old, new)
    last = _in_common(old[first:][::-1], new[first:][::-1])
    excerpts = [
        Excerpt("", caption, [(at + 1, f"{sign} {lines[at]}") for at in range(first, len(lines) - last)])
        for sign, caption, lines in (("-", "your code", old), ("+", "the mutant", new))
    ]
    finding.evidence = Evidence(None, [excerpt for excerpt in excerpts if excerpt.lines])


def _in_common(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = list(zip(old, new, strict=False))
    return next((at for at, (before, after) in enumerate(pairs) if before != after), len(pairs))


def _patch(challenge: Challenge, census: Census) -> str:
    path = challenge.subject.path
    old, new = (
        it.removesuffix("\n").split("\n") for it in (census.sources.text(path), challenge.mutant.text)
    )
    return "".join(f"{line}\n" for line in unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm=""))


def _changed(census: Census, repo: Repo, since: str) -> list[Pin]:
    paths = repo.changed_paths(WORKING_TREE, since)
    entries = {str(it): it for it in pin_list.parse(repo.read(since, pin_list.PATH))}
    today = set(map(str, census.entries))
    # The pins that remain must kill what one that is gone did.
    abandoned = {
        subject for text, entry in entries.items() if text not in today for subject in entry.subjects
    }
    before = allowances.parse(repo.read(since, allowances.PATH))
    altered = {it[:3] for it in before}.symmetric_difference(it[:3] for it in census.allowances)
    names = {pin.name for pin, _, _ in altered}
    return [
        pin
        for pin in census.pins
        if str(pin.entry) not in entries
        or pin.entry.test.name in names
        or abandoned.intersection(pin.entry.subjects)
        or any(it.path in paths for it in (pin.entry.test, *pin.entry.subjects))
    ]
