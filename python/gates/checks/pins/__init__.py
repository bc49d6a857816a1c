"""`gates pins`: each test that fixes a claim is listed, runs, and has its negative control."""

from functools import partial

from gates.checks import canaries, selection
from gates.checks.gate import Gate
from gates.checks.pins import canary, rules
from gates.checks.pins.inspection import inspect

_PAIRS = {"a tagged test is reported until it is listed": partial(canary.on_disk, prove=False)}
if canaries.has_pytest():
    _PAIRS["a weak pin lets a mutant live, and a strong one kills it"] = partial(canary.on_disk, prove=True)

GATE = Gate(
    name="pins",
    rules=rules.ALL,
    settings=selection.SETTINGS,
    inspect=inspect,
    canary=canary.in_memory,
    selftests=_PAIRS,
)
