"""Follows pointers in one view of the repository. Each reader is imported on demand: start-up matters in a hook."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from gates.api import Context
from gates.checks.rules.entries import Pointer
from gates.checks.rules.standing import RESOLVED, Standing, State, inert, missing, unchecked, untracked
from gates.languages import find_tests, tests
from gates.languages.source import UnparsedError, read_source
from gates.workspace import store
from gates.workspace.config import Config
from gates.workspace.steps import Steps

if TYPE_CHECKING:
    from gates.tools.just import Justfile
    from gates.tools.make import Makefile
    from gates.tools.workflows import Workflow


def forge(setting: str, observed: Mapping[str, bool]) -> Standing:
    if setting not in observed:
        return Standing(State.ASSERTED, "GitHub was not asked (see --remote), or did not say")
    return RESOLVED if observed[setting] else inert("that setting is off on GitHub")


class Resolver:
    def __init__(self, context: Context[Any, Any], config: Config, observed: Mapping[str, bool]) -> None:
        """`config` is that of the version under test, and `observed` says which settings the forge has on."""
        self._context, self._config, self.files = context, config, context.files
        self._tracked = frozenset(self.files.paths())
        # Many pointers lead into one file.
        self._tests_in = cache(self._read_tests)
        self._recipe_file = cache(self._read_recipe_file)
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
        if not tests.is_source(path):
            return unchecked(f"{path}: only tests in Python, Rust and Go are read")
        file, error = self._tests_in(path)
        if file is None or (error and all(it.name != name for it in file.tests)):
            return unchecked(f"{path}: {error}")
        return sources.test(name, path, file)

    def _read_tests(self, path: str) -> tuple[tests.TestFile | None, UnparsedError | None]:
        from gates.tools.runners.pytest.source import naming_for

        return read_source(
            path, self.files.read(path), partial(find_tests, naming=naming_for(path, self.files.read))
        )

    def _hook(self, name: str) -> Standing:
        from gates.checks.rules import hooks

        return hooks.resolve(name.removeprefix("./"), self._tracked, self.read)

    def _recipe(self, tool: str, name: str) -> Standing:
        if (file := self._recipe_file(tool)) is None:
            return Standing(State.UNRESOLVED, f"the root has no {tool.title()}file")
        answer = file.has(name)
        if answer.answer == "review":
            return unchecked(f"{answer.path}:{answer.line or 1}: {answer.reason}")
        if answer.answer == "absent":
            return missing(f"{file.path} does not declare it", name, (it.name for it in file.targets()))
        return RESOLVED if answer.path in self._tracked else untracked(answer.path)

    def _read_recipe_file(self, tool: str) -> "Makefile | Justfile | None":
        from gates.tools import just, make

        return (make.read if tool == "make" else just.read)(self._context.repo, self._context.scope.view)

    def _job(self, target: str) -> Standing:
        from gates.checks.rules import sources
        from gates.tools.workflows import is_workflow

        file, _, name = target.removeprefix("./").partition("::")
        path = file if "/" in file else f".github/workflows/{file}"
        if path not in self._tracked:
            return untracked(path)
        if not is_workflow(path):
            return inert(f"GitHub runs no workflow from {path}")
        if (workflow := self._workflow(path)) is None:
            return unchecked(f"{path} is too large, or missing from this clone")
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
        from gates.tools.workflows import read_workflow

        return None if (text := self.read(path)) is None else read_workflow(text, path)

    def _gate(self, name: str) -> Standing:
        config, gates = self._config, self._context.gates
        steps = Steps.of(config).by_name
        if name not in steps and name not in gates.names(config):
            return missing("there is no such step or gate", name, [*steps, *gates.names(config)])
        stepped = {key: str(it.action).split()[0] for key, it in steps.items() if it.kind == "gate"}
        gate = stepped.get(name) if name in steps else name
        if gate not in gates.names(config):
            return RESOLVED
        if gate not in stepped.values() and gate not in (it.name for it in gates.gates_of_check(config)):
            return inert("neither `gates check` nor a step with `gate =` runs it")
        if all(
            config.table("severity").get(it.id, it.severity) == "off"
            for it in gates.load(gate).rules
            if not it.id.endswith(("/unparsed", "/unused-pattern"))
        ):
            return inert("[severity] turns all of its rules off")
        return RESOLVED
