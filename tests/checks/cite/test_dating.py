"""A citation's birth survives everything but a new number."""

import pytest

from tests.support import SRC, lines, shifted

SENTENCE = "The retry budget is set in src/app.py:10, which the client reads.\n"


@pytest.mark.parametrize(
    "edit",
    [
        {"doc.md": SENTENCE.replace(" is ", "\nis ")},
        {"doc.md": "Nothing of the old wording is left: src/app.py:10\n"},
        {"doc.md": "Link: [budget](src/app.py#L10)\n"},
        {"doc.md": SENTENCE.replace("src/app.py", "app.py")},
        {"doc.md": None, "guide/new.md": "# New\n\n" + SENTENCE},
        {"doc.md": "Moved.\n", "other.md": "Other\n\n" + SENTENCE},
        {"doc.md": "Moved.\n", "lib.rs": "/// " + SENTENCE},
    ],
    ids=["wrapped", "reworded", "linked", "shortened", "renamed", "moved", "moved-into-a-comment"],
)
@pytest.mark.parametrize("committed", [True, False])
def test_editing_the_prose_keeps_the_birth(repo, edit, committed):
    repo.write({"other.md": "Other\n"})
    born = repo.drift(SENTENCE)
    (repo.commit if committed else repo.stage)(edit)
    assert [(it["status"], it["born"]) for it in repo.citations()] == [("moved", born)]


def test_a_copy_is_dated_anew_and_its_original_is_not(repo):
    repo.drift(SENTENCE)
    repo.commit({"other.md": SENTENCE})
    assert repo.statuses() == ["moved", "fresh"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- reads {}\n- writes {}\n", "- reads {}\n- writes {}\n"),
        ("- {}\n- {}\n", "- {}\n- {}\n"),
        ("| a | {} |\n| b | {} |\n", "| a | {} |\n| b | {} |\n"),
        ("First {} and then {}.\n", "Wholly other words {}, beside {}!\n"),
    ],
)
def test_a_repair_by_hand_that_reuses_a_neighbours_number(repo, before, after):
    repo.drift(before.format("app.py:10", "app.py:12"))
    repo.commit({"doc.md": after.format("app.py:12", "app.py:14")})
    assert repo.statuses() == ["fresh", "fresh"]


@pytest.mark.parametrize(
    ("numbers", "statuses"),
    [
        ((25, 3, 10), ["moved"] * 3),
        ((10, 25, 29), ["moved", "moved", "fresh"]),
        ((1, 3, 10, 25), ["fresh", "moved", "moved", "moved"]),
    ],
    ids=["reordered", "one-out-and-one-in", "one-in"],
)
def test_a_list_without_words_is_paired_by_its_numbers(repo, numbers, statuses):
    repo.drift("".join(f"- app.py:{n}\n" for n in (3, 10, 25)))
    repo.commit({"doc.md": "".join(f"- app.py:{n}\n" for n in numbers)})
    assert repo.statuses() == statuses


def test_rewriting_the_path_after_a_rename_keeps_the_birth(repo):
    repo.drift(SENTENCE)
    repo.commit({SRC: None, "lib/main.py": shifted(2)})
    repo.commit({"doc.md": SENTENCE.replace(SRC, "lib/main.py")})
    assert "lib/main.py:12" in repo.fix()


def test_pointing_the_same_numbers_at_another_file_is_a_birth(repo):
    repo.write({"lib/app.py": lines(101, 130)})
    repo.drift(SENTENCE)
    repo.commit({"doc.md": SENTENCE.replace(SRC, "lib/app.py")})
    assert repo.statuses() == ["fresh"]


@pytest.mark.parametrize("how", ["revert", "revert-later", "by-hand", "uncommitted"])
def test_a_revert_gives_the_birth_back(repo, how):
    text = SENTENCE + "\nMore.\n" * 3
    repo.drift(text)
    repair = repo.commit({"doc.md": text.replace(":10", ":12")})
    if how == "by-hand":
        repo.commit({"doc.md": text})
    else:
        if how == "revert-later":
            repo.commit({"doc.md": repo.read() + "Later.\n"})
        repo.git("revert", "--no-commit" if how == "uncommitted" else "--no-edit", repair)
    assert repo.statuses() == ["moved"]


def test_numbers_committed_ahead_of_their_code_time_and_again(repo):
    repo.commit({SRC: lines(), "doc.md": "See src/app.py:29.\n"})
    for by in (2, 7):
        repo.commit({"doc.md": f"See src/app.py:{29 + by}.\n"})
        code = repo.commit({SRC: shifted(by)})
        assert [(it["status"], it["born"]) for it in repo.citations()] == [("fresh", code)]


def test_a_repair_followed_by_an_equal_shift_is_not_ahead_of_its_code(repo):
    repo.drift("See src/app.py:10.\n")
    repo.commit({"doc.md": "See src/app.py:12.\n"})
    repo.commit({SRC: shifted(4)})
    assert repo.fix() == "See src/app.py:14.\n"


def branch_with_a_citation(repo):
    repo.commit({SRC: lines()})
    repo.git("checkout", "-qb", "topic")
    born = repo.commit({"doc.md": SENTENCE})
    repo.git("checkout", "-q", "main")
    repo.commit({SRC: shifted(3)})
    return born


@pytest.mark.parametrize("command", [("merge", "--no-edit"), ("merge", "--no-commit"), ("cherry-pick",)])
def test_the_incoming_commit_is_a_parent(repo, command):
    born = branch_with_a_citation(repo)
    if command == ("cherry-pick",):
        repo.commit({"clash.txt": "ours\n"})
        repo.git("checkout", "-q", "topic")
        repo.stage({"clash.txt": "theirs\n"})
        repo.git("commit", "-q", "--amend", "--no-edit")
        born = repo.git("rev-parse", "HEAD")
        repo.git("checkout", "-q", "main")
    repo.git(*command, "topic", check=False)
    assert [(it["now"]["start"], it["born"]) for it in repo.citations()] == [(13, born)]


def test_files_moved_inside_a_merge(repo):
    branch_with_a_citation(repo)
    repo.git("merge", "-q", "--no-commit", "topic")
    repo.commit({"doc.md": None, "guide/doc.md": SENTENCE, SRC: None, "lib/main.py": shifted(3)})
    assert "lib/main.py:13" in repo.fix("guide/doc.md")


def test_a_change_that_a_merge_dropped_is_not_the_anchor(repo):
    repo.commit({SRC: lines()})
    repo.git("checkout", "-qb", "topic")
    repo.commit({SRC: shifted(5)})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "-s", "ours", "--no-edit", "topic")
    repo.commit({"doc.md": SENTENCE})
    repo.commit({SRC: shifted(1)})
    assert "src/app.py:11" in repo.fix()


def test_a_citation_just_typed_is_about_the_working_tree(repo):
    repo.commit({SRC: lines(), "doc.md": "Nothing.\n"})
    repo.write({SRC: shifted(2), "doc.md": SENTENCE})
    assert [(it["status"], it["born"]) for it in repo.citations()] == [("fresh", None)]


def test_the_base_overrules_history_for_the_citations_that_it_holds(repo):
    repo.drift("Old: src/app.py:10.\n")
    repo.git("tag", "import")
    repo.commit({SRC: shifted(3), "new.md": "New: src/app.py:20.\n"})
    outcome = repo.cite(base="import")
    assert [it["now"] and it["now"]["start"] for it in outcome.details["citations"]] == [11, None]
    assert outcome.details["base"] == repo.git("rev-parse", "import")
    repo.write({"gates.toml": '[cite]\nbase = "import"\n'})
    assert repo.fix() == "Old: src/app.py:11.\n"


def test_a_base_before_any_citation_speaks_for_the_import_alone(repo):
    base = repo.commit({SRC: lines()})
    repo.commit({SRC: shifted(2), "doc.md": "Imported: src/app.py:10.\n"})
    repo.commit({"later.md": "Later: src/app.py:20.\n"})
    assert repo.statuses(base=base) == ["moved", "fresh"]


def test_the_base_may_be_a_history_that_was_squashed_away(repo):
    old = repo.commit({SRC: lines(), "doc.md": SENTENCE})
    repo.git("checkout", "-q", "--orphan", "squashed")
    repo.commit({SRC: shifted(2)}, "squash")
    repo.forget_other_commits()
    assert (repo.statuses(), repo.statuses(base=old)) == (["fresh"], ["moved"])


@pytest.mark.parametrize(
    ("before", "after", "statuses"),
    [
        ("8,12", "2,8,12", ["fresh", "moved", "moved"]),
        ("3,8,12", "8,12", ["moved"] * 2),
        ("12,8", "8,12", ["moved"] * 2),
    ],
)
def test_editing_a_list_keeps_the_births_of_its_other_items(repo, before, after, statuses):
    repo.drift(f"Callers: app.py:{before}.\n")
    repo.commit({"doc.md": f"Callers: app.py:{after}.\n"})
    assert repo.statuses() == statuses


def test_following_the_code_with_the_path_alone_keeps_the_birth(repo):
    repo.commit({SRC: lines(), "doc.md": SENTENCE})
    repo.commit({SRC: "from core import *\n", "src/core.py": shifted(2)})
    repo.commit({"doc.md": SENTENCE.replace(SRC, "src/core.py")})
    assert "src/core.py:12" in repo.fix()


def test_numbers_ahead_of_code_that_arrives_by_merge(repo):
    repo.commit({SRC: lines(), "doc.md": SENTENCE})
    repo.git("checkout", "-qb", "topic")
    repo.commit({SRC: shifted(2)})
    repo.git("checkout", "-q", "main")
    repo.commit({"doc.md": SENTENCE.replace(":10", ":12")})
    repo.git("merge", "-q", "--no-edit", "topic")
    assert repo.statuses() == ["fresh"]


def test_one_branch_renames_the_document_that_another_adds_to(repo):
    page = "".join(f"Paragraph {n} of the page.\n\n" for n in range(9))
    repo.commit({SRC: lines(), "doc.md": page})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"doc.md": page + SENTENCE})
    repo.git("checkout", "-q", "main")
    repo.commit({SRC: shifted(2), "doc.md": None, "guide.md": page})
    repo.git("merge", "-q", "--no-edit", "topic")
    assert "src/app.py:12" in repo.fix("guide.md")
