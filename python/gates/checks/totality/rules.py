"""The rules of `gates totality` that need no history, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

SAMPLED = Rule(
    "totality/sampled-domain",
    Severity.WARNING,
    "A test loops a hand-written copy of a registry, and the copy lacks members.",
    "The test looks complete, and stays green whatever happens to the members that it leaves out. Loop the "
    "registry itself. If the test is meant for these members only, put `totality: partial — why` in a comment "
    "above it or in its docstring.",
)
NO_FLOOR = Rule(
    "totality/no-floor",
    Severity.WARNING,
    "A test loops a registry, and nothing asserts that the registry has members.",
    "A loop over nothing passes. Assert the registry's size or one of its members in the same file, or give it a "
    "ratchet.",
)
STALE_ACK = Rule(
    "totality/stale-ack",
    Severity.WARNING,
    "A test is marked `totality: partial`, and leaves no member out.",
    "The marker would hide the next member that the test misses. Remove it.",
)
RATCHET_BROKEN = Rule(
    "totality/ratchet-broken",
    Severity.ERROR,
    "A registry lacks a member that its ratchet lists.",
    "A test marked `totality: ratchet — why` lists members that must stay. Put the member back, or take it out of "
    "the ratchet once nothing depends on it.",
)
UNRATCHETED = Rule(
    "totality/unratcheted",
    Severity.WARNING,
    "Tests loop a registry, and no ratchet lists its members.",
    "When a member is removed or replaced, a loop over the registry stays green. Write a test that lists the "
    "members by hand and asserts that the registry has each, and mark it `totality: ratchet — why`.",
)
BAD_MARKER = Rule(
    "totality/bad-marker",
    Severity.WARNING,
    "A `totality:` marker has no reason, is misspelled, or has nothing to act on.",
    "Write `totality: partial — why` or `totality: ratchet — why` directly above a test, inside it, or in its "
    "docstring. A ratchet must list constants, and name a registry that is written out in the source.",
)
UNPARSED = Rule(
    "totality/unparsed",
    Severity.WARNING,
    "A file could not be read as code.",
    "It has a syntax error or syntax newer than the parser, is too large or too deeply nested, or is missing from "
    "a partial clone. It is counted as unchecked. Mend it, or list it under `exclude` in [totality].",
)
ALL = (SAMPLED, NO_FLOOR, STALE_ACK, RATCHET_BROKEN, UNRATCHETED, BAD_MARKER, UNPARSED)
