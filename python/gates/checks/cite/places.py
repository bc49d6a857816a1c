"""Places in files: as a user types them, as a report spells them, and as gates guesses them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeVar

from gates._core import Citation, Place, Reference
from gates.api import GatesError
from gates.wording import count, numbers, spell
from gates.workspace.citations import Survey
from gates.workspace.repo import Repo

Cited = TypeVar("Cited", bound=Citation | Reference)


class CitingPlace(NamedTuple):
    path: str
    line: int
    column: int | None

    @classmethod
    def parse(cls, repo: Repo, typed: str, flag: str) -> Self:
        found = re.fullmatch(r"(.+?):([0-9]{1,9})(?::([0-9]{1,9}))?", typed, re.DOTALL)
        if not found:
            raise GatesError(
                f"{flag} takes the place of the citation as FILE:LINE or FILE:LINE:COLUMN, not `{typed}`"
            )
        return cls(repo.relative_or_rooted(found[1]), int(found[2]), int(found[3]) if found[3] else None)

    def among(self, citations: Sequence[Cited]) -> list[Cited]:
        """The citations or references at this place. It is an error if there is none."""
        found = [citation for citation in citations if self._holds(citation)]
        if not found:
            place = f"{self.path}:{self.line}" + (f":{self.column}" if self.column else "")
            raise GatesError(
                f"{place} holds no citation; give the file and line in which it is written, as the report prints them"
            )
        return found

    def _holds(self, citation: Citation | Reference) -> bool:
        first, start, last, end = citation.span
        if citation.path != self.path:
            return False
        if self.column is None:
            return first <= self.line <= last
        return (first, start) <= (self.line, self.column) < (last, end)


def split_lines(typed: str) -> tuple[str, tuple[int, int] | None]:
    """`path`, `path:10` or `path:10-12`."""
    found = re.fullmatch(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", typed, re.DOTALL)
    return (found[1], (int(found[2]), int(found[3] or found[2]))) if found else (typed, None)


def fault_of_place(repo: Repo, survey: Survey, place: Place) -> str | None:
    """Why a place that somebody chose cannot be cited."""
    path = place.path
    is_tracked = survey.engine.is_tracked(path) and ".." not in path.split("/")
    if not (source := repo.ask(lambda engine: engine.source(path)) if is_tracked else None):
        return f"{path} is not a tracked text file; give a path from the repository's root, and a line"
    if not 0 < place.start <= place.end <= source.line_count:
        return f"{spelled(place)} is not within {path}, which has {count(source.line_count, 'line')}"
    return None


def lines_of(place: Place) -> tuple[int, int]:
    return place.start, place.end


def spelled(place: Place) -> str:
    return spell(place.path, place.start, place.end)


def line_words(start: int, end: int) -> str:
    return f"{'line' if start == end else 'lines'} {numbers(start, end)}"


def as_data(place: Place | None) -> dict[str, Any] | None:
    return {"path": place.path, "start": place.start, "end": place.end} if place else None


def guess_as_data(citation: Citation) -> dict[str, Any] | None:
    """A guess is the likeliest place of a citation where none is proved."""
    guess = citation.guess
    return (
        {**(as_data(guess.place) or {}), "confidence": "high" if guess.is_confident else "low"}
        if guess
        else None
    )


def writable_guess(citation: Citation) -> Place | None:
    """The place that `--unsafe-fixes` would give the citation."""
    guess = citation.guess
    return guess.place if guess and guess.is_confident and not citation.guess_obstacle else None


def is_as_written(citation: Citation, place: Place) -> bool:
    return lines_of(place) == citation.lines and place.path == citation.home == citation.target
