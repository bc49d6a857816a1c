"""From a census to findings and an outcome. Nothing here runs a test."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from gates.checks import unparsed
from gates.checks.gate import Scope
from gates.checks.pins import allowances, rules
from gates.checks.pins.allowances import Allowance
from gates.checks.pins.census import Census, Pin, survey
from gates.checks.pins.runs import Runs
from gates.checks.pins.sources import is_tagged
from gates.checks.witness import SourceWitness
from gates.evidence.syntax.tests import TestFunction
from gates.outcome import Debt, Finding, Outcome, Rule, Verdict
from gates.wording import count
from gates.workspace import Workspace, pin_list
from gates.workspace.pin_list import Named

_PRESENCE = "presence was checked, not efficacy; `gates pins --prove` shows whether each pin can fail"
_NEED_A_PROOF = {it.id for it in (*rules.OF_PROOF, rules.NO_MUTANT, rules.UNUSED_ALLOWANCE)}

# Why a test does not run, by evidence other than its source: what is wrong, and the remedy.
Excuses = Callable[[Named], Iterable[tuple[str, str]]]


def inspect(workspace: Workspace, scope: Scope) -> Outcome:
    return examine(workspace, scope)[1]


def examine(workspace: Workspace, scope: Scope) -> tuple[Census, Outcome]:
    census, chosen = survey(workspace, scope)
    outcome = judge(census, Runs(workspace, scope.view, chosen.files).excuses)
    exempted = {"excluded-files": chosen.excluded} if chosen.excluded else {}
    return census, replace(outcome, exempted=exempted, _witness=SourceWitness(chosen.files))


def judge(census: Census, excuses: Excuses) -> Outcome:
    errors = census.sources.unparsed
    findings = [
        *(it for pin in census.pins for it in _of_pin(pin, census, excuses)),
        *_of_tags(census),
        *(unused(it, "its mutant is gone", "run `gates pins --accept`") for it in census.idle_allowances()),
        *unparsed.findings(rules.UNPARSED, errors),
    ]
    examined = sum(pin.entry.test.path not in errors for pin in census.pins)
    verdict, reason = Verdict.PASSED, None
    if errors:
        verdict, reason = Verdict.SKIPPED, f"{count(len(errors), 'file')} could not be parsed"
    elif not examined:
        verdict = Verdict.NOT_APPLICABLE
        reason = "no pin is in scope" if census.entries else "no pin is listed; tag a test with `gates: pin`"
    return Outcome(
        "pins",
        verdict,
        reason,
        examined,
        dict(sorted(Counter(error.reason for error in errors.values()).items())),
        findings,
        details={"proof": None},
        _summary=lambda _: [f"{count(examined, 'pin')}: {_PRESENCE}"] if examined else [],
        _is_unseen=lambda debt: debt.family in _NEED_A_PROOF or debt.path in errors,
    )


def at_entry(rule: Rule, pin: Pin, message: str, remedy: str, subject: Named | None = None) -> Finding:
    test = pin.entry.test
    debt = Debt(rule.id, pin_list.PATH, f"{test} {subject or ''}".strip())
    column = str(pin.entry).find(f"{subject or test}`") + 1
    return Finding._about(rule, debt, message, remedy, (pin.entry.line, column, len(str(subject or test))))


def at_test(rule: Rule, name: Named, test: TestFunction, message: str, remedy: str) -> Finding:
    return Finding._about(rule, Debt(rule.id, *name), message, remedy, (test.span.line, test.span.column, 0))


def unused(allowance: Allowance, why: str, remedy: str) -> Finding:
    rule, (pin, subject, key, change, *_) = rules.UNUSED_ALLOWANCE, allowance
    debt = Debt(rule.id, allowances.PATH, f"{pin} {subject} {key}")
    message = f"the allowance of {change} in `{subject}` allows nothing: {why}"
    return Finding._about(rule, debt, message, remedy, (allowance.line, 1, 0))


def _of_pin(pin: Pin, census: Census, excuses: Excuses) -> Iterator[Finding]:
    entry, test, (path, name) = pin.entry, pin.test, pin.entry.test
    anew = _accept(path, pin.control)
    for subject, why in pin.unknown.items():
        yield at_entry(
            rules.UNKNOWN_SUBJECT, pin, why, f"name the subjects anew: `{anew} PATH::NAME`", subject
        )
    for subject, challenges in pin.challenges.items():
        if not challenges:
            remedy = f"name the code that holds the logic: `{anew} PATH::NAME`"
            yield at_entry(rules.NO_MUTANT, pin, f"nothing in `{subject}` can be mutated", remedy, subject)
    if path in census.sources.unparsed:
        return
    if not test:
        gone = f"{path} has no test `{name}`" if path in census.sources.paths else f"{path} is gone"
        remedy = "restore it, or run `gates pins --accept` to follow a rename or drop the entry"
        yield at_entry(rules.UNTAGGED, pin, f"`{name}` is listed as a pin, but {gone}", remedy)
        return
    if not is_tagged(test):
        remedy = "put a comment `gates: pin` above it, or run `gates pins --accept` to drop the entry"
        yield at_test(
            rules.UNTAGGED, entry.test, test, f"`{name}` is listed as a pin, but has no tag", remedy
        )
    if pin.control is None:
        message = f"the negative control of `{name}`, once at line {entry.control[1]}, is no longer in it"
        yield at_test(rules.CONTROL_LOST, entry.test, test, message, f"restore it, or name another: `{anew}`")
    elif entry.control != (path, pin.control):
        message = f"the control of `{name}` is now at {path}:{pin.control}, not at line {entry.control[1]}"
        yield at_entry(rules.CONTROL_MOVED, pin, message, "run `gates cite --fix`, or `gates pins --accept`")
    marks = [(f"`{it.text}` (line {it.line}) can excuse it", "let it run everywhere") for it in test.skips]
    for why, remedy in (marks or list(excuses(entry.test)))[:1]:
        yield at_test(rules.SKIPPED, entry.test, test, f"`{name}` is a pin, but {why}", remedy)


def _of_tags(census: Census) -> Iterator[Finding]:
    for name, test in census.unlisted:
        message = f"`{name.name}` is tagged as a pin, but {pin_list.PATH} does not list it"
        remedy = (
            f"run `{_accept(name.path)} PATH::NAME`, with the line of its negative control and its subject"
        )
        yield at_test(rules.UNLISTED, name, test, message, remedy)
    for path, line in census.stray_tags:
        rule, remedy = rules.STRAY_TAG, "put it directly above a test function, or inside one"
        yield Finding._about(rule, Debt(rule.id, path, ""), "this tag is on no test", remedy, (line, 1, 0))


def _accept(path: str, line: int | None = None) -> str:
    place = f"{'./' * path.startswith('-')}{path}:{line or 'LINE'}"
    return f"gates pins --accept {shlex.quote(place)}"
