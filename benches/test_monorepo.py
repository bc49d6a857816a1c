"""`gates cite` on generated monorepos, beside its baselines."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pygit2
import pytest

from benches.monorepo import git

CITE = ["gates", "cite", "--concise"]
# A child's peak starts from its parent's, so a small parent measures it.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def forget(root):
    shutil.rmtree(root / ".git/gates", ignore_errors=True)


def warm(root):
    subprocess.run(CITE, cwd=root, stdout=subprocess.DEVNULL)


def answers(root):
    return json.loads((root / ".git/answers.json").read_text())


def citing_sample(root, size):
    """Blame is timed on a sample of the citing files, and scaled to all of them."""
    citing = sorted(answers(root))
    return random.Random(0).sample(citing, size), len(citing) / size


def test_git_log(timed, generated):
    timed("git log", ["git", "log", "--raw", "--no-renames", "--format=%H"], generated("large"))


def test_git_status(timed, generated):
    timed("git status", ["git", "status", "--porcelain"], generated("large"), rounds=15)


def test_git_blame(timed, generated):
    root = generated("large")
    sample, scale = citing_sample(root, 40)

    def blame(path):
        subprocess.run(
            ["git", "blame", "--porcelain", "--", path], cwd=root, stdout=subprocess.DEVNULL, check=True
        )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        timed("git blame", lambda: list(pool.map(blame, sample)), rounds=1, scale=scale)


def test_pygit2_blame(timed, generated):
    root = generated("large")
    sample, scale = citing_sample(root, 4)
    repository = pygit2.Repository(root)
    timed("pygit2 blame", lambda: [repository.blame(path) for path in sample], rounds=1, scale=scale)


@pytest.mark.parametrize("size", ["medium", "large"])
def test_cold(timed, generated, size):
    root = generated(size)
    timed(f"cold[{size}]", CITE, root, setup=lambda: forget(root))


@pytest.mark.parametrize("size", ["medium", "large"])
def test_memory(generated, measured, size):
    root = generated(size)
    forget(root)
    kilobytes = subprocess.check_output([sys.executable, "-c", PEAK, *CITE], cwd=root)
    measured[f"cold[{size}] MB"] = int(kilobytes) / 1024


@pytest.mark.parametrize(
    "name", ["edit", "edit, long history", "staged", "staged, long history", "commit", "switch"]
)
def test_after(timed, generated, name):
    change = name.partition(",")[0]
    root = generated("large", has_long_history=change != name)
    cited = next(answer["now"][0] for found in answers(root).values() for answer in found if answer["now"])
    warm(root)

    def edit():
        if change == "switch":
            return git(root, "checkout", "-q", "--detach", "HEAD~20")
        (root / cited).write_bytes(b"// edit\n" + (root / cited).read_bytes())
        if change != "edit":
            git(root, *{"commit": ("commit", "-qm", "edit"), "staged": ("add",)}[change], cited)
        return None

    timed(name, CITE + ["--staged"] * (change == "staged"), root, setup=edit, rounds=9)


def test_fix(timed, generated):
    root = generated("large")

    def restore():
        git(root, "checkout", "-q", ".")
        forget(root)

    timed("fix", [*CITE, "--fix"], root, setup=restore)


def test_interrupt(generated, measured):
    """The longest wait after Ctrl-C, over several moments of a cold run."""
    root, waits = generated("large"), []
    for moment in (0.3, 0.8, 1.5, 2.5, 3.5):
        forget(root)
        with subprocess.Popen(CITE, cwd=root, stdout=subprocess.DEVNULL, start_new_session=True) as child:
            time.sleep(moment)
            sent = time.perf_counter()
            child.send_signal(signal.SIGINT)
            if child.wait() == 130:
                waits.append(time.perf_counter() - sent)
    measured["interrupt"] = max(waits)


def test_cold_on_a_real_repository(timed, real):
    timed(f"cold[{real.name}]", [*CITE, "--no-cache", "--allow-skipped"], real)


def test_warm_on_a_real_repository(timed, real):
    warm(real)
    timed(f"warm[{real.name}]", [*CITE, "--allow-skipped"], real, rounds=15)


def test_start_up_and_git_status_on_a_real_repository(timed, real):
    def both():
        for command in (["gates", "--version"], ["git", "status", "--porcelain"]):
            subprocess.run(command, cwd=real, stdout=subprocess.DEVNULL, check=True)

    timed(f"floor[{real.name}]", both, rounds=15)


def test_git_log_on_a_real_repository(timed, real):
    timed(f"git log[{real.name}]", ["git", "log", "--raw"], real)


def test_linecite(timed, real):
    documents = subprocess.check_output(["git", "ls-files", "*.md"], cwd=real, text=True).splitlines()
    timed(f"linecite[{real.name}]", ["linecite", "audit", *documents], real, rounds=1)
