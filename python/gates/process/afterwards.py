"""A command that tidies up if gates is killed, for what is no descendant of a step."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

# The pipe ends when gates does. Twice, since the thing may still have been in the making.
_WATCH = 'read -r _; "$@"; sleep 2; exec "$@"'


@contextmanager
def if_killed(argv: Sequence[str]) -> Iterator[None]:
    """Runs `argv` if this process dies inside the `with`."""
    reader, writer = os.pipe()
    try:
        # In a session of its own, it outlives a KILL of our process group.
        with subprocess.Popen(
            ["/bin/sh", "-c", _WATCH, "tidy-up", *argv],
            stdin=reader,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        ) as watcher:
            try:
                yield
            finally:
                watcher.kill()
    finally:
        os.close(reader)
        os.close(writer)
