import os
import random
import signal
import sys

import pytest

from tests.processes import (
    BUSY,
    NAP,
    PATIENCE,
    after,
    finished,
    is_gone,
    noted_pid,
    on_a_terminal,
    started,
    until,
)

WITHOUT_PROC = after("from gates.process import family; family.can_trace = lambda: False")
COUNTS_INTS = """
import os, signal, time
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"<int>"))
print("ready", flush=True)
while not os.path.exists("stop"): time.sleep(0.01)
"""


def sh(script, *options):
    return ("exec", *options, "--", "sh", "-c", script)


def test_bytes_and_exit_code_pass_through_outside_a_repository(tmp_path):
    data = random.Random(1).randbytes(300_000)
    assert finished(tmp_path, *sh("cat; printf 'a\\r\\nb' >&2; exit 7"), stdin=data) == (7, data, "a\r\nb")


def test_the_commands_options_are_its_own(tmp_path):
    assert finished(tmp_path, "exec", "printf", "%s ", "--timeout", "-h", "--") == (
        0,
        b"--timeout -h -- ",
        "",
    )


def test_the_command_starts_as_it_would_without_us(tmp_path):
    # The last seven digits leave out the two signals that are libc's own.
    script = "grep -E '^Sig(Blk|Ign)' /proc/self/status | cut -c18-; ls /proc/self/fd; env | sort"
    env = {"PATH": os.environ["PATH"], "LANG": "C"}
    bare = finished(tmp_path, "-c", script, launcher=["sh"], env=env)
    assert finished(tmp_path, *sh(script), env=env) == bare


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["no-such-program"], 127, "cannot find `no-such-program`"),
        (["./plain"], 126, "Permission denied"),
        (["./headless"], 126, "give it a `#!` line"),
        (["--timeout", "soon", "true"], 125, "give a time"),
        ([], 125, "Missing argument"),
        ([""], 125, "empty"),
        (["sh", "-c", "exit 2"], 2, ""),
        (["sh", "-c", "kill -KILL $$"], 137, ""),
    ],
)
def test_exit_codes_are_those_of_timeout(tmp_path, arguments, code, said):
    (tmp_path / "plain").write_text("true\n")
    (tmp_path / "headless").write_text("true\n")
    (tmp_path / "headless").chmod(0o755)
    actual, _, err = finished(tmp_path, "exec", *arguments)
    assert actual == code
    assert said in err


@pytest.mark.parametrize(
    "leak",
    [
        f"{NAP} & echo $! > pid",
        f"(setsid {NAP} & echo $! > pid) & wait",
        f"trap '' TERM; {NAP} & echo $! > pid",
        f"{NAP} & echo $! > pid; sleep 0.3; kill -STOP $!",
    ],
    ids=["child", "setsid-orphan", "deaf", "stopped"],
)
def test_a_survivor_that_holds_the_pipe_is_ended_and_named(tmp_path, leak):
    settled = "until grep -qx sleep /proc/$(cat pid)/comm; do sleep 0.02; done"
    code, _, err = finished(tmp_path, *sh(f"{leak}; {settled}; exit 3", "--grace", "0.3"))
    pid = noted_pid(tmp_path)
    assert (code, err) == (3, f"gates: killed 1 process that the command left running:\n  {pid} {NAP}\n")
    assert is_gone(pid)


def test_a_survivor_gets_term_and_time_to_clean_up(tmp_path):
    daemon = f"trap 'sleep 0.2; : > cleaned; exit' TERM; {BUSY}"
    finished(tmp_path, *sh('sh -c "$0" & until [ -s pid ]; do sleep 0.02; done'), daemon)
    assert (tmp_path / "cleaned").exists()


def test_a_survivor_that_keeps_forking_is_ended(tmp_path):
    script = f"trap '' TERM; for i in $(seq 300); do setsid {NAP} & echo $! >> pids; sleep 0.01; done &"
    assert finished(tmp_path, *sh(script, "--grace", "0.1"))[0] == 0
    assert all(map(is_gone, (tmp_path / "pids").read_text().split()))


def test_a_child_from_before_the_command_is_left_alone(tmp_path):
    launcher = ["sh", "-c", f'{NAP} >/dev/null 2>&1 & echo $! > other; exec "$@"', "-", *after("")]
    finished(tmp_path, *sh(f"{NAP} &"), launcher=launcher)
    other = noted_pid(tmp_path, "other")
    assert not is_gone(other)
    os.kill(other, signal.SIGKILL)


def test_a_time_out_is_124_whatever_the_command_answers(tmp_path):
    code, _, err = finished(tmp_path, *sh(f"trap 'exit 0' TERM; {BUSY}", "--timeout", "1s"))
    assert code == 124
    assert "its --timeout of 1 s ran out" in err
    assert f"{noted_pid(tmp_path)} {NAP}" in err


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
def test_a_signal_is_relayed_and_trapping_it_is_no_pass(tmp_path, name):
    number = signal.Signals[f"SIG{name}"]
    with started(tmp_path, *sh(f"trap 'echo caught; exit 0' {name}; {BUSY}")) as process:
        pid = noted_pid(tmp_path)
        process.send_signal(number)
        assert process.communicate(timeout=PATIENCE)[0] == b"caught\n"
    assert process.returncode == 128 + number
    assert is_gone(pid)


def test_nohup_still_protects(tmp_path):
    script = "echo $$ > pid; until [ -e go ]; do sleep 0.02; done"
    with started(tmp_path, *sh(script), launcher=["nohup", *after("")]) as process:
        noted_pid(tmp_path)
        process.send_signal(signal.SIGHUP)
        (tmp_path / "go").touch()
        assert process.wait(PATIENCE) == 0


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_the_tree_dies_when_gates_is_killed(tmp_path, kill):
    with started(tmp_path, *sh(f"trap '' TERM; setsid {BUSY}", "--grace", "0.2")) as process:
        pid = noted_pid(tmp_path)
        kill(process.pid, signal.SIGKILL)
        assert until(lambda: is_gone(pid))


def test_a_killed_keeper_is_no_pass_and_leaves_nothing(tmp_path):
    code, _, err = finished(tmp_path, *sh(f"setsid {NAP} & echo $! > pid; kill -KILL $PPID"))
    assert code == 125
    assert "supervising process was killed" in err
    assert is_gone(noted_pid(tmp_path))


def test_a_reader_that_leaves_ends_the_command(tmp_path):
    with started(tmp_path, "exec", "yes") as process:
        process.stdout.read(2)
        process.stdout.close()
        assert process.wait(PATIENCE) == 141


def test_an_ignored_sigchld_hides_no_failure(tmp_path):
    launcher = after("import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)")
    assert finished(tmp_path, *sh("exit 7"), launcher=launcher)[0] == 7


def test_on_a_terminal_the_command_has_it(tmp_path):
    script = "[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && read a && read b < /dev/tty && echo got $a$b"
    with on_a_terminal(tmp_path, *sh(script)) as terminal:
        terminal.type(b"4\n2\n")
        assert terminal.shows(b"got 42")
        assert terminal.process.wait(PATIENCE) == 0


@pytest.mark.parametrize("is_typed", [True, False], ids=["ctrl-c", "kill"])
def test_on_a_terminal_an_interrupt_arrives_once(tmp_path, is_typed):
    with on_a_terminal(tmp_path, "exec", "--grace", "0.5", sys.executable, "-c", COUNTS_INTS) as terminal:
        terminal.shows(b"ready")
        terminal.type(b"\x03") if is_typed else terminal.process.send_signal(signal.SIGINT)
        assert terminal.process.wait(PATIENCE) == -signal.SIGINT
        terminal.shows(b"interrupted")
        assert terminal.screen.partition(b"interrupted")[0].partition(b"gates:")[0].count(b"<int>") == 1


def test_without_proc_the_process_group_is_ended(tmp_path):
    code, _, err = finished(tmp_path, *sh(f"{NAP} & echo $! > pid; sleep 0.3"), launcher=WITHOUT_PROC)
    assert (code, err) == (
        0,
        f"gates: killed 1 process that the command left running:\n  {noted_pid(tmp_path)} {NAP}\n",
    )
    assert finished(tmp_path, *sh("true"), launcher=WITHOUT_PROC) == (0, b"", "")
    assert finished(tmp_path, *sh(BUSY, "--timeout", "0.5"), launcher=WITHOUT_PROC)[0] == 124
    assert is_gone(noted_pid(tmp_path))


def test_a_system_without_fork_is_refused_and_keeps_its_static_gates(repo):
    windows = after(
        "import os, signal, sys\n"
        "del os.fork, os.killpg, signal.SIGHUP, signal.SIGKILL, signal.SIGCHLD, signal.SIGPIPE\n"
        "sys.modules.update(dict.fromkeys(['fcntl', 'termios', 'pty', 'resource']))"
    )
    repo.commit({"gates.toml": '[steps.one]\nrun = "true"\n'})
    for arguments, expected in ((("exec", "true"), 125), (("run",), 2)):
        code, _, err = finished(repo.root, *arguments, launcher=windows)
        assert (code, "use Linux, macOS or WSL" in err) == (expected, True)
    for arguments in (["check"], ["--help"], ["run", "--dry-run"]):
        assert finished(repo.root, *arguments, launcher=windows)[0] == 0


@pytest.mark.parametrize("sight", ["[]", "[family.Process(1, 'ghost')]"], ids=["blind", "trigger-happy"])
def test_the_canary_stops_a_broken_supervisor(tmp_path, sight):
    broken = after(
        "from gates.pipeline import registry; registry.BUILT_IN = ()\n"
        "from gates.runner import canary; canary.LEAKS = 'sleep 1 & exit 3'; canary.HANGS = 'sleep 1'\n"
        f"from gates.process import family, keeper; keeper._Keeper._end = lambda *_: ({sight}, [])"
    )
    code, _, err = finished(tmp_path, "selftest", launcher=broken)
    assert (code, "self-test of `run` failed" in err) == (2, True)


def test_a_python_without_setsid_in_posix_spawn_starts_commands(tmp_path):
    old_libc = after(
        "import os; spawn = os.posix_spawnp\n"
        "os.posix_spawnp = lambda *given, **named: 1 / 0 if named.get('setsid') else spawn(*given, **named)"
    )
    assert finished(tmp_path, *sh("sleep 0.3 & echo ran", "--allow-survivors"), launcher=old_libc)[:2] == (
        0,
        b"ran\n",
    )


def test_a_failure_of_the_keeper_is_named_and_leaves_nothing_running(tmp_path):
    broken = after("from gates.process import keeper; keeper._Keeper._is_alone = lambda _: 1 / 0")
    code, _, err = finished(tmp_path, *sh(f"{NAP} & echo $! > pid"), launcher=broken)
    assert code == 125
    assert "its supervising process failed with ZeroDivisionError" in err
    assert is_gone(noted_pid(tmp_path))
