"""Python projects, as in a uv workspace: packages of the repository by their name, and sources with a path."""

import re
from collections.abc import Iterator
from typing import Any

from gates.tools.discovery.tree import dig, join, strings, table, upwards
from gates.tools.packages.manifests import WithManifests

_NAME = re.compile(r"\s*([\w.-]*)")


def _normalised(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", "".join(_NAME.findall(requirement)[:1])).lower()


class Packages(WithManifests):
    MANIFEST = "pyproject.toml"
    SOURCES = (".py", ".pyi", ".pyx")
    SETTINGS = ("uv.lock", "uv.toml", ".python-version", "poetry.lock", "pdm.lock", "conftest.py")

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
