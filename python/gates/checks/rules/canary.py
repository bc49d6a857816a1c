"""A registry with one rule for each fault, and a twin that has none."""

from collections.abc import Sequence

from gates.checks import canaries
from gates.checks.gate import Scope
from gates.checks.rules import inspection, rules
from gates.checks.rules.entries import Pointer
from gates.checks.rules.standing import Standing
from gates.outcome import Outcome
from gates.workspace import Workspace
from gates.workspace.config import Config

_TESTS = "@skip('later')\ndef test_off(): ...\ndef test_on(): ...\n"
_FILES = {
    "t.py": _TESTS,
    "justfile": "x := '\ngone:\n'\non:\n",
    "lefthook.yml": "pre-commit: {commands: {on: {run: x}, off: {run: x, skip: true}}}\n",
    ".github/workflows/ci.yml": "on: push\njobs: {on: {steps: []}, off: {if: false, steps: []}}\n",
}
# Each rule's class and pointer, and what it must cause.
_Cases = Sequence[tuple[str, str, str | None]]
_QUICK: _Cases = (
    ("ci-gate", "test:t.py::test_on", None),
    ("ci-gate", "test:t.py::test_off", rules.INERT.id),
    ("ci-gate", "test:t.py::test_gone", rules.UNRESOLVED.id),
    ("hook", "test:t.py::test_on", rules.UNFIT_CLASS.id),
)
_HEAVY: _Cases = (
    *_QUICK,
    ("ci-gate", "just:on", None),
    ("ci-gate", "just:gone", rules.UNRESOLVED.id),
    ("hook", "hook:on", None),
    ("hook", "hook:off", rules.INERT.id),
    ("ci-gate", "workflow:ci.yml::on", None),
    ("ci-gate", "workflow:ci.yml::off", rules.INERT.id),
    ("ci-gate", "gate:cite", None),
    ("ci-gate", "gate:spawns", rules.INERT.id),
)


def in_memory(_workspace: Workspace) -> None:
    from gates.checks.rules import sources
    from gates.evidence.syntax import Language, tests

    file = tests.find(_TESTS, Language.PYTHON)

    def follow(pointer: Pointer) -> Standing:
        return sources.test(pointer.target.removeprefix("t.py::"), "t.py", file)

    _expect(inspection.judge(_config(_QUICK), follow, {}), _QUICK)


def on_disk() -> None:
    with canaries.repository(_FILES, _config(_HEAVY)) as workspace:
        _expect(inspection.inspect(workspace, Scope()), _HEAVY)


def _config(cases: _Cases) -> Config:
    table = {str(n): {"text": "canary", "class": it[0], "pointers": [it[1]]} for n, it in enumerate(cases)}
    return Config(tables={"rules": table})


def _expect(outcome: Outcome, cases: _Cases) -> None:
    found = {(int(it._debt.subject.split()[0]), it.rule) for it in outcome.findings}
    if wrong := found ^ {(n, rule) for n, (_, _, rule) in enumerate(cases) if rule}:
        raise canaries.failure("rules", f"it was wrong about {sorted(cases[n][1] for n, _ in wrong)}")
