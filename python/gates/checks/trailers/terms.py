"""`[trailers]` in the config, and what it says of one message."""

import re
import warnings
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Self

from gates.wording import wildcards
from gates.workspace import schema
from gates.workspace.config import Config

_PATTERNS = schema.list_of(schema.TEXT, 'a list of patterns, such as ["Reviewed-on:"]')
SETTINGS = {
    "forbid": _PATTERNS,
    "require": _PATTERNS,
    "ours": schema.list_of(
        schema.matching("an address", r"[^\s<>]+"),
        'a list of addresses, such as ["*@example.com"]',
        at_least=1,
    ),
    "baseline": schema.TEXT,
}


class Breach(NamedTuple):
    pattern: str
    # The forbidden line and its number; None if a required one is missing.
    line: tuple[int, str] | None


class Terms(NamedTuple):
    forbid: Mapping[str, re.Pattern[str]]
    require: Mapping[str, re.Pattern[str]]
    ours: re.Pattern[str]

    @classmethod
    def of(cls, config: Config) -> Self:
        table = config.table("trailers")
        forbid, require = (
            {it: _compiled(it, key, config) for it in table.get(key, ())} for key in ("forbid", "require")
        )
        return cls(forbid, require, wildcards([it.lower() for it in table.get("ours", ["*"])]))

    def is_ours(self, address: str) -> bool:
        return bool(self.ours.fullmatch(address.lower()))

    def breaches(self, message: str, *, needs_required: bool) -> Iterator[Breach]:
        lines = message.replace("\r\n", "\n").split("\n")
        for written, pattern in self.forbid.items():
            if line := next(filter(pattern.match, lines), None):
                yield Breach(written, (lines.index(line) + 1, line))
        for written, pattern in self.require.items():
            if needs_required and not any(map(pattern.match, lines)):
                yield Breach(written, None)


def _compiled(written: str, key: str, config: Config) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(written)
            # The text itself matches too, so that a pasted line with brackets in it is not missed.
            pattern = re.compile(f"(?:{written.removeprefix('(?i)')})|{re.escape(written)}", re.IGNORECASE)
    except (re.error, RecursionError, OverflowError) as error:
        raise config.fault(
            f"`{written}` is no regular expression: {error}; escape what is meant as text", "trailers", key
        ) from None
    if pattern.match(""):
        raise config.fault(f"`{written}` matches every line; make it stricter", "trailers", key)
    return pattern
