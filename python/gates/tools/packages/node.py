"""npm, pnpm and Yarn: packages of the repository by their name, `file:` and `link:` paths, and imports."""

import re
from collections.abc import Iterator
from typing import Any

from gates.tools.discovery.tree import is_within, join, table
from gates.tools.packages.manifests import WithManifests

# A package is built from its sources, so those who need it also need its development tools.
_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_PATH = re.compile(r"(?:file|link|portal):(.+)|(?:workspace:)?(\.\.?/.*)")
_ALIAS = re.compile(r"(?:workspace|npm):(@?[^@]+)")
# A pattern that starts with one fixed word is searched many times faster than one that starts with a choice.
_IMPORTS = [
    re.compile(rf"""{word}\s*(?:\(\s*)?["'`]([^"'`\s]+)["'`]""")
    for word in ("from", "import", r"require(?:\.resolve)?")
]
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

    def imported(self, folder: str, text: str) -> Iterator[tuple[str, bool]]:
        for name in {name for pattern in _IMPORTS for name in pattern.findall(text)}:
            if not name.startswith("."):
                packages = self.named(_PACKAGE.findall(name)[0])
            elif name.startswith("../") and not is_within(target := join(folder, name), ".."):
                # A shared file at the root does not make a package need all that the root needs.
                packages = [owner for owner in self.owners(target) if not is_within(folder, owner)]
            else:
                continue
            yield from ((package, False) for package in packages if package not in self.owners(folder))
