"""The report that opens a gate's page is what gates prints for a small repository.

In such a block, a line that starts with `$` is a command, and a line `…` stands for lines that are left out.
"""

import re
import shlex
import threading
from contextlib import suppress

import pytest

from gates import cli
from tests.checks.forge.github import GitHub
from tests.docs.manual import ROOT, covers, examples

CODECS = 'CODECS = {"gzip": 0, "zstd": 1, "plain": 2}\n'
SAMPLING_TEST = """from codec import CODECS


@pytest.mark.parametrize("codec", ["gzip", "zstd"])
def test_round_trip(codec): ...
"""
CODERS = """CODECS = {"hex": bytes.strip, "raw": bytes.lower, "plain": bytes}


def encode(name, data):
    return CODECS[name](data)


def decode(name, data):
    return data
"""


@pytest.fixture
def shows(repo, monkeypatch, capsys):
    """Runs each command of a block in this process, and holds it to the lines below it."""
    monkeypatch.chdir(repo.root)

    def check(block, *more_arguments):
        commands = re.findall(r"(?m)^\$ gates (.*)\n((?:(?!\$ ).*\n)*)", block)
        assert commands
        for command, shown in commands:
            arguments = [*shlex.split(command), *more_arguments]
            with suppress(SystemExit):
                cli.build(arguments)(arguments)
            printed = capsys.readouterr().out
            pattern = r"(?:.*\n)*".join(map(re.escape, re.split(r"(?m)^ *…\n", shown)))
            assert re.fullmatch(pattern, printed), printed

    return check


@covers("determinism.md", "text")
def test_determinism(repo, example, shows):
    repo.commit({"index.html": "<p>\n"})
    shows(example)


def pinned(repo, test):
    repo.commit(
        {"age.py": "def is_adult(age):\n    return age >= 18\n", "tests/test_age.py": test, "conftest.py": ""}
    )
    return repo


@covers("pins.md", "text")
def test_pins(repo, example, shows):
    pinned(repo, examples("pins.md", "python")[0])
    shows(example)


@covers("pins.md", "python")
def test_a_tagged_test_must_be_listed(repo, example):
    assert [finding.rule for finding in pinned(repo, example).outcome("pins").findings] == ["pins/unlisted"]


@covers("pins.md", "text", 1)
def test_the_list_of_pins(repo, example):
    pinned(repo, examples("pins.md", "python")[0].replace("(10)", "(17)"))
    repo.act("pins", accept=True, paths=["tests/test_age.py:8", "age.py::is_adult"])
    assert repo.read(".gates/pins") == example


def claimed(repo, test):
    header = "from codec import *\n\n\ndef test_neighbour():\n    assert CODECS\n\n\n"
    repo.commit({"codec.py": CODERS, "test_codec.py": header + test})
    return repo


@covers("claims.md", "text")
def test_claims(repo, example, shows):
    claimed(repo, examples("claims.md", "python")[0])
    shows(example)


@covers("claims.md", "python")
def test_the_claim_is_confirmed_once_it_has_a_letter(repo, example):
    (claim,) = claimed(repo, example.replace('b"1"', 'b"a"')).outcome("claims", replay=True).details["claims"]
    assert [refutation["status"] for refutation in claim["refutations"]] == ["confirmed"]


@covers("totality.md", "text")
def test_totality(repo, example, shows):
    repo.commit({"codec.py": CODECS, "test_codec.py": SAMPLING_TEST})
    shows(example)


@covers("spawns.md", "text")
def test_spawns(repo, example, shows):
    repo.commit({"tools/viewer.py": 'import subprocess\n\nsubprocess.Popen(["viewer"])\n'})
    shows(example)


@covers("trailers.md", "text")
def test_trailers(repo, example, shows):
    repo.git(
        "tag",
        "v1.0",
        repo.commit({"gates.toml": examples("trailers.md", "toml")[0]}, "Start\n\nSigned-off-by: Dev"),
    )
    repo.git("switch", "-c", "topic")
    repo.commit(message="Mend the parser")
    shows(re.sub(r"\b[0-9a-f]{12}\b", repo.git("rev-parse", "--short=12", "HEAD"), example))


@covers("rules.md", "text")
def test_rules(repo, example, shows):
    repo.commit(
        {
            "gates.toml": examples("rules.md", "toml")[0],
            "AGENTS.md": "Never commit a secret.\n\nNever edit a released migration.\n",
            ".pre-commit-config.yaml": "repos:\n- {repo: local, hooks: [{id: gitleaks}]}\n",
            ".github/workflows/ci.yml": "on: push\njobs:\n  scan: {continue-on-error: true, steps: [{run: scan}]}\n",
        }
    )
    shows(example)


@covers("vulns.md", "text")
def test_vulns(repo, example, shows):
    repo.commit({"audit.json": (ROOT / "tests/checks/vulns/reports/cargo-audit.json").read_bytes()})
    shows(example)


@covers("forge.md", "text")
def test_forge(repo, example, shows, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "s3cret")
    repo.git("remote", "add", "origin", "git@github.com:acme/app.git")
    repo.commit(
        {"gates.toml": '[forge]\nrepository = "acme/app"\n\n[forge.protection]\nno_force_push = true\n'}
    )
    with GitHub() as github:
        threading.Thread(target=github.serve_forever, args=(0.005,), daemon=True).start()
        try:
            shows(example, "--api-url", github.url)
        finally:
            github.shutdown()
