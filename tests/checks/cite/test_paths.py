"""Which file a path means."""

import pytest

from tests.support import FUNCTIONS, SRC, lines, shifted


def targets(repo):
    return [citation["target"] and citation["target"]["path"] for citation in repo.citations()]


def test_a_bare_name_that_has_become_ambiguous_gets_more_of_its_path(repo):
    repo.drift("See app.py:10.\n")
    repo.commit({"later/app.py": lines(101, 130)})
    assert repo.fix() == "See src/app.py:12.\n"


def test_a_fresh_citation_keeps_its_name_though_a_twin_file_appears(repo):
    repo.commit({SRC: lines(), "doc.md": "See app.py:10.\n"})
    repo.commit({"later/app.py": lines(101, 130)})
    assert repo.statuses() == ["fresh"]


@pytest.mark.parametrize(
    ("text", "other", "meant"),
    [
        ("app.py:25", lines(101, 105), SRC),
        ("`step_1` (app.py:25)", lines(101, 160), SRC),
        ("All of this is in src/app.py.\n\nSee app.py:25.", lines(101, 160), SRC),
        ("app.py:25", lines(101, 160), None),
        ("All of this is in lib/app.py.\n\nSee app.py:25.", lines(101, 105), None),
    ],
    ids=["length", "name", "document", "no-clue-but-being-beside-it", "clues-disagree"],
)
def test_clues_choose_among_files_of_one_name(repo, text, other, meant):
    repo.commit({SRC: FUNCTIONS, "lib/app.py": other, "lib/doc.md": text})
    assert targets(repo) == [meant]


def test_a_full_path_wins_unless_the_writer_has_one_nearer(repo):
    repo.commit(
        {SRC: lines(), f"pkg/{SRC}": lines(101, 130), "doc.md": f"{SRC}:3", "pkg/docs/doc.md": f"{SRC}:3"}
    )
    assert targets(repo) == [SRC, None]


def test_a_folder_rename_leaves_a_short_spelling_fresh(repo):
    repo.commit({SRC: lines(), "doc.md": "See app.py:10.\n"})
    repo.commit({SRC: None, "lib/app.py": lines()})
    assert repo.statuses() == ["fresh"]


def test_a_link_is_mended_when_its_document_moves(repo):
    text = "A page about the budget, which is [here]({}src/app.py#L10).\n"
    repo.commit({SRC: lines(), "docs/doc.md": text.format("../")})
    repo.commit({"docs/doc.md": None, "docs/guide/doc.md": text.format("../")})
    assert repo.fix("docs/guide/doc.md") == text.format("../../")


@pytest.mark.parametrize(
    ("text", "status", "reason"),
    [
        ("src/app.py:12-10", "invalid", "backwards"),
        ("src/app.py:0", "invalid", "line-zero"),
        ("src/app.py:31", "invalid", "past-the-end"),
        ("src/ap.py:3", "invalid", "near-name"),
        ("src/old.py:3", "invalid", "removed-file"),
        ("src/app2.py:3", "unchecked", "no-such-file"),
        ("Transport.py:3", "unchecked", "no-such-file"),
        ("../../outside.py:3", "unchecked", "no-such-file"),
        ("src/new.py:3", "unchecked", "untracked-file"),
        ("src/blob.bin:3", "unchecked", "not-text"),
    ],
)
def test_what_cannot_be_anchored(repo, text, status, reason):
    repo.commit({SRC: lines(), "src/old.py": lines(101, 110), "src/blob.bin": b"\0\1\n" * 9})
    repo.commit({"src/old.py": None})
    repo.commit()
    repo.commit({"doc.md": text})
    repo.write({"src/new.py": lines()})
    assert (repo.statuses(), repo.reasons()) == ([status], [reason])


def test_numbers_that_fit_only_the_parent_were_counted_there(repo):
    repo.commit({SRC: lines()})
    repo.commit({SRC: lines(11, 30), "doc.md": "See src/app.py:25.\n"})
    assert repo.fix() == "See src/app.py:15.\n"


def test_a_new_file_at_an_old_path_is_not_the_cited_one(repo):
    repo.commit({SRC: lines(), "doc.md": "See src/app.py:10.\n"})
    repo.commit({SRC: None, "src/core.py": shifted(1)})
    repo.commit({SRC: lines(101, 130)})
    assert repo.fix() == "See src/core.py:11.\n"


def test_a_full_path_that_now_names_another_file_is_not_fresh(repo):
    repo.commit({SRC: lines(), "doc.md": "See src/app.py:10.\n"})
    repo.commit({SRC: None, f"legacy/{SRC}": lines()})
    repo.commit({SRC: lines(101, 130)})
    assert repo.fix() == "See legacy/src/app.py:10.\n"


def test_a_link_from_the_root_breaks_when_its_document_leaves_the_root(repo):
    repo.commit({SRC: lines(), "doc.md": "[it](src/app.py#L10)\n"})
    repo.commit({"doc.md": None, "docs/doc.md": "[it](src/app.py#L10)\n"})
    assert repo.fix("docs/doc.md") == "[it](../src/app.py#L10)\n"


def test_a_deleted_file_of_an_unknown_type(repo):
    repo.commit({"rules.xyz": lines(), "doc.md": "rules.xyz:10"})
    repo.commit({"rules.xyz": None})
    assert repo.statuses() == ["changed"]


@pytest.mark.parametrize("numbers", ["50-25", "0"])
def test_impossible_numbers_beside_a_name_and_two_candidates(repo, numbers):
    repo.commit({SRC: FUNCTIONS, "lib/app.py": lines(), "doc.md": f"`step_0` (app.py:{numbers})"})
    assert (repo.statuses(), targets(repo)) == (["invalid"], [SRC])
