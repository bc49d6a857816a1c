"""The environments of tox, from tox.ini, setup.cfg, pyproject.toml or tox.toml. Nothing is run."""

import configparser
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import Any

from gates.errors import GatesError
from gates.tools.document import listed, table
from gates.tools.flow import Catch, Command, inside
from gates.tools.shell import UNKNOWN
from gates.tools.tasks import Load, Task, Tasks
from gates.workspace import toml
from gates.workspace.store import decode

# In the order in which tox tries them.
FILES = ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml")
_MAX_NAMES = 2000
_MAX_REFERENCES = 50
# What tox takes for the ends of an open range, such as `3.{12-}`. They move with its releases.
_OLDEST_MINOR, _NEWEST_MINOR = 11, 15
_CONDITION = re.compile(r"([\w.!{}, -]+):(?:\s+|$)")
_COMMENT = re.compile(r"(?:^|[ \t])#.*")
_INNERMOST = re.compile(r"(?<!\\)\{([^{}]*)\}")
_PYTHON = re.compile(r"(?:py|pypy|cpython)?(?:\d[\d.]*t?)?")
# UNKNOWN has braces, so this stands for it until all substitutions are made.
_HOLE = "\0"
_CONSTANTS = {"envpython": "python", "envbindir": ".", "/": "/", ":": ":"}


def read(load: Load, folder: str, files: Sequence[str] = FILES) -> Tasks | None:
    """None if no file in `folder` configures tox. Raises GatesError if the file is invalid."""
    for name in files:
        path = posixpath.normpath(posixpath.join(folder, name))
        if (data := load(path)) is not None and (config := _open(path, decode(data, path))):
            return Tasks(
                path, config.default(), {it: config.task(it, ()) for it in config.declared()}, config.task
            )
    return None


def names(text: str) -> list[str]:
    """`py3{12,13}-unit, lint` is `py312-unit`, `py313-unit` and `lint`."""
    found: list[str] = []
    for entry in re.findall(r"(?:\{[^{}]*\}|[^,\n{}])+", text):
        parts = re.split(r"\{([^{}]*)\}", entry.strip())
        choices = [_choices(part) if at % 2 else [part] for at, part in enumerate(parts)]
        found += map("".join, islice(product(*choices), max(0, _MAX_NAMES - len(found))))
    return list(filter(None, found))


def is_python(factor: str) -> bool:
    """The factor chooses an interpreter, as `py`, `py312` and `3.12` do."""
    return bool(factor and _PYTHON.fullmatch(factor))


def _choices(group: str) -> list[str]:
    found: list[str] = []
    for choice in map(str.strip, group.split(",")):
        if choice != "-" and (ends := re.fullmatch(r"(\d{0,3})-(\d{0,3})", choice)):
            major = 300 if len(ends[1] or ends[2]) == 3 else 0
            first, last = int(ends[1] or major + _OLDEST_MINOR), int(ends[2] or major + _NEWEST_MINOR)
            step = 1 if first <= last else -1
            found += map(str, range(first, last + step, step))
        else:
            found.append(choice)
    return found


def _open(path: str, text: str) -> "_Config | None":
    name = posixpath.basename(path)
    if name in ("setup.cfg", "pyproject.toml") and "tox" not in text:
        return None
    try:
        if not name.endswith(".toml"):
            ini = _Ini(path, text, text)
            return ini if name != "setup.cfg" or "tox:tox" in ini.sections else None
        top = toml.loads(text)
        top = table(table(top.get("tool")).get("tox")) if name == "pyproject.toml" else top
        if isinstance(legacy := top.get("legacy_tox_ini"), str):
            return _Ini(path, text, legacy)
    # configparser raises AttributeError for some misplaced indents.
    except (configparser.Error, AttributeError, ValueError) as error:
        problem = str(error).partition("\n")[0]
        raise GatesError(f"{path}: tox could not read this file ({problem}); correct it") from None
    return _Toml(path, text, top) if top or name != "pyproject.toml" else None


def _key(name: str) -> str:
    """tox spells most keys in two ways, such as `env_list` and `envlist`."""
    return name.replace("_", "")


def _split(line: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(line)
    return [*line.split()[:1], _HOLE]


class _Config:
    """What the two syntaxes share. A section is a mapping from each key, without underscores, to its value."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.folder = path, text, posixpath.dirname(path) or "."
        self.sections: dict[str, dict[str, Any]] = {}
        self.core: Mapping[str, Any] = {}
        # The sections in which each declared environment looks for a key, its own first.
        self.homes: dict[str, list[str]] = {}
        self.base = ""
        self.references = 0

    def names_in(self, value: Any) -> list[str]:
        raise NotImplementedError

    def labels(self) -> dict[str, list[str]]:
        raise NotImplementedError

    def entries(self, value: Any, name: str, arguments: Sequence[str]) -> list[Any]:
        """The lines or items of a value that hold for the environment `name`, with substitutions made."""
        raise NotImplementedError

    def default(self) -> list[str]:
        return self.names_in(self.core.get("envlist", "")) or ["py"]

    def declared(self) -> list[str]:
        labelled = [name for members in self.labels().values() for name in members]
        return [it for it in dict.fromkeys([*self.default(), *self.homes, *labelled]) if it != UNKNOWN]

    def setting(self, name: str, key: str, arguments: Sequence[str] = ()) -> list[Any]:
        own = self.homes.get(name, [])
        bases = next((it["base"] for home in own if "base" in (it := self.sections[home])), None)
        for home in [*own, *([self.base] if bases is None else self.names_in(bases))]:
            section = self.sections.get(home) or self.sections.get(f"{self.base}:{home}", {})
            # A value whose every line is for other factors counts as absent.
            if key in section and (
                (found := self.entries(section[key], name, arguments)) or not section[key]
            ):
                return found
        return []

    def task(self, name: str, arguments: Sequence[str]) -> Task:
        self.references = 0
        header = re.search(rf"(?m)^\s*?\[.*{re.escape(self.homes.get(name, [self.base])[0])}\"?\]", self.text)
        task = Task(self.text.count("\n", 0, header.end() if header else 0) + 1)
        folder = "".join(map(str, self.setting(name, "changedir"))).replace(_HOLE, UNKNOWN)
        directory, catches = inside(self.folder, folder or "."), []
        if "".join(map(str, self.setting(name, "ignoreoutcome"))).lower() in ("true", "1", "yes", "on"):
            catches.append(Catch("tox's `ignore_outcome` hides its failure", True))
        if self.setting(name, "platform"):
            catches.append(Catch("tox's `platform` may skip it", False))
        for key in ("commandspre", "commands", "commandspost"):
            for entry in self.setting(name, key, arguments):
                words = _split(entry) if isinstance(entry, str) else list(map(str, listed(entry)))
                if words := [self._finished(word, directory) for word in words]:
                    task.runs.append(_command(words, task.line, directory, catches))
        for line in map(str, self.setting(name, "deps")):
            words = _split(re.sub("^(-[rce])", r"\1 ", line)) if line.startswith("-") else [line]
            task.requirements += [self._finished(word, self.folder) for word in words]
        task.pythons = list(filter(is_python, name.split("-")))
        task.labels = [label for label, members in self.labels().items() if name in members]
        task.labels += [label for line in self.setting(name, "labels") for label in names(str(line))]
        return task

    def _finished(self, word: str, directory: str | None) -> str:
        if "\1" in word:
            root = posixpath.relpath(self.folder, directory) if directory else UNKNOWN
            word = word.replace("\1/", "" if root == "." else f"{root}/").replace("\1", root) or "."
        return word.replace(_HOLE, UNKNOWN).replace("\\{", "{").replace("\\}", "}")

    def substituted(self, text: str, name: str, arguments: Sequence[str]) -> str:
        """The folder of the config comes out as `\\1`, since its spelling depends on `change_dir`."""

        def value(found: re.Match[str]) -> str:
            kind, _, rest = found[1].partition(":")
            if reference := re.fullmatch(r"\[(.+)\]([\w-]+)", found[1]):
                return "\n".join(map(str, self.referred(reference[1], reference[2], name, arguments)))
            if kind == "posargs":
                return shlex.join(it.replace(UNKNOWN, _HOLE) for it in arguments) if arguments else rest
            if kind == "tty":
                return rest.partition(":")[2]
            known = {"toxinidir": "\1", "toxroot": "\1", "envname": name, **_CONSTANTS}
            return known.get(_key(found[1]), _HOLE)

        text = re.sub(r"\{env_?bin_?dir\}(?:/|\{/\})", "", text)
        for _ in range(_MAX_REFERENCES):
            text, made = _INNERMOST.subn(value, text)
            if not made:
                break
        return text

    def referred(self, home: str, key: str, name: str, arguments: Sequence[str]) -> list[Any]:
        self.references += 1
        if self.references > _MAX_REFERENCES:
            return [_HOLE]
        if _key(key) in self.sections.get(home, {}):
            return self.entries(self.sections[home][_key(key)], name, arguments)
        other = re.sub(r"^(testenv:|env\.)", "", home)
        return self.setting(other, _key(key), arguments) if other in self.homes else [_HOLE]


def _command(words: list[str], line: int, directory: str | None, catches: list[Catch]) -> Command:
    if words[0].startswith("-"):
        words = list(filter(None, [words[0][1:], *words[1:]])) or [":"]
        catches = [*catches, Catch("the `-` before it in tox's `commands` hides its failure", True)]
    elif words[0] == "!":
        catches = [*catches, Catch("`!` inverts its status", False)]
    return Command(words, line, directory, tuple(catches))


class _Ini(_Config):
    def __init__(self, path: str, text: str, ini: str) -> None:
        super().__init__(path, text)
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_string(ini, path)
        for title in parser.sections():
            self.sections[title] = {_key(key): value for key, value in parser.items(title)}
            for name in names(title.removeprefix("testenv:")) if title.startswith("testenv:") else ():
                self.homes.setdefault(name, [title])
        self.core, self.base = self.sections.get("tox") or self.sections.get("tox:tox", {}), "testenv"

    def names_in(self, value: Any) -> list[str]:
        text = re.sub(r"\{\[.+?\].+?\}", lambda it: self.substituted(it[0], "", ()), _COMMENT.sub("", value))
        return [UNKNOWN if _HOLE in it else it for it in names(re.sub(r"\{env:[^}]*\}", _HOLE, text))]

    def labels(self) -> dict[str, list[str]]:
        pairs = (line.partition("=") for line in self.core.get("labels", "").splitlines())
        return {label.strip(): self.names_in(members) for label, _, members in pairs if members}

    def entries(self, value: Any, name: str, arguments: Sequence[str]) -> list[Any]:
        # The platform is a factor too, and is Linux unless the name says otherwise.
        factors, kept, is_dropped = {*name.split("-"), "linux"}, [], False
        for line in (_COMMENT.sub("", it).strip() for it in value.splitlines()):
            if condition := _CONDITION.match(line):
                is_dropped = not any(_holds(it, factors) for it in names(condition[1]))
            if not is_dropped:
                kept.append(line[condition.end() if condition else 0 :])
            is_dropped &= line.endswith("\\")
        text = re.sub(r"(?<!\S)\[\](?!\S)", "{posargs}", re.sub(r"\\(\n|$)", " ", "\n".join(kept)))
        return list(filter(None, map(str.strip, self.substituted(text, name, arguments).splitlines())))


def _holds(condition: str, factors: set[str]) -> bool:
    return all((it.lstrip("!") in factors) != it.startswith("!") for it in condition.split("-"))


class _Toml(_Config):
    def __init__(self, path: str, text: str, top: Mapping[str, Any]) -> None:
        super().__init__(path, text)
        self.core, self.base = {_key(key): value for key, value in top.items()}, "env_run_base"
        titled = {self.base: top.get(self.base)}
        for kind in ("env", "env_base"):
            for name, section in table(top.get(kind)).items():
                titled[f"{kind}.{name}"] = section
                for generated in [name] if kind == "env" else self._from_template(name, table(section)):
                    self.homes.setdefault(generated, []).append(f"{kind}.{name}")
        for title, section in titled.items():
            self.sections[title] = {_key(key): value for key, value in table(section).items()}

    def _from_template(self, name: str, section: Mapping[str, Any]) -> list[str]:
        groups = listed(section.get("factors"))
        groups = [groups] if all(isinstance(it, str) for it in groups) else groups
        return self.names_in({"product": [[name], *groups]})

    def names_in(self, value: Any) -> list[str]:
        if isinstance(value, list):
            return [name for item in value for name in self.names_in(item)]
        match value:
            case {"product": list(groups)}:
                crossed = islice(product(*map(self.names_in, groups)), _MAX_NAMES)
                return [it for it in map("-".join, crossed) if it not in listed(value.get("exclude"))]
            case {"prefix": str(prefix)}:
                return names(f"{prefix}{{{value.get('start', '')}-{value.get('stop', '')}}}")
        return names(value) if isinstance(value, str) else [UNKNOWN]

    def labels(self) -> dict[str, list[str]]:
        return {label: self.names_in(members) for label, members in table(self.core.get("labels")).items()}

    def entries(self, value: Any, name: str, arguments: Sequence[str]) -> list[Any]:
        items = value if isinstance(value, list) else [{"extend": True, **value} if table(value) else value]
        return [entry for item in items for entry in self._replaced(item, name, arguments)]

    def _replaced(self, item: Any, name: str, arguments: Sequence[str]) -> Iterator[Any]:
        found: list[Any]
        match item:
            case str() if item.startswith("{posargs") and item.endswith("}"):
                yield from arguments or filter(None, [self.substituted(item, name, ())])
                return
            case str():
                yield self.substituted(item, name, arguments)
                return
            case list():
                yield self.entries(item, name, arguments)
                return
            case {"replace": "posargs"}:
                found = list(arguments) or self.entries(listed(item.get("default")), name, ())
            case {"replace": "ref", "of": [*home, str(key)]}:
                title = ".".join(map(str, home)).removeprefix("tool.tox.")
                found = self.referred(title, key, name, arguments)
            case {"replace": "ref", "env": str(other), "key": str(key)}:
                found = self.referred(f"env.{other}", key, name, arguments)
            case _:
                yield _HOLE if isinstance(item, dict) else item
                return
        yield from found if item.get("extend") else [found]
