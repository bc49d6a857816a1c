"""What gates cannot read in the usual way is read in another, counted, or refused. It is never taken for empty."""

import os
import unicodedata

import pytest

from tests.support import SRC, Repo, lines, shifted

DOC = "See src/app.py:10.\n"
LINK = "See https://forge.example/us/project/blob/{}/src/app.py#L{}.\n"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 900\n"


@pytest.fixture(params=["--sparse-index", "--no-sparse-index"])
def make_sparse(repo, request):
    return lambda: repo.git("sparse-checkout", "set", request.param, "src", "docs")


@pytest.fixture
def reftable(repo, tmp_path):
    if "--ref-format" not in repo.attempt("git", "init", "-h").stdout:
        pytest.skip("this git has no reftable")
    return Repo.create(tmp_path / "reftable", "--ref-format=reftable")


@pytest.mark.parametrize("staged", [False, True])
def test_a_sparse_checkout_reads_records_and_the_baseline(repo, make_sparse, staged):
    repo.drift(DOC, "docs/a.md")
    repo.gates("cite", "--accept", "docs/a.md:1")
    repo.commit({"other/b.md": "See src/app.py:99.\n"})
    repo.gates("baseline")
    repo.commit()
    make_sparse()
    repo.stage({SRC: shifted(2) + "more = 1\n"})
    outcome = repo.cite(staged=staged, fix=True)
    assert (outcome.verdict, outcome.findings) == ("passed", [])
    assert repo.read("docs/a.md") == DOC


def test_a_sparse_checkout_reads_a_config_that_it_leaves_out(repo):
    repo.drift(DOC, "docs/a.md")
    repo.commit({"gates.toml": "[cite]\narchive = ['docs/']\n"})
    repo.git("sparse-checkout", "set", "--no-cone", "/src/", "/docs/")
    assert repo.statuses() == ["archived"]


def test_a_sparse_checkout_keeps_the_records_of_other_folders(repo, make_sparse):
    repo.commit({SRC: lines(), "other/b.md": DOC, "gates.toml": "[cite]\nrecord = true\n"})
    repo.cite(fix=True)
    repo.commit()
    make_sparse()
    repo.stage({"docs/a.md": DOC})
    repo.cite(fix=True)
    assert "other/b.md" in repo.read(".gates/anchors")
    assert "docs/a.md" in repo.read(".gates/anchors")


def test_a_missing_index_is_refused(repo):
    repo.drift(DOC)
    assert "run `git reset`" in repo.clone("--no-checkout").refusal("cite")


def test_an_oversized_baseline_is_refused(repo):
    repo.drift(DOC)
    repo.write({".gates/baseline": ""})
    os.truncate(repo.root / ".gates/baseline", 65 << 20)
    assert ".gates/baseline is too large" in repo.refusal("cite")


@pytest.mark.parametrize(
    "config",
    [
        {"remote.origin.url": "forge:us/project.git", "url.https://forge.example/.insteadOf": "forge:"},
        {"remote.origin.url": "git@forge-work:us/project.git"},
        {"remote.origin.url": "ssh://git@ssh.forge.example:443/us/project.git"},
        {"remote.origin.url": "/mirror/project", "remote.origin.pushurl": "https://forge.example/us/project"},
    ],
    ids=["insteadOf", "alias", "port", "pushurl"],
)
def test_a_link_is_ours_however_the_remote_is_spelled(repo, config):
    for key, value in config.items():
        repo.git("config", key, value)
    repo.drift(LINK.format("main", 10))
    assert repo.fix() == LINK.format("main", 12)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give files away")
def test_a_checkout_that_another_user_owns_keeps_its_remotes(repo):
    repo.git("remote", "add", "origin", "https://forge.example/us/project")
    repo.drift(LINK.format("main", 10))
    assert repo.attempt("chown", "-R", "12345", ".").returncode == 0
    assert repo.statuses() == ["moved"]


def test_a_link_in_a_fork_is_counted_until_the_config_names_the_project(repo):
    repo.git("remote", "add", "origin", "https://forge.example/me/project")
    repo.drift(LINK.format("stable", 10) + "\nAnd https://forge.example/them/tool/blob/main/src/app.py#L3.\n")
    assert repo.cite(fix=True).unchecked == {"other-project": 2}
    repo.commit({"gates.toml": "[cite]\nurls = ['https://forge.example/us/project/tree/stable']\n"})
    assert repo.statuses() == ["moved"]


def test_a_detached_checkout_knows_its_branch(repo):
    repo.git("checkout", "-qb", "stable")
    repo.drift(LINK.format("stable", 10))
    clone = repo.clone()
    clone.git("remote", "set-url", "origin", "https://forge.example/us/project")
    clone.git("remote", "set-head", "origin", "--delete")
    clone.git("checkout", "-q", "--detach")
    clone.git("branch", "-D", "stable")
    assert clone.statuses() == ["moved"]


def imported(repo):
    """A drifted tree, committed anew without its history. Gives the new commit and the old."""
    repo.drift(DOC)
    old = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "-q", "--orphan", "imported")
    new = repo.commit(message="import")
    repo.forget_other_commits()
    assert repo.statuses() == ["fresh"]
    return new, old


def test_grafts_count(repo):
    repo.write({".git/info/grafts": "# history\n{} {}\n".format(*imported(repo))})
    assert repo.statuses() == ["moved"]


def test_a_replaced_commit_under_reftable(reftable):
    reftable.git("replace", "--graft", *imported(reftable))
    assert reftable.statuses() == ["moved"]


def test_the_reflog_under_reftable(reftable):
    reftable.commit({SRC: lines()})
    reftable.git("checkout", "-qb", "topic")
    reftable.commit({"doc.md": DOC})
    reftable.git("checkout", "-q", "main")
    reftable.commit({SRC: shifted(2)})
    reftable.git("rebase", "main", "topic")
    assert reftable.fix() == DOC.replace("10", "12")


def test_a_submodule_under_reftable(repo, reftable):
    reftable.commit({SRC: lines()})
    repo.git("clone", "-q", "--ref-format=reftable", str(reftable.root), "lib")
    repo.commit({"doc.md": "See lib/src/app.py:10.\n"})
    assert repo.rules() == []
    Repo(repo.root / "lib").commit({SRC: shifted(2)})
    assert repo.rules() == ["cite/submodule-drift"]


@pytest.mark.parametrize(
    ("attribute", "encoding"), [("ident", "utf-8"), ("text working-tree-encoding=UTF-16LE", "utf-16-le")]
)
def test_a_converted_file_is_read_as_git_stores_it(repo, attribute, encoding):
    source = f"# $Id$\n{lines()}".encode(encoding)
    repo.commit({".gitattributes": f"*.py {attribute}\n", SRC: source, "doc.md": "See src/app.py:1-4.\n"})
    repo.write({SRC: None})
    repo.git("checkout", "-q", ".")
    os.utime(repo.root / SRC, (1, 1))
    assert repo.statuses() == ["fresh"]
    repo.write({SRC: "import os\n".encode(encoding) + (repo.root / SRC).read_bytes()})
    assert repo.fix() == "See src/app.py:2-5.\n"


@pytest.mark.parametrize(("on_disk", "written"), [("NFC", "NFD"), ("NFD", "NFC")])
@pytest.mark.parametrize("spelling", ["résumé/café.py", "café.py"])
def test_accents_match_however_they_are_encoded(repo, on_disk, written, spelling):
    cited = unicodedata.normalize(written, spelling)
    repo.drift(f"See `{cited}:10`.\n", source=unicodedata.normalize(on_disk, "résumé/café.py"))
    assert repo.fix() == f"See `{cited}:12`.\n"


def test_files_in_git_lfs_are_counted(repo):
    repo.commit({SRC: lines(), "big.py": POINTER, "big.md": POINTER, "doc.md": f"{DOC}And big.py:10.\n"})
    repo.commit({SRC: POINTER, ".gitattributes": "big.* filter=lfs\n"})
    repo.write({"big.md": DOC, "big.py": lines()})
    outcome = repo.cite()
    assert (outcome.unchecked, outcome.findings) == ({"in-git-lfs": 5}, [])  # three files, and two citations


@pytest.mark.parametrize(
    ("attribute", "encoding"), [("ident", "utf-8"), ("working-tree-encoding=SHIFT-JIS", "shift-jis")]
)
def test_a_converted_page_is_repaired_as_it_is_on_disk(repo, attribute, encoding):
    repo.commit({".gitattributes": f"*.md {attribute}\n"})
    repo.drift(f"$Id$ 予算\n\n{DOC}".encode(encoding))
    repo.write({"doc.md": None})
    repo.git("checkout", "-q", ".")
    before = (repo.root / "doc.md").read_bytes()
    repo.cite(fix=True)
    assert (repo.root / "doc.md").read_bytes() == before.replace(b":10", b":12")
