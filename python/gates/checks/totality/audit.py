"""The findings of one survey."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gates.checks import unparsed
from gates.checks.totality import rules
from gates.evidence.registries.model import MIN_MEMBERS, HandList, Intent, Marker, Registry, Survey, Test
from gates.outcome import Debt, Finding, Rule
from gates.wording import count, some


class Audit:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self.unchecked = Counter(error.reason for error in survey.unparsed.values())
        self.exempted: Counter[str] = Counter()
        # By registry: the members that all its ratchets list.
        self._pinned: dict[Registry, set[str]] = {}
        for test in survey.tests:
            for registry, members in _pins(test).items():
                self._pinned.setdefault(registry, set()).update(members)
        self.findings = [
            *self._samples(),
            *self._ratchets(),
            *self._markers(),
            *self._loops(),
            *unparsed.findings(rules.UNPARSED, self._survey.unparsed),
        ]

    def _samples(self) -> Iterator[Finding]:
        # Tests that share a list have one finding between them.
        users: dict[tuple[str, HandList], list[Test]] = {}
        for test in self._survey.tests:
            for listed in () if test.is_ratchet else dict.fromkeys(test.lists):
                if listed.is_ambiguous:
                    self.unchecked["ambiguous-list"] += 1
                elif not (missing := _missing(listed)):
                    continue
                elif test.marker and test.marker.intent is Intent.PARTIAL and test.marker.reason:
                    self.exempted["partial"] += 1
                elif listed.elsewhere.issuperset(missing) or listed.registry in test.live:
                    self.exempted["completed-nearby"] += 1
                else:
                    users.setdefault((test.path, listed), []).append(test)
        for (_, listed), tests in users.items():
            if listed.registry:
                remedy = f"loop `{listed.registry.name}` itself, or mark the test `totality: partial — why`"
                yield _sampled(tests, listed.line, listed.registry, _missing(listed), remedy)

    def _ratchets(self) -> Iterator[Finding]:
        for test in self._survey.tests:
            for registry, members in _pins(test).items():
                line = next(it.line for it in test.lists if it.registry is registry)
                gone = [it for it in members if it not in registry.members]
                if gone and registry.is_open:
                    self.unchecked["computed-registry"] += 1
                elif gone:
                    message = (
                        f"{_called(registry)} lacks {_listed(gone)}, which the ratchet `{test.name}` lists"
                    )
                    remedy = "put it back; if nothing depends on it any more, take it out of the ratchet"
                    subject = f"{test.name}: {registry.name}: {sorted(gone)}"
                    yield _at(rules.RATCHET_BROKEN, test.path, line, subject, message, remedy)
                if missing := [it for it in registry.members if it not in self._pinned[registry]]:
                    yield _sampled(
                        [test], line, registry, missing, "add the rest to the ratchet once they ship"
                    )

    def _markers(self) -> Iterator[Finding]:
        # A marker on a class or a shared list stands on several tests.
        marked: dict[tuple[str, Marker], list[Test]] = {}
        for test in self._survey.tests:
            if test.marker:
                marked.setdefault((test.path, test.marker), []).append(test)
        for (path, marker), tests in marked.items():
            if fault := self._fault(marker, tests):
                rule, message, remedy = fault
                yield _at(rule, path, marker.line, tests[0].name, f"`{tests[0].name}` {message}", remedy)
        for path, markers in self._survey.strays.items():
            for it in markers:
                remedy = "put it directly above a test, with no blank line between, or inside one"
                yield _at(rules.BAD_MARKER, path, it.line, it.reason, "this marker stands on no test", remedy)

    def _fault(self, marker: Marker, tests: Sequence[Test]) -> tuple[Rule, str, str] | None:
        joined = [it for test in tests for it in test.lists if it.registry]
        if marker.intent is None:
            remedy = "write `totality: partial — why` or `totality: ratchet — why`"
            return rules.BAD_MARKER, "has a `totality:` marker of no known kind", remedy
        if not marker.reason:
            return rules.BAD_MARKER, "has a marker with no reason", f"write `totality: {marker.intent} — why`"
        if marker.intent is Intent.RATCHET and not joined:
            self.unchecked["loose-ratchet"] += 1
            remedy = "list the members as constants, and name a registry that is written out in the source"
            return rules.BAD_MARKER, "is a ratchet, but no registry was found for its list", remedy
        # What it samples may be in a file that did not parse.
        is_known = joined or any(test.live for test in tests) or not self._survey.unparsed
        if marker.intent is Intent.PARTIAL and is_known and not any(map(_missing, joined)):
            return (
                rules.STALE_ACK,
                "is marked partial, but leaves out no member of a registry",
                "remove the marker",
            )
        return None

    def _loops(self) -> Iterator[Finding]:
        looped: dict[Registry, Test] = {}
        floorless: dict[tuple[str, Registry], Test] = {}
        for test in self._survey.tests:
            for it in test.live:
                if it not in self._pinned and len(it.members) >= MIN_MEMBERS:
                    looped.setdefault(it, test)
                    if it in test.floorless:
                        floorless.setdefault((test.path, it), test)
        for (path, it), test in floorless.items():
            message = f"`{test.name}` loops `{it.name}`, and would pass if that were empty"
            remedy = f"assert that it has at least {count(len(it.members), 'member')}, or give it a ratchet"
            yield _at(rules.NO_FLOOR, path, test.line, it.name, message, remedy)
        for it, test in looped.items():
            message = (
                f"{test.path}::{test.name} loops `{it.name}`, and no ratchet would notice a member leaving"
            )
            remedy = "list its members by hand in a test marked `totality: ratchet — why`"
            yield _at(rules.UNRATCHETED, it.path, it.line, it.name, message, remedy)


def _pins(test: Test) -> dict[Registry, dict[str, None]]:
    pins: dict[Registry, dict[str, None]] = {}
    for it in test.lists if test.is_ratchet else ():
        if it.registry:
            pins.setdefault(it.registry, {}).update(dict.fromkeys(it.members))
    return pins


def _missing(listed: HandList) -> list[str]:
    taken = set(listed.members)
    return [it for it in listed.registry.members if it not in taken] if listed.registry else []


def _sampled(
    tests: Sequence[Test], line: int, registry: Registry, missing: list[str], remedy: str
) -> Finding:
    test, total = tests[0], len(registry.members)
    who = (
        f"`{test.name}` and {count(len(tests) - 1, 'more test')} take"
        if tests[1:]
        else f"`{test.name}` takes"
    )
    message = f"{who} {total - len(missing)} of the {total} members of {_called(registry)}, without {_listed(missing)}"
    # The missing members belong to the debt, so that a baseline does not hide the next one.
    return _at(
        rules.SAMPLED, test.path, line, f"{test.name}: {registry.name}: {sorted(missing)}", message, remedy
    )


def _called(registry: Registry) -> str:
    return f"`{registry.name}` (in {registry.path})"


def _listed(members: Sequence[str]) -> str:
    return some([f"`{it}`" for it in members], 10)


def _at(rule: Rule, path: str, line: int, subject: str, message: str, remedy: str) -> Finding:
    return Finding._about(rule, Debt(rule.id, path, subject), message, remedy, (line, 1, 0))
