"""Cargo: path dependencies, those inherited from the workspace, and patches."""

from collections.abc import Iterator
from typing import Any

from gates.tools.discovery.tree import dig, join, table, upwards
from gates.tools.packages.manifests import WithManifests


class Packages(WithManifests):
    MANIFEST = "Cargo.toml"
    SOURCES = (".rs",)
    SETTINGS = ("Cargo.lock", "rust-toolchain", "rust-toolchain.toml", ".cargo/config", ".cargo/config.toml")
    TEST_FILES = ("**/tests/*.rs", "**/benches/*.rs", "**/examples/*.rs", "main.rs")

    def name_of(self, manifest: dict[str, Any]) -> str | None:
        return name if isinstance(name := dig(manifest, "package", "name"), str) else None

    def dependencies(self, folder: str, *, is_own: bool) -> Iterator[str]:
        manifest = self.manifest(folder)
        named_root = dig(manifest, "package", "workspace")
        roots = [join(folder, named_root)] if isinstance(named_root, str) else upwards(folder)
        kinds = ("dependencies", "build-dependencies", *(["dev-dependencies"] if is_own else []))
        kinds += tuple(kind.replace("-", "_") for kind in kinds[1:])
        scopes = (manifest, *table(manifest, "target").values())
        declared = [(folder, it) for scope in scopes for kind in kinds for it in table(scope, kind).items()]
        inherited = [name for _, (name, entry) in declared if dig(entry, "workspace")]
        for root in roots:
            shared = table(self.manifest(root), "workspace", "dependencies")
            declared += [(root, (name, shared.get(name))) for name in inherited]
            # A patch also reaches what a crate from the registry depends on.
            patches = [*table(self.manifest(root), "patch").values(), table(self.manifest(root), "replace")]
            declared += [(root, it) for patch in patches for it in table(patch).items()]
        for base, (_, entry) in declared:
            if isinstance(path := dig(entry, "path"), str):
                yield join(base, path)
