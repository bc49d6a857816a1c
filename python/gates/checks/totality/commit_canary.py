"""Changes that must be reported, beside a twin that must not."""

from gates.checks import canaries
from gates.checks.totality import commit_rules as rules
from gates.checks.totality.commit_findings import Change
from gates.checks.totality.commit_lineage import trace
from gates.evidence.registries import survey_sources

_BEFORE = b'CODES = {"a": 1, "b": 2, "c": 3}'
_AFTER = {
    b'MOVED = {"c": 3, "b": 2, "a": 1}': set(),
    b'MOVED = {"a": 2, "b": 1, "d": 4}': {rules.GREW.id, rules.SHRANK.id, rules.SWAPPED.id},
}


def canary() -> None:
    before = survey_sources([("codes.py", _BEFORE)]).registries
    for source, expected in _AFTER.items():
        lineage = trace(before, survey_sources([("codes.py", source)]).registries)
        if wrong := {it.rule for it in Change(lineage, (), tuple).findings()} ^ expected:
            raise canaries.failure("totality", f"it was wrong about {sorted(wrong)}")
