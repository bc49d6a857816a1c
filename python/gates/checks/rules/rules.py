"""The rules of `gates rules`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

UNRESOLVED = Rule(
    "rules/unresolved",
    Severity.ERROR,
    "A rule points at a test, hook, target, job, step or gate that does not exist.",
    "The registry says that the rule is enforced, and what enforced it was renamed or removed. Only tracked files "
    "count. Correct the pointer, or remove it and give the rule the class that is true of it.",
)
INERT = Rule(
    "rules/inert",
    Severity.ERROR,
    "A rule points at something that exists, but does not run or cannot fail.",
    "A skipped test, a manual hook, a job with `if: false` or `continue-on-error`, and a setting that the forge has "
    "off all enforce nothing. Switch it on, or remove the pointer.",
)
UNFIT_CLASS = Rule(
    "rules/unfit-class",
    Severity.ERROR,
    "A rule's class claims a kind of enforcement that none of its pointers gives.",
    "`hook` needs a `hook:` pointer, `review-gate` needs `forge:required_reviews`, and `ci-gate` any other pointer. "
    "A rule that nothing enforces is `guidance`, or `staged` if that is planned.",
)
ALL = (UNRESOLVED, INERT, UNFIT_CLASS)
