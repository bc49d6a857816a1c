"""The rules of `gates vulns`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

MAX_AGE_DAYS = 90

CALLED = Rule(
    "vulns/called",
    Severity.ERROR,
    "The code calls a vulnerable symbol.",
    "No statement covers a call. Update the dependency, or stop calling the symbol.",
)
UNREVIEWED = Rule(
    "vulns/unreviewed",
    Severity.ERROR,
    "A dependency has a known vulnerability, and no statement is about it.",
    "Update the dependency. If the vulnerability cannot affect this project, add a `not_affected` statement "
    "with a justification to the OpenVEX document, by default .gates/openvex.json.",
)
UNFIT = Rule(
    "vulns/unfit-statement",
    Severity.ERROR,
    "The latest statement about a vulnerability does not excuse it.",
    "Its status is not `not_affected`, it has no justification or one that the scan contradicts, or it is "
    "dated in the future. Of statements in no clear order, each must fit. Update the dependency, or correct "
    "the statement.",
)
EXPIRED = Rule(
    "vulns/expired-statement",
    Severity.ERROR,
    f"The statement that would excuse a vulnerability was last reviewed over {MAX_AGE_DAYS} days ago.",
    "The code may have begun to use what it did not use then. Check that the statement still holds, and set "
    "its own `last_updated`. The document's `last_updated` renews nothing, since any edit moves it.",
)
INFORMATIONAL = Rule(
    "vulns/informational",
    Severity.WARNING,
    "A dependency has an advisory that is no vulnerability, such as being unmaintained or unsound.",
    "Replace the dependency, or cover the advisory with a statement, as for a vulnerability.",
)
UNUSED = Rule(
    "vulns/unused-statement",
    Severity.WARNING,
    "A `not_affected` statement is about nothing that the scanners report.",
    "It would excuse the vulnerability if that came back. Remove it. A statement that may be about a project "
    "which this run did not scan is counted as unchecked instead.",
)
ALL = (CALLED, UNREVIEWED, UNFIT, EXPIRED, INFORMATIONAL, UNUSED)
