"""`gates selftest`."""

from gates import report
from gates.checks.registry import GATES, load
from gates.runner import canary


def selftest() -> None:
    """Show that each gate reports what it must, and not its sound twin."""
    for name, pairs in {**{name: load(name).selftests for name in GATES}, "run": canary.SELFTESTS}.items():
        for description, pair in pairs.items():
            pair()
            report.write([f"{name}: ok: {description}"])
