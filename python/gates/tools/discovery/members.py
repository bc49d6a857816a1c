"""Gives the steps of the projects below the root readable names, and the `paths` that they read."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache, partial

from gates.tools.discovery.project import Command, step_name
from gates.tools.discovery.tree import BrokenError, Tree, dig, folder_of, is_within, join
from gates.workspace.repo import escape_wildcards
from gates.workspace.schema import NAME

_NAME_KEYS = {
    "pyproject.toml": ("project", "name"),
    "package.json": ("name",),
    "Cargo.toml": ("package", "name"),
}
_UPWARDS = re.compile(rb"(?:\.\./)+[\w@][\w@./-]*")
_IMPLIED_ENDINGS = (".js", ".ts", ".json")
_PAGES = (".md", ".mdx", ".rst")


def finished(tree: Tree, commands: Sequence[Command], in_use: Collection[str]) -> list[Command]:
    """A step whose name is `in_use` keeps it, since the user's steps and scripts may refer to it."""
    names, done = _step_names(tree, commands) | {name: name for name in in_use}, []
    reads = cache(partial(_named_from, tree))
    for command in commands:
        table = dict(command.table)
        if "needs" in table:
            table["needs"] = [names[name] for name in table["needs"]]
        if command.inputs is not None and (paths := _paths(command, reads(command.member))):
            table["paths"] = paths
        done.append(command._replace(name=names[command.name], table=table))
    return done


def _step_names(tree: Tree, commands: Sequence[Command]) -> dict[str, str]:
    """`pytest:core` for the package `core`, wherever it lies. A word that two folders could claim goes to neither."""
    words = {member: _words_for(tree, member) for member in {command.member for command in commands} - {"."}}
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


def _named_from(tree: Tree, member: str) -> list[str]:
    """What the files of a package reach with `../`, such as a shared schema or a script that sets its tests up."""
    found = set()
    for path in () if member == "." else tree.below(member, ""):
        links = set() if path.endswith(_PAGES) else set(_UPWARDS.findall(tree.read(path) or b""))
        # A path in a script or a test is often from the package's folder.
        for target in (join(start, link.decode()) for link in links for start in (folder_of(path), member)):
            if not is_within(target, member) and not is_within(member, target):
                files = [target, *(target + ending for ending in _IMPLIED_ENDINGS)]
                found.add(tree.first(".", *files) or (f"{target}/" if tree.has_folder(target) else ""))
    return sorted(found - {""})


def _paths(command: Command, named: Sequence[str]) -> list[str]:
    """Empty for a step that reads the whole tree. `gates run` adds the packages that these depend on."""
    paths = list(command.inputs or ())
    if command.member != ".":
        outside = (path for path in paths if not is_within(path.rstrip("/"), command.member))
        paths = [f"{command.member}/", *outside, *named]
    elif command.purpose != "install":
        return []
    if "./" in paths:
        return []
    return ["/" + escape_wildcards(path) for path in dict.fromkeys(paths)]
