"""A guess is the likeliest place of a citation where none is proved."""

from typing import Any

from gates.evidence.citations import Citation, Place


def as_data(citation: Citation) -> dict[str, Any] | None:
    if not (guess := citation.guess):
        return None
    path, start, end = guess.place
    return {"path": path, "start": start, "end": end, "confidence": "high" if guess.is_confident else "low"}


def writable(citation: Citation) -> Place | None:
    """The place that `--unsafe-fixes` would give the citation."""
    guess = citation.guess
    return guess.place if guess and guess.is_confident and not citation.guess_obstacle else None


def is_as_written(citation: Citation, place: Place) -> bool:
    path, start, end = place
    return (start, end) == citation.lines and path == citation.home == citation.target
