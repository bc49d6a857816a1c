"""Reports that some CI made without gates: finds and reads them, and sets them against the source."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from glob import glob
from importlib import import_module
from pathlib import Path

from gates.errors import GatesError
from gates.tools.runners import junit
from gates.tools.runners.adapter import EXECUTED, Case, Listed, Listing, ReportError, Result, Suite, merged
from gates.tools.runners.junit import report as reports
from gates.tools.runners.junit.matching import Match, Matcher
from gates.tools.runners.junit.report import OtherKindError, Report
from gates.tools.runners.manifest import Manifest
from gates.wording import count, some

# By the writer of a report: the package that knows its source.
_RUNNERS = {"pytest": "pytest", "go": "go", "nextest": "cargo", "node": "node"}
_NAMES_A_COMMIT = re.compile(r"(?i)commit|sha\b|sha1|revision")


@dataclass
class Existing:
    reports: list[Report] = field(default_factory=list)
    # One for each report and runner.
    runs: list[Manifest] = field(default_factory=list)
    # By runner.
    listings: dict[str, Listing] = field(default_factory=dict)
    failed: int = 0
    # The runners that reported a test which is in no tracked file.
    unplaced: set[str] = field(default_factory=set)


def read(given: Sequence[Path], suite: Suite) -> Existing:
    existing = Existing([report for path in given for report in _reports_at(path)])

    @cache
    def matcher(runner: str) -> Matcher:
        made: Matcher = import_module(f"gates.tools.runners.{runner}.junit").Matcher(suite)
        return made

    doubtful: dict[str, set[Case]] = {}
    for report in existing.reports:
        runner = _RUNNERS.get(report.writer or "")
        matches = list(matcher(runner).match(report)) if runner else [Match(it, ()) for it in report.entries]
        others = [Match(it.entry, [junit.case_of(it.entry)]) for it in matches if not it.cases]
        if runner and others:
            existing.unplaced.add(runner)
        for family, found in ((runner, [it for it in matches if it.cases]), ("junit", others)):
            if family and found:
                existing.runs.append(_run(report, family, found))
                unsure = (it for it in found if it.is_doubtful)
                doubtful.setdefault(family, set()).update(case for it in unsure for case in it.cases)
        existing.failed += sum(it.result is Result.FAILED for it in report.entries)
    for runner, cases in doubtful.items():
        reported = {case for run in existing.runs if run.runner == runner for case in run.mentioned}
        listing = (
            junit.list_tests(suite) if runner == "junit" else matcher(runner).list_tests(reported | cases)
        )
        listing.tests += [Listed(it) for it in sorted(reported)] if runner == "junit" else []
        executed = {case for run in existing.runs if run.runner == runner for case in run.executed}
        _set_aside(listing, cases - executed)
        existing.listings[runner] = listing
        if runner != "junit" and not all(test.path for test in listing.tests):
            existing.unplaced.add(runner)
    return existing


def _run(report: Report, runner: str, matches: Sequence[Match]) -> Manifest:
    sure = [it for it in matches if not it.is_doubtful]
    results = merged((case, it.entry.result) for it in sure for case in it.cases)
    executed = frozenset(case for case, result in results.items() if result in EXECUTED)
    reasons = {
        case: it.entry.reason or "it is skipped" for it in sure for case in it.cases if case not in executed
    }
    return Manifest(
        str(report.file), runner, ".", (), True, None, 0, executed, frozenset(results) - executed, reasons
    )


def _set_aside(listing: Listing, doubtful: set[Case]) -> None:
    """One of each set of namesakes ran, and no report says which."""
    if unsure := sorted({it.path or it.case.unit for it in listing.tests if it.case in doubtful}):
        listing.tests = [it for it in listing.tests if it.case not in doubtful]
        listing.seen.update(unsure)
        listing.unchecked["same-name"] += len(doubtful)
        files = some(list(filter(None, unsure)))
        listing.notes.append(
            f"it is unclear whether {count(len(doubtful), 'test')} ran, since the reports give others the same name, in {files}"
        )


def _reports_at(path: Path) -> list[Report]:
    """A folder may hold XML of other kinds too, such as coverage."""
    places = [path] if path.exists() else sorted(map(Path, glob(str(path), recursive=True)))  # noqa: PTH207
    if not places:
        raise GatesError(f"{path} does not exist; give --junit a JUnit XML file, or a folder that holds some")
    found = []
    for file in (it for place in places for it in (_xml_below(place) if place.is_dir() else [place])):
        try:
            found.append(reports.read(file))
        except ReportError as error:
            if file == path or not isinstance(error, OtherKindError):
                raise GatesError(str(error)) from None
    with_tests = {it.file.parent for it in found if it.entries}
    for report in found:
        # Surefire and Gradle write a file for each class, even for one that has only nested classes.
        if not report.entries and not (
            report.file.name.startswith("TEST-") and report.file.parent in with_tests
        ):
            raise GatesError(
                f"{report.file} holds no test; check what its job selects, or leave the file out"
            )
    if not found:
        raise GatesError(
            f"{path} holds no JUnit report; have each job write one there, with a name that ends in .xml"
        )
    return found


def _xml_below(folder: Path) -> Iterator[Path]:
    return (it for it in sorted(folder.rglob("*")) if it.suffix.lower() == ".xml" and not it.is_dir())


def doubt_about_commit(report: Report, head: str | None, committed: float) -> str | None:
    """Why it cannot be tied to HEAD, in words that follow "a report". JUnit has no field for that, but a property can say."""
    named = [
        it
        for name, it in report.properties.items()
        if _NAMES_A_COMMIT.search(name) and re.fullmatch("[0-9a-f]{7,64}", it)
    ]
    if head and any(map(head.startswith, named)):
        return None
    if named:
        return "with the id of another commit"
    return (
        "older than this commit" if report.began and report.began < committed - 1 else "without a commit id"
    )
