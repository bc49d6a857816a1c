"""Which Rust tests exist. cargo builds them, and the shim asks each binary in place of running it."""

import json
import os
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple

from gates.errors import GatesError
from gates.process.capture import capture
from gates.process.command import Command
from gates.tools.runners.adapter import Case, Listed, Listing, Suite, commands_in, options
from gates.tools.runners.cargo import libtest, source
from gates.tools.runners.cargo.source import Function
from gates.wording import count, some

_NOTES = {
    "doctest-not-runnable": "these doctests are marked `no_run` or `ignore`, so they need not run",
    "own-harness": "these targets have `harness = false`, so their tests cannot be listed",
    "not-compiled": "these tests are not compiled here, perhaps because they are for another platform or feature",
    "not-built": "these builds fail, so their tests are not listed",
    "feature-not-built": "these features do not build by themselves, so their tests are not listed",
    "other-workspace": "these packages are not checked, since no step tests their workspace",
}


def list_tests(suite: Suite) -> Listing:
    listing, unchecked = Listing(), defaultdict[str, list[str]](list)
    members: set[Path] = set()
    for metadata in _workspaces(suite):
        workspace = _Workspace(suite, metadata, unchecked)
        listing.tests += workspace.tests()
        members |= {workspace.folder, *workspace.packages}
    for manifest in (suite.root / it for it in suite.files.paths() if Path(it).name == "Cargo.toml"):
        if manifest.is_relative_to(suite.cwd) and manifest.parent.resolve() not in members:
            unchecked["other-workspace"].append(manifest.relative_to(suite.root).as_posix())
    listing.seen.update(
        it for it in suite.files.matching(["*.rs"]) if (suite.root / it).is_relative_to(suite.cwd)
    )
    for reason, names in unchecked.items():
        listing.unchecked[reason] = len(names)
        listing.notes.append(f"{_NOTES[reason]}: {some(sorted(names))}")
    return listing


def _workspaces(suite: Suite) -> Iterator[dict[str, Any]]:
    """That of the folder, those that the commands name, and those below it in which some test was executed."""
    folders = (
        [suite.cwd] if any((it / "Cargo.toml").is_file() for it in (suite.cwd, *suite.cwd.parents)) else []
    )
    for words in [suite.launcher] if suite.launcher else suite.commands:
        for option, value in pairwise(part for word in words for part in word.split("=", 1)):
            if option == "--manifest-path" and (suite.cwd / value).is_file():
                folders.append((suite.cwd / value).parent)
    ran_in = {suite.root / unit.partition("::")[0].rpartition("/")[0] for unit in suite.executed_units}
    ran_in = {it for it in ran_in if (it / "Cargo.toml").is_file()}
    folders += sorted(it for it in ran_in if it.is_relative_to(suite.cwd) or not folders)
    seen = set()
    for folder in dict.fromkeys(folders or [suite.cwd]):
        argv = [*attempts(suite)[0].cargo, "metadata", "--no-deps", "--format-version=1"]
        done = capture(
            Command(
                [*argv, f"--manifest-path={folder / 'Cargo.toml'}"] if folder != suite.cwd else argv,
                suite.env,
                suite.cwd,
            )
        )
        if not done.ending.succeeded:
            raise _refusal(argv, done.complaint())
        if (metadata := json.loads(done.stdout))["workspace_root"] not in seen:
            seen.add(metadata["workspace_root"])
            yield metadata


def _refusal(argv: Sequence[str], why: str) -> GatesError:
    return GatesError(
        f"`{shlex.join(argv)}` cannot list the tests: {why}. Mend that, "
        'or say how they are built, as in [tests.list] cargo = "cargo test --features full"'
    )


class _Workspace:
    def __init__(self, suite: Suite, metadata: dict[str, Any], unchecked: dict[str, list[str]]) -> None:
        self.suite, self.metadata, self.unchecked = suite, metadata, unchecked
        self.folder = Path(metadata["workspace_root"]).resolve()
        self.packages = {Path(it["manifest_path"]).parent.resolve(): it for it in metadata["packages"]}

    def path(self, file: str | Path) -> str:
        return os.path.relpath(self.folder / file, self.suite.root.resolve())

    def tests(self) -> list[Listed]:
        lock = self.folder / "Cargo.lock"
        had_lock = lock.exists()
        try:
            binaries = self._binaries(["--locked"] if had_lock else [])
        finally:
            if not had_lock:
                lock.unlink(missing_ok=True)
        sources = self._sources()
        functions = {
            path: list(source.tests_in(path, text))
            for files in sources.values()
            for path, text in files.items()
        }
        tests: dict[Case, Listed] = {}
        read, placed, left_out = set(), set(), set()
        for seen in binaries:
            if "doctests" in seen:
                for test, kind in self._doctests(seen):
                    if kind == "run":
                        tests.setdefault(test.case, test)
                    else:
                        left_out.add(("doctest-not-runnable", " ".join(test.case)))
                continue
            read.update(files := [self.path(it) for it in seen["sources"]])
            if not seen["is_libtest"]:
                left_out.add(("own-harness", seen["unit"]))
            for test, function in _placed(seen, files, functions):
                tests.setdefault(test.case, test)
                placed.add(function)
        for reason, name in left_out:
            self.unchecked[reason].append(name)
        return [*tests.values(), *self._strays(sources, functions, read, placed)]

    def _binaries(self, options: list[str]) -> list[dict[str, Any]]:
        has_features = any(it["features"] for it in self.packages.values())
        found, failures = [], []
        for attempt in attempts(self.suite, all_features=has_features):
            try:
                found += self._build(attempt, options)
            except GatesError as error:
                failures.append((attempt, error))
        if failures and not found:
            raise failures[-1][1]
        for attempt, _ in failures:
            if ("--all-features",) in attempt.options and not self.suite.launcher:
                found += self._feature_by_feature(attempt.keeping(*_BUILD), options)
            else:
                self.unchecked["not-built"].append(f"`{shlex.join(attempt.argv)}`")
        return found

    def _feature_by_feature(self, plain: "Attempt", options: list[str]) -> Iterator[dict[str, Any]]:
        """For features that cannot all be built together. One may exclude a default feature too."""
        for package in self.packages.values():
            for feature in sorted(package["features"].keys() - {"default"}):
                chosen = (("--package", package["name"]), ("--features", feature))
                for defaults in ((), (("--no-default-features",),))[: 1 + ("default" in package["features"])]:
                    with suppress(GatesError):
                        yield from self._build(
                            plain._replace(options=(*plain.options, *chosen, *defaults)), options
                        )
                        break
                else:
                    self.unchecked["feature-not-built"].append(f"{package['name']}/{feature}")

    def _build(self, attempt: "Attempt", options: list[str]) -> list[dict[str, Any]]:
        argv = [*attempt.argv, *(it for it in options if it not in attempt.argv)]
        try:
            found = self._ask([*argv, "--tests", "--examples"])
        except GatesError:
            if not any(it["kind"] == ["example"] for one in self.packages.values() for it in one["targets"]):
                raise
            found = self._ask([*argv, "--tests"])
        # `--doc` overrides `doctest = false`.
        documented = {
            libtest.unit_of(self.suite.root, self.folder, f"{it['name']}::doc/lib")
            for it in self.packages.values()
            if any(target["doctest"] for target in it["targets"]) and attempt.covers(it["name"])
        }
        if documented:
            found += [it for it in self._ask([*argv, "--doc"]) if it["unit"] in documented]
        if silent := [it["unit"] for it in found if it.get("selected", []) is None]:
            raise _refusal(
                argv,
                f"{count(len(silent), 'test binary', 'test binaries')} did not answer `--list`: {some(silent)}",
            )
        return found

    def _ask(self, argv: list[str]) -> list[dict[str, Any]]:
        scratch, env = Path(mkdtemp(dir=self.suite.scratch)), dict(self.suite.env)
        if not Path(self.metadata["target_directory"]).exists():
            env["CARGO_TARGET_DIR"] = str(self.suite.scratch / "target")
        # A launcher's paths start from the suite's folder.
        is_inside = self.suite.cwd.resolve().is_relative_to(self.folder)
        cwd = self.suite.cwd if is_inside or self.suite.launcher else self.folder
        where = [f"--manifest-path={self.folder / 'Cargo.toml'}"]
        # For a target that gates did not foresee, so that cargo never starts a binary itself.
        fallback = f"--config=target.'cfg(all())'.runner='{scratch}/runner unknown'"
        done = capture(libtest.shimmed(Command([*argv, *where, fallback], env, cwd), scratch, lists=True))
        if not done.ending.succeeded:
            raise _refusal(argv, done.complaint())
        return [seen for seen, _ in libtest.notes_in(scratch, self.suite.root)]

    def _doctests(self, seen: dict[str, Any]) -> Iterator[tuple[Listed, str]]:
        for name, stable in libtest.stable_names(seen["doctests"], seen["workspace"]).items():
            if match := libtest.DOCTEST.fullmatch(name):
                test = Listed(Case(seen["unit"], stable), self.path(match["file"]), int(match["line"]))
                yield test, seen["doctests"][name]

    def _sources(self) -> dict[str, dict[str, str]]:
        """The Rust files and the manifest of each package, by its folder."""
        paths = self.suite.files.paths()
        owners = {Path(it).parent for it in paths if Path(it).name == "Cargo.toml"}
        sources: dict[str, dict[str, str]] = {self.path(it): {} for it in self.packages}
        for path in (it for it in paths if it.endswith((".rs", "Cargo.toml"))):
            owner = next((str(it) for it in Path(path).parents if it in owners), "")
            if owner in sources and (data := self.suite.files.read(path)) is not None:
                sources[owner][path] = data.decode("utf-8-sig", "replace")
        return sources

    def _strays(
        self,
        sources: dict[str, dict[str, str]],
        functions: dict[str, list[Function]],
        read: set[str],
        placed: set[Function | None],
    ) -> Iterator[Listed]:
        roots = {self.path(it["src_path"]) for one in self.packages.values() for it in one["targets"]}
        for folder, files in sources.items():
            package = {os.path.relpath(path, folder): text for path, text in files.items()}
            for path in files:
                if not (missed := [it for it in functions[path] if it not in placed]):
                    continue
                if (
                    path in read
                    or path in roots
                    or not source.is_stray(os.path.relpath(path, folder), package)
                ):
                    self.unchecked["not-compiled"] += [f"{path}:{it.line}" for it in missed]
                    continue
                for it in missed:
                    name = "::".join([*it.modules, it.name])
                    yield Listed(Case(path, name), path, it.line, "no target includes its file")


def _placed(
    seen: dict[str, Any], files: list[str], functions: dict[str, list[Function]]
) -> Iterator[tuple[Listed, Function | None]]:
    by_name = defaultdict(list)
    for function in (it for file in dict.fromkeys(files) for it in functions.get(file, ())):
        by_name[function.name].append(function)
    ignored, crate_root = set(seen.get("ignored") or ()), next(iter(files), None)
    for name in seen.get("selected", ()):
        found = source.definition_of(name, by_name, crate_root or "")
        path, line = (found.path, found.line) if found else (crate_root, 1)
        yield (
            Listed(Case(seen["unit"], name), path, line, "it is `#[ignore]`d" if name in ignored else None),
            found,
        )


_FEATURES = ("--features", "-F", "--all-features", "--no-default-features")
_BUILD = ("--release", "-r", "--target", "--target-dir", "--profile", "--offline")
_HAS_VALUE = (
    "--features",
    "-F",
    "--target",
    "--target-dir",
    "--profile",
    "--cargo-profile",
    "--manifest-path",
)
# The listing chooses the targets and the workspace.
_CHOSEN = ("--all-targets", "--tests", "--examples", "--doc", "--workspace", "--all", "--manifest-path")


class Attempt(NamedTuple):
    # The words up to the subcommand.
    cargo: tuple[str, ...]
    options: tuple[tuple[str, ...], ...] = ()

    @property
    def argv(self) -> list[str]:
        words = [word for option in self.options for word in option]
        return [*self.cargo, "test", *(["--workspace"] if self.covers("") else []), *words]

    def covers(self, package: str) -> bool:
        chosen = [it[-1] for it in self.options if it[0] == "--package" and it[1:]]
        return not chosen or package in chosen

    def keeping(self, *names: str) -> "Attempt":
        return self._replace(options=tuple(it for it in self.options if it[0] in names))


def _parsed(words: Sequence[str]) -> Attempt:
    at = next((n for n, word in enumerate(words) if word in ("test", "t", "nextest")), len(words))
    by_nextest, kept = "nextest" in words[at : at + 1], list[tuple[str, ...]]()
    for option in options(words[at + 1 + by_nextest :], _HAS_VALUE):
        if option[0] == "--cargo-profile":
            kept.append(("--profile", *option[1:]))
        elif option[0] not in _CHOSEN and not (by_nextest and option[0] == "--profile"):
            kept.append(option)
    return Attempt(tuple(words[:at]), tuple(kept))


def _of_steps(commands: Sequence[Sequence[str]]) -> Iterator[Attempt]:
    for words in (it for step in commands for it in commands_in(step)):
        for at in (n for n, word in enumerate(words) if Path(word).name == "cargo"):
            attempt = _parsed(["cargo", *words[at + 1 :]])
            if all(word.startswith("+") for word in attempt.cargo[1:]):
                yield attempt.keeping(*_FEATURES, *_BUILD)


def attempts(suite: Suite, *, all_features: bool = False) -> list[Attempt]:
    """Their tests add up, since turning a feature on can also take a test away."""
    if suite.launcher:
        return [_parsed(suite.launcher)]
    found = list(_of_steps(suite.commands)) or [Attempt(("cargo",))]
    if all_features:
        widest = found[0].keeping(*_BUILD)
        found.insert(0, widest._replace(options=(*widest.options, ("--all-features",))))
    return list(dict.fromkeys(found))
