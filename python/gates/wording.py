"""Numbers, times and names as people write them."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

DURATION_EXAMPLES = '"90s", "10m" or "1h30m"'
_UNITS = {"ms": 0.001, "min": 60, "s": 1, "m": 60, "h": 3600, "d": 86400}


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def numbers(start: int, end: int) -> str:
    return str(start) if start == end else f"{start}-{end}"


def spell(path: str, start: int, end: int) -> str:
    return f"{path}:{numbers(start, end)}"


def some(items: Sequence[str], shown: int = 3) -> str:
    """The first few items, and how many more there are."""
    rest = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + rest


def listed(items: Sequence[str]) -> str:
    """All of them, with `and` before the last."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"


def as_argument(path: str) -> str:
    """A path as it can be pasted into a shell, where no command takes it for an option."""
    import shlex

    return shlex.quote(f"./{path}" if path.startswith(("-", ":")) else path)


def nearest(word: str, known: Iterable[str], *, cutoff: int = 60) -> str | None:
    # Imported here because a clean run never needs it, and start-up matters in a hook.
    from rapidfuzz import fuzz, process

    match = process.extractOne(
        word, sorted(known), scorer=fuzz.ratio, processor=str.lower, score_cutoff=cutoff
    )
    return match[0] if match else None


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    near = nearest(word, known)
    return f"did you mean `{near}`?" if near else None


def duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.{2 if seconds < 1 else 1 if seconds < 10 else 0}f}".removesuffix(".0") + " s"
    if seconds >= 2 * _UNITS["d"]:
        return count(round(seconds / _UNITS["d"]), "day")
    minutes, rest = divmod(round(seconds), 60)
    parts = zip((*divmod(minutes, 60), rest if minutes < 60 else 0), ("h", "min", "s"), strict=True)
    return " ".join(f"{number} {unit}" for number, unit in parts if number)


def parse_duration(text: str) -> float | None:
    """Seconds. A bare number is seconds, as it is for `timeout`."""
    number = r"\d{1,6}(?:\.\d{1,6})?"
    if re.fullmatch(number, text):
        return float(text)
    part = rf"({number}) ?({'|'.join(_UNITS)}) ?"
    if not re.fullmatch(f"(?:{part}){{1,4}}", text):
        return None
    return sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(part, text))


def interruption(number: int) -> str:
    import signal

    return "its output was closed" if number == signal.SIGPIPE else f"got {signal.Signals(number).name}"


@cache
def wildcards(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """Only `*` is special, since test ids and addresses hold brackets."""
    from fnmatch import translate

    return re.compile("|".join(translate(re.sub(r"[\[?]", r"[\g<0>]", it)) for it in patterns))
