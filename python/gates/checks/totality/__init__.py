"""`gates totality`: a test that enumerates a domain loops the registry, and not a copy of it."""

from gates.checks import selection
from gates.checks.gate import Gate
from gates.checks.totality import canary, commit_rules, rules
from gates.checks.totality.inspection import inspect

GATE = Gate(
    name="totality",
    rules=(*rules.ALL, *commit_rules.RULES),
    settings=selection.SETTINGS,
    inspect=inspect,
    canary=canary.in_memory,
    selftests={"a partial copy in each language is reported, and a whole one is not": canary.on_disk},
)
