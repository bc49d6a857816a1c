"""One `gates run`: withdraws the old verdict, runs each step when its turn comes, and records the new one."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

from gates._core import selected
from gates.errors import GatesError
from gates.process.command import DEFAULT_GRACE, Ending
from gates.process.supervisor import Job, Output, Supervisor
from gates.runner import judge, makeflags, verdict
from gates.runner.attempt import Attempt, Surroundings
from gates.runner.isolation import Kind
from gates.runner.log import Log
from gates.runner.plan import Plan, Task
from gates.runner.reuse import Earlier
from gates.runner.timings import Timings
from gates.runner.verdict import CLEAR, RunRecord, State, StepRecord
from gates.wording import duration
from gates.workspace.checkout import Changes, Checkout, Watch
from gates.workspace.steps import seconds

if TYPE_CHECKING:
    from gates.outcome import Outcome

HEARTBEAT_SECONDS = 30.0


class Options(NamedTuple):
    jobs: int = 1
    keep_going: bool = False
    # In seconds; it outranks the config.
    deadline: float | None = None
    reuse: bool = False
    # Is given the final record, while no other run can start.
    conclude: Callable[[RunRecord], None] = lambda _: None


class Result(NamedTuple):
    record: RunRecord
    changes: Changes
    interrupted_by: int | None


class Observer(Protocol):
    # Whether stdout and stderr go to one place, where their order shows.
    is_merged: bool

    def note(self, note: str) -> None: ...
    def began(self, name: str, typical: float | None) -> None: ...
    def reusing(self, number: int) -> None: ...
    def output(self, stream: int, data: bytes) -> None: ...
    def can_take(self, stream: int) -> bool: ...
    def replaying(self, name: str) -> None: ...
    def still_running(self, name: str, elapsed: float, typical: float | None) -> None: ...
    def found(self, outcome: "Outcome") -> None: ...
    def ended(self, step: StepRecord, ending: Ending | None, log_fault: str | None) -> None: ...


class Run:
    def __init__(self, around: Surroundings, plan: Plan, options: Options, observer: Observer) -> None:
        self._around, workspace = around, around.workspace
        self._workspace, self._plan, self._options, self._observer = workspace, plan, options, observer
        settings = workspace.config.table("run")
        grace = seconds(settings, "grace")
        self._supervisor = Supervisor(DEFAULT_GRACE if grace is None else grace)
        self._heartbeat = seconds(settings, "heartbeat") or HEARTBEAT_SECONDS
        self._deadline = seconds(settings, "deadline") if options.deadline is None else options.deadline
        self._waiting = list(plan.tasks)
        self._active: dict[Job, Attempt] = {}
        self._steps = {task.step.name: _unstarted(task.step.name) for task in plan.tasks}
        self._reusable: dict[str, StepRecord] = {}

    def finish(self) -> Result:
        workspace = self._workspace
        with (
            verdict.sole_run(workspace, may_step_aside=self._around.hook.is_started_by_git) as is_aside,
            self._supervisor,
        ):
            if is_aside:
                self._observer.note("another run is under way, so `gates status` will not show this one")
            self._began = time.monotonic()
            earlier, checkout, watch = self._look_back(reuse=self._options.reuse and not is_aside)
            self._observer.reusing(len(self._reusable))
            record = self._record = self._unfinished(checkout)
            if watch:
                verdict.write(workspace, record, durable=True)
                earlier.withdraw(self._steps.keys() - self._reusable.keys())
                self._prepare_logs()
            while self._start_what_is_ready():
                for job, ending in self._supervisor.wait(self._beat()):
                    self._end(self._active.pop(job), ending)
            changes = self._changes(watch) if watch else Changes([], [], [])
            interrupted_by = self._supervisor.signal
            self._conclude(earlier, changes, interrupted_by)
            self._options.conclude(record)
        return Result(record, changes, interrupted_by)

    def _look_back(self, *, reuse: bool) -> tuple[Earlier, Checkout, Watch | None]:
        """It takes longer to watch every file than to read the checkout, and there is no need if no step runs."""
        root = self._workspace.repo.root

        def against(checkout: Checkout) -> Earlier:
            earlier = Earlier(self._around, self._plan, checkout)
            self._reusable = earlier.reusable() if reuse else {}
            return earlier

        if reuse:
            earlier = against(checkout := Checkout.read(root))
            if self._reusable.keys() == self._steps.keys():
                return earlier, checkout, None
        watch = Watch.begin(root)
        if not reuse or checkout != watch.checkout:
            earlier = against(watch.checkout)
        return earlier, watch.checkout, watch

    def _prepare_logs(self) -> None:
        self._logs, self._timings = self._workspace.repo.state / "logs", Timings(self._workspace.repo.state)
        self._logs.mkdir(exist_ok=True)
        for old in self._logs.glob("*.log"):
            if old.stem not in self._plan.configured:
                old.unlink()

    def _conclude(self, earlier: Earlier, changes: Changes, interrupted_by: int | None) -> None:
        record, steps = self._record, list(self._steps.values())
        ignores_errors = bool(makeflags.ignorance(os.environ))
        state, reason = judge.run(
            steps, changes, interrupted_by=interrupted_by, ignores_errors=ignores_errors
        )
        objection = next(filter(None, (ask() for ask in self._around.place.objections)), None)
        if objection and state in (*CLEAR, State.SKIPPED):
            state, reason = State.FAILED, objection
        # Any step may have made an edit, as a generator does whose output is stale, so none of them may be reused.
        has_edits = any(path != "HEAD" for path in (*changes.edited, *changes.untracked))
        finished, written = verdict.now(), [path for paths in changes for path in paths]
        earlier.conclude(
            self._steps, written, finished, counts=not (objection or ignores_errors or has_edits)
        )
        record["state"], record["reason"] = state, reason
        record["changed"], record["kept"] = written, list(earlier.kept())
        whole = {task.step.name for task in self._plan.tasks if not task.has_arguments}
        judged = whole.union(it["name"] for it in record["kept"])
        record["missing"] = [name for name in self._plan.configured if name not in judged]
        record["finished"], record["seconds"] = finished, round(time.monotonic() - self._began, 3)
        verdict.write(self._workspace, record, durable=True)
        if timed := [
            it for it in steps if it["name"] in whole and it["verdict"] is State.PASSED and "reused" not in it
        ]:
            self._timings.add((it["name"], it["seconds"] or 0) for it in timed)

    def _unfinished(self, checkout: Checkout) -> RunRecord:
        return RunRecord(
            schema=verdict.SCHEMA,
            state=State.RUNNING,
            reason=None,
            head=checkout.head,
            dirty=bool(checkout.edits),
            content=verdict.content_of(self._workspace, checkout),
            complete=self._plan.is_complete,
            changed=[],
            started=verdict.now(),
            finished=None,
            seconds=None,
            steps=[
                *self._steps.values(),
                *(_unstarted(name, "no change affects it") for name in self._plan.unaffected),
            ],
            isolated=self._around.place.kind is Kind.ISOLATED,
        )

    def _changes(self, watch: Watch) -> Changes:
        changes = watch.changes(self._workspace.repo.find_commit("HEAD"))
        expected = set(selected(self._workspace.config.table("run").get("rewrites", ()), changes.rewritten))
        return changes._replace(rewritten=[path for path in changes.rewritten if path not in expected])

    def _start_what_is_ready(self) -> bool:
        """Tells whether anything is running."""
        unsettled = {it.step.name for it in [*self._waiting, *(it.task for it in self._active.values())]}
        for task in list(self._waiting):
            if len(self._active) >= self._options.jobs:
                break
            if unsettled.isdisjoint((*task.step.needs, *task.after)):
                self._waiting.remove(task)
                step = self._steps[task.step.name]
                if not self._reuse(task, step):
                    self._start_unless_held_back(task, step)
                if step["verdict"] is not State.RUNNING:
                    unsettled.remove(task.step.name)
        return bool(self._active)

    def _start_unless_held_back(self, task: Task, step: StepRecord) -> None:
        if obstacle := self._obstacle(task):
            step["verdict"], step["reason"] = obstacle
            self._observer.ended(step, None, None)
        else:
            self._start(task, step)

    def _reuse(self, task: Task, step: StepRecord) -> bool:
        """Tells whether it did. A step that it needs may have run again, and failed."""
        name = task.step.name
        if name not in self._reusable or any(
            self._steps[it]["verdict"] not in CLEAR for it in task.step.needs
        ):
            return False
        step.update(self._reusable[name])
        if task.step.tests and self._around.manifests:
            from gates.tools.runners.manifest import copy_local

            copy_local(self._workspace.repo.state, name, self._around.manifests)
        return True

    def _obstacle(self, task: Task) -> judge.Judgement | None:
        if self._supervisor.signal:
            return State.NOT_RUN, "the run was interrupted"
        if self._remaining() <= 0:
            return State.NOT_RUN, f"{self._deadline_in_words()} ran out"
        for name in task.step.needs:
            if (state := self._steps[name]["verdict"]) is State.SKIPPED:
                return state, f"it needs {name}, which was skipped"
            if state not in CLEAR:
                return State.NOT_RUN, f"it needs {name}, which did not pass"
        if not self._options.keep_going and any(
            it["verdict"] in (State.FAILED, State.TIMED_OUT) for it in self._steps.values()
        ):
            return State.NOT_RUN, "an earlier step did not pass, and --keep-going is off"
        if missing := task.missing_tools():
            return State.SKIPPED, f"it requires {', '.join(missing)}, which is not on PATH; install it"
        return None

    def _remaining(self) -> float:
        return self._began + self._deadline - time.monotonic() if self._deadline else float("inf")

    def _deadline_in_words(self) -> str:
        return f"the run's deadline of {duration(self._deadline or 0)}"

    def _start(self, task: Task, step: StepRecord) -> None:
        name, is_alone = task.step.name, self._options.jobs == 1
        command = task.command._replace(reads_stdin=is_alone, stdin=self._around.hook.input)
        bound = f"its time-out of {duration(command.timeout)}"
        if (remaining := self._remaining()) < (command.timeout or float("inf")):
            command, bound = command._replace(timeout=max(remaining, 0.001)), self._deadline_in_words()
        if is_alone or self._deadline:
            self._supervisor.give_up_on_readers(after=(command.timeout or None) if is_alone else remaining)
        log = Log(
            self._logs / f"{name}{'+arguments' if task.has_arguments else ''}.log", for_replay=not is_alone
        )
        step["verdict"], step["log"] = State.RUNNING, str(log.path)
        verdict.write(self._workspace, self._record, durable=False)
        self._observer.began(name, self._timings.typical(name))
        attempt = Attempt(task, step, log, bound, self._around)
        try:
            output = Output(partial(self._receive, attempt), self._observer.is_merged, keeps_colour=True)
            self._active[self._supervisor.start(*attempt.prepare(command, output))] = attempt
        except GatesError as error:
            attempt.close()
            step["verdict"] = State.INTERRUPTED if self._supervisor.signal else State.FAILED
            step["reason"] = str(error)
            self._observer.ended(step, None, None)

    def _receive(self, active: Attempt, stream: int, data: bytes) -> None:
        active.log.add(stream, data)
        if self._options.jobs == 1:
            self._observer.output(stream, data)
            active.last_shown = time.monotonic()

    def _beat(self) -> float:
        """Speaks for the steps that have long been silent, and gives the time until the next is."""
        now = time.monotonic()
        for job, active in self._active.items():
            if now - active.last_shown >= self._heartbeat:
                name, active.last_shown = active.task.step.name, now
                self._observer.still_running(name, now - job.began, self._timings.typical(name))
        return min(active.last_shown for active in self._active.values()) + self._heartbeat - now

    def _end(self, attempt: Attempt, ending: Ending) -> None:
        if self._options.jobs > 1 and attempt.log.size:
            self._replay(attempt.task.step.name, attempt.log)
        attempt.conclude(ending, self._supervisor.signal, self._observer.found)
        self._observer.ended(attempt.record, ending, attempt.log.fault)

    def _replay(self, name: str, log: Log) -> None:
        self._observer.replaying(name)
        for stream, data in log.replay():
            # A slow reader must not stall the other steps, and so time them out.
            self._supervisor.pump(0)
            while not self._observer.can_take(stream):
                self._supervisor.pump(0.01)
            self._observer.output(stream, data)


def _unstarted(name: str, reason: str | None = None) -> StepRecord:
    return StepRecord(
        name=name, verdict=State.NOT_RUN, reason=reason, exit_code=None, seconds=None, killed=[], log=None
    )
