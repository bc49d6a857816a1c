"""Pins that must be reported beside twins that must not, and a weak pin beside a strong one."""

import os
from collections import Counter

from gates.checks import canaries
from gates.checks.gate import Scope
from gates.checks.pins import inspection, proof, rules
from gates.checks.pins.census import Census
from gates.checks.pins.sources import Sources
from gates.evidence.mutation.model import Fate, TrialResult
from gates.process.git import isolated_environment
from gates.workspace import Workspace
from gates.workspace.pin_list import PATH, Entry, Named

_SUBJECT = Named("limit.py", "LIMIT")
_PYTHON = """from limit import LIMIT
def test_strong():  # gates: pin
    assert LIMIT == 3
def test_weak():  # gates: pin
    assert LIMIT != "3"
"""
_FAULTY = """def test_unlisted():  # gates: pin
    assert 1
def test_untagged():
    assert "# gates: pin"
def test_moved():  # gates: pin
    assert 2
def test_lost():  # gates: pin
    pass  # assert 3
@skip
def test_skipped():  # gates: pin
    assert 4
"""
_SOURCES = {
    "limit.py": "LIMIT = 3\n",
    "test_limit.py": _PYTHON,
    "test_faulty.py": _FAULTY,
    "canary.rs": "// gates: pin\n#[test] fn unlisted() {}\n#[test] fn plain() {}\n",
    "canary_test.go": "package c // gates: pin\nfunc TestPlain(t *testing.T) {}\n",
}
# Each entry's test, the line that it cites, and the line whose text it has.
_LISTED = {
    "test_limit.py": {"test_strong": (3, 3), "test_weak": (5, 5)},
    "test_faulty.py": {
        "test_untagged": (4, 4),
        "test_moved": (5, 6),
        "test_lost": (8, 2),
        "test_skipped": (11, 11),
    },
}
_EXPECTED = [
    (rules.UNLISTED.id, "test_faulty.py", 1),
    (rules.UNTAGGED.id, "test_faulty.py", 3),
    (rules.CONTROL_MOVED.id, PATH, 5),
    (rules.CONTROL_LOST.id, "test_faulty.py", 7),
    (rules.SKIPPED.id, "test_faulty.py", 10),
    (rules.UNLISTED.id, "canary.rs", 2),
    (rules.STRAY_TAG.id, "canary_test.go", 1),
]
_SURVIVOR = (rules.SURVIVOR.id, _SUBJECT.path, 1)


def in_memory(_workspace: Workspace) -> None:
    sources = Sources(frozenset(_SOURCES), lambda path: _SOURCES[path].encode())
    entries = []
    for path, tests in _LISTED.items():
        digests = {
            at: text for it in sources.file(path).tests for at, text in sources.controls(path, it).items()
        }
        for name, (cited, line) in tests.items():
            entries.append(Entry(Named(path, name), (_SUBJECT,), (path, cited), digests.get(line, ""), cited))
    census = Census(sources, entries, []).take(_SOURCES, lambda _: True)
    static = inspection.judge(census, lambda _: [])
    canaries.expect("pins", static, _EXPECTED)
    pin, unviable = census.pins[0], (rules.NO_MUTANT.id, PATH, 3)
    for fate, expected in ((Fate.FAILED, []), (Fate.PASSED, [_SURVIVOR]), (Fate.NOT_BUILT, [unviable])):
        results = [TrialResult(fate) for _ in pin.all_challenges()]
        canaries.expect(
            "pins", proof.judge(static, census, [pin], results, Counter()), [*_EXPECTED, *expected]
        )


def on_disk(*, prove: bool) -> None:
    """Lists a pair of pins in a real repository, and perhaps proves them with pytest."""
    from unittest.mock import patch

    from gates.checks.pins.accept import add

    # The scratch copy is made by a git that must not heed the repository of a running hook.
    path = "test_limit.py"
    sources = {name: _SOURCES[name] for name in (_SUBJECT.path, path)}
    with (
        patch.dict(os.environ, isolated_environment(), clear=True),
        canaries.repository(sources) as workspace,
    ):
        add(workspace, f"{path}:3", [str(_SUBJECT)])
        canaries.expect("pins", inspection.inspect(workspace, Scope()), [(rules.UNLISTED.id, path, 4)])
        add(workspace, f"{path}:5", [str(_SUBJECT)])
        canaries.expect("pins", inspection.inspect(workspace, Scope()), [])
        if prove:
            outcome = proof.prove(workspace, Scope(), jobs=2, on_trial=lambda *_: None)
            canaries.expect("pins", outcome, [_SURVIVOR])
            if {it["pin"] for it in outcome.details["proof"]["survivors"]} != {f"{path}::test_weak"}:
                raise canaries.failure("pins", "it took the wrong pin for the weak one")
