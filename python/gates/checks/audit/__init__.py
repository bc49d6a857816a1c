"""`gates audit`: what `gates adopt` set up is still there, and still fits the project."""

from gates.checks.audit import canary, rules
from gates.checks.audit.inspection import inspect
from gates.checks.gate import Gate

GATE = Gate(
    name="audit",
    rules=rules.ALL,
    settings={},
    inspect=inspect,
    canary=canary.in_memory,
    selftests={"a drifted adoption is reported, and its sound twin is not": canary.on_disk},
)
