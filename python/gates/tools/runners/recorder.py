"""Watches one command run its tests, in a scratch folder of its own."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from gates.process.command import Command
from gates.process.supervisor import STDERR, STDOUT, Output
from gates.tools.runners import adapter_of
from gates.tools.runners.adapter import Case, Result, Setting


@contextmanager
def scratch_folder() -> Iterator[Path]:
    # Runners split their option variables at white space.
    parent = gettempdir() if len(gettempdir().split()) == 1 else "/tmp"
    with TemporaryDirectory(prefix="gates-", dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


class Recorder:
    """Give `command` and `output` to a supervisor, and then call `results`."""

    def __init__(self, runner: str, command: Command, setting: Setting, shown: Output) -> None:
        self.recording, self._show = adapter_of(runner).record(command, setting), shown.sink
        self.command = self.recording.command
        self.reads_output = self.recording.reads_output
        self.output = shown
        if self.reads_output:
            self.output = shown._replace(sink=self._filter)

    def _filter(self, stream: int, data: bytes) -> None:
        if shown := self.recording.filter(stream, data):
            self._show(stream, shown)

    def results(self) -> Mapping[Case, Result]:
        """Raises ReportError."""
        if self.reads_output:
            for stream in (STDOUT, STDERR):
                self._filter(stream, b"")
        return self.recording.results()
