"""The examples that would use the network, run against saved reports, a loopback server and a local remote."""

import threading

import pytest

from gates.checks.vulns import vex
from tests.checks.forge.github import GitHub
from tests.docs.manual import ROOT, covers, examples, install, run_lines

REPORTS = ROOT / "tests/checks/vulns/reports"


@covers("vulns.md", "sh")
def test_vulns(repo, example, tmp_path):
    for program, scanner in {"cargo": "cargo-audit", "go": "govulncheck", "npm": "npm-audit"}.items():
        install(tmp_path / "bin" / program, f'#!/bin/sh\ncat "{REPORTS}/{scanner}.json"\n')
    repo.commit(
        {
            "gates.toml": examples("vulns.md", "toml")[0],
            ".gates/openvex.json": examples("vulns.md", "json")[0],
            "audit.json": (REPORTS / "pip-audit.json").read_bytes(),
        }
    )
    printed = run_lines(repo, example, 1, 1, 1, 1, before=f'PATH="{tmp_path}/bin:$PATH"')
    assert all("vulns/" in it for it in printed)


@covers("vulns.md", "json")
def test_the_statement_loads(example):
    assert len(vex.parse(example.encode(), "openvex.json").statements) == 1


@covers("forge.md", "sh")
def test_forge(repo, example, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "s3cret")
    repo.git("remote", "add", "origin", "git@github.com:acme/app.git")
    repo.commit({"gates.toml": examples("forge.md", "toml")[0]})
    with GitHub() as github:
        threading.Thread(target=github.serve_forever, args=(0.005,), daemon=True).start()
        try:
            redirect = f'gates() {{ command gates "$@" --api-url {github.url}; }}'
            run_lines(repo, example, 1, 1, 0, before=redirect)
        finally:
            github.shutdown()
    assert github.writes


@pytest.fixture
def signed(repo, tmp_path):
    """A clone of `repo`, in which the first example has run."""
    repo.commit({"gates.toml": '[steps.a]\nrun = "true"\n'})
    clone = repo.clone()
    run_lines(clone, examples("receipts.md", "sh")[0], 0, 0, 0, before=f"HOME={tmp_path}")
    return clone


def receipts(repo):
    return repo.git("notes", "--ref", "gates", "show").split("\n")


@covers("receipts.md", "sh", 1)
def test_signing_with_a_key_from_a_pipe(signed, example):
    run_lines(signed, example, 0, before='export SIGNING_KEY="$(cat ../keys/ci)"')
    assert len([it for it in receipts(signed) if it]) == 2


@covers("receipts.md", "sh", 2)
def test_sharing_notes(repo, signed, example):
    run_lines(signed, example, 0, 0)
    assert receipts(repo) == receipts(signed)


@covers("receipts.md", "sh", 3)
def test_merging_notes(repo, signed, example):
    # Isolated, or within one second the two receipts would be the same bytes.
    run_lines(repo, "gates run --isolated --sign --key ../keys/ci", 0)
    run_lines(signed, examples("receipts.md", "sh")[2], 1, 1)
    run_lines(signed, example, 0, 0)
    assert set(receipts(repo)) < set(receipts(signed))
    signed.git("push", "origin", "refs/notes/gates")


@covers("receipts.md", "sh")
def test_a_receipt_is_for_one_commit(signed, example, tmp_path):
    signed.commit()
    run_lines(signed, example.splitlines()[-1], 1, before=f"HOME={tmp_path}")
