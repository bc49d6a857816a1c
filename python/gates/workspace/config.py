"""Reads `gates.toml`, or `[tool.gates]` in `pyproject.toml`: at the root, and in each member of a monorepo."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from gates._core import Files, selected
from gates.errors import GatesError
from gates.wording import some
from gates.workspace.repo import INDEX, WORKING_TREE, Repo, escape_wildcards, is_under
from gates.workspace.schema import INSIDE, Table, faults, list_of, pattern_keys, shape_of, typed
from gates.workspace.store import decode

VERSION = 1
MEMBERS = list_of(INSIDE, 'a list of folders or patterns, such as ["packages/*"]')
FILE_NAMES = ("gates.toml", "pyproject.toml")
_MENTIONS_GATES = re.compile(rb"(?m)^[^\w\n]*(tool[^\w\n]+)?gates\b")


T = TypeVar("T")


class Config(NamedTuple):
    file: str = "gates.toml"
    tables: Mapping[str, Any] = MappingProxyType({})
    text: str = ""
    # Of a member: its folder, and what the names of its steps start with.
    folder: str = ""
    prefix: str = ""
    # Of the root: the members that have a config, each before those inside it.
    members: "Sequence[Config]" = ()

    @property
    def parts(self) -> "list[Config]":
        return [self, *self.members]

    @property
    def files(self) -> list[str]:
        return [part.file for part in self.parts]

    def table(self, name: str) -> Mapping[str, Any]:
        table: Mapping[str, Any] = self.tables.get(name, {})
        return table

    def has_table(self, name: str) -> bool:
        """Whether the root or a member has something in it."""
        return any(part.table(name) for part in self.parts)

    def settings(self, name: str, holder: type[T]) -> T:
        """A table as a NamedTuple, in which each list of patterns holds those of the members too."""
        shape = shape_of(holder)
        patterns = {key: self.patterns(name, key) for key in pattern_keys(shape)}
        settings: T = typed(shape, {**self.table(name), **{key: it for key, it in patterns.items() if it}})
        return settings

    def patterns(self, table: str, key: str) -> list[str]:
        """From the root. The last pattern that matches a path decides, so a member outranks the root."""
        merged = list(self.table(table).get(key, ()))
        for member in self.members:
            written = member.table(table).get(key, ())
            for pattern in (it for it in written if ".." in it.lstrip("!").split("/")):
                remedy = f"a member's patterns apply only to its own files, so move it to {self.file}"
                raise member.fault(f"`{pattern}` leaves this folder; {remedy}", table, key)
            own = [member.rooted(it) for it in written]
            if own and key == "include":
                # It narrows the member's files, and no others.
                merged = [*(merged or ["**"]), member.rooted("!/**")]
            merged += own
        return merged

    def rooted(self, pattern: str) -> str:
        """One of this config's patterns, spelled from the root."""
        if not self.folder:
            return pattern
        positive = pattern.lstrip("!")
        is_anchored = "/" in positive.rstrip("/")
        rest = positive.removeprefix("./").lstrip("/") if is_anchored else f"**/{positive}"
        folder = self.folder
        while rest.startswith("../"):
            if not folder:
                raise self.fault(f"`{pattern}` leads out of the repository; correct it", pattern)
            folder, rest = posixpath.dirname(folder), rest.removeprefix("../")
        escaped = escape_wildcards(posixpath.join("/", folder, ""))
        return f"{'' if positive == pattern else '!'}{escaped}{rest or '**'}"

    def severity(self, rule: str, path: str) -> str | None:
        """What `[severity]` says of a rule, in the innermost config that holds for the path and names it."""
        for member in reversed(self.members):
            if rule in member.table("severity") and is_under(path, member.folder):
                return str(member.table("severity")[rule])
        return self.table("severity").get(rule)

    def check(self, shape: Table, tables: Mapping[str, Any]) -> None:
        for fault in faults(shape, tables):
            raise self.fault(fault.message, *fault.place)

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


def load(repo: Repo, view: str) -> Config:
    """The tables are not checked yet: `gates.pipeline.registry.read_config` knows their shapes."""
    root = _in_folder(repo, view, "") or Config()
    if "members" not in root.tables:
        return root
    if not MEMBERS.accepts(patterns := root.tables["members"]):
        raise root.fault(f"`members` must be {MEMBERS.expected}", "members")
    files = repo.files(INDEX if view == WORKING_TREE else view)
    for pattern in patterns:
        if not _member_folders(files, [pattern.lstrip("!")]):
            raise root.fault(
                f"`{pattern}` in `members` matches no folder with tracked files; correct it", "members"
            )
    members = list(filter(None, (_in_folder(repo, view, it) for it in _member_folders(files, patterns))))
    names = Counter(posixpath.basename(member.folder) for member in members)

    def named(member: Config) -> Config:
        name = posixpath.basename(member.folder)
        name = name if names[name] == 1 else member.folder.replace("/", ".")
        return member._replace(prefix=re.sub(r"[^\w.-]", "-", name) + ":")

    return root._replace(members=[named(member) for member in members])


def notes_on_unread_configs(repo: Repo, view: str, config: Config) -> list[str]:
    """Names the nested configs that are no member's, unless `members` rules their folder out with `!`."""
    files = repo.files(INDEX if view == WORKING_TREE else view)
    ruled_out = [
        f"!/{it[1:].removeprefix('./').lstrip('/')}"
        for it in config.tables.get("members", ())
        if it.startswith("!")
    ]
    nested = [it for it in files.matching([*FILE_NAMES, *ruled_out]) if "/" in it and it not in config.files]
    notes = []
    if unread := [path for path in nested if is_config(path, files.read)]:
        remedy = f"to use it, list its folder in `members` of {config.file}; to silence this note, list it with a leading `!`"
        notes.append(f"a config in a subfolder was not read ({some(unread)}); {remedy}")
    if view == WORKING_TREE and (new := _untracked_members(repo, files, config)):
        notes.append(
            f"a member's config was not read, since git tracks no file in its folder ({some(new)}); `git add` it"
        )
    return notes


def _untracked_members(repo: Repo, files: Files, config: Config) -> list[str]:
    patterns = [posixpath.normpath(it).lstrip("/") for it in config.tables.get("members", ())]
    # `**` would search every ignored folder.
    quick = [it for it in patterns if not it.startswith("!") and "**" not in it]
    on_disk = {
        file.relative_to(repo.root).as_posix()
        for pattern, name in product(quick, FILE_NAMES)
        for file in repo.root.glob(f"{pattern}/{name}")
    }
    ruled_out = [f"/{it[1:].removeprefix('./').lstrip('/')}" for it in patterns if it.startswith("!")]
    new = sorted(on_disk.difference(config.files, files.matching(FILE_NAMES)))
    read = partial(repo.read, WORKING_TREE)
    return [path for path in new if not selected(ruled_out, [path]) and is_config(path, read)]


def is_config(path: str, read: Callable[[str], bytes | None]) -> bool:
    name = posixpath.basename(path)
    if name != "pyproject.toml":
        return name == "gates.toml"
    try:
        return _parse(path, read(path)) is not None
    except GatesError:
        return True


def _member_folders(files: Files, patterns: Sequence[str]) -> list[str]:
    """A pattern counts from the root, and names folders: `packages/*` does not take in `packages/one/src`."""
    chosen: set[str] = set()
    for pattern in patterns:
        positive = posixpath.normpath(pattern.lstrip("!")).lstrip("/")
        paths = files.matching([f"/{positive}/**"])
        folders = list({path[:at] for path in paths for at, letter in enumerate(path) if letter == "/"})
        matched = set(selected([f"/{positive}"], folders))
        if "**" not in positive:
            matched = {folder for folder in matched if folder.count("/") == positive.count("/")}
        chosen = chosen - matched if pattern.startswith("!") else chosen | matched
    return sorted(chosen)


def _in_folder(repo: Repo, view: str, folder: str) -> Config | None:
    own, shared = (_read(repo, view, posixpath.join(folder, name)) for name in FILE_NAMES)
    if own and shared:
        raise shared.fault(f"{own.file} configures gates too; keep one of the two")
    found = own or shared
    return found._replace(folder=folder) if found else None


def _read(repo: Repo, view: str, name: str) -> Config | None:
    is_shared = name.endswith("pyproject.toml")
    if is_shared and (link := repo.root / name).is_symlink():
        target = link.resolve()
        if not target.is_relative_to(repo.root):
            return None
        name = target.relative_to(repo.root).as_posix()
    return _parse(name, repo.read(view, name), is_shared=is_shared)


def _parse(name: str, data: bytes | None, *, is_shared: bool = True) -> Config | None:
    """`is_shared` is for a pyproject.toml, in which other tools have tables too."""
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
