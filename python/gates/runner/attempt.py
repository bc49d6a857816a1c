"""One step, from the command that is really started to the record of how it went."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gates.errors import GatesError
from gates.process.capture import capture
from gates.process.command import Command, Ending
from gates.process.supervisor import Output
from gates.runner import judge
from gates.runner.hooks import Hook
from gates.runner.isolation import Place
from gates.runner.log import Log
from gates.runner.plan import Task
from gates.runner.verdict import State, StepRecord
from gates.workspace import Workspace

# Few steps need these, and a plain one must start quickly.
if TYPE_CHECKING:
    from gates.outcome import Outcome
    from gates.runner.linted import Linted
    from gates.runner.tested import Tested


class Surroundings(NamedTuple):
    """What is the same for every step of a run."""

    place: Place
    hook: Hook
    sandbox: bool = False
    # A folder that gets a copy of each manifest.
    manifests: Path | None = None
    # What a step that is confined may not even read.
    hidden: Sequence[Path] = ()

    @property
    def workspace(self) -> Workspace:
        return self.place.workspace


class Attempt:
    def __init__(self, task: Task, record: StepRecord, log: Log, bound: str, around: Surroundings) -> None:
        """`bound` is the limit that would end it, in words."""
        self.task, self.record, self.log, self._bound, self._around = task, record, log, bound, around
        self.last_shown = time.monotonic()
        self._tested: Tested | None = None
        self._linted: Linted | None = None
        self._exits = ExitStack()

    def prepare(self, command: Command, output: Output) -> tuple[Command, Output]:
        """Raises GatesError if it cannot be started where it was asked to run."""
        step, around, scratch = self.task.step, self._around, []
        repo = around.workspace.repo
        if step.tests:
            from gates.runner.tested import Tested
            from gates.tools.runners.manifest import Manifest

            blank = Manifest(step.name, step.tests, step.cwd, step.words, True, repo.find_commit("HEAD"), 0)
            self._tested = self._exits.enter_context(Tested(repo, blank, command, output, step.report))
            command, output = self._tested.recorder.command, self._tested.recorder.output
            scratch = [self._tested.scratch]
        if step.sarif:
            from gates.runner.linted import Linted

            self._linted = self._exits.enter_context(Linted(around.workspace, self.task, command))
            command, scratch = self._linted.command, self._linted.scratch
        command, self.record["where"] = self._exits.enter_context(self._confined(command, scratch))
        return command, output

    def _confined(
        self, command: Command, scratch: Sequence[Path] = ()
    ) -> AbstractContextManager[tuple[Command, Mapping[str, Any]]]:
        step, around = self.task.step, self._around
        if not (around.sandbox or step.container):
            return nullcontext((command, {"kind": "host"}))
        from gates.runner.confine import Request, confined

        writable = [*around.place.writable, *scratch]
        return confined(
            command,
            Request(around.workspace, step, around.sandbox, writable, around.place.readable, around.hidden),
        )

    def _ask(self, command: Command) -> bytes:
        """Runs a command where the step ran, for its stdout."""
        with self._confined(command) as (confined, _):
            return capture(confined).stdout

    def conclude(self, ending: Ending, interrupted_by: int | None, show: Callable[["Outcome"], None]) -> None:
        record = self.record
        verdict, reason = judge.step(self.task, ending, bound=self._bound, interrupted_by=interrupted_by)
        if self.task.step.kind == "make" and verdict is State.PASSED:
            from gates.runner.idle_make import why_idle

            if reason := why_idle(
                self.task.command, self.log.start(), self._ask, self._around.workspace.repo
            ):
                verdict = State.SKIPPED
        if self._tested:
            fault = self._tested.conclude(ending, self._around.manifests)
            record["tests"] = self._tested.executed
            if fault and verdict is State.PASSED:
                verdict, reason = State.FAILED, fault
            elif fault and verdict is State.FAILED and b'plugin "gates_pytest_probe"' in self.log.start():
                reason = (
                    f"{reason}, since pytest could not load the plugin that records its tests; a script must "
                    "keep PYTHONPATH, as in PYTHONPATH=src:$PYTHONPATH, and not start Python with -I or -E"
                )
        if self._linted and verdict in (State.PASSED, State.FAILED):
            verdict, reason = self._linted.judge(ending, show)
        try:
            self.close()
        except GatesError as error:
            if verdict in (State.PASSED, State.FAILED):
                verdict, reason = State.FAILED, str(error)
        if self.task.has_arguments and verdict is State.PASSED:
            reason = "it ran with other arguments than those in the config, so this pass is not recorded"
        record["verdict"], record["reason"] = verdict, reason
        record["exit_code"] = 0 if verdict is State.NOT_APPLICABLE else ending.exit_code
        record["seconds"] = round(ending.seconds, 3)
        record["killed"] = [{"pid": pid, "command": command} for pid, command in ending.killed]

    def close(self) -> None:
        self.log.close()
        self._exits.close()
