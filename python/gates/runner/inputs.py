"""The inputs of each step, as one hash: its table in the config, the steps that it needs, and its files."""

import json
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from gates._core import Contents, __version__, selected
from gates.errors import GatesError
from gates.workspace import Workspace
from gates.workspace.checkout import Checkout
from gates.workspace.steps import Step

if TYPE_CHECKING:
    from gates.runner.reach import Reach

# A change in one of these can change the package graph anywhere.
MANIFESTS = ("pyproject.toml", "Cargo.toml", "package.json", "go.mod", "go.work")


def matches_nothing(step: Step) -> GatesError:
    return step.fault(
        f"`paths` of {step.name} match no file, so no change would make it run; correct them", "paths"
    )


class Input(NamedTuple):
    hash: str
    # Its files, as lists of patterns. None stands for the whole tree and HEAD.
    patterns: Sequence[Sequence[str]] | None = None
    # A digest of all the manifests from which those were worked out.
    manifests: str | None = None


class Inputs:
    def __init__(
        self,
        workspace: Workspace,
        steps: Mapping[str, Step],
        checkout: Checkout,
        earlier: Mapping[str, Input],
    ) -> None:
        """`steps` come after those that they need. `earlier` spares reading the package graph for what has not changed."""
        self._workspace, self._steps, self._checkout = workspace, steps, checkout
        self._digest = cache(lambda patterns: self._contents.digest(patterns))
        self.of: dict[str, Input] = {}
        for name, step in steps.items():
            self.of[name] = self._input(step, earlier.get(name))

    def has_files(self, step: Step) -> bool:
        return self._digest(tuple(step.paths)) is not None

    def touched_by(self, paths: Sequence[str]) -> set[str]:
        """The steps that have one of these files among their inputs."""
        touched = set[str]()
        for name, step in self._steps.items() if paths else ():
            patterns = self.of[name].patterns
            if (
                patterns is None
                or touched.intersection(step.needs)
                or any(selected(it, paths) for it in patterns)
            ):
                touched.add(name)
        return touched

    def _input(self, step: Step, earlier: Input | None) -> Input:
        if not (step.paths and self.has_files(step)):
            return Input(self._hash(step, self._whole_tree))
        manifests = str(self._digest(MANIFESTS))
        # The graph is read from the manifests and from the step's own inputs, so it is the same if they are.
        known = earlier.patterns if earlier and earlier.manifests == manifests else None
        if earlier and known and self._hash_of_files(step, known) == earlier.hash:
            return earlier
        patterns = self._reach.of(step)
        return Input(self._hash_of_files(step, patterns), patterns, manifests)

    def _hash_of_files(self, step: Step, patterns: Sequence[Sequence[str]]) -> str:
        # A gate and a baseline follow other tables of the config too.
        config = self._config if step.kind == "gate" or step.sarif or step.container else None
        return self._hash(step, [config, *(self._digest(tuple(it)) for it in patterns)])

    def _hash(self, step: Step, files: object) -> str:
        needs = [self.of[name].hash for name in step.needs]
        index = self._index if step.reads_the_index else None
        table = step._asdict() | {"config": None}
        return sha256(json.dumps([__version__, table, needs, files, index]).encode()).hexdigest()

    @cached_property
    def _whole_tree(self) -> list[str | None]:
        return [self._checkout.head, self._checkout.content, self._config]

    @cached_property
    def _config(self) -> str:
        """As it was read, even if git ignores it."""
        return sha256("".join(part.text for part in self._workspace.config.parts).encode()).hexdigest()

    @cached_property
    def _index(self) -> list[str | None]:
        return [self._checkout.head, sha256(self._checkout.index_entries).hexdigest()]

    @cached_property
    def _contents(self) -> Contents:
        return self._checkout.contents()

    @cached_property
    def _reach(self) -> "Reach":
        from gates.runner.reach import Reach

        return Reach(self._checkout.root, self._contents)
