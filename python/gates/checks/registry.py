"""Every gate. Adding one takes a folder and a name here."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from gates.workspace import OnProgress, Workspace, adoption, config, steps
from gates.workspace.repo import INDEX, WORKING_TREE, Repo
from gates.workspace.schema import COUNT, TEXT, Lazy, Named, Table, list_of, one_of

# This module is on the path of every command, and start-up matters in a hook: it imports a gate only on demand.
if TYPE_CHECKING:
    from gates.checks.gate import Gate
    from gates.outcome import Rule

GATES = (
    "cite",
    "tests",
    "pins",
    "totality",
    "claims",
    "trailers",
    "determinism",
    "spawns",
    "workflow",
    "rules",
    "audit",
    "vulns",
    "forge",
)


def load(name: str) -> "Gate":
    gate: Gate = import_module(f"gates.checks.{name}").GATE
    return gate


def static_gates(workspace: Workspace) -> list["Gate"]:
    """Those of `gates check`. An upgrade must add none to anyone's CI, so all but `cite` need their table."""
    configured = [load(name) for name in GATES if name == "cite" or name in workspace.config.tables]
    return [gate for gate in configured if not gate.executes]


def rules_of(gates: Iterable[str]) -> dict[str, "Rule"]:
    from gates.checks.debt import PAID

    return {rule.id: rule for name in gates for rule in load(name).rules} | {PAID.id: PAID}


def all_rules() -> dict[str, "Rule"]:
    return rules_of(GATES)


def _settings(name: str) -> Table | Named:
    settings = load(name).settings
    return settings if isinstance(settings, Named) else Table(settings)


_PUBLIC_KEYS = list_of(TEXT, 'a list of public keys, such as ["ssh-ed25519 AAAA…"]', at_least=1)
SCHEMA = Table(
    {
        **{name: Lazy(partial(_settings, name)) for name in GATES},
        **steps.TABLES,
        "adopt": adoption.TABLE,
        "baseline": Table({"touched": one_of("keep", "fail")}),
        "receipt": Table({"public-keys": _PUBLIC_KEYS}),
        "sandbox": Table(dict.fromkeys(("memory-mib", "file-mib", "processes"), COUNT)),
        "severity": Lazy(lambda: Table(dict.fromkeys(all_rules(), one_of("error", "warning", "off")))),
    }
)


@contextmanager
def open_workspace(
    directory: Path,
    *,
    staged: bool = False,
    cache: bool = True,
    fetch: bool = False,
    on_progress: OnProgress | None = None,
) -> Iterator[Workspace]:
    repo = Repo.open(directory)
    repo = repo if cache else repo.without_cache()
    if fetch:
        repo.allow_fetching()
    yield Workspace(repo, config.load(repo, INDEX if staged else WORKING_TREE, SCHEMA), on_progress)
    repo.ask(lambda engine: engine.save_cache())
