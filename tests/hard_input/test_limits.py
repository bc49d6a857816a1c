"""Huge and deeply nested input, and repositories with nothing in them."""

import json
import os

import pytest

from gates.errors import GatesError
from gates.outcome import Verdict
from gates.pipeline import registry
from gates.tools import just_syntax, shell
from gates.tools.discovery.repository import discover
from gates.workspace.repo import WORKING_TREE, Repo

MANY = 100_000
CONFIGS = {
    "a key has more than 100 parts": "a" + ".a" * MANY + " = 1",
    r"100 parts \(at line 2\)": "\n['a'" + ' . "a"' * MANY + "]",
    "nests too deeply": "a = " + "[" * MANY,
    "too many digits": "a = " + "9" * 5000,
    "more than 2,000,000 characters": "#\n" * 1_000_001,
    "gates.toml:300001: unknown key": "\n" * 300_000 + "a = 1",
}
SOURCES = {
    "sum": "x = " + "1 + " * 390 + "1",
    "chain": "x = a" + ".b()" * 190,
    "number": "X = [0x" + "f" * 5000 + ", 1, 2]",
}


def outcome(repo, gate):
    return repo.outcome(gate)


@pytest.mark.parametrize("cause", CONFIGS)
def test_a_config_past_a_limit_is_refused(repo, cause):
    repo.write({"gates.toml": CONFIGS[cause]})
    with pytest.raises(GatesError, match=cause):
        repo.cite()


def test_a_config_too_large_to_read_does_not_pass_for_none(repo):
    repo.write({"gates.toml": ""})
    os.truncate(repo.root / "gates.toml", 65 << 20)
    with pytest.raises(GatesError, match="too large"):
        repo.cite()


@pytest.mark.parametrize("name", SOURCES)
def test_python_that_parses_but_cannot_be_spelled(repo, name):
    repo.commit({"test_a.py": f"{SOURCES[name]}\n# gates: pin\ndef test_a():\n    assert 1\n"})
    assert [it.rule for it in outcome(repo, "pins").findings] == ["pins/unlisted"]
    assert not outcome(repo, "totality").findings


def test_a_registry_with_a_number_too_long_to_spell_is_unchecked(repo):
    repo.commit({"a.py": f"X = {{'a': (0x{'f' * 5000}, 1), 'b': 2}}", "test_a.py": "def test_a(): ..."})
    assert outcome(repo, "totality").unchecked == {"too-large": 1}


def test_yaml_tags_are_not_constructed(repo):
    repo.commit(
        {
            "package.json": "{}",
            "pnpm-workspace.yaml": "a: !!bool z\npackages: [p]\n",
            "p/package.json": '{"scripts": {"test": "node --test"}}',
        }
    )
    found = discover(Repo.open(repo.root), WORKING_TREE)
    assert [it.name for it in found.commands if it.purpose == "test"] == ["pnpm-test:p"]


def test_an_endless_chain_of_package_scripts_is_a_gap(repo):
    chain = {f"s{n}": f"npm run s{n + 1}" for n in range(600)}
    repo.commit({"package.json": json.dumps({"scripts": {"test": "npm run s0", **chain}})})
    (gap,) = discover(Repo.open(repo.root), WORKING_TREE).gaps
    assert "more than 500 scripts" in gap.reason


def test_scripts_and_justfiles_past_a_limit():
    for script in ("( " * MANY, "a\n" * 500_001):
        with pytest.raises(shell.UnreadableError):
            shell.parse(script)
    with pytest.raises(just_syntax.JustSyntaxError, match="2,000,000"):
        just_syntax.parse("#\n" * 1_000_001)


@pytest.mark.parametrize("has_commit", [False, True])
def test_no_static_gate_passes_an_empty_repository(repo, has_commit):
    if has_commit:
        repo.commit()
    verdicts = {outcome(repo, name).verdict for name in registry.BUILT_IN if not registry.load(name).executes}
    assert verdicts == {Verdict.NOT_APPLICABLE}
