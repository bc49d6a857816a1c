"""The JUnit reports of nextest. A class name there is a test binary: `package`, or `package::target`."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from gates.languages.source import Language, decode
from gates.tools.discovery.tree import dig, folder_of, is_within, join, matches, strings, upwards
from gates.tools.runners.adapter import Case, Listed, Listing, Suite
from gates.tools.runners.cargo import source
from gates.tools.runners.cargo.source import Function
from gates.tools.runners.junit.matching import Match
from gates.tools.runners.junit.report import Report
from gates.wording import some
from gates.workspace import toml

_PATH_ATTRIBUTE = re.compile(rb'#\[path\s*=\s*"([^"]+)"\]\s*(?:#\[[^\n]*\]\s*)*(?:pub\S*\s+)?mod (\w+);')
_LEFT_OUT = {
    "other-workspace": "the tests in these files are not checked, since no report covers their workspace",
    "not-compiled": "the tests in these files are not checked, since the files may be only fixtures",
}


class Written(NamedTuple):
    """A test function, in the folder of its package."""

    function: Function
    folder: str
    # As nextest would name it in Cargo's default layout.
    expected: Case

    @property
    def by_place(self) -> Case:
        """A name for it that no namesake has."""
        return Case(self.function.path, f"{self.function.name} (line {self.function.line})")

    def may_be(self, name: str) -> bool:
        ending = "::".join(["", *self.function.modules, self.function.name])
        return f"::{name}".endswith(ending) and not self.function.is_ignored


class Matcher:
    """Nothing is built, so a test is known by the name of its function, and told from namesakes by its place."""

    def __init__(self, suite: Suite) -> None:
        self._files = suite.files
        self._manifests = {}
        for path in suite.files.matching(["Cargo.toml"]):
            with suppress(ValueError):
                self._manifests[folder_of(path)] = toml.loads(decode(suite.files.read(path) or b"", None))
        names = {folder: dig(it, "package", "name") for folder, it in self._manifests.items()}
        self._names = {folder: name for folder, name in names.items() if isinstance(name, str)}
        # The files that `#[path]` names, each with the file that does so and the name of the module.
        self._renamed = {
            join(folder_of(path), os.fsdecode(file)): (path, name.decode())
            for path in suite.files.matching(["*.rs"])
            for file, name in _PATH_ATTRIBUTE.findall(suite.files.read(path) or b"")
        }
        # By the name of the package and of the function.
        self._written: dict[tuple[str, str], list[Written]] = defaultdict(list)
        for path in suite.files.matching(["*.rs"]):
            for test in self._tests_in(path):
                self._written[self._names[test.folder], test.function.name].append(test)
        self._defined_by: dict[Case, Written] = {}
        self._tested: set[str] = set()

    def _tests_in(self, path: str) -> Iterator[Written]:
        if folder := next((it for it in upwards(folder_of(path)) if it in self._names), None):
            binary, modules = self._module_of(path, folder)
            for it in source.tests_in(path, decode(self._files.read(path) or b"", Language.RUST)):
                yield Written(it, folder, Case(binary, "::".join([*modules, *it.modules, it.name])))

    def _module_of(self, path: str, folder: str, hops: int = 5) -> tuple[str, list[str]]:
        """The binary that holds a file, and the file's module in it."""
        if hops and path in self._renamed:
            parent, name = self._renamed[path]
            binary, modules = self._module_of(parent, folder, hops - 1)
            return binary, [*modules, name]
        package, place = self._names[folder], PurePosixPath(posixpath.relpath(path, folder))
        return next(iter(source.binaries_of(package, place.with_suffix("").parts)), (package, []))

    def match(self, report: Report) -> Iterator[Match]:
        for entry in report.entries:
            case = Case(entry.classname, entry.name)
            self._tested.add(case.unit.partition("::")[0])
            yield Match(entry, [case])
            namesakes, name = self._namesakes(case)
            exact = [it for it in namesakes if it.expected.name == name]
            exact = [
                it for it in exact if it.expected.unit.replace("-", "_") == case.unit.replace("-", "_")
            ] or exact
            if len(exact) == 1:
                self._defined_by[case] = exact[0]
            # There may be one for each system, or a module's name may not be that of its file.
            elif possible := exact or [it for it in namesakes if it.may_be(name)]:
                yield Match(entry, [it.by_place for it in possible], is_a_guess=True)

    def _namesakes(self, case: Case) -> tuple[list[Written], str]:
        """The functions that it may be of, and its name up to that of the function. A macro may have put cases below that."""
        package, segments = case.unit.partition("::")[0], case.name.split("::")
        while segments and (package, segments[-1]) not in self._written:
            segments.pop()
        return self._written[package, segments[-1]] if segments else [], "::".join(segments)

    def list_tests(self, reported: Collection[Case]) -> Listing:
        listing = Listing(seen=set(self._files.matching(["*.rs"])))
        mentioned, left_out = set(self._defined_by.values()), defaultdict[str, list[str]](list)
        written = {it.by_place: it for namesakes in self._written.values() for it in namesakes}
        for case in sorted(set(reported) - written.keys()):
            test = self._defined_by.get(case)
            listing.tests.append(
                Listed(case, test.function.path, test.function.line) if test else Listed(case)
            )
        for test in (it for it in written.values() if it not in mentioned):
            path, line = test.function.path, test.function.line
            if test.by_place in reported:
                listing.tests.append(Listed(test.by_place, path, line))
            elif not self._is_tested(test.folder):
                left_out["other-workspace"].append(path)
            elif not self._is_a_target(test.folder, path):
                left_out["not-compiled"].append(path)
            else:
                why = "it is `#[ignore]`d" if test.function.is_ignored else None
                listing.tests.append(Listed(test.expected, path, line, why))
        for reason, paths in left_out.items():
            listing.unchecked[reason] = len(paths)
            listing.notes.append(f"{_LEFT_OUT[reason]}: {some(sorted(set(paths)))}")
        listing.notes.append("doctests are not checked, since nextest does not run them")
        return listing

    def _is_tested(self, folder: str) -> bool:
        """Whether a report is of this package, or of another in its workspace."""
        root = self._workspace_of(folder)
        return any(
            name in self._tested and self._workspace_of(other) == root for other, name in self._names.items()
        )

    def _workspace_of(self, folder: str) -> str:
        for above in upwards(folder):
            if isinstance(workspace := dig(self._manifests.get(above), "workspace"), dict):
                is_excluded = any(is_within(folder, join(above, it)) for it in strings(workspace, "exclude"))
                return (
                    above
                    if matches(folder, above, strings(workspace, "members")) and not is_excluded
                    else folder
                )
        return folder

    def _is_a_target(self, folder: str, path: str) -> bool:
        """Below `tests/`, a folder with neither main.rs nor mod.rs holds inputs, as of compile-fail tests."""
        parts = PurePosixPath(posixpath.relpath(path, folder)).parts
        if parts[0] != "tests" or len(parts) == 2:
            return parts[0] in ("src", "tests")
        return any(
            self._files.blob_id(join(folder, "tests", parts[1], name)) for name in ("main.rs", "mod.rs")
        )
