"""The JUnit reports of gotestsum and go-junit-report. A suite there is a package, by its import path."""

import posixpath
from collections.abc import Collection, Iterator

from gates.tools.packages.go import module_name
from gates.tools.runners.adapter import Case, Listed, Listing, Result, Suite
from gates.tools.runners.go import source
from gates.tools.runners.junit.matching import Match
from gates.tools.runners.junit.report import Report
from gates.workspace.repo import is_under


class Matcher:
    def __init__(self, suite: Suite) -> None:
        self._listing = source.list_tests(suite, asks_go=False)
        modules = {
            posixpath.dirname(it): module_name(suite.files.read(it) or b"")
            for it in suite.files.matching(["go.mod"])
        }
        self._import_paths: dict[str, str] = {}
        for unit in {it.case.unit for it in self._listing.tests}:
            home = max((it for it in modules if not it or is_under(unit, it)), key=len, default="")
            self._import_paths[unit] = posixpath.normpath(
                f"{modules.get(home) or '.'}/{unit.removeprefix(home)}"
            )
        self._units: dict[str, list[str]] = {}
        for unit, path in sorted(self._import_paths.items()):
            self._units.setdefault(path, []).append(unit)
        self._broken: set[str] = set()
        self._defined = {it.case: it for it in self._listing.tests}

    def match(self, report: Report) -> Iterator[Match]:
        for entry in report.entries:
            test = entry.name.partition("/")[0]
            # gotestsum's stand-in for a package that failed outside its tests.
            if test == "TestMain" and entry.result is not Result.PASSED:
                self._broken.update(self._units.get("".join(entry.suites[-1:]), ()))
                continue
            units = (
                self._units.get("".join(entry.suites[-1:]))
                or self._units.get(entry.classname)
                or self._by_ending(entry.classname)
            )
            defining = [unit for unit in units if Case(unit, test) in self._defined]
            yield Match(entry, [Case(unit, entry.name) for unit in defining or units])

    def _by_ending(self, name: str) -> list[str]:
        """gotestsum can be told to write only the last folder, or the path within the module."""
        return [
            unit for unit, path in self._import_paths.items() if unit == name or path.endswith(f"/{name}")
        ]

    def list_tests(self, reported: Collection[Case]) -> Listing:
        for case in sorted(set(reported) - self._defined.keys()):
            parent = self._defined.get(Case(case.unit, case.name.partition("/")[0]), Listed(case))
            self._listing.tests.append(parent._replace(case=case, why=None))
        why = "its package failed to build, or crashed"
        self._listing.tests = [
            it._replace(why=it.why or why) if it.case.unit in self._broken else it
            for it in self._listing.tests
        ]
        return self._listing
