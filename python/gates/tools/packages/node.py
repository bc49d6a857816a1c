"""npm, pnpm and Yarn: packages of the repository by their name, and `file:` and `link:` paths."""

import re
from collections.abc import Iterator
from typing import Any

from gates.tools.discovery.tree import join, table
from gates.tools.packages.manifests import WithManifests

# A package is built from its sources, so those who need it also need its development tools.
_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_PATH = re.compile(r"(?:file|link|portal):(.+)|(?:workspace:)?(\.\.?/.*)")
_ALIAS = re.compile(r"(?:workspace|npm):(@?[^@]+)")


class Packages(WithManifests):
    MANIFEST = "package.json"
    SOURCES = (
        ".js",
        ".jsx",
        ".mjs",
        ".cjs",
        ".ts",
        ".tsx",
        ".mts",
        ".cts",
        ".vue",
        ".svelte",
        ".astro",
        ".css",
        ".scss",
    )
    SETTINGS = (
        *("package-lock.json", "npm-shrinkwrap.json", ".npmrc", "tsconfig*.json"),
        *("pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", ".yarnrc.yml", "bun.lock"),
    )

    def name_of(self, manifest: dict[str, Any]) -> str | None:
        return name if isinstance(name := manifest.get("name"), str) else None

    def dependencies(self, folder: str, *, is_own: bool) -> Iterator[str]:
        for name, version in (it for kind in _KINDS for it in table(self.manifest(folder), kind).items()):
            yield from self.named(name)
            if path := _PATH.fullmatch(str(version)):
                yield join(folder, path[1] or path[2])
            elif alias := _ALIAS.match(str(version)):
                yield from self.named(alias[1])
