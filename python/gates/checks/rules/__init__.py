"""`gates rules`: each of the project's own rules points at something that really enforces it."""

from gates.checks.gate import Gate
from gates.checks.rules import canary, entries, rules
from gates.checks.rules.inspection import inspect

GATE = Gate(
    name="rules",
    rules=rules.ALL,
    settings=entries.SETTINGS,
    inspect=inspect,
    canary=canary.in_memory,
    selftests={
        "a pointer to what is gone or switched off is reported, and its sound twin is not": canary.on_disk
    },
)
