"""`gates vulns`: every known vulnerability of a dependency is gone, or has a reviewed OpenVEX statement."""

from gates.checks.gate import Gate
from gates.checks.vulns import canary, rules
from gates.checks.vulns.inspection import inspect
from gates.checks.vulns.scanners import SCANNERS
from gates.workspace.schema import INSIDE, list_of, one_of

_SCANNER = one_of(*SCANNERS)

GATE = Gate(
    name="vulns",
    rules=rules.ALL,
    settings={"scanners": list_of(_SCANNER, f"a list of {_SCANNER.expected}", at_least=1), "vex": INSIDE},
    inspect=inspect,
    canary=canary.in_memory,
    selftests={"a scanner's advisory is reported until a reviewed statement covers it": canary.on_disk},
    executes=True,
)
