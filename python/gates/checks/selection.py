"""Which tracked files a gate reads: those of its scope, narrowed by `include` and `exclude` in its table."""

from collections.abc import Callable
from typing import NamedTuple

from gates._core import Files, selected
from gates.checks.gate import Scope
from gates.errors import GatesError
from gates.workspace import Workspace
from gates.workspace.repo import INDEX, WORKING_TREE, is_under
from gates.workspace.schema import PATTERNS

SETTINGS = {"include": PATTERNS, "exclude": PATTERNS}


class Selection(NamedTuple):
    files: Files
    paths: list[str]
    # How many files the config left out.
    excluded: int


def select(workspace: Workspace, scope: Scope, gate: str, is_relevant: Callable[[str], bool]) -> Selection:
    files, settings = workspace.repo.files(scope.view), workspace.config.table(gate)
    tracked = files.paths()
    for asked in scope.paths:
        if not any(is_under(path, asked) for path in tracked):
            raise GatesError(f"{asked} matches no tracked file; check the spelling, or `git add` it")
    included = selected(settings["include"], tracked) if settings.get("include") else tracked
    if tracked and not included and scope.view in (WORKING_TREE, INDEX):
        raise workspace.config.fault(
            f"`include` in [{gate}] matches no tracked file; correct its patterns", gate, "include"
        )
    kept = set(included).difference(selected(settings.get("exclude", ()), included))
    relevant = [path for path in tracked if is_relevant(path) and is_in(scope, path)]
    paths = [path for path in relevant if path in kept]
    return Selection(files, paths, len(relevant) - len(paths))


def is_in(scope: Scope, path: str) -> bool:
    return not scope.paths or any(is_under(path, asked) for asked in scope.paths)
