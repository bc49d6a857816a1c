"""A `Popen` whose child cannot outlive the process that started it."""

import inspect
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import Any

from gates._core import die_with_parent
from gates.errors import GatesError

GRACE_SECONDS = 2.0
HAS_DEATH_SIGNAL = sys.platform == "linux"
_POPEN = inspect.signature(Popen)

# It polls, since a pipe would stay open in every fork of the parent.
_WATCHER = """
import os, signal, sys, time
parent, child = int(sys.argv[1]), int(sys.stdin.readline())
while os.getppid() == parent:
    os.kill(child, 0)  # raises once the child is gone, which ends the watch
    time.sleep(0.05)
os.kill(child, signal.SIGKILL)
"""


class Tethered(Popen[Any]):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        if sys.platform == "win32":
            raise GatesError(
                "spawn_supervised needs Linux or macOS; on Windows, use subprocess.Popen in a job object"
            )
        options = dict(_POPEN.bind(*arguments, **options).arguments)
        _refuse_another_group(options)
        prepare, start = options.pop("preexec_fn", None), super().__init__

        def spawn(tether: Callable[[], object]) -> int:
            start(**options, preexec_fn=_before_exec(tether, prepare))
            return self.pid

        if not HAS_DEATH_SIGNAL:
            with _watcher() as announce:
                spawn(announce)
        elif threading.get_native_id() == os.getpid():
            spawn(die_with_parent)
        else:
            _from_a_lasting_thread(lambda: spawn(die_with_parent))

    def __exit__(self, *raised: Any) -> None:
        try:
            self.terminate()
            # A stopped process handles TERM only once it runs again.
            self.send_signal(signal.SIGCONT)
            with suppress(TimeoutExpired):
                self.wait(GRACE_SECONDS)
        finally:
            self.kill()
            # Closing stdin flushes it, and nobody reads it any more.
            with suppress(BrokenPipeError):
                super().__exit__(*raised)


def spawn_supervised(*arguments: Any, **options: Any) -> Popen[Any]:
    """As `subprocess.Popen`, but the child is killed when this process dies, and ended when a `with` is left."""
    return Tethered(*arguments, **options)


def _refuse_another_group(options: dict[str, Any]) -> None:
    leaves = {
        "start_new_session": options.get("start_new_session"),
        "process_group": options.get("process_group") not in (None, os.getpgrp()),
        "preexec_fn": options.get("preexec_fn") in (os.setsid, os.setpgrp),
    }
    for option in filter(leaves.__getitem__, leaves):
        raise GatesError(
            f"`{option}` would take a supervised child out of its parent's process group, where a group kill reaches it; leave it out"
        )


def _before_exec(tether: Callable[[], object], prepare: Callable[[], object] | None) -> Callable[[], None]:
    parent, group = os.getpid(), os.getpgrp()

    def hold() -> None:
        tether()
        # No signal comes for a parent that died before it was asked for.
        if os.getppid() != parent:
            os._exit(1)

    def in_child() -> None:
        hold()
        if prepare:
            prepare()
            if os.getpgrp() != group:
                raise GatesError("preexec_fn left the process group")
            # A change of user or group id clears the request.
            hold()

    return in_child


def _from_a_lasting_thread(spawn: Callable[[], int]) -> None:
    """Linux sends the signal when the forking *thread* ends, so that thread must last as long as the child."""
    answer: SimpleQueue[BaseException | None] = SimpleQueue()

    def keep() -> None:
        try:
            pid = spawn()
        except BaseException as error:
            answer.put(error)
            return
        answer.put(None)
        # WNOWAIT leaves the exit status for Popen.
        with suppress(ChildProcessError):
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)

    threading.Thread(target=keep, name="gates-tether", daemon=True).start()
    if (error := answer.get()) is not None:
        raise error


@contextmanager
def _watcher() -> Iterator[Callable[[], object]]:
    """It starts first, and the child names itself to it, so the child is never unwatched."""
    # In a session of its own, a Ctrl-C that the child ignores does not end the watch.
    watcher = Popen(
        [sys.executable, "-I", "-S", "-c", _WATCHER, str(os.getpid())],
        stdin=PIPE,
        stdout=DEVNULL,
        stderr=DEVNULL,
        cwd="/",
        start_new_session=True,
    )
    assert watcher.stdin
    with watcher.stdin as pipe:
        threading.Thread(target=watcher.wait, name="gates-tether", daemon=True).start()
        descriptor = pipe.fileno()
        yield lambda: os.write(descriptor, b"%d\n" % os.getpid())
