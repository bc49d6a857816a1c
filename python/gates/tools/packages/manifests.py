"""What Cargo, npm and Python have in common: a package is a folder, and its manifest names the others that it needs.

Python and Node install a whole workspace in one place, so there the code can also import a package that its manifest
does not name.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, ClassVar

from gates.tools.discovery.tree import folder_of, is_within, join, matches, relative, table, upwards
from gates.tools.packages.sources import EVERYTHING, Patterns, Sources, files_in, pattern
from gates.workspace import toml

_TEST_FOLDERS = ("test", "tests", "__tests__", "spec", "benches", "examples")
_TESTS = re.compile(f"(^|/)({'|'.join(_TEST_FOLDERS)})/")
_ENTRY_OF_A_FOLDER = re.compile(r"/(__init__|index)\.\w+$")


class WithManifests:
    MANIFEST: ClassVar[str]
    # The endings of the files whose code can use the dependencies.
    SOURCES: ClassVar[tuple[str, ...]]
    # What holds for a package from its own folder or any above it, such as a lock file.
    SETTINGS: ClassVar[tuple[str, ...]]
    # The files in a folder of tests that no other test imports.
    TEST_FILES: ClassVar[tuple[str, ...]]
    CAN_IMPORT_UNDECLARED: ClassVar[bool] = False

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._manifests: dict[str, dict[str, Any] | None] = {}
        self._imported_by_file = cache(self._read_imports)
        self._imported_by_package = cache(lambda package: self._imported_by(self._code_in(package)))
        self.owners = cache(lambda folder: list(self._owners(folder)))

    def dependencies(self, folder: str, *, is_own: bool) -> Iterable[str]:
        """The paths that a package's manifest leads to. What only its tests need counts if it `is_own`."""
        raise NotImplementedError

    def name_of(self, manifest: dict[str, Any]) -> str | None:
        raise NotImplementedError

    def imported(self, folder: str, text: str) -> Iterable[tuple[str, bool]]:
        """If `CAN_IMPORT_UNDECLARED`: each package that a file in `folder` imports, and whether that is optional."""
        raise NotImplementedError

    def needed_by(self, paths: Sequence[str]) -> Iterator[Patterns]:
        folders = {folder_of(path) for path in paths if path.endswith((*self.SOURCES, self.MANIFEST))}
        if not (owners := {it for folder in folders for it in self.owners(folder)}):
            return
        needed = self._closure(owners, paths)
        # A broken manifest may need any package, and any package may need it.
        if not (owners | needed).isdisjoint(self._broken):
            yield EVERYTHING
        needed.update(self._broken)
        above = sorted({it for folder in owners | needed for it in upwards(folder)})
        yield from (files_in([folder], (self.MANIFEST, *self.SETTINGS)) for folder in above)
        for folder in sorted(needed):
            # The packages inside the root are its workspace. Further down, one may be part of its parent's build.
            inner = sorted(self._folders - {"."}) if folder == "." else []
            yield (pattern(folder), *(f"!{pattern(it)}" for it in inner))
        for owner in sorted(owners):
            own = [it for it in folders if owner in self.owners(it)]
            if all(_TESTS.search(f"{relative(it, owner)}/") for it in own):
                yield from self._used_by_tests(owner, own)

    def _used_by_tests(self, package: str, folders: Sequence[str]) -> Iterator[Patterns]:
        """The code of their package with the data beside it, their helpers, and the settings in the folders between."""
        entries = (path for path in self.code_of.get(package, ()) if _ENTRY_OF_A_FOLDER.search(path))
        parents = {relative(path, package).partition("/")[0] for path in entries}
        code = [
            pattern(join(package, name))
            for name in sorted({"src", *parents})
            if not name.endswith(self.SOURCES)
        ]
        code += [pattern(package, f"**/*{ending}") for ending in self.SOURCES]
        nested = (it for it in sorted(self._folders) if it != package and is_within(it, package))
        left_out = [*(join(package, name) for name in _TEST_FOLDERS), *nested]
        yield (*code, *(f"!{pattern(it)}" for it in left_out))
        helpers = files_in(
            [join(package, name) for name in _TEST_FOLDERS], [f"**/*{it}" for it in self.SOURCES]
        )
        yield (*helpers, *(f"!{name}" for name in self.TEST_FILES))
        yield files_in(sorted({above for it in folders for above in upwards(it)}), self.SETTINGS)

    def _closure(self, owners: set[str], paths: Sequence[str]) -> set[str]:
        pending = [it for folder in owners for it in self.dependencies(folder, is_own=True) if it != folder]
        imported = self._imported_by(paths).union(*map(self._imported_by_package, owners))
        pending += {package for package, _ in imported} - owners
        needed = set()
        while pending:
            if (folder := pending.pop()) not in needed and not is_within(folder, "..") and folder[0] != "/":
                needed.add(folder)
                pending += self.dependencies(folder, is_own=False)
                # A core package loads its plugins by optional imports, so with those each package would need all.
                pending += [it for it, is_optional in self._imported_by_package(folder) if not is_optional]
        return needed

    def _imported_by(self, paths: Iterable[str]) -> set[tuple[str, bool]]:
        if not self.CAN_IMPORT_UNDECLARED or len(self._folders) < 2:
            return set()
        return {it for path in paths if path.endswith(self.SOURCES) for it in self._imported_by_file(path)}

    def _code_in(self, package: str) -> Iterator[str]:
        """Lazily, so that a repository with one package does not list its files for imports that it cannot have."""
        yield from self.code_of.get(package, ())

    def _read_imports(self, path: str) -> set[tuple[str, bool]]:
        text = (self._sources.read(path) or b"").decode("utf-8-sig", "replace")
        return set(self.imported(folder_of(path), text))

    @cached_property
    def code_of(self) -> dict[str, list[str]]:
        """The source files of each package, without its tests."""
        if not self.CAN_IMPORT_UNDECLARED:
            return {}
        code: dict[str, list[str]] = {}
        tests_of = cache(lambda owner: tuple(f"{join(owner, name)}/" for name in _TEST_FOLDERS))
        for path in self._sources.matching(tuple(f"*{ending}" for ending in self.SOURCES)):
            for owner in self.owners(folder_of(path)):
                if not path.startswith(tests_of(owner)):
                    code.setdefault(owner, []).append(path)
        return code

    @cached_property
    def _folders(self) -> frozenset[str]:
        found = self._sources.matching((self.MANIFEST,))
        return frozenset(folder_of(path) for path in found if path.rpartition("/")[2] == self.MANIFEST)

    def _owners(self, folder: str) -> Iterator[str]:
        """The nearest package. A manifest with no name may hold only settings, so the next one above it counts too."""
        for above in filter(self._folders.__contains__, upwards(folder)):
            yield above
            if self.name_of(self.manifest(above)):
                return

    def manifest(self, folder: str) -> dict[str, Any]:
        """Empty if there is none, or it is broken."""
        return (self._parse(folder) if folder in self._folders else None) or {}

    def _parse(self, folder: str) -> dict[str, Any] | None:
        if folder not in self._manifests:
            load = json.loads if self.MANIFEST.endswith(".json") else toml.loads
            try:
                text = (self._sources.read(join(folder, self.MANIFEST)) or b"").decode("utf-8-sig")
                self._manifests[folder] = table(load(text))
            except (ValueError, RecursionError):
                self._manifests[folder] = None
        return self._manifests[folder]

    def members(self, root: str, patterns: Sequence[str]) -> list[str]:
        return [it for it in self._folders if matches(it, root, patterns)]

    def named(self, name: str) -> list[str]:
        """The packages with this name, in any workspace."""
        return self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str | None, list[str]]:
        folders: dict[str | None, list[str]] = {}
        for folder in self._folders.difference(self._broken):
            folders.setdefault(self.name_of(self.manifest(folder)), []).append(folder)
        return folders

    @cached_property
    def _broken(self) -> list[str]:
        return sorted(folder for folder in self._folders if self._parse(folder) is None)
