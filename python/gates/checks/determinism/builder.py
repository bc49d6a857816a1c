"""Runs one build again and again, each time in a new copy, and keeps its outputs."""

import os
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from gates.checks.determinism import outputs
from gates.checks.determinism.builds import Build
from gates.checks.determinism.copies import TICK_SECONDS, Snapshot, umask_of
from gates.checks.determinism.variations import ON_OTHER_HOST, Machine, Variation
from gates.errors import GatesError, Interrupted
from gates.process import hook
from gates.process.command import Command, Ending, as_argv
from gates.process.supervisor import Output, Supervisor
from gates.workspace import history, scratch
from gates.workspace.repo import Repo

_LOG_BYTES, _LOG_LINES = 1 << 14, 30
# With one folder for both builds, cargo would hand the second what the first compiled.
_DROPPED = ("OLDPWD", "CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")
_EPOCH = "SOURCE_DATE_EPOCH"
_OVER_A_YEAR = 400 * 86400


class Attempt(NamedTuple):
    ending: Ending
    # The last lines that it printed.
    log: list[str]
    outputs: outputs.Outputs
    # The patterns under which it wrote no file.
    missing: list[str]
    digests: dict[str, tuple[str, bytes]]


class Builder:
    def __init__(self, build: Build, repo: Repo, area: Path, on_build: Callable[[str], None]) -> None:
        self.build, self._area, self._on_build = build, area, on_build
        self._root = repo.root
        self.machine = Machine.probe(area / "probe")
        self.snapshot = Snapshot(repo, area, build.outputs)
        self.runs = 0
        self.survivors: set[str] = set()
        self._first_ended = 0

    def run(
        self,
        varied: Collection[Variation],
        description: str,
        adjust: Callable[[Command, Path], Command] = lambda it, _: it,
    ) -> Attempt:
        """`adjust` is given the command and the copy, and gives the command to run."""
        self._on_build(f"{self.build.name}: {description}" if self.build.name else description)
        copy = self.snapshot.check_out(varied)
        # The clock must have moved on from all that the first build saw: for a rerun, by a tick that a zip shows.
        tick = TICK_SECONDS if self.runs > 1 else 1
        due = max((self._first_ended // tick + 1) * tick, self.snapshot.mtimes[Variation.MTIMES in varied])
        # The kernel's coarse clock, which stamps files, lags a little.
        time.sleep(min(max(due + 0.02 - time.time(), 0), 2 * TICK_SECONDS))
        ending, log = _supervised(adjust(self._command(copy, varied), copy), umask_of(varied))
        self._first_ended = self._first_ended or int(time.time())
        self.runs += 1
        self.survivors.update(it.command for it in ending.killed if not ending.timed_out)
        patterns = self.build.outputs if ending.succeeded else ()
        made, missing = outputs.collect(copy, patterns, self._area / f"outputs-{self.runs}")
        scratch.remove(copy)
        return Attempt(ending, log, made, missing, outputs.digests(made, self.build.ignored))

    def run_renamed(self) -> Attempt:
        return self.run(
            (), "rerun under another host name", lambda it, _: it._replace(argv=[*ON_OTHER_HOST, *it.argv])
        )

    def knows_a_time_after(self, moment: float) -> bool:
        """Whether the build could take such a time from its history, or from SOURCE_DATE_EPOCH."""
        return bool(_epoch_after(moment) or history.made_after(self._root, moment))

    def run_backdated(self, moment: float) -> Attempt:
        """With all such times over a year earlier."""

        def adjust(command: Command, copy: Path) -> Command:
            history.backdate(copy, moment, _OVER_A_YEAR)
            epoch = _epoch_after(moment)
            return (
                command._replace(env={**command.env, _EPOCH: str(epoch - _OVER_A_YEAR)}) if epoch else command
            )

        return self.run((), "rerun with an older history", adjust)

    def forget_last(self) -> None:
        scratch.remove(self._area / f"outputs-{self.runs}")

    def _command(self, copy: Path, varied: Collection[Variation]) -> Command:
        cwd = copy / self.build.cwd
        if not cwd.is_dir() or not cwd.resolve().is_relative_to(copy):
            raise GatesError(
                f"the build cannot start in {self.build.cwd}, since git sees no file there and the copy lacks that folder; "
                "start it in a folder with tracked files"
            )
        inherited = hook.without_repository(os.environ).items()
        env = {
            name: self.snapshot.relocated(value, copy) for name, value in inherited if name not in _DROPPED
        }
        env |= {**self.machine.environment(varied), "PWD": str(cwd)}
        argv = [self.snapshot.relocated(word, copy) for word in as_argv(self.build.run)]
        return Command(argv, env, cwd, self.build.timeout)


def _epoch_after(moment: float) -> int | None:
    epoch = os.environ.get(_EPOCH, "")
    return int(epoch) if epoch.isdecimal() and int(epoch) > moment else None


def _supervised(command: Command, umask: int) -> tuple[Ending, list[str]]:
    tail = bytearray()

    def keep(_stream: int, data: bytes) -> None:
        tail.extend(data)
        del tail[:-_LOG_BYTES]

    ours = os.umask(umask)
    try:
        with Supervisor() as supervisor:
            ending = supervisor.run(command, Output(keep, is_merged=True))
    finally:
        os.umask(ours)
    if supervisor.signal:
        raise Interrupted(supervisor.signal)
    return ending, tail.decode(errors="replace").rstrip().splitlines()[-_LOG_LINES:]
