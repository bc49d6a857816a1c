"""The steps, as a block of the config."""

import shlex
from collections.abc import Collection, Mapping
from typing import Any

import tomlkit
from tomlkit.items import Array

from gates.adopt.model import File, Part, State
from gates.tools.adoption import blocks
from gates.tools.adoption.record import Record
from gates.tools.discovery.project import Discovery, Gap
from gates.workspace import Workspace
from gates.workspace.config import Config

_WIDTH = 100
Tables = dict[str, Mapping[str, Any]]


def plan(workspace: Workspace, found: Discovery, old: Record) -> tuple[Part, Config]:
    """The part, and the config once it is written."""
    config = workspace.config
    file = File.read(workspace.repo, config.file)
    own = config.table("steps") if file.block is None else _steps(blocks.without(file.text, file.block), file)
    if own and file.block is None:
        return Part(State.KEPT, file.path, "it has steps of its own"), config
    wanted = {name: table for name, table in _wanted(found, own, old).items() if name not in own}
    part = file.holding(_body(wanted, _prefix(file)))
    if part.change is None:
        return part, config
    text = part.change.after.decode()
    try:
        before, after = blocks.parse_file(file.text, file.path), blocks.parse_file(text, file.path)
    except blocks.UnusableError:
        problem = "its inline tables cannot be extended"
        raise blocks.UnusableError(file.path, problem, "write them under [headers]") from None
    _gates(before, file).pop("steps", None)
    steps = _gates(after, file).pop("steps", {})
    # A key just below the block belongs to the block's last table, and must not move to another.
    if before != after or steps != {**own, **wanted}:
        problem = "a key after its block belongs to a step in the block"
        raise blocks.UnusableError(file.path, problem, "move the key into the block")
    return part, config._replace(tables={**config.tables, "steps": steps}, text=text)


def in_block(workspace: Workspace) -> Tables:
    file = File.read(workspace.repo, workspace.config.file)
    return _steps(file.block.body, file) if file.block else {}


def settling_step(gap: Gap, steps: Collection[str], old: Record) -> str:
    """The name of the user's step that stands for a missing command. One that is there already settles no later gap."""
    general = f"own-{gap.purpose}"
    is_later = general in steps and old.discovery > 1 and gap.subject not in old.gaps
    return gap.own_step if is_later or gap.own_step in steps else general


def _wanted(found: Discovery, own: Mapping[str, Any], old: Record) -> Tables:
    steps: Tables = {"gates-check": {"gate": "check"}, "gates-audit": {"gate": "audit"}}
    steps |= {command.name: command.table for command in found.commands}
    if tested := [command for command in found.commands if "tests" in command.table]:
        # To need a step with `paths` would make `--since` run it for any change. It waits for those anyway.
        needs = [command.name for command in tested if "paths" not in command.table]
        steps["gates-tests"] = {"gate": "tests", **({"needs": needs} if needs else {})}
    unsettled = [(gap, name) for gap in found.gaps if (name := settling_step(gap, own, old)) not in own]
    for purpose in dict.fromkeys(gap.purpose for gap, _ in unsettled):
        why = [gap.reason for gap, _ in unsettled if gap.purpose == purpose]
        names = " and ".join(dict.fromkeys(f"`{name}`" for gap, name in unsettled if gap.purpose == purpose))
        remedy = (
            f"to settle this, add your own step {names} below the block in the config, and run `gates adopt`"
        )
        words = " \\\n  ".join(shlex.quote(" ".join(line.split())) for line in (*why, remedy))
        steps[f"missing-{purpose}"] = {"run": f"printf '%s\\n' \\\n  {words} >&2\nexit 1\n"}
    return steps


def _body(steps: Tables, prefix: str) -> str:
    tables = [
        f"\n[{prefix}steps.{tomlkit.key(name).as_string()}]\n"
        + "".join(f"{key} = {_value(value)}\n" for key, value in table.items())
        for name, table in steps.items()
    ]
    return "".join(["# `gates adopt` refreshes these steps until you edit them. Add yours below.\n", *tables])


def _value(value: Any) -> str:
    is_script = isinstance(value, str) and "\n" in value and value.replace("\n", "").isprintable()
    if is_script and "'''" not in value:
        return f"'''\n{value}'''"
    item = tomlkit.item(value)
    if isinstance(item, Array) and len(item.as_string()) > _WIDTH:
        item.multiline(True)
    return str(item.as_string())


def _prefix(file: File) -> str:
    return "" if file.path == "gates.toml" else "tool.gates."


def _gates(data: dict[str, Any], file: File) -> dict[str, Any]:
    tables: dict[str, Any] = data.get("tool", {}).get("gates", {}) if _prefix(file) else data
    return tables


def _steps(text: str, file: File) -> Tables:
    steps: Tables = _gates(blocks.parse_file(text, file.path), file).get("steps", {})
    return steps
