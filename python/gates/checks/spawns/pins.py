"""`.gates/spawns`: how many unsupervised spawns each file may have, and why."""

from collections.abc import Mapping
from typing import NamedTuple

from gates.errors import GatesError
from gates.workspace import store
from gates.workspace.repo import Repo

PATH = ".gates/spawns"
FORMAT = store.Format(
    "gates-spawns", 1, 'restore it from git, or delete it and run `gates spawns --accept --reason "…"`'
)


class Pin(NamedTuple):
    spawns: int
    reason: str
    line: int = 1


def read(repo: Repo, view: str) -> dict[str, Pin]:
    data = repo.read(view, PATH)
    pins: dict[str, Pin] = {}
    for line, entry in [] if data is None else FORMAT.parse(data, PATH)[1]:
        path, spawns, reason = (entry.get(key) for key in ("path", "count", "reason"))
        if not isinstance(path, str) or not path or type(spawns) is not int or spawns < 1:
            raise FORMAT.damaged(PATH, line)
        if not isinstance(reason, str) or not reason.strip():
            raise GatesError(f'{PATH}:{line}: the pin of {path} has no "reason"; say why its spawns may stay')
        if path in pins and pins[path].spawns != spawns:
            raise GatesError(
                f"{PATH}:{line}: {path} has another count on line {pins[path].line}; keep one of the two"
            )
        pins[path] = Pin(spawns, reason, line)
    return pins


def write(repo: Repo, pins: Mapping[str, Pin]) -> None:
    entries = ({"path": path, "count": pin.spawns, "reason": pin.reason} for path, pin in pins.items())
    repo.write(PATH, FORMAT.render(entries))
