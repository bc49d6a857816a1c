"""`gates pins`: each test that fixes a claim is listed, runs, and has its negative control."""

from gates.checks import selection
from gates.checks.gate import Gate
from gates.checks.pins import rules
from gates.outcome import Outcome, Verdict

GATE = Gate(
    name="pins",
    rules=rules.ALL,
    settings=selection.SETTINGS,
    inspect=lambda *_: Outcome("pins", Verdict.SKIPPED, "this gate is not built yet", 0, {}, []),
    canary=lambda _: None,
    selftests={},
)
