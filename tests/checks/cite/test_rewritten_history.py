"""A citation keeps its birth when its commit is rebased, squashed, amended, picked or stashed."""

import pytest

from tests.support import SRC, Repo, lines, rewritten, shifted

# Main adds three lines in the middle, so that it never conflicts with a branch that adds some at the top.
WIDER = lines(1, 5) + lines(101, 103) + lines(6)


def cite(number, path=SRC):
    return f"The retry budget is set in `{path}:{number}` for all callers.\n"


def fork(repo, base, topic, main):
    """Leaves main checked out. Each of `topic` is one commit."""
    repo.commit({SRC: lines(), **base})
    repo.git("checkout", "-qb", "topic")
    for files in topic:
        repo.commit(files)
    repo.git("checkout", "-q", "main")
    repo.commit(main)


def fresh_clone(repo):
    return repo.clone("--single-branch")


def doubt(repo):
    """Why the one citation is ambiguous, and the line that is guessed. Plain `--fix` must leave it."""
    before = repo.read()
    assert repo.fix() == before
    (citation,) = repo.citations()
    assert citation["status"] == "ambiguous"
    return citation["reason"], citation["guess"]["start"]


@pytest.mark.parametrize(
    "commands",
    [
        [("rebase", "main", "topic")],
        [("cherry-pick", "topic")],
        [("merge", "--squash", "topic")],
        [("merge", "--squash", "topic"), ("commit", "-m", "A new message")],
        [("rebase", "main", "topic"), ("rebase", "--force-rebase", "--reset-author-date", "main")],
    ],
    ids=["rebase", "pick", "squash in progress", "squash", "twice"],
)
def test_a_new_citation_keeps_the_birth_of_its_original(repo, commands):
    fork(repo, {}, [{"doc.md": cite(10)}], {SRC: WIDER})
    for command in commands:
        repo.git(*command)
    assert repo.fix() == cite(13)


def test_the_original_may_have_added_the_cited_line(repo):
    added = lines(1, 20) + lines(201, 202) + lines(21)
    fork(repo, {}, [{SRC: added, "doc.md": cite(21)}], {SRC: WIDER})
    repo.git("rebase", "main", "topic")
    repo.commit({SRC: repo.read(SRC).replace("argument_202", "other")})
    assert repo.fix() == cite(24)


def test_a_rebase_over_renames_of_both_files(repo):
    fork(repo, {"doc.md": lines(101, 110)}, [{"doc.md": f"{lines(101, 110)}\n{cite(10)}"}], {"notes.txt": ""})
    repo.commit({SRC: None, "lib/core.py": WIDER, "doc.md": None, "guide.md": lines(101, 110)})
    repo.git("rebase", "main", "topic")
    assert repo.fix("guide.md").endswith(cite(13, "lib/core.py"))


def test_the_original_branch_is_not_dated_by_its_copy(repo):
    fork(repo, {}, [{"doc.md": cite(10)}], {SRC: WIDER})
    repo.git("cherry-pick", "topic")
    repo.git("checkout", "-q", "topic")
    assert repo.statuses() == ["fresh"]


def test_a_clone_that_has_the_branch_has_the_original(repo):
    fork(repo, {}, [{"doc.md": cite(10)}], {SRC: WIDER})
    repo.git("cherry-pick", "topic")
    assert repo.clone().fix() == cite(13)


def test_a_trailer_names_the_original_when_nothing_else_does(repo):
    fork(repo, {}, [{"doc.md": cite(10)}], {SRC: WIDER})
    repo.git("cherry-pick", "-x", "topic")
    repo.forget_other_commits()
    assert repo.fix() == cite(13)


@pytest.mark.parametrize("is_automatic", [False, True], ids=["stash", "autostash"])
def test_a_citation_that_was_stashed_keeps_its_birth(repo, is_automatic):
    fork(repo, {"doc.md": "Notes\n"}, [{SRC: WIDER}], {"notes.txt": ""})
    repo.write({"doc.md": cite(10)})
    if is_automatic:
        repo.git("rebase", "--autostash", "topic")
    else:
        for command in (["stash"], ["rebase", "topic"], ["stash", "pop"]):
            repo.git(*command)
    assert repo.fix() == cite(13)


def test_an_amendment_may_bring_the_edit_that_the_numbers_were_for(repo):
    repo.commit({SRC: lines()})
    repo.commit({"doc.md": cite(10)})
    repo.stage({SRC: shifted(2)})
    repo.git("commit", "--amend", "--no-edit")
    assert doubt(repo) == ("amended", 12)
    repo.gates("cite", "--accept", "doc.md:1")
    assert repo.statuses() == ["fresh"]


def test_commits_that_were_squashed_in_place_are_no_amendment(repo):
    repo.commit({SRC: lines()})
    repo.commit({"doc.md": cite(10)})
    repo.commit({SRC: shifted(2)})
    repo.git("reset", "--soft", "HEAD~2")
    repo.commit()
    assert repo.fix() == cite(12)


def test_a_name_tells_which_commit_the_numbers_were_for(repo):
    repo.commit({SRC: lines()})
    repo.commit({"doc.md": "See `budget` (src/app.py:21).\n"})
    repo.stage({SRC: f"{lines(1, 20)}def budget():\n    return 3\n{lines(21)}"})
    repo.git("commit", "--amend", "--no-edit")
    assert repo.statuses() == ["fresh"]


def test_a_squashed_repair_is_made_again_in_a_fresh_clone(repo):
    fork(repo, {"doc.md": cite(10)}, [{SRC: shifted(2), "doc.md": cite(12)}], {SRC: WIDER})
    repo.git("merge", "--squash", "topic")
    repo.commit()
    assert fresh_clone(repo).fix() == repo.fix() == cite(15)


@pytest.mark.parametrize(
    ("topic", "right"),
    [
        ([{SRC: shifted(2)}, {"doc.md": cite(12)}], 15),
        ([{SRC: shifted(2), "doc.md": cite(12)}, {"notes.txt": ""}, {"doc.md": cite(12) + "More.\n"}], 15),
    ],
    ids=["after its shift", "with later edits"],
)
def test_a_rebased_repair_is_not_green_in_a_fresh_clone(repo, topic, right):
    fork(repo, {"doc.md": cite(10)}, topic, {SRC: WIDER})
    repo.git("rebase", "main", "topic")
    (citation,) = fresh_clone(repo).citations()
    assert (citation["now"] or citation["guess"])["start"] == right


def test_each_repair_of_a_rebased_branch_misses_the_anchor(repo):
    fork(
        repo,
        {"doc.md": cite(10)},
        [{SRC: shifted(n), "doc.md": cite(10 + n)} for n in (1, 2, 4)],
        {SRC: WIDER},
    )
    repo.git("rebase", "main", "topic")
    assert fresh_clone(repo).fix() == cite(17)


def test_a_line_from_before_a_repair_is_not_green(repo):
    both = "Set in `src/app.py:10`, and read in `src/app.py:{}` by all.\n"
    later = lines(1, 20) + lines(201, 204) + lines(21)
    main = {SRC: WIDER, "doc.md": both.format(28).replace(":10", ":13")}
    fork(repo, {"doc.md": both.format(25)}, [{SRC: later, "doc.md": both.format(29)}], main)
    repo.git("rebase", "-X", "theirs", "main", "topic")
    assert [citation["guess"]["start"] for citation in fresh_clone(repo).citations()] == [13, 32]
    assert repo.fix() == both.format(32).replace(":10", ":13")


def test_a_repair_of_a_line_that_main_deleted_is_not_green(repo):
    fork(repo, {"doc.md": cite(10)}, [{SRC: shifted(2), "doc.md": cite(12)}], {SRC: lines(1, 9) + lines(11)})
    repo.git("rebase", "main", "topic")
    assert fresh_clone(repo).statuses() == ["changed"]


def test_numbers_typed_here_are_never_overruled_by_arithmetic(repo):
    repo.commit({SRC: lines(), "doc.md": cite(10)})
    repo.commit({SRC: WIDER})
    repo.commit({SRC: shifted(2, WIDER), "doc.md": cite(12)})
    assert doubt(repo) == ("stale-repair", 15)


@pytest.mark.parametrize(
    ("source", "number"),
    [(lines(), 11), (shifted(2), 20), (rewritten(10, shifted(2)), 12)],
    ids=["nearby", "with a shift", "after an edit"],
)
def test_a_person_may_point_a_citation_elsewhere(repo, source, number):
    repo.commit({SRC: lines(), "doc.md": cite(10)})
    repo.commit({SRC: source, "doc.md": cite(number)})
    assert repo.statuses() == fresh_clone(repo).statuses() == ["fresh"]


@pytest.mark.parametrize("name", ["doc.md", "old/doc.md"])
def test_a_restored_page_keeps_its_births(repo, name):
    repo.drift(cite(10))
    repo.commit({"doc.md": None})
    repo.commit({"notes.txt": ""})
    repo.commit({name: cite(10)})
    assert repo.fix(name) == cite(12)


def test_a_new_page_of_the_same_name_is_new(repo):
    repo.drift(cite(10))
    repo.commit({"doc.md": None})
    repo.commit({"doc.md": "Time-outs come from `src/app.py:10`.\n"})
    assert repo.statuses() == ["fresh"]


@pytest.mark.parametrize(
    ("path", "status"), [("new/deep/app.py", "changed"), ("vendor/deep/app.py", "unchecked")]
)
def test_replacing_a_folder_does_not_clear_a_dead_citation(repo, path, status):
    repo.commit(
        {"old/deep/app.py": lines(), "old/kept.py": lines(101, 130), "doc.md": cite(10, "old/deep/app.py")}
    )
    repo.commit({"old/deep/app.py": None})
    repo.git("mv", "old", "new")
    repo.commit({"doc.md": cite(10, path)})
    assert repo.statuses() == [status]


def test_a_corrected_folder_is_not_changed_back(repo):
    repo.commit({"client/net.py": lines(), "server/net.py": lines(101, 130)})
    repo.commit({"doc.md": cite(10, "client/net.py")})
    repo.stage({"doc.md": cite(10, "server/net.py")})
    repo.git("commit", "--amend", "--no-edit")
    assert repo.statuses() == ["fresh"]


def test_a_row_in_like_words_on_another_branch_is_no_original(repo, monkeypatch):
    row = "| The handler for {} is implemented at | src/app.py:10 |\n"
    fork(repo, {}, [{"doc.md": row.format("receiving")}], {SRC: WIDER})
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2026-02-02T00:00:00Z")
    repo.commit({"doc.md": row.format("sending")})
    assert repo.clone().statuses() == ["fresh"]


def test_a_choice_that_another_branch_reached_by_a_repair_stands(repo):
    repo.commit({SRC: lines(), "doc.md": cite(10)})
    repo.git("checkout", "-qb", "topic")
    repo.write({SRC: shifted(1)})
    assert repo.fix() == cite(11)
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.commit({"doc.md": cite(11)})
    assert repo.statuses() == ["fresh"]


@pytest.mark.parametrize(
    ("edit", "page"),
    [
        ({"doc.md": "Quite other words for `src/app.py:10`.\n"}, "doc.md"),
        ({"doc.md": None, "guide.md": cite(10)}, "guide.md"),
        ({SRC: None, "lib/core.py": WIDER, "doc.md": cite(10, "lib/core.py")}, "doc.md"),
    ],
    ids=["words", "page", "path"],
)
def test_an_amendment_does_not_clear_a_finding(repo, edit, page):
    fork(repo, {}, [{"doc.md": cite(10)}], {SRC: WIDER})
    repo.git("rebase", "main", "topic")
    repo.stage(edit)
    repo.git("commit", "--amend", "--no-edit")
    assert ".py:13`" in repo.fix(page)


def test_the_reflog_of_another_worktree_counts(repo, tmp_path):
    repo.commit({SRC: lines()})
    repo.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"))
    original = Repo(tmp_path / "linked").commit({"doc.md": cite(10)})
    Repo(tmp_path / "linked").git("checkout", "-q", "HEAD~1")
    repo.commit({SRC: WIDER})
    repo.git("cherry-pick", original)
    repo.git("repack", "-q", "-a", "-d")
    assert repo.fix() == cite(13)


def test_a_damaged_original_is_not_taken_for_none(repo):
    fork(repo, {}, [{"doc.md": cite(10)}], {SRC: WIDER})
    original = repo.git("rev-parse", "topic")
    repo.git("rebase", "main", "topic")
    name = f".git/objects/{original[:2]}/{original[2:]}"
    repo.write({name: None})
    repo.write({name: "damaged"})
    assert f"git object {original} is missing or damaged" in repo.refusal("cite")


def test_a_repair_outlives_a_shift_and_an_amendment(repo):
    repo.drift(cite(10))
    repo.fix()
    repo.stage({SRC: shifted(5)})
    repo.git("commit", "--amend", "--no-edit")
    assert repo.fix() == cite(15)
