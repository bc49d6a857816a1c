"""`[tests.exceptions]`: tests that no automatic step can run, with who runs them and where."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gates.wording import wildcards
from gates.workspace import schema
from gates.workspace.config import Config
from gates.workspace.steps import seconds

SHAPE = schema.Named(
    schema.Table(
        {
            "tests": schema.list_of(
                schema.TEXT, 'a list of test ids, such as ["tests/test_rig.py::*"]', at_least=1
            ),
            "who": schema.TEXT,
            "where": schema.TEXT,
            "run": schema.COMMAND,
            "max-age": schema.DURATION,
        },
        required=("tests", "who", "where", "run"),
    ),
    schema.NAME,
)


class Declared(NamedTuple):
    name: str
    # Matches the full ids of its tests.
    pattern: re.Pattern[str]
    who: str
    where: str
    run: str | Sequence[str]
    max_age: float | None

    def covers(self, full_id: str) -> bool:
        return bool(self.pattern.fullmatch(full_id))


def declared(config: Config) -> list[Declared]:
    return [
        Declared(name, wildcards(it["tests"]), it["who"], it["where"], it["run"], seconds(it, "max-age"))
        for name, it in config.table("tests").get("exceptions", {}).items()
    ]
