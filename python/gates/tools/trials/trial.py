"""Runs single tests on edited copies of the working tree."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from gates.errors import Interrupted
from gates.process.command import DEFAULT_TIMEOUT, Ending
from gates.process.supervisor import Job, Supervisor
from gates.tools.runners.adapter import Result
from gates.tools.trials.copies import Copy, snapshot
from gates.tools.trials.drive_cargo import CargoDriver
from gates.tools.trials.drive_go import GoDriver
from gates.tools.trials.drive_pytest import PytestDriver
from gates.tools.trials.driver import Driver, Work
from gates.tools.trials.launch import launches
from gates.tools.trials.model import Fate, Target, Trial, TrialResult
from gates.workspace import Workspace
from gates.workspace.scratch import scratch_area

__all__ = ["Fate", "Target", "Trial", "TrialResult", "run_trials"]

# A time-out counts against a mutant, so a busy machine must never cause one.
SPARE_SECONDS = 20.0
SLOWDOWN = 5
_DRIVERS = {".py": ("pytest", PytestDriver), ".rs": ("cargo", CargoDriver), ".go": ("go", GoDriver)}
_NOT_CODE = "this file does not parse ((\n"


def run_trials(
    workspace: Workspace, trials: Sequence[Trial], *, jobs: int, on_done: Callable[[int, TrialResult], None]
) -> list[TrialResult]:
    """`on_done` is given a trial's index as it ends. Raises Interrupted."""
    if not trials:
        return []
    results: dict[int, TrialResult] = {}
    waiting: dict[Target, deque[int]] = {}
    for index, trial in enumerate(trials):
        waiting.setdefault(trial.target, deque()).append(index)
    untaken, root = deque(waiting), workspace.repo.root

    def targets() -> Iterator[Target]:
        """To help with another job's target costs one more unedited run, so that comes last."""
        while untaken:
            yield untaken.popleft()
        while len(waiting[longest := max(waiting, key=lambda it: len(waiting[it]))]) > 2:
            yield longest

    def job(original: Path, home: Path) -> Work[None]:
        copy = None
        for target in targets():
            copy = copy or Copy(original, home)
            series = _Series(copy)
            yield from series.begin(workspace, target)
            while waiting[target]:
                index = waiting[target].popleft()
                results[index] = yield from series.attempt(trials[index])
                on_done(index, results[index])

    supervisor = Supervisor()
    with scratch_area(root) as area, ExitStack() as stack:
        snapshot(root, original := area / "original" / root.name)
        works = [stack.enter_context(closing(job(original, area / str(it)))) for it in range(max(jobs, 1))]
        with supervisor:
            _take_turns(supervisor, works)
    if supervisor.signal:
        raise Interrupted(supervisor.signal)
    return [results[index] for index in range(len(trials))]


def _take_turns(supervisor: Supervisor, works: Sequence[Work[None]]) -> None:
    running: dict[Job, Work[None]] = {}

    def advance(work: Work[None], ending: Ending | None) -> None:
        if supervisor.signal is None:
            with suppress(StopIteration):
                running[supervisor.start(*(work.send(ending) if ending else next(work)))] = work

    for work in works:
        advance(work, None)
    while running:
        for job, ending in supervisor.wait():
            advance(running.pop(job), ending)


class _Series:
    """The trials of one target in one copy. Its unedited run warms that copy, and sets the time-outs."""

    def __init__(self, copy: Copy) -> None:
        self._copy = copy
        self._driver: Driver | None = None
        self._fault = ""
        self._timeout = self._neighbours_timeout = 0.0
        self._unedited_neighbours = Counter[Result]()
        self._is_seen: dict[str, bool] = {}

    def begin(self, workspace: Workspace, target: Target) -> Work[None]:
        suffix = Path(target.path).suffix
        if suffix not in _DRIVERS or not self._copy.holds(target.path):
            self._fault = f"{target.path} is not a Python, Rust or Go file of the working tree"
            return
        runner, kind = _DRIVERS[suffix]
        # Of several steps, perhaps only one has the features or tags that the test needs.
        for launch in launches(workspace, runner, target.path):
            self._copy.prepare({})
            driver = kind(runner, target, launch, self._copy, workspace.repo.root)
            result, seconds = yield from driver.test((), DEFAULT_TIMEOUT)
            if result.fate is Fate.PASSED:
                self._driver, self._timeout = driver, _limit(seconds)
                return
            self._fault = self._fault or f"it does not pass even on the unchanged code: {result.detail}"
            if result.fate in (Fate.FAILED, Fate.TIMED_OUT):
                return

    def attempt(self, trial: Trial) -> Work[TrialResult]:
        if not (driver := self._driver):
            return TrialResult(Fate.UNSOUND, self._fault)
        for path in trial.edits:
            if not self._copy.holds(path):
                return TrialResult(
                    Fate.UNSOUND, f"{path} is not a file of the working tree, or git ignores it"
                )
        result = TrialResult(Fate.PASSED)
        if trial.edits:
            result = yield from self._test(driver, trial.edits)
        if result.fate is Fate.PASSED and (unseen := (yield from self._unseen(driver, trial.edits))):
            return TrialResult(
                Fate.UNSOUND,
                f"it passes even when {unseen} does not parse, so it does not use that file, or uses an installed copy",
            )
        if trial.with_neighbours and result.fate in (Fate.PASSED, Fate.FAILED, Fate.TIMED_OUT):
            counts = yield from self._neighbours(driver, trial.edits)
            return result._replace(
                neighbours_passed=counts[Result.PASSED], neighbours_failed=counts[Result.FAILED]
            )
        return result

    def _test(self, driver: Driver, edits: Mapping[str, str]) -> Work[TrialResult]:
        self._copy.prepare(edits)
        return (yield from driver.test(list(edits), self._timeout)).result

    def _unseen(self, driver: Driver, edits: Mapping[str, str]) -> Work[str | None]:
        """The control for a pass: a test that reads the edited file cannot pass when that file is broken."""
        for path in edits:
            if path not in self._is_seen:
                self._is_seen[path] = (
                    yield from self._test(driver, {path: _NOT_CODE})
                ).fate is not Fate.PASSED
            if not self._is_seen[path]:
                return path
        return None

    def _neighbours(self, driver: Driver, edits: Mapping[str, str]) -> Work[Counter[Result]]:
        if not self._neighbours_timeout:
            self._unedited_neighbours, seconds = yield from self._count(driver, {}, DEFAULT_TIMEOUT)
            self._neighbours_timeout = _limit(seconds)
        if not edits:
            return self._unedited_neighbours
        return (yield from self._count(driver, edits, self._neighbours_timeout))[0]

    def _count(
        self, driver: Driver, edits: Mapping[str, str], timeout: float
    ) -> Work[tuple[Counter[Result], float]]:
        self._copy.prepare(edits)
        if not (ran := (yield from driver.neighbours(timeout))):
            return Counter(), 0
        # With no report, one of them crashed or hung.
        return Counter([Result.FAILED] if ran.results is None else ran.results.values()), ran.ending.seconds


def _limit(seconds: float) -> float:
    return SPARE_SECONDS + SLOWDOWN * seconds
