"""Steps that a real git hook starts."""

import shlex

import pytest

from tests.support import GATES, SRC, Repo, shifted

# As the fixture of a test might.
SCRATCH = 'cd "$(mktemp -d "$OUTSIDE/XXXX")"; git init -q; touch stray.txt; git add -A'


@pytest.fixture(autouse=True)
def _outside(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTSIDE", str(tmp_path))


def with_step(repo, step):
    repo.commit({"gates.toml": f"[steps.unit]\n{step}\n", "notes.txt": "one\n"})
    repo.hook("pre-commit", "run")


def linked_worktree(repo):
    linked = Repo(repo.root.with_name("linked"))
    repo.git("worktree", "add", "-q", "-b", "topic", str(linked.root))
    return linked


@pytest.mark.parametrize("how", ["run", "exec"])
@pytest.mark.parametrize("arguments", [["-a"], ["notes.txt"]], ids=["all", "path"])
@pytest.mark.parametrize("is_linked", [False, True], ids=["main", "linked"])
def test_a_scratch_repository_leaves_the_commit_alone(repo, is_linked, arguments, how):
    with_step(repo, f"run = '''{SCRATCH}'''")
    if how == "exec":
        repo.hook("pre-commit", "exec", "sh", "-c", SCRATCH)
    worktree = linked_worktree(repo) if is_linked else repo
    worktree.write({"notes.txt": "two\n"})
    worktree.git("commit", "-m", "edit", *arguments)
    assert worktree.git("show", "--format=", "--name-status") == "M\tnotes.txt"
    assert worktree.git("status", "--porcelain") == ""


def test_no_variable_that_git_lists_reaches_a_step(repo, tmp_path):
    with_step(repo, "run = 'env > $OUTSIDE/seen'")
    linked_worktree(repo).git("-c", "user.name=Other", "commit", "--allow-empty", "-m", "edit")
    seen = {line.partition("=")[0] for line in (tmp_path / "seen").read_text().splitlines()}
    assert "GIT_AUTHOR_NAME" in seen
    assert seen.isdisjoint(repo.git("rev-parse", "--local-env-vars").split())


def test_config_from_the_environment_reaches_a_step_outside_a_hook(repo, monkeypatch):
    with_step(repo, "run = 'git config team.name'")
    for name, value in {"COUNT": "1", "KEY_0": "team.name", "VALUE_0": "docs"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert repo.gates("run").returncode == 0


def test_a_hook_fails_if_a_step_changes_the_index(repo):
    with_step(repo, "run = 'git rm -q --cached notes.txt'")
    head = repo.git("rev-parse", "HEAD")
    repo.hook("pre-commit", "run", "--allow-skipped")
    done = repo.attempt("git", "commit", "--allow-empty", "-m", "edit")
    assert "the index changed while this hook ran (notes.txt)" in done.stdout
    assert repo.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize(
    "step", ["gate = 'cite --staged'", f'run = "{shlex.join(GATES)} cite --staged"'], ids=["gate", "run"]
)
def test_gates_in_a_step_judges_the_index_of_commit_all(repo, step):
    repo.drift("See src/app.py:10.\n")
    repo.fix()
    with_step(repo, f"{step}\ncwd = 'src'")
    repo.write({SRC: shifted(4)})
    assert "cite/moved" in repo.attempt("git", "commit", "-am", "shift").stdout


def test_a_gate_step_finds_a_repository_that_only_the_environment_names(repo, tmp_path, monkeypatch):
    repo.drift("See src/app.py:10.\n")
    with_step(repo, "gate = 'cite'")
    monkeypatch.setenv("GIT_DIR", str((repo.root / ".git").rename(tmp_path / "elsewhere")))
    monkeypatch.setenv("GIT_WORK_TREE", str(repo.root))
    assert "cite/moved" in repo.gates("run").stdout
