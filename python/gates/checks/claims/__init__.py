"""`gates claims`: the tests that declare an invariant, and what backs each."""

from functools import partial

from gates.checks import canaries, selection
from gates.checks.claims import canary, rules
from gates.checks.claims.inspection import inspect
from gates.checks.gate import Gate

_PAIRS = {
    "a claim with nothing behind it is reported, and a backed one is not": partial(
        canary.on_disk, replayed=False
    )
}
if canaries.has_pytest():
    _PAIRS["a weak claim survives its refutation, and a strong one fails"] = partial(
        canary.on_disk, replayed=True
    )

GATE = Gate(
    name="claims",
    rules=rules.ALL,
    settings=selection.SETTINGS,
    inspect=inspect,
    canary=canary.in_memory,
    selftests=_PAIRS,
)
