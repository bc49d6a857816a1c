"""`gates run --since`: which steps a change can affect."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from gates._core import selected
from gates.languages.signs_of_tests import FAMILIES, holds_tests
from gates.runner.inputs import MANIFESTS, matches_nothing
from gates.runner.reach import Reach
from gates.tools.packages import Graph
from gates.tools.packages.sources import Sources, pattern
from gates.tools.runners import adapter_of
from gates.workspace import Workspace
from gates.workspace.checkout import Checkout
from gates.workspace.repo import INDEX, WORKING_TREE, Repo
from gates.workspace.steps import Step


def affected(workspace: Workspace, steps: Sequence[Step], base: str) -> list[str]:
    """A step with no `paths` is affected by anything, and so is every step by a change of the config."""
    repo = workspace.repo
    contents, changed = Checkout.read(repo.root).contents(), repo.touched_paths(base)
    reach, before, submodules = Reach(repo.root, contents), repo.files(base), repo.files(INDEX).submodules()
    # A package or module that was deleted or renamed is no longer in today's graph, and breaks those that needed it.
    may_have_lost = selected(MANIFESTS, changed) or not all(map(repo.has, selected(["*.py"], changed)))
    earlier = [Graph(Sources(before.matching, before.read))] if may_have_lost else []
    # Git names only the submodule, whatever has changed in it.
    changed += contents.matching([pattern(it) for it in submodules if it in changed])
    reached = set[str]()
    inputs: dict[str, Sequence[Sequence[str]]] = {}
    for step in steps:
        starts = [path.removeprefix("./").lstrip("/") for path in step.paths]
        entered = [pattern(it) for it in submodules if any(path.startswith(f"{it}/") for path in starts)]
        patterns = inputs[step.name] = [*reach.of(step, *earlier), entered] if step.paths else []
        if reached.intersection(step.needs) or any(selected(it, changed) for it in patterns):
            reached.add(step.name)
        if step.paths and not (entered or contents.matching(step.paths) or selected(step.paths, changed)):
            raise matches_nothing(step)
    if any(step.judges_the_tests for step in steps):
        reached.update(_that_could_run_stray_tests(repo, steps, inputs, changed))
    has_new_config = any(file in changed for file in workspace.config.files)
    return [it.name for it in steps if it.name in reached or not it.paths or has_new_config]


def _that_could_run_stray_tests(
    repo: Repo, steps: Sequence[Step], inputs: Mapping[str, Sequence[Sequence[str]]], changed: Sequence[str]
) -> Iterator[str]:
    """If a changed test is an input of no step, only a run of them all can show whether it runs."""
    read = repo.files(WORKING_TREE).read
    for family in set(FAMILIES.values()):
        testing = [step for step in steps if step.tests and family == adapter_of(step.tests).FAMILY]
        if testing and all(step.paths for step in testing):
            covered = {path for step in testing for it in inputs[step.name] for path in selected(it, changed)}
            strays = (it for it in set(changed) - covered if FAMILIES.get(PurePosixPath(it).suffix) == family)
            if any(holds_tests(path, read) for path in strays):
                yield from (step.name for step in testing)
