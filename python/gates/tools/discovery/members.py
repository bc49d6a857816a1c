"""Gives the steps of the projects below the root readable names, and the `paths` that they read."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from gates.tools.discovery.project import Command, step_name
from gates.tools.discovery.tree import BrokenError, Tree, dig, is_within
from gates.workspace.schema import NAME

_NAME_KEYS = {
    "pyproject.toml": ("project", "name"),
    "package.json": ("name",),
    "Cargo.toml": ("package", "name"),
}


def finished(tree: Tree, commands: Sequence[Command]) -> list[Command]:
    names = _step_names(tree, commands)
    done = []
    for command in commands:
        table = dict(command.table)
        if "needs" in table:
            table["needs"] = [names[name] for name in table["needs"]]
        if paths := _paths(command):
            table["paths"] = paths
        done.append(command._replace(name=names[command.name], table=table))
    return done


def _step_names(tree: Tree, commands: Sequence[Command]) -> dict[str, str]:
    """`pytest:core` for the package `core`, wherever it lies. A word that two folders could claim goes to neither."""
    words = {
        command.member: _words_for(tree, command.member) for command in commands if command.member != "."
    }
    claims = Counter(word for folder, own in words.items() for word in {*own, _spelled(folder)})
    names = {}
    for command in commands:
        label = command.name.partition(":")[0]
        free = (f"{label}:{word}" for word in words.get(command.member, ()) if claims[word] == 1)
        names[command.name] = next(filter(NAME.accepts, free), command.name)
    return names


def _spelled(folder: str) -> str:
    return step_name("", folder).removeprefix(":")


def _words_for(tree: Tree, folder: str) -> list[str]:
    """The names of its packages, unless its path is as plain. A path that needs a hash may also go by its last part."""
    if "/" not in folder and ":" not in _spelled(folder):
        return []
    words = []
    for manifest, keys in _NAME_KEYS.items():
        with suppress(BrokenError):
            if isinstance(name := dig(tree.data(tree.first(folder, manifest)), *keys), str):
                words.append(name.rpartition("/")[2])
    words += [posixpath.basename(folder)] if ":" in _spelled(folder) else []
    return [word for word in words if re.fullmatch(r"\w[\w.-]*", word, re.ASCII)]


def _paths(command: Command) -> list[str]:
    """None for a step that reads the whole tree. `gates run` adds the packages that these depend on."""
    if command.inputs is None:
        return []
    paths = list(command.inputs)
    if command.member != ".":
        outside = (path for path in paths if not is_within(path.rstrip("/"), command.member))
        paths = [f"{command.member}/", *outside]
    elif command.purpose != "install":
        return []
    if "./" in paths:
        return []
    return ["/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path) for path in dict.fromkeys(paths)]
