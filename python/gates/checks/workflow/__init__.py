"""`gates run --check-workflow`: every step runs in CI, where its failure shows."""

from gates.checks.gate import Gate
from gates.checks.workflow import canary, rules
from gates.checks.workflow.inspection import inspect

GATE = Gate(
    name="workflow",
    rules=rules.ALL,
    settings={},
    inspect=inspect,
    canary=canary.in_memory,
    selftests={"a step that CI omits or lets fail is reported, and one that it runs is not": canary.on_disk},
)
