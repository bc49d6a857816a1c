"""Finds and signals the processes that a command started, and no others."""

import os
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gates.process.command import Process


def can_trace() -> bool:
    """Linux, with a /proc that numbers processes as we do; that of another namespace does not."""
    return sys.platform == "linux" and os.path.realpath("/proc/self") == f"/proc/{os.getpid()}"


class Entry(NamedTuple):
    pid: int
    name: str
    parent: int
    group: int
    # In clock ticks since boot. With the pid, it tells a process from a later one.
    started: int
    is_alive: bool


def entry(pid: int) -> Entry | None:
    try:
        head, _, tail = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")
    except OSError:
        return None
    if not (fields := tail.split()):
        return None
    # A process whose first thread has ended reads as a zombie while its others run.
    is_alive = fields[0] not in b"ZX" or int(fields[17]) > 1
    name = os.fsdecode(head.partition(b"(")[2])
    return Entry(pid, name, int(fields[1]), int(fields[2]), int(fields[19]), is_alive)


class Descendants:
    """All below this process, which adopts orphans. So neither setsid nor a double fork escapes."""

    def __init__(self, is_ours: Callable[[Entry], bool] = lambda _: True) -> None:
        self._is_ours = is_ours

    def living(self) -> list[Process]:
        return [Process(it.pid, command_line(it)) for it in self._entries()]

    def send(self, number: int, only: Callable[[Entry], bool] = lambda _: True) -> None:
        for it in list(filter(only, self._entries())):
            _send(it, number)

    def _entries(self) -> Iterator[Entry]:
        """Parents first, so that a shell has its signal before it sees its child die."""
        children = defaultdict(list)
        for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
            if found := entry(int(name)):
                children[found.parent].append(found)
        queue = list(filter(self._is_ours, children.pop(os.getpid(), [])))
        for it in queue:
            queue += [child for child in children.pop(it.pid, []) if child.started >= it.started]
            if it.is_alive:
                yield it


def command_line(it: Entry) -> str:
    try:
        words = Path(f"/proc/{it.pid}/cmdline").read_bytes().rstrip(b"\0").replace(b"\0", b" ")
    except OSError:
        words = b""
    return os.fsdecode(words) or it.name


def _send(target: Entry, number: int) -> None:
    """A pidfd holds on to one process, so a pid that is reused meanwhile is never signalled."""
    handle = None
    with suppress(AttributeError, OSError):  # before Linux 5.3, or under a seccomp filter
        handle = os.pidfd_open(target.pid)
    now = entry(target.pid)
    if now and now.started == target.started:
        # A stopped process handles its signal only once it continues.
        for each in (number, signal.SIGCONT):
            with suppress(ProcessLookupError, PermissionError):
                if handle is None:
                    os.kill(target.pid, each)
                else:
                    signal.pidfd_send_signal(handle, each)
    if handle is not None:
        os.close(handle)


class Group:
    """The process group that a command leads: all that can be known without Linux."""

    def __init__(self, leader: int) -> None:
        self._leader = leader

    def living(self) -> list[Process]:
        import subprocess

        try:
            # macOS answers EPERM for a group of zombies.
            os.killpg(self._leader, 0)
        except (ProcessLookupError, PermissionError):
            return []
        columns = [word for name in ("pid", "pgid", "stat", "args") for word in ("-o", f"{name}=")]
        try:
            table = subprocess.run(["/bin/ps", "-A", "-ww", *columns], capture_output=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            return [Process(self._leader, "(its process group)")]
        rows = (row for line in os.fsdecode(table).split("\n") if len(row := line.split(None, 3)) == 4)
        return [
            Process(int(pid), command)
            for pid, group, state, command in rows
            if group == str(self._leader) and not state.startswith("Z")
        ]

    def send(self, number: int, only: object = None) -> None:
        for each in (number, signal.SIGCONT):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._leader, each)
