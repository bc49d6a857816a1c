"""Commands' output, byte for byte, with our own lines between."""

import os
import select
import sys
from collections.abc import Iterator, Sequence

from gates.process.command import Ending, Process
from gates.report.terminal import Painter, printable
from gates.wording import clipped, count

STDOUT, STDERR = 1, 2
MAX_NAMED = 20
MAX_COMMAND = 300


class Console:
    def __init__(self, *, spares_stdout: bool = False) -> None:
        self.paint = Painter.of(sys.stderr)
        self.is_merged = spares_stdout or os.path.sameopenfile(STDOUT, STDERR)
        self._is_mid_line = False

    def output(self, stream: int, data: bytes) -> None:
        stream = STDERR if self.is_merged else stream
        if stream == STDERR and data:
            self._is_mid_line = not data.endswith(b"\n")
        while data:
            try:
                data = data[os.write(stream, data) :]
            except BlockingIOError:  # another program made the shared stream non-blocking
                select.select([], [stream], [])
            except OSError:
                return  # the supervisor has had SIGPIPE, and the log has the bytes

    def can_take(self, stream: int) -> bool:
        return bool(select.select([], [STDERR if self.is_merged else stream], [], 0)[1])

    def say(self, *lines: str) -> None:
        text = "\n" * self._is_mid_line + "".join(f"{line}\n" for line in lines)
        if lines:
            self.output(STDERR, text.encode(sys.stderr.encoding, "backslashreplace"))


def survivors(ending: Ending, *, was_stopped: bool) -> Iterator[str]:
    """A leak is a bug in whatever leaked, so ending it silently would hide one."""
    why = "that had not stopped" if was_stopped else "that the command left running"
    yield from _named(ending.killed, f"killed {{}} {why}:")
    yield from _named(ending.spared, "left {} running, as allowed:")
    yield from _named(ending.unkillable, "could not end {}, even with KILL:")


def _named(processes: Sequence[Process], heading: str) -> Iterator[str]:
    if processes:
        yield heading.format(count(len(processes), "process", "processes"))
    for pid, command in processes[:MAX_NAMED]:
        yield f"  {pid} {printable(clipped(command, MAX_COMMAND))}"
    if len(processes) > MAX_NAMED:
        yield f"  and {len(processes) - MAX_NAMED:,} more"
