"""Starts gates for tests that signal it. Every wait is bounded from outside, so a hang fails and wedges nothing."""

import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support import GATES

PATIENCE = 30
# It outlasts every wait here, and still ends by itself if a test fails.
NAP = "sleep 61"
# Leaves a child, notes its pid once it runs, and waits for it.
BUSY = f"{NAP} & echo $! > pid; wait"


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the watchdog gave up"
        time.sleep(0.02)
    return value


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def noted_pid(folder, name="pid"):
    file = folder / name
    until(lambda: file.exists() and file.read_text().endswith("\n"))
    return int(file.read_text())


@contextmanager
def started(folder, *arguments, launcher=GATES, **options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*launcher, *arguments], cwd=folder, start_new_session=True, **streams | options
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def finished(folder, *arguments, stdin=b"", **options):
    """The exit code, stdout and stderr. Both streams must close, too."""
    with started(folder, *arguments, stdin=subprocess.PIPE, **options) as process:
        out, err = process.communicate(stdin, timeout=PATIENCE)
    return process.returncode, out, err.decode(errors="replace")


def after(setup):
    """A launcher of gates that runs some Python first."""
    return [sys.executable, "-c", f"{setup}\nfrom gates.cli import main; main()"]


class Terminal:
    def __init__(self, process, master):
        self.process, self.master, self.screen = process, master, b""

    def type(self, keys):
        os.write(self.master, keys)

    def shows(self, text):
        def look():
            with suppress(OSError):
                while select.select([self.master], [], [], 0)[0] and (data := os.read(self.master, 4096)):
                    self.screen += data
            return text in self.screen

        return until(look)


@contextmanager
def on_a_terminal(folder, *arguments):
    master, slave = os.openpty()
    launcher = after("import fcntl, termios; fcntl.ioctl(0, termios.TIOCSCTTY)")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
    try:
        with started(
            folder, *arguments, launcher=launcher, env=os.environ | {"TERM": "xterm"}, **streams
        ) as process:
            yield Terminal(process, master)
    finally:
        os.close(master)
        os.close(slave)


def configure(repo, extra="", files=None, **steps):
    """Commits a config. Each step is its `run`, or its table."""

    def toml(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {toml(it)}" for key, it in value.items()) + "}"
        return json.dumps(value)

    text = extra
    for name, step in steps.items():
        table = step if isinstance(step, dict) else {"run": step}
        text += f"\n[steps.{name}]\n" + "".join(f"{key} = {toml(value)}\n" for key, value in table.items())
    repo.commit({"gates.toml": text, ".gitignore": "pid\n*.tmp\n", **(files or {})})


def status(repo):
    done = repo.gates("status", "--format", "json")
    record = json.loads(done.stdout)
    assert (done.returncode == 0) == (record["objection"] is None)
    return record


def verdicts(repo):
    return {step["name"]: step["verdict"] for step in status(repo)["steps"]}
