"""Where nothing is proved there may be a guess, which only `--unsafe-fixes` writes."""

import json

import pytest

from tests.support import FUNCTIONS, SRC, lines, rewritten, shifted


def guess(start, end=None, confidence="high", path=SRC):
    return {"path": path, "start": start, "end": end or start, "confidence": confidence}


def edit(repo, after, page="src/app.py:10"):
    repo.commit({SRC: lines(), "doc.md": page})
    return repo.commit(after if isinstance(after, dict) else {SRC: after})


@pytest.mark.parametrize(
    ("after", "expected", "words"),
    [
        (rewritten(10), guess(10), "was edited in place"),
        (rewritten(10, shifted(2)), guess(12), "was edited and moved"),
        (
            lines(1, 9) + "raise Stop\n" + lines(11),
            guess(10, confidence="low"),
            "was rewritten in place",
        ),
        (lines(1, 9) + lines(11), None, "was deleted"),
    ],
    ids=["in-place", "moved", "replaced", "deleted"],
)
def test_every_format_tells_what_became_of_the_line(repo, after, expected, words):
    commit = edit(repo, after)
    outcome = repo.json("cite", "--list")
    (finding,), (citation,) = outcome["findings"], outcome["citations"]
    assert citation["guess"] == finding["guess"] == expected
    assert words in finding["message"]
    assert finding["broken_by"] == commit
    (result,) = json.loads(repo.gates("cite", "--format", "sarif").stdout)["runs"][0]["results"]
    assert result["properties"] == {"guess": expected, "broken_by": commit}
    assert "fixes" not in result
    text = repo.gates("cite").stdout
    assert ("help: it is probably" in text or "help: it may" in text) == bool(expected)


def test_only_unsafe_fixes_writes_a_guess(repo):
    edit(repo, rewritten(10, shifted(2)))
    assert repo.fix(resized=True) == "src/app.py:10"
    assert "+src/app.py:12" in repo.gates("cite", "--diff", "--unsafe-fixes").stdout
    done = repo.gates("cite", "--fix", "--unsafe-fixes")
    assert done.returncode == 0
    assert done.stdout.startswith("repaired 1 citation in 1 file, with 1 likely fix")
    assert repo.read() == "src/app.py:12"


def test_a_guess_that_equals_the_citation_is_recorded(repo):
    edit(repo, rewritten(10))
    outcome = repo.cite(fix=True, unsafe_fixes=True)
    assert outcome.verdict == "passed"
    assert outcome.details["census"]["fresh"] == 1
    repo.commit()
    assert repo.clone().statuses() == ["fresh"]


@pytest.mark.parametrize(
    ("page", "after"),
    [
        ("src/app.py:10", shifted(2, lines(1, 9) + "raise Stop\n" + lines(11))),
        ("src/app.py:~10", rewritten(10, shifted(2))),
    ],
    ids=["low-confidence", "approximate"],
)
def test_what_unsafe_fixes_leaves(repo, page, after):
    edit(repo, after, page)
    assert repo.fix(unsafe_fixes=True) == page
    assert repo.rules() == ["cite/changed"]


def test_unsafe_fixes_includes_resized_ranges_and_needs_a_repair(repo):
    edit(repo, lines(1, 11) + lines(13), "src/app.py:10-14")
    assert "--unsafe-fixes goes with --fix or --diff" in repo.refusal("cite", "--unsafe-fixes")
    assert repo.fix(unsafe_fixes=True) == "src/app.py:10-13"


def test_a_guess_in_another_file_gets_its_path_unless_that_is_shared(repo):
    step = FUNCTIONS[FUNCTIONS.index("def step_2") :]
    repo.commit({SRC: FUNCTIONS, "doc.md": "Alone: app.py:45.\n\nShared: app.py:5,45.\n"})
    repo.commit({SRC: FUNCTIONS.replace(step, ""), "lib/app.py": rewritten(45, step)})
    assert repo.fix(unsafe_fixes=True) == "Alone: lib/app.py:5.\n\nShared: app.py:5,45.\n"
    assert "give it a path of its own" in repo.cite().findings[0].help
    assert "--unsafe-fixes" not in repo.gates("cite").stdout


def test_a_file_that_was_moved_and_rewritten_gives_a_guess_and_no_proof(repo):
    edit(
        repo, {SRC: None, "lib/app.py": shifted(1, lines().replace(")", ", more)").replace("_1, more", "_1"))}
    )
    assert repo.citations()[0]["guess"] == guess(11, path="lib/app.py")


@pytest.mark.parametrize(
    ("cited", "expected"),
    [
        ("25-31", guess(27, 32)),
        ("25-90", guess(27, 32, "low")),
        ("14-10", guess(12, 16, "low")),
        ("40-44", None),
    ],
    ids=["overshoots-by-one", "overshoots-by-far", "backwards", "starts-past-the-end"],
)
def test_an_invalid_range_that_starts_right(repo, cited, expected):
    edit(repo, shifted(2), f"src/app.py:{cited}")
    (citation,) = repo.citations()
    assert (citation["status"], citation["guess"]) == ("invalid", expected)


@pytest.mark.parametrize(("was_once_right", "confidence"), [(True, "high"), (False, "low")])
def test_a_misnamed_citation_is_guessed_at_its_name(repo, was_once_right, confidence):
    repo.commit({SRC: FUNCTIONS if was_once_right else shifted(1, FUNCTIONS)})
    repo.commit({SRC: shifted(30, FUNCTIONS)})
    repo.commit({"doc.md": "`step_1` (src/app.py:21)"})
    (citation,) = repo.citations()
    assert (citation["status"], citation["guess"]) == ("misnamed", guess(51, confidence=confidence))
