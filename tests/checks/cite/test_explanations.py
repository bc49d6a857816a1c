"""What a newcomer reads: the commit that broke a citation, `--why`, and the report after a repair."""

import re

import pytest

from gates.checks.cite import census
from tests.support import PROJECT, SRC, lines, rewritten, shifted


def test_a_finding_names_the_commit_that_took_the_line_away(repo):
    repo.commit({SRC: lines(), "doc.md": "src/app.py:10"})
    repo.commit({SRC: shifted(1)})
    repo.commit({SRC: lines(1, 31)})
    culprit = repo.commit({SRC: shifted(2)})
    repo.commit({SRC: shifted(3)})
    assert repo.cite().findings[0].message.endswith(f"to line 13; broken by commit {culprit[:8]}")


def test_an_edit_that_was_undone_is_not_blamed(repo):
    repo.commit({SRC: lines(), "doc.md": "src/app.py:10"})
    repo.commit({SRC: lines().replace("argument_10", "argument_10, 1")})
    repo.commit({SRC: lines(1, 31)})
    culprit = repo.commit({SRC: rewritten(10, lines(1, 31))})
    assert repo.json("cite")["findings"][0]["broken_by"] == culprit


def test_a_formatter_that_left_the_line_in_place_is_not_blamed(repo):
    split = lines().replace("(argument_10)", "(\n    argument_10\n)")
    repo.commit({SRC: lines(), "doc.md": "src/app.py:10"})
    repo.commit({SRC: split})
    culprit = repo.commit({SRC: shifted(1, split)})
    assert repo.json("cite")["findings"][0]["broken_by"] == culprit


def test_a_finding_may_be_caused_by_uncommitted_changes(repo):
    repo.commit({SRC: lines(), "doc.md": "src/app.py:10"})
    repo.write({SRC: shifted(2)})
    (finding,) = repo.json("cite")["findings"]
    assert finding["message"].endswith("broken by uncommitted changes")
    assert finding["broken_by"] is None


def test_why_tells_each_commit_that_mattered(repo):
    commits = [
        repo.commit({SRC: lines(), "doc.md": "See src/app.py:10.\n"}, "Write it"),
        repo.commit({SRC: shifted(2), "doc.md": "See src/app.py:12.\n"}, "Repair it"),
        repo.commit({SRC: shifted(3)}, "Import more"),
        repo.commit({SRC: shifted(3, lines(1, 33))}, "Add lines below"),
        repo.commit({SRC: rewritten(10, shifted(3, lines(1, 33)))}, "Retry"),
    ]
    done = repo.gates("cite", "--why", "doc.md:1")
    story = re.sub(r" \(\d{4}-\d\d-\d\d\)", "", done.stdout)
    for letter, commit in zip("ABCDE", commits, strict=True):
        story = story.replace(commit[:8], letter)
    assert done.returncode == 0
    assert story.splitlines()[:-2] == [
        "doc.md:1:5: `src/app.py:12`",
        "  A Write it",
        "    wrote the citation as src/app.py:10",
        "  B Repair it",
        "    changed the citation to src/app.py:12",
        "    the cited text was then at src/app.py:12",
        "      12 | value_10 = compute_10(argument_10)",
        "  C Import more",
        "    moved the cited text to src/app.py:13",
        "  E Retry",
        "    edited the cited text, and left it at src/app.py:13",
        "      13 | value_10 = compute_10(argument_10, retries)",
        "  status today: changed",
    ]


def test_why_tells_all_the_citations_of_a_line_unless_a_column_is_given(repo):
    repo.commit({SRC: lines(), "doc.md": "src/app.py:10 and other.py:3 and src/app.py::value_3\n"})
    assert repo.gates("cite", "--why", "doc.md:1").stdout.count("status today") == 3
    story = repo.gates("cite", "--why", "doc.md:1:20").stdout
    assert story.count("status today") == 1
    assert "a file that this repository does not have" in story


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["doc.md"], "--why takes the place of the citation as FILE:LINE"),
        (["doc.md:7"], "doc.md:7 holds no citation"),
        (["gone.md:1"], "gone.md matches no tracked file"),
        (["doc.md:1", "--fix"], "do not go together"),
    ],
)
def test_why_refuses(repo, arguments, words):
    repo.drift("src/app.py:10")
    assert words in repo.refusal("cite", "--why", *arguments)


def test_after_a_repair_written_still_means_the_sentence(repo):
    born = repo.drift("src/app.py:10")
    repo.fix()
    repaired = repo.commit()
    repo.commit({SRC: shifted(3)})
    report = repo.gates("cite").stdout
    assert f"the sentence was written in {born[:8]}" in report
    assert f"when it was renumbered in {repaired[:8]}" in report


@pytest.mark.parametrize("scope", [[], ["--staged"]])
def test_a_repair_is_told_first_and_not_advised_again(repo, scope):
    repo.commit({SRC: lines(), "doc.md": "src/app.py:10\n\nsrc/app.py:20\n"})
    repo.stage({SRC: shifted(2, lines(1, 19) + lines(21))})
    report = repo.gates("cite", "--fix", *scope).stdout
    assert report.splitlines()[:2] == [
        "repaired 1 citation in 1 file",
        "  doc.md:1: changed `src/app.py:10` to point at src/app.py:12",
    ]
    assert "--fix" not in report


def test_text_that_went_to_an_untracked_file_asks_for_git_add(repo):
    repo.commit({SRC: lines(), "doc.md": "src/app.py:27"})
    repo.write({SRC: lines(1, 24), "src/new one.py": lines(25, 30), "notes.txt": lines()})
    assert "run `git add 'src/new one.py'`" in repo.cite().findings[0].help
    repo.stage()
    assert repo.statuses() == ["moved"]


def test_every_documented_reason_has_words():
    table = (
        (PROJECT / "docs/cite.md")
        .read_text()
        .partition("## Why a citation goes unchecked")[2]
        .partition("##")[0]
    )
    documented = re.findall(r"`([a-z-]+)`", "".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE)))
    assert len(documented) == 32
    for reason in documented:
        assert re.fullmatch(rf"2 [\w ]+s .+ \({reason}\)", census.counted(reason, 2))


def test_review_shows_the_whole_sentence_and_the_code_around_both_places(repo):
    page = (
        f"Before.\nIt starts {'long ' * 30}here,\nis at src/app.py:10 {'and ' * 30}so\nends here.\nAfter.\n"
    )
    repo.commit({SRC: lines(), "doc.md": page})
    repo.commit({SRC: rewritten(10, shifted(20))})
    shown = repo.gates("cite", "--review", stdin="q\n").stdout
    assert [line in shown for line in page.splitlines()] == [False, True, True, True, False]
    for line in (" 7 | value_7 ", "10 > value_10 ", "30 > value_10 ", "33 | value_13 "):
        assert line in shown
