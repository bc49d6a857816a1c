"""The verdict of a step, from how it ended; and that of a run, from its steps."""

from collections.abc import Sequence

from gates.process.command import NOTHING_EXAMINED, Ending
from gates.runner.plan import Task
from gates.runner.verdict import State, StepRecord
from gates.wording import interruption, some
from gates.workspace.checkout import Changes

Judgement = tuple[State, str | None]


def step(task: Task, ending: Ending, *, bound: str, interrupted_by: int | None) -> Judgement:
    # A step may trap the signal and exit 0, so these two come before its exit code.
    if ending.timed_out:
        return State.TIMED_OUT, f"{bound} ran out"
    if interrupted_by:
        return State.INTERRUPTED, interruption(interrupted_by)
    is_gate = task.step.kind == "gate"
    if is_gate and ending.exit_code == NOTHING_EXAMINED:
        return State.NOT_APPLICABLE, "the gate examined nothing"
    if ending.exit_code:
        aside = (
            ", so the gate could not finish; its log says why" if is_gate and ending.exit_code == 2 else ""
        )
        return State.FAILED, ending.failure or f"exit code {ending.exit_code}{aside}"
    return State.PASSED, None


def run(
    steps: Sequence[StepRecord], changes: Changes, *, interrupted_by: int | None, ignores_errors: bool
) -> Judgement:
    if interrupted_by:
        return State.INTERRUPTED, interruption(interrupted_by)
    for state in (State.TIMED_OUT, State.FAILED, State.SKIPPED, State.NOT_RUN):
        if found := [it for it in steps if it["verdict"] is state]:
            reason = some([f"{it['name']} ({it['reason']})" for it in found])
            # With no failure before it, only the deadline keeps a step from running.
            return State.TIMED_OUT if state is State.NOT_RUN else state, reason
    if ignores_errors:
        return State.SKIPPED, "`make -i` ignores errors, so a failure could look like a pass; leave out -i"
    if changes.edited:
        return (
            State.SKIPPED,
            f"{some(changes.edited)} changed during the run, so its result is not recorded; "
            "run again, and first commit the change if a step made it",
        )
    if not any(it["verdict"] is State.PASSED for it in steps):
        return State.NOT_APPLICABLE, "no step examined anything" if steps else "no step is affected"
    return State.PASSED, None
