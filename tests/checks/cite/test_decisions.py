"""The JSON of a finding, and `--apply`."""

import json

import pytest

from gates import GatesError
from gates.workspace.repo import Repo
from tests.support import SRC, lines, rewritten, shifted

PAGE = "The budget is set\nin `src/app.py:10`, and used at `src/app.py:20`.\n\nThe limit is at `src/app.py:25`.\n"
EDITED = shifted(2, rewritten(25, rewritten(20, rewritten(10))))


@pytest.fixture
def findings(repo):
    repo.commit({SRC: lines(), "doc.md": PAGE, "other.md": "The start is at `src/app.py:10`.\n"})
    repo.commit({SRC: EDITED})
    return repo.json("cite")["findings"]


def renumber(finding, **to):
    return {"citation_id": finding["citation_id"], "action": "renumber", "to": finding["guess"] | to}


def decide(finding, action):
    return {"citation_id": finding["citation_id"], "action": action}


def refusal(repo, *decisions):
    before = repo.git("diff"), repo.git("status", "--porcelain")
    message = repo.refusal("cite", "--apply", "-", stdin=json.dumps(decisions))
    assert (repo.git("diff"), repo.git("status", "--porcelain")) == before
    return message


def test_a_finding_holds_all_that_a_decision_needs(findings):
    place = {"path": SRC, "start": 12, "end": 12}
    assert findings[0]["sentence"] == "The budget is set\nin `src/app.py:10`, and used at `src/app.py:20`."
    assert findings[0]["old_text"] == [{"line": 10, "text": "value_10 = compute_10(argument_10)"}]
    assert findings[0]["candidates"] == [place]
    assert findings[0]["guess"] == place | {"confidence": "high"}
    assert len({finding["citation_id"] for finding in findings}) == 4


def test_decisions_are_carried_out(repo, findings, tmp_path):
    decisions = [renumber(findings[0]), decide(findings[1], "accept"), decide(findings[2], "skip")]
    (tmp_path / "list.json").write_bytes(
        json.dumps(decisions, indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    )
    done = repo.gates("cite", "--apply", str(tmp_path / "list.json"))
    assert (done.returncode, done.stdout) == (
        0,
        "1 renumbered, 1 accepted, 1 skipped; commit .gates/anchors\n",
    )
    assert repo.read() == PAGE.replace(":10", ":12")
    assert repo.statuses() == ["fresh", "fresh", "changed", "changed"]


def test_an_id_outlives_other_decisions_and_edits_elsewhere(repo, findings):
    repo.gates("cite", "--apply", "-", stdin=json.dumps([renumber(findings[0], end=13)]))
    repo.commit({"doc.md": f"# Title\n\n{repo.read()}"})
    assert repo.gates("cite", "--apply", "-", stdin=json.dumps([renumber(findings[1])])).returncode == 0
    assert "in `src/app.py:12-13`, and used at `src/app.py:22`" in repo.read()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            {"doc.md": PAGE.replace("The budget", "The old budget")},
            "or the sentence around that, has changed",
        ),
        ({"doc.md": PAGE.replace(":10", ":11")}, "or the sentence around that, has changed"),
        ({"doc.md": None}, "is gone"),
        (
            {SRC: f"import late\n{EDITED}"},
            "the code that `src/app.py:10` at doc.md:2 cites has changed since",
        ),
    ],
)
def test_nothing_is_written_if_one_citation_has_changed_since(repo, findings, change, said):
    repo.write(change)
    assert said in refusal(repo, renumber(findings[3]), renumber(findings[0]))


def test_a_number_that_is_part_of_what_the_sentence_says_may_not_change(repo):
    repo.drift("It retries 3 times, in `src/app.py:10`.\n")
    (finding,) = repo.json("cite")["findings"]
    repo.write({"doc.md": repo.read().replace("3", "500")})
    assert "or the sentence around that, has changed" in refusal(repo, decide(finding, "accept"))


def test_a_place_in_a_file_that_the_finding_does_not_name_must_be_shown_to_be_unchanged(repo, findings):
    repo.commit({"lib.py": "import os\nbudget = 3\n"})
    to = {"path": "lib.py", "start": 2, "end": 2}
    assert "add the text of line 2" in refusal(repo, renumber(findings[3], **to))
    assert "does not have that `first_line`" in refusal(
        repo, renumber(findings[3], **to, first_line="import os")
    )
    repo.gates(
        "cite", "--apply", "-", stdin=json.dumps([renumber(findings[3], **to, first_line="budget = 3")])
    )
    assert repo.read("other.md") == "The start is at `lib.py:2`.\n"


def test_bad_decisions_are_refused_by_their_number(repo, findings):
    good, finding = renumber(findings[3]), findings[0]
    for bad, said in [
        (renumber(finding, start=99, end=99), "Decision 2: src/app.py:99 is not within src/app.py"),
        (renumber(finding, path="../secret"), "Decision 2: ../secret is not a tracked text file"),
        (renumber(finding, start="12"), "decision 2 needs a `to`"),
        (decide(finding, "delete"), "decision 2 needs an `action`"),
        (renumber(finding) | {"action": "accept"}, "decision 2 has a `to`"),
        ("text", "decision 2 needs the `citation_id`"),
        (decide(findings[3], "skip"), "decisions 1 and 2 are about one citation, and disagree"),
    ]:
        assert said in refusal(repo, good, bad)
    assert "stdin is not JSON" in repo.refusal("cite", "--apply", "-", stdin="[")
    assert "holds no list" in repo.refusal("cite", "--apply", "-", stdin="{}")
    assert "cannot read none.json" in repo.refusal("cite", "--apply", "none.json")


def test_a_file_that_changes_while_others_are_written_undoes_them(repo, findings, tmp_path, monkeypatch):
    (tmp_path / "list.json").write_text(json.dumps([renumber(findings[0]), renumber(findings[3])]))
    replace = Repo.replace_if_unchanged

    def replace_while_somebody_types(self, path, before, after):
        repo.write({"other.md": "Typed meanwhile.\n"})
        return replace(self, path, before, after)

    monkeypatch.setattr(Repo, "replace_if_unchanged", replace_while_somebody_types)
    with pytest.raises(GatesError, match="changed during the run, so nothing was written"):
        repo.act("cite", apply=tmp_path / "list.json")
    assert (repo.read(), repo.read("other.md")) == (PAGE, "Typed meanwhile.\n")
