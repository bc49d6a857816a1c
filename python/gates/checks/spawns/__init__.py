"""`gates spawns`: every long-lived process is tied to its parent, or is counted with a reason."""

from gates.checks import selection
from gates.checks.gate import Gate
from gates.checks.spawns import canary, rules
from gates.checks.spawns.inspection import inspect

GATE = Gate(
    name="spawns",
    rules=rules.ALL,
    settings=selection.SETTINGS,
    inspect=inspect,
    canary=canary.in_memory,
    selftests={
        "a bare spawn in each language is reported until it is pinned, and its sound twin is not": canary.on_disk
    },
)
