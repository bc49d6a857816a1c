"""The registry: `[rules.NAME]` in the config."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from gates.wording import did_you_mean
from gates.workspace import schema
from gates.workspace.config import Config

DOCUMENTS = "documents"
REVIEWS = "forge:required_reviews"
FORGE_SETTINGS = (
    "required_signatures",
    "linear_history",
    "required_reviews",
    "required_checks",
    "no_force_push",
    "no_deletion",
)
# How each kind of pointer is written. `::` marks the forms that have two parts.
FORMS = {
    "test": "test:FILE::NAME",
    "hook": "hook:NAME",
    "make": "make:TARGET",
    "just": "just:RECIPE",
    "workflow": "workflow:FILE::JOB",
    "gate": "gate:NAME",
    "forge": "forge:SETTING",
}
# Each class that claims enforcement, with the pointer that it needs.
NEEDS = {
    "ci-gate": "a `test:`, `make:`, `just:`, `workflow:` or `gate:` pointer, or a `forge:` setting other than reviews",
    "hook": "a `hook:` pointer",
    "review-gate": f"`{REVIEWS}`",
}
_ENTRY = schema.Table(
    {"text": schema.TEXT, "class": schema.one_of(*NEEDS, "guidance", "staged"), "pointers": schema.TEXTS},
    required=("text", "class"),
)
# One key has another shape than the rest, so `read` checks the values.
_ENTRIES = schema.Named(
    schema.Value("a rule", lambda _: True, {"anyOf": [_ENTRY, schema.PATTERNS]}), schema.NAME
)


Settings = Annotated[Mapping[str, Any], _ENTRIES]


class Pointer(NamedTuple):
    kind: str
    target: str

    def __str__(self) -> str:
        return f"{self.kind}:{self.target}"

    @property
    def fits(self) -> str:
        """The class that it can back."""
        return "hook" if self.kind == "hook" else "review-gate" if str(self) == REVIEWS else "ci-gate"


class Entry(NamedTuple):
    name: str
    text: str
    category: str
    pointers: Sequence[Pointer]


def read(config: Config) -> list[Entry]:
    tables = config.table("rules")
    for name, value in tables.items():
        if name != DOCUMENTS and isinstance(value, list) and (advice := did_you_mean(name, [DOCUMENTS])):
            raise config.fault(f"unknown key `{name}` in [rules]; {advice}", "rules", name)
        for fault in schema.faults(schema.PATTERNS if name == DOCUMENTS else _ENTRY, value, ("rules", name)):
            raise config.fault(fault.message, *place_of(config, name), *fault.place[2:])
    return [
        Entry(
            name,
            it["text"],
            it["class"],
            [_pointer(p, name, config) for p in dict.fromkeys(it.get("pointers", ()))],
        )
        for name, it in tables.items()
        if name != DOCUMENTS
    ]


def place_of(config: Config, name: str) -> tuple[str, ...]:
    """The words that lead `Config.line_of` to a rule, and past mentions of its name in other rules."""
    return (f"rules.{name}]",) if f"rules.{name}]\n" in config.text else ("rules", name)


def _pointer(typed: str, name: str, config: Config) -> Pointer:
    kind, _, target = (it.strip() for it in typed.partition(":"))
    if kind not in FORMS:
        advice = did_you_mean(kind, FORMS) or f"the forms are {', '.join(FORMS.values())}"
    elif not re.fullmatch(".+::.+" if "::" in FORMS[kind] else ".+", target):
        advice = f"write it as `{FORMS[kind]}`"
    elif kind == "forge" and target not in FORGE_SETTINGS:
        advice = did_you_mean(target, FORGE_SETTINGS) or f"the settings are {', '.join(FORGE_SETTINGS)}"
    else:
        return Pointer(kind, target)
    raise config.fault(
        f"`{typed}` in [rules.{name}] is not a valid pointer; {advice}", *place_of(config, name), typed
    )
