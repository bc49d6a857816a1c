"""Citations as data: all of them for `--list`, and those of one file for `--citing`."""

import re
from collections.abc import Sequence
from typing import Any

from gates.checks.cite import guesses
from gates.errors import GatesError
from gates.evidence.citations import Citation, Place, Survey
from gates.workspace.repo import Repo


def entry(citation: Citation) -> dict[str, Any]:
    line, column, _, _ = citation.span
    target, lines, born = citation.target, citation.lines, citation.born
    return {
        "path": citation.path,
        "line": line,
        "column": column,
        "text": citation.text,
        "target": _place((target, *lines) if target and lines else None),
        "status": citation.status,
        "reason": citation.reason,
        "edited": citation.edited,
        "now": _place(citation.now),
        "guess": guesses.as_data(citation),
        "born": born.id if born else None,
    }


def _place(place: Place | None) -> dict[str, Any] | None:
    return {"path": place[0], "start": place[1], "end": place[2]} if place else None


def split_lines(typed: str) -> tuple[str, tuple[int, int] | None]:
    """`path`, `path:10` or `path:10-12`."""
    found = re.fullmatch(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", typed, re.DOTALL)
    return (found[1], (int(found[2]), int(found[3] or found[2]))) if found else (typed, None)


def citing(survey: Survey, repo: Repo, typed: str) -> Sequence[Citation]:
    """Those that point into a file or folder, or at today's lines of a file, wherever their numbers say."""
    name, wanted = split_lines(typed)
    path = repo.relative_or_rooted(name)

    def is_inside(file: str | None) -> bool:
        return file is not None and (not path or f"{file}/".startswith(f"{path}/"))

    def covers(citation: Citation) -> bool:
        place = citation.now or guesses.writable(citation)
        lines = place[1:] if place else citation.lines
        return wanted is None or bool(
            citation.lines and lines and lines[0] <= wanted[1] and wanted[0] <= lines[1]
        )

    found = [it for it in survey.citations if is_inside(it.home or it.target) and covers(it)]
    if not found and not survey.engine.is_tracked(path):
        raise GatesError(f"{name} matches no tracked file; check the path")
    return found
