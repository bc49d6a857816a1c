"""Kills runs at random moments, and fails if one leaves a forged pass, a torn file or a process.

python -m benches.kill_runs [RUNS] [SEED]

Half of the runs have `--reuse`. After every kill, one more such run must start each step that had not got to its end.
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from benches.monorepo import git

# Each step notes that it got to its end, and on which input.
# They leak, escape their group, and answer TERM with success.
CONFIG = """
[run]
grace = "0.2s"
[steps]
plain = { run = "rm -f .git/done/plain; sleep 0.03; cp plain .git/done/", paths = ["plain"] }
leaky = { run = "rm -f .git/done/leaky; (trap '' TERM; setsid sleep 60 &); cp leaky .git/done/", paths = ["leaky"] }
sly = { run = "rm -f .git/done/sly; trap 'exit 0' TERM; sleep 0.1 & wait $!; cp sly .git/done/", paths = ["sly"] }
last = { run = "rm -f .git/done/last; seq 50000; cp last .git/done/", paths = ["last"], needs = ["plain", "leaky", "sly"] }
"""
STEPS = ("plain", "leaky", "sly", "last")


def processes_in(root):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (folder / "cwd").readlink() == root:
                found.append(int(folder.name))
    return found


def start(root, *options):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen(["gates", "run", *options], cwd=root, start_new_session=True, **quiet)


def all_are_done(root):
    marks = {name: root / ".git/done" / name for name in STEPS}
    return all(
        mark.exists() and mark.read_text() == (root / name).read_text() for name, mark in marks.items()
    )


def trial(root, generator, longest):
    """The state that a killed run left, and what is wrong with it."""
    verdict = root / ".git/gates/state/verdict.json"
    before, reuse = verdict.read_bytes(), generator.choice([[], ["--reuse"]])
    for name in generator.sample(STEPS, generator.randrange(len(STEPS))):
        (root / name).write_text(str(generator.randrange(3)))
    kill, number = generator.choice([os.kill, os.killpg]), generator.choice([signal.SIGTERM, signal.SIGKILL])
    with start(root, "--jobs", generator.choice("13"), *reuse) as run:
        time.sleep(generator.uniform(0, longest))
        kill(run.pid, number)
        run.wait(30)
    deadline = time.monotonic() + 10
    while (left := processes_in(root)) and time.monotonic() < deadline:
        time.sleep(0.02)
    status = subprocess.run(["gates", "status", "--format", "json"], cwd=root, capture_output=True)
    if status.returncode == 2:
        return "torn", status.stderr.decode()
    state = json.loads(status.stdout)["state"] if verdict.read_bytes() != before else "not begun"
    if left:
        return state, f"processes are left: {left}"
    if (state == "passed" or 0 in (status.returncode, run.returncode)) and not all_are_done(root):
        return state, "a forged pass"
    if start(root, "--reuse").wait() or not all_are_done(root):
        return state, "--reuse took a forged pass, or failed"
    return state, "it reads as running" if state == "running" else None


def main(runs=200, seed=1):
    generator, states, faults = random.Random(seed), Counter(), 0
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        git(root, "init", "-q")
        (root / "gates.toml").write_text(CONFIG)
        (root / ".git/done").mkdir()
        for name in STEPS:
            (root / name).write_text("0")
        began = time.monotonic()
        assert start(root).wait() == 0
        longest = time.monotonic() - began
        for number in range(runs):
            # Each run has a pass to withdraw: that of the run which followed the last kill.
            state, fault = trial(root, generator, longest)
            states[state] += 1
            if fault:
                faults += 1
                print(f"run {number}: {fault}")
    print(f"{runs} runs killed, {faults} faults; they were left {dict(states)}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
