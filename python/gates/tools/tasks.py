"""What tox and nox have in common: a file of named tasks, each a list of commands.

A task is an environment of tox or a session of nox. `tox.read` and `nox.read` execute nothing, so a word that
only a run would know comes out as `shell.UNKNOWN`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from gates.tools.flow import Command

# The bytes of a file, by its path from the root; None if there is no such file.
Load = Callable[[str], bytes | None]


@dataclass
class Task:
    line: int
    # Each command with its line, its folder, and whatever could skip it or hide its failure.
    runs: list[Command] = field(default_factory=list)
    # The words that it gives to pip, such as `["pytest>=8", "-r", "dev.txt"]`.
    requirements: list[str] = field(default_factory=list)
    pythons: list[str] = field(default_factory=list)
    # The labels of tox, or the tags of nox.
    labels: list[str] = field(default_factory=list)
    # The tasks that run whenever this one does.
    needs: list[str] = field(default_factory=list)

    @property
    def commands(self) -> list[list[str]]:
        return [run.words for run in self.runs]

    @property
    def is_sure(self) -> bool:
        """Each command always runs, and fails the task if it fails."""
        return not any(run.catches for run in self.runs)


@dataclass
class Tasks:
    path: str
    # What a bare `tox` or `nox` runs. It holds UNKNOWN if the file computes that.
    default: list[str]
    # The tasks that the file declares, as they are with no arguments.
    by_name: Mapping[str, Task]
    # The task of any name that the tool accepts, such as `py-tests` or `tests-3.12`, given the words after `--`.
    find: Callable[[str, Sequence[str]], Task | None]

    def task(self, name: str, arguments: Sequence[str] = ()) -> Task | None:
        return self.find(name, arguments)
