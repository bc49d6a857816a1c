"""A workflow that breaks each rule, and a twin that breaks none."""

from gates.checks import canaries
from gates.checks.gate import Scope
from gates.checks.workflow import rules
from gates.checks.workflow.inspection import inspect
from gates.outcome import Outcome, Verdict
from gates.workspace import Workspace
from gates.workspace.config import Config
from gates.workspace.repo import Repo

PATH = ".github/workflows/canary.yml"
CONFIG = Config(tables={"steps": {"lint": {"run": "lint"}, "unit": {"run": "unit"}}})
_JOB = "on: push\njobs:\n  canary:\n    runs-on: ubuntu-latest\n    steps:\n"
PAIR = {
    f"{_JOB}    - run: gates run lint || true\n    - run: echo gates run unit\n    - run: gates run absent\n": rules.ALL,
    f"{_JOB}    - run: gates run lint\n    - run: gates run unit\n      if: always()\n": (),
}


def in_memory(workspace: Workspace) -> None:
    """Runs the pair on commits that are never stored."""
    repo = workspace.repo.without_cache()
    for text in PAIR:
        _expect(text, inspect(Workspace(repo, CONFIG), Scope(view=_lend(repo, text))))


def _lend(repo: Repo, text: str) -> str:
    return repo.ask(lambda engine: engine.lend_commit({PATH: text}, None))


def on_disk() -> None:
    """Runs the pair in a real repository."""
    for text in PAIR:
        with canaries.repository({PATH: text}, CONFIG) as workspace:
            _expect(text, inspect(workspace, Scope()))


def _expect(text: str, outcome: Outcome) -> None:
    reported, wanted = sorted(it.rule for it in outcome.findings), sorted(it.id for it in PAIR[text])
    if reported != wanted or outcome.verdict is not Verdict.PASSED:
        raise canaries.failure("workflow", f"it reported {reported}, not {wanted}")
