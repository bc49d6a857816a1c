"""The rules of `gates trailers`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

FORBIDDEN = Rule(
    "trailers/forbidden",
    Severity.ERROR,
    "A commit of ours has a line that `forbid` matches.",
    "Patterns match at column 0, where git and forges read trailers, in any paragraph and any letter case. "
    "To quote such a line, indent it. History that is published can be put below `baseline`.",
)
MISSING = Rule(
    "trailers/missing",
    Severity.ERROR,
    "A commit of ours lacks a line that `require` asks for.",
    "Each pattern must match some line at column 0. Merge commits need none, since forges write their messages.",
)
COUNT_CHANGED = Rule(
    "trailers/count-changed",
    Severity.ERROR,
    "The number of exempt commits is not the pinned one.",
    "Commits by others, and those at or below `baseline`, may break the rules. Uncounted, that would be an off "
    "switch for anyone who sets an address or moves the baseline. `gates trailers --accept --reason TEXT` pins "
    "both counts in .gates/trailers, where a reviewer sees them change.",
)
ALL = (FORBIDDEN, MISSING, COUNT_CHANGED)
