"""`--fix` settles the merge conflicts that repairs and records cause, and no others."""

import pytest

from tests.support import SRC, lines, shifted

PAGE = "See `src/app.py:{}` and `src/app.py:{}`.\n"
LOWER = lines(1, 15) + lines(101, 104) + lines(16)
ANCHORS, BASELINE = ".gates/anchors", ".gates/baseline"


def diverge(repo, page, *, ours=None, theirs=None, config=""):
    """Main shifts the whole source and topic its lower half. Each repairs the page, and may then edit it."""
    repo.stage({SRC: lines(), "doc.md": page, "gates.toml": config})
    repo.cite(fix=True)
    repo.commit()
    repo.git("branch", "topic")
    for branch, source, edit in (("topic", LOWER, theirs), ("main", shifted(2), ours)):
        repo.git("checkout", "-q", branch)
        repo.write({SRC: source})
        repo.cite(fix=True, resized=True)
        if edit:
            repo.write({"doc.md": repo.read().replace(*edit)})
            repo.cite(fix=True)
        repo.commit()


def conflict(repo, *command):
    assert repo.attempt("git", *(command or ["merge", "topic"])).returncode == 1
    return repo.read()


@pytest.mark.parametrize("config", ["", "[cite]\nrecord = true\n"], ids=["history", "records"])
@pytest.mark.parametrize(
    "command", ["merge topic", "rebase main topic", "cherry-pick topic", "merge --squash topic"]
)
def test_one_fix_settles_a_conflict_of_numbers(repo, command, config):
    diverge(repo, PAGE.format(5, 25), config=config)
    conflict(repo, *command.split())
    done = repo.gates("cite", "--fix")
    assert done.returncode == 0
    assert "settled 1 merge conflict in doc.md; `git add` it" in done.stdout
    assert repo.read() == PAGE.format(7, 31)
    assert repo.git("diff", "--name-only", "--diff-filter=U") == "doc.md"
    repo.stage()
    repo.git("rebase", "--continue") if "rebase" in command else repo.commit()
    assert repo.clone("--single-branch").rules() == []


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize(
    "page", ["- src/app.py:{}\n- src/app.py:{}\n", "[a](src/app.py#L{}) or src/app.py, line {}\n"]
)
def test_any_style_of_conflict_and_citation(repo, style, newline, page):
    repo.git("config", "merge.conflictStyle", style)
    page = f"\ufeffTitle\n=======\n\n{page}".replace("\n", newline)
    diverge(repo, page.format(5, 25))
    conflict(repo)
    assert repo.fix() == page.format(7, 31)


def test_other_conflicts_stay_byte_for_byte(repo):
    filler = "".join(f"Line {n} of the filler.\n" for n in range(8))
    diverge(repo, f"{PAGE.format(5, 25)}\n{filler}\nEnd\n", ours=("End", "Ours"), theirs=("End", "Theirs"))
    before = conflict(repo)
    done = repo.gates("cite", "--fix")
    assert "other conflicts remain there" in done.stdout
    assert done.returncode != 0
    assert repo.read().partition(filler)[2] == before.partition(filler)[2]
    assert repo.read().count("<<<<<<<") == 1


@pytest.mark.parametrize(
    ("page", "ours", "theirs"),
    [
        (PAGE, ("See", "Read"), None),
        (PAGE, (":27", ":20"), (":29", ":8")),
        (
            "Open localhost:8000 or db.py:5432, and `src/app.py:{}` and `src/app.py:{}`.\n",
            None,
            ("8000", "9000"),
        ),
        ("src/app.py:{}, src/app.py:{}\n", None, ("5, src/app.py:29", "29, src/app.py:5")),
    ],
    ids=["words", "both aimed elsewhere", "a port", "a reordered list"],
)
def test_what_needs_a_person_is_left_alone(repo, page, ours, theirs):
    diverge(repo, page.format(5, 25), ours=ours, theirs=theirs)
    before = conflict(repo)
    assert repo.fix() == before


@pytest.mark.parametrize(
    ("edit", "settled"), [({"ours": (":27", ":12")}, 12), ({"theirs": (":29", ":12")}, 14)]
)
def test_the_side_that_aimed_elsewhere_wins(repo, edit, settled):
    diverge(repo, PAGE.format(5, 25), **edit)
    conflict(repo)
    assert repo.fix() == PAGE.format(7, settled)


def test_diff_shows_the_settlement_and_writes_nothing(repo):
    diverge(repo, PAGE.format(5, 25))
    before = conflict(repo)
    patch = repo.gates("cite", "--diff").stdout
    assert repo.read() == before
    repo.git("apply", stdin=patch.encode())
    assert repo.read() == PAGE.format(7, 31)


def test_a_plain_renumbering_leaves_the_records_alone(repo):
    diverge(repo, PAGE.format(5, 25), config="[cite]\nrecord = true\n")
    assert len(repo.git("log", "--all", "--format=%h", "--", ANCHORS).split()) == 1


def test_nothing_is_recorded_or_dropped_for_a_page_with_markers(repo):
    diverge(repo, PAGE.format(5, 25), ours=("See", "Read"), config="[cite]\nrecord = true\n")
    conflict(repo)
    before = repo.read(ANCHORS)
    repo.cite(fix=True)
    assert repo.read(ANCHORS) == before


@pytest.fixture
def grown(repo):
    """Two branches that each added a record and debt, at the same place in both files."""
    repo.commit({SRC: lines(), "a.md": "See src/app.py:97.\n\nAnd src/app.py:1.\n"})
    repo.gates("cite", "--accept", "a.md:3")
    repo.gates("baseline")
    repo.commit()
    for branch in ("topic", "other"):
        repo.git("checkout", "-qb", branch, "main")
        repo.commit({f"{branch}.md": "See src/app.py:98.\n\nAnd src/app.py:2.\n"})
        repo.gates("cite", "--accept", f"{branch}.md:3")
        repo.gates("baseline", "--allow-increase", "--reason", branch)
        repo.commit()
    return repo


def test_the_stored_files_merge(grown):
    grown.git("merge", "topic")
    outcome = grown.cite()
    assert (outcome.findings, outcome.exempted["baseline"]) == ([], 3)
    assert len(grown.read(ANCHORS).splitlines()) == 4


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_fix_keeps_both_sides_where_git_does_not(grown, style):
    grown.write({".git/info/attributes": "* merge=text\n"})
    grown.attempt("git", "-c", f"merge.conflictStyle={style}", "merge", "topic")
    assert "merge conflict" in grown.refusal("cite")
    done = grown.gates("cite", "--fix")
    assert f"settled 2 merge conflicts in {ANCHORS}" in done.stdout
    assert "3 known findings hidden by the baseline" in done.stdout


def test_two_choices_stay_in_conflict_however_often_one_was_repaired(repo):
    diverge(repo, PAGE.format(5, 25), ours=(":27", ":20"), theirs=(":29", ":8"))
    for count in range(3, 9):
        repo.write({SRC: shifted(count)})
        repo.fix()
        repo.commit()
    before = conflict(repo)
    assert repo.fix() == before


def test_a_path_that_one_side_spelled_out_stays_so(repo):
    diverge(repo, "See `app.py:25`.\n", theirs=("app.py", SRC))
    conflict(repo)
    assert repo.fix() == "See `src/app.py:31`.\n"


@pytest.mark.parametrize("page", ["See src/app.py:{}.", "At src/app.py:{0}\n=======\nOr src/app.py:{0}.\n"])
def test_no_final_newline_and_a_heading_like_a_marker(repo, page):
    diverge(repo, page.format(25))
    conflict(repo)
    assert repo.fix() == page.format(31)


def test_a_stash_that_conflicts_when_popped(repo):
    repo.commit({SRC: lines(), "doc.md": PAGE.format(5, 25)})
    repo.write({"doc.md": PAGE.format(5, 18)})
    repo.git("stash")
    repo.commit({SRC: shifted(2), "doc.md": PAGE.format(7, 27)})
    conflict(repo, "stash", "pop")
    assert repo.fix() == PAGE.format(7, 20)


def test_a_choice_that_the_other_side_once_had_as_a_repair_wins(repo):
    repo.commit({SRC: lines(), "doc.md": "See src/app.py:10.\n"})
    repo.git("checkout", "-qb", "topic")
    for count in (1, 2):
        repo.write({SRC: shifted(count)})
        repo.fix()
        repo.commit()
    repo.git("checkout", "-q", "main")
    repo.commit({"doc.md": "See src/app.py:11.\n"})
    conflict(repo)
    assert repo.fix() == "See src/app.py:13.\n"
