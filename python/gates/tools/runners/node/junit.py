"""The JUnit reports of `node --test`. A test with subtests is a suite there, and before Node 24 no entry names its file."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from gates.tools.runners.adapter import EXECUTED, Case, Listed, Listing, Result, Suite
from gates.tools.runners.junit.matching import Match, tracked_as
from gates.tools.runners.junit.report import Entry, Report
from gates.tools.runners.node import source

_REPEAT = re.compile(r" \(#\d+\)(?= > |$)")
# The class name of the entries that are added for suites.
_PARENT = "\0"


class Matcher:
    def __init__(self, suite: Suite) -> None:
        self._listing, self._paths = source.list_tests(suite), frozenset(suite.files.paths())
        # In the order in which node runs and reports them.
        self._by_titles: dict[str, list[Case]] = defaultdict(list)
        # The files in which a test or a suite has this name.
        self._declared_in: dict[str, set[str]] = defaultdict(set)
        for test in sorted(self._listing.tests, key=lambda it: (it.case.unit, it.line)):
            titles = _REPEAT.sub("", test.case.name).split(" > ")
            self._by_titles[_squeezed(" > ".join(titles))].append(test.case)
            for depth in range(len(titles)):
                self._declared_in[" > ".join(titles[: depth + 1])].add(test.case.unit)

    def match(self, report: Report) -> Iterator[Match]:
        namesakes: dict[tuple[str | None, str], list[Entry]] = defaultdict(list)
        for entry in _with_parents(report.entries):
            # Node escapes a quotation mark twice.
            name = " > ".join([*entry.suites, entry.name]).replace("&quot;", '"')
            namesakes[entry.file and tracked_as(entry.file, self._paths), name].append(entry)
        files = {
            unit
            for file, name in namesakes
            if len(found := self._candidates(file, name)) == 1
            for unit, _ in found
        }
        for (file, name), entries in namesakes.items():
            candidates = self._candidates(file, name)
            if len(candidates) > len(entries):
                candidates = [it for it in candidates if it.unit in files] or candidates
            if len(candidates) == len(entries):
                yield from (Match(entry, [case]) for entry, case in zip(entries, candidates, strict=True))
            elif candidates:
                yield from (Match(entry, candidates) for entry in entries)
            else:
                yield from self._known_only_from_the_report(file, name, entries)

    def _candidates(self, file: str | None, name: str) -> list[Case]:
        found = self._by_titles.get(_squeezed(name), [])
        return [it for it in found if it.unit == file] if file else found

    def _known_only_from_the_report(
        self, file: str | None, name: str, entries: Sequence[Entry]
    ) -> Iterator[Match]:
        """A subtest, or a test whose title is computed. A suite is no test, and nor is the pass of a file that has none."""
        is_a_file = (
            not entries[0].suites
            and re.search(r"\.[cm]?[jt]sx?$", name)
            and (" " not in name or tracked_as(name, self._paths))
        )
        if name in self._declared_in or entries[0].classname == _PARENT or is_a_file:
            return
        around = self._declared_in.get(name.partition(" > ")[0], set())
        unit = file or (next(iter(around)) if len(around) == 1 else "")
        for number, entry in enumerate(entries, 1):
            yield Match(entry, [Case(unit, source.named(name, number))])
            # With no file named, it may be from any file whose titles are all computed.
            if not unit and entry.result in EXECUTED and (computed := self._by_titles.get("")):
                yield Match(entry, computed, is_a_guess=True)

    def list_tests(self, reported: Collection[Case]) -> Listing:
        listed = {it.case for it in self._listing.tests}
        self._listing.tests += [Listed(it, it.unit or None) for it in sorted(set(reported) - listed)]
        return self._listing


def _squeezed(name: str) -> str:
    """A tab or a line break in a title does not survive in XML."""
    return "".join(name.split())


def _with_parents(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Before the entries of a suite, one for the suite, in case that it is a test. It ran, or they would not be there."""
    before: Entry | None = None
    for entry in entries:
        is_same_file = before is not None and before.file == entry.file
        for depth, title in enumerate(entry.suites):
            if not (before and is_same_file and before.suites[: depth + 1] == entry.suites[: depth + 1]):
                yield Entry(_PARENT, title, entry.suites[:depth], entry.file, Result.PASSED, None)
        yield (before := entry)
