"""Which earlier passes still hold for a run, which of them it may reuse, and which passes it leaves."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from gates.runner.attempt import Surroundings
from gates.runner.inputs import Inputs, matches_nothing
from gates.runner.isolation import Kind
from gates.runner.passes import Conditions, Pass, Passes
from gates.runner.plan import Plan, Task
from gates.runner.verdict import CLEAR, State, StepRecord
from gates.workspace.checkout import Checkout
from gates.workspace.graph import reachable
from gates.workspace.steps import Step, manifest_file


class Earlier:
    """The passes on record when a run begins, set against what is checked out."""

    def __init__(self, around: Surroundings, plan: Plan, checkout: Checkout) -> None:
        workspace = around.workspace
        conditions = Conditions(around.place.kind, around.sandbox, around.hook.occasion(checkout))
        self._state = workspace.repo.state
        self._plan, self._conditions = plan, conditions
        self._stored = Passes(self._state)
        self._passes = {name: it for name, it in self._stored.by_step.items() if name in plan.configured}
        # Working out a step's inputs can take reading its code, so that is spared for a step with no run or pass.
        starts = [*self._passes, *(task.step.name for task in plan.tasks)]
        wanted = set(reachable(starts, lambda name: plan.configured[name].needs))
        steps = {name: step for name, step in plan.configured.items() if name in wanted}
        self._inputs = Inputs(
            workspace, steps, checkout, {name: it.input for name, it in self._passes.items()}
        )
        self._holding = {
            name for name, it in self._passes.items() if it.input.hash == self._inputs.of[name].hash
        }
        self._passes |= {
            name: self._passes[name]._replace(input=self._inputs.of[name]) for name in self._holding
        }

    def reusable(self) -> dict[str, StepRecord]:
        """The records of the planned steps that need not run."""
        found, needed = {}, set[str]()
        for task in reversed(self._plan.tasks):
            step = task.step
            if step.paths and not self._inputs.has_files(step):
                raise matches_nothing(step)
            if (
                step.name in self._holding
                and not task.has_arguments
                # The earlier run may have counted other files as touched.
                and not task.touched_since
                and self._may_reuse(step, is_needed=step.name in needed)
            ):
                found[step.name] = self._passes[step.name].as_reused()
            if step.name not in found or step.name in needed:
                needed.update(step.needs)
        return found

    def _may_reuse(self, step: Step, *, is_needed: bool) -> bool:
        """`is_needed` if a step that will run needs this one."""
        then, now = self._passes[step.name].conditions, self._conditions
        # What a step has built or installed exists only in the checkout where it ran.
        if is_needed and {then.place, now.place} != {Kind.WORKING_TREE}:
            return False
        if (now.place == Kind.ISOLATED and then.place != Kind.ISOLATED) or (now.sandbox and not then.sandbox):
            return False
        # With no `paths` to say what it reads, a hook's step may be about the refs or the commit itself.
        if now.occasion not in (None, then.occasion) and not step.paths:
            return False
        return not step.tests or manifest_file(self._state, step.name).is_file()

    def withdraw(self, names: Collection[str]) -> None:
        self._stored.withdraw(names)

    def conclude(
        self, records: Mapping[str, StepRecord], written: Sequence[str], time: str, *, counts: bool
    ) -> None:
        """Stores the passes of this run, if it `counts`, but for the steps whose inputs were `written` meanwhile."""
        touched = self._inputs.touched_by(written)
        for task in self._plan.tasks:
            name, record = task.step.name, records[task.step.name]
            if "reused" in record or record["log"] is None or self._changes_nothing(task, record):
                continue
            self._passes.pop(name, None)
            self._holding.discard(name)
            if counts and record["verdict"] in CLEAR and not task.has_arguments and name not in touched:
                self._passes[name] = Pass(record, time, self._inputs.of[name], self._conditions)
        self._stored.replace(self._passes.values())

    def _changes_nothing(self, task: Task, record: StepRecord) -> bool:
        """A run of some tests, say, need not cost the pass of them all. One that others need may have built other things."""
        others = self._plan.configured.values()
        return (
            task.has_arguments
            and record["verdict"] is State.PASSED
            and not any(task.step.name in it.needs for it in others)
        )

    def kept(self) -> Iterator[StepRecord]:
        """After `conclude`: the passes that hold for the steps which this run gave none."""
        kept = self._holding - {task.step.name for task in self._plan.tasks if not task.has_arguments}
        return (self._passes[name].as_reused() for name in self._plan.configured if name in kept)
