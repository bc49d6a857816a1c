"""Cargo: each workspace once, and each crate that belongs to none."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gates.languages.tests import RUST_ATTRIBUTE
from gates.tools.discovery.project import Project, Setup
from gates.tools.discovery.tree import (
    BrokenError,
    Tree,
    dig,
    folder_of,
    is_within,
    join,
    matches,
    strings,
    table,
    upwards,
)
from gates.workspace.graph import reachable

_MANIFEST = "Cargo.toml"
_TEST = rf"^\s*{RUST_ATTRIBUTE}".encode()
_DOCTEST = rb"^\s*//[/!] *```(rust)?\s*$|doc *= *include_str!"
_SOUNDS_UNSTABLE = re.compile(r"nightly|unstable|doc|bench|simd|speciali[sz]ation")
# The condition under which a crate uses a feature of the nightly compiler.
_ENABLES_UNSTABLE_RUST = re.compile(rb"#!\[cfg_attr\(([^\]]*?),\s*feature\(")


def find(tree: Tree) -> Iterator[Project]:
    crates = [folder_of(path) for path in tree.paths if path.rpartition("/")[2] == _MANIFEST]
    projects = [Project("cargo", path) for path in tree.manifests(r"Cargo\.toml")]
    members: dict[str, list[str]] = {}
    for project in projects:
        with project.reading():
            members[project.folder] = _members(tree, project.folder, crates)
    covered = {member for found in members.values() for member in found[1:]}
    tree.passed_over -= {join(it, _MANIFEST) for it in covered}
    for project in projects:
        if not project.gaps:
            if project.folder in covered:
                continue
            with project.reading():
                _describe(tree, project, members[project.folder], crates)
        yield project


def _manifest(tree: Tree, folder: str) -> dict[str, Any]:
    return tree.data(tree.first(folder, _MANIFEST))


def _is_excluded(crate: str, root: str, workspace: Any) -> bool:
    """As in Cargo, these are prefixes and not globs, and a listed member wins."""

    def is_under(key: str) -> bool:
        return any(is_within(crate, join(root, it)) for it in strings(workspace, key))

    return is_under("exclude") and not is_under("members")


def _members(tree: Tree, root: str, crates: list[str]) -> list[str]:
    """The root first. A path dependency inside a workspace is a member too."""
    workspace = _manifest(tree, root).get("workspace")
    if workspace is None:
        return [root]
    free = [it for it in crates if it != root and not _is_excluded(it, root, workspace)]
    found = [root, *(it for it in free if matches(it, root, strings(workspace, "members")))]
    for member in found:
        # A broken member is reported by itself.
        with suppress(BrokenError):
            for path in _path_dependencies(_manifest(tree, member), member, root, workspace):
                if path in free and path not in found and is_within(path, root):
                    found.append(path)
    return found


def _path_dependencies(cargo_toml: dict[str, Any], folder: str, root: str, workspace: Any) -> Iterator[str]:
    for scope in (cargo_toml, *table(cargo_toml, "target").values()):
        for kind in ("dependencies", "dev-dependencies", "build-dependencies"):
            for name, own in table(scope, kind).items():
                is_shared = dig(own, "workspace")
                path = dig(workspace, "dependencies", name, "path") if is_shared else dig(own, "path")
                if isinstance(path, str):
                    yield join(root if is_shared else folder, path)


def _obstacle(tree: Tree, folder: str) -> str | None:
    cargo_toml = _manifest(tree, folder)
    if dig(cargo_toml, "package", "metadata", "cargo-fuzz"):
        return "it holds fuzz targets"
    if "workspace" in cargo_toml:
        return None
    if "package" not in cargo_toml:
        return "it has neither [package] nor [workspace]"
    for parent in upwards(folder)[1:]:
        workspace = _manifest(tree, parent).get("workspace")
        if workspace is not None and not _is_excluded(folder, parent, workspace):
            return f"{join(parent, _MANIFEST)} neither lists nor excludes it, so cargo refuses to build it"
    return None


def _describe(tree: Tree, project: Project, members: list[str], crates: list[str]) -> None:
    folder = project.folder
    if why := _obstacle(tree, folder):
        project.untested = why
        return
    cargo_toml = _manifest(tree, folder)
    scope = ["--workspace"] if "workspace" in cargo_toml else []
    if tree.first(folder, "Cargo.lock"):
        scope.append("--locked")
    project.setup.append(Setup("rust", tree.nearest(folder, "rust-toolchain", "rust-toolchain.toml")))
    project.add("cargo-build", "build", ["cargo", "build", *scope], inputs=[])

    if source := tree.nearest(folder, "rustfmt.toml", ".rustfmt.toml") or tree.automated(rb"cargo fmt\b"):
        run = ["cargo", "fmt", *(["--all"] if "workspace" in cargo_toml else []), "--check"]
        project.add("cargo-fmt", "lint", run, source=source, requires=["cargo-fmt"], hook=True, inputs=[])
    has_lints = dig(cargo_toml, "lints", "clippy") or dig(cargo_toml, "workspace", "lints", "clippy")
    source = project.source if has_lints else tree.nearest(folder, "clippy.toml", ".clippy.toml")
    if source := source or tree.automated(rb"cargo clippy\b"):
        # Warnings fail only where the project says so: each release of clippy brings new ones.
        strict = ["--", "-D", "warnings"] if tree.automated(rb"cargo clippy\b.*-D ?warnings") else []
        run = ["cargo", "clippy", *scope, *strict]
        project.add("cargo-clippy", "lint", run, source=source, requires=["cargo-clippy"], inputs=[])

    config = tree.data(tree.first(folder, ".cargo/config.toml"))
    if "-none" in str(dig(config, "build", "target")):
        project.untested = "it builds for a target with no operating system"
        return
    sources = [path for member in members for path in tree.below(member, ".rs", without=crates)]
    has_tests = any(tree.mentions(path, _TEST) for path in sources)
    if has_tests or any("/tests/" in f"/{path}" or tree.mentions(path, _DOCTEST) for path in sources):
        run = ["cargo", "test", *scope, *(_features(tree, cargo_toml, sources) if tree.version > 1 else [])]
        project.add("cargo-test", "test", run, tests="cargo" if has_tests else None, inputs=[])
    else:
        project.untested = "none of its sources holds a test"


def _features(tree: Tree, cargo_toml: dict[str, Any], sources: list[str]) -> list[str]:
    """Tests behind a feature run only if it is on. These are the features that the project builds together."""
    declared = table(cargo_toml, "features")
    roots = b"\n".join(tree.read(path) or b"" for path in sources if path.endswith(("lib.rs", "main.rs")))
    unstable = " ".join(
        condition.decode(errors="replace") for condition in _ENABLES_UNSTABLE_RUST.findall(roots)
    )

    def needs_nightly(feature: str) -> bool:
        implied = reachable([feature], lambda name: strings(declared, name))
        return any(_SOUNDS_UNSTABLE.search(name) or f'"{name}"' in unstable for name in implied)

    if tree.automated(rb"cargo (test|nextest|llvm-cov)\b.*--all-features"):
        if not (any(map(needs_nightly, declared)) or "feature" in unstable):
            return ["--all-features"]
        features = list(declared)
    else:
        features = strings(cargo_toml, "package", "metadata", "docs", "rs", "features")
    stable = [name for name in features if name != "default" and not needs_nightly(name)]
    return ["--features", ",".join(stable)] if stable and "workspace" not in cargo_toml else []
