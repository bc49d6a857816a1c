"""Tells a time stamp from a long id."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_YEAR, _MM, _DD, _HH = r"(?:19|20)\d\d", "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])", r"(?:[01]\d|2[0-3])"
_WRITTEN = re.compile(
    "|".join(
        (
            rf"(?<!\d){_YEAR}[-/]{_MM}[-/]{_DD}[T _]{_HH}[:-][0-5]\d(?:[:-]\d\d)?",
            rf"(?<![^\W_]){_YEAR}{_MM}{_DD}T{_HH}[0-5]\d(?:\d\d)?",
            # A date alone, but not as a part of a file's name or a version.
            rf"(?<![\w/.@-]){_YEAR}[-/]{_MM}[-/]{_DD}(?![\w/-]|\.\w)",
            rf"\b(?:\d\d? {_MONTH}|{_MONTH} +\d\d?,?) {_YEAR}\b",
            rf"\b{_MONTH} +\d\d? {_HH}:\d\d:\d\d",
            rf"(?<![\w:]){_HH}:[0-5]\d:[0-5]\d(?![\w:])",
        )
    )
)
_NUMBER = re.compile(r"(?<![^\W_])(?<!\d\.)[0-9]{8,19}(?![^\W_])")
_TIME_KEY = re.compile(
    r"(?:(?i:time|(?<![a-z])date|stamp|epoch|created|modified|updated|generated|built|[_-]at|\bts)|[a-z](?:At|Date))"
    r"""(?:[_-]?(?i:[mun]?s|utc|unix))?["']?\s*[:=]\s*["']?$"""
)
_PACKED = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_NEAR_SECONDS = 2 * 86400
_YEAR_2100 = 4102444800


def first_in(line: str, moments: Sequence[float]) -> str | None:
    """`moments` are those that the build could know: the clock, the times of its files and of the commit."""
    if written := _WRITTEN.search(line):
        return written[0]
    for number in _NUMBER.finditer(line):
        if (moment := _as_moment(number[0])) is not None:
            is_near = any(abs(moment - it) < _NEAR_SECONDS for it in moments)
            if is_near or _TIME_KEY.search(line[max(number.start() - 60, 0) : number.start()]):
                return number[0]
    return None


def _as_moment(digits: str) -> float | None:
    if len(digits) in _PACKED:
        try:
            seconds = datetime.strptime(digits, _PACKED[len(digits)]).replace(tzinfo=UTC).timestamp()
        except ValueError:
            return None
    else:
        # Seconds, or thousandths of them down to nanoseconds.
        seconds = int(digits[:10]) if len(digits) % 3 == 1 else -1
    return seconds if 0 <= seconds < _YEAR_2100 else None
