"""Does all the work for one repository, on a thread of its own, so that the protocol never waits for it."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread
from typing import TypeVar
from uuid import uuid4

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from gates._core import __version__
from gates.errors import GatesError
from gates.outcome import Verdict
from gates.report.terminal import printable
from gates.server.diagnostics import Diagnostics
from gates.server.documents import Buffer
from gates.server.project import Project
from gates.workspace import OnProgress
from gates.workspace.citations import records
from gates.workspace.config import FILE_NAMES
from gates.workspace.repo import Repo

T = TypeVar("T")

# Between two looks at the disk there is at least this pause, and so many times as long as one look takes.
MIN_PAUSE_SECONDS = 0.5
PAUSE_FACTOR = 30
# A reading that takes longer than this shows its progress.
SLOW_SECONDS = 1.0


def _state_on_disk(project: Project) -> object:
    """Differs after a commit, a checkout, or a change of a tracked file, the config or the records."""
    try:
        repo, root = Repo.open(project.root), project.root
        untracked = [
            *(root / name for name in (*FILE_NAMES, *sorted(project.renamed))),
            *(root / ".gates").glob("*"),
            records.local_path(repo),
        ]
        stamps = [(path, path.stat().st_mtime_ns, path.stat().st_size) for path in untracked if path.exists()]
        return repo.ask(lambda engine: engine.fingerprint()), stamps
    except (GatesError, OSError) as error:
        return str(error)


class Worker:
    def __init__(self, editor: LanguageServer, project: Project) -> None:
        self._editor, self.project = editor, project
        self._diagnostics = Diagnostics(project, editor.text_document_publish_diagnostics)
        self._thread, self._lock = ThreadPoolExecutor(1), Lock()
        # What has happened and is not taken in yet. A buffer is None once it is closed.
        self._edits: dict[str, Buffer | None] = {}
        self._state: object = None
        self._complaint: str | None = None
        self._has_stopped = Event()
        # Done when the first reading has ended, which can take a minute.
        self.first_reading: Future[None] = Future()

    def start(self) -> None:
        self._thread.submit(self._catch_up, is_stale=True).add_done_callback(
            lambda _: self.first_reading.set_result(None)
        )
        Thread(target=self._watch_the_disk, daemon=True).start()

    def stop(self) -> None:
        self._has_stopped.set()
        self._thread.submit(self._diagnostics.show, [], None)
        self._thread.shutdown(wait=False)

    def finish(self) -> None:
        """Waits for the work that is under way, unless that is the first reading."""
        self._has_stopped.set()
        self._thread.shutdown(wait=self.first_reading.done())

    def edited(self, path: str, buffer: Buffer | None) -> None:
        with self._lock:
            self._edits[path] = buffer
        self._thread.submit(self._catch_up)

    def look_at_the_disk(self) -> None:
        self._thread.submit(self._catch_up, is_stale=True)

    def ask(self, question: Callable[[Project], T]) -> "Future[T | None]":
        """It is answered once all that has happened is taken in. The answer is None if the repository cannot be read."""

        def answer() -> T | None:
            self._catch_up()
            with self._telling_of_failure(is_repeated=True):
                return question(self.project) if self.project.is_readable else None
            return None

        return self._thread.submit(answer)

    def _watch_the_disk(self) -> None:
        """Not every editor tells of changes on disk, and none tells of a commit."""
        self.first_reading.result()
        pause = MIN_PAUSE_SECONDS
        while not self._has_stopped.wait(pause):
            start = time.monotonic()
            state = _state_on_disk(self.project)
            pause = max(MIN_PAUSE_SECONDS, PAUSE_FACTOR * (time.monotonic() - start))
            if state != self._state:
                # The worker may have been stopped meanwhile.
                with suppress(RuntimeError):
                    self._thread.submit(self._catch_up, is_stale=True).result()

    def _catch_up(self, *, is_stale: bool = False) -> None:
        """`is_stale` tells that the disk may have changed."""
        with self._lock:
            edits, self._edits = self._edits, {}
        for path, buffer in edits.items():
            self.project.buffers.pop(path, None)
            self.project.buffers |= {path: buffer} if buffer else {}
        if is_stale and (state := _state_on_disk(self.project)) != self._state:
            self._state = state
            self._read_anew()
        elif edits and self.project.is_readable:
            with self._telling_of_failure():
                checked = self.project.take_in_edits(edits.keys())
                self._diagnostics.show(checked.findings, checked.paths)
        elif edits:
            # It may have been a buffer that kept the repository from being read.
            self._read_anew()

    def _read_anew(self) -> None:
        findings = []
        with self._telling_of_failure(), self._progress() as on_progress:
            outcome = self.project.read_anew(on_progress)
            findings = outcome.findings
            self._complain(
                outcome.reason if outcome.verdict is Verdict.SKIPPED else None, types.MessageType.Warning
            )
        self._diagnostics.show(findings, None)
        workspace = self._editor.client_capabilities.workspace
        if workspace and workspace.code_lens and workspace.code_lens.refresh_support:
            self._editor.workspace_code_lens_refresh(None)

    @contextmanager
    def _telling_of_failure(self, *, is_repeated: bool = False) -> Iterator[None]:
        """The answer to a request is `is_repeated` each time. Any other complaint is made once."""
        try:
            yield
        except (GatesError, OSError) as error:
            self._complaint = None if is_repeated else self._complaint
            self._complain(str(error), types.MessageType.Error)
        except BaseException as error:  # a Rust panic is no Exception
            logging.getLogger(__name__).exception("a bug in gates")
            bug = f"a bug in gates {__version__}: {error!r}; please report it, with the server's log"
            self._complain(bug, types.MessageType.Error)

    def _complain(self, complaint: str | None, kind: types.MessageType) -> None:
        if complaint and complaint != self._complaint:
            self._editor.window_show_message(types.ShowMessageParams(kind, f"gates: {printable(complaint)}"))
        self._complaint = complaint

    @contextmanager
    def _progress(self) -> Iterator[OnProgress]:
        window, progress = self._editor.client_capabilities.window, self._editor.work_done_progress
        due, token, has_begun = time.monotonic() + SLOW_SECONDS, str(uuid4()), False

        def advance(stage: str, done: int, total: int) -> None:
            nonlocal due, has_begun
            if time.monotonic() < due or not (window and window.work_done_progress):
                return
            due = time.monotonic() + SLOW_SECONDS / 4
            if not has_begun:
                progress.create(token)
                progress.begin(token, types.WorkDoneProgressBegin("gates"))
                has_begun = True
            progress.report(token, types.WorkDoneProgressReport(message=f"{stage}: {done:,} of {total:,}"))

        try:
            yield advance
        finally:
            if has_begun:
                progress.end(token, types.WorkDoneProgressEnd())
