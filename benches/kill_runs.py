"""Kills runs at random moments, and fails if one leaves a forged pass, a torn file or a process.

python -m benches.kill_runs [RUNS] [SEED]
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

# Each step notes that it got to its end. They leak, escape their group, and answer TERM with success.
CONFIG = """
[run]
grace = "0.2s"
[steps]
plain.run = "sleep 0.03; touch .git/done/plain"
leaky.run = "(trap '' TERM; setsid sleep 60 &); touch .git/done/leaky"
sly.run = "trap 'exit 0' TERM; sleep 0.1 & wait $!; touch .git/done/sly"
last = { run = "seq 50000; touch .git/done/last", needs = ["plain", "leaky", "sly"] }
"""
STEPS = 4


def processes_in(root):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (folder / "cwd").readlink() == root:
                found.append(int(folder.name))
    return found


def start(root, jobs):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with_jobs = ["gates", "run", "--jobs", str(jobs)]
    return subprocess.Popen(with_jobs, cwd=root, start_new_session=True, **quiet)


def trial(root, generator, longest):
    """The state that a killed run left, and what is wrong with it."""
    verdict, done = root / ".git/gates/state/verdict.json", root / ".git/done"
    for mark in done.iterdir():
        mark.unlink()
    before = verdict.read_bytes()
    kill, number = generator.choice([os.kill, os.killpg]), generator.choice([signal.SIGTERM, signal.SIGKILL])
    with start(root, generator.choice([1, 3])) as run:
        time.sleep(generator.uniform(0, longest))
        kill(run.pid, number)
        run.wait(30)
    deadline = time.monotonic() + 10
    while (left := processes_in(root)) and time.monotonic() < deadline:
        time.sleep(0.02)
    status = subprocess.run(["gates", "status", "--format", "json"], cwd=root, capture_output=True)
    if status.returncode == 2:
        return "torn", status.stderr.decode()
    state, steps_done = json.loads(status.stdout)["state"], len(list(done.iterdir()))
    if left:
        return state, f"processes are left: {left}"
    if verdict.read_bytes() == before:
        return "not begun", "a step ran under the old verdict" if steps_done else None
    is_forged = (state == "passed" or 0 in (status.returncode, run.returncode)) and steps_done < STEPS
    return state, "a forged pass" if is_forged else "it reads as running" if state == "running" else None


def main(runs=200, seed=1):
    generator, states, faults = random.Random(seed), Counter(), 0
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        git(root, "init", "-q")
        (root / "gates.toml").write_text(CONFIG)
        (root / ".git/done").mkdir()
        began = time.monotonic()
        assert start(root, 1).wait() == 0
        longest = time.monotonic() - began
        passed = (root / ".git/gates/state/verdict.json").read_bytes()
        for number in range(runs):
            # Each run has a pass to withdraw.
            (root / ".git/gates/state/verdict.json").write_bytes(passed)
            state, fault = trial(root, generator, longest)
            states[state] += 1
            if fault:
                faults += 1
                print(f"run {number}: {fault}")
    print(f"{runs} runs killed, {faults} faults; they were left {dict(states)}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
