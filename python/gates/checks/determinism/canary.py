"""Outputs that must be reported, and twins that must not."""

import gzip

from gates.checks import canaries
from gates.checks.determinism import explain, outputs, rules
from gates.checks.determinism.builds import Build, Selector
from gates.checks.determinism.contents import Survey
from gates.checks.determinism.inspection import inspect
from gates.checks.determinism.outputs import FILE, Output
from gates.checks.gate import Scope
from gates.workspace import Workspace

_SOUND = b'{"run": 1, "items": ["B", "a"], "id": "2608311502474022"}'
_FAULTY = b'{"items": ["a", "B"], "at": "2020-01-02T03:04:05Z", "in": "canary-area/first"}'
_BUILD = Build("", "", ["out"], manifests=[Selector.parse("out")], ordered=[Selector.parse("out#/items")])


def in_memory(_workspace: Workspace) -> None:
    ignored = [Selector.parse("out#/run")]
    sound = outputs.digests({"out": Output(FILE, _SOUND)}, ignored)
    for old, new, expected in (
        (b": 1,", b": 22,", []),
        (b'"B", "a"', b'"a", "B"', ["out"]),
        (b", ", b",", ["out"]),
    ):
        other = outputs.digests({"out": Output(FILE, _SOUND.replace(old, new))}, ignored)
        _expect(outputs.differing(sound, other), expected)
    pair = (Output(FILE, it) for it in (_SOUND, _SOUND.replace(b'"a"', b'"b"')))
    _expect(explain.first_difference("out", *pair).item, "out#/items/1")
    for data, wanted in ((_SOUND, ()), (_FAULTY, (rules.BUILD_PATH, rules.TIMESTAMP, rules.UNSORTED))):
        survey = Survey(_BUILD, "canary-area", ())
        survey.take({"out": Output(FILE, gzip.compress(data))})
        _expect([it.rule for it in survey.findings.values()], [it.id for it in wanted])


def on_disk() -> None:
    """Runs real builds in a real repository."""
    with canaries.repository({}) as workspace:
        for script, expected in (("umask > out", [[("umask",)]]), ("echo same > out", [])):
            outcome = inspect(workspace, Scope(), chosen=[Build("", script, ["out"])])
            (build,) = outcome.details["builds"]
            _expect((outcome.examined, [it["causes"] for it in build["differences"]]), (1, expected))


def _expect(found: object, expected: object) -> None:
    if found != expected:
        raise canaries.failure("determinism", f"it found {found}, not {expected}")
