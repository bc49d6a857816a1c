import json
import os
import re
import signal
import termios

import pytest

from tests.processes import (
    BUSY,
    NAP,
    PATIENCE,
    configure,
    finished,
    is_gone,
    noted_pid,
    on_a_terminal,
    started,
    status,
    until,
    verdicts,
)


def banners(done):
    return re.findall(r"(?m)^\[(\d)/(\d)\] (\w+) \((.*)\)$", done.stderr)


def test_steps_are_announced_in_order_and_later_with_their_typical_time(repo):
    configure(repo, unit={"run": "true", "needs": ["build"]}, lint=["true"], build="printf half")
    first, second = repo.gates("run"), repo.gates("run")
    assert banners(first) == [
        (str(n), "3", name, "no timings yet") for n, name in enumerate(("build", "unit", "lint"), 1)
    ]
    assert [estimate[:9] for *_, estimate in banners(second)] == ["typically"] * 3
    assert re.search(r"\[3/3\] lint passed after [\d.]+ s\n", first.stderr)
    assert re.fullmatch(r"half\n(  \w+ +passed +[\d.]+ s\n){3}run: passed: 3 steps in .*\n", first.stdout)
    assert "\x1b" not in first.stderr
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_a_failure_stops_the_run_unless_it_keeps_going(repo):
    configure(repo, bad="echo why >&2; exit 3", later={"run": "true", "needs": ["bad"]}, other="true")
    assert repo.gates("run").returncode == 1
    assert verdicts(repo) == {"bad": "failed", "later": "not_run", "other": "not_run"}
    assert repo.gates("run", "--keep-going").returncode == 1
    assert verdicts(repo) == {"bad": "failed", "later": "not_run", "other": "passed"}
    record = status(repo)
    assert (record["reason"], record["steps"][0]["exit_code"]) == ("bad (exit code 3)", 3)
    assert repo.read(record["steps"][0]["log"]) == "why\n"


@pytest.mark.parametrize("script", ["false | cat", "false\ntrue", ["no-such-program"]])
def test_no_failure_inside_a_step_is_hidden(repo, script):
    configure(repo, one=script)
    assert repo.gates("run").returncode == 1


def test_groups_select_steps_with_what_they_need(repo):
    groups = '[groups]\nfast = ["b"]\nfull = ["fast", "c"]\n'
    configure(repo, groups, a="true", b={"run": "true", "needs": ["a"]}, c="true")
    assert repo.gates("run", "fast").returncode == 0
    assert (list(verdicts(repo)), status(repo)["complete"]) == (["a", "b"], False)
    assert repo.gates("run", "full").returncode == 0
    assert status(repo)["objection"] is None


def test_env_and_cwd_hold_from_any_folder(repo):
    step = {"run": ["tool"], "cwd": "sub", "env": {"WHO": "a b", "PATH": "bin"}, "requires": ["tool"]}
    repo.write({"sub/bin/tool": '#!/bin/sh\necho "$WHO ${PWD##*/}"\n', "other/keep": ""})
    (repo.root / "sub/bin/tool").chmod(0o755)
    configure(repo, one=step, lost={"run": "true", "cwd": "nowhere"})
    done = repo.gates("run", folder="other")
    assert done.stdout.startswith("a b sub\n")
    assert "cannot enter" in status(repo)["reason"]


def test_gates_make_targets_and_just_recipes_are_steps(repo):
    repo.drift("See src/app.py:10.\n")
    files = {
        "Makefile": "hi:\n\t@echo made $(X)\n",
        "Justfile": "hi who:\n    @echo just {{who}}\n",
        "gates/__main__.py": "",
    }
    configure(repo, files=files, m={"make": "hi X=1"}, j={"just": "hi 'a b'"}, g={"gate": "cite --concise"})
    done = finished(repo.root, "run", launcher=["gates"])
    assert done[1].startswith(b"made 1\njust a b\ndoc.md:1:5: error[cite/moved]")
    assert verdicts(repo) == {"m": "passed", "j": "passed", "g": "failed"}


def test_a_missing_tool_is_a_skip_and_no_pass(repo):
    configure(
        repo, a={"run": "true", "requires": ["no-such-tool"]}, b={"run": "true", "needs": ["a"]}, c="true"
    )
    done = repo.gates("run")
    assert (done.returncode, "it requires no-such-tool" in done.stdout) == (2, True)
    assert repo.gates("run", "--allow-skipped").returncode == 0
    assert verdicts(repo) == {"a": "skipped", "b": "skipped", "c": "passed"}
    assert status(repo)["objection"]


def test_jobs_run_side_by_side_with_their_output_apart(repo):
    def meets(own, other):
        return f"echo {own}1; echo {own}E >&2; : > {own}.tmp; until [ -e {other}.tmp ]; do sleep 0.02; done; echo {own}2"

    configure(repo, a=meets("a", "b"), b=meets("b", "a"), c={"run": "echo c", "needs": ["a", "b"]})
    code, out, err = finished(repo.root, "run", "--jobs", "3")
    assert code == 0
    assert out.startswith((b"a1\na2\nb1\nb2\nc\n", b"b1\nb2\na1\na2\nc\n"))
    assert "[1/3] a printed:\naE\n" in err


@pytest.mark.parametrize(
    ("timeout", "arguments", "bound"),
    [("1s", [], "its time-out of 1 s"), ("1h", ["--deadline", "1s"], "the run's deadline of 1 s")],
)
def test_a_time_out_names_its_bound_and_what_was_alive(repo, timeout, arguments, bound):
    configure(repo, slow={"run": f"trap 'exit 0' TERM; {BUSY}", "timeout": timeout}, later="true")
    code, _, err = finished(repo.root, "run", *arguments)
    record = status(repo)
    assert (code, record["state"], bound in err) == (124, "timed_out", True)
    assert {"pid": noted_pid(repo.root), "command": NAP} in record["steps"][0]["killed"]


def test_a_silent_step_has_a_heartbeat(repo):
    configure(
        repo, '[run]\nheartbeat = "50ms"\n', quiet="printf half >&2; until [ -e go.tmp ]; do sleep 0.02; done"
    )
    with started(repo.root, "run") as process:
        assert until(lambda: process.stderr.readline().startswith(b"[1/1] quiet is still running after"))
        repo.write({"go.tmp": ""})
        process.communicate(timeout=PATIENCE)


def test_an_allowed_daemon_lives_on_and_may_still_print(repo):
    daemon = (
        f"(until [ -e go.tmp ]; do sleep 0.02; done; echo late; : > said.tmp; exec {NAP}) & echo $! > pid"
    )
    configure(repo, serve={"run": daemon, "allow-survivors": True}, leak=f"{NAP} &")
    code, _, err = finished(repo.root, "run")
    pid = noted_pid(repo.root)
    repo.write({"go.tmp": ""})
    until((repo.root / "said.tmp").exists)
    os.kill(pid, signal.SIGKILL)
    assert (code, "running, as allowed" in err) == (0, True)
    assert [len(step["killed"]) for step in status(repo)["steps"]] == [0, 1]


def test_a_reader_that_leaves_interrupts_the_run(repo):
    configure(repo, loud="yes")
    with started(repo.root, "run") as process:
        process.stdout.read(2)
        process.stdout.close()
        assert process.wait(PATIENCE) == 141
    assert status(repo)["reason"] == "its output was closed"


def test_a_reader_that_stalls_does_not_hold_up_an_interrupt(repo):
    configure(repo, '[run]\ngrace = "0.1s"\n', loud="echo $$ > pid; exec yes")
    with started(repo.root, "run") as process:
        pid = noted_pid(repo.root)
        process.stdout.read(2)
        process.terminate()
        assert process.wait(PATIENCE) == 143
    assert is_gone(pid)


def test_on_a_terminal_a_step_keeps_colour_and_stdin(repo):
    configure(repo, ask="[ -t 1 ] && [ -t 2 ] && read answer && echo got $answer")
    with on_a_terminal(repo.root, "run") as terminal:
        terminal.type(b"42\n")
        assert terminal.shows(b"\x1b[1;32mpassed")
        assert terminal.process.wait(PATIENCE) == 0
    assert repo.read(status(repo)["steps"][0]["log"]) == "got 42\n"


def test_json_keeps_stdout_for_the_verdict(repo):
    configure(repo, one="echo noise")
    done = repo.gates("run", "--format", "json")
    assert (json.loads(done.stdout)["state"], "noise" in done.stderr) == ("passed", True)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("", "gates.toml has no steps"),
        (
            '[steps.a]\nrun = "x"\ntimeuot = 1',
            "gates.toml:3: unknown key `timeuot` in [steps.a]; did you mean `timeout`?",
        ),
        ('[steps.a]\nrun = "x"\ntimeout = "soon"', "must be a time such as"),
        ("[steps.a]\nneeds = []", "exactly one of"),
        ('[steps.a]\nrun = "x"\nmake = "y"', "gates.toml:3: [steps.a] needs exactly one of"),
        ("[steps.a]\nrun = []", "a list of a program"),
        ('[steps.a]\nrun = "a\\u0000b"', "must be a string"),
        ('[steps]\na = "x"', "must be a table, written [steps.a]"),
        ('[steps."../a"]\nrun = "x"', "the name `../a`"),
        ('[steps.a]\nrun = "x"\ncwd = "b/../.."', "with no `..`"),
        ('[steps.a]\nrun = "x"\nenv = {N = 1}', "`N` in [steps.a.env] must be a string"),
        ('[steps.a]\nrun = "x"\nenv = {MAKEFLAGS = "n"}', "turns on make -n"),
        ('[steps.a]\nmake = "test -i"', "under -i"),
        ('[steps.a]\ngate = "cit"', "did you mean `cite`?"),
        (
            '[steps.lint]\nrun = "x"\nneeds = ["lnt"]',
            "gates.toml:3: there is no step or group `lnt`; did you mean `lint`?",
        ),
        ('[steps.a]\nrun = "x"\nneeds = ["g"]\n[groups]\ng = ["a"]', "a → g → a"),
        ('[steps.a]\nrun = "x"\n[groups]\na = ["a"]', "both a step and a group"),
        ('[steps.a]\nrun = "x"\n[groups]\ng = []', "is empty"),
    ],
)
def test_bad_steps_are_refused_with_their_place(repo, config, message):
    repo.write({"gates.toml": config})
    assert message in repo.refusal("run")


def test_a_reader_that_stalls_holds_up_no_other_job_and_no_time_out(repo):
    later = "until grep -qs y .git/gates/state/logs/a.log; do sleep 0.02; done; sleep 0.3; yes | head -c 999999 || :"
    configure(
        repo,
        '[run]\ngrace = "0.1s"\n',
        a="yes | head -c 999999 || :",
        b=f"{later}; : > b.tmp",
        c={"run": "yes", "timeout": "0.2s"},
    )
    with started(repo.root, "run", "--jobs", "2", "a", "b"):
        assert until((repo.root / "b.tmp").exists)
    with started(repo.root, "run", "c") as process:
        assert process.wait(PATIENCE) == 124


def test_a_step_in_a_hook_of_a_linked_worktree_finds_the_root(repo, tmp_path):
    configure(repo, files={"d/x": ""}, one={"run": "git diff --exit-code", "cwd": "d"})
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\nexec gates run\n"})
    (repo.root / ".git/hooks/pre-commit").chmod(0o755)
    repo.git("worktree", "add", "-q", str(tmp_path / "other"))
    other = type(repo)(tmp_path / "other")
    other.commit({"d/x": "more\n"})
    assert verdicts(other) == {"one": "passed"}


def test_on_a_terminal_a_step_opens_no_pager_and_a_kill_leaves_the_echo_on(repo):
    configure(
        repo, page='[ "$(git var GIT_PAGER)" = cat ]', raw={"run": f"stty -echo; {NAP}", "timeout": "0.5s"}
    )
    with on_a_terminal(repo.root, "run") as terminal:
        assert terminal.process.wait(PATIENCE) == 124
        assert termios.tcgetattr(terminal.master)[3] & termios.ECHO
