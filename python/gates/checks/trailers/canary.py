"""Our commit with a forbidden line, which must be reported; its quotation, which must not; and a stranger's."""

from collections.abc import Sequence

from gates.checks import canaries
from gates.checks.gate import Scope
from gates.checks.trailers import history, inspection, rules
from gates.checks.trailers.terms import Terms
from gates.outcome import Finding
from gates.workspace import Workspace
from gates.workspace.config import Config

CONFIG = Config(tables={"trailers": {"forbid": ["Canary:"], "require": ["Fed:"], "ours": ["us@canary"]}})
COMMITS = [
    history.Commit("1", False, "us@canary", "carries\n\ncanary: yes\n\nFed: yes"),
    history.Commit("2", False, "us@canary", "quotes\n\n    Canary: yes\nFed: yes"),
    history.Commit("3", False, "us@canary", "lacks"),
    history.Commit("4", False, "them@canary", "foreign\n\nCanary: yes"),
]
_EXPECTED = [
    (rules.COUNT_CHANGED.id, "foreign"),
    (rules.FORBIDDEN.id, "carries"),
    (rules.MISSING.id, "lacks"),
]


def in_memory(_workspace: Workspace) -> None:
    found = history.tally(COMMITS, Terms.of(CONFIG), ())
    _expect([*(inspection.describe(*it, CONFIG) for it in found.ours), *inspection.changed_counts(found, {})])


def on_disk() -> None:
    with canaries.repository({}, CONFIG) as workspace:
        for it in COMMITS:
            canaries.run_git(
                workspace.repo.root,
                "commit",
                "--allow-empty",
                f"--author=Canary <{it.author}>",
                "-m",
                it.message,
            )
        _expect(inspection.inspect(workspace, Scope()).findings)


def _expect(findings: Sequence[Finding]) -> None:
    reported = sorted((it.rule, it.message.partition("(")[2].partition(")")[0]) for it in findings)
    if reported != _EXPECTED:
        raise canaries.failure("trailers", f"it reported {reported}")
