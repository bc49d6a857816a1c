"""`gates determinism`: a build gives the same bytes wherever, whenever and by whomever it is run."""

from gates.checks.determinism import builds, canary, rules
from gates.checks.determinism.inspection import inspect
from gates.checks.gate import Gate

GATE = Gate(
    name="determinism",
    rules=rules.ALL,
    settings=builds.SETTINGS,
    inspect=inspect,
    canary=canary.in_memory,
    selftests={
        "a build that records its umask is reported with that cause, and its twin is not": canary.on_disk
    },
    executes=True,
)
