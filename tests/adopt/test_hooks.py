import pytest
import yaml

from gates.tools.adoption import blocks
from tests.adopt.support import adopt, checked, planned, run
from tests.support import SRC, Repo, lines, requires, shifted

CITED = {SRC: lines(), "doc.md": f"See `{SRC}:10`.\n"}
PRE_COMMIT = """\
# Ours.
repos:
-   repo: local   # odd, and staying so
    hooks:
    -   {id: mine, name: mine, entry: touch .git/mine, language: system, pass_filenames: false}

# About the next key.
fail_fast: false
"""
LEFTHOOK = "pre-commit:\n    commands:\n        mine:\n            run: touch .git/mine\npre-push: {}\n"


def stops_drift(repo):
    repo.stage({SRC: shifted(2)})
    done = run(repo, "git", "commit", "-m", "drift")
    return done.returncode != 0 and "cite/moved" in done.stdout + done.stderr


def outside_block(repo, path):
    return blocks.without(repo.read(path), blocks.find(repo.read(path), path))


@pytest.mark.parametrize(
    ("tool", "path", "text"),
    [
        pytest.param("pre-commit", ".pre-commit-config.yaml", PRE_COMMIT, marks=requires("pre-commit")),
        pytest.param("lefthook", "lefthook.yml", LEFTHOOK, marks=requires("lefthook")),
    ],
    ids=["pre-commit", "lefthook"],
)
def test_a_manager_runs_our_hook_beside_the_users(repo, monkeypatch, tmp_path, tool, path, text):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    repo.commit({**CITED, path: text})
    assert any(f"{tool} install" in it for it in adopt(repo).warnings)
    assert outside_block(repo, path) == text
    assert run(repo, tool, "install").returncode == 0
    assert planned(repo).changes == []
    repo.commit()
    assert (repo.root / ".git/mine").exists()
    assert stops_drift(repo)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment\n",
        "---\npre-push:\n  jobs:\n    - run: x\n...\n",
        "pre-commit:\n",
        "pre-commit:\n  jobs:\n  - run: x\ncolors: false\n",
        "pre-commit:\n  commands:\n  parallel: true\n",
        "pre-commit:\n  commands:\n    a:\n      run: |\n        x\n        # end\n\nb: 1\n",
        "\ufeffpre-commit:\r\n  commands:\r\n    é:\r\n      run: x\r\n",
    ],
)
def test_yaml_is_extended_and_refreshed_without_reformatting(repo, text):
    repo.commit({"lefthook.yml": text})
    adopt(repo)
    repo.write({"gates.toml": repo.read("gates.toml") + '[adopt]\nhook = ["gates-audit"]\n'})
    assert adopt(repo).parts["hooks"].state == "updated"
    assert (
        "gates-audit" in yaml.safe_load(repo.read("lefthook.yml"))["pre-commit"]["commands"]["gates"]["run"]
    )
    assert outside_block(repo, "lefthook.yml") == text


@pytest.mark.parametrize(
    ("path", "text", "state"),
    [
        (".pre-commit-config.yaml", "repos: []\n", "skipped"),
        (".pre-commit-config.yaml", "repos: [\n", "skipped"),
        (".pre-commit-config.yaml", "repos:\n- repo: x\n  hooks:\n  - id: gates-cite\n", "kept"),
        ("lefthook.yml", "pre-commit: &both\n  commands:\n    a: {run: x}\npre-push: *both\n", "skipped"),
        ("lefthook.yml", "pre-commit:\n  commands:\n    gates: {run: x}\n", "kept"),
        ("lefthook.json", "{}", "skipped"),
        (".git/hooks/pre-commit", "#!/bin/sh\nexit 0\n", "kept"),
    ],
)
def test_what_cannot_be_joined_is_left_alone(repo, path, text, state):
    repo.commit({path: text})
    part = adopt(repo).parts["hooks"]
    assert (part.state, part.change, repo.read(path)) == (state, None, text)
    assert part.reason


def test_a_plain_hook_from_a_linked_worktree_spares_the_branches_that_have_not_adopted(repo, tmp_path):
    repo.commit(CITED)
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = Repo(tmp_path / "linked")
    adopt(linked)
    assert stops_drift(linked)
    assert not stops_drift(repo)


def test_a_tracked_hooks_folder_is_used_even_by_a_clone_that_has_not_set_it(repo):
    repo.commit(CITED)
    repo.git("config", "core.hooksPath", ".githooks")
    assert adopt(repo).parts["hooks"].path == ".githooks/pre-commit"
    repo.commit()
    plan = planned(repo.clone())
    assert plan.changes == []
    assert any("git config core.hooksPath .githooks" in it for it in plan.warnings)
    assert stops_drift(repo)


def test_hooks_shared_with_other_repositories_are_left_alone(repo, tmp_path):
    repo.git("config", "core.hooksPath", str(tmp_path / "shared"))
    assert adopt(repo).parts["hooks"].state == "skipped"
    assert not (tmp_path / "shared").exists()


def test_huskys_hook_runs_ours_and_keeps_its_own_status(repo):
    repo.commit({**CITED, ".husky/pre-commit": "exit 7\n"})
    adopt(repo)
    assert run(repo, "sh", "-e", ".husky/pre-commit").returncode == 7
    repo.stage({SRC: shifted(2)})
    assert run(repo, "sh", "-e", ".husky/pre-commit").returncode == 1


def test_without_gates_the_hook_says_so_and_a_fresh_clone_passes_the_audit(repo):
    adopt(repo)
    done = run(repo, ".git/hooks/pre-commit", env={"PATH": "/nonexistent"})
    assert (done.returncode, done.stderr) == (0, "gates is not installed, and checked nothing\n")
    repo.commit()
    assert checked(repo.clone()).verdict == "passed"


MESSAGE_GATES = {
    "gates.toml": "[totality]\n[trailers]\nforbid = ['Made-by:']\n",
    "app.py": 'CODECS = ["gzip", "zstd", "lz4"]\n',
}


@pytest.mark.parametrize(
    "manager",
    [
        pytest.param({}, id="plain"),
        pytest.param({".pre-commit-config.yaml": PRE_COMMIT}, marks=requires("pre-commit"), id="pre-commit"),
        pytest.param({"lefthook.yml": "pre-commit:\n"}, marks=requires("lefthook"), id="lefthook"),
    ],
)
def test_the_hooks_take_an_override_and_refuse_a_bad_message_in_a_commit_or_a_push(
    repo, monkeypatch, tmp_path, manager
):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    repo.commit({**MESSAGE_GATES, **manager})
    remote = repo.clone("--bare")
    warnings = adopt(repo, only=["hooks"]).warnings
    repo.stage()
    repo.git("commit", "-q", "--no-verify", "-m", "Adopt")
    assert planned(repo).changes == checked(repo).findings == []
    assert any("default_stages" in warning for warning in warnings) == (".pre-commit-config.yaml" in manager)
    for warning in warnings[:1]:
        assert run(repo, *warning.split("`")[1].split()).returncode == 0
    repo.stage({"app.py": 'CODECS = ["gzip", "zstd", "lz4", "brotli"]\n'})
    assert "totality/unguarded-growth" in repo.attempt("git", "commit", "-m", "Add").stdout
    assert repo.attempt("git", "commit", "-m", "Add\n\nno-invariant: a trial").returncode == 0
    repo.stage({"notes.txt": ""})
    assert "trailers/forbidden" in repo.attempt("git", "commit", "-m", "Note\n\nMade-by: a tool").stdout
    repo.git("commit", "-q", "--no-verify", "-m", "Note\n\nMade-by: a tool")
    assert "trailers/forbidden" in repo.attempt("git", "push", str(remote.root), "main").stdout
    assert repo.attempt("git", "push", str(remote.root), "main~:refs/heads/main").returncode == 0


def test_the_rest_of_a_pre_push_hook_still_gets_the_refs(repo):
    repo.commit({**MESSAGE_GATES, ".husky/pre-push": "cat\n"})
    adopt(repo)
    deletion = f"(delete) {'0' * 40} refs/heads/old {'1' * 40}\n"
    assert run(repo, "sh", "-e", ".husky/pre-push", input=deletion).stdout == deletion


def test_totality_stays_in_the_pre_commit_hook_if_the_other_is_the_users(repo):
    repo.commit({**MESSAGE_GATES, ".git/hooks/commit-msg": "#!/bin/sh\nexit 0\n"})
    assert any("cannot override" in warning for warning in adopt(repo).warnings)
    assert "--skip" not in repo.read(".git/hooks/pre-commit")


def test_a_hook_that_no_gate_needs_any_more_is_named(repo):
    repo.commit(MESSAGE_GATES)
    adopt(repo, skip=["config"])
    repo.write({"gates.toml": "[totality]\n"})
    parts = adopt(repo).parts
    assert "no gate needs" in parts["pre-push"].reason
    assert "trailers" not in repo.read(".git/hooks/commit-msg")
