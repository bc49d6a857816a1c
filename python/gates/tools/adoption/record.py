"""`.gates/adoption`: which files an adoption expects, and which commands the metadata declared then."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from gates.tools.adoption import blocks
from gates.workspace import adoption, schema, store
from gates.workspace.repo import Repo
from gates.workspace.steps import KINDS

PATH = ".gates/adoption"
FORMAT = store.Format("gates-adoption", 2, "restore it from git, or delete it and run `gates adopt`")

Action = Mapping[str, Any]


def action_of(step: Mapping[str, Any]) -> Action:
    """What a step runs and where, without how it is run."""
    return {key: step[key] for key in (*KINDS, "cwd") if key in step}


def spelled(action: Action) -> str:
    kind = next((kind for kind in KINDS if kind in action), "run")
    words = action.get(kind, "")
    command = shlex.join(map(str, words)) if isinstance(words, list) else str(words)
    command = command if kind == "run" else f"{'gates' if kind == 'gate' else kind} {command}"
    return f"cd {shlex.quote(str(action['cwd']))} && {command}" if "cwd" in action else command


class Expected(NamedTuple):
    path: str
    # Otherwise the whole file is the user's.
    has_block: bool


class Record(NamedTuple):
    # By part.
    files: Mapping[str, Expected] = {}
    # By step.
    commands: Mapping[str, Action] = {}
    # The steps that the hook runs.
    hook: Sequence[str] = ()
    # What the workflow installs, if an installation of gates told it.
    source: str | None = None
    # The parts that were turned down on the command line, or when `gates adopt` asked.
    declined: Sequence[str] = ()
    # The projects and languages that were known to have no test command.
    gaps: Sequence[str] = ()
    # The version of the rules by which `commands` were found.
    discovery: int = 1

    @classmethod
    def read(cls, repo: Repo, view: str) -> Self | None:
        data = blocks.read_file(repo, view, PATH)
        return None if data is None else cls.parse(data)

    @classmethod
    def parse(cls, data: bytes) -> Self:
        expected, commands, hook, source = {}, {}, [], None
        declined, gaps, (header, entries) = [], [], FORMAT.parse(data, PATH)
        if type(discovery := header.get("discovery", 1)) is not int:
            raise FORMAT.damaged(PATH, 1)
        for number, entry in entries:
            match entry:
                case {"part": str(part), "path": str(path), "block": bool(has_block)} if part in (
                    *adoption.PARTS,
                    *adoption.FURTHER_HOOKS,
                ) and schema.INSIDE.accepts(path):
                    expected[part] = Expected(path, has_block)
                case {"step": str(name), "command": dict(action)}:
                    commands[name] = action
                case {"hook": str(name)}:
                    hook.append(name)
                case {"source": str(address)} if adoption.SOURCE.accepts(address):
                    source = address
                case {"declined": str(part)} if part in adoption.PARTS:
                    declined.append(part)
                case {"gap": str(subject)}:
                    gaps.append(subject)
                case _:
                    raise FORMAT.damaged(PATH, number)
        return cls(expected, commands, hook, source, declined, gaps, discovery)

    def render(self) -> bytes:
        return FORMAT.render(
            [
                *({"part": part, "path": it.path, "block": it.has_block} for part, it in self.files.items()),
                *({"step": name, "command": action} for name, action in self.commands.items()),
                *({"hook": name} for name in self.hook),
                *([{"source": self.source}] if self.source else []),
                *({"declined": part} for part in self.declined),
                *({"gap": subject} for subject in self.gaps),
            ],
            discovery=self.discovery,
        )
