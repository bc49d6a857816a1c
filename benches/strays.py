"""Cite lines of real tests in a repository's past, and count those that stray into another test.

    strays.py CLONE DATE PATHSPEC HEADER
    strays.py cargo 2023-01-01 'tests/testsuite/*.rs' 'fn (\\w+)'

HEADER matches the line that opens a test, and captures its name. A citation has strayed if gates puts it in
another test while git blame shows its line unchanged in its own, so the count is a lower bound.
It leaves CLONE on a detached commit.
"""

import functools
import itertools
import json
import os
import random
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

GATES = shlex.split(os.environ.get("GATES", "gates"))
root, date, pathspec, header = sys.argv[1:]


def git(*args: str) -> str:
    command = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *args]
    return subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE).stdout.decode(
        errors="replace"
    )


@functools.cache
def owned(commit: str, path: str) -> list[tuple[str, str | None]]:
    """Each line's text, and the test that it is in."""
    lines = git("show", f"{commit}:{path}").split("\n")
    names = (found[1] if (found := re.match(header, line)) else None for line in lines)
    return list(zip(lines, itertools.accumulate(names, lambda before, name: name or before), strict=True))


@functools.cache
def survivors(path: str) -> dict[int, int]:
    rows = re.findall(
        r"^([0-9a-f]{40}) (\d+) (\d+)",
        git("blame", "--porcelain", f"{past}..{today}", "--", path),
        re.MULTILINE,
    )
    return {int(then): int(now) for commit, then, now in rows if commit == past}


today = git("rev-parse", "origin/HEAD").strip()
past = git("rev-list", "-1", "--first-parent", "--before", f"{date} 00:00 +0000", today).strip()
git("checkout", "-qf", past)
rng, paths = random.Random(1), git("ls-files", pathspec).splitlines()
pool = [
    (path, number)
    for path in rng.sample(paths, min(250, len(paths)))
    for number, (text, test) in enumerate(owned(past, path), 1)
    if test
    and re.match(r"\s+(?![#/*\s])", text)
    and len(re.findall(r"\w", text)) > 8
    and not re.match(header, text)
]
planted = rng.sample(pool, min(20_000, len(pool)))
Path(root, "PLANTED.md").write_text(
    "".join(f"Point w{n}x is at `{path}:{line}`.\n\n" for n, (path, line) in enumerate(planted))
)
git("add", "PLANTED.md")
git("commit", "-qm", "Plant citations")
git("merge", "-q", "--no-edit", today)

report = subprocess.run(
    [*GATES, "cite", "--list", "--format", "json", "PLANTED.md"], cwd=root, stdout=subprocess.PIPE
)
tally: Counter[str] = Counter()
for entry in json.loads(report.stdout)["outcomes"][0]["citations"]:
    path, line = planted[entry["line"] // 2]
    if entry["status"] not in ("fresh", "moved"):
        continue
    tally["placed"] += 1
    place = entry["now"] or entry["target"]
    if place["path"] == path and (truth := survivors(path).get(line)):
        (text, test), (same, home) = owned(past, path)[line - 1], owned(today, path)[truth - 1]
        landed = owned(today, path)[place["start"] - 1][1]
        if text.strip() == same.strip() and home == test != landed:
            tally["strayed"] += 1
            print(f"{path}:{line} of {test} is at {truth}; gates says {place['start']}, in {landed}")
print(f"{tally['strayed']} strayed, of {tally['placed']} placed, of {len(planted)} planted")
sys.exit(1 if tally["strayed"] else 0)
