"""`gates run --since`: which steps a change can affect."""

from collections.abc import Sequence

from gates._core import selected
from gates.process.git import git_records
from gates.workspace import Workspace
from gates.workspace.repo import WORKING_TREE
from gates.workspace.steps import Step


def affected(workspace: Workspace, steps: Sequence[Step], base: str) -> list[str]:
    """A step with no `paths` is affected by anything, and so is every step by a change of the config."""
    repo = workspace.repo
    changed = [
        *repo.changed_paths(WORKING_TREE, base),
        # The engine compares the content of regular files; git adds modes and symlinks.
        *git_records(repo.root, None, "diff", "--name-only", "--no-renames", "--no-ext-diff", base, "--"),
        *git_records(repo.root, None, "ls-files", "--others", "--exclude-standard"),
    ]
    files = repo.files(WORKING_TREE)
    known, names = [*files.paths(), *files.submodules(), *changed], []
    for step in steps:
        own = selected(step.paths, known)
        if step.paths and not own:
            raise workspace.config.fault(
                f"`paths` of {step.name} match no file, so it would never run; correct them",
                "steps",
                step.name,
                "paths",
            )
        is_affected = (
            not step.paths or workspace.config.file in changed or bool(selected(step.paths, changed))
        )
        if not is_affected and (sources := [path for path in own if path.endswith(".go")]):
            from gates.evidence.project.go_imports import depends_on

            is_affected = depends_on(repo, files, sources, changed)
        names += [step.name] * is_affected
    return names
