import os
import select
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from subprocess import PIPE

import pytest

import gates
from gates.process import tethered

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="watches processes through pidfds")

PRELUDE = """
import os, signal, subprocess, sys, threading, time
import gates
from gates.process import tethered
tethered.HAS_DEATH_SIGNAL = sys.argv[1] != "watcher"
spawn = subprocess.Popen if sys.argv[1] == "bare" else gates.spawn_supervised
SLEEP = ["sleep", "60"]
def tell(child):
    print(os.getpid(), child, flush=True)
    time.sleep(60)
"""
PARENTS = {
    "main thread": "tell(spawn(SLEEP).pid)",
    "ended thread": """
        made = []
        thread = threading.Thread(target=lambda: made.append(spawn(SLEEP)))
        thread.start()
        thread.join()
        while os.path.exists(f"/proc/self/task/{thread.native_id}"):
            time.sleep(0.01)
        time.sleep(0.1)
        assert made[0].poll() is None
        tell(made[0].pid)
    """,
    "after fork": """
        def from_thread(then):
            threading.Thread(target=lambda: then(spawn(SLEEP))).start()
        first = spawn(["true"]).wait()
        if os.fork() == 0:
            from_thread(lambda child: tell(child.pid))
        time.sleep(60)
    """,
    "a fork lives on": """
        child = spawn(SLEEP)
        if os.fork() == 0:
            sys.stdin.read()
            os._exit(0)
        tell(child.pid)
    """,
    # This hook runs after the fork and before prctl, and holds the child there until its parent is dead.
    "before prctl": """
        parent = os.getpid()
        def linger():
            os.write(1, b"%d %d\\n" % (parent, os.getpid()))
            while os.getppid() == parent:
                time.sleep(0.01)
        os.register_at_fork(after_in_child=linger)
        spawn(SLEEP, preexec_fn=lambda: None)
    """,
}


def ends(pidfd, within=20):
    return bool(select.select([pidfd], [], [], within)[0])


@contextmanager
def orphan_of(script, how):
    """A pidfd of the script's child, whose parent has been killed."""
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script), how]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, start_new_session=True) as subject:
        try:
            assert ends(subject.stdout)
            parent, child = map(int, subject.stdout.readline().split())
            pidfd = os.pidfd_open(child)
            assert not ends(pidfd, 0)
            assert os.getpgid(child) == subject.pid
            os.kill(parent, signal.SIGKILL)
            yield pidfd
            os.close(pidfd)
        finally:
            os.killpg(subject.pid, signal.SIGKILL)


@pytest.mark.parametrize("parent", PARENTS)
@pytest.mark.parametrize("how", ["kernel", "watcher", "bare"])
def test_the_child_dies_with_its_parent_and_a_bare_one_does_not(parent, how):
    with orphan_of(PARENTS[parent], how) as child:
        assert not ends(child, 0.3) if how == "bare" else ends(child)


@pytest.fixture(params=["main", "thread", "watcher"])
def spawn(request, monkeypatch):
    monkeypatch.setattr(tethered, "HAS_DEATH_SIGNAL", request.param != "watcher")
    if request.param != "thread":
        return gates.spawn_supervised

    def from_thread(*arguments, **options):
        with ThreadPoolExecutor() as pool:
            return pool.submit(gates.spawn_supervised, *arguments, **options).result()

    return from_thread


def test_it_is_a_popen_with_its_arguments_and_exit_code(spawn):
    with spawn("cat; umask; exit 7", -1, None, PIPE, PIPE, None, lambda: os.umask(0o27), shell=True) as child:
        assert isinstance(child, subprocess.Popen)
        assert child.communicate(b"in ") == (b"in 0027\n", None)
    assert child.returncode == 7


def test_spawn_errors_reach_the_caller(spawn):
    with pytest.raises(FileNotFoundError, match="no-such-program"):
        spawn(["no-such-program"])
    with pytest.raises(TypeError, match="colour"):
        spawn(["true"], colour=True)
    with pytest.raises(subprocess.SubprocessError):
        spawn(["true"], preexec_fn=lambda: os.setpgid(0, 0))


@pytest.mark.parametrize(
    "option", [{"start_new_session": True}, {"process_group": 0}, {"preexec_fn": os.setsid}]
)
def test_leaving_the_group_is_refused(option):
    with pytest.raises(gates.GatesError, match=next(iter(option))):
        gates.spawn_supervised(["true"], **option)


def test_windows_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        with pytest.raises(gates.GatesError, match="Windows"):
            tethered.spawn_supervised(["true"])


def test_an_exception_ends_even_a_stopped_child_politely(spawn):
    with suppress(KeyError), spawn(["sleep", "60"], stdin=PIPE) as child:
        child.stdin.write(b"never flushed")
        child.send_signal(signal.SIGSTOP)
        raise KeyError
    assert child.returncode == -signal.SIGTERM


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_child_that_ignores_term_is_killed(monkeypatch, interrupted):
    def interrupt(_):
        del child.wait
        raise KeyboardInterrupt

    monkeypatch.setattr(tethered, "GRACE_SECONDS", 0.05)
    child = gates.spawn_supervised(
        ["sleep", "60"], preexec_fn=lambda: signal.signal(signal.SIGTERM, signal.SIG_IGN)
    )
    if interrupted:
        child.wait = interrupt
    with suppress(KeyboardInterrupt), child:
        pass
    assert child.returncode == -signal.SIGKILL


def test_the_fixture_loads_nothing_until_used_and_cleans_up_after_a_failure(tmp_path):
    (tmp_path / "test_user.py").write_text(
        textwrap.dedent("""
            import sys
            started = []
            def test_unused():
                assert "_gates_pytest" in sys.modules and "gates" not in sys.modules
            def test_fails(spawn_supervised):
                started.extend(spawn_supervised(["sleep", "60"]) for _ in range(2))
                assert False
            def test_after():
                assert [child.returncode for child in started] == [-15, -15]
        """)
    )
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert "FAILED test_user.py::test_fails" in done.stdout
    assert "1 failed, 2 passed" in done.stdout


@pytest.mark.parametrize("own", ["gates.py", "gates/__init__.py"])
def test_the_plugin_works_beside_a_module_of_the_same_name(tmp_path, own):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("import pytest\n@pytest.fixture\ndef door():\n    return 'open'\n")
    (tmp_path / "conftest.py").write_text("pytest_plugins = ['gates']\n")
    (tmp_path / "test_user.py").write_text(
        textwrap.dedent("""
            import pytest
            @pytest.mark.pin("why")
            def test_both(door, spawn_supervised):
                import gates
                assert spawn_supervised(["true"]).wait() == 0 and gates.door
        """)
    )
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-Werror"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "1 passed" in done.stdout, done


def test_the_plugin_can_be_asked_for_by_the_name_of_the_program(tmp_path):
    command = [sys.executable, "-m", "pytest", "--fixtures", "--disable-plugin-autoload", "-p", "gates"]
    assert "spawn_supervised" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
