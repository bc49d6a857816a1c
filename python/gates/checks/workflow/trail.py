"""What following a workflow finds: the commands that it reaches, and the places where the trail ends."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from gates._core import Files
from gates.errors import GatesError
from gates.tools.shell import UNKNOWN
from gates.tools.tasks import Tasks
from gates.workspace.store import decode

MAX_DEPTH = 20
MAX_VISITS = 200_000


class Caveat(NamedTuple):
    why: str
    # CI can show green though the command failed or never ran. Otherwise we cannot tell.
    is_certain: bool
    path: str
    line: int


class Trigger(NamedTuple):
    """Each workflow is followed once for each event by which a change starts it."""

    workflow: str = ""
    event: str = ""
    # How many such events the workflow has.
    out_of: int = 1


class Route(NamedTuple):
    """A place in CI, and whatever could keep a failure there from failing the run."""

    path: str
    line: int
    caveats: tuple[Caveat, ...] = ()
    # The files and recipes that lead here.
    through: tuple[str, ...] = ()
    # Nothing shows that the step runs here at all.
    is_guess: bool = False
    trigger: Trigger = Trigger()
    # False in a release, a scheduled run or a job that may fail, where a command passes no judgement on a change.
    judges_changes: bool = True
    # The scripts, recipes and tasks that this place is inside, each as its command, the outermost first.
    callers: tuple[tuple[str, ...], ...] = ()
    environment: tuple[tuple[str, str], ...] = ()

    def at(self, line: int) -> Self:
        return self._replace(line=line)

    def but(self, why: str, *, is_certain: bool = True, line: int | None = None) -> Self:
        return self._replace(caveats=(*self.caveats, Caveat(why, is_certain, self.path, line or self.line)))

    def guess(self, why: str) -> Self:
        return self.but(why, is_certain=False)._replace(is_guess=True)

    def into(self, path: str, part: str = "") -> Self:
        return self._replace(path=path, line=1, through=(*self.through, f"{path} {part}"))

    def called_by(self, words: Sequence[str]) -> Self:
        return self._replace(callers=(*self.callers, tuple(words)))

    def setting(self, variables: Mapping[str, str]) -> Self:
        return self._replace(environment=tuple((dict(self.environment) | dict(variables)).items()))

    @property
    def is_circular(self) -> bool:
        return len(self.through) > MAX_DEPTH or len(set(self.through)) < len(self.through)

    @property
    def weakness(self) -> Caveat | None:
        return next((it for it in self.caveats if it.is_certain), None)


class Call(NamedTuple):
    words: tuple[str, ...]
    directory: str | None
    route: Route
    # For one task that a command of tox or nox selects: the file that defines it.
    task_file: str | None = None
    # The hooks that `SKIP` tells pre-commit to leave out.
    skipped_hooks: tuple[str, ...] = ()


class Gap(NamedTuple):
    what: str
    route: Route
    # If set, it can run only steps whose program this text names.
    text: str | None = None


@dataclass
class Trail:
    files: Files
    tracked: frozenset[str]
    # Ordered sets: a matrix repeats most of what it reaches.
    calls: dict[Call, None] = field(default_factory=dict)
    gaps: dict[Gap, None] = field(default_factory=dict)
    # The remote actions that it uses.
    actions: dict[tuple[str, Route], None] = field(default_factory=dict)
    # By folder and the names that were tried.
    task_files: dict[tuple[str, ...], Tasks | None] = field(default_factory=dict)
    visits: int = 0

    def fresh(self) -> "Trail":
        """An empty trail through the same files."""
        return Trail(self.files, self.tracked, task_files=self.task_files)

    def load(self, path: str | None) -> bytes | None:
        return self.files.read(path) if path in self.tracked else None

    def read(self, path: str | None) -> str | None:
        data = self.load(path)
        return None if data is None else decode(data, str(path))

    def reach(
        self, words: Sequence[str], directory: str | None, route: Route, task_file: str | None = None
    ) -> None:
        skipped = tuple(re.findall(r"[^\s,]+", dict(route.environment).get("SKIP", "")))
        self.calls[Call(tuple(words), directory, route._replace(environment=()), task_file, skipped)] = None

    def lose(self, what: str, route: Route, text: str | None = None) -> None:
        self.gaps[Gap(what.replace(UNKNOWN, "…"), route._replace(environment=()), text)] = None

    def visit(self, route: Route) -> None:
        self.visits += 1
        if self.visits > MAX_VISITS:
            raise GatesError(
                f"{route.path}:{route.line}: the workflows expand to more than {MAX_VISITS:,} commands, "
                "which is more than gates follows; make the matrix or the scripts that lead here smaller"
            )
