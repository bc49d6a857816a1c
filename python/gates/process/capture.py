"""Runs a supervised command for its output."""

from typing import NamedTuple

from gates.errors import Interrupted
from gates.process.command import Command, Ending
from gates.process.supervisor import STDERR, STDOUT, Output, Supervisor


class Captured(NamedTuple):
    ending: Ending
    stdout: bytes
    stderr: bytes

    def complaint(self) -> str:
        """Why it failed, in one line."""
        if self.ending.timed_out or self.ending.failure:
            return self.ending.failure or "it timed out"
        lines = (self.stderr.strip() or self.stdout).decode(errors="replace").strip().splitlines()
        return f"exit code {self.ending.exit_code}: {' | '.join(filter(None, map(str.strip, lines[-6:])))[-600:]}"


def capture(command: Command) -> Captured:
    streams = {STDOUT: bytearray(), STDERR: bytearray()}
    with Supervisor() as supervisor:
        ending = supervisor.run(command, Output(lambda stream, data: streams[stream].extend(data)))
    if supervisor.signal:
        raise Interrupted(supervisor.signal)
    return Captured(ending, bytes(streams[STDOUT]), bytes(streams[STDERR]))
