"""pytest's JUnit reports. A class name there is the file's path from pytest's root, with dots, and then any classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from gates.tools.runners.adapter import Case, Listing, Result, Suite
from gates.tools.runners.junit.matching import Match
from gates.tools.runners.junit.report import NOT_IMPORTED, SKIPPED_AT_IMPORT, Entry, Report
from gates.tools.runners.pytest.source import Sources, function_of


class Reading(NamedTuple):
    """One way to take a class name."""

    path: str
    classes: tuple[str, ...]
    # The folders before those that the name has, which is where pytest's root would be.
    root: str
    # How many words of the name are those of the path.
    fit: int


class Matcher:
    def __init__(self, suite: Suite) -> None:
        self._sources = Sources(suite.files)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in self._sources.paths:
            self._by_stem[_words(path)[-1]].append(path)
        # By their dotted paths.
        self._skipped_folders: dict[str, str | None] = {}
        self._readings = cache(self._read)

    def _read(self, classname: str) -> list[Reading]:
        """Those that fit best. A name may start with more than the path, as under --junit-prefix or in site-packages."""
        words, found = classname.split("."), []
        for end in range(1, len(words) + 1):
            for path in self._by_stem.get(words[end - 1], ()):
                own = _words(path)
                fit = next(
                    (n for n in range(min(end, len(own))) if own[~n] != words[end - 1 - n]),
                    min(end, len(own)),
                )
                # Where both go on, they must agree, unless the name is that of an installed copy.
                if fit in (end, len(own)) or "site-packages" in words[: end - fit]:
                    found.append(Reading(path, tuple(words[end:]), ".".join(own[:-fit]), fit))
        # A file of tests is likelier than a module that is named like the folder of the tests.
        rank = {it: (it.fit - len(it.classes), self._sources.is_test_file(it.path)) for it in found}
        return [it for it in found if rank[it] == max(rank.values())]

    def match(self, report: Report) -> Iterator[Match]:
        by_class: dict[str, list[Entry]] = defaultdict(list)
        for entry in report.entries:
            by_class[entry.name if _is_module(entry) else entry.classname].append(entry)
        readings = {name: self._by_names(self._readings(name), entries) for name, entries in by_class.items()}
        # One run has one root.
        roots = Counter(it[0].root for it in readings.values() if len(it) == 1)
        for classname, entries in by_class.items():
            likeliest = max((roots[it.root] for it in readings[classname]), default=0)
            chosen = [it for it in readings[classname] if roots[it.root] == likeliest]
            for entry in entries:
                if _is_module(entry) and not chosen:  # a conftest.py has skipped its folder
                    self._skipped_folders[f"{entry.name}."] = entry.reason
                    continue
                name = (
                    "" if _is_module(entry) else re.sub(r"@[^\]]*$", "", entry.name)
                )  # xdist may append a group
                cases = [Case(it.path, "::".join([*it.classes, name])) for it in chosen]
                if (
                    entry.reason
                    and len(cases) == 1
                    and self._sources.skips_only_a_subtest(
                        cases[0], entry.reason, _line_of_skip(entry, cases[0])
                    )
                ):
                    entry = entry._replace(result=Result.PASSED, reason=None)
                yield Match(entry, cases)

    def _by_names(self, readings: Sequence[Reading], entries: Sequence[Entry]) -> Sequence[Reading]:
        """Of files with one name in several packages, those that define the most of these tests."""
        if len(readings) < 2:
            return readings
        names = {function_of(it.name) for it in entries}
        shared = {
            it: len(names & {test.node.name for test in self._sources.definitions(it.path)})
            for it in readings
        }
        return [it for it in readings if shared[it] == max(shared.values())]

    def list_tests(self, reported: Collection[Case]) -> Listing:
        listing, by_file = Listing(), defaultdict[str, set[str]](set)
        for path, name in reported:
            by_file[path].add(name)
        for path in self._sources.paths:
            dotted = ".".join(["", *_words(path)])
            why = next((why for folder, why in self._skipped_folders.items() if f".{folder}" in dotted), None)
            if why and path not in by_file and self._sources.is_test_file(path):
                self._sources.add_whole(listing, path, why)
            elif path in by_file or self._sources.is_test_file(path):
                self._sources.add_beside_runs(listing, path, by_file.get(path, ()))
        return listing


def _words(path: str) -> list[str]:
    return ".".join(PurePosixPath(path).with_suffix("").parts).split(".")


def _line_of_skip(entry: Entry, case: Case) -> int | None:
    found = re.match(rf"(?:.*[/\\])?{re.escape(case.unit.rpartition('/')[2])}:(\d{{1,9}}): ", entry.detail)
    return int(found[1]) if found else None


def _is_module(entry: Entry) -> bool:
    """A file that was skipped or failed at import has its dotted path for a name."""
    return (entry.reason or "").startswith((NOT_IMPORTED, SKIPPED_AT_IMPORT))
