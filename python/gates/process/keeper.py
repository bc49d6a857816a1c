"""The process between gates and one command. It keeps the time, and ends all that the command leaves.

It stands outside the process group of gates, so it survives a KILL of that group, and learns of it when its
pipe closes. It never touches the command's output, so no reader and no writer can hold it up.
"""

import errno
import marshal
import os
import select
import signal
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple, NoReturn

from gates._core import adopt_orphans, name_process
from gates.process import family
from gates.process.command import NOT_FOUND, NOT_RUNNABLE, OWN_FAILURE, Command, Ending, Process

# A process that was ending with the command anyway, such as the `tee` of `> >(tee log)`, is no survivor.
SETTLE_SECONDS = 0.1
KILL_SECONDS = 2.0
POLL_SECONDS = 0.02
# An order is one byte: a signal, with this bit if the command's process group has had it already.
DELIVERED = 0x80


class Setup(NamedTuple):
    """What a keeper is given besides its command."""

    orders: int
    report: int
    # The command's standard streams, where they are not ours.
    streams: Mapping[int, int]
    # The process group to put the command in. Without one it leads a new group, in a session with no terminal.
    group: int | None
    grace: float
    mask: set[int | signal.Signals]


def keep(command: Command, setup: Setup) -> NoReturn:
    """Call it straight after a fork, with signals blocked."""
    try:
        try:
            ending = _Keeper(command, setup).run()
            report = marshal.dumps([list(map(tuple, it)) if isinstance(it, list) else it for it in ending])
        except BaseException as error:
            report = marshal.dumps(repr(error))
        with open(setup.report, "wb") as pipe:  # noqa: PTH123
            pipe.write(report)
    finally:
        os._exit(0)


def read_report(data: bytes) -> Ending | str:
    """How the command ended, or why its keeper cannot say."""
    try:
        fields = marshal.loads(data)
    except (EOFError, ValueError):
        return "its supervising process was killed"
    if isinstance(fields, str):
        return (
            f"its supervising process failed with {fields}; please report this, with your system and Python"
        )
    return Ending._make([Process(*pair) for pair in it] if isinstance(it, list) else it for it in fields)


class _Keeper:
    def __init__(self, command: Command, setup: Setup) -> None:
        self._command, self._setup = command, setup
        self._began = time.monotonic()
        self._exit_code: int | None = None
        self._order: int | None = None
        self._has_children = True
        if setup.group is None:
            os.setsid()
        else:
            os.setpgid(0, 0)
        # `killall gates` must leave it to clean up.
        name_process("step-keeper")
        adopt_orphans()
        _close_descriptors_but({setup.orders, setup.report, *setup.streams.values()})
        self._wakeups, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, lambda *_: None)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_SETMASK, setup.mask - {signal.SIGCHLD})

    def run(self) -> Ending:
        command = self._command
        try:
            if command.cwd:
                os.chdir(command.cwd)
        except OSError as error:
            return Ending(OWN_FAILURE, 0, failure=f"cannot enter {command.cwd}: {error.strerror}")
        try:
            self._child = self._spawn()
        except OSError as error:
            return _not_started(command.argv[0], error)
        self._family = family.Descendants() if family.can_trace() else family.Group(self._child)
        deadline = self._began + command.timeout if command.timeout else float("inf")
        self._wait(lambda: self._exit_code is not None or self._order is not None, deadline, poll=3600)
        timed_out = self._exit_code is None and self._order is None
        deadline = time.monotonic() + self._setup.grace
        if self._order is not None and self._exit_code is None:
            self._relay(self._order)
            self._wait(lambda: self._exit_code is not None, deadline)
        seconds = time.monotonic() - self._began
        if self._exit_code is not None:
            self._wait(self._is_alone, time.monotonic() + SETTLE_SECONDS)
        left = [] if self._is_alone() else self._family.living()
        if command.allow_survivors and self._exit_code is not None and self._order is None:
            return Ending(self._exit_code, seconds, spared=left)
        killed, unkillable = self._end(left, deadline)
        exit_code = OWN_FAILURE if self._exit_code is None else self._exit_code
        return Ending(exit_code, seconds, timed_out, killed=killed, unkillable=unkillable)

    def _spawn(self) -> int:
        command, setup = self._command, self._setup
        # posix_spawnp searches our PATH, not that of the environment that it is given.
        os.putenv("PATH", command.env.get("PATH", os.defpath))
        child = os.posix_spawnp(
            command.argv[0],
            list(command.argv),
            command.env,
            file_actions=[(os.POSIX_SPAWN_DUP2, source, target) for target, source in setup.streams.items()],
            # Python ignores these two, and a child would inherit that.
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
            # Not `setsid`, which a Python that was built for an old C library lacks, as conda-forge's is.
            setpgroup=setup.group or 0,
        )
        for descriptor in set(setup.streams.values()):
            os.close(descriptor)
        return child

    def _relay(self, order: int) -> None:
        """As a terminal would: to the command's group, and to the command if it has left that."""
        group, is_delivered = self._setup.group or self._child, bool(order & DELIVERED)
        self._family.send(
            order & ~DELIVERED, lambda it: not is_delivered if it.group == group else it.pid == self._child
        )

    def _end(self, left: list[Process], deadline: float) -> tuple[list[Process], list[Process]]:
        """TERM, the grace, then KILL. Gives all that it signalled, and those that outlasted it."""
        named = {it.pid: it for it in left}
        if not self._is_alone():
            self._family.send(signal.SIGTERM)
            self._wait(self._is_alone, deadline)
        deadline = time.monotonic() + KILL_SECONDS
        while not self._is_alone():
            left = self._family.living()
            if time.monotonic() > deadline:
                return list(named.values()), left
            named |= {it.pid: it for it in left}
            self._family.send(signal.SIGKILL)
            self._wait(self._is_alone, time.monotonic() + POLL_SECONDS)
        return list(named.values()), []

    def _is_alone(self) -> bool:
        # Every orphan becomes our child, so having none proves it without a look at /proc.
        return not self._has_children and (family.can_trace() or not self._family.living())

    def _wait(self, is_done: Callable[[], bool], deadline: float, poll: float = POLL_SECONDS) -> None:
        while True:
            self._reap()
            if is_done() or (remaining := deadline - time.monotonic()) <= 0:
                return
            # poll, since the descriptors may be too high for select.
            watcher = select.poll()
            for descriptor in [self._wakeups, self._setup.orders] if self._order is None else [self._wakeups]:
                watcher.register(descriptor, select.POLLIN)
            for descriptor, _ in watcher.poll(min(remaining, poll) * 1000):
                # The end of the orders means that gates is dead.
                for number in os.read(descriptor, 512) or [signal.SIGTERM]:
                    if number != signal.SIGCHLD and self._order is None:
                        self._order = number

    def _reap(self) -> None:
        try:
            while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                if reaped[0] == self._child and self._exit_code is None:
                    code = os.waitstatus_to_exitcode(reaped[1])
                    self._exit_code = code if code >= 0 else 128 - code
        except ChildProcessError:
            self._has_children = False


def _close_descriptors_but(kept: set[int]) -> None:
    """Closes those of gates itself: its lock, and other keepers' pipes. Inherited ones, such as make's jobserver, stay."""
    try:
        descriptors = set(map(int, os.listdir("/dev/fd")))  # noqa: PTH208
    except OSError:
        descriptors = set(range(1024))
    for descriptor in descriptors - kept:
        with suppress(OSError):
            if not os.get_inheritable(descriptor):
                os.close(descriptor)


def _not_started(program: str, error: OSError) -> Ending:
    if error.errno == errno.ENOENT:
        return Ending(
            NOT_FOUND, 0, failure=f"cannot find `{program}`; install it, or check PATH and its `#!` line"
        )
    remedy = "give it a `#!` line" if error.errno == errno.ENOEXEC else "check the file and its permissions"
    return Ending(NOT_RUNNABLE, 0, failure=f"cannot run `{program}`: {error.strerror}; {remedy}")
