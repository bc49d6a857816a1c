"""npm, pnpm and Yarn: packages of the repository by their name, `file:` and `link:` paths, and imports."""

import re
from collections.abc import Iterator
from typing import Any

from gates.tools.discovery.tree import folder_of, is_within, join, table
from gates.tools.packages.manifests import WithManifests

# A package is built from its sources, so those who need it also need its development tools.
_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_PATH = re.compile(r"(?:file|link|portal):(.+)|(?:workspace:)?(\.\.?/.*)")
_ALIAS = re.compile(r"(?:workspace|npm):(@?[^@]+)")
_IMPORT = re.compile(r"""\b(?:from|import|require(?:\.resolve)?)\s*(?:\(\s*)?["'`]([^"'`\s]+)["'`]""")
_PACKAGE = re.compile(r"(?:@[^/]+/)?[^/]*")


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
    TEST_FILES = ("*.test.*", "*.spec.*")
    CAN_IMPORT_UNDECLARED = True

    def name_of(self, manifest: dict[str, Any]) -> str | None:
        return name if isinstance(name := manifest.get("name"), str) else None

    def dependencies(self, folder: str, *, is_own: bool) -> Iterator[str]:
        for name, version in (it for kind in _KINDS for it in table(self.manifest(folder), kind).items()):
            yield from self.named(name)
            if path := _PATH.fullmatch(str(version)):
                yield join(folder, path[1] or path[2])
            elif alias := _ALIAS.match(str(version)):
                yield from self.named(alias[1])

    def imported(self, path: str, text: str, *, is_own: bool) -> Iterator[str]:
        for name in set(_IMPORT.findall(text)):
            if not name.startswith("."):
                packages = self.named(_PACKAGE.findall(name)[0])
            elif not is_within(target := join(folder_of(path), name), ".."):
                # A shared file at the root does not make a package need all that the root needs.
                packages = [folder for folder in self.owners(target) if not is_within(path, folder)]
            else:
                continue
            yield from set(packages).difference(self.owners(folder_of(path)))
