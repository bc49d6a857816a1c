"""The rules of `gates pins`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

UNLISTED = Rule(
    "pins/unlisted",
    Severity.ERROR,
    "A test is tagged as a pin, and .gates/pins does not list it.",
    "A pin is an important test that gates watches. Its entry says which code it tests, and which "
    "assertion is its negative control: the one that shows that the test can tell right from wrong. List "
    "it with `gates pins --accept FILE:LINE PATH::NAME`. The line is that of the control, and the name is "
    "that of a function, constant, variable, type or `Type.method`. The class or module can be left out "
    "where only one has that name.",
)
UNTAGGED = Rule(
    "pins/untagged",
    Severity.ERROR,
    "An entry of .gates/pins names a test that is gone, or has no tag.",
    "The tag tells whoever edits the test that it is a pin, and the entry keeps it from being deleted "
    "unnoticed. Restore the test or its tag. `gates pins --accept` follows a test that was renamed or "
    "moved, and drops the entry of any other.",
)
STRAY_TAG = Rule(
    "pins/stray-tag",
    Severity.ERROR,
    "A `gates: pin` tag is not attached to a test.",
    "The tag has no effect there. It must open a line of a comment or docstring, directly above a test or "
    "inside it. Tests are Python's `test*` functions and methods, Rust functions with `#[test]`, "
    "`#[tokio::test]` or the like, and Go's `TestX` and `FuzzX` functions. A test that a macro or a "
    "factory generates cannot be a pin, and neither can a method of a Go test suite.",
)
CONTROL_MOVED = Rule(
    "pins/control-moved",
    Severity.ERROR,
    "A pin's negative control has moved to another line of its test.",
    "The assertion is unchanged, so only the line number in .gates/pins is out of date. `gates pins "
    "--accept` repairs it. So does `gates cite --fix`, whatever [cite] includes or excludes.",
)
CONTROL_LOST = Rule(
    "pins/control-lost",
    Severity.ERROR,
    "A pin's negative control was changed or removed.",
    "The control is the assertion which shows that the test can tell right from wrong. It was rewritten, "
    "commented out, moved out of the test or deleted, or an identical line was added or removed. Read the "
    "test, then name its control with `gates pins --accept FILE:LINE`.",
)
SKIPPED = Rule(
    "pins/skipped",
    Severity.ERROR,
    "A pin may not run, or is allowed to fail.",
    "A pin that does not run protects nothing, so even a conditional skip is reported. Have it run "
    "everywhere, or remove its tag. In Python, gates sees skip and xfail marks or calls on the test, its "
    "class, its module or their `setUp`, and also `importorskip`, `__test__ = False`, a later test of the "
    "same name, and a file or class that pytest does not collect. In Rust it sees `#[ignore]`, also in "
    "`cfg_attr`, and a `cfg` that is always false. In Go it sees `Skip`, `Skipf` and `SkipNow`, also in a "
    "subtest, and `//go:build ignore`. A pin is also reported if [tests.exceptions] covers it, or if the "
    "recorded test runs skipped it and none executed it.",
)
UNKNOWN_SUBJECT = Rule(
    "pins/unknown-subject",
    Severity.ERROR,
    "The code that a pin tests is not defined in the file that .gates/pins names.",
    "gates then has nothing to put faults into. `gates cite --fix` follows a renamed file, unless its new "
    "path has a space. For a renamed definition, name it again: `gates pins --accept FILE:LINE "
    "PATH::NAME`.",
)
NO_MUTANT = Rule(
    "pins/no-mutant",
    Severity.ERROR,
    "No fault could be put into the code that a pin tests, so nothing was proved.",
    "A mutant is a copy of the code with one small fault. This code has none, or each fails to build or is "
    "allowed to survive. Name the function or constant that holds the logic, and not a wrapper or a "
    "declaration. Docstrings, annotations, capacities, logging, f-strings and the messages of errors are "
    "never mutated. Inside a Rust macro only literals, `==`, `!=`, `<=` and `>=` are.",
)
UNPARSED = Rule(
    "pins/unparsed",
    Severity.ERROR,
    "A file with a pin, a tag or pinned code could not be parsed.",
    "It has a syntax error or syntax newer than the parser, is too large or too deeply nested, or is missing "
    "from a partial clone. Mend it. A file that holds no pin can be listed under `exclude` in [pins].",
)
UNSOUND = Rule(
    "pins/unsound",
    Severity.ERROR,
    "A pin fails even without a fault, or does not use the code that gates changes.",
    "Running it on mutants would then prove nothing. It must pass by itself in a copy of the working tree. "
    "The copy has no .git, nothing from above the repository, and no ignored files except generated Rust "
    "and Go, lock files and _version.py. Python still imports ignored modules, such as a built extension, "
    "from your tree. When a pin passes on a mutant, gates runs it again with that file made unparsable, "
    "and if it passes even then, it does not use the file. A test that starts Python with -I, -E or -S can "
    "kill a mutant, but its pass is not trusted.",
)
SURVIVOR = Rule(
    "pins/survivor",
    Severity.ERROR,
    "A pin still passes when a fault is put into the code that it tests.",
    "A mutant is a version of the code with one small fault, and it survives if the pin still passes. Add "
    "an assertion that fails on it, or name a narrower piece of code. If no test could notice the change, "
    "allow it with `gates pins --accept ID --reason TEXT`. Of the pins that test the same code, some pin "
    "must fail on each mutant, and each pin must fail on some mutant. A crash counts as failing, and so "
    "does taking 20 seconds more than five times the usual time.",
)
UNUSED_ALLOWANCE = Rule(
    "pins/unused-allowance",
    Severity.WARNING,
    "An entry of .gates/equivalents allows a mutant that is gone, or no longer survives.",
    "Left there, it would hide that a pin has grown weaker. Delete its line; `gates pins --accept` does "
    "that if the mutant is gone.",
)
# Only `--prove` reports these.
OF_PROOF = (UNSOUND, SURVIVOR)
ALL = (
    *(UNLISTED, UNTAGGED, STRAY_TAG, CONTROL_MOVED, CONTROL_LOST, SKIPPED, UNKNOWN_SUBJECT, NO_MUTANT),
    *(UNPARSED, *OF_PROOF, UNUSED_ALLOWANCE),
)
