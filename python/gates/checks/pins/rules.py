"""The rules of `gates pins`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

UNLISTED = Rule(
    "pins/unlisted",
    Severity.ERROR,
    "A test is tagged as a pin, and .gates/pins does not list it.",
    "Without an entry it has no subject to mutate and no control to watch. `gates pins --accept FILE:LINE "
    "PATH::NAME` lists it: the line is its negative control, and the name is the code that it pins.",
)
UNTAGGED = Rule(
    "pins/untagged",
    Severity.ERROR,
    "An entry of .gates/pins names a test that is gone, or has no tag.",
    "Whoever edits a pin must see that it is one, and a pin must not vanish unseen. Restore the test or its "
    "tag. `gates pins --accept` follows a test that was renamed or moved, and drops the entry of any other.",
)
STRAY_TAG = Rule(
    "pins/stray-tag",
    Severity.ERROR,
    "A pin's tag belongs to no test.",
    "It promises what nothing checks. Put it directly above a test function, or inside one. A test that a "
    "macro or a factory generates cannot be a pin.",
)
CONTROL_MOVED = Rule(
    "pins/control-moved",
    Severity.ERROR,
    "A pin's negative control is on another line than its entry cites.",
    "The entry holds a hash of the line, which is still in the test. `gates cite --fix` repairs the number, "
    "and so does `gates pins --accept`, which needs no history.",
)
CONTROL_LOST = Rule(
    "pins/control-lost",
    Severity.ERROR,
    "A pin's negative control is no longer in its test.",
    "The control is the assertion that shows the test can tell right from wrong. It was rewritten, commented "
    "out, moved elsewhere or deleted, or an equal line came or went. Read the test, then name its control with "
    "`gates pins --accept FILE:LINE`.",
)
SKIPPED = Rule(
    "pins/skipped",
    Severity.ERROR,
    "A pin is not collected, or is skipped, ignored, expected to fail, or excepted.",
    "A pin that no step runs holds nothing, however sound its control is. That goes for a skip under a "
    "condition too. Have it run everywhere, or stop calling it a pin.",
)
UNKNOWN_SUBJECT = Rule(
    "pins/unknown-subject",
    Severity.ERROR,
    "A pin's subject is not defined in the file that its entry names.",
    "There is nothing to mutate. `gates cite --fix` follows a renamed file. For a renamed definition, give the "
    "subjects anew: `gates pins --accept FILE:LINE PATH::NAME`.",
)
NO_MUTANT = Rule(
    "pins/no-mutant",
    Severity.ERROR,
    "A pin's subject has no mutant that builds and lets the pin run.",
    "A pin that met no fault has proved nothing. Name the function or constant that holds the logic, and not "
    "a wrapper or a declaration.",
)
UNPARSED = Rule(
    "pins/unparsed",
    Severity.ERROR,
    "A file with a pin, a tag or a subject could not be read as code.",
    "It has a syntax error or syntax newer than the parser, is too large or too deeply nested, or is missing "
    "from a partial clone. Mend it. A file that holds no pin can be listed under `exclude` in [pins].",
)
UNSOUND = Rule(
    "pins/unsound",
    Severity.ERROR,
    "A pin does not pass on unmutated code, or would not see a mutant.",
    "Its failure on a mutant would show nothing. It must pass by itself, in a copy of the working tree.",
)
SURVIVOR = Rule(
    "pins/survivor",
    Severity.ERROR,
    "The pins of a subject still pass when it is broken.",
    "Each mutant must make one of them fail, and each pin must fail on one. "
    "Add the assertion that tells the mutant from the original, or name a narrower subject. If no test could "
    "tell them apart, `gates pins --accept ID --reason TEXT` allows the mutant.",
)
UNUSED_ALLOWANCE = Rule(
    "pins/unused-allowance",
    Severity.WARNING,
    "An entry of .gates/equivalents allows nothing.",
    "Its mutant is gone, or no longer survives. Left there, it would excuse a pin that grew weaker. Delete "
    "its line; `gates pins --accept` does that if the mutant is gone.",
)
# Only `--prove` reports these.
OF_PROOF = (UNSOUND, SURVIVOR)
ALL = (
    *(UNLISTED, UNTAGGED, STRAY_TAG, CONTROL_MOVED, CONTROL_LOST, SKIPPED, UNKNOWN_SUBJECT, NO_MUTANT),
    *(UNPARSED, *OF_PROOF, UNUSED_ALLOWANCE),
)
