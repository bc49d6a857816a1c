"""Claims that must be reported beside twins that must not."""

import os
from collections.abc import Iterable

from gates.checks import canaries
from gates.checks.claims import inspection, replay, rules
from gates.checks.claims.census import Census
from gates.checks.gate import Scope
from gates.evidence import registries
from gates.evidence.mutation.model import Fate, TrialResult
from gates.outcome import Outcome, Rule
from gates.process.git import isolated_environment
from gates.workspace import Workspace

_TESTS = '''from coding import CODES
def test_strong():
    """invariant: codes are positive.
    refuted: in coding.py replace `"c": 3` with `"c": 0`"""
    for name in CODES:
        assert CODES[name] > 0
def test_weak():
    """invariant: codes are positive.
    refuted: in coding.py replace `"c": 3` with `"c": 0`"""
    assert CODES
def test_copy():
    """invariant: each has a code."""
    for name in ["a", "b", "c"]:
        assert name in CODES
def test_stale():
    """invariant: there are codes.
    refuted: in coding.py replace `"d": 4` with nothing"""
    assert CODES
'''
_SOURCES = {
    "coding.py": 'CODES = {"a": 1, "b": 2, "c": 3}\nMODES = ("x", "y", "z")\n',
    "test_coding.py": _TESTS,
}
_EXPECTED = [(rules.UNANCHORED, 2), (rules.UNREFUTED, 11), (rules.LITERAL, 13), (rules.BAD_REFUTATION, 17)]


def in_memory(_workspace: Workspace) -> None:
    sources = {path: text.encode() for path, text in _SOURCES.items()}
    census = Census.take(registries.survey_sources(sources.items()), sources.get, lambda _: True)
    static = inspection.judge(census)
    _expect(static, _EXPECTED)
    claim, unedited = census.claims[0], TrialResult(Fate.PASSED, neighbours_passed=3)
    for edited, expected in (
        (TrialResult(Fate.FAILED, neighbours_passed=1), []),
        (TrialResult(Fate.FAILED, neighbours_failed=3), [(rules.TOO_BROAD, 4)]),
        (TrialResult(Fate.NOT_BUILT), [(rules.UNSOUND, 4)]),
        (unedited, [(rules.SURVIVED, 4)]),
    ):
        replays = [replay.Replay(claim, claim.refutations[0], edited, unedited)]
        _expect(replay.judge(static, replays), [*_EXPECTED, *expected])


def on_disk(*, replayed: bool) -> None:
    from unittest.mock import patch

    # The scratch copy is made by a git that must not heed the repository of a running hook.
    with (
        patch.dict(os.environ, isolated_environment(), clear=True),
        canaries.repository(_SOURCES) as workspace,
    ):
        if replayed:
            outcome = replay.replay(workspace, Scope(), jobs=2, on_trial=lambda *_: None)
            _expect(outcome, [*_EXPECTED, (rules.SURVIVED, 9)])
        else:
            _expect(inspection.inspect(workspace, Scope()), _EXPECTED)


def _expect(outcome: Outcome, expected: Iterable[tuple[Rule, int]]) -> None:
    if wrong := {(it.rule, it.line) for it in outcome.findings} ^ {(it.id, line) for it, line in expected}:
        raise canaries.failure("claims", f"it was wrong about {sorted(wrong)}")
