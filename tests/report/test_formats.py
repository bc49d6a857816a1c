"""JSON, SARIF and GitHub output."""

import json
from unittest.mock import ANY

import pytest

from tests.support import SRC, lines, shifted

DOC = "See src/app.py:10-12.\n"


@pytest.mark.parametrize("layout", ["text", "json", "sarif", "github"])
@pytest.mark.parametrize("command", ["cite", "check"])
def test_the_exit_code_is_the_same_in_every_format(repo, command, layout):
    repo.drift(DOC)
    shallow = repo.clone("--depth", "1")
    codes = [it.gates(command, "--format", layout).returncode for it in (repo, shallow)]
    repo.fix()
    assert [*codes, repo.gates(command, "--format", layout).returncode] == [1, 2, 0]


def test_the_json_contract(repo):
    born = repo.drift(DOC)
    culprit = repo.git("rev-parse", "HEAD")
    report = json.loads(repo.gates("cite", "--list", "--format", "json").stdout)
    (outcome,) = report["outcomes"]
    assert report["schema"] == 1
    head = {"gate": "cite", "verdict": "failed", "reason": None, "examined": 1, "unchecked": {}}
    assert head.items() <= outcome.items()
    assert outcome["findings"] == [
        {
            "rule": "cite/moved",
            "severity": "error",
            "path": "doc.md",
            "line": 1,
            "column": 5,
            "end_line": 1,
            "end_column": 21,
            "message": f"`src/app.py:10-12` has moved 2 lines down, to lines 12-14; broken by commit {culprit[:8]}",
            "help": "run `gates cite --fix`",
            "fingerprint": "3d1aeed53e03f7d9f578",
            "fixable": True,
            "guess": None,
            "broken_by": culprit,
            "sentence": DOC.strip(),
            "old_text": [{"line": n, "text": lines(n, n).strip()} for n in (10, 11, 12)],
            "candidates": [{"path": "src/app.py", "start": 12, "end": 14}],
            "citation_id": ANY,
        }
    ]
    assert outcome["citations"] == [
        {
            "path": "doc.md",
            "line": 1,
            "column": 5,
            "text": "src/app.py:10-12",
            "target": {"path": SRC, "start": 10, "end": 12},
            "status": "moved",
            "reason": None,
            "edited": False,
            "now": {"path": SRC, "start": 12, "end": 14},
            "guess": None,
            "born": born,
        }
    ]


def sarif(repo):
    return json.loads(repo.gates("cite", "--format", "sarif").stdout)


def test_sarif_fixes_give_what_fix_gives(repo):
    repo.commit({SRC: lines(), "my doc.md": "日本 [app.py:9](src/app.py#L9)\n"})
    repo.commit({SRC: None, "lib/main.py": shifted(2)})
    (result,) = sarif(repo)["runs"][0]["results"]
    (change,) = result["fixes"][0]["artifactChanges"]
    text = repo.read("my doc.md")
    for replacement in reversed(change["replacements"]):
        region = replacement["deletedRegion"]
        text = (
            text[: region["startColumn"] - 1]
            + replacement["insertedContent"]["text"]
            + text[region["endColumn"] - 1 :]
        )
    assert change["artifactLocation"]["uri"] == "my%20doc.md"
    assert text == repo.fix("my doc.md")


def test_fingerprints_are_distinct_and_survive_a_shift(repo):
    def fingerprints():
        return [
            result["partialFingerprints"]["primaryLocationLineHash"]
            for result in sarif(repo)["runs"][0]["results"]
        ]

    repo.drift(f"One. {DOC}\nTwo. {DOC}")
    before = fingerprints()
    repo.commit({"doc.md": "# Title\n\n" + repo.read(), SRC: shifted(5)})
    assert fingerprints() == before
    assert len(set(before)) == 2


def test_github_output_keeps_names_as_text_and_writes_a_summary(repo, tmp_path, monkeypatch):
    summary = tmp_path / "summary.md"
    summary.write_text("earlier\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    repo.drift(DOC, "a,b%\n::error::<b>|.md")
    annotation, census = repo.gates("cite", "--format", "github").stdout.splitlines()
    assert annotation.startswith("::error file=a%2Cb%25%0A%3A%3Aerror%3A%3A<b>|.md,line=1,endLine=1,col=5,")
    assert census.startswith("::notice title=gates cite::cite: failed")
    written = summary.read_text()
    assert written.startswith("earlier\n### gates cite")
    assert "<b>" not in written
    assert [row.count("|") for row in written.splitlines() if "cite/moved" in row] == [5]
