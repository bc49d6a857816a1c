"""From a census to findings and an outcome."""

import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from gates.checks import unparsed
from gates.checks.gate import Scope
from gates.checks.spawns import languages, pins, rules
from gates.checks.spawns.census import Census, survey
from gates.checks.spawns.site import Fate
from gates.checks.witness import SourceWitness
from gates.evidence.syntax import language_of
from gates.outcome import Debt, Finding, Outcome, Verdict
from gates.wording import count, some
from gates.workspace import Workspace

# So much of a call tells it from its neighbours in the baseline.
_MAX_SUBJECT = 120


def inspect(workspace: Workspace, scope: Scope) -> Outcome:
    census, chosen = survey(workspace, scope)
    outcome = judge(census)
    exempted = (
        {**outcome.exempted, "excluded-files": chosen.excluded} if chosen.excluded else outcome.exempted
    )
    return replace(outcome, exempted=exempted, _witness=SourceWitness(chosen.files))


def judge(census: Census) -> Outcome:
    fates = Counter(site.fate for sites in census.sites.values() for site in sites)
    unchecked = Counter(error.reason for error in census.unparsed.values())
    unchecked += Counter({"unresolved-call": fates[Fate.UNRESOLVED]})
    pinned = sum(
        found for path in census.pins if (found := len(census.unsupervised(path))) <= census.pinned(path)
    )
    if census.sites:
        verdict, reason = Verdict.PASSED, None
    elif census.unparsed:
        verdict, reason = Verdict.SKIPPED, "no file could be parsed; mend them, or exclude them in [spawns]"
    else:
        verdict, reason = (
            Verdict.NOT_APPLICABLE,
            "no Python, Rust, Go, JavaScript or TypeScript file to check",
        )
    return Outcome(
        "spawns",
        verdict,
        reason,
        len(census.sites),
        dict(sorted(unchecked.items())),
        [*_unsupervised(census), *_stale(census), *unparsed.findings(rules.UNPARSED, census.unparsed)],
        exempted={"pinned": pinned} if pinned else {},
        details={"spawns": {fate.value: fates[fate] for fate in Fate if fate is not Fate.UNRESOLVED}},
        _summary=lambda _: list(_summary(census, fates)),
        _is_unseen=lambda debt: debt.path in census.unparsed and debt.family != rules.UNPARSED.id,
    )


def _unsupervised(census: Census) -> Iterator[Finding]:
    rule = rules.UNSUPERVISED
    for path in census.sites:
        sites, pinned = census.unsupervised(path), census.pinned(path)
        if len(sites) <= pinned or not (language := language_of(path)):
            continue
        excess = f" (this file has {len(sites)} such spawns, and its pin allows {pinned})" if pinned else ""
        for site in sites:
            line, column, end_line, end_column = site.span
            yield Finding._about(
                rule,
                Debt(rule.id, path, site.code[:_MAX_SUBJECT]),
                f"`{site.callee}` starts a process that is neither waited for here nor tied to its parent{excess}",
                f'{languages.remedy(site, language)}; or pin it with `{_accept(path)} --reason "…"`',
                (line, column, end_column - column if end_line == line else 1),
            )


def _stale(census: Census) -> Iterator[Finding]:
    rule = rules.COUNT_DROPPED
    for path, pin in census.pins.items():
        found = len(census.unsupervised(path))
        if found < pin.spawns and path not in census.unparsed:
            now = f"has {found}" if path in census.sites else "is gone or excluded"
            yield Finding._about(
                rule,
                Debt(rule.id, pins.PATH, f"{path}: {pin.spawns - found} to spare"),
                f"{path} is pinned at {count(pin.spawns, 'unsupervised spawn')}, but {now}",
                f"the right count is {found}; run `{_accept(path)}`",
                (pin.line, 1, 0),
            )


def _accept(path: str) -> str:
    return f"gates spawns --accept {shlex.quote(f'./{path}' if path.startswith('-') else path)}"


def _summary(census: Census, fates: Counter[Fate]) -> Iterator[str]:
    if census.sites:
        yield (
            f"{count(len(census.sites), 'file')} searched, {census.parsed:,} parsed; spawns: {fates[Fate.WAITED]:,} "
            f"waited for, {fates[Fate.SUPERVISED]:,} supervised, {fates[Fate.UNSUPERVISED]:,} unsupervised"
        )
    unresolved = [
        f"{path}:{it.span.line}"
        for path, sites in census.sites.items()
        for it in sites
        if it.fate is Fate.UNRESOLVED
    ]
    if unresolved:
        yield f"unchecked: {count(len(unresolved), 'call')} on a value of unknown type ({some(unresolved)})"
