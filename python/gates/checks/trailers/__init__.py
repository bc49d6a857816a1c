"""`gates trailers`: the lines that our own commits must not carry, and those that they must."""

from gates.checks.gate import Gate
from gates.checks.trailers import canary, rules
from gates.checks.trailers.inspection import inspect
from gates.checks.trailers.terms import SETTINGS

GATE = Gate(
    name="trailers",
    rules=rules.ALL,
    settings=SETTINGS,
    inspect=inspect,
    canary=canary.in_memory,
    selftests={"our commit with a forbidden line is reported, and one that quotes it is not": canary.on_disk},
)
