"""Hooks and CI jobs as git, pre-commit, lefthook and the forges start them."""

import json
import shlex

import pytest

from tests.adopt.support import adopt
from tests.support import GATES, SRC, Repo, lines, requires, shifted

DOC = "See src/app.py:10.\n"
COMMAND = shlex.join([*GATES, "cite", "--staged"])
PRE_COMMIT = f"""\
default_install_hook_types: [pre-commit, pre-merge-commit]
repos:
- repo: local
  hooks:
  - {{id: cite, name: cite, language: system, always_run: true, pass_filenames: false, entry: {COMMAND}}}
"""
LEFTHOOK = "".join(
    f"{name}:\n  commands:\n    cite:\n      run: {COMMAND}\n" for name in ("pre-commit", "pre-merge-commit")
)
MANAGERS = ["git", *(pytest.param(name, marks=requires(name)) for name in ("pre-commit", "lefthook"))]


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))


@pytest.fixture
def cited(repo):
    repo.commit({SRC: lines(), "doc.md": DOC, ".pre-commit-config.yaml": PRE_COMMIT})
    return repo


def finds_drift(done):
    return done.returncode != 0 and "cite/moved" in done.stdout


@pytest.mark.parametrize("manager", MANAGERS)
def test_pre_merge_commit_sees_the_incoming_branch(repo, manager):
    repo.commit({SRC: lines(), ".pre-commit-config.yaml": PRE_COMMIT, "lefthook.yml": LEFTHOOK})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"doc.md": DOC})
    repo.git("checkout", "-q", "main")
    repo.commit({SRC: shifted(2)})
    if manager == "git":
        repo.hook("pre-merge-commit", "cite", "--staged")
    else:
        assert repo.attempt(manager, "install").returncode == 0
    assert finds_drift(repo.attempt("git", "merge", "--no-edit", "topic"))
    assert repo.fix() == DOC.replace("10", "12")
    repo.commit()


@pytest.mark.parametrize("arguments", [[], ["-a"]], ids=["staged", "all"])
@pytest.mark.parametrize("is_linked", [False, True], ids=["main", "linked"])
def test_a_hook_may_change_folder(cited, tmp_path, is_linked, arguments):
    cited.hook("pre-commit", "cite", "--staged", folder="src")
    if is_linked:
        cited.git("worktree", "add", "-q", "-b", "topic", str(tmp_path / "linked"))
    repo = Repo(tmp_path / "linked") if is_linked else cited
    repo.write({SRC: shifted(2)}) if arguments else repo.stage({SRC: shifted(2)})
    assert finds_drift(repo.attempt("git", "commit", "-m", "shift", *arguments))


@requires("pre-commit")
def test_pre_commit_on_all_files_checks_the_tree(cited):
    assert cited.attempt("pre-commit", "run", "--all-files").returncode == 0
    cited.commit({SRC: shifted(2)})
    assert finds_drift(cited.attempt("pre-commit", "run", "--all-files"))


@requires("pre-commit")
def test_pre_commit_on_a_range_reports_what_the_range_broke(cited):
    cited.commit({SRC: shifted(2)})
    cited.commit({"notes.txt": "unrelated\n"})
    assert finds_drift(cited.attempt("pre-commit", "run", "--from-ref", "HEAD~2", "--to-ref", "HEAD"))
    assert cited.attempt("pre-commit", "run", "--from-ref", "HEAD~1", "--to-ref", "HEAD").returncode == 0


@pytest.mark.parametrize("manager", MANAGERS)
def test_the_adopted_hook_stops_a_commit_that_only_deletes(repo, manager):
    config = {"pre-commit": {".pre-commit-config.yaml": "repos:\n"}, "lefthook": {"lefthook.yml": ""}}
    repo.commit({SRC: lines(), "doc.md": DOC, **config.get(manager, {})})
    adopt(repo)
    repo.commit()
    if manager != "git":
        assert repo.attempt(manager, "install").returncode == 0
    repo.stage({SRC: None})
    done = repo.attempt("git", "commit", "-m", "delete")
    assert "cite/changed" in done.stdout
    assert done.returncode != 0


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_the_adopted_hook_runs_in_a_sparse_checkout(repo, index):
    repo.commit({SRC: lines(), "doc.md": DOC})
    adopt(repo)
    repo.commit()
    repo.git("sparse-checkout", "set", index, "src")
    repo.write({SRC: shifted(2)})
    assert finds_drift(repo.attempt("git", "commit", "-am", "shift"))


def test_a_staged_repair_names_the_unstaged_edits_that_stop_it(cited):
    cited.stage({SRC: shifted(2)})
    cited.write({"doc.md": f"{DOC}More.\n"})
    assert "it has edits that are not staged" in cited.gates("cite", "--staged", "--fix").stdout
    assert cited.read() == f"{DOC}More.\n"


def test_since_the_branch_itself_checks_everything(cited):
    cited.commit({SRC: shifted(2)})
    outcome = cited.clone().cite(since="origin/main")
    assert outcome.verdict == "failed"
    assert "so everything is checked" in outcome.notes[0]


def test_since_the_branch_itself_still_means_what_is_uncommitted(cited):
    cited.commit({SRC: shifted(2)})
    assert cited.cite(since="HEAD").verdict == "passed"
    cited.stage({"notes.txt": "unrelated\n"})
    assert cited.cite(since="main").verdict == "passed"


@pytest.mark.parametrize("forge", ["github", "gitlab"])
@pytest.mark.parametrize(
    ("before", "verdict"), [("HEAD~2", "failed"), ("HEAD~1", "passed"), (None, "failed")]
)
def test_a_push_is_compared_with_what_was_there_before(cited, tmp_path, monkeypatch, forge, before, verdict):
    cited.commit({SRC: shifted(2)})
    cited.commit({"notes.txt": "unrelated\n"})
    commit = cited.git("rev-parse", before) if before else "0" * 40
    (tmp_path / "event.json").write_text(json.dumps({"before": commit}))
    if forge == "github":
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    else:
        monkeypatch.setenv("CI_COMMIT_BEFORE_SHA", commit)
    assert cited.clone().cite(since="origin/main").verdict == verdict


def test_run_since_the_branch_itself_runs_every_step(cited):
    cited.commit({"gates.toml": "[steps.unit]\nrun = 'false'\npaths = ['src/']\n"})
    assert cited.clone().gates("run", "--since", "origin/main").returncode == 1


@requires("pre-commit")
def test_a_push_is_judged_by_its_commits_and_not_by_the_checkout(cited, tmp_path):
    cited.git("clone", "-q", "--bare", ".", str(tmp_path / "origin"))
    cited.git("remote", "add", "origin", str(tmp_path / "origin"))
    cited.git("fetch", "-q", "origin")
    cited.git("checkout", "-qb", "topic")
    cited.commit({SRC: shifted(2)})
    cited.git("checkout", "-q", "main")
    assert cited.attempt("pre-commit", "install", "-t", "pre-push").returncode == 0
    assert finds_drift(cited.attempt("git", "push", "origin", "topic"))
