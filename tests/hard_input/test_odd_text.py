"""Odd names and text stay text, in any locale."""

import json
import os
import re
import sys

import pytest

from gates.errors import GatesError
from gates.report.terminal import inert
from gates.tools.discovery.repository import discover
from gates.tools.lint_reports import read_report
from gates.workspace import pin_list
from gates.workspace.repo import WORKING_TREE, Repo
from tests.support import Repo as Checkout

ODD = "\x1b[31m\n::error::<b>\u202e##[error]"


def test_names_and_text_command_neither_a_terminal_nor_a_runner(repo):
    repo.drift(f"src/app.py:10 {ODD}\n", f" ::stop-commands::{ODD}.md")
    for options in ([], ["--concise"], ["--list"], ["--format", "sarif"], ["--format", "json"]):
        done = repo.gates("cite", *options)
        assert "stop-commands" in done.stdout
        assert not re.search(r"(?m)^\s*::|##\[|[\x1b\u202e]", done.stdout)
    lines = repo.gates("cite", "--format", "github").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["::error", "::notice"]


def test_json_means_the_same_once_inert():
    value = {"##[": ["\\##[error]", "\n::error::"]}
    assert json.loads(inert(json.dumps(value, indent=1))) == value


def test_an_ascii_locale(tmp_path, monkeypatch):
    repo = Checkout.create(tmp_path / "dépôt")
    repo.commit({"gates.toml": '[spawns]\ninclude = ["*.py"]\n'})
    repo.commit({"é.py": "import subprocess\nsubprocess.Popen(['a'])\n"})
    repo.drift("src/app.py:10\n", "é.md")
    with monkeypatch.context() as patch:
        for name, value in {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}.items():
            patch.setenv(name, value)
        (finding,) = repo.json("spawns")["findings"]
        assert os.fsencode(finding["path"]) == "é.py".encode()
        patch.setenv("PYTHONUTF8", "1")
        repo.gates("baseline")
        patch.setenv("PYTHONUTF8", "0")
        assert repo.json("cite")["verdict"] == "passed"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_project_whose_folder_is_not_utf8_is_passed_over(repo):
    repo.commit({"\udcff/package.json": '{"scripts": {"test": "node --test"}}'})
    found = discover(Repo.open(repo.root), WORKING_TREE)
    assert not found.commands
    assert "whose name is not UTF-8" in found.reasons[-1]


def test_a_pin_whose_file_name_is_not_utf8_is_refused():
    named = pin_list.Named("\udcff.py", "test_a")
    with pytest.raises(GatesError, match="rename the file"):
        pin_list.render([pin_list.Entry(named, (named,), (named.path, 1), "h00000000")])


def test_a_makefile_in_latin_1_is_followed(repo):
    repo.commit(
        {
            "gates.toml": '[steps.unit]\nrun = "pytest"\n',
            "Makefile": b"# caf\xe9\n.PHONY: test\ntest:\n\tpytest\n",
            ".github/workflows/ci.yml": "on: [push, pull_request]\njobs: {a: {steps: [{run: make test}]}}\n",
        }
    )
    assert repo.gates("run", "--check-workflow").returncode == 0


def results(tmp_path, text="a", uri="a.py", line=1):
    place = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}
    (file := tmp_path / "report").write_text(
        json.dumps({"runs": [{"results": [{"message": {"text": text}, "locations": [place]}]}]})
    )
    return read_report(file, "report", tmp_path)


@pytest.mark.parametrize("field", [{"line": float("inf")}, {"uri": "a%00"}, {"uri": "\ud800"}])
def test_an_impossible_place_in_sarif_is_refused(tmp_path, field):
    with pytest.raises(GatesError, match="not a complete SARIF report"):
        results(tmp_path, **field)


def test_half_a_character_in_sarif_costs_only_itself(tmp_path):
    assert results(tmp_path, text="cut \ud83d")[0].message == "cut ?"
