"""A run for a reader: its progress on stderr, its closing table, and its status."""

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from gates.process.command import Ending
from gates.report.console import Console, survivors
from gates.report.terminal import Painter, printable, width
from gates.runner.plan import Plan
from gates.runner.verdict import CLEAR, RunRecord, State, Status, StepRecord
from gates.wording import count, duration, some
from gates.workspace.checkout import Changes

if TYPE_CHECKING:
    from gates.outcome import Outcome

_STYLES = {
    State.PASSED: "good",
    State.SKIPPED: "warning",
    State.RUNNING: "bold",
    State.NOT_RUN: "dim",
    State.NOT_APPLICABLE: "bold",
}


def _state(state: State, paint: Painter, pad: int = 0) -> str:
    return paint(_STYLES.get(state, "error"), state.replace("_", " ").ljust(pad))


class Progress(Console):
    def __init__(self, total: int, *, spares_stdout: bool) -> None:
        super().__init__(spares_stdout=spares_stdout)
        self._total = total
        self._ordinals: dict[str, int] = {}

    def _label(self, name: str) -> str:
        ordinal = self._ordinals.setdefault(name, len(self._ordinals) + 1)
        return self.paint("frame", f"[{ordinal}/{self._total}] {name}")

    def began(self, name: str, typical: float | None) -> None:
        self.say(f"{self._label(name)} ({_estimate(typical)})")

    def reusing(self, number: int) -> None:
        """Only the closing table names those steps, since there may be hundreds."""
        self._total -= number

    def note(self, note: str) -> None:
        self.say(f"{self.paint('warning', 'note')}: {printable(note)}")

    def replaying(self, name: str) -> None:
        self.say(f"{self._label(name)} printed:")

    def still_running(self, name: str, elapsed: float, typical: float | None) -> None:
        self.say(f"{self._label(name)} is still running after {duration(elapsed)} ({_estimate(typical)})")

    def found(self, outcome: "Outcome") -> None:
        from gates.report.text import render

        self.say(*render(outcome, self.paint, concise=True))

    def ended(self, step: StepRecord, ending: Ending | None, log_fault: str | None) -> None:
        if step["verdict"] is State.NOT_RUN:
            return
        took = f" after {duration(ending.seconds)}" if ending else ""
        why = f": {printable(step['reason'])}" if step["reason"] else ""
        notices: list[str] = []
        if ending:
            notices += survivors(ending, was_stopped=step["verdict"] in (State.TIMED_OUT, State.INTERRUPTED))
        if log_fault:
            notices.append(f"its log is cut short: {log_fault}")
        self.say(
            f"{self._label(step['name'])} {_state(step['verdict'], self.paint)}{took}{why}",
            *(f"  {notice}" for notice in notices),
        )


def _estimate(typical: float | None) -> str:
    return "no timings yet" if typical is None else f"typically {duration(typical)}"


def table(record: RunRecord, paint: Painter, *, with_kept: bool = False) -> Iterator[str]:
    steps = [*record["steps"], *(record.get("kept", ()) if with_kept else ())]
    names = max((width(step["name"]) for step in steps), default=0)
    states = max((len(step["verdict"]) for step in steps), default=0)
    for number, step in enumerate(steps):
        name = step["name"] + " " * (names - width(step["name"]))
        state, took = (
            _state(step["verdict"], paint, states),
            "" if step["seconds"] is None else duration(step["seconds"]),
        )
        if "reused" in step and step["verdict"] is State.PASSED and number < len(record["steps"]):
            state, took = paint("good", "reused".ljust(states)), ""
        yield f"  {printable(name)}  {state}  {took:>10}  {printable('; '.join(_remarks(step)))}".rstrip()
    yield f"run: {_state(record['state'], paint)}: {printable(record['reason'] or _tally(record))}"


def _remarks(step: StepRecord) -> Iterator[str]:
    if "reused" in step:
        yield f"from the run of {step['reused']}, on the same inputs"
    if step["reason"]:
        yield step["reason"]
    if step.get("tests"):
        yield f"{count(step['tests'], 'test')} ran"
    if step["killed"]:
        yield f"killed {count(len(step['killed']), 'leftover process', 'leftover processes')}"
    if step["log"] and step["verdict"] not in CLEAR:
        yield f"see {step['log']}"


def _tally(record: RunRecord) -> str:
    selected = [it for it in record["steps"] if it["verdict"] is not State.NOT_RUN or not it["reason"]]
    said = count(len(selected), "step")
    if record["seconds"] is not None:
        said += f" in {duration(record['seconds'])}"
    if reused := sum("reused" in it for it in selected):
        said += f"; {reused:,} reused"
    if idle := [it["name"] for it in selected if it["verdict"] is State.NOT_APPLICABLE]:
        said += f"; {some(idle)} examined nothing"
    if record["complete"]:
        return said
    # A verdict that an older gates wrote does not name the steps that were left out.
    if "missing" not in record:
        return f"{said}; the other steps were not run"
    names = {step["name"] for step in selected}
    if with_arguments := [name for name in record["missing"] if name in names]:
        said += f"; {some(with_arguments)} ran with extra arguments, which `gates status` does not count"
    if others := [name for name in record["missing"] if name not in names]:
        said += f"; {count(len(others), 'other step was', 'other steps were')} not run ({some(others)})"
    return said if record["missing"] else f"{said}; every other step passed earlier, on the same inputs"


def written_files(changes: Changes, paint: Painter) -> Iterator[str]:
    for paths, what, remedy in (
        (changes.untracked, "untracked files changed during it", "add them to .gitignore"),
        (
            changes.rewritten,
            "files were written during it, though their content is the same again",
            "if a step generates them, list them in `rewrites` under [run]",
        ),
    ):
        if paths:
            said = f"`gates status` will not count this run, since {what}: {some(paths)}; {remedy}"
            yield f"  {paint('warning', 'note')}: {printable(said)}"


def status(found: Status, paint: Painter) -> Iterator[str]:
    record = found.record
    yield from table(record, paint, with_kept=True)
    commit, edits = (
        (record["head"] or "no commit")[:12],
        " with uncommitted changes" if record["dirty"] else "",
    )
    yield printable(f"  started {record['started']}, on {commit}{edits}")
    if found.objection:
        yield f"status: {paint('error', 'no pass')}: {printable(found.objection)}"
    else:
        has_idle = any(
            step["verdict"] is State.NOT_APPLICABLE for step in (*record["steps"], *record.get("kept", ()))
        )
        steps = "every step that had something to examine" if has_idle else "every step"
        yield f"status: {paint('good', 'passed')}: {steps}, on what is checked out now"


def dry_run(plan: Plan, reusable: Container[str] = ()) -> Iterator[str]:
    for ordinal, task in enumerate(plan.tasks, 1):
        step, missing = task.step, task.missing_tools()
        remarks = [] if step.cwd == "." else [f"in {step.cwd}"]
        if step.needs:
            remarks.append(f"after {', '.join(step.needs)}")
        if step.name in reusable:
            remarks.append("would be reused")
        elif missing:
            remarks.append(f"would be skipped without {', '.join(missing)}")
        aside = f" ({'; '.join(remarks)})" if remarks else ""
        yield printable(f"[{ordinal}/{len(plan.tasks)}] {step.name}{aside}: {task.spelled.strip()}")
    yield from (f"{name} is left out: no change affects it" for name in plan.unaffected)
