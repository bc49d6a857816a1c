"""Which tests pytest has, as its config and the source show without running it."""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache, lru_cache, reduce
from operator import getitem
from pathlib import PurePosixPath
from typing import Any

from gates._core import Files
from gates.languages import python, python_tests
from gates.languages.python_tests import Definition
from gates.languages.source import UnparsedError, decode, read_source
from gates.languages.tests import DEFAULT_NAMING, Naming
from gates.tools.runners.adapter import Case, Listed, Listing
from gates.tools.runners.pytest.inheritance import Classes, is_only_a_base
from gates.workspace import toml

# In the order in which pytest tries them, each with the tables that may hold its settings.
CONFIGS = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), ("pytest",)),
    "pyproject.toml": ("tool.pytest.ini_options", "tool.pytest"),
    "tox.ini": ("pytest",),
    "setup.cfg": ("tool:pytest",),
}


def naming_for(path: str, read: Callable[[str], bytes | None]) -> Naming:
    """What the nearest config of pytest says of the names of tests."""
    table = _nearest_settings(path, read)
    given = {key: table[f"python_{key}"] for key in Naming._fields if f"python_{key}" in table}
    return Naming(**{key: it.split() if isinstance(it, str) else it for key, it in given.items()})


def _nearest_settings(path: str, read: Callable[[str], bytes | None]) -> Mapping[str, Any]:
    for file in configs_above(path):
        if (data := read(file)) is not None and (
            table := _settings(PurePosixPath(file).name, data)
        ) is not None:
            return table
    return {}


def configs_above(path: str) -> list[str]:
    return [str(folder / name) for folder in PurePosixPath(path).parents for name in CONFIGS]


@lru_cache(maxsize=256)
def _settings(name: str, data: bytes) -> Mapping[str, Any] | None:
    from configparser import Error, RawConfigParser

    text = decode(data, None)
    for section in CONFIGS[name]:
        # pytest itself refuses a config that is not valid.
        with suppress(Error, KeyError, TypeError, ValueError):
            if name.endswith(".toml"):
                return dict(reduce(getitem, section.split("."), toml.loads(text)))
            parser = RawConfigParser(strict=False)
            parser.read_string(text)
            return parser[section]
    return {} if name.lstrip(".").startswith("pytest") else None


def function_of(name: str) -> str:
    """A test's name without its parameters."""
    return name.partition("[")[0]


_MARK_EXPRESSION = re.compile(r"""(?:^|\s)(-m[ =]?(?:"[^"]*"|'[^']*'|\S+))""")
_OPENS_A_SUBTEST = re.compile(r"\w+\.(subTest|test)\(")


class Sources:
    """A file is read here, and never imported."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.paths = [path for path in files.paths() if path.endswith(".py")]
        self._naming_in = cache(lambda folder: naming_for(f"{folder}/-", files.read))
        self._parsed = lru_cache(maxsize=64)(self._parse)
        self._classes = Classes(self.paths, lambda path: self._parsed(path)[0])

    def _naming(self, path: str) -> Naming:
        return self._naming_in(str(PurePosixPath(path).parent))

    def _parse(self, path: str) -> tuple[ast.Module | None, UnparsedError | None]:
        return read_source(path, self._files.read(path) or b"", lambda text, _: python.parse_root(text))

    def is_test_file(self, path: str, patterns: Sequence[str] = ()) -> bool:
        """By its name: that is pytest's default, or one that its config or these `patterns` give."""
        return any(
            fnmatch(f"/{path}", f"*/{it}") and fnmatch(path.rpartition("/")[2], it.rpartition("/")[2])
            for it in (*patterns, *self._naming(path).files, *DEFAULT_NAMING.files)
        )

    def definitions(self, path: str) -> list[Definition]:
        """Each test that is meant to run there, with those that a class inherits."""
        root, _ = self._parsed(path)
        own = (it for it in python_tests.definitions(root) if it.is_meant_to_run) if root else ()
        found = [it for it in own if not any(map(is_only_a_base, it.classes))]
        found += [
            Definition(method, (heir,))
            for heir, method in self._classes.inherited_in(path, self._naming(path))
        ]
        withdrawn = set(_withdrawn(root)) if root else ()
        return [it for it in found if (*it.classes, it.node)[0].name not in withdrawn]

    def names_in(self, path: str) -> list[str]:
        return [it.name for it in self.definitions(path)]

    def add_uncollectable(self, listing: Listing, path: str) -> None:
        """For a file that pytest has listed: the tests that it does not find there."""
        listing.seen.add(path)
        if self.is_test_file(path):
            listing.tests += [
                _listed(path, it, it.uncollected) for it in self.definitions(path) if it.uncollected
            ]

    def add_whole(self, listing: Listing, path: str, why: str | None, *, is_broken: bool = False) -> None:
        """For a file that neither a listing nor a run has met."""
        listing.tests += (tests := [_listed(path, it, why) for it in self.definitions(path)])
        if is_broken and not tests:
            listing.tests.append(Listed(Case(path, ""), path, why=why))
        else:
            self._count_if_unparsed(listing, path)

    def add_beside_runs(self, listing: Listing, path: str, names: Collection[str]) -> None:
        """The tests of a file that runs have met, by their `names`, and the functions that none of those is of."""
        definitions = self.definitions(path)
        lines = {it.name: _line_of(it) for it in definitions}
        functions = set(map(function_of, names))
        for name in sorted(names):
            listing.tests.append(
                Listed(
                    Case(path, name), path, lines.get(function_of(name), 1), parts=() if name else list(lines)
                )
            )
        if functions != {""} and (self.is_test_file(path) or not functions.isdisjoint(lines)):
            missed = [it for it in definitions if it.uncollected or not self._is_among(it, functions, lines)]
            listing.tests += [
                _listed(path, it, it.uncollected or self._why_deselected(path, it)) for it in missed
            ]
        self._count_if_unparsed(listing, path)

    def _count_if_unparsed(self, listing: Listing, path: str) -> None:
        listing.seen.add(path)
        if error := self._parsed(path)[1]:
            listing.unchecked[error.reason] += 1
            listing.notes.append(f"not all tests of {path} are listed, since {error}")

    def _is_among(self, test: Definition, functions: Collection[str], defined: Collection[str]) -> bool:
        if test.name in functions:
            return True
        if not (others := [name for name in functions if name not in defined]):
            return False
        # `test_load_json_0` was made from `test_load_json` if that exists, and not from `test_load`.
        own_names = (name.rpartition("::")[2] for name in defined)
        longer = tuple(f"{name}_" for name in own_names if name.startswith(f"{test.node.name}_"))
        others = [name for name in others if not f"{name.rpartition('::')[2]}_".startswith(longer)]
        # A decorator may make several of it, with a suffix each, as those of ddt and parameterized do.
        parts = (
            re.escape(it.name) + ("(_.*)?" if it.decorator_list else "") for it in (*test.classes, test.node)
        )
        return any(map(re.compile("::".join(parts)).fullmatch, others))

    def _why_deselected(self, path: str, test: Definition) -> str | None:
        """If the config has a `-m` that names one of its marks."""
        options = _nearest_settings(path, self._files.read).get("addopts", "")
        words = (
            options
            if isinstance(options, str)
            else " ".join(f"'{it}'" if " " in it and it[0] != "-" else it for it in map(str, options))
        )
        root = self._parsed(path)[0]
        if not (root and (option := _MARK_EXPRESSION.search(words))):
            return None
        marks = [mark for it in (*test.classes, test.node) for mark in it.decorator_list]
        marks += [pair[1] for it in root.body if (pair := python.binding(it)) and pair[0] == "pytestmark"]
        names = (name for it in marks for name in re.findall(r"\bmark\.(\w+)", python.unparse(it)))
        is_named = any(re.search(rf"\bnot +{name}\b", option[1]) for name in names)
        return f"`{option[1]}` in pytest's config deselects it" if is_named else None

    def skips_only_a_subtest(self, case: Case, reason: str, line: int | None) -> bool:
        """A JUnit report writes that as if the whole test were skipped. Only its line or its reason shows where the skip stands."""
        if not re.search(rb"(?i)subtest", self._files.read(case.unit) or b""):
            return False
        test = next((it for it in self.definitions(case.unit) if it.name == function_of(case.name)), None)
        blocks = [
            it
            for it in (ast.walk(test.node) if test else ())
            if isinstance(it, ast.With)
            and any(_OPENS_A_SUBTEST.match(python.unparse(item.context_expr)) for item in it.items)
        ]
        if any(it.lineno < (line or 0) <= (it.end_lineno or 0) for it in blocks):
            return True
        calls = (it for block in blocks for it in ast.walk(block) if isinstance(it, ast.Call))
        skips = (
            it
            for it in calls
            if python.last_name(it.func) in ("skip", "skipTest", "SkipTest", "importorskip")
        )
        texts = (it.value for skip in skips for it in ast.walk(skip) if isinstance(it, ast.Constant))
        return any(isinstance(it, str) and it.strip() and it in reason for it in texts)


def _withdrawn(root: ast.Module) -> Iterator[str]:
    """The names that a file keeps from pytest after it has defined them, as it may a base class."""
    for node in root.body:
        if isinstance(node, ast.Delete):
            yield from map(python.dotted, node.targets)
        elif isinstance(node, ast.Assign) and (
            found := re.fullmatch(r"(\w+)\.__test__ = False", python.unparse(node))
        ):
            yield found[1]


def _line_of(test: Definition) -> int:
    """That of its class, if it is inherited."""
    is_own = not test.classes or test.node in python.statements(test.classes[-1].body)
    return test.node.lineno if is_own else test.classes[-1].lineno


def _listed(path: str, test: Definition, why: str | None) -> Listed:
    # The later definition runs under the name, so a shadowed one needs another.
    parts = (
        f"{it.name} (line {it.lineno})" if it is test.shadowed else it.name
        for it in (*test.classes, test.node)
    )
    return Listed(Case(path, "::".join(parts)), path, _line_of(test), why)
