"""Runs the git program, for what the engine cannot read and for self-tests."""

import os
from collections.abc import Mapping
from pathlib import Path

from gates.errors import GatesError


def git(directory: Path, *arguments: str, environment: Mapping[str, str] | None = None) -> str | None:
    """What git printed, or None if it failed."""
    import subprocess

    try:
        done = subprocess.run(
            ["git", *arguments], cwd=directory, env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError as error:
        raise GatesError(f"cannot run git: {error.strerror}; install it, or put it on PATH") from error
    return os.fsdecode(done.stdout).strip() if done.returncode == 0 else None


def isolated_environment() -> dict[str, str]:
    """One in which git heeds neither the user's config nor the repository of a running hook."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    people = {f"GIT_{role}_{part}": "gates" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    return {**inherited, **people, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
