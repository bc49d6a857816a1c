"""A repository that has drifted in every way, and a twin that has not."""

from gates.checks import canaries
from gates.checks.forge import inspection, rules, wanted
from gates.checks.forge.live import Live
from gates.evidence.forge import protection
from gates.evidence.forge.protection import Protection, Source
from gates.evidence.forge.reading import Json
from gates.outcome import Outcome, Verdict
from gates.workspace import Workspace
from gates.workspace.config import Config

_TABLE = {
    "repository": "o/r",
    "description": "d",
    "labels": {"bug": {}},
    "protection": {"no_deletion": True, "required_reviews": 2},
}
_CONFIG = Config(tables={"forge": _TABLE})


def in_memory(_workspace: Workspace) -> None:
    drifted = _judge(_live(_ruleset(1, ["Team"]), is_tidy=False))
    if {it.rule for it in drifted.findings} != {it.id for it in rules.ALL}:
        raise canaries.failure("forge", "it missed drift")
    _expect_clean(_ruleset(3, []))
    if _judge(_live(_ruleset(3, None))).verdict is not Verdict.SKIPPED:
        raise canaries.failure("forge", "it took a hidden bypass list for an empty one")


def reconciled() -> None:
    from gates.checks.forge import sync

    before = {**_ruleset(1, []), "id": 1}
    before["rules"].append({"type": "update"})
    writes = sync.plan(wanted.read(_CONFIG), _live(before), before)
    if len(writes) != 1 or {"type": "update"} not in writes[0].body["rules"]:
        raise canaries.failure("forge", "it planned no write, or one that drops a rule")
    _expect_clean(writes[0].body)


def _expect_clean(ruleset: Json) -> None:
    outcome = _judge(_live(ruleset))
    if outcome.findings or outcome.verdict is not Verdict.PASSED:
        raise canaries.failure("forge", "it did not pass a repository that is as configured")


def _ruleset(approvals: int, actors: list[str] | None) -> Json:
    reviews = {"type": "pull_request", "parameters": {protection.APPROVALS: approvals}}
    bypass = {} if actors is None else {"bypass_actors": [{"actor_type": it} for it in actors]}
    return {"rules": [{"type": "deletion"}, reviews], **bypass}


def _live(ruleset: Json, *, is_tidy: bool = True) -> Live:
    source = Source("canary", frozenset(protection.of_rules(ruleset["rules"])), protection.bypass_of(ruleset))
    labels = {"bug": {"name": "bug", "color": "ffffff"}} if is_tidy else {}
    return Live({"description": "d" if is_tidy else None}, {"main": Protection([source])}, labels, ())


def _judge(found: Live) -> Outcome:
    return inspection.judge(_CONFIG, wanted.read(_CONFIG), found)
