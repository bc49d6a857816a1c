import errno
import fcntl
import os
import signal
import socket
import sys
from contextlib import suppress

import pytest

from gates.pipeline.registry import open_workspace
from gates.process.capture import capture
from gates.runner.confine import Request, confined
from gates.runner.plan import plan
from tests.processes import PATIENCE, configure, finished, on_a_terminal, started, status, until
from tests.support import requires

pytestmark = requires("bwrap")


def run(repo, *options):
    done = repo.gates("run", "--sandbox", "-k", *options)
    return {step["name"]: step for step in status(repo)["steps"]}, done.stdout + done.stderr


def test_a_listener_on_the_host_is_out_of_reach(repo):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; exit(socket.socket().connect_ex({server.getsockname()}))"
        configure(repo, call=[sys.executable, "-c", code])
        assert repo.gates("run").returncode == 0
        steps, _ = run(repo)
    assert steps["call"]["exit_code"] == errno.ECONNREFUSED


def test_only_the_tree_and_the_cache_keep_what_is_written(repo, tmp_path):
    configure(
        repo,
        tree='touch made.tmp "$XDG_CACHE_HOME/kept"; git status',
        private=f"touch {tmp_path}/outside || true",
        system="test ! -w /usr; test ! -w ~",
        hook="touch .git/hooks/pre-push",
        verdict="touch .git/gates/state/forged",
        moved="mv .git other.tmp",
        cite={"gate": "cite"},
        files={"a.md": "See gates.toml:2.\n"},
    )
    steps, shown = run(repo)
    assert [name for name in steps if steps[name]["verdict"] != "passed"] == ["hook", "verdict", "moved"], (
        shown
    )
    assert steps["tree"]["where"] == {"kind": "sandbox"}
    assert (repo.root / "made.tmp").exists()
    assert (repo.root / ".git/gates/state/confined/sandbox/kept").exists()
    assert not (tmp_path / "outside").exists()


def test_an_isolated_step_reads_git_and_cannot_write_it(repo):
    configure(repo, git='git log -1; test ! -w "$(git rev-parse --git-common-dir)"; touch made.tmp')
    steps, shown = run(repo, "--isolated")
    assert steps["git"]["verdict"] == "passed", shown


def test_a_hidden_file_cannot_be_read_beside_one_that_can(repo, tmp_path):
    for name in ("open", "key"):
        (tmp_path / name).write_text(name)
    configure(repo, read="cat ../open ../key")
    with open_workspace(repo.root) as workspace:
        (task,) = plan(workspace, []).tasks
        request = Request(workspace, task.step, True, readable=[tmp_path], hidden=[tmp_path / "key"])
        with confined(task.command, request) as inside:
            assert capture(inside.command).stdout == b"open"


def test_limits_hold(repo):
    configure(
        repo,
        "[sandbox]\nmemory-mib = 100\nfile-mib = 1\nprocesses = 900\n",
        memory=[sys.executable, "-c", "import sys; sys.tracebacklimit = 0; bytearray(200 << 20)"],
        file="head -c 2000000 /dev/zero > big.tmp",
        processes='test "$(ulimit -u)" = 900',
    )
    steps, shown = run(repo)
    assert [it["verdict"] for it in steps.values()] == ["failed", "failed", "passed"]
    assert "MemoryError" in shown
    assert (repo.root / "big.tmp").stat().st_size == 1 << 20


PROJECTS = {
    "pytest": ("pytest -q", {"test_a.py": "def test_a():\n    assert 1\n"}),
    "node": ("node --test", {"a.test.js": "require('node:test')('a', () => {});\n"}),
    "cargo": (
        "cargo test --lib",
        {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n', "src/lib.rs": "#[test]\nfn a() {}\n"},
    ),
}


@pytest.mark.parametrize("runner", PROJECTS)
def test_ordinary_runners_fit_and_are_recorded(repo, runner):
    command, files = PROJECTS[runner]
    configure(repo, files=files, unit={"run": command, "tests": runner})
    steps, shown = run(repo)
    assert (steps["unit"]["verdict"], steps["unit"]["tests"]) == ("passed", 1), shown


def test_a_sandbox_that_cannot_start_runs_nothing(repo, tmp_path, monkeypatch):
    broken = tmp_path / "bwrap"
    broken.write_text("#!/bin/sh\necho no namespaces >&2\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    configure(repo, mark="touch made.tmp")
    steps, _ = run(repo)
    assert "the sandbox cannot start (exit code 1: no namespaces)" in steps["mark"]["reason"]
    assert not (repo.root / "made.tmp").exists()


def test_a_step_dies_with_gates(repo):
    configure(repo, a="flock lock.tmp sh -c 'touch up.tmp; sleep 61'")
    with started(repo.root, "run", "--sandbox") as process:
        until((repo.root / "up.tmp").exists)
        os.killpg(process.pid, signal.SIGKILL)
    with (repo.root / "lock.tmp").open() as lock:

        def is_free():
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True

        assert until(is_free)


def test_ctrl_c_on_a_terminal_ends_it(repo):
    configure(repo, a="echo ready; sleep 61")
    with on_a_terminal(repo.root, "run", "--sandbox") as terminal:
        terminal.shows(b"ready")
        terminal.type(b"\x03")
        terminal.process.wait(PATIENCE)
    assert status(repo)["state"] == "interrupted"


@pytest.mark.parametrize("is_a_repository", [True, False])
def test_exec_confines_one_command(repo, tmp_path, is_a_repository):
    folder = repo.root if is_a_repository else tmp_path / "plain"
    folder.mkdir(exist_ok=True)
    script = f"touch made {tmp_path}/outside; test ! -w /usr && test ! -w .git && exit 7"
    assert finished(folder, "exec", "--sandbox", "sh", "-c", script)[0] == 7
    assert (folder / "made").exists()
    assert not (tmp_path / "outside").exists()


def test_a_make_that_does_nothing_is_no_pass_here_either(repo):
    configure(repo, files={"Makefile": "all:\n", "test/a": ""}, one={"make": "test"})
    assert run(repo)[0]["one"]["verdict"] == "skipped"
