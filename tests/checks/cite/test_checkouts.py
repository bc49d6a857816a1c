"""Checkouts as they really are."""

import pytest

import gates
from tests.support import SRC, Repo, lines, shifted

DOC = "See src/app.py:10.\n"
FIXED = "See src/app.py:12.\n"


def test_a_linked_worktree_shares_the_cache_and_not_the_state(repo, tmp_path):
    repo.drift(DOC)
    repo.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"))
    assert Repo(tmp_path / "linked").fix() == FIXED
    assert repo.read() == DOC
    assert [path.name for path in (repo.root / ".git/gates").iterdir()] == ["cache"]
    assert (repo.root / ".git/worktrees/linked/gates/state/repairs").exists()


def test_from_a_subfolder_paths_are_typed_from_there_and_reported_from_the_root(repo):
    repo.write({"docs/a.md": DOC})
    repo.drift(DOC)
    assert [it["path"] for it in repo.json("cite", folder="docs")["findings"]] == ["doc.md", "docs/a.md"]
    assert [it["path"] for it in repo.json("cite", ".", folder="docs")["findings"]] == ["docs/a.md"]


def test_no_commit_yet(repo):
    assert repo.cite().verdict == "not_applicable"
    repo.stage({SRC: lines(), "doc.md": DOC + "And src/app.py:99.\n"})
    assert repo.statuses() == ["fresh", "invalid"]


def test_a_conflicted_file_is_left_alone_and_a_conflicted_target_is_unchecked(repo):
    repo.commit(
        {SRC: lines(), "lib.py": lines(101, 130), "doc.md": f"Title\n\n{DOC}", "other.md": "lib.py:20\n"}
    )
    repo.git("checkout", "-qb", "topic")
    repo.commit({"doc.md": f"Theirs\n\n{DOC}", "lib.py": "theirs = 1\n" + lines(101, 130)})
    repo.git("checkout", "-q", "main")
    repo.commit({"doc.md": f"Ours\n\n{DOC}", "lib.py": "ours = 1\n" + lines(101, 130), SRC: shifted(2)})
    repo.git("rebase", "topic", check=False)
    conflicted = repo.read()
    assert repo.fix() == conflicted
    assert list(zip(repo.statuses(), repo.reasons(), strict=True)) == [
        ("moved", "unmerged-file"),
        ("unchecked", "unmerged-file"),
    ]


def test_a_shallow_clone_checks_what_it_can_date_and_is_skipped(repo):
    repo.drift(DOC)
    repo.commit({"new.md": "Newer: src/app.py:3.\n"})
    clone = repo.clone("--depth", "2")
    outcome = clone.cite()
    assert (outcome.verdict, outcome.unchecked) == ("skipped", {"shallow-history": 1})
    assert "git fetch --unshallow" in outcome.reason
    assert clone.statuses() == ["unchecked", "fresh"]
    assert [clone.gates("cite", *flag).returncode for flag in ([], ["--allow-skipped"])] == [2, 0]
    clone.git("fetch", "-q", "--unshallow")
    assert clone.statuses() == ["moved", "fresh"]


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_is_never_wrongly_green(repo, kind):
    repo.drift(DOC)
    repo.git("config", "uploadpack.allowFilter", "true")
    outcome = repo.clone(f"--filter={kind}").cite()
    assert (outcome.verdict, outcome.unchecked) == ("skipped", {"missing-object": 1})


def test_a_missing_object_costs_only_the_citations_that_need_it(repo):
    born = repo.commit({SRC: lines(), "lib.py": lines(101, 130), "doc.md": f"{DOC}\nAnd lib.py:3.\n"})
    repo.commit({SRC: shifted(2), "lib.py": lines(100, 130)})
    blob = repo.git("rev-parse", f"{born}:lib.py")
    stored = (repo.root / ".git/objects" / blob[:2] / blob[2:]).rename(repo.root / ".git/aside")
    assert (repo.statuses(), repo.reasons()) == (["moved", "unchecked"], [None, "missing-object"])
    stored.rename(repo.root / ".git/objects" / blob[:2] / blob[2:])
    assert repo.statuses() == ["moved", "moved"]


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_reads_the_rest_from_git(repo, index):
    repo.write({"far/doc.md": DOC})
    repo.drift(DOC, "docs/doc.md")
    repo.git("sparse-checkout", "set", "--cone", index, "docs")
    outcome = repo.cite(fix=True)
    assert repo.read("docs/doc.md") == FIXED
    assert [it.path for it in outcome.findings] == ["far/doc.md"]
    assert not (repo.root / "far").exists()


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_newer_repository_formats(repo, tmp_path, option):
    if option.split("=")[0] not in repo.git("init", "-h", check=False):
        pytest.skip(f"this git has no {option}")
    repo = Repo.create(tmp_path / "newer", option)
    repo.drift(DOC)
    assert repo.rules(since="HEAD~1") == ["cite/moved"]
    assert repo.fix() == FIXED


def test_history_grafted_with_git_replace_counts(repo):
    old = repo.commit({SRC: lines(), "doc.md": DOC})
    repo.git("checkout", "-q", "--orphan", "imported")
    root = repo.commit({SRC: shifted(2)}, "import")
    repo.forget_other_commits()
    assert repo.statuses() == ["fresh"]
    repo.git("replace", "--graft", root, old)
    assert repo.statuses() == ["moved"]


def test_binary_and_oversized_files_are_passed_over_and_the_latter_counted(repo):
    repo.commit({SRC: lines(), "doc.md": DOC, "image.dat": b"\0" + DOC.encode(), "huge.txt": DOC})
    with (repo.root / "huge.txt").open("ab") as file:
        file.truncate(65 << 20)
    outcome = repo.cite()
    assert (outcome.examined, outcome.unchecked) == (1, {"oversized-file": 1})
    assert "huge.txt" in outcome.notes[0]


def test_outside_a_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    with pytest.raises(gates.GatesError, match="not inside a git repository"):
        gates.cite(tmp_path)


def test_a_damaged_index(repo):
    repo.drift(DOC)
    (repo.root / ".git/index").write_bytes(b"DIRC" + bytes(40))
    assert "cannot read the index" in repo.refusal("cite")


def test_a_document_with_a_nul_byte_is_counted(repo):
    repo.commit({SRC: lines(), "doc.md": DOC + "\0"})
    assert repo.cite().unchecked == {"binary-file": 1}


def test_a_commit_that_was_missing_leaves_nothing_stale_in_the_cache(repo):
    born = repo.drift(DOC)
    repo.commit({"doc.md": "Reworded. " + DOC})
    stored = repo.root / ".git/objects" / born[:2] / born[2:]
    aside = stored.rename(repo.root / ".git/aside")
    assert repo.reasons() == ["missing-object"]
    aside.rename(stored)
    assert repo.statuses() == ["moved"]
