"""Starts the git program. `gates.workspace.git` is the only caller."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gates.errors import GatesError

if TYPE_CHECKING:
    from subprocess import CompletedProcess


def run_git(
    folder: Path,
    arguments: Sequence[str],
    env: Mapping[str, str] | None,
    stdin: bytes = b"",
    meanwhile: Callable[[], object] = lambda: None,
) -> "CompletedProcess[bytes]":
    """`meanwhile` is called while git works."""
    from subprocess import PIPE, CompletedProcess, Popen

    try:
        git = Popen(["git", *arguments], cwd=folder, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except OSError as error:
        raise GatesError(f"cannot run git: {error.strerror}; install it, or put it on PATH") from error
    with git:
        try:
            meanwhile()
            stdout, stderr = git.communicate(stdin)
        except BaseException:
            git.kill()
            raise
    return CompletedProcess(arguments, git.returncode, stdout, stderr)
