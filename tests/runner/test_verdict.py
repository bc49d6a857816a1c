import os
import shlex
import shutil
import signal

import pytest

from tests.processes import (
    BUSY,
    PATIENCE,
    after,
    configure,
    finished,
    is_gone,
    noted_pid,
    started,
    status,
    until,
    verdicts,
)
from tests.support import GATES, PROJECT, Repo

SLOW_ON_REQUEST = f"if [ -e slow.tmp ]; then {BUSY}; fi"


def has_passed(repo):
    return repo.gates("status").returncode == 0


def passed_once(repo, **options):
    configure(repo, files={"data": "good\n"}, **options or {"one": SLOW_ON_REQUEST})
    assert repo.gates("run").returncode == 0
    assert has_passed(repo)


def test_no_run_is_no_verdict(repo):
    assert "no run is recorded" in repo.refusal("status")


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_killed_run_withdraws_the_pass_and_says_where_it_died(repo, kill):
    passed_once(repo)
    repo.write({"slow.tmp": ""})
    with started(repo.root, "run") as process:
        pid = noted_pid(repo.root)
        was_withdrawn = not has_passed(repo)
        kill(process.pid, signal.SIGKILL)
    assert was_withdrawn
    assert (status(repo)["state"], verdicts(repo)) == ("unfinished", {"one": "unfinished"})
    assert not has_passed(repo)
    assert until(lambda: is_gone(pid))


def test_term_is_recorded_though_the_step_exits_0(repo):
    configure(repo, one=f"trap 'exit 0' TERM; {BUSY}", two="true")
    with started(repo.root, "run") as process:
        pid = noted_pid(repo.root)
        process.terminate()
        assert process.wait(PATIENCE) == 143
    assert (status(repo)["reason"], verdicts(repo)) == (
        "got SIGTERM",
        {"one": "interrupted", "two": "not_run"},
    )
    assert is_gone(pid)


def test_a_wrapper_that_masks_the_exit_code_does_not_mask_the_verdict(repo):
    configure(repo, cover="false")
    assert (
        finished(repo.root, "-c", f"{shlex.join(GATES)} run 2>&1 | cat; echo done", launcher=["sh"])[0] == 0
    )
    assert (status(repo)["state"], has_passed(repo)) == ("failed", False)


def test_a_second_run_is_refused_and_touches_nothing(repo):
    configure(repo, one=BUSY, two="true")
    with started(repo.root, "run"):
        noted_pid(repo.root)
        assert "another `gates run` is under way" in repo.refusal("run", "two")
        assert (status(repo)["state"], verdicts(repo)) == ("running", {"one": "running", "two": "not_run"})


def test_a_dry_run_runs_and_records_nothing(repo):
    configure(repo, one="touch ran.tmp", two={"make": "all", "needs": ["one"], "requires": ["no-such-tool"]})
    assert repo.gates("run", "--dry-run").stdout.splitlines()[:2] == [
        "[1/2] one: touch ran.tmp",
        "[2/2] two (after one; would be skipped without no-such-tool): make all",
    ]
    assert not (repo.root / "ran.tmp").exists()
    assert "no run is recorded" in repo.refusal("status")


def limited_to(size):
    return after(f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))")


def test_a_full_disk_withdraws_the_pass_and_starts_nothing(repo):
    passed_once(repo, one="touch ran.tmp")
    repo.write({"ran.tmp": None})
    code, _, err = finished(repo.root, "run", launcher=limited_to(0))
    assert (code, "No verdict is recorded" in err) == (2, True)
    assert not has_passed(repo)
    assert not (repo.root / "ran.tmp").exists()


def test_a_full_disk_cuts_the_log_and_says_so(repo):
    configure(repo, one="head -c 100000 /dev/zero")
    code, out, err = finished(repo.root, "run", launcher=limited_to(5000))
    assert (code, out.count(0), "its log is cut short" in err) == (0, 100_000, True)


@pytest.mark.parametrize(
    ("script", "code", "named"),
    [
        ("echo more >> data", 2, "data"),
        ("git commit -q --allow-empty -m moved", 2, "HEAD"),
        ("echo bad > data; echo good > data", 0, "data"),
        ("touch report.xml", 0, "report.xml"),
    ],
)
def test_a_tree_that_changed_mid_run_has_no_pass_even_once_restored(repo, script, code, named):
    configure(repo, files={"data": "good\n"}, one=script)
    head = repo.git("rev-parse", "HEAD")
    done = repo.gates("run")
    assert (done.returncode, named in done.stdout, has_passed(repo)) == (code, True, False)
    repo.git("reset", "-q", "--hard", head)
    repo.git("clean", "-fq")
    assert not has_passed(repo)


def test_a_generator_may_rewrite_the_same_bytes_but_no_others(repo):
    passed_once(repo, extra='[run]\nrewrites = ["data"]\n', one="echo good > data")
    repo.commit({"data": "stale\n"})
    assert repo.gates("run").returncode == 2


@pytest.mark.parametrize(
    "change",
    [
        "echo evil > data",
        "echo other > dirty",
        "echo other > 'new\nfile'",
        "touch fresh",
        "rm data",
        "chmod +x data",
        "ln -sfn dirty link",
        "git update-index --assume-unchanged data; echo evil > data",
        "git update-index --skip-worktree data; echo evil > data",
        "echo evil > sub/inner",
        "touch sub/fresh",
        "git -C sub commit -q --allow-empty -m moved",
        "git commit -q --allow-empty -m moved",
    ],
)
def test_a_pass_holds_for_the_same_content_only(repo, change):
    Repo.create(repo.root / "sub").commit({"inner": "1\n"})
    (repo.root / "link").symlink_to("data")
    configure(repo, files={"data": "good\n", "dirty": "1\n"}, one="true")
    repo.write({"dirty": "2\n", "new\nfile": "1\n"})
    assert repo.gates("run").returncode == 0
    repo.stage({"data": "good\n", "ignored.tmp": ""})
    assert (has_passed(repo), status(repo)["dirty"]) == (True, True)
    assert finished(repo.root, "-ec", change, launcher=["sh"])[0] == 0
    assert not has_passed(repo)


def test_a_config_that_git_ignores_is_part_of_the_pass(repo):
    repo.write({".gitignore": "gates.toml\n", "gates.toml": '[steps.one]\nrun = "true"\n'})
    assert (repo.gates("run").returncode, status(repo)["head"], has_passed(repo)) == (0, None, True)
    repo.write({"gates.toml": '[steps.one]\nrun = "false"\n'})
    assert not has_passed(repo)


def test_each_worktree_has_its_own_verdict(repo, tmp_path):
    passed_once(repo)
    repo.git("worktree", "add", "-q", str(tmp_path / "other"))
    assert not has_passed(Repo(tmp_path / "other"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"schema": 1, "sta', "damaged"),
        ('{"schema": 1, "state": "passed", "steps": []}', "damaged"),
        ("[]", "damaged"),
        ('{"schema": 2}', "upgrade gates"),
    ],
)
def test_a_verdict_that_cannot_be_read_is_no_pass(repo, text, message):
    repo.write({".git/gates/state/verdict.json": text})
    assert message in repo.refusal("status")


def test_the_released_format_still_opens(repo):
    repo.write({".git/gates/state/verdict.json": ""})
    shutil.copy(PROJECT / "tests/fixtures/format-1/verdict.json", repo.root / ".git/gates/state")
    assert verdicts(repo) == {"lint": "passed", "unit": "failed"}
    assert "unit (exit code 1)" in repo.gates("status").stdout


def test_a_pass_of_part_of_the_files_is_none_of_them_all(repo):
    Repo.create(repo.root / "sub").commit({"inner": "1\n"})
    configure(repo, files={"a/x": "", "b/x": ""}, one="true")
    repo.git("sparse-checkout", "set", "--skip-checks", "a", "sub")
    assert (repo.gates("run").returncode, has_passed(repo), status(repo)["dirty"]) == (0, True, False)
    repo.git("sparse-checkout", "disable")
    assert not has_passed(repo)
    away = (repo.root / "sub").rename(repo.root.parent / "away")
    (repo.root / "sub").mkdir()
    assert (repo.gates("run").returncode, has_passed(repo)) == (0, True)
    away.rename(repo.root / "sub")
    assert not has_passed(repo)
