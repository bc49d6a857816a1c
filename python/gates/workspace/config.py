"""Reads `gates.toml`, or `[tool.gates]` in `pyproject.toml`, against the keys that the gates declare."""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from gates.errors import GatesError
from gates.workspace.repo import Repo
from gates.workspace.schema import Table, faults
from gates.workspace.store import decode

VERSION = 1
_MENTIONS_GATES = re.compile(rb"(?m)^[^\w\n]*(tool[^\w\n]+)?gates\b")


class Config(NamedTuple):
    file: str = "gates.toml"
    tables: Mapping[str, Mapping[str, Any]] = MappingProxyType({})
    text: str = ""

    def table(self, name: str) -> Mapping[str, Any]:
        return self.tables.get(name, {})

    def line_of(self, *words: str) -> int:
        """Where the last of `words` stands, each after the one before. tomllib keeps no places."""
        code = re.sub(r"(?m)^[ \t]*#.*", "", self.text)
        at = max(code.find("tool.gates"), 0)
        for word in words:
            if found := re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])").search(code, at):
                at = found.start()
        return code.count("\n", 0, at) + 1

    def fault(self, message: str, *words: str) -> GatesError:
        return GatesError(f"{self.file}:{self.line_of(*words)}: {message}")


def load(repo: Repo, view: str, schema: Table) -> Config:
    own, shared = (_parse(repo, view, name) for name in ("gates.toml", "pyproject.toml"))
    if own and shared:
        raise shared.fault("gates.toml configures gates too; keep one of the two")
    config = own or shared or Config()
    for fault in faults(schema, config.tables):
        raise config.fault(fault.message, *fault.place)
    return config


def _parse(repo: Repo, view: str, name: str) -> Config | None:
    is_shared = name == "pyproject.toml"
    if is_shared and (link := repo.root / name).is_symlink():
        target = link.resolve()
        if not target.is_relative_to(repo.root):
            return None
        name = target.relative_to(repo.root).as_posix()
    data = repo.read(view, name)
    # Another tool's broken file is not ours to complain about.
    if data is None or (is_shared and not _MENTIONS_GATES.search(data.replace(b"\0", b""))):
        return None
    from gates.workspace import toml

    text = decode(data, name)
    try:
        tables = toml.loads(text)
    except ValueError as error:
        raise GatesError(f"{name}: this is not valid TOML: {error}; correct it there") from None
    if is_shared:
        tool = tables.get("tool")
        if not isinstance(tool, dict) or not isinstance(tool.get("gates"), dict):
            return None
        tables = tool["gates"]
    version, config = tables.pop("version", VERSION), Config(name, tables, text)
    if type(version) is not int or version < 1:
        raise config.fault(f"`version` must be {VERSION}", "version")
    if version > VERSION:
        raise config.fault(
            f"this is config version {version}, and this gates reads {VERSION}; upgrade gates", "version"
        )
    return config
