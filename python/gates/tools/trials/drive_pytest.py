"""Runs one pytest test, with every import of the user's tree turned to the copy."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from gates.process.command import find_program
from gates.tools.runners.adapter import Case, Result
from gates.tools.runners.pytest.launcher import launcher_of
from gates.tools.runners.recorder import scratch_folder
from gates.tools.trials.driver import Driver, Ran, Verdict, Work, judged, verdict
from gates.tools.trials.launch import program_at
from gates.tools.trials.model import Fate

# They would install the copy into the user's environment, or make an empty one for it.
_MANAGERS = ("uv", "poetry", "pdm", "pipenv")
Notes = Counter[tuple[str, str]]


class PytestDriver(Driver):
    # The modules that fail to import even with no edit, as an optional one may.
    _unimportable: frozenset[str] = frozenset()

    def test(self, edited: Sequence[str], timeout: float) -> Work[Verdict]:
        ran, notes = yield from self._pytest(edited, timeout, neighbours=False)
        broken = {
            it
            for (event, it), times in notes.items()
            if event == "importing" and times > notes["imported", it]
        }
        if not edited:
            self._unimportable = frozenset(broken)
        outcome = judged(ran, (ran.results or {}).values())
        if outcome.result.fate is Fate.PASSED:
            doubt = _doubt(notes) if edited else None
            return verdict(Fate.UNSOUND, doubt) if doubt else outcome
        if not notes["started", ""]:
            is_unbuilt = edited and (broken or notes["uncollected", ""] or ran.results is None)
            return verdict(Fate.NOT_BUILT, ran.complaint) if is_unbuilt else outcome
        if unimported := sorted(broken - self._unimportable):
            return verdict(Fate.NOT_BUILT, f"{unimported[-1]} cannot be imported: {ran.complaint}")
        if ran.results is None and not ran.ending.timed_out and not ran.ending.failure:
            return verdict(Fate.FAILED, ran.complaint)  # it ended its own process
        return outcome

    def neighbours(self, timeout: float) -> Work[Ran | None]:
        ran, _ = yield from self._pytest((), timeout, neighbours=True)
        return ran

    def _pytest(self, edited: Sequence[str], timeout: float, *, neighbours: bool) -> Work[tuple[Ran, Notes]]:
        file = self.copy.root / self.target.path
        plan = {"user": str(self.root.resolve()), "copy": str(self.copy.root), "edited": list(edited)}
        launcher, activation = self._launcher()
        with scratch_folder() as site:
            (site / "sitecustomize.py").write_bytes(Path(__file__).with_name("python_site.py").read_bytes())
            (site / "plan").write_text(
                json.dumps({**plan, **self.target._asdict(), "neighbours": neighbours})
            )
            (site / "notes").touch()
            # The project's own `-m` and `-k` may leave the target to another step.
            selection = ["--maxfail=0"] if neighbours else ["-m", "", "-k", ""]
            argv = [*launcher, "-p", "sitecustomize", "--color=no", *selection, str(file)]
            command = self.command(argv, self.copy.root / self.launch.cwd, timeout)
            path = os.pathsep.join(filter(None, [str(site), command.env.get("PYTHONPATH")]))
            env = {**command.env, **activation, "PYTHONPATH": path}
            ran = yield from self.run(command._replace(env=env))
            lines = (site / "notes").read_text().split("\n")[:-1]
        notes = Counter((event, subject) for event, subject in map(json.loads, lines))
        if ran.results is not None:
            # To the adapter, a test whose fixture failed did not execute. Here it has noticed the fault.
            errors = {
                Case(self.target.path, name): Result.FAILED for event, name in notes if event == "failed"
            }
            tests = {case: result for case, result in ran.results.items() if case.name}
            ran = ran._replace(results={**tests, **errors})
        return ran, notes

    def _launcher(self) -> tuple[list[str], dict[str, str]]:
        """Its words, and the variables that activate its environment."""
        launch, cwd = self.launch, self.root / self.launch.cwd
        words = list(launch.words) if launch.is_configured else launcher_of([launch.words], launch.env, cwd)
        if words[0] == ".venv/bin/pytest":
            words[0] = str(cwd / words[0])
        if Path(words[0]).name not in _MANAGERS:
            return words, {}
        named = launch.env.get("VIRTUAL_ENV" if "--active" in words else "UV_PROJECT_ENVIRONMENT", ".venv")
        homes = (it / named for it in (cwd, *cwd.parents) if it.is_relative_to(self.root))
        home = next((it for it in homes if find_program(f"{it}/bin/pytest", launch.env)), None)
        at = program_at(words, "pytest")
        if at is None or not home or any(it.startswith(("--with", "--isolated")) for it in words):
            # uv then makes an environment beside the copy.
            return [it for it in words if it != "--active"], {}
        start = [f"{home}/bin/python", "-m", "pytest"] if words[at - 1] == "-m" else [f"{home}/bin/pytest"]
        path = os.pathsep.join([f"{home}/bin", *os.get_exec_path(launch.env)])
        return [*start, *words[at + 1 :]], {"VIRTUAL_ENV": str(home), "PATH": path}


def _doubt(notes: Notes) -> str | None:
    """Why a pass may have been on the unedited code."""
    for event, path in notes:
        if event == "stray":
            return f"the test runs {path} from your tree, not from the copy; import it by name"
        if event == "isolated":
            return "the test starts Python with -I, -E or -S, where gates cannot see which code it imports"
    return None
