"""Runs single tests on edited copies of the working tree."""

from collections.abc import Callable, Sequence

from gates.evidence.mutation.model import Fate, Target, Trial, TrialResult
from gates.workspace import Workspace

__all__ = ["Fate", "Target", "Trial", "TrialResult", "run_trials"]


def run_trials(
    workspace: Workspace, trials: Sequence[Trial], *, jobs: int, on_done: Callable[[int, TrialResult], None]
) -> list[TrialResult]:
    """`on_done` is given a trial's index as it ends. Raises Interrupted."""
    raise NotImplementedError
