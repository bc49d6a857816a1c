"""Follows pointers in one view of the repository. Each reader is imported on demand: start-up matters in a hook."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING

from gates.checks import registry
from gates.checks.rules.entries import Pointer
from gates.checks.rules.standing import RESOLVED, Standing, State, inert, missing, unchecked, untracked
from gates.evidence import syntax
from gates.workspace import Workspace, store
from gates.workspace.steps import Steps

if TYPE_CHECKING:
    from gates.evidence.project.just import Justfile
    from gates.evidence.project.make import Makefile
    from gates.evidence.project.workflows import Workflow
    from gates.evidence.syntax.tests import TestFile


def forge(setting: str, observed: Mapping[str, bool]) -> Standing:
    if setting not in observed:
        return Standing(State.ASSERTED, "it was not read back from the forge")
    return RESOLVED if observed[setting] else inert("the forge has it off")


class Resolver:
    def __init__(self, workspace: Workspace, view: str, observed: Mapping[str, bool]) -> None:
        self._workspace, self._view = workspace, view
        self.files = workspace.repo.files(view)
        self._tracked = frozenset(self.files.paths())
        # Many pointers lead into one file.
        self._tests_in = cache(self._read_tests)
        self._book = cache(self._read_book)
        self._workflow = cache(self._read_workflow)
        self._kinds: Mapping[str, Callable[[str], Standing]] = {
            "test": self._test,
            "hook": self._hook,
            "make": partial(self._recipe, "make"),
            "just": partial(self._recipe, "just"),
            "workflow": self._job,
            "gate": self._gate,
            "forge": partial(forge, observed=observed),
        }

    def follow(self, pointer: Pointer) -> Standing:
        return self._kinds[pointer.kind](pointer.target)

    def read(self, path: str) -> str | None:
        data = self.files.read(path)
        return None if data is None else store.decode(data, path)

    def _test(self, target: str) -> Standing:
        from gates.checks.rules import sources

        path, _, name = target.removeprefix("./").partition("::")
        if path not in self._tracked:
            return untracked(path)
        file = self._tests_in(path)
        return unchecked(f"{path}: {file}") if isinstance(file, str) else sources.test(name, path, file)

    def _read_tests(self, path: str) -> "TestFile | str":
        """Or why they cannot be read."""
        from gates.evidence.syntax import tests

        language, data = syntax.language_of(path), self.files.read(path)
        if language is None or language not in tests.LANGUAGES:
            return "only tests in Python, Rust and Go are read"
        try:
            return (
                "it is too large or absent"
                if data is None
                else tests.find(syntax.decode(data, language), language)
            )
        except syntax.UnparsedError as error:
            return str(error)

    def _hook(self, name: str) -> Standing:
        from gates.checks.rules import hooks

        return hooks.resolve(name.removeprefix("./"), self._tracked, self.read)

    def _recipe(self, tool: str, name: str) -> Standing:
        if (book := self._book(tool)) is None:
            return Standing(State.UNRESOLVED, f"the root has no {tool.title()}file")
        answer = book.has(name)
        if answer.answer == "review":
            return unchecked(f"{answer.path}:{answer.line or 1}: {answer.reason}")
        if answer.answer == "absent":
            return missing(f"{book.path} does not declare it", name, (it.name for it in book.targets()))
        return RESOLVED if answer.path in self._tracked else untracked(answer.path)

    def _read_book(self, tool: str) -> "Makefile | Justfile | None":
        from gates.evidence.project import just, make

        return (make.read if tool == "make" else just.read)(self._workspace.repo, self._view)

    def _job(self, target: str) -> Standing:
        from gates.checks.rules import sources
        from gates.evidence.project.workflows import is_workflow

        file, _, name = target.removeprefix("./").partition("::")
        path = file if "/" in file else f".github/workflows/{file}"
        if path not in self._tracked:
            return untracked(path)
        if not is_workflow(path):
            return inert(f"GitHub runs no workflow from {path}")
        if (workflow := self._workflow(path)) is None:
            return unchecked(f"{path} is too large or absent")
        if "workflow_call" in workflow.events and workflow.events.keys() <= {
            "workflow_call",
            "workflow_dispatch",
        }:
            others = filter(None, map(self._workflow, sorted(filter(is_workflow, self._tracked))))
            calls = (
                sources.job(key, it)
                for it in others
                for key, job in it.jobs.items()
                if job.uses == f"./{path}"
            )
            if RESOLVED not in calls and sources.job(name, workflow) == RESOLVED:
                return unchecked(f"no job of this repository is sure to call {path}")
        return sources.job(name, workflow)

    def _read_workflow(self, path: str) -> "Workflow | None":
        from gates.evidence.project.workflows import read_workflow

        return None if (text := self.read(path)) is None else read_workflow(text, path)

    def _gate(self, name: str) -> Standing:
        config = self._workspace.config
        steps = Steps.of(config).by_name
        if name not in steps and name not in registry.GATES:
            return missing("there is no such step or gate", name, [*steps, *registry.GATES])
        stepped = {key: str(it.action).split()[0] for key, it in steps.items() if it.kind == "gate"}
        gate = stepped.get(name) if name in steps else name
        if gate not in registry.GATES:
            return RESOLVED
        if gate not in stepped.values() and gate not in (
            it.name for it in registry.static_gates(self._workspace)
        ):
            return inert("neither `gates check` nor a step with `gate =` runs it")
        if all(config.table("severity").get(it.id, it.severity) == "off" for it in registry.load(gate).rules):
            return inert("[severity] turns all of its rules off")
        return RESOLVED
