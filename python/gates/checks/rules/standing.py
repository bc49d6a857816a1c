"""What following a pointer finds."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from gates.wording import did_you_mean


class State(StrEnum):
    RESOLVED = "resolved"
    UNRESOLVED = "unresolved"
    INERT = "inert"
    UNCHECKED = "unchecked"
    ASSERTED = "asserted"


class Standing(NamedTuple):
    state: State
    why: str = ""
    remedy: str = "correct the pointer, or remove it"


RESOLVED = Standing(State.RESOLVED)


def missing(why: str, name: str, known: Iterable[str]) -> Standing:
    standing = Standing(State.UNRESOLVED, why)
    return standing._replace(remedy=did_you_mean(name, known) or standing.remedy)


def untracked(path: str) -> Standing:
    return Standing(
        State.UNRESOLVED, f"{path} is not a tracked file", "correct the path, or `git add` the file"
    )


def inert(why: str) -> Standing:
    return Standing(State.INERT, why, "switch it on, or remove the pointer")


def unchecked(why: str) -> Standing:
    return Standing(State.UNCHECKED, why)


def best(standings: Iterable[Standing]) -> Standing | None:
    """Of several things with one name, one that works is enough."""
    return min(
        standings, key=lambda it: (State.RESOLVED, State.UNCHECKED, State.INERT).index(it.state), default=None
    )
