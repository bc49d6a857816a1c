"""What the exceptions of [tests] and the local manifests say of a pin."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from gates._core import Files
from gates.evidence.syntax import Language, decode, language_of
from gates.evidence.testing import adapter_of, exceptions, manifest
from gates.evidence.testing.adapter import Case
from gates.workspace import Workspace, toml
from gates.workspace.pin_list import Named
from gates.workspace.repo import INDEX, WORKING_TREE

# Each language's runners, and what they put between a test's name and one of its cases.
_RUNNERS = {
    Language.PYTHON: (("pytest",), "["),
    Language.RUST: (("cargo", "nextest"), "::"),
    Language.GO: (("go",), "/"),
}


class Runs:
    def __init__(self, workspace: Workspace, view: str, files: Files) -> None:
        self._workspace, self._view, self._files = workspace, view, files

    @cached_property
    def _manifests(self) -> list[manifest.Manifest]:
        return manifest.local(self._workspace.repo.state) if self._view in (WORKING_TREE, INDEX) else []

    def excuses(self, test: Named) -> Iterator[tuple[str, str]]:
        config, language = self._workspace.config, language_of(test.path)
        declared = exceptions.declared(config)
        if language not in _RUNNERS or not (declared or self._manifests):
            return
        (runners, separator), cases = _RUNNERS[language], set(self._cases(test, language))
        ids = [adapter_of(runners[0]).full_id(it) for it in cases]
        for exception in declared:
            written = config.table("tests")["exceptions"][exception.name]["tests"]
            # A pattern may name only some of the test's cases.
            if any(
                exception.covers(it)
                or (language is Language.PYTHON and exception.covers(f"{it}[]"))
                or any(glob.startswith(it + separator) for glob in written)
                for it in ids
            ):
                yield f"[tests.exceptions.{exception.name}] covers it", "have a step run it, and narrow that"

        def holds(seen: frozenset[Case]) -> bool:
            return not cases.isdisjoint(seen) or any(
                it.unit == unit and it.name.startswith(name + separator)
                for unit, name in cases
                for it in seen
            )

        relevant = [it for it in self._manifests if it.runner in runners]
        skipping = [it.name for it in relevant if holds(it.skipped)]
        if skipping and not any(holds(it.executed) for it in relevant):
            yield (
                f"the last run of `{skipping[0]}` skipped it, and no run here executed it",
                f"remove what skips it, then run `{skipping[0]}` again",
            )

    def _cases(self, test: Named, language: Language) -> Iterator[Case]:
        """The ways in which its runner may name it."""
        path = PurePosixPath(test.path)
        if language is not Language.RUST:
            yield Case(str(path if language is Language.PYTHON else path.parent), test.name)
            return
        manifests = {it: data for it in path.parents if (data := self._files.read(str(it / "Cargo.toml")))}
        if not manifests:
            return
        folder = next(iter(manifests))
        package = _package_name(manifests[folder])
        for binary, modules in _binaries(package, path.relative_to(folder).with_suffix("").parts):
            for workspace in manifests:
                yield Case(str(workspace / binary), "::".join([*modules, test.name]))


def _package_name(data: bytes) -> str:
    try:
        return str(toml.loads(decode(data, None))["package"]["name"])
    except (ValueError, KeyError, TypeError):
        return ""


def _binaries(package: str, parts: tuple[str, ...]) -> list[tuple[str, list[str]]]:
    """By Cargo's default layout: the binaries that may hold a file, each with the file's module in it."""
    match [it for it in parts if it != "mod"]:
        case ["src", "bin", target, *rest]:
            binaries = [f"{package}::bin/{target}"]
        case ["tests", target, *rest]:
            binaries = [f"{package}::{target}"]
        case ["src", *rest]:
            binaries = [package, f"{package}::bin/{package}"]
        case _:
            return []
    return [(it, [] if rest in (["lib"], ["main"]) else rest) for it in binaries]
