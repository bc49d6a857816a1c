"""The rules of `gates claims`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

UNREFUTED = Rule(
    "claims/unrefuted",
    Severity.WARNING,
    "An `invariant:` test records no edit that makes it fail.",
    "A test that cannot fail passes just as a good one does. Break the code that the test is about, see "
    "the test fail, and write that edit under the `invariant:` line, in this form: refuted: in FILE "
    "replace `OLD` with `NEW`. `gates claims --replay` can then repeat it. Prose after `refuted:` is "
    "accepted too, and counted as unchecked.",
)
LITERAL = Rule(
    "claims/literal",
    Severity.WARNING,
    "An `invariant:` test loops over a hand-written copy of an enum or table.",
    "The test will not cover the next member that is added. Loop over the enum or table itself. If the "
    "list is there to keep members from being removed, mark the test `totality: ratchet — why`. If it "
    "leaves some out on purpose, mark it `totality: partial — why`.",
)
UNANCHORED = Rule(
    "claims/unanchored",
    Severity.OFF,
    "No `invariant:` test loops over this enum or table, and no ratchet test lists it.",
    "Most enums and tables need neither, so they are only counted, and listed in JSON. To have them "
    'reported, put "claims/unanchored" = "warning" under [severity].',
)
BAD_REFUTATION = Rule(
    "claims/bad-refutation",
    Severity.ERROR,
    "A `refuted:` edit cannot be applied to today's code.",
    "The form is: refuted: in FILE replace `OLD` with `NEW`. It may also end `with nothing`. FILE is a "
    "tracked UTF-8 file, spelled from the repository's root, and in backticks if it has a space. OLD must "
    "occur there exactly once, not counting the test itself or the text of any claim. White space in OLD "
    "matches any white space, so it may wrap, and may match several lines. NEW is one line, and must "
    "differ from OLD. Both are taken as typed, with no escapes. Put a text that holds a backtick between "
    "double backticks.",
)
SURVIVED = Rule(
    "claims/survived",
    Severity.ERROR,
    "An `invariant:` test still passes with its `refuted:` edit applied.",
    "Either the test does not check what it claims, or the edit does not break the claim. Found by --replay.",
)
TOO_BROAD = Rule(
    "claims/too-broad",
    Severity.ERROR,
    "A `refuted:` edit makes every other test of the file fail too.",
    "An edit that breaks everything says nothing about one claim. Choose one that breaks only what is "
    "claimed. If the file has no other passing test, this cannot be checked, and is counted as "
    "`no-neighbour`. Found by --replay.",
)
UNSOUND = Rule(
    "claims/unsound",
    Severity.ERROR,
    "Replaying a `refuted:` edit proved nothing, since the test did not run on it.",
    "The edited code does not build or import, or the test was skipped, does not pass unedited, or does not use "
    "the edited file. Found by --replay.",
)
REPLAYED = (SURVIVED, TOO_BROAD, UNSOUND)
ALL = (UNREFUTED, LITERAL, UNANCHORED, BAD_REFUTATION, *REPLAYED)
