"""A citation that must be reported, and a twin that must not. A checker that has gone blind is silent."""

from gates.checks import canaries
from gates.checks.cite import rules
from gates.checks.cite.edits import Edits
from gates.checks.cite.inspection import Inspection, inspect
from gates.checks.gate import Scope
from gates.workspace import Workspace
from gates.workspace.config import Config

DOCUMENT = "The first value is at canary.py:1.\n\nThe second is at canary.py:{}.\n"
BEFORE = {"canary.md": DOCUMENT.format(2), "canary.py": "first = 1\nsecond = 2\n"}
# The document changes too, so that dating by its last edit would miss the drift.
AFTER = {
    "canary.md": f"{DOCUMENT.format(2)}\nEdited.\n",
    "canary.py": "first = 1\ninserted = 3\nsecond = 2\n",
}


def in_memory(workspace: Workspace) -> None:
    """Runs the pair through the whole engine, on two commits that are never stored."""
    repo = workspace.repo.without_cache()
    commit = repo.ask(lambda engine: engine.lend_commit(AFTER, engine.lend_commit(BEFORE, None)))
    _expect_drift(inspect(Workspace(repo, Config()), Scope(view=commit)))


def on_disk() -> None:
    """Runs the pair in a real repository, and repairs it."""
    with canaries.repository({}) as workspace:
        root = workspace.repo.root
        for files in (BEFORE, AFTER):
            canaries.stage(root, files)
            canaries.run_git(root, "commit", "--message", "canary")
        inspection = inspect(workspace, Scope())
        _expect_drift(inspection)
        edits = Edits(inspection.survey)
        edits.rewrite([(inspection.citations[1], None)], workspace.repo)
        edits.apply(workspace)
        if (
            not (root / "canary.md").read_text().startswith(DOCUMENT.format(3))
            or inspect(workspace, Scope()).outcome.findings
        ):
            raise canaries.failure("cite", "its repair did not settle on line 3")


def _expect_drift(inspection: Inspection) -> None:
    placed = [(citation.status, citation.now) for citation in inspection.citations]
    reported = [(finding.rule, finding.line) for finding in inspection.outcome.findings]
    if placed != [("fresh", None), ("moved", ("canary.py", 3, 3))] or reported != [(rules.MOVED.id, 3)]:
        raise canaries.failure("cite", f"it gave {placed} and reported {reported}")
