"""A progress bar on stderr, for a terminal and a run that takes a while."""

import sys
import time
from types import TracebackType
from typing import TYPE_CHECKING, Self

from gates.report.terminal import is_interactive

if TYPE_CHECKING:
    from rich.progress import Progress

DELAY_SECONDS = 0.5


class ProgressBar:
    def __init__(self) -> None:
        self._due = time.monotonic() + DELAY_SECONDS if is_interactive(sys.stderr) else None
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self._due is None or time.monotonic() < self._due:
            return
        if self._bar is None:
            # rich takes longer to import than a warm run of a small repository.
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress

            columns = ("{task.description}", BarColumn(), MofNCompleteColumn())
            self._bar = Progress(
                *columns,
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task(stage)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=stage, completed=done, total=total, refresh=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
        self._bar = self._due = None
