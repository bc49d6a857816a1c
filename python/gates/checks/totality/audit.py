"""The findings that need no history: partial copies, broken ratchets, bad markers, and loops that nothing guards."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from gates.api import Context
from gates.checks.totality import rules
from gates.languages.registries.model import MIN_MEMBERS, HandList, Intent, Marker, Registry, Survey, Test
from gates.outcome import Rule
from gates.wording import count, some


class Audit:
    def __init__(self, context: Context[Any, Any], survey: Survey) -> None:
        self._context, self._survey = context, survey
        # By registry: the members that all its ratchets list.
        self._ratcheted: dict[Registry, set[str]] = {}
        # By path: the files that a test ties to it.
        self._tied: defaultdict[str, set[str]] = defaultdict(set)
        for test in survey.tests:
            for registry, members in _ratcheted_by(test).items():
                self._ratcheted.setdefault(registry, set()).update(members)
            paths = {test.path, *(it.path for it in (*test.live, *(it.registry for it in test.lists)) if it)}
            for path in paths:
                self._tied[path] |= paths

    def run(self) -> None:
        self._samples()
        self._ratchets()
        self._markers()
        self._loops()

    def _report(self, rule: Rule, path: str, line: int, subject: str, message: str, help: str) -> None:
        if self._context.selection.is_named(path):
            self._context.report(
                rule, path, line, message, help, subject=subject, depends_on=self._tied[path]
            )

    def _report_sample(
        self, tests: Sequence[Test], line: int, registry: Registry, missing: list[str], remedy: str
    ) -> None:
        test, total = tests[0], len(registry.members)
        who = (
            f"`{test.name}` and {count(len(tests) - 1, 'more test')} cover"
            if tests[1:]
            else f"`{test.name}` covers"
        )
        message = f"{who} {total - len(missing)} of the {total} members of {_called(registry)}, but not {_listed(missing)}"
        # The missing members belong to the subject, so that a baseline does not hide the next one.
        self._report(
            rules.SAMPLED,
            test.path,
            line,
            f"{test.name}: {registry.name}: {sorted(missing)}",
            message,
            remedy,
        )

    def _samples(self) -> None:
        # Tests that share a list have one finding between them.
        users: dict[tuple[str, HandList], list[Test]] = {}
        for test in self._survey.tests:
            for listed in () if test.is_ratchet else dict.fromkeys(test.lists):
                if listed.is_ambiguous:
                    self._context.unchecked("ambiguous-list")
                elif not (missing := _missing(listed)):
                    continue
                elif test.marker and test.marker.intent is Intent.PARTIAL and test.marker.reason:
                    self._context.exempted("partial")
                elif listed.elsewhere.issuperset(missing) or listed.registry in test.live:
                    self._context.exempted("completed-nearby")
                else:
                    users.setdefault((test.path, listed), []).append(test)
        for (_, listed), tests in users.items():
            if listed.registry:
                name = listed.registry.name
                remedy = (
                    f"loop over `{name}` itself, or mark the test with a comment `totality: partial — why`"
                )
                self._report_sample(tests, listed.line, listed.registry, _missing(listed), remedy)

    def _ratchets(self) -> None:
        for test in self._survey.tests:
            for registry, members in _ratcheted_by(test).items():
                line = next(it.line for it in test.lists if it.registry is registry)
                gone = [it for it in members if it not in registry.members]
                if gone and registry.is_open:
                    self._context.unchecked("computed-registry")
                elif not all(map(self._survey.may_have_missed, gone)):
                    message = f"{_called(registry)} lacks {_listed(gone)}, which the ratchet test `{test.name}` says must stay"
                    remedy = "put it back; if nothing depends on it any more, take it out of that test"
                    subject = f"{test.name}: {registry.name}: {sorted(gone)}"
                    self._report(rules.RATCHET_BROKEN, test.path, line, subject, message, remedy)
                if missing := [it for it in registry.members if it not in self._ratcheted[registry]]:
                    self._report_sample(
                        [test],
                        line,
                        registry,
                        missing,
                        "add the others to this ratchet test once they are released",
                    )

    def _markers(self) -> None:
        # A marker on a class or a shared list stands on several tests.
        marked: dict[tuple[str, Marker], list[Test]] = {}
        for test in self._survey.tests:
            if test.marker:
                marked.setdefault((test.path, test.marker), []).append(test)
        for (path, marker), tests in marked.items():
            if fault := self._fault(marker, tests):
                rule, message, remedy = fault
                self._report(rule, path, marker.line, tests[0].name, f"`{tests[0].name}` {message}", remedy)
        for path, markers in self._survey.strays.items():
            for it in markers:
                remedy = "put it directly above a test, with no blank line between, or inside one"
                self._report(
                    rules.BAD_MARKER,
                    path,
                    it.line,
                    it.reason,
                    "this `totality:` marker is not attached to a test",
                    remedy,
                )

    def _fault(self, marker: Marker, tests: Sequence[Test]) -> tuple[Rule, str, str] | None:
        joined = [it for test in tests for it in test.lists if it.registry]
        if marker.intent is None:
            remedy = "write `totality: partial — why` or `totality: ratchet — why`"
            return (
                rules.BAD_MARKER,
                "has a `totality:` marker that is neither `partial` nor `ratchet`",
                remedy,
            )
        if not marker.reason:
            return rules.BAD_MARKER, "has a marker with no reason", f"write `totality: {marker.intent} — why`"
        if marker.intent is Intent.RATCHET and not joined:
            self._context.unchecked("loose-ratchet")
            remedy = (
                "list the members as constants, and name an enum or table that is written out in the source"
            )
            return (
                rules.BAD_MARKER,
                "is marked as a ratchet, but gates cannot tell which enum or table it lists",
                remedy,
            )
        # What it samples may be in a file that did not parse.
        is_known = joined or any(test.live for test in tests) or not self._survey.unparsed
        if marker.intent is Intent.PARTIAL and is_known and not any(map(_missing, joined)):
            return (
                rules.STALE_ACK,
                "is marked partial, but leaves out no member of an enum or table",
                "remove the marker",
            )
        return None

    def _loops(self) -> None:
        looped: dict[Registry, Test] = {}
        floorless: dict[tuple[str, Registry], Test] = {}
        for test in self._survey.tests:
            for it in test.live:
                if it not in self._ratcheted and len(it.members) >= MIN_MEMBERS:
                    looped.setdefault(it, test)
                    # The assertion may be in a part of the file that does not parse.
                    if it in test.floorless and test.path not in self._survey.unparsed:
                        floorless.setdefault((test.path, it), test)
        for (path, it), test in floorless.items():
            message = f"`{test.name}` loops over `{it.name}`, and would pass if that were empty"
            remedy = f"assert that it has at least {count(len(it.members), 'member')}, or list them in a `totality: ratchet` test"
            self._report(rules.NO_FLOOR, path, test.line, it.name, message, remedy)
        for it, test in looped.items():
            if self._survey.may_have_missed(it.name):
                continue
            message = f"{test.path}::{test.name} loops over `{it.name}`, and would still pass if a member were removed"
            remedy = "list its members by hand in a test marked `totality: ratchet — why`"
            self._report(rules.UNRATCHETED, it.path, it.line, it.name, message, remedy)


def _ratcheted_by(test: Test) -> dict[Registry, dict[str, None]]:
    lists: dict[Registry, dict[str, None]] = {}
    for it in test.lists if test.is_ratchet else ():
        if it.registry:
            lists.setdefault(it.registry, {}).update(dict.fromkeys(it.members))
    return lists


def _missing(listed: HandList) -> list[str]:
    taken = set(listed.members)
    return [it for it in listed.registry.members if it not in taken] if listed.registry else []


def _called(registry: Registry) -> str:
    return f"`{registry.name}` (in {registry.path})"


def _listed(members: Sequence[str]) -> str:
    return some([f"`{it}`" for it in members], 10)
