"""The JUnit reports of nextest. A class name there is a test binary: `package`, or `package::target`."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from gates.languages.source import Language, decode
from gates.tools.discovery.tree import dig, folder_of, is_within, join, matches, strings, upwards
from gates.tools.runners.adapter import Case, Listed, Listing, Suite
from gates.tools.runners.cargo import source
from gates.tools.runners.cargo.source import Function
from gates.tools.runners.junit.matching import Match
from gates.tools.runners.junit.report import Report
from gates.wording import some
from gates.workspace import toml


class Matcher:
    """Nothing is built, so a test is known by its function, and is placed by Cargo's default layout."""

    def __init__(self, suite: Suite) -> None:
        self._files = suite.files
        self._manifests = {}
        for path in suite.files.matching(["Cargo.toml"]):
            with suppress(ValueError):
                self._manifests[folder_of(path)] = toml.loads(decode(suite.files.read(path) or b"", None))
        self._names = {
            folder: name
            for folder, it in self._manifests.items()
            if isinstance(name := dig(it, "package", "name"), str)
        }
        # By the name of the package and of the function.
        self._functions: dict[tuple[str, str], list[tuple[str, Function]]] = defaultdict(list)
        for path in suite.files.matching(["*.rs"]):
            if folder := next((it for it in upwards(folder_of(path)) if it in self._names), None):
                for function in source.tests_in(path, self._text(path)):
                    self._functions[self._names[folder], function.name].append((folder, function))
        self._defined_by: dict[Case, Function] = {}
        self._mentioned: set[Function] = set()
        self._tested: set[str] = set()

    def _text(self, path: str) -> str:
        return decode(self._files.read(path) or b"", Language.RUST)

    def match(self, report: Report) -> Iterator[Match]:
        for entry in report.entries:
            case, package, segments = (
                Case(entry.classname, entry.name),
                entry.classname.partition("::")[0],
                entry.name.split("::"),
            )
            self._tested.add(package)
            # A macro may have put cases below the function.
            end = next(
                (at for at in range(len(segments), 0, -1) if (package, segments[at - 1]) in self._functions),
                0,
            )
            fits = {
                function: _fit(self._expected(folder, function), Case(case.unit, "::".join(segments[:end])))
                for folder, function in self._functions.get((package, segments[end - 1]), ())
            }
            best = [function for function, fit in fits.items() if fit == max(fits.values())]
            if len(best) == 1:
                self._defined_by[case] = best[0]
                self._mentioned.add(best[0])
            yield Match(entry, [case])
            if best[1:]:  # as for two systems, under `cfg`
                yield Match(entry, [Case(it.path, f"{it.name} (line {it.line})") for it in best])

    def _expected(self, folder: str, function: Function) -> Case:
        package, parts = (
            self._names[folder],
            PurePosixPath(posixpath.relpath(function.path, folder)).with_suffix("").parts,
        )
        binary, modules = next(iter(source.binaries_of(package, parts)), (package, []))
        return Case(binary, "::".join([*modules, *function.modules, function.name]))

    def list_tests(self, reported: Collection[Case]) -> Listing:
        listing, left_out = (
            Listing(seen=set(self._files.matching(["*.rs"]))),
            defaultdict[str, list[str]](list),
        )
        twins = {
            Case(it.path, f"{it.name} (line {it.line})"): it
            for found in self._functions.values()
            for _, it in found
        }
        for case in sorted(reported):
            function = self._defined_by.get(case) or twins.get(case)
            if not (case in twins and function in self._mentioned):
                listing.tests.append(Listed(case, function.path, function.line) if function else Listed(case))
        unmentioned = (
            it for found in self._functions.values() for it in found if it[1] not in self._mentioned
        )
        for folder, function in unmentioned:
            if Case(function.path, f"{function.name} (line {function.line})") in reported:
                continue
            if not self._is_tested(folder):
                left_out["other-workspace"].append(function.path)
            elif not self._is_a_target(folder, function.path):
                left_out["not-compiled"].append(function.path)
            else:
                why = "it is `#[ignore]`d" if function.is_ignored else None
                listing.tests.append(
                    Listed(self._expected(folder, function), function.path, function.line, why)
                )
        for reason, paths in left_out.items():
            listing.unchecked[reason] = len(paths)
            where = (
                "in a workspace that no report is of"
                if reason == "other-workspace"
                else "in a file that may be only a fixture"
            )
            listing.notes.append(f"no test is listed {where}: {some(sorted(set(paths)))}")
        listing.notes.append("nextest runs no doctests, and none is listed")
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


def _fit(expected: Case, reported: Case) -> tuple[bool, bool, int]:
    shared = set(expected.name.split("::")) & set(reported.name.split("::"))
    return (
        expected.name == reported.name,
        expected.unit.replace("-", "_") == reported.unit.replace("-", "_"),
        len(shared),
    )
