"""Small helpers for messages."""

from collections.abc import Iterable, Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def numbers(start: int, end: int) -> str:
    return str(start) if start == end else f"{start}-{end}"


def spell(path: str, start: int, end: int) -> str:
    return f"{path}:{numbers(start, end)}"


def some(items: Sequence[str], shown: int = 3) -> str:
    """The first few items, and how many more there are."""
    rest = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + rest


def nearest(word: str, known: Iterable[str], *, cutoff: int = 60) -> str | None:
    # Imported here because a clean run never needs it, and start-up matters in a hook.
    from rapidfuzz import fuzz, process

    match = process.extractOne(
        word, sorted(known), scorer=fuzz.ratio, processor=str.lower, score_cutoff=cutoff
    )
    return match[0] if match else None
