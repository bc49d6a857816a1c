"""The rules of `gates vulns`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

MAX_AGE_DAYS = 90

CALLED = Rule(
    "vulns/called",
    Severity.ERROR,
    "The code calls a vulnerable symbol.",
    "No OpenVEX statement can excuse a call. Update the dependency, or stop calling the symbol. Only "
    "govulncheck looks at calls.",
)
UNREVIEWED = Rule(
    "vulns/unreviewed",
    Severity.ERROR,
    "A dependency has a known vulnerability, and no OpenVEX statement is about it.",
    "Update the dependency. If the vulnerability cannot affect this project, add a `not_affected` "
    "statement with a justification to the OpenVEX document, by default .gates/openvex.json. It must share "
    "a name or alias with the advisory, or another statement must link the two. If it has `products`, one "
    "must match. The dependency and this project match by package URL, where no version means every "
    "version, and other packages of their ecosystem never do. Anything else, such as an image, matches if "
    "some statement lists the dependency in it. A product with `subcomponents` matches only if one of them "
    "is the dependency.",
)
UNFIT = Rule(
    "vulns/unfit-statement",
    Severity.ERROR,
    "The latest statement about a vulnerability does not excuse it.",
    "Its status is not `not_affected`, it is dated in the future, or its `justification` is missing or "
    "contradicts the scan. Update the dependency, or correct the statement. `component_not_present` is "
    "refused, unless govulncheck shows that no vulnerable package is imported. "
    "`vulnerable_code_not_present` is refused if it shows that one is. Each product, such as an image, has "
    "its own latest statement. If `timestamp` and `last_updated` put statements in different orders, each "
    "of them must excuse the vulnerability.",
)
EXPIRED = Rule(
    "vulns/expired-statement",
    Severity.ERROR,
    f"The statement that would excuse a vulnerability was last reviewed over {MAX_AGE_DAYS} days ago.",
    "The code may have begun to use what it did not use then. Check that the statement still holds, and "
    "set its own `last_updated`. That defaults to the statement's `timestamp`, and that to the document's. "
    "The document's `last_updated` renews nothing, since any edit moves it.",
)
INFORMATIONAL = Rule(
    "vulns/informational",
    Severity.WARNING,
    "A dependency has an advisory that is not a vulnerability, such as being unmaintained or unsound.",
    "Replace the dependency, or cover the advisory with a statement, as for a vulnerability.",
)
UNUSED = Rule(
    "vulns/unused-statement",
    Severity.WARNING,
    "A `not_affected` statement is about nothing that the scanners report.",
    "It would excuse the vulnerability if that came back. Remove it. It is reported only if this run "
    "scanned every tracked project of its ecosystem, which gates tells from its products or from an id "
    "such as GO-…. If the ecosystem is unknown, all projects must have been scanned. Otherwise it is "
    "counted as `statement-not-scanned`.",
)
ALL = (CALLED, UNREVIEWED, UNFIT, EXPIRED, INFORMATIONAL, UNUSED)
