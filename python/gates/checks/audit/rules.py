"""The rules of `gates audit`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

MISSING = Rule(
    "audit/missing",
    Severity.ERROR,
    "A file or a block that the adoption expects is gone.",
    "What it enforced or explained is gone with it. `gates adopt` writes it again. To do without it, list its part "
    "under `decline` in [adopt].",
)
UNPARSED = Rule(
    "audit/unparsed",
    Severity.ERROR,
    "An expected file is there, but cannot be read.",
    "It is not valid YAML or TOML, is not UTF-8, is a symlink, or has unbalanced markers. GitHub and the hook "
    "managers run nothing from a file that does not parse, and `gates adopt` leaves it alone. Mend it.",
)
EDITED = Rule(
    "audit/edited",
    Severity.WARNING,
    "A managed block is no longer what `gates adopt` wrote.",
    "The edit is kept, so the block is no longer refreshed. Delete the block and run `gates adopt` to have it "
    "written anew. To make it yours, delete its two markers and list its part under `decline` in [adopt]; for the "
    "steps, deleting the markers is enough.",
)
STALE_COMMAND = Rule(
    "audit/stale-command",
    Severity.ERROR,
    "A step has a command that the project's metadata no longer declares, or the hook names a step that is gone.",
    "The project has changed its tools or its layout, so the step may check the wrong thing. `gates adopt` "
    "refreshes an unedited block. In an edited one, correct the step, or move it out of the block to keep it.",
)
NEW_COMMAND = Rule(
    "audit/new-command",
    Severity.ERROR,
    "The project's metadata declares a command that is new since the adoption, and no step has it.",
    "A new module whose tests nothing runs leaves the tick green. `gates adopt` adds the step to an unedited "
    "block. Add it to an edited one yourself. If there is no block, it names the command and records that you were told.",
)
ALL = (MISSING, UNPARSED, EDITED, STALE_COMMAND, NEW_COMMAND)
