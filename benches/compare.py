"""Compares the speed and memory of two commits, and exits with 1 if the later one is worse.

    python -m benches.compare OLD [NEW] [--size medium] [--ratios FILE]

Each commit is built and installed by itself; NEW is HEAD unless it is given. The two builds take turns on the same generated
monorepo, and are compared turn by turn, so a machine that is slow for a while slows both.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from benches import monorepo
from benches.typist import Typist, cited_files

PROJECT = Path(__file__).parents[1]
WORK = PROJECT / "target/bench"
# A figure has regressed if it is this many times the old one, in each of several attempts.
LIMIT = 1.15
ATTEMPTS = 3
TURNS = 9
STATUS = ["git", "status", "--porcelain"]
LOG = ["git", "log", "--raw", "--no-renames", "--format=%H"]


def commit_of(revision):
    found = subprocess.run(
        ["git", "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}"],
        cwd=PROJECT,
        stdout=subprocess.PIPE,
        text=True,
    )
    return found.stdout.strip() or sys.exit(
        f"`{revision}` names no commit here; check the spelling, or fetch it"
    )


def install(commit):
    """Gives its `gates` command."""
    folder, source = WORK / "builds" / commit, WORK / "source"
    if not (folder / "bin/gates").exists():
        shutil.rmtree(source, ignore_errors=True)
        subprocess.run(["git", "clone", "--quiet", "--shared", "--no-checkout", PROJECT, source], check=True)
        monorepo.git(source, "checkout", "--quiet", "--detach", commit)
        venv.create(folder, clear=True, symlinks=True)
        # Both are built as a release is, and share the compiled dependencies.
        env = {name: value for name, value in os.environ.items() if not name.startswith("CARGO_PROFILE_")}
        env["CARGO_TARGET_DIR"] = str(WORK / "cargo")
        pip = [sys.executable, "-m", "pip", "--python", folder]
        subprocess.run([*pip, "install", "--quiet", f"{source}[server]"], env=env, check=True)
    return folder / "bin/gates"


class Trial:
    """One build on its own copy of the monorepo. Each measuring method gives its figure and its baseline."""

    def __init__(self, gates, original, root):
        self.gates, self.root = gates, root
        monorepo.git(original, "clone", "--quiet", ".", str(root))
        shutil.copy(original / ".git/answers.json", root / ".git")
        self.cited = next(iter(cited_files(root)))
        self.has_server = subprocess.run([gates, "server", "--help"], capture_output=True).returncode == 0
        # Files as new as the index would be read again by every run.
        time.sleep(1)
        monorepo.git(root, "update-index", "-q", "--refresh")

    def _run(self, *command):
        """Seconds, and peak megabytes."""
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=self.root, stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"`{' '.join(map(str, command))}` gave no verdict")
        return time.perf_counter() - start, usage.ru_maxrss / 1024

    def _cite(self, *options):
        return self._run(self.gates, "cite", "--concise", *options)

    def _edit(self):
        file = self.root / self.cited
        file.write_bytes(b"// edit\n" + file.read_bytes())

    def _cold(self):
        shutil.rmtree(self.root / ".git/gates", ignore_errors=True)
        return self._cite()

    def start_up(self):
        return self._run(self.gates, "--version")[0], self._run(sys.executable, "-c", "import typer")[0]

    def cold(self):
        return self._cold()[0], self._run(*LOG)[0]

    def memory(self):
        return self._cold()[1], 1

    def after_an_edit(self):
        self._edit()
        return self._cite()[0], self._run(*STATUS)[0]

    def staged(self):
        self._edit()
        monorepo.git(self.root, "add", self.cited)
        return self._cite("--staged")[0], self._run(*STATUS)[0]

    def server(self):
        monorepo.git(self.root, "reset", "--quiet", "--hard")
        with Typist(self.root, self.gates) as typist:
            return statistics.median(typist.seconds_for_edits(files=10, edits=5)), self._run(*STATUS)[0]


FIGURES = [
    ("start-up", "times `import typer`", Trial.start_up),
    ("cold run", "times `git log --raw`", Trial.cold),
    ("peak memory of a cold run", "MB", Trial.memory),
    ("report after an edit", "times `git status`", Trial.after_an_edit),
    ("--staged", "times `git status`", Trial.staged),
    ("server, from an edit to its diagnostics", "times `git status`", Trial.server),
]


def take_turns(measure, old, new):
    """The new figure as a multiple of the old one, and as a multiple of its baseline."""
    changes, ratios = [], []
    for turn in range(TURNS):
        results = {trial: measure(trial) for trial in ((old, new) if turn % 2 else (new, old))}
        changes.append(results[new][0] / results[old][0])
        ratios.append(results[new][0] / results[new][1])
    return statistics.median(changes), statistics.median(ratios)


def compare(old, new):
    """Yields the name of each figure, its unit, its value in the new build, and its change."""
    for name, unit, measure in FIGURES:
        if measure is Trial.server and not (old.has_server and new.has_server):
            print(f"{name}: not compared, since one build has no server")
            continue
        for _ in range(ATTEMPTS):
            change, ratio = take_turns(measure, old, new)
            if change <= LIMIT:
                break
        verdict = "REGRESSED" if change > LIMIT else ""
        print(f"{name:40} {change:5.2f} times the old; now {ratio:.1f} {unit}  {verdict}", flush=True)
        yield name, unit, ratio, change


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("old")
    parser.add_argument("new", nargs="?", default="HEAD")
    parser.add_argument("--size", choices=monorepo.SIZES, default="medium")
    parser.add_argument(
        "--ratios", type=Path, help="write the figures of NEW here, for github-action-benchmark"
    )
    options = parser.parse_args()
    commits = [commit_of(options.old), commit_of(options.new)]
    builds, original = list(map(install, commits)), WORK / options.size
    os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
    if not (original / ".git/answers.json").exists():
        monorepo.build(original, options.size, seed=1)
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        trials = [Trial(gates, original, Path(scratch, str(n))) for n, gates in enumerate(builds)]
        results = list(compare(*trials))
    if options.ratios:
        listed = [{"name": name, "unit": unit, "value": round(ratio, 2)} for name, unit, ratio, _ in results]
        options.ratios.write_text(json.dumps(listed))
    return int(any(change > LIMIT for *_, change in results))


if __name__ == "__main__":
    sys.exit(main())
