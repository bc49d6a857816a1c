"""`--review`, `--new` and `--citing`."""

import pytest

from tests.support import FUNCTIONS, SRC, lines, rewritten, shifted


@pytest.fixture
def changed(repo):
    repo.commit(
        {
            SRC: lines(),
            "doc.md": "".join(
                f"Claim {word} is at app.py:{n}.\n\n" for word, n in zip("abcd", (5, 10, 15, 20), strict=True)
            ),
        }
    )
    repo.commit({SRC: shifted(2, rewritten(5, rewritten(10, rewritten(15, rewritten(20)))))})
    return repo


def test_review_takes_a_hint_a_line_an_acceptance_and_a_skip(changed):
    done = changed.gates("cite", "--review", stdin="h\n99\nwhat\n12-13\na\ns\n")
    assert [line.split()[-1] for line in changed.read().split("\n\n")[:4]] == [
        "app.py:7.",
        "app.py:12-13.",
        "app.py:15.",
        "app.py:20.",
    ]
    assert changed.statuses() == ["fresh", "fresh", "fresh", "changed"]
    for shown in (
        "compute_5(argument_5)",
        "compute_5(argument_5, retries)",
        "has 32 lines",
        "2 rewritten, 1 accepted, 1 left",
    ):
        assert shown in done.stdout


def test_answers_given_before_the_input_ends_are_kept(changed):
    changed.gates("cite", "--review", stdin="h\n")
    assert changed.statuses() == ["fresh", "changed", "changed", "changed"]


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("app.py:24-26", "`step_1` (`src/app.py:24-26`)"),
        ("app.py::step_2", "`step_2` (`src/app.py:41`)"),
        ("src/app.py:1", "`step_0` (`src/app.py:1`)"),
    ],
)
def test_a_new_citation_passes_its_own_check(repo, typed, printed):
    repo.commit({SRC: FUNCTIONS})
    assert repo.gates("cite", "--new", typed, folder="src").stdout == printed + "\n"
    repo.commit({"doc.md": printed})
    assert repo.statuses() == ["fresh"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("src/app.py:61", "has 60 lines"),
        ("src/app.py:5-3", "has 60 lines"),
        ("src/app.py:20", "is blank or only punctuation"),
        ("src/app.py::stepp_1", "did you mean `step_1`"),
        ("src/ap.py:1", "did you mean app.py"),
        ("../outside.py:1", "outside the repository"),
        ("src/app.py", "PATH:LINE"),
    ],
)
def test_new_refuses(repo, typed, message):
    repo.commit({SRC: FUNCTIONS})
    assert message in repo.refusal("cite", "--new", typed)


def test_citing_goes_by_where_the_text_is_today(repo):
    repo.write({"lib.py": lines(101, 130)})
    repo.drift("app.py:9-11\n\napp.py:20\n\nlib.py:12\n")
    assert (
        repo.gates("cite", "--citing", "src/app.py:13").stdout
        == "doc.md:1:1: moved: app.py:9-11 -> src/app.py:11-13\n"
    )
    assert [it["line"] for it in repo.json("cite", "--citing", "src")["citations"]] == [1, 3]
    assert "matches no tracked file" in repo.refusal("cite", "--citing", "nowhere.py")
