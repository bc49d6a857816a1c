"""`gates run --since`: which steps a change can affect."""

from collections.abc import Sequence

from gates._core import selected
from gates.runner.inputs import MANIFESTS, matches_nothing
from gates.runner.reach import Reach
from gates.tools.packages import Graph
from gates.tools.packages.sources import Sources, pattern
from gates.workspace import Workspace
from gates.workspace.checkout import Checkout
from gates.workspace.repo import INDEX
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
    for step in steps:
        starts = [path.removeprefix("./").lstrip("/") for path in step.paths]
        entered = [pattern(it) for it in submodules if any(path.startswith(f"{it}/") for path in starts)]
        patterns = [*reach.of(step, *earlier), entered] if step.paths else []
        if reached.intersection(step.needs) or any(selected(it, changed) for it in patterns):
            reached.add(step.name)
        if step.paths and not (entered or contents.matching(step.paths) or selected(step.paths, changed)):
            raise matches_nothing(step)
    has_new_config = any(file in changed for file in workspace.config.files)
    return [it.name for it in steps if it.name in reached or not it.paths or has_new_config]
