"""`gates forge`: GitHub enforces the protection, and has the labels and metadata, that the config names."""

from gates.checks.forge import canary, rules, wanted
from gates.checks.forge.inspection import inspect
from gates.checks.gate import Gate

GATE = Gate(
    name="forge",
    rules=rules.ALL,
    settings=wanted.SETTINGS,
    inspect=inspect,
    canary=canary.in_memory,
    selftests={"drift is reported until its writes are made, and they drop no live rule": canary.reconciled},
    # It uses the network.
    executes=True,
)
