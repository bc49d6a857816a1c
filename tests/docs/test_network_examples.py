"""The examples that would use the network, run against saved reports and a loopback server."""

import threading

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
        }
    )
    printed = run_lines(repo, example, 1, 1, 1, before=f'PATH="{tmp_path}/bin:$PATH"')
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
            run_lines(repo, example, 1, 0, before=redirect)
        finally:
            github.shutdown()
    assert github.writes
