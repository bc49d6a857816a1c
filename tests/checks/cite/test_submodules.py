import pytest

from tests.support import Repo, lines, rewritten, shifted


@pytest.fixture
def upstream(repo, tmp_path):
    upstream = Repo.create(tmp_path / "upstream")
    upstream.commit({"pkg/ref.py": lines(), "pkg/still.py": lines(101, 130)})
    repo.git("submodule", "add", "-q", str(upstream.root), "vendor/lib")
    repo.commit({"doc.md": "A vendor/lib/pkg/ref.py:10\n\nB ref.py:20\n\nC still.py:5\n"})
    return upstream


def bump(repo, upstream, files):
    upstream.commit(files)
    repo.git("-C", "vendor/lib", "pull", "-q")


def test_a_bump_repairs_what_moved_and_lists_what_changed(repo, upstream):
    bump(repo, upstream, {"pkg/ref.py": None, "pkg/new.py": rewritten(20, shifted(4))})
    repo.stage()
    assert repo.statuses(staged=True) == ["moved", "changed", "fresh"]
    assert repo.fix().startswith("A vendor/lib/pkg/new.py:14\n")
    repo.commit()
    assert repo.statuses() == ["fresh", "changed", "fresh"]


def test_a_checkout_that_is_not_the_gitlink_is_reported_and_not_followed(repo, upstream):
    bump(repo, upstream, {"pkg/ref.py": shifted(4)})
    assert repo.fix().startswith("A vendor/lib/pkg/ref.py:10\n")
    assert repo.rules() == ["cite/submodule-drift"]


def test_a_submodule_that_moved(repo, upstream):
    repo.git("mv", "vendor/lib", "vendor/other")
    assert repo.fix() == "A vendor/other/pkg/ref.py:10\n\nB ref.py:20\n\nC still.py:5\n"


def test_an_absent_submodule_is_skipped_loudly(repo, upstream):
    outcome = repo.clone().cite()
    assert (outcome.verdict, outcome.unchecked) == ("skipped", {"submodule-absent": 3})
    assert "git submodule update --init" in outcome.reason


def test_a_submodule_without_the_old_commit_is_skipped(repo, upstream):
    bump(repo, upstream, {"pkg/ref.py": shifted(4)})
    repo.git("config", "-f", ".gitmodules", "submodule.vendor/lib.url", upstream.root.as_uri())
    repo.commit({"own.py": lines(201, 210), "own.md": "own.py:3"})
    outcome = repo.clone("--recurse-submodules", "--shallow-submodules").cite()
    assert (outcome.verdict, outcome.examined, outcome.unchecked) == ("skipped", 1, {"missing-object": 3})


def test_a_short_path_that_a_submodule_has_too_is_not_the_projects(repo, upstream):
    text = "It is forbidden (`still.py:5`).\n\n`compute_205` (`still.py:5`)\n"
    repo.commit({"review/still.py": lines(201, 230), "doc.md": None, "review.md": text})
    repo.commit({"review/still.py": shifted(2, lines(201, 230))})
    assert repo.reasons() == ["ambiguous-path", None]
    assert repo.statuses() == ["unchecked", "moved"]
    assert repo.clone().reasons() == ["submodule-absent", None]
