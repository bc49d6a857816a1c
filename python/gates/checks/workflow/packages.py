"""Which script of which package.json a command of npm, pnpm, yarn or bun asks for."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from gates.checks.workflow.trail import Trail
from gates.languages.source import decode
from gates.tools.document import table
from gates.tools.flow import inside
from gates.tools.goals import program

MANAGERS = ("npm", "pnpm", "yarn", "bun")
_FOLDER_OPTIONS = ("--prefix", "--cwd", "--dir", "-C")
_WORKSPACE_OPTIONS = ("--workspace", "-w", "--filter", "-F")
_ALL_WORKSPACES = ("--workspaces", "-ws", "--recursive", "-r")
_HARMLESS = ("-s", "--silent", "--if-present")
# npm needs `run` before any other script. The others run any script whose name is not a command of theirs.
_NPM_SHORTCUTS = {"t": "test", "test": "test", "start": "start", "stop": "stop"}
_OWN_COMMANDS = "add audit cache ci config i install link list ls pack publish remove set store"


class Request(NamedTuple):
    manager: str
    name: str
    # None if only a run knows, or if the command picks members of a workspace.
    directory: str | None
    # The other options, and the arguments.
    extras: tuple[str, ...]


class Script(NamedTuple):
    name: str
    text: str
    path: str
    line: int
    # It is a `pre` or `post` script.
    is_hook: bool


def request(words: Sequence[str], directory: str | None) -> Request | None:
    if (manager := program(words[0])) not in MANAGERS:
        return None
    plain, extras, rest = [], [], list(words[:0:-1])
    while rest and rest[-1] != "--":
        option, _, value = (word := rest.pop()).partition("=")
        if option in _ALL_WORKSPACES:
            directory = None
        elif (manager, option) == ("pnpm", "-w"):
            directory = "."
        elif option in (*_FOLDER_OPTIONS, *_WORKSPACE_OPTIONS) and (value or rest):
            folder = inside(directory, value or rest.pop())
            directory = folder if option in _FOLDER_OPTIONS else None
        elif not word.startswith("-"):
            plain.append(word)
        elif word not in _HARMLESS:
            extras.append(word)
    match manager, plain:
        case _, ["run" | "run-script", name, *arguments]:
            pass
        case "npm", [shortcut, *arguments] if shortcut in _NPM_SHORTCUTS:
            name = _NPM_SHORTCUTS[shortcut]
        case "npm", [name, *arguments] if "$" in name:
            pass
        case ("npm", _) | ("bun", ["test", *_]):
            return None
        case _, [name, *arguments] if name not in _OWN_COMMANDS.split():
            pass
        case _:
            return None
    return Request(manager, name, directory, (*extras, *arguments, *rest[::-1]))


def scripts_of(trail: Trail, asked: Request) -> list[Script]:
    """The script, between its `pre` and `post` scripts. Empty if it cannot be found."""
    path = inside(asked.directory, "package.json")
    text = decode(trail.load(path) or b"{}", None)
    try:
        declared = table(table(json.loads(text)).get("scripts"))
    except (ValueError, RecursionError):
        return []
    if path is None or not isinstance(declared.get(asked.name), str):
        return []
    names = [f"pre{asked.name}", asked.name, f"post{asked.name}"]
    return [
        Script(name, declared[name], path, _line(text, name), name != asked.name)
        for name in ([asked.name] if "--ignore-scripts" in asked.extras else names)
        if isinstance(declared.get(name), str)
    ]


def _line(text: str, name: str) -> int:
    return text.count("\n", 0, max(0, text.find(f'"{name}"', text.find('"scripts"')))) + 1
