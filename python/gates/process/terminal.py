"""What it takes for a supervised command to behave on a terminal as a bare one does."""

import os
import re
import signal
from contextlib import suppress
from pathlib import Path
from typing import Self

from gates.process import family


class SharedGroup:
    """Our process group, for the command to join: then /dev/tty, Ctrl-Z and a pager after it all work.

    Ctrl-C then reaches the command by itself, and relaying it would be a second one. A bystander in the
    group, which blocks signals, tells a signal to the group from one to gates alone.
    """

    def __init__(self, terminal: int) -> None:
        import termios

        self.id, self._terminal, self._modes = os.getpgrp(), terminal, termios.tcgetattr(terminal)
        reader, self._tether = os.pipe()
        try:
            self._bystander = os.posix_spawnp(
                "cat",
                ["cat"],
                {},
                file_actions=[(os.POSIX_SPAWN_DUP2, reader, 0)],
                setsigmask=(signal.SIGINT, signal.SIGTERM, signal.SIGHUP),
            )
        finally:
            os.close(reader)

    @classmethod
    def if_on_a_terminal(cls) -> Self | None:
        """Only where descendants can be traced; elsewhere a group of their own is all that finds them."""
        with suppress(OSError):
            if family.can_trace() and os.getpgrp():
                return cls(os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK))
        return None

    def has_had(self, number: int) -> bool:
        pending = re.search(rb"ShdPnd:\s*(\w+)", Path(f"/proc/{self._bystander}/status").read_bytes())
        return bool(pending and int(pending[1], 16) >> (number - 1) & 1)

    def restore_terminal(self) -> None:
        """A program that was killed had no chance to turn the echo back on."""
        import termios

        with suppress(OSError, termios.error):
            if os.tcgetpgrp(self._terminal) == self.id:
                termios.tcsetattr(self._terminal, termios.TCSANOW, self._modes)

    def close(self) -> None:
        os.close(self._terminal)
        os.close(self._tether)
        os.kill(self._bystander, signal.SIGKILL)
        os.waitpid(self._bystander, 0)


def channel(imitated: int | None) -> tuple[int, int]:
    """A pipe; or, if our own stream `imitated` is a terminal, one like it, so that the command keeps its colours."""
    if imitated is not None and os.isatty(imitated):
        import termios

        with suppress(OSError, termios.error):
            reader, writer = os.openpty()
            modes = termios.tcgetattr(writer)
            modes[1] &= ~termios.OPOST  # or each LF would gain a CR
            termios.tcsetattr(writer, termios.TCSANOW, modes)
            termios.tcsetwinsize(writer, termios.tcgetwinsize(imitated))
            return reader, writer
    return os.pipe()
