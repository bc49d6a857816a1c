"""The rules of `gates tests`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

NEVER_RUN = Rule(
    "tests/never-run",
    Severity.ERROR,
    "A test exists, and no run executed it.",
    "It was skipped, ignored or deselected, or no step selects it. Let one step run everything and name "
    "nothing, since a list of names loses the next new file. If no automatic step can run it, declare it "
    "under [tests.exceptions] with who runs it and where.",
)
COUNT_DROPPED = Rule(
    "tests/count-dropped",
    Severity.ERROR,
    "A unit has fewer tests than were pinned.",
    "A deleted test leaves both the listing and the manifests, so only a count can miss it. If it was "
    "meant to go, or has moved, `gates tests --accept --reason TEXT` lowers the count.",
)
STALE_EXCEPTION = Rule(
    "tests/stale-exception",
    Severity.ERROR,
    "The tests of an exception have not been executed for too long.",
    "An exception says that somebody runs its tests, and only a run renews it. The finding has the "
    "command; `gates tests --accept` then notes the run in .gates/tests, for every other machine.",
)
UNUSED_EXEMPTION = Rule(
    "tests/unused-exemption",
    Severity.WARNING,
    "An exception or an `exclude` pattern spares no test.",
    "Its tests are gone, or a step runs them now. Left in place, it would excuse the next test that "
    "happens to match. Remove it.",
)
ALL = (NEVER_RUN, COUNT_DROPPED, STALE_EXCEPTION, UNUSED_EXEMPTION)
