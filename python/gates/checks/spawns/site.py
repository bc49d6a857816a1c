"""A place that starts a process, and what becomes of that process."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from gates.outcome import Span

# `keep` and `clear` are the two values that set no signal.
_SETPRIV = re.compile(r"(?s)\bsetpriv\b.*--pdeathsig(?![\s=]+(?:keep|clear)\b)")
# libc's constant, and the wrappers of python-prctl, nix and rustix.
_DEATH_SIGNAL = re.compile(r"(?i)(pr_)?set_(pdeathsig|parent_process_death_signal)|set_death_signal")


class Fate(StrEnum):
    UNSUPERVISED = "unsupervised"
    SUPERVISED = "supervised"
    WAITED = "waited"
    # It is spelled like a spawn, but this file does not say what it is called on.
    UNRESOLVED = "unresolved"

    @classmethod
    def of(cls, *, is_supervised: bool, is_waited: bool) -> "Fate":
        return cls.SUPERVISED if is_supervised else cls.WAITED if is_waited else cls.UNSUPERVISED


class Site(NamedTuple):
    span: Span
    # The function that spawns, as in `subprocess.Popen`.
    callee: str
    # The call without its layout, which names it in the baseline.
    code: str
    fate: Fate


def runs_setpriv(strings: Iterable[str]) -> bool:
    return bool(_SETPRIV.search(" ".join(strings)))


def sets_death_signal(names: Iterable[str]) -> bool:
    return any(map(_DEATH_SIGNAL.fullmatch, names))
