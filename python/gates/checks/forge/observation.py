"""The live protection, as the `forge:` pointers of `gates rules` ask about it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from gates.checks.forge import drift, live, wanted
from gates.checks.forge.drift import State
from gates.checks.forge.inspection import BLIND
from gates.evidence.forge.protection import CHECKS, PLAIN_RULES, REVIEWS, Guarantee, Protection
from gates.evidence.forge.reading import Reader
from gates.outcome import Outcome, Verdict
from gates.workspace import Workspace


class Observation(NamedTuple):
    # A setting that could not be told is left out.
    settings: Mapping[str, bool]
    notes: Sequence[str]

    def qualify(self, outcome: Outcome) -> Outcome:
        """Once reading back was asked for, a pointer that stays asserted is missing evidence."""
        if not outcome.unchecked.get("not-read-back"):
            return outcome
        return replace(outcome, verdict=Verdict.SKIPPED, reason=BLIND, notes=[*self.notes, *outcome.notes])


def observe(workspace: Workspace, route: live.Route) -> Observation:
    asked = wanted.read(workspace.config)
    with live.client_for(workspace, asked, route) as client:
        reader = Reader(client, asked.repository)
        branches = live.protections(reader, asked, reader.metadata())
    settings = {}
    for setting in (*PLAIN_RULES, REVIEWS, CHECKS):
        answers = {_is_on(branch, it, setting) for branch, it in branches.items()}
        if False in answers or None not in answers:
            settings[setting] = False not in answers
    return Observation(settings, [why for it in branches.values() for why in it.unreadable])


def _is_on(branch: str, protection: Protection, setting: str) -> bool | None:
    enough: Iterable[Guarantee] = [Guarantee(setting, 1 if setting == REVIEWS else None)]
    if setting == CHECKS:
        enough = {
            it for source in protection.sources for it in source.guarantees if it.setting == CHECKS
        } or enough
    states = {drift.standing(branch, protection, it).state for it in enough}
    if states & {State.ENFORCED, State.BYPASSABLE}:
        return True
    return False if states == {State.MISSING} else None
