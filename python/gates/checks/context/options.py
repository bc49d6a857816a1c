"""The table and the options of `gates context`."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from gates.api import Context, Option
from gates.workspace.schema import COUNT

SOURCE = "AGENTS.md"
DEFINITIONS = ".agents/agents"


class Settings(NamedTuple):
    clients: Sequence[Literal["claude", "gemini", "copilot", "cursor"]] = ()
    max_lines: Annotated[int, COUNT] = 300


class Options(NamedTuple):
    fix: Annotated[bool, Option("Write each client's import or copy of AGENTS.md, and keep other text.")] = (
        False
    )


GateContext = Context[Settings, Options]
