"""The steps that every gate's command takes."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import typer

from gates import report
from gates.checks import policy
from gates.checks.gate import Scope
from gates.checks.registry import load, open_workspace, rules_of
from gates.outcome import Outcome
from gates.report.progress import ProgressBar
from gates.report.terminal import is_interactive, printable
from gates.workspace import Workspace
from gates.workspace.repo import here


@contextmanager
def workspace_here(*, no_cache: bool, staged: bool = False, fetch: bool = False) -> Iterator[Workspace]:
    with (
        ProgressBar() as bar,
        open_workspace(here(), staged=staged, cache=not no_cache, fetch=fetch, on_progress=bar) as workspace,
    ):
        yield workspace


def show_trial(workspace: Workspace, done: int, total: int, event: str) -> None:
    if workspace.on_progress and is_interactive(sys.stderr):
        workspace.on_progress("trying edits", done, total)
    else:
        sys.stderr.write(f"[{done}/{total}] {printable(event)}\n")
        sys.stderr.flush()


def run_gate(
    name: str,
    *,
    paths: Sequence[str] = (),
    staged: bool = False,
    since: str | None = None,
    layout: report.Format,
    concise: bool,
    strict: bool,
    allow_skipped: bool,
) -> typer.Exit:
    """The whole command, for a gate with no options of its own."""
    with workspace_here(no_cache=False, staged=staged) as workspace:
        scope = Scope.of(workspace.repo, paths=paths, staged=staged, since=since)
        outcome = policy.run(load(name), workspace, scope, strict=strict)
    return report_and_exit([outcome], layout, concise=concise, allow_skipped=allow_skipped)


def report_and_exit(
    outcomes: Sequence[Outcome], layout: report.Format, *, concise: bool, allow_skipped: bool
) -> typer.Exit:
    report.show(outcomes, layout, rules_of(outcome.gate for outcome in outcomes), concise=concise)
    return typer.Exit(report.exit_code(outcomes, allow_skipped=allow_skipped))
