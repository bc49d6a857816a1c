"""Python projects, as in a uv workspace: packages of the repository by their name or their modules, and sources with a path."""

import re
import sys
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from gates.tools.discovery.tree import dig, join, strings, table, upwards
from gates.tools.packages.manifests import WithManifests

_NAME = re.compile(r"\s*([\w.-]*)")
# Parsing every file would take much longer, and a match inside a string only makes a step run more often.
_IMPORT = re.compile(r"(?m)^([ \t]*)(?:from[ \t]+([\w.]+)[ \t]+)?import\b[ \t]*(\([^()]*\)|(?:\\\r?\n|.)+)")
_IMPORTERS = ("import_module", "importorskip", "__import__")
_IMPORT_BY_NAME = re.compile(rf"""(?:{"|".join(_IMPORTERS)})\(\s*["']([\w.]+)""")
_DOTTED = re.compile(r"[\w.]+")
# Where a package keeps what can be imported.
_IMPORT_ROOTS = ("src", "python", "lib", ".")


def _normalised(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", "".join(_NAME.findall(requirement)[:1])).lower()


class Packages(WithManifests):
    MANIFEST = "pyproject.toml"
    SOURCES = (".py", ".pyi", ".pyx")
    SETTINGS = ("uv.lock", "uv.toml", ".python-version", "poetry.lock", "pdm.lock", "conftest.py", "pytest.*")
    TEST_FILES = ("test_*.py", "*_test.py")
    CAN_IMPORT_UNDECLARED = True

    def name_of(self, manifest: dict[str, Any]) -> str | None:
        name = dig(manifest, "project", "name") or dig(manifest, "tool", "poetry", "name")
        return _normalised(name) if isinstance(name, str) else None

    def dependencies(self, folder: str, *, is_own: bool) -> Iterator[str]:
        names = set(map(_normalised, _requirements(self.manifest(folder), is_own=is_own)))
        for name in names:
            yield from self.named(name)
        if not self.name_of(self.manifest(folder)):  # uv installs every member for a root that is no project
            yield from self.members(
                folder, strings(self.manifest(folder), "tool", "uv", "workspace", "members")
            )
        # The sources of a workspace's root hold for its members too.
        for above in upwards(folder):
            for name, sources in table(self.manifest(above), "tool", "uv", "sources").items():
                for source in sources if isinstance(sources, list) else [sources]:
                    if isinstance(path := dig(source, "path"), str) and _normalised(name) in names:
                        yield join(above, path)

    def imported(self, folder: str, text: str) -> Iterator[tuple[str, bool]]:
        for name, is_optional in set(_imported_names(text)):
            # The longest name decides, since packages can share a namespace.
            while name and name not in self._providers:
                name = name.rpartition(".")[0]
            if name and self._providers[name].isdisjoint(self.owners(folder)):
                yield from ((package, is_optional) for package in self._providers[name])

    @cached_property
    def _providers(self) -> dict[str, set[str]]:
        """For the dotted name of each module, the packages that have it."""
        providers: dict[str, set[str]] = {}
        for package, paths in self.code_of.items():
            roots = [f"{join(package, root)}/".removeprefix("./") for root in _IMPORT_ROOTS]
            for path, root in ((path, root) for path in paths for root in roots if path.startswith(root)):
                parts = path.removeprefix(root).rpartition(".")[0].removesuffix("/__init__").split("/")
                if parts[0] not in sys.stdlib_module_names:
                    providers.setdefault(".".join(parts), set()).add(package)
        return providers


def _imported_names(text: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is optional, as in a function or under `try`. `from a import b` gives `a.b`."""
    for indent, module, names in _IMPORT.findall(text):
        words = _DOTTED.findall(re.sub(r"#.*|\bas\s+\w+", "", names))
        for name in [f"{module}.{word}" for word in words or ["*"]] if module else words:
            yield name, bool(indent)
    if any(function in text for function in _IMPORTERS):
        yield from ((name, True) for name in _IMPORT_BY_NAME.findall(text))


def _requirements(manifest: dict[str, Any], *, is_own: bool) -> Iterator[str]:
    yield from strings(manifest, "project", "dependencies")
    yield from strings(manifest, "build-system", "requires")
    yield from table(manifest, "tool", "poetry", "dependencies")
    lists = [*table(manifest, "project", "optional-dependencies").values()]
    if is_own:
        lists += [
            *table(manifest, "dependency-groups").values(),
            dig(manifest, "tool", "uv", "dev-dependencies"),
        ]
        for group in table(manifest, "tool", "poetry", "group").values():
            yield from table(group, "dependencies")
    yield from (it for listed in lists for it in strings(listed))
