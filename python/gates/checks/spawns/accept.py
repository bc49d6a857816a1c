"""`gates spawns --accept`: sets pins to the counts of today."""

from typing import NamedTuple

from gates.checks.gate import Scope
from gates.checks.spawns import canary, pins
from gates.checks.spawns.census import survey
from gates.errors import GatesError
from gates.wording import some
from gates.workspace import Workspace, store


class Accepted(NamedTuple):
    # Each file whose pin changed, with its old and new count.
    changes: list[tuple[str, int, int]]
    unparsed: list[str]


def accept(workspace: Workspace, scope: Scope, reason: str | None) -> Accepted:
    """Only a count that grows takes the reason; the others keep theirs."""
    if reason is not None and not reason.strip():
        raise GatesError("the reason is empty; say why these spawns may stay unsupervised")
    canary.in_memory(workspace)
    with store.locked(workspace.repo.state):
        census, _ = survey(workspace, scope)
        paths = sorted({*census.sites, *census.pins}.difference(census.unparsed))
        counts = [(path, census.pinned(path), len(census.unsupervised(path))) for path in paths]
        changes = [(path, old, new) for path, old, new in counts if old != new]
        if reason is None and (grown := [path for path, old, new in changes if new > old]):
            raise GatesError(
                f'the count would grow in {some(grown)}; say why with --reason "…", or name other paths'
            )
        stored = pins.read(workspace.repo, scope.view)
        for path, old, new in changes:
            stored[path] = pins.Pin(new, reason if reason and new > old else stored[path].reason)
        if changes:
            pins.write(workspace.repo, {path: pin for path, pin in stored.items() if pin.spawns})
    return Accepted(changes, sorted(census.unparsed))
