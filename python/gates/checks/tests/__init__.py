"""`gates tests`: every test that exists was executed by some run."""

from gates.checks.gate import Gate
from gates.checks.tests import canary, rules
from gates.checks.tests.inspection import SETTINGS, inspect

GATE = Gate(
    name="tests",
    rules=rules.ALL,
    settings=SETTINGS,
    inspect=lambda workspace, _: inspect(workspace),
    canary=canary.in_memory,
    selftests={"a test that a real run skipped is reported, and one that it executed is not": canary.on_disk},
    executes=True,
)
