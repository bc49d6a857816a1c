"""What `gates forge` reports."""

from gates.outcome import Rule, Severity

UNPROTECTED = Rule(
    "forge/unprotected",
    Severity.ERROR,
    "GitHub does not enforce a protection that the config names.",
    "No active ruleset of the repository or its organisation, and no classic branch protection, has the setting "
    "for this branch. A ruleset that is disabled or only evaluated enforces nothing.",
)
BYPASSABLE = Rule(
    "forge/bypassable",
    Severity.WARNING,
    "A protection is enforced, but not on everyone.",
    "Everything that enforces the setting has a bypass list, or is classic protection that exempts administrators. "
    "`gates forge sync` never edits those. Empty the list on GitHub, or turn this rule off if it is intended.",
)
LABEL = Rule(
    "forge/label-drift",
    Severity.ERROR,
    "A label is missing on GitHub, or differs from the config.",
    "Names are matched in any letter case. Labels and fields that the config does not name are not compared.",
)
METADATA = Rule(
    "forge/metadata-drift",
    Severity.ERROR,
    "The description, the homepage or a topic differs from the config.",
    "Fields and topics that the config does not name are not compared.",
)
ALL = (UNPROTECTED, BYPASSABLE, LABEL, METADATA)
