"""Finds the citations at a place that a user typed as `FILE:LINE[:COLUMN]`."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from gates.errors import GatesError
from gates.evidence.citations import Citation
from gates.workspace.repo import Repo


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

    def among(self, citations: Sequence[Citation]) -> list[Citation]:
        """The citations at this place. It is an error if there is none."""
        found = [citation for citation in citations if self._holds(citation)]
        if not found:
            place = f"{self.path}:{self.line}" + (f":{self.column}" if self.column else "")
            raise GatesError(
                f"{place} holds no citation; give the citing file and line, as the report prints them"
            )
        return found

    def _holds(self, citation: Citation) -> bool:
        first, start, last, end = citation.span
        if citation.path != self.path:
            return False
        if self.column is None:
            return first <= self.line <= last
        return (first, start) <= (self.line, self.column) < (last, end)
