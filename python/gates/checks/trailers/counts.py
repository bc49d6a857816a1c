"""`.gates/trailers`: how many commits of each exempt kind break the terms, and why that is accepted."""

from collections.abc import Mapping
from typing import NamedTuple

from gates.checks.trailers.history import BELOW_BASELINE, FOREIGN
from gates.errors import GatesError
from gates.workspace import store
from gates.workspace.repo import Repo

PATH = ".gates/trailers"
FORMAT = store.Format(
    "gates-trailers", 1, 'restore it from git, or delete it and run `gates trailers --accept --reason "…"`'
)


class Pin(NamedTuple):
    commits: int = 0
    reason: str = ""
    line: int = 1


def read(repo: Repo, view: str) -> dict[str, Pin]:
    data, pins = repo.read(view, PATH), dict[str, Pin]()
    for line, entry in [] if data is None else FORMAT.parse(data, PATH)[1]:
        match entry:
            case {"exempt": kind, "count": int(commits), "reason": str(reason)} if (
                kind in (FOREIGN, BELOW_BASELINE) and reason.strip()
            ):
                # After a merge that kept both sides, the recount decides.
                pins[kind] = max(Pin(commits, reason, line), pins.get(kind, Pin()))
            case _:
                raise FORMAT.damaged(PATH, line)
    return pins


def write(repo: Repo, old: Mapping[str, Pin], counts: Mapping[str, int], reason: str | None) -> bool:
    """Tells whether anything changed."""
    entries = []
    for kind, commits in counts.items():
        pin = old.get(kind, Pin())
        if commits > pin.commits and not (reason or "").strip():
            raise GatesError(
                f"the {kind} count would grow from {pin.commits:,} to {commits:,}; say why with --reason"
            )
        if commits:
            entries.append(
                {"exempt": kind, "count": commits, "reason": reason if commits > pin.commits else pin.reason}
            )
    has_changed = any(commits != old.get(kind, Pin()).commits for kind, commits in counts.items())
    if has_changed:
        repo.write(PATH, FORMAT.render(entries))
    return has_changed
