"""The rules of `gates totality`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

SAMPLED = Rule(
    "totality/sampled-domain",
    Severity.WARNING,
    "A test loops over a hand-written copy of an enum or table, and misses some members.",
    "The test looks complete, and stays green whatever happens to the members that it leaves out. Loop "
    "over the registry (the enum or table) itself. If the test is meant for these members only, put "
    "`totality: partial — why` in a comment above it or in its docstring. A list counts as a copy if the "
    "registry holds all its items, lies in code that the test imports or stands beside, and is covered to "
    "between two fifths and two thirds, depending on how clearly the test refers to it. A list is not "
    "reported if it equals another registry, or if other tests of the file name the missing members "
    "(`completed-nearby`). One that fits several registries equally is counted as `ambiguous-list`.",
)
NO_FLOOR = Rule(
    "totality/no-floor",
    Severity.WARNING,
    "A test loops over an enum or table, and would pass if that were empty.",
    "Assert its size or one of its members in the same file, or list its members in a test marked "
    "`totality: ratchet — why`.",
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
    "An enum or table lacks a member that a ratchet test says must stay.",
    "A test marked `totality: ratchet — why` lists members that must stay. Put the member back, or take it "
    "out of that test once nothing depends on it. A `no-invariant:` line does not excuse this. If code in "
    "the same file adds members at run time, a missing one is only counted, as `computed-registry`.",
)
UNRATCHETED = Rule(
    "totality/unratcheted",
    Severity.WARNING,
    "Tests loop over an enum or table, and none would notice that a member was removed.",
    "The loop would only get shorter. Write a test that lists the members by hand and asserts that each is "
    "there, and mark it `totality: ratchet — why`. In Python it may also assert that a set literal is `<= "
    'set(CODECS)`, that `list(CODECS) == […]` or that `"gzip" in CODECS`.',
)
BAD_MARKER = Rule(
    "totality/bad-marker",
    Severity.WARNING,
    "A `totality:` marker has no reason, is misspelled, or has nothing to act on.",
    "Write `totality: partial — why` or `totality: ratchet — why`, with any dash, directly above a test, "
    "inside it, or in its docstring. In Python it can also stand above a list or a `parametrize` that "
    "several tests share. A ratchet test must list constants, and name an enum or table that is written "
    "out in the source.",
)
# The rules of the commit gate, which compares two versions.
_OVERRIDE = "A line `no-invariant: why` in a commit message of the change overrides this."

GREW = Rule(
    "totality/unguarded-growth",
    Severity.ERROR,
    "An enum or table gained a member, and no `invariant:` test loops over it.",
    "Tests that list members by hand stay green even if nothing handles the new one. Write a test that "
    f"loops over the enum or table itself, and open its docstring or comment with `invariant:`. {_OVERRIDE}",
)
SHRANK = Rule(
    "totality/unguarded-loss",
    Severity.ERROR,
    "An enum or table lost a member, and no earlier ratchet test allows that.",
    "A test that loops over it just gets shorter. A test marked `totality: ratchet — why` lists the "
    "members that must stay, and lets the others go, but only if the same change leaves its list alone. So "
    "take the member out of that test in one change, and out of the table in a later one. Members that "
    "move out of a table are lost, unless the whole table is renamed, moved, split or merged. Deleting a "
    f"whole table is a loss if a test looped over it or listed it. {_OVERRIDE}",
)
RENAMED = Rule(
    "totality/renamed-member",
    Severity.ERROR,
    "A member was renamed in an enum or table and in its ratchet test together.",
    "A global search and replace keeps the test green, while stored data and callers still use the old "
    f"name. Keep the old name beside the new one. {_OVERRIDE}",
)
SWAPPED = Rule(
    "totality/swapped-values",
    Severity.ERROR,
    "A member of an enum or table now has the value that another one had.",
    "All the names are still there, so tests pass, but whatever was stored under the old values changes "
    "its meaning. Where the order gives the value, as with `iota`, `auto()` or implicit discriminants, add "
    "members at the end or write the numbers out. Reordering a dict or a set is no change. A Rust enum "
    "with neither `#[repr]` nor a written number may gain or lose variants anywhere, as long as the others "
    f"keep their order. {_OVERRIDE}",
)

ALL = (SAMPLED, NO_FLOOR, STALE_ACK, RATCHET_BROKEN, UNRATCHETED, BAD_MARKER, GREW, SHRANK, RENAMED, SWAPPED)
