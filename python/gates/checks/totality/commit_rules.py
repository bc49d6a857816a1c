"""The rules of the commit gate, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

_OVERRIDE = "A line `no-invariant: why` in a commit message of the change overrides this."

GREW = Rule(
    "totality/unguarded-growth",
    Severity.ERROR,
    "A registry gained a member, and no `invariant:` test loops it.",
    "Tests that list members by hand stay green while nothing handles the new one. Write a test that loops the "
    f"registry itself, and open its docstring or comment with `invariant:`. {_OVERRIDE}",
)
SHRANK = Rule(
    "totality/unguarded-loss",
    Severity.ERROR,
    "A registry lost a member, and no ratchet that this change left alone vouches for the rest.",
    "A loop over the registry just gets shorter. A ratchet lists the members that must stay, but one that is edited "
    "along with the registry guards nothing. To remove a member on purpose, take it out of the ratchet in one "
    f"change and out of the registry in a later one, or do both at once and give the reason. {_OVERRIDE}",
)
RENAMED = Rule(
    "totality/renamed-member",
    Severity.ERROR,
    "A member was renamed in a registry and in its ratchet together.",
    "A global replace keeps the ratchet green, while stored data and callers still use the old name. Keep the old "
    f"name beside the new one. {_OVERRIDE}",
)
SWAPPED = Rule(
    "totality/swapped-values",
    Severity.ERROR,
    "A member of a registry now has the value that another one had.",
    "Every key, count and ratchet holds, but whatever was stored under the old values changes its meaning. Where "
    "the order gives the value, as with `iota`, `auto()` or implicit discriminants, add members at the end or "
    f"write the numbers out. {_OVERRIDE}",
)
RULES = (GREW, SHRANK, RENAMED, SWAPPED)
