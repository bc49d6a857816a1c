"""The environment of tox, or the session of nox, in which a project runs its tests or a linter."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gates.errors import GatesError
from gates.tools import nox, tox
from gates.tools.discovery import ruff, scripts
from gates.tools.discovery.tree import Tree, folder_of, is_within, join, upwards
from gates.tools.shell import UNKNOWN
from gates.tools.tasks import Task

# What a task starts when it does the work of a step, by that step's label.
_WORK = {
    "pytest": r"(coverage run (\S+ )*-m )?py\.?test\b",
    "unittest": r"(coverage run (\S+ )*-m )?unittest\b",
    "ruff": r"ruff (?!format|--version)",
    "ruff-format": r"ruff format\b",
    "mypy": r"mypy (?!--version)|mypy$",
}
# A task with such a word in its name is for a special purpose, or for versions that may not install here.
_SPECIAL = re.compile(
    r"bench|perf|oldest|lowest|min(imum|imal)?\b|old\b|dev|main|nightly|integration|downstream"
)


class Choice(NamedTuple):
    # `tox` or `nox` comes first.
    words: list[str]
    name: str
    # The file that defines it.
    source: str
    task: Task

    @property
    def python(self) -> str | None:
        """The version that it needs, such as 3.12."""
        found = re.search(r"(?:^|-)(?:py)?3\.?(\d+)(?:-|$)", self.name)
        return f"3.{found[1]}" if found else None

    @property
    def folder(self) -> str:
        return folder_of(self.source)


class Catalogue:
    """The tasks in each folder, read once for all projects."""

    def __init__(self, tree: Tree, projects: Sequence[str]) -> None:
        self._tree, self._projects = tree, projects
        self._by_folder: dict[str, list[tuple[Choice, list[scripts.Call]]]] = {}
        # Files that could not be read, in words for the user.
        self.faults: list[str] = []

    def choose(self, label: str, project: str) -> Choice | None:
        """The plainest task that does this work for the project, in its folder or above."""
        is_test = label in ("pytest", "unittest")
        for folder in upwards(project) if is_test else [project]:
            fitting = [
                choice
                for choice, calls in self._in(folder)
                if any(
                    re.match(_WORK[label], call.text)
                    and not call.is_ignored
                    and (not is_test or self._subject(call, folder) == project)
                    for call in calls
                )
            ]
            if fitting:
                # Of equals the last, since a list of versions ends with the newest.
                return min(reversed(fitting), key=lambda choice: _oddness(choice, is_test=is_test))
        return None

    def _subject(self, call: scripts.Call, home: str) -> str | None:
        """The project whose tests a command runs: that of its folder, or of the paths that it is given."""
        folder = call.folder or home
        places = [folder, *(join(folder, word) for word in call.words[1:] if not word.startswith("-"))]
        owners = {
            max((project for project in self._projects if is_within(place, project)), key=len, default=".")
            for place in places
        }
        inner = owners - {home}
        return None if len(inner) > 1 else next(iter(inner), home)

    def _rewrites(self, calls: Sequence[scripts.Call]) -> bool:
        return bool(scripts.rewriting(calls)) or ruff.fixes_by_config(self._tree, calls)

    def _in(self, folder: str) -> list[tuple[Choice, list[scripts.Call]]]:
        if folder not in self._by_folder:
            self._by_folder[folder] = []
            for read in (_of_tox, _of_nox):
                try:
                    choices = [
                        (choice, scripts.of_commands(choice.task.runs)) for choice in read(self._tree, folder)
                    ]
                except GatesError as error:
                    self.faults.append(str(error))
                else:
                    self._by_folder[folder] += [pair for pair in choices if not self._rewrites(pair[1])]
        return self._by_folder[folder]


def _of_tox(tree: Tree, folder: str) -> Iterator[Choice]:
    """Each on the Python that runs tox, since a machine need not have the others."""
    if not (tasks := tox.read(tree.read, folder)):
        return
    declared: dict[str, list[str]] = {}
    for name in (name for name in (*tasks.by_name, *tasks.default) if UNKNOWN not in name):
        declared.setdefault(_on_this_python(name), []).append(name)
    for general, names in declared.items():
        # Its requirements may be written for each Python by name, and then `py` would get none of them.
        wanted = [task.requirements for name in names if (task := tasks.task(name))]
        is_complete = (task := tasks.task(general)) and task.requirements in wanted
        name = general if is_complete else max(names, key=lambda name: ("pypy" not in name, len(name), name))
        if task := tasks.task(name):
            yield Choice(["tox", "-e", name], name, tasks.path, task)


def _on_this_python(name: str) -> str:
    first, *others = name.split("-")
    if tox.is_python(first):
        return "-".join(["py", *others])
    return "-".join("py" if re.match(r"py\d|3\.\d", factor) else factor for factor in (first, *others))


def _of_nox(tree: Tree, folder: str) -> Iterator[Choice]:
    if not (tasks := nox.read(tree.read, folder)):
        return
    for name, task in tasks.by_name.items():
        # nox skips a session whose Python is missing, and then passes.
        python = ["--force-python", "python3"] if task.pythons else []
        yield Choice(["nox", "--session", name, *python], name, tasks.path, task)


def _oddness(choice: Choice, *, is_test: bool) -> tuple[bool, bool, int, int]:
    words = [word for word in re.split(r"[-_]", choice.name) if not tox.is_python(word)]
    is_named_for_it = not is_test or not words or any(word.startswith(("test", "unit")) for word in words)
    return bool(_SPECIAL.search(choice.name)), not is_named_for_it, len(words), len(choice.task.runs)


def local_inputs(tree: Tree, choice: Choice) -> list[str]:
    """The files and folders of the repository that a task installs from, which no manifest need name."""
    found, words = [choice.source], list(choice.task.requirements)
    for word in words:
        path = join(choice.folder, re.sub(r"^-[erc]\s*|\[.*", "", word.strip()) or "-")
        if path in found:
            continue
        if tree.first(".", path):
            found.append(path)
            words += (tree.read(path) or b"").decode(errors="replace").splitlines()
        elif tree.first(path, "pyproject.toml", "setup.py"):
            found.append(f"{path}/")
    return found
