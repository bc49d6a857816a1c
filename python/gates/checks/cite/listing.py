"""Citations as data: all of them for `--list`, and those of one file for `--citing`."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from gates._core import Citation, Reference
from gates.checks.cite import references
from gates.checks.cite.places import as_data, guess_as_data, lines_of, spelled, split_lines, writable_guess
from gates.errors import GatesError
from gates.outcome import Outcome, Reply
from gates.wording import count
from gates.workspace.citations import Survey
from gates.workspace.repo import Repo


def entry(citation: Citation) -> dict[str, Any]:
    target, lines, born = citation.target, citation.lines, citation.born
    return {
        "path": citation.path,
        "line": citation.line,
        "column": citation.column,
        "text": citation.text,
        "target": {"path": target, "start": lines[0], "end": lines[1]} if target and lines else None,
        "status": citation.status,
        "reason": citation.reason,
        "edited": citation.edited,
        "now": as_data(citation.now),
        "guess": guess_as_data(citation),
        "born": born.id if born else None,
    }


def line(citation: Citation) -> str:
    reason = f" ({citation.reason})" if citation.reason else ""
    arrow = f" -> {spelled(citation.now)}" if citation.now else ""
    if guess := citation.guess:
        arrow = f" -> {spelled(guess.place)}? ({'high' if guess.is_confident else 'low'} confidence)"
    return f"{citation.path}:{citation.line}:{citation.column}: {citation.status}{reason}: {citation.text}{arrow}"


def reference_entry(reference: Reference) -> dict[str, Any]:
    born, is_moved = reference.born, reference.status == "moved"
    return {
        "kind": reference.kind,
        "path": reference.path,
        "line": reference.span[0],
        "column": reference.span[1],
        "text": reference.text,
        "target": references.place_as_data(reference, reference.target),
        "status": reference.status,
        "reason": reference.reason,
        "edited": reference.edited_code is not None,
        "now": references.place_as_data(reference, reference.home) if is_moved else None,
        "guess": references.guess_as_data(reference),
        "born": born.id if born else None,
    }


def reference_line(reference: Reference) -> str:
    reason = f" ({reference.reason})" if reference.reason else ""
    arrow = f" -> {reference.home}" if reference.fault and reference.home else ""
    if guess := references.guess_as_data(reference):
        arrow += f"? ({guess['confidence']} confidence)"
    place = f"{reference.path}:{reference.span[0]}:{reference.span[1]}"
    kind = "" if reference.kind == "quote" else f"{reference.kind} "
    return f"{place}: {reference.status}{reason}: {kind}{references.label(reference).replace('`', '')}{arrow}"


def list_all(outcome: Outcome, citations: Sequence[Citation], unnumbered: Sequence[Reference]) -> None:
    numbered, names = [it for it in citations if it.lines], [it for it in citations if not it.lines]
    outcome.details |= {
        "citations": list(map(entry, numbered)),
        "symbols": list(map(entry, names)),
        "references": [*({"kind": "name", **entry(it)} for it in names), *map(reference_entry, unnumbered)],
    }
    outcome.display.listing = chain(map(line, [*numbered, *names]), map(reference_line, unnumbered))
    outcome.display.is_concise = True


def list_citing(outcome: Outcome, survey: Survey, repo: Repo, typed: str) -> None:
    found, unnumbered = _citing(survey, repo, typed)
    unchecked = sum(outcome.unchecked.values())
    caveat = f"; {unchecked:,} more could not be checked, and may cite it too" if unchecked else ""
    others = f", and {count(len(unnumbered), 'other reference')}" if unnumbered else ""
    outcome.details |= {
        "citations": list(map(entry, found)),
        "references": list(map(reference_entry, unnumbered)),
    }
    outcome.display.reply = Reply(
        [*map(line, found), *map(reference_line, unnumbered)],
        f"{count(len(found), 'citation')} of {typed}{others}{caveat}",
    )


def _citing(survey: Survey, repo: Repo, typed: str) -> tuple[list[Citation], list[Reference]]:
    """Those that point into a file or folder, or at today's lines of a file, wherever their numbers say."""
    name, wanted = split_lines(typed)
    path = repo.relative_or_rooted(name)

    def is_inside(file: str | None) -> bool:
        return file is not None and (not path or f"{file}/".startswith(f"{path}/"))

    def overlaps(lines: tuple[int, int] | None) -> bool:
        return wanted is None or bool(lines and lines[0] <= wanted[1] and wanted[0] <= lines[1])

    def covers(citation: Citation) -> bool:
        place = citation.now or writable_guess(citation)
        return overlaps(citation.lines and (lines_of(place) if place else citation.lines))

    found = [it for it in survey.citations if is_inside(it.home or it.target) and covers(it)]
    unnumbered = [
        it for it in survey.references if (is_inside(it.home) or is_inside(it.target)) and overlaps(it.lines)
    ]
    if not (found or unnumbered or survey.engine.is_tracked(path)):
        raise GatesError(f"{name} matches no tracked file; check the path")
    return found, unnumbered
