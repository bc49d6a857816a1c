"""Files that a gate could not parse: each is named, and never passed over in silence."""

from collections.abc import Iterator, Mapping

from gates.evidence.syntax import UnparsedError
from gates.outcome import Debt, Finding, Rule


def findings(rule: Rule, errors: Mapping[str, UnparsedError]) -> Iterator[Finding]:
    remedy = f"mend it, or list it under `exclude` in [{rule.id.partition('/')[0]}]"
    for path, error in errors.items():
        debt = Debt(rule.id, path, error.reason)
        yield Finding._about(rule, debt, f"this file was not checked: {error}", remedy, (error.line, 1, 0))
