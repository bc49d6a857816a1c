"""The tests that exist now, by asking each runner."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from gates._core import Files
from gates.errors import GatesError
from gates.process import hook
from gates.process.command import find_program
from gates.tools.runners import adapter_of
from gates.tools.runners.adapter import Case, Listed, Listing, Run, Suite, words_of
from gates.tools.runners.manifest import Manifest
from gates.tools.runners.recorder import scratch_folder
from gates.workspace import Workspace
from gates.workspace.repo import WORKING_TREE, Repo
from gates.workspace.steps import Step


class Source(NamedTuple):
    """A manifest, or a step that has left none: something that shows a runner at work in a folder."""

    runner: str
    cwd: str
    words: Sequence[str]
    env: Mapping[str, str]
    requires: Sequence[str]
    manifest: Manifest | None


@dataclass
class Inventory:
    # By a runner that stands for its family.
    tests: dict[str, dict[Case, Listed]] = field(default_factory=dict)
    # What the listings could not say. It has no tests.
    unlisted: Listing = field(default_factory=Listing)

    def add(self, runner: str, listing: Listing) -> None:
        family = adapter_of(runner).FAMILY
        runner = next((it for it in self.tests if family == adapter_of(it).FAMILY), runner)
        self.tests.setdefault(runner, {}).update((test.case, test) for test in listing.tests)
        self.unlisted.unchecked += listing.unchecked
        self.unlisted.notes += [note for note in listing.notes if note not in self.unlisted.notes]
        self.unlisted.seen |= listing.seen.union(test.path for test in listing.tests if test.path)
        self.unlisted.uncounted |= listing.uncounted
        self.unlisted.missing = self.unlisted.missing or listing.missing


def take(
    workspace: Workspace, files: Files, steps: Sequence[Step], manifests: Sequence[Manifest]
) -> Inventory:
    sources = []
    for step in steps:
        own: list[Manifest | None] = [it for it in manifests if it.is_step and it.name == step.name]
        sources += [
            Source(str(step.tests), step.cwd, step.words, step.env, step.requires, it) for it in own or [None]
        ]
    sources += [Source(it.runner, it.cwd, it.command, {}, (), it) for it in manifests if not it.is_step]
    suites: dict[tuple[str, str], list[Source]] = {}
    for source in sources:
        suites.setdefault((adapter_of(source.runner).FAMILY, os.path.normpath(source.cwd)), []).append(source)
    inventory = Inventory()
    for done, ((family, cwd), members) in enumerate(suites.items()):
        if workspace.on_progress:
            workspace.on_progress("listing tests", done, len(suites))
        listing = _list(workspace, files, cwd, members)
        # A suite further down has its own config, and knows its tests better.
        inner = tuple(
            f"{it}/"
            for other, it in suites
            if other == family and it != cwd and (cwd == "." or it.startswith(f"{cwd}/"))
        )
        unsure = {it.case for it in listing.tests if it.why or it.case.unit in listing.uncounted}
        listing.tests = [
            it for it in listing.tests if not (it.case in unsure and it.path and it.path.startswith(inner))
        ]
        listing.uncounted = {unit for unit in listing.uncounted if not unit.startswith(inner)}
        inventory.add(members[0].runner, listing)
    return inventory


def _list(workspace: Workspace, files: Files, cwd: str, sources: Sequence[Source]) -> Listing:
    root, first = workspace.repo.root, sources[0]
    folder, inherited = root / cwd, hook.without_repository(os.environ)
    env = {**inherited, **first.env}
    if not folder.is_dir() or not folder.resolve().is_relative_to(root.resolve()):
        raise GatesError(
            f"tests were run in {cwd}, which is not a folder of this repository; correct the step's `cwd`, or delete its manifest"
        )
    if missing := [tool for tool in first.requires if not find_program(tool, env, folder)]:
        return Listing(
            missing=f"the {first.runner} tests cannot be listed without {', '.join(missing)}; install it"
        )
    launchers = workspace.config.table("tests").get("list", {})
    launcher = next((words_of(launchers[it.runner]) for it in sources if it.runner in launchers), None)
    runs = [
        Run(
            words_of(it.words[0]) if len(it.words) == 1 else it.words,
            {**inherited, **it.env},
            it.manifest.mentioned if it.manifest else frozenset(),
            it.manifest.starts if it.manifest else (),
        )
        for it in sources
    ]
    units = frozenset(case.unit for it in sources if it.manifest for case in it.manifest.executed)
    with scratch_folder() as scratch:
        suite = Suite(root, folder, env, files, scratch, [it.command for it in runs], launcher, units, runs)
        return adapter_of(first.runner).list_tests(suite)


def add_those_of_other_jobs(inventory: Inventory, runs: Sequence[Manifest], repo: Repo, files: Files) -> None:
    """A test may be defined only under another version or system, so that no listing here holds it. It is not deleted."""

    @cache
    def changed_since(commit: str | None) -> frozenset[str] | None:
        return repo.changed_paths(WORKING_TREE, commit) if commit and repo.find_commit(commit) else None

    def is_as_it_was(run: Manifest, unit: str) -> bool:
        """A unit that is no file is a Rust binary."""
        if (since := changed_since(run.head)) is None:
            return False
        return not any(
            path == unit or (path.endswith(".rs") and not unit.endswith(".py"))
            for path in (*since, *run.edited)
        )

    for runner, listed in inventory.tests.items():
        adapter = adapter_of(runner)
        is_python, functions = (
            adapter.FAMILY == "pytest",
            {Case(unit, name.partition("[")[0]) for unit, name in listed},
        )
        for run in (it for it in runs if adapter_of(it.runner).FAMILY == adapter.FAMILY):
            # Cargo's runs also skip the doctests that are owed no run.
            for case in sorted((run.mentioned if is_python else run.executed) - listed.keys()):
                if adapter.FAMILY not in ("pytest", "rust") or not case.name:
                    continue
                function = case._replace(name=case.name.partition("[")[0])
                is_still_written = is_python and function not in functions and _defines(files, function)
                if is_still_written or is_as_it_was(run, case.unit):
                    listed[case] = Listed(case, case.unit if files.blob_id(case.unit) else None)


def _defines(files: Files, function: Case) -> bool:
    """Under an `if`, say, or in a file that is skipped at import here."""
    name = re.escape(function.name.rpartition("::")[2])
    text = (files.read(function.unit) or b"").decode(errors="replace")
    classes = (re.search(rf"\bclass {re.escape(it)}\b", text) for it in function.name.split("::")[:-1])
    return bool(re.search(rf"(?m)^\s*(async )?def {name}\b", text)) and all(classes)
