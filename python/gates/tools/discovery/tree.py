"""The tracked files of one view, and which of their folders may hold a project."""

import configparser
import json
import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import takewhile
from typing import Any

from gates.errors import GatesError
from gates.workspace import toml
from gates.workspace.repo import Repo, is_under
from gates.workspace.store import decode

# The rules by which commands are found. When they change, an upgrade must not make `gates audit` fail, so the record of
# an adoption says which it followed. Version 1 knows neither pre-commit, tox, nox, Maven, Gradle, Ruby nor CMake.
VERSION = 2
_ASIDE = re.compile(
    r"[._].*|.*\{[{%].*|(.*[-_.])?(fixtures?|examples?|samples?|templates?)|test[-_]?(data|cases|projects)"
    r"|demos?|vendor(ed)?|third[-_]?party|3rdparty|extern(al)?|deps|node_modules|site-packages|bench(es|marks?)?",
    re.IGNORECASE,
)
_NOT_TEXT = re.compile("[\ud800-\udfff]")
_TESTS = ("test", "tests", "testing", "spec")


class BrokenError(Exception):
    def __init__(self, path: str, why: str) -> None:
        super().__init__(why)
        self.path = path


def join(folder: str, *names: str) -> str:
    return posixpath.normpath(posixpath.join(folder, *names))


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def is_within(path: str, folder: str) -> bool:
    return folder == "." or is_under(path, folder)


def is_aside(path: str) -> bool:
    """Whether it lies among fixtures, examples or vendored code. Below `src`, such a name is only a package's."""
    folders = takewhile(lambda name: name != "src", path.split("/")[:-1])
    return any(map(_ASIDE.fullmatch, folders))


def relative(path: str, folder: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}")


def upwards(folder: str) -> list[str]:
    """The folder itself first, and the root last."""
    parts = [] if folder == "." else folder.split("/")
    return ["/".join(parts[:end]) or "." for end in range(len(parts), -1, -1)]


def matches(path: str, folder: str, patterns: Iterable[str]) -> bool:
    """Whether one of these globs, written in `folder`, names `path`."""
    parts = path.split("/")

    def fits(pattern: str) -> bool:
        ends = {0}
        for glob in pattern.split("/"):
            if glob == "**" and ends:
                ends = set(range(min(ends), len(parts) + 1))
            else:
                ends = {at + 1 for at in ends if at < len(parts) and fnmatchcase(parts[at], glob)}
        return len(parts) in ends

    return any(fits(join(folder, pattern)) for pattern in patterns)


def dig(value: Any, *keys: str) -> Any:
    """None where the metadata has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: Any, *keys: str) -> dict[str, Any]:
    return found if isinstance(found := dig(value, *keys), dict) else {}


def strings(value: Any, *keys: str) -> list[str]:
    found = dig(value, *keys)
    return [it for it in found if isinstance(it, str)] if isinstance(found, list) else []


def _ini(text: str) -> dict[str, Any]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


class Tree:
    def __init__(self, repo: Repo, view: str, version: int = VERSION) -> None:
        self._files, self.version = repo.files(view), version
        every = sorted(self._files.paths())
        # The config is TOML, which cannot spell a name that is not UTF-8.
        self.unspellable = [path for path in every if _NOT_TEXT.search(path)]
        self.paths = [path for path in every if not _NOT_TEXT.search(path)]
        self._known = frozenset(self.paths)
        self._parsed: dict[str, dict[str, Any]] = {}
        # Manifests that were taken for fixtures, examples or other people's code.
        self.passed_over: set[str] = set()

    def first(self, folder: str, *names: str) -> str | None:
        return next((path for name in names if (path := join(folder, name)) in self._known), None)

    def has_folder(self, folder: str) -> bool:
        at = bisect_left(self.paths, f"{folder}/")
        return "".join(self.paths[at : at + 1]).startswith(f"{folder}/")

    def nearest(self, folder: str, *names: str) -> str | None:
        return next(filter(None, (self.first(it, *names) for it in upwards(folder))), None)

    def manifests(self, pattern: str, *, among_tests: bool = False) -> list[str]:
        """The files whose name fits, outside fixtures and the like; parents first."""
        name = re.compile(pattern)
        found = []
        for path in self.paths:
            *folders, file = path.split("/")
            if not name.fullmatch(file):
                continue
            if any(_ASIDE.fullmatch(it) or (it in _TESTS and not among_tests) for it in folders):
                self.passed_over.add(path)
            else:
                found.append(path)
        return sorted(found, key=lambda path: path.split("/")[:-1])

    def below(self, folder: str, suffix: str, *, without: Iterable[str] = ()) -> Iterator[str]:
        """`without` may list any folders; only those inside `folder` count."""
        inner = tuple(f"{it}/" for it in without if it != folder and is_within(it, folder))
        for path in self.paths:
            if path.endswith(suffix) and is_within(path, folder) and not path.startswith(inner):
                yield path

    def read(self, path: str) -> bytes | None:
        return self._files.read(path)

    def mentions(self, path: str, pattern: bytes) -> bool:
        return bool(re.search(pattern, self._files.read(path) or b"", re.MULTILINE))

    @cached_property
    def _automation(self) -> list[str]:
        pattern = re.compile(r"\.github/workflows/[^/]+\.ya?ml|\.pre-commit-config\.yaml|\.gitlab-ci\.yml")
        tasks = ("noxfile.py", "tox.ini", "tox.toml") if self.version > 1 else ()
        return [path for path in self.paths if pattern.fullmatch(path) or path in tasks]

    def automated(self, pattern: bytes) -> str | None:
        """A workflow, or the config of hooks or of a task runner, that has this outside a comment."""
        return next((path for path in self._automation if self.mentions(path, rb"^[^#\n]*" + pattern)), None)

    def text(self, path: str) -> str:
        if (data := self._files.read(path)) is None:
            raise BrokenError(path, "it cannot be read")
        try:
            return decode(data, path)
        except GatesError:
            raise BrokenError(path, "it is not UTF-8 text") from None

    def data(self, path: str | None) -> dict[str, Any]:
        """Parsed as its suffix says, and empty for no path."""
        if path is None:
            return {}
        if path.endswith(".yaml"):
            from gates.tools import document

            return self._parse(path, "YAML", lambda text: document.parse(text, path), GatesError)
        if path.endswith(".json"):
            return self._parse(path, "JSON", json.loads)
        if path.endswith(".toml"):
            return self._parse(path, "TOML", toml.loads)
        # configparser trips over an indented line after a key with no value.
        return self._parse(path, "INI", _ini, configparser.Error, AttributeError)

    def _parse(
        self, path: str, kind: str, load: Callable[[str], Any], *errors: type[Exception]
    ) -> dict[str, Any]:
        expected: tuple[type[Exception], ...] = (*errors, ValueError, RecursionError)
        if path not in self._parsed:
            try:
                self._parsed[path] = table(load(self.text(path)))
            except expected as error:
                detail = " ".join(str(error).split())[:120]
                raise BrokenError(path, f"it is not valid {kind} ({detail})") from None
        return self._parsed[path]
