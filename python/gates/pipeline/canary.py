"""Before every report, runs the gate on a known fault and on correct files. A broken gate could otherwise pass everything."""

from collections.abc import Iterable, Mapping
from typing import Any

from gates.api import Console, Context, Example, Gate
from gates.errors import GatesError
from gates.outcome import Rule
from gates.pipeline import registry
from gates.workspace import Workspace
from gates.workspace import config as config_files
from gates.workspace.config import Config
from gates.workspace.repo import Repo
from gates.workspace.scope import Scope


def run(gate: Gate, workspace: Workspace) -> None:
    """Raises GatesError on a wrong answer. The example's commits are never stored, and nothing is written."""
    repo = workspace.repo.without_cache()
    if gate.canary:
        context = _context(gate, Workspace(repo, Config()), Scope())
        expect(context, gate.canary(context))
    elif gate.examples:
        example = gate.examples[0]
        sound = _lend(repo, files_of(gate, example, is_faulty=False), None)
        faulty = _lend(repo, files_of(gate, example, is_faulty=True), sound)
        for commit, expected in ((sound, ()), (faulty, example.reports)):
            context = _context(gate, Workspace(repo, config_files.load(repo, commit)), Scope(commit))
            gate.check(context)
            expect(context, expected)


def expect(context: Context[Any, Any], rules: Iterable[Rule]) -> None:
    reported, expected = sorted(it.rule for it in context.outcome.findings), sorted(it.id for it in rules)
    if reported != expected:
        raise GatesError(
            f"the canary of `{context.gate.name}` failed: on its own built-in example the gate reported {reported}, and not "
            f"{expected}, so it cannot be trusted; reinstall it, and if that does not help, tell its authors"
        )


def files_of(gate: Gate, example: Example, *, is_faulty: bool) -> dict[str, str]:
    files = {"gates.toml": f"[{gate.name}]\n", **example.sound, **(example.faulty if is_faulty else {})}
    return {path: text for path, text in files.items() if text is not None}


def default_options(gate: Gate) -> Any:
    """Of its first subcommand, if it has any."""
    return next(iter(gate.options.values()))() if isinstance(gate.options, Mapping) else gate.options()


def _context(gate: Gate, workspace: Workspace, scope: Scope) -> Context[Any, Any]:
    return Context(gate, workspace, scope, default_options(gate), Console(), registry)


def _lend(repo: Repo, files: dict[str, str], parent: str | None) -> str:
    return repo.ask(lambda engine: engine.lend_commit(files, parent))
