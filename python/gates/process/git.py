"""Runs the git program, for what the engine cannot read and for self-tests."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from gates.errors import GatesError
from gates.process.hook import REPOSITORY_VARIABLES

if TYPE_CHECKING:
    from subprocess import CompletedProcess

_LFS = ("git-lfs clean -- %f", "git-lfs filter-process", "git-lfs filter-process --skip")


def git(directory: Path, *arguments: str, environment: Mapping[str, str] | None = None) -> str | None:
    """What git printed, or None if it failed."""
    printed = git_output(directory, *arguments, environment=environment)
    return None if printed is None else os.fsdecode(printed).strip()


def git_or_refuse(directory: Path, *arguments: str) -> str:
    """For a question where no answer must not be taken for an empty one."""
    if (printed := git(directory, *arguments)) is None:
        raise GatesError(f"`git {arguments[0]}` fails in {directory}; run it there to see why")
    return printed


def git_output(
    directory: Path, *arguments: str, environment: Mapping[str, str] | None = None
) -> bytes | None:
    done = run_git(directory, *arguments, environment=environment)
    return done.stdout if done.returncode == 0 else None


def run_git(
    directory: Path, *arguments: str, environment: Mapping[str, str] | None = None, stdin: bytes = b""
) -> "CompletedProcess[bytes]":
    import subprocess

    try:
        return subprocess.run(
            ["git", *arguments], cwd=directory, env=environment, input=stdin, capture_output=True
        )
    except OSError as error:
        raise GatesError(f"cannot run git: {error.strerror}; install it, or put it on PATH") from error


def git_records(root: Path, env: Mapping[str, str] | None, *arguments: str) -> Iterator[str]:
    """What git lists with -z."""
    # Neither a lock on the index, nor a program that the repository's config names.
    listed = git_output(
        root,
        "--no-optional-locks",
        "-c",
        "core.fsmonitor=",
        arguments[0],
        "-z",
        *arguments[1:],
        environment=env,
    )
    if listed is None:
        raise GatesError(f"`git {arguments[0]}` fails in {root}; run it there to see why")
    return filter(None, os.fsdecode(listed).split("\0"))


def environment_without_filters(root: Path, env: Mapping[str, str] | None) -> Mapping[str, str] | None:
    """One in which git compares files without the filter programs that the repository's config names."""
    asked = (
        "config",
        "-z",
        "--show-scope",
        "--get-regexp",
        r"^(filter|lfs\.extension)\..+\.(clean|process)$",
    )
    fields = os.fsdecode(git_output(root, *asked, environment=env) or b"").split("\0")
    own = dict(
        entry.partition("\n")[::2]
        for scope, entry in zip(fields[::2], fields[1::2], strict=False)
        if scope in ("local", "worktree")
    )
    # Git LFS is the user's program, though actions/checkout sets it up in the repository's config.
    if all(command in _LFS for command in own.values()):
        return env
    drivers = {key.rpartition(".")[0] if key.startswith("filter.") else "filter.lfs" for key in own}
    blanked = [f"{driver}.{key}" for driver in sorted(drivers) for key in ("clean", "process", "required")]
    result = dict(os.environ if env is None else env)
    # Not with -c, which cannot spell a name that holds `=`.
    first = int(result.get("GIT_CONFIG_COUNT") or 0)
    for number, key in enumerate(blanked, first):
        result |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": ""}
    return result | {"GIT_CONFIG_COUNT": str(first + len(blanked))}


def environment_without_repository() -> dict[str, str]:
    """For our own git commands in another repository than that of a running hook. Config is kept."""
    return {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}


def leave_repository() -> None:
    """From here on, git finds its repository by its folder, and not by what a running hook was told."""
    for name in REPOSITORY_VARIABLES:
        os.environ.pop(name, None)


def isolated_environment() -> dict[str, str]:
    """One in which git heeds neither the user's config nor the repository of a running hook."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    people = {f"GIT_{role}_{part}": "gates" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    return {**inherited, **people, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
