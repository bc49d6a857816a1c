"""What following a workflow finds: the commands that it reaches, and the places where the trail ends."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from gates._core import Files
from gates.errors import GatesError
from gates.workspace.store import decode

MAX_DEPTH = 20
MAX_VISITS = 200_000


class Caveat(NamedTuple):
    why: str
    # CI can show green though the command failed or never ran. Otherwise we cannot tell.
    is_certain: bool
    path: str
    line: int


class Route(NamedTuple):
    """A place, and all that stands between a failure there and a red tick."""

    path: str
    line: int
    caveats: tuple[Caveat, ...] = ()
    # The files and recipes that lead here.
    through: tuple[str, ...] = ()
    # Nothing shows that the step runs here at all.
    is_guess: bool = False

    def at(self, line: int) -> Self:
        return self._replace(line=line)

    def but(self, why: str, *, is_certain: bool = True, line: int | None = None) -> Self:
        return self._replace(caveats=(*self.caveats, Caveat(why, is_certain, self.path, line or self.line)))

    def guess(self, why: str) -> Self:
        return self.but(why, is_certain=False)._replace(is_guess=True)

    def into(self, path: str, part: str = "") -> Self:
        return self._replace(path=path, line=1, through=(*self.through, f"{path} {part}"))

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
    visits: int = 0

    def read(self, path: str | None) -> str | None:
        data = self.files.read(path) if path in self.tracked else None
        return None if data is None else decode(data, str(path))

    def lose(self, what: str, route: Route, text: str | None = None) -> None:
        self.gaps[Gap(what, route, text)] = None

    def visit(self, route: Route) -> None:
        self.visits += 1
        if self.visits > MAX_VISITS:
            raise GatesError(
                f"{route.path}:{route.line}: the workflows expand to more than {MAX_VISITS:,} commands; simplify what calls this"
            )
