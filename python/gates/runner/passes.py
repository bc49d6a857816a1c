"""The last pass of each step, with the inputs that it had. A step that has started since has none."""

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from gates.errors import GatesError
from gates.runner.inputs import Input
from gates.runner.verdict import CLEAR, State, StepRecord
from gates.workspace import store

FILE = "passes.json"
FORMAT = "gates-passes"
VERSION = 1


class Conditions(NamedTuple):
    """How a step was run, besides its inputs."""

    # An `isolation.Kind`.
    place: str
    sandbox: bool
    # In a hook: what tells its commit or push from any other.
    occasion: str | None


class Pass(NamedTuple):
    record: StepRecord
    # When its run ended.
    time: str
    input: Input
    conditions: Conditions

    def as_reused(self) -> StepRecord:
        return {**self.record, "reused": self.time}

    @classmethod
    def parse(cls, fields: Any) -> Self:
        """Raises KeyError, TypeError or ValueError."""
        record, given = fields["record"], Input(**fields["input"])
        record["verdict"] = State(record["verdict"])
        if not (StepRecord.__required_keys__ <= record.keys() and record["verdict"] in CLEAR):
            raise ValueError
        # It raises unless every pattern is text.
        "".join(map("".join, given.patterns or ())).encode()
        return cls(record, str(fields["time"]), given, Conditions(**fields["conditions"]))


class Passes:
    def __init__(self, state: Path) -> None:
        self._path = state / FILE
        self.by_step: dict[str, Pass] = {}
        # A file that is missing or damaged holds no pass, so every step runs again.
        with suppress(FileNotFoundError, KeyError, TypeError, ValueError, RecursionError):
            fields = json.loads(self._path.read_bytes())
            store.refuse_newer(self._path, fields["version"], VERSION)
            self.by_step = {it.record["name"]: it for it in map(Pass.parse, fields["passes"])}

    def withdraw(self, names: Collection[str]) -> None:
        """Before those steps start, so that a run which is killed leaves no pass of them."""
        self.replace(it for name, it in self.by_step.items() if name not in names)

    def replace(self, passes: Iterable[Pass]) -> None:
        """If they cannot be written, no older ones are left in their place."""
        if (by_step := {it.record["name"]: it for it in passes}) == self.by_step:
            return
        self.by_step = by_step
        document = {"format": FORMAT, "version": VERSION, "passes": list(map(_as_json, by_step.values()))}
        try:
            store.write(self._path, json.dumps(document).encode())
        except GatesError:
            self._path.unlink(missing_ok=True)
            self.by_step = {}


def _as_json(it: Pass) -> Mapping[str, Any]:
    return it._asdict() | {"input": it.input._asdict(), "conditions": it.conditions._asdict()}
