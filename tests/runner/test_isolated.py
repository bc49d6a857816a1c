import os
import signal
import sys
from pathlib import Path

import pytest

from tests.processes import BUSY, configure, finished, noted_pid, started, status, until
from tests.support import Repo

CRATE = {
    "Cargo.toml": '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "#[test] fn one() {}\n",
}


def isolated(repo, *arguments):
    return repo.gates("run", "--isolated", *arguments)


def test_it_checks_head_and_leaves_the_users_tree_and_repository_alone(repo):
    Repo.create(repo.root / "sub").commit({"inner": "good\n"})
    script = 'pwd; grep -q good data; grep -q good sub/inner; [ ! -e extra ]; [ -z "$(git status --porcelain)" ]; git tag made'
    configure(repo, files={"data": "good\n"}, one=script, two={"gate": "cite"})
    repo.write({"data": "bad\n", "sub/inner": "bad\n", "extra": "", "gates.toml": "broken"})
    done = isolated(repo)
    assert done.returncode == 0, done
    assert not Path(done.stdout.splitlines()[0]).exists()
    assert (repo.read("data"), repo.git("tag"), len(repo.git("worktree", "list").splitlines())) == (
        "bad\n",
        "",
        1,
    )
    repo.git("checkout", "gates.toml")
    assert (status(repo)["isolated"], status(repo)["objection"]) == (
        True,
        "files have changed since the last run; run `gates run` again",
    )
    repo.write({"data": "good\n", "sub/inner": "good\n", "extra": None})
    assert status(repo)["objection"] is None


def test_a_mend_that_is_not_committed_does_not_pass(repo):
    configure(repo, files={"data": "bad\n"}, one="grep -q good data")
    repo.write({"data": "good\n"})
    assert (isolated(repo).returncode, repo.gates("run").returncode) == (1, 0)


def test_in_a_hook_of_a_linked_worktree(repo, tmp_path):
    configure(repo, one='[ "$(git rev-parse --absolute-git-dir)" = "$PWD/.git" ]')
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\nexec gates run --isolated\n"})
    (repo.root / ".git/hooks/pre-commit").chmod(0o755)
    repo.git("worktree", "add", "-q", str(tmp_path / "other"))
    other = Repo(tmp_path / "other")
    other.commit({"more": ""})
    assert (status(other)["state"], other.git("ls-files", "more")) == ("passed", "more")


def test_an_editable_install_does_not_bring_in_uncommitted_code(repo):
    assert finished(repo.root, "-m", "venv", "--without-pip", ".venv", launcher=[sys.executable])[0] == 0
    (site,) = repo.root.glob(".venv/lib/*/site-packages")
    (site / "demo.pth").write_text(f"{repo.root}/src\n")
    run = [f"{repo.root}/.venv/bin/python", "-Bc", "import demo; exit(not demo.OK)"]
    configure(repo, files={"src/demo.py": "OK = False\n", ".venv/.gitignore": "*\n"}, one=run)
    repo.write({"src/demo.py": "OK = True\n"})
    assert (repo.gates("run").returncode, isolated(repo).returncode) == (0, 1)


def test_cargos_build_survives_and_its_tests_are_recorded(repo):
    files = CRATE | {".gitignore": "target/\nCargo.lock\n"}
    configure(
        repo,
        files=files,
        warm="ls target/ | grep debug || :",
        unit={"run": "cargo test -q", "tests": "cargo"},
    )
    assert [isolated(repo).stdout.startswith("debug\n") for _ in range(2)] == [False, True]
    assert not (repo.root / "target").exists()
    assert (status(repo)["objection"], repo.json("tests")["executed"]) == (None, 1)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("cat node_modules/dep/a.js", None),
        ("echo x >> node_modules/dep/a.js", "changed"),
        ("touch node_modules/new", "changed"),
    ],
)
def test_linked_dependencies_must_stay_as_they_are(repo, script, reason):
    configure(
        repo,
        files={"package.json": "{}", "node_modules/dep/a.js": "", ".gitignore": "node_modules/\n"},
        one=script,
    )
    assert isolated(repo).returncode == bool(reason)
    assert reason is None or f"changed {repo.root}/node_modules/" in status(repo)["reason"]
    assert (repo.root / "node_modules/dep/a.js").exists()


def test_dependencies_are_not_linked_for_an_install_or_into_the_sources(repo):
    files = {
        "package.json": "{}",
        "node_modules/dep/a.js": "",
        "own/a.js": "",
        ".gitignore": "node_modules/\n",
    }
    configure(repo, files=files, one="[ ! -e node_modules ] || npm ci")
    assert isolated(repo).returncode == 0
    (repo.root / "node_modules/own").symlink_to("../own")
    configure(repo, files=files, one="[ ! -e node_modules ]")
    assert isolated(repo).returncode == 0


def test_the_checkout_is_removed_after_a_kill(repo, tmp_path):
    configure(repo, one=f"pwd > {tmp_path}/where; cd {tmp_path}; {BUSY}")
    with started(repo.root, "run", "--isolated") as process:
        noted_pid(tmp_path)
        checkout = Path((tmp_path / "where").read_text().strip())
        assert checkout.exists()
        os.killpg(process.pid, signal.SIGKILL)
    assert until(lambda: not checkout.parent.exists())
    assert status(repo)["state"] == "unfinished"


def test_a_nested_run_does_not_recurse(repo, tmp_path):
    configure(repo, one=f"echo x >> {tmp_path}/count; gates run --isolated")
    done = isolated(repo)
    assert (done.returncode, (tmp_path / "count").read_text()) == (1, "x\n")
    assert "another `gates run` is under way" in done.stderr


def test_there_must_be_a_commit(repo):
    assert "no commit yet" in repo.refusal("run", "--isolated")
    repo.commit()
    assert "HEAD has no steps" in repo.refusal("run", "--isolated")
