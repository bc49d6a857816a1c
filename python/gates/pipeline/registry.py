"""Every gate, ours or a plugin's, and the shape of the config, which follows from them.

This module is on the path of every command, and start-up matters in a hook. So it imports a gate only when
that gate runs or has keys in the config, and looks for plugins only if the config has a table that is not ours.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from gates.errors import GatesError
from gates.workspace import OnProgress, Workspace, adoption, steps
from gates.workspace import config as config_files
from gates.workspace.config import Config
from gates.workspace.repo import INDEX, WORKING_TREE, Repo
from gates.workspace.schema import (
    COUNT,
    PATTERNS,
    TEXT,
    Lazy,
    Shape,
    Table,
    faults,
    list_of,
    one_of,
    pattern_keys,
    shape_of,
)

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from gates.api import Gate, Rule

# Each is the `GATE` of a module of `gates.checks`. To add a gate, add its name.
BUILT_IN = (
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
    "context",
    "audit",
    "vulns",
    "forge",
)
ENTRY_POINTS = "gates.checks"
_SEVERITY = one_of("error", "warning", "off")
_PUBLIC_KEYS = list_of(TEXT, 'a list of public keys, such as ["ssh-ed25519 AAAA…"]', at_least=1)
_OTHER_TABLES: Mapping[str, Shape] = {
    **steps.TABLES,
    "members": config_files.MEMBERS,
    "adopt": adoption.TABLE,
    "baseline": Table({"touched": one_of("keep", "fail")}),
    "receipt": Table({"public-keys": _PUBLIC_KEYS}),
    "sandbox": Table(dict.fromkeys(("memory-mib", "file-mib", "processes"), COUNT)),
}
_OURS = {*BUILT_IN, *_OTHER_TABLES, "severity"}


@cache
def plugins() -> "dict[str, list[EntryPoint]]":
    """By the name of the gate: the entry points that claim it. None of them is imported."""
    from importlib.metadata import entry_points

    found: dict[str, list[EntryPoint]] = {}
    for entry in entry_points(group=ENTRY_POINTS):
        found.setdefault(entry.name, []).append(entry)
    return {name: entries for name, entries in found.items() if name not in _OURS}


def names(config: Config) -> list[str]:
    """Ours, and the plugins for which the config has a table."""
    others = dict.fromkeys(name for part in config.parts for name in part.tables if name not in _OURS)
    return [*BUILT_IN, *(name for name in others if name in plugins())]


@cache
def load(name: str) -> "Gate":
    from gates.pipeline.rules import completed

    if name in BUILT_IN:
        return completed(import_module(f"gates.checks.{name}").GATE, name)
    with blaming_plugin(name, also=GatesError):
        entry, *rivals = plugins()[name]
        if rivals:
            raise ValueError("more than one package has a gate of this name")
        return completed(entry.load(), name)


@contextmanager
def blaming_plugin(name: str, also: type[Exception] | tuple[()] = ()) -> Iterator[None]:
    """A crash in a plugin is no bug of ours, and no verdict."""
    try:
        yield
    except (Exception, SystemExit) as error:
        is_meant = isinstance(error, GatesError) and not isinstance(error, also)
        if is_meant or name in BUILT_IN or name not in plugins() or os.environ.get("GATES_TRACEBACK"):
            raise
        packages = " and ".join(entry.dist.name if entry.dist else entry.value for entry in plugins()[name])
        raise GatesError(
            f"the plugin `{name}`, from {packages}, is broken: {type(error).__name__}: {error}; "
            f"upgrade that package, or remove [{name}] from the config"
        ) from None


def gates_of_check(config: Config) -> "list[Gate]":
    """An upgrade must add no gate to anyone's CI, so all but `cite` need their table."""
    chosen = (
        name for name in names(config) if name == "cite" or any(name in it.tables for it in config.parts)
    )
    return [gate for gate in map(load, chosen) if not gate.executes]


def rules_of(gates: Iterable[str]) -> "dict[str, Rule]":
    from gates.pipeline.rules import PAID

    return {rule.id: rule for name in gates for rule in load(name).rules} | {PAID.id: PAID}


def config_shape(loaded: Sequence[str], *, is_member: bool = False) -> Table:
    """With the tables and the rules of the gates `loaded`. A member has only what can hold for a part of the tree."""
    tables = {name: Lazy(partial(_table_of, name, is_member=is_member)) for name in loaded}
    others = {name: _OTHER_TABLES[name] for name in ("steps", "groups")} if is_member else _OTHER_TABLES
    severity = Lazy(lambda: Table(dict.fromkeys(rules_of(loaded), _SEVERITY)))
    return Table({**tables, **others, "severity": severity})


def _table_of(name: str, *, is_member: bool) -> Shape:
    gate = load(name)
    shape = shape_of(gate.settings)
    if isinstance(shape, Table) and gate.reads:
        shape = shape._replace(keys={"include": PATTERNS, "exclude": PATTERNS, **shape.keys})
    return Table(dict.fromkeys(pattern_keys(shape), PATTERNS)) if is_member else shape


def pattern_keys_of(name: str) -> list[str]:
    return pattern_keys(_table_of(name, is_member=True))


def read_config(repo: Repo, view: str) -> Config:
    """Raises GatesError for a fault in it. What it says about a plugin is checked when that plugin runs."""
    config = config_files.load(repo, view)
    check_config(config)
    return config


def check_config(config: Config, plugin: str | None = None) -> None:
    known = [*BUILT_IN, plugin] if plugin else BUILT_IN
    unloaded = set(names(config)).difference(known)
    for part in config.parts:
        tables = {name: table for name, table in part.tables.items() if name not in unloaded}
        if isinstance(severities := tables.get("severity"), Mapping):
            # What is sound by the rules of its own gate is set aside, so that the other gates need not be imported.
            tables["severity"] = {
                rule: it
                for rule, it in severities.items()
                if (gate := rule.partition("/")[0]) not in unloaded
                and not (_SEVERITY.accepts(it) and rule in rules_of({gate}.intersection(known)))
            }
        # A key that is wrong anywhere is reported as at the root, with the same advice.
        part.check(config_shape(known), tables)
        if part.folder:
            for fault in faults(config_shape(known, is_member=True), tables):
                raise part.fault(
                    f"`{fault.place[-1]}` applies to the whole repository; move it to {config.file}, since a member's "
                    "config may set only file patterns, [severity], [steps] and [groups]",
                    *fault.place,
                )
    if plugin:
        if not any(plugin in part.tables for part in config.parts):
            raise GatesError(
                f"the plugin `{plugin}` runs only where the config has its table; add [{plugin}] to {config.file}"
            )
        config.check(Table({plugin: _table_of(plugin, is_member=False)}), {plugin: config.table(plugin)})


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
    yield Workspace(repo, read_config(repo, INDEX if staged else WORKING_TREE), on_progress)
    repo.ask(lambda engine: engine.save_cache())
