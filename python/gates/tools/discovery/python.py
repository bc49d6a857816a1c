"""Python: pytest or unittest, and ruff and mypy where they are configured."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from gates.languages.signs_of_tests import holds_tests, is_named_like_a_test
from gates.tools.discovery import ruff
from gates.tools.discovery.precommit import Hooks
from gates.tools.discovery.project import Gap, Project
from gates.tools.discovery.python_locks import Lock
from gates.tools.discovery.python_tasks import Catalogue
from gates.tools.discovery.python_tools import Tools
from gates.tools.discovery.tree import (
    BrokenError,
    Tree,
    dig,
    folder_of,
    is_aside,
    is_within,
    join,
    matches,
    relative,
    strings,
    table,
    upwards,
)

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
# In pytest's order of precedence.
_PYTEST_FILES = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
_FIXTURES = re.compile(
    r"(^|/)(\.[^/]*|fixtures?|testdata|node_modules|vendor|third_party|examples?|templates?)/"
)
_PLAIN_TEST_CLASS = re.compile(
    rb"(?m)^class (Test\w*)(?:\((?:object)?\))?:(?:.*\n(?=\s))+?[ \t]+(?:async )?def test"
)


class _Config(NamedTuple):
    path: str
    options: dict[str, Any]

    def words(self, key: str) -> list[str]:
        value = self.options.get(key)
        return value.split() if isinstance(value, str) else strings(value)


def find(tree: Tree) -> Iterator[Project]:
    names = (*_MANIFESTS, *_PYTEST_FILES)
    found = tree.manifests("|".join(map(re.escape, names)))
    found += _members_among_tests(tree) if tree.version > 1 else []
    # In a package, setup.py is a module like any other.
    folders = [
        it for it in dict.fromkeys(map(folder_of, found)) if it == "." or not tree.first(it, "__init__.py")
    ]
    projects = [Project("python", tree.first(folder, *names) or folder) for folder in folders]
    if "." not in folders and (loose := _loose_marker(tree, folders)):
        projects.insert(0, Project("python", loose, "."))
    hooks, tasks = Hooks.of(tree), Catalogue(tree, folders)
    for project in projects:
        with project.reading():
            tools = Tools(tree, project, hooks, tasks)
            _add_tests(tree, project, tools, folders)
            add_ruff(tree, project, tools)
            add_mypy(tree, project, tools)
        project.notes += tasks.faults
        yield project


def _members_among_tests(tree: Tree) -> list[str]:
    """A folder of tests holds no project, unless the workspace says so."""
    members = []
    for path in sorted(tree.passed_over):
        if path.endswith("/pyproject.toml") and not is_aside(path):
            with suppress(BrokenError):
                lock = Lock(tree, folder_of(path)).path
                if lock and folder_of(lock) != folder_of(path):
                    members.append(path)
    tree.passed_over.difference_update(members)
    return members


def _loose_marker(tree: Tree, folders: list[str]) -> str | None:
    """What shows a project at the root that has no manifest, such as a few scripts and their tests."""
    files = tree.below(".", ".py", without=folders)
    tests = (it for it in files if re.fullmatch(r"(tests?/)?test_\w+\.py", it))
    return tree.first(".", "ruff.toml", ".ruff.toml", "mypy.ini") or next(tests, None)


def _pytest_config(tree: Tree, folder: str) -> _Config | None:
    for name in _PYTEST_FILES:
        if not (path := tree.first(folder, name)):
            continue
        data = tree.data(path)
        if name == "pyproject.toml":
            own = table(data, "tool", "pytest")
            native = {key: value for key, value in own.items() if key != "ini_options"}
            if native and own.get("ini_options"):
                raise BrokenError(path, "pytest refuses [tool.pytest] beside [tool.pytest.ini_options]")
            if own:
                return _Config(path, native or table(own, "ini_options"))
        elif name == "setup.cfg":
            if "tool:pytest" in data:
                return _Config(path, data["tool:pytest"])
            if "pytest" in data:
                raise BrokenError(path, "pytest refuses [pytest] there; rename it to [tool:pytest]")
        elif "pytest" in data or name != "tox.ini":
            return _Config(path, table(data, "pytest"))
    return None


def _is_in_testpaths(path: str, config: _Config) -> bool:
    paths = config.words("testpaths")
    return "." in paths or any(matches(it, folder_of(config.path), paths) for it in upwards(path))


def _add_tests(tree: Tree, project: Project, tools: Tools, folders: list[str]) -> None:
    folder = project.folder
    configs = [it for parent in upwards(folder) if (it := _pytest_config(tree, parent))]
    config = configs[0] if configs else None
    own = config if config and folder_of(config.path) == folder else None
    patterns = (config.words("python_files") if config else []) or ["test_*.py", "*_test.py"]

    def is_test(path: str) -> bool:
        return any(
            fnmatchcase(f"/{path}", f"*/{it}") if "/" in it else fnmatchcase(posixpath.basename(path), it)
            for it in patterns
        )

    sources = [it for it in tree.below(folder, ".py", without=folders) if not _FIXTURES.search(it)]
    files = list(filter(is_test, sources))
    if files and any(
        all(_is_in_testpaths(it, outer) for it in files) for outer in configs if outer is not own
    ):
        project.is_tested = True
        return
    is_pytest = (
        config
        or tools.declares("pytest")
        or any(posixpath.basename(it) == "conftest.py" for it in sources)
        or any(tree.mentions(it, rb"^(import|from) pytest\b|^(async )?def test_") for it in files)
        or (tree.version > 1 and any(_has_plain_test_class(tree.read(it) or b"") for it in files))
    )
    has_testpaths = own and own.words("testpaths")
    if is_pytest and (files or has_testpaths):
        # A nested project has a step of its own, in its own environment.
        inner = [] if has_testpaths else [it for it in folders if it != folder and is_within(it, folder)]
        ignored = [
            f"--ignore={relative(it, folder)}" for it in inner if any(map(is_test, tree.below(it, ".py")))
        ]
        tools.add("pytest", "test", ["pytest", *ignored], config.path if config else None)
    else:
        _add_unittest(tree, project, tools, sources)


def _has_plain_test_class(source: bytes) -> bool:
    """unittest would pass it over, unless it is mixed into another class."""
    names = _PLAIN_TEST_CLASS.findall(source)
    return any(not re.search(rb"[(,]\s*" + name + rb"\s*[,)]", source) for name in names)


def _add_unittest(tree: Tree, project: Project, tools: Tools, sources: list[str]) -> None:
    files = [
        it
        for it in sources
        if posixpath.basename(it).startswith("test") and tree.mentions(it, rb"\bunittest\b")
    ]

    def start_of(path: str) -> str:
        """unittest descends only into packages."""
        parents = upwards(folder_of(path))
        return next(it for it in parents if it == project.folder or not tree.first(it, "__init__.py"))

    starts = sorted({relative(start_of(it), project.folder) for it in files})
    if len(starts) == 1:
        start = [] if starts == ["."] else [f"--start-directory={starts[0]}"]
        tools.add("unittest", "test", ["unittest", "discover", *start], files[0])
        missed = (
            path
            for path in sources
            if is_named_like_a_test(posixpath.basename(path))
            and holds_tests(path, tree.read)
            and (not posixpath.basename(path).startswith("test") or start_of(path) != start_of(files[0]))
        )
        if tree.version > 1 and (first := next(missed, None)):
            why = "unittest looks only for test*.py in packages, and would not run this file"
            project.gaps.append(Gap(project.folder, "test", first, why, f"unittest in {project.folder}"))
    elif starts:
        project.lacks("test", f"no one run of unittest finds the tests in {' and in '.join(starts[:3])}")
    else:
        project.untested = "it has no file that pytest or unittest would collect"


def add_ruff(tree: Tree, project: Project, tools: Tools) -> None:
    config, *outer = (ruff.config(tree, it) for it in upwards(project.folder))
    # A run from above obeys nested configs.
    if not config or any(outer):
        return
    path, options = config
    tools.add("ruff", "lint", ["ruff", "check", *ruff.read_only_flags(options)], path)
    if "format" in options or tree.automated(rb"ruff[- ]format\b"):
        tools.add("ruff-format", "lint", ["ruff", "format", "--check"], path)


def add_mypy(tree: Tree, project: Project, tools: Tools) -> None:
    folder = project.folder
    for name in ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"):
        path = tree.first(folder, name)
        options = dig(tree.data(path), *(["tool"] if name.endswith(".toml") else []), "mypy")
        if isinstance(options, dict):
            break
    else:
        return
    package = re.sub(r"\W", "_", str(dig(tools.metadata, "project", "name"))).lower()
    target = next((it for it in ("src", package) if any(tree.below(join(folder, it), ".py"))), None)
    if options.keys() & {"files", "packages", "modules"}:
        tools.add("mypy", "lint", ["mypy"], path)
    # The project's own task knows what to check, where gates could only guess.
    elif tools.leave_to_runner("mypy", "lint", even_if_locked=True):
        return
    elif target and tools.declares("mypy"):
        tools.add("mypy", "lint", ["mypy", target], path)
    else:
        project.note("mypy is left out, since its config does not say what to check; set `files`", path)
