"""Removes a folder even if gates is killed."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# The pipe closes when gates dies. The second round is for what the steps wrote while they were being ended.
_SCRIPT = 'read -r _; for pause in 1 "$1"; do sleep "$pause"; chmod -R u+rwx "$0"; rm -rf "$0"; done'


@contextmanager
def removed_if_killed(folder: Path, grace: float) -> Iterator[None]:
    reader, tether = os.pipe()
    silenced = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    janitor = os.posix_spawn(
        "/bin/sh",
        ["sh", "-c", _SCRIPT, str(folder), str(round(grace) + 2)],
        {"PATH": os.environ.get("PATH", os.defpath)},
        file_actions=[(os.POSIX_SPAWN_DUP2, reader, 0), *silenced],
        setsid=True,
    )
    os.close(reader)
    try:
        yield
    finally:
        os.kill(janitor, signal.SIGKILL)
        os.waitpid(janitor, 0)
        os.close(tether)
