"""Runs commands side by side, in one thread. It waits on their keepers, and never on their pipes."""

import os
import select
import selectors
import signal
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from types import FrameType
from typing import NamedTuple, Self

from gates._core import adopt_orphans
from gates.errors import GatesError
from gates.process import family, keeper, terminal
from gates.process.command import DEFAULT_GRACE, OWN_FAILURE, Command, Ending

STDOUT, STDERR = 1, 2
CHUNK_BYTES = 1 << 16
# More than a pipe holds. What comes after that was written by a survivor.
DRAIN_BYTES = 1 << 21


class Output(NamedTuple):
    """Where a command's output goes, if not straight to ours."""

    # Is given the stream, and its bytes as they come.
    sink: Callable[[int, bytes], None]
    # Both streams as STDOUT, which alone keeps their order.
    is_merged: bool = False
    keeps_colour: bool = False


class Job:
    def __init__(self, pid: int, orders: tuple[int, int], report: int, readers: dict[int, int]) -> None:
        self.pid, self.began = pid, time.monotonic()
        # We hold both ends of the orders, so that an order to a dead keeper raises no SIGPIPE.
        self.orders, self.report, self.readers = orders, report, readers
        self.reported = b""
        self.sink: Callable[[int, bytes], None] = lambda *_: None
        self.ending: Ending | None = None


class Supervisor:
    """Inside its `with`, INT, TERM, HUP and a closed pipe end the commands and are noted in `signal`."""

    def __init__(self, grace: float = DEFAULT_GRACE) -> None:
        if not hasattr(os, "fork"):
            raise GatesError(
                "gates cannot supervise processes on this system, so it cannot run commands; use Linux, macOS or WSL. "
                "The gates that execute nothing work here"
            )
        self.signal: int | None = None
        self._grace, self._order = grace, b""
        self._jobs: list[Job] = []
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        self._selector = self._exits.enter_context(selectors.DefaultSelector())
        self._group = terminal.SharedGroup.if_on_a_terminal()
        if self._group:
            self._exits.callback(self._group.close)
        adopt_orphans()
        self._handle(signal.SIGALRM, _abandon_stalled_readers)
        self._exits.callback(signal.setitimer, signal.ITIMER_REAL, *signal.getitimer(signal.ITIMER_REAL))
        self._handle(signal.SIGPIPE, self._interrupt)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                self._handle(number, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        with self._exits:
            for job in self._jobs:
                job.sink = lambda *_: None
                os.write(job.orders[1], bytes([signal.SIGTERM]))
            while self._jobs:
                self.wait()

    def _handle(self, number: int, handler: Callable[[int, FrameType | None], None]) -> None:
        self._exits.callback(signal.signal, number, signal.signal(number, handler) or signal.SIG_DFL)

    def _interrupt(self, number: int, _: FrameType | None) -> None:
        if self.signal is None:
            self.signal = number
            is_delivered = bool(self._group and self._group.has_had(number))
            relayed = signal.SIGTERM if number == signal.SIGPIPE else number
            self._order = bytes([relayed | keeper.DELIVERED * is_delivered])
            for job in self._jobs:
                os.write(job.orders[1], self._order)
            self.give_up_on_readers(after=0)

    def give_up_on_readers(self, *, after: float | None) -> None:
        """Once the commands must have ended, a reader that reads nothing may not hold up their verdict."""
        signal.setitimer(signal.ITIMER_REAL, 0 if after is None else min(after + self._grace + 1, 10**8), 1)

    def start(self, command: Command, output: Output | None = None) -> Job:
        streams = {} if command.reads_stdin and command.stdin is None else {0: _holding(command.stdin)}
        readers = {}
        if output:
            for stream in [STDOUT] if output.is_merged else [STDOUT, STDERR]:
                reader, streams[stream] = terminal.channel(stream if output.keeps_colour else None)
                os.set_blocking(reader, False)
                readers[reader] = stream
            streams.setdefault(STDERR, streams[STDOUT])
        orders, report = os.pipe(), os.pipe()
        # Blocked, so that no handler runs in the keeper, or misses the new job.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
        try:
            setup = keeper.Setup(
                orders[0], report[1], streams, self._group.id if self._group else None, self._grace, mask
            )
            # The engine's threads are idle, and the keeper uses nothing of theirs.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                pid = os.fork() or keeper.keep(command, setup)
            job = Job(pid, orders, report[0], readers)
            self._jobs.append(job)
            os.write(orders[1], self._order)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            for descriptor in {report[1], *streams.values()}:
                os.close(descriptor)
        if output:
            job.sink = output.sink
        self._selector.register(job.report, selectors.EVENT_READ, partial(self._read_report, job))
        for reader in readers:
            self._selector.register(reader, selectors.EVENT_READ, partial(self._read_output, job, reader))
        return job

    def wait(self, timeout: float | None = None) -> list[tuple[Job, Ending]]:
        """Passes on output until some jobs have ended, or the time is up."""
        deadline = time.monotonic() + (3600 if timeout is None else min(timeout, 3600))
        while not (ended := [(job, job.ending) for job in self._jobs if job.ending]):
            if (remaining := deadline - time.monotonic()) <= 0:
                break
            self.pump(remaining)
        for job, _ in ended:
            self._retire(job)
        return ended

    def pump(self, timeout: float) -> None:
        """Passes on the output that is there, or comes in time."""
        for key, _ in self._selector.select(timeout):
            key.data()

    def run(self, command: Command, output: Output | None = None) -> Ending:
        """For one command at a time."""
        self.start(command, output)
        while not (ended := self.wait()):
            pass
        return ended[0][1]

    def _read_output(self, job: Job, reader: int) -> int:
        try:
            data = os.read(reader, CHUNK_BYTES)
        except BlockingIOError:
            return 0
        except OSError:  # how a terminal says that its last writer has left
            data = b""
        if data:
            job.sink(job.readers[reader], data)
        else:
            self._close(job, reader)
        return len(data)

    def _close(self, job: Job, reader: int) -> None:
        self._selector.unregister(reader)
        del job.readers[reader]
        os.close(reader)

    def _read_report(self, job: Job) -> None:
        if data := os.read(job.report, CHUNK_BYTES):
            job.reported += data
        else:
            self._selector.unregister(job.report)
            report = keeper.read_report(job.reported)
            job.ending = self._end_unkept(job, report) if isinstance(report, str) else report

    def _retire(self, job: Job) -> None:
        for reader in list(job.readers):
            budget = DRAIN_BYTES
            while budget > 0 and (size := self._read_output(job, reader)):
                budget -= size
            if reader in job.readers:
                if job.ending and job.ending.spared:
                    _discard_until_closed(reader)
                self._close(job, reader)
        self._jobs.remove(job)
        if self._group and job.ending and job.ending.killed:
            self._group.restore_terminal()
        for descriptor in (*job.orders, job.report):
            os.close(descriptor)
        os.waitpid(job.pid, 0)

    def _end_unkept(self, job: Job, why: str) -> Ending:
        """Its keeper is dead, so the processes that it watched are our children now."""
        lost = Ending(OWN_FAILURE, time.monotonic() - job.began, failure=why)
        if not family.can_trace() or not (dead := family.entry(job.pid)):
            return lost
        os.waitid(os.P_PID, job.pid, os.WEXITED | os.WNOWAIT)
        keepers = {other.pid for other in self._jobs}
        orphans = family.Descendants(
            lambda it: (it.started, it.pid) > (dead.started, dead.pid) and it.pid not in keepers
        )
        killed, deadline = orphans.living(), time.monotonic() + keeper.KILL_SECONDS
        while (left := orphans.living()) and time.monotonic() < deadline:
            orphans.send(signal.SIGKILL)
            time.sleep(keeper.POLL_SECONDS)
        return lost._replace(killed=killed, unkillable=left)


def _holding(data: bytes | None) -> int:
    """A descriptor from which `data` can be read. A file, since a pipe would need a writer that waits."""
    if not data:
        return os.open(os.devnull, os.O_RDONLY)
    from tempfile import TemporaryFile

    with TemporaryFile(buffering=0) as file:
        file.write(data)
        file.seek(0)
        return os.dup(file.fileno())


def _discard_until_closed(reader: int) -> None:
    """Or a daemon that may stay would die of SIGPIPE at its next word."""
    os.set_blocking(reader, True)
    silenced = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (STDOUT, STDERR)]
    with suppress(OSError):
        os.posix_spawnp(
            "cat", ["cat"], {}, file_actions=[(os.POSIX_SPAWN_DUP2, reader, 0), *silenced], setpgroup=0
        )


def _abandon_stalled_readers(*_: object) -> None:
    for stream in (STDOUT, STDERR):
        if not select.select([], [stream], [], 0)[1]:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
