"""`[adopt]` in the config."""

from gates.workspace import schema
from gates.workspace.config import Config

PARTS = ("config", "baseline", "verify-all", "workflow", "hooks", "readme", "agents")
# They are written with "hooks", where a gate needs them.
FURTHER_HOOKS = ("commit-msg", "pre-push")
# Never a bare name, which anyone could register; and nothing that a shell, YAML or GitHub would expand.
SOURCE = schema.matching(
    "a git+https, git+ssh or https URL without credentials, or a path that starts with `./`",
    r"(?a)(?:(?:(?:git\+)?https://|git\+ssh://(?:\w+@)?)[\w.-]+(?::\d+)?|\.)/[\w./@#=+~%-]*",
)
_PART = schema.one_of(*PARTS)
TABLE = schema.Table(
    {
        "decline": schema.list_of(_PART, f"a list of {_PART.expected}"),
        "hook": schema.list_of(schema.NAME, 'a list of steps, such as ["lint"]'),
        "source": SOURCE,
    }
)


def declined(config: Config) -> list[str]:
    return [part for part in PARTS if part in config.table("adopt").get("decline", ())]


def chosen_with(part: str) -> str:
    """The name by which the user takes or declines this part."""
    return "hooks" if part in FURTHER_HOOKS else part
