"""An adoption that has drifted in every way, and its sound twin."""

from collections.abc import Iterable, Mapping

from gates.checks import canaries
from gates.checks.audit import inspection, rules
from gates.checks.gate import Scope
from gates.evidence.adoption import blocks, record
from gates.evidence.adoption.record import Expected, Record
from gates.evidence.discovery import Command, Discovery
from gates.outcome import Outcome, Rule
from gates.workspace import Workspace
from gates.workspace.config import Config

_PATHS = {"readme": "README.md", "agents": "AGENTS.md", "workflow": "ci.yml"}
_RECORD = Record({part: Expected(path, has_block=True) for part, path in _PATHS.items()})
_SOUND = {path: blocks.append("", path, "name: canary\n") for path in _PATHS.values()}
_DRIFTED = {"README.md": _SOUND["README.md"].replace("canary", "edit"), "ci.yml": _SOUND["ci.yml"] + "["}
_OF_FILES = (rules.MISSING, rules.UNPARSED, rules.EDITED)


def in_memory(_workspace: Workspace) -> None:
    _expect(_judge(_SOUND, "unit"), ())
    _expect(_judge(_DRIFTED, "renamed"), rules.ALL)


def on_disk() -> None:
    for files, expected in ((_SOUND, ()), (_DRIFTED, _OF_FILES)):
        with canaries.repository({**files, record.PATH: _RECORD.render().decode()}) as workspace:
            _expect(inspection.inspect(workspace, Scope()), expected)


def _judge(files: Mapping[str, str], declared: str) -> Outcome:
    steps = {"unit": {"make": "unit"}}
    command = Command(declared, "test", "make", "Makefile", False, {"make": declared})
    return inspection.judge(
        _RECORD._replace(commands=steps),
        {path: text.encode() for path, text in files.items()}.get,
        Config(tables={"steps": steps}),
        Discovery("declared-unverified", (), (command,)),
    )


def _expect(outcome: Outcome, expected: Iterable[Rule]) -> None:
    if wrong := {it.rule for it in outcome.findings}.symmetric_difference(it.id for it in expected):
        raise canaries.failure("audit", f"it was wrong about {sorted(wrong)}")
