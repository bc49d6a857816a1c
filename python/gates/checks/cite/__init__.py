"""`gates cite`: every `path:line` citation still points at what it pointed at."""

from gates.checks.cite import canary, rules
from gates.checks.cite.inspection import SETTINGS, inspect
from gates.checks.gate import Gate

GATE = Gate(
    name="cite",
    rules=rules.ALL,
    settings=SETTINGS,
    inspect=lambda workspace, scope: inspect(workspace, scope).outcome,
    canary=canary.in_memory,
    selftests={"a drifted citation is reported and repaired, and its sound twin is not": canary.on_disk},
)
