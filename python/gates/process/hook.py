"""What git tells a hook through the environment, and how that is kept from the programs that gates starts.

A test that runs `git add` in a scratch repository would otherwise write to the index that is being committed.
"""

import os
import select
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gates.errors import GatesError

# `git rev-parse --local-env-vars` lists all but the last two, which git sets for the hooks of a server.
REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
        "GIT_NAMESPACE",
        "GIT_QUARANTINE_PATH",
    }
)
# Git lists these too. Without any of the others they are no hook's: a CI job sets `safe.directory` this way.
_CONFIG_VARIABLES = frozenset({"GIT_CONFIG", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"})
# Tells a gates that a step starts which index is being committed. Git does not know this name.
_INDEX_FOR_GATES = "GATES_INDEX_FILE"
_INPUT_SECONDS = 1.0
_MAX_INPUT_CHUNKS = 1 << 13


def is_started_by_git() -> bool:
    return "GIT_PREFIX" in os.environ


def is_committing() -> bool:
    """Whether this is a hook of a commit or a merge, or a step of one."""
    return "GIT_INDEX_FILE" in os.environ or _INDEX_FOR_GATES in os.environ


def input_from_git() -> bytes | None:
    """What git wrote to the stdin of this hook, such as the refs of a push. None if it wrote nothing there."""
    with suppress(OSError):
        mode = os.fstat(0).st_mode
        if is_started_by_git() and (stat.S_ISFIFO(mode) or stat.S_ISREG(mode) or stat.S_ISSOCK(mode)):
            chunks = []
            # Git writes it all at once. Under an alias, stdin may be a pipe that stays open and silent.
            while select.select([0], [], [], _INPUT_SECONDS)[0] and (chunk := os.read(0, 1 << 16)):
                chunks.append(chunk)
                if len(chunks) > _MAX_INPUT_CHUNKS:
                    raise GatesError(
                        "this hook got far more on stdin than git would send; add `< /dev/null` to the command"
                    )
            return b"".join(chunks) or None
    return None


def is_below_a_push() -> bool:
    """Whether the nearest git above us is pushing. It tells where the refs do not reach us, but only on Linux."""
    from gates.process import family

    above = family.entry(os.getppid()) if is_started_by_git() and family.can_trace() else None
    while above and above.name != "git":
        above = family.entry(above.parent)
    return above is not None and "push" in family.command_line(above).split()


def push_of_pre_commit() -> tuple[str, str, str] | None:
    """pre-commit reads the refs of a push itself. It passes on one: its local name, its remote name, and the old id."""
    local, remote = os.environ.get("PRE_COMMIT_LOCAL_BRANCH"), os.environ.get("PRE_COMMIT_REMOTE_BRANCH")
    if local and remote and is_started_by_git() and is_pre_commit_without_a_commit():
        return local, remote, os.environ.get("PRE_COMMIT_FROM_REF", "")
    return None


def without_repository(env: Mapping[str, str]) -> dict[str, str]:
    """`env` for the user's own programs, in which git finds its repository by its folder."""
    if REPOSITORY_VARIABLES.isdisjoint(env):
        return dict(env)
    removed = REPOSITORY_VARIABLES | _CONFIG_VARIABLES
    return {name: value for name, value in env.items() if name not in removed}


def leave_repository() -> None:
    """From here on, git finds its repository by its folder, and not by what a running hook was told."""
    for name in REPOSITORY_VARIABLES:
        os.environ.pop(name, None)


def index_for_gates(root: Path, index: str | None = None) -> dict[str, str]:
    """What lets `gates check --staged` in a step judge the index of `git commit -a`, or the one given."""
    index = index or os.environ.get("GIT_INDEX_FILE")
    return {_INDEX_FOR_GATES: str(root / index)} if index else {}


def range_of_pre_commit() -> tuple[str, str] | None:
    """The two ends of what pre-commit is asked about by `--from-ref`, or before a push."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    return (start, end) if start and end and is_pre_commit_without_a_commit() else None


def is_pre_commit_without_a_commit() -> bool:
    """`pre-commit run --all-files`, `--from-ref` and pre-push run the same hooks as a commit, but stage nothing."""
    return os.environ.get("PRE_COMMIT") == "1" and not is_committing()
