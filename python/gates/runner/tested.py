"""A command that runs tests: it leaves a manifest, and has not passed unless some test ran."""

import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from gates.process.command import Command, Ending
from gates.process.supervisor import Output
from gates.tools.runners.adapter import EXECUTED, ReportError, Result, Setting
from gates.tools.runners.manifest import Manifest
from gates.tools.runners.recorder import Recorder, scratch_folder
from gates.wording import count
from gates.workspace.repo import WORKING_TREE, Repo
from gates.workspace.steps import manifest_file


class Tested(ExitStack):
    def __init__(
        self, repo: Repo, blank: Manifest, command: Command, shown: Output, report: str | None
    ) -> None:
        """`blank` is the manifest to fill in."""
        super().__init__()
        self._repo, self._blank = repo, blank
        self.executed = 0
        manifest_file(repo.state, blank.name).unlink(missing_ok=True)
        self.scratch = self.enter_context(scratch_folder())
        setting = Setting(repo.root, self.scratch, report)
        self.recorder = Recorder(blank.runner, command, setting, shown)

    def conclude(self, ending: Ending, copy_to: Path | None) -> str | None:
        """Writes the manifest, and says why an exit code of 0 would be no pass."""
        with self:
            try:
                results = self.recorder.results()
            except ReportError as error:
                return str(error)
        tally = Counter(results.values())
        executed = frozenset(case for case, it in results.items() if it in EXECUTED)
        # A file that could not be imported has no name, and is no test. A class that was skipped whole stands for its tests.
        skipped = frozenset(
            case for case in results.keys() - executed if case.name or results[case] is Result.SKIPPED
        )
        self.executed = len(executed)
        if not executed:
            aside = f", and skipped {tally[Result.SKIPPED]:,}" if Result.SKIPPED in tally else ""
            return f"it executed no test{aside}; check what it selects"
        if not ending.timed_out:
            recording = self.recorder.recording
            manifest = self._blank._replace(
                time=int(time.time()),
                executed=executed,
                skipped=skipped,
                reasons={case: why for case, why in recording.reasons.items() if case not in executed},
                starts=recording.starts,
                edited=sorted(self._repo.changed_paths(WORKING_TREE)),
            )
            manifest.write(self._repo.state, copy_to)
        if failed := tally[Result.FAILED] + tally[Result.ERRORED]:
            return f"{count(failed, 'test')} failed, though the command exited with 0; let it pass on the test runner's exit code"
        return None
