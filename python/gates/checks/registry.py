"""Every gate. Adding one takes a folder and a line here."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gates.checks import debt
from gates.checks.cite import GATE as CITE
from gates.outcome import Severity
from gates.workspace import OnProgress, Workspace, config
from gates.workspace.repo import INDEX, WORKING_TREE, Repo

GATES = (CITE,)
RULES = {rule.id: rule for rule in (*(rule for gate in GATES for rule in gate.rules), debt.PAID)}
SCHEMA: config.Schema = {
    **{gate.name: gate.settings for gate in GATES},
    "baseline": debt.SETTINGS,
    "severity": dict.fromkeys(RULES, config.one_of(*Severity)),
}


@contextmanager
def open_workspace(
    directory: Path, *, staged: bool = False, cache: bool = True, on_progress: OnProgress | None = None
) -> Iterator[Workspace]:
    repo = Repo.open(directory)
    repo = repo if cache else repo.without_cache()
    yield Workspace(repo, config.load(repo, INDEX if staged else WORKING_TREE, SCHEMA), on_progress)
    repo.ask(lambda engine: engine.save_cache())
