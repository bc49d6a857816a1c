"""`gates tests --accept`: pins today's counts, and notes which exceptions have run. It excuses no test."""

from collections.abc import Sequence
from pathlib import Path

from gates.checks.tests.inspection import Inspection
from gates.checks.tests.ledger import Ledger, Pin
from gates.errors import GatesError
from gates.wording import some
from gates.workspace import Workspace, store


def accept(workspace: Workspace, folders: Sequence[Path], reason: str | None) -> tuple[Ledger, bool]:
    """The ledger, and whether it changed."""
    inspection = Inspection(workspace, folders, needs_a_run=False)
    counts, old = inspection.account.counts, inspection.ledger
    if inspection.gaps.missing or not counts:
        raise GatesError(
            f"the counts cannot be pinned: {inspection.gaps.missing or 'no step with `tests` lists any'}"
        )
    pins, lowered = {}, []
    for unit in sorted({*counts, *old.pins}):
        pin, now = old.pins.get(unit, Pin(0)), counts.get(unit, 0)
        if now is not None and now < pin.tests:
            # A unit that is gone stays as 0 until the next time, so that the diff shows the reason.
            pins[unit] = Pin(now, reason)
            lowered.append(f"{unit[1]} from {pin.tests:,} to {now:,}")
        elif now or (now is None and pin.tests):
            pins[unit] = pin if now in (None, pin.tests) else Pin(now or 0)
    if lowered and not (reason or "").strip():
        raise GatesError(f"that would lower {some(lowered)}; say why with --reason")
    ledger = Ledger(pins, inspection.last_ran())
    if ledger != old:
        with store.locked(workspace.repo.state):
            ledger.write(workspace.repo)
    return ledger, ledger != old
