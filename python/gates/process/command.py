"""What to run, and how it ended."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

DEFAULT_TIMEOUT = 30 * 60.0
DEFAULT_GRACE = 5.0

# The exit codes of timeout(1).
TIMED_OUT = 124
OWN_FAILURE = 125
NOT_RUNNABLE = 126
NOT_FOUND = 127
# A gate that examined nothing exits with 0. With this variable it exits with a code that `gates run` can tell from a pass.
AS_A_STEP = "GATES_AS_A_STEP"
NOTHING_EXAMINED = 3
# For a gate that is a step of `gates run --since`: the commit since which a file counts as touched.
TOUCHED_SINCE = "GATES_TOUCHED_SINCE"
# In a throw-away checkout: the folder that must stay on PYTHONPATH, so that editable installs lead there.
PYTHON_SITE = "GATES_PYTHON_SITE"


class Command(NamedTuple):
    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: Path | None = None
    # In seconds; 0 means none.
    timeout: float = DEFAULT_TIMEOUT
    allow_survivors: bool = False
    reads_stdin: bool = False
    # What it reads in place of our own stdin.
    stdin: bytes | None = None


class Process(NamedTuple):
    pid: int
    command: str


class Ending(NamedTuple):
    # As a shell gives it: 128+N for signal N.
    exit_code: int
    seconds: float
    timed_out: bool = False
    # Why the exit code is ours and not the command's.
    failure: str | None = None
    killed: Sequence[Process] = ()
    # Survivors that were allowed to stay, and those that outlasted KILL.
    spared: Sequence[Process] = ()
    unkillable: Sequence[Process] = ()

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and not self.timed_out


def as_argv(command: str | Sequence[str]) -> list[str]:
    """A string goes to the shell, which stops at the first failure, in a pipeline too."""
    if not isinstance(command, str):
        return list(command)
    if bash := _bash_on(os.environ.get("PATH", os.defpath)):
        return [bash, "-e", "-o", "pipefail", "-c", command]
    return ["/bin/sh", "-e", "-c", f"if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi; {command}"]


@cache
def _bash_on(path: str) -> str | None:
    return find_program("bash", {"PATH": path})


def find_program(name: str, env: Mapping[str, str], cwd: Path = Path()) -> str | None:
    """As shutil.which, but for another folder and environment than ours."""
    places = (cwd / folder / name for folder in ([""] if os.sep in name else os.get_exec_path(env)))
    return next((str(it.absolute()) for it in places if os.access(it, os.X_OK) and it.is_file()), None)


def inherited_environment() -> dict[str, str]:
    """Ours, without the LC_CTYPE that Python sets for itself under the C locale."""
    env = dict(os.environ)
    original = Path("/proc/self/environ")
    if env.get("LC_CTYPE", "").startswith("C.") and os.access(original, os.R_OK):
        del env["LC_CTYPE"]
        for entry in original.read_bytes().split(b"\0"):
            if entry.startswith(b"LC_CTYPE="):
                env["LC_CTYPE"] = os.fsdecode(entry.partition(b"=")[2])
    return env
