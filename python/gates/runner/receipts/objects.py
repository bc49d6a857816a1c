"""Git's objects as another clone would see them."""

import os
from pathlib import Path

from gates.errors import GatesError
from gates.process.git import environment_without_repository, git


def environment(root: Path) -> dict[str, str]:
    # The variables of a running hook may be those of another checkout than `root`.
    inherited = environment_without_repository() if (root / ".git").exists() else dict(os.environ)
    # `git replace` would show other content under the id that is signed.
    return inherited | {"GIT_NO_REPLACE_OBJECTS": "1"}


def ask(root: Path, *arguments: str) -> str:
    answer = git(root, *arguments, environment=environment(root))
    if answer is None:
        raise GatesError(f"`git {' '.join(arguments)}` fails in {root}; run it there to see why")
    return answer


def find(root: Path, name: str) -> str | None:
    return git(root, "rev-parse", "-q", "--verify", "--end-of-options", name, environment=environment(root))


def tree_of(root: Path, commit: str) -> str:
    return ask(root, "rev-parse", f"{commit}^{{tree}}")


def shared_directory(root: Path) -> Path:
    """The git directory that all worktrees have in common."""
    return root / ask(root, "rev-parse", "--git-common-dir")
