"""One step's output, on disk as it comes."""

import os
from array import array
from collections.abc import Iterator
from pathlib import Path

from gates.process.supervisor import CHUNK_BYTES, STDERR, STDOUT

# What a pipe that is ready takes without blocking.
PIPE_BUF = 4096


class Log:
    def __init__(self, path: Path, *, for_replay: bool) -> None:
        self.path = path
        # Why the log ends early. A full disk loses the log, and not the step.
        self.fault: str | None = None
        self.size = 0
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o666)
        # The lengths of the stretches of stdout and stderr, which alternate.
        self._stretches = array("q", [0]) if for_replay else None

    def add(self, stream: int, data: bytes) -> None:
        before = self.size
        try:
            while not self.fault and self.size - before < len(data):
                self.size += os.write(self._descriptor, data[self.size - before :])
        except OSError as error:
            self.fault = error.strerror
        if self._stretches is not None:
            if (stream == STDOUT) != len(self._stretches) % 2:
                self._stretches.append(0)
            self._stretches[-1] += self.size - before

    def start(self) -> bytes:
        return os.pread(self._descriptor, CHUNK_BYTES, 0)

    def replay(self) -> Iterator[tuple[int, bytes]]:
        offset = 0
        for index, length in enumerate(self._stretches or ()):
            end = offset + length
            for at in range(offset, end, PIPE_BUF):
                yield (
                    STDERR if index % 2 else STDOUT,
                    os.pread(self._descriptor, min(PIPE_BUF, end - at), at),
                )
            offset = end

    def close(self) -> None:
        os.close(self._descriptor)
