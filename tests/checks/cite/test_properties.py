"""Laws, on seeded random histories."""

import itertools
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from tests.support import SRC, lines, shifted

WORDS = ("batch", "cache", "entry", "frame", "index", "lease", "queue", "route", "shard", "token")
COMMON = ("return None", "continue", "queue.flush(now)", "")


@dataclass(eq=False)
class Line:
    text: str


class Project:
    """Sources whose lines keep an identity through every edit, and a document that cites them."""

    def __init__(self, repo, seed):
        self.repo, self.random, self.serial = repo, random.Random(seed), itertools.count()
        self.files = {f"src/file_{n}.py": self.block(40) for n in range(3)}
        self.cited = {}
        self.doc = ""

    def block(self, size):
        """Its ends are distinctive, or a common line could not be told from the twin that replaced it."""
        is_common = [0 < at < size - 1 and self.random.random() < 0.35 for at in range(size)]
        return [
            Line(self.random.choice(COMMON) if common else f"call_{next(self.serial)}()")
            for common in is_common
        ]

    def edit(self):
        path = self.random.choice(sorted(self.files))
        body = self.files[path]
        at = self.random.randrange(len(body))
        roll, size = self.random.random(), self.random.randint(1, 8)
        if roll < 0.4 or len(body) < 20:
            body[at:at] = self.block(size)
        elif roll < 0.65:
            body[at : at + size] = self.block(self.random.randint(1, 3))
        elif roll < 0.95:
            moved, body[at : at + size] = body[at : at + size], self.block(1)
            target = self.files[self.random.choice(sorted(self.files))]
            where = self.random.randrange(len(target))
            target[where:where] = [*self.block(1), *moved, *self.block(1)]
        else:
            self.files[f"src/file_{next(self.serial)}.py"] = self.files.pop(path)
            self.repo.write({path: None})
        self.save()

    def cite(self):
        path = self.random.choice(sorted(self.files))
        body = self.files[path]
        start = self.random.randrange(len(body))
        end = min(start + self.random.choice([0, 0, 3, 6]), len(body) - 1)
        if body[start].text and body[end].text:
            claim = f"claim{len(self.cited)}"
            self.cited[claim] = body[start], body[end]
            words = " ".join(self.random.choices(WORDS, k=5))
            self.doc += f"The {words} {claim} {path}:{start + 1}{f'-{end + 1}' * (end > start)} holds.\n\n"
        self.save()

    def save(self):
        sources = {path: "".join(f"{line.text}\n" for line in body) for path, body in self.files.items()}
        self.repo.write({**sources, "doc.md": self.doc})

    def places(self, text):
        found = re.findall(r"(claim\d+) (\S+):(\d+)(?:-(\d+))?", text)
        return {claim: (path, int(start), int(end or start)) for claim, path, start, end in found}

    def points_right(self, claim, path, start, end):
        body = self.files.get(path, [])
        return end <= len(body) and (body[start - 1], body[end - 1]) == self.cited[claim]


@pytest.mark.parametrize("seed", [*range(12), 25, 26, 142])
def test_a_repair_never_lands_on_another_line(repo, seed):
    project, repairs = Project(repo, seed), 0
    for _ in range(12):
        for _ in range(4):
            project.cite()
        repo.commit()
        for _ in range(2):
            for _ in range(project.random.randint(1, 3)):
                project.edit()
            repo.commit() if project.random.random() < 0.5 else repo.stage()
            before, project.doc = project.places(project.doc), repo.fix(resized=True)
            after = project.places(project.doc)
            for (claim, place), status in zip(after.items(), repo.statuses(), strict=True):
                repairs += place != before[claim]
                if place != before[claim] or status == "fresh":
                    assert project.points_right(claim, *place), (claim, before[claim], place, status)
    assert repairs > 50


@pytest.mark.parametrize("seed", range(6))
def test_the_cache_changes_no_report(repo, seed):
    project = Project(repo, seed)
    project.cite()
    commits, drifted = [repo.commit()], 0
    for step in range(40):
        roll = project.random.random()
        if roll < 0.5:
            project.edit()
            project.cite()
            repo.stage()
        elif roll < 0.7:
            commits.append(repo.commit())
        elif roll < 0.8:
            repo.git("commit", "-qa", "--amend", "--allow-empty", "-m", f"amended {step}")
        elif roll < 0.9:
            commits.append(repo.commit())
            repo.git("checkout", "-q", "-B", f"branch{step}", project.random.choice(commits))
        else:
            repo.commit()
            other = project.random.choice(commits)
            repo.git("merge", "-q", "-s", "ours", "--allow-unrelated-histories", "--no-edit", other)
        cached = repo.cite()
        assert cached == repo.cite(cache=False)
        drifted += len(cached.findings)
        if roll >= 0.8:
            repo.git("rm", "-rq", "src")
            project.save()
            repo.stage()
    assert drifted
    assert any((repo.root / ".git/gates/cache").iterdir())


@pytest.mark.parametrize("state", ["torn", "garbage", "blocked"])
def test_a_broken_cache_is_ignored(repo, state):
    repo.drift("See src/app.py:10.\n")
    expected, cache = repo.cite(), repo.root / ".git/gates/cache"
    for file in list(cache.iterdir()):
        file.write_bytes(file.read_bytes()[:-9] if state == "torn" else b"\xff" * 999)
    if state == "blocked":
        shutil.rmtree(cache)
        cache.write_text("a file where the folder should be")
    assert repo.cite() == expected == repo.cite()


def test_the_cache_is_used_and_no_cache_leaves_it_alone(repo):
    born = repo.drift("See src/app.py:10.\n")
    repo.cite(cache=False)
    assert not (repo.root / ".git/gates").exists()
    repo.cite()
    tree = repo.git("rev-parse", f"{born}:src")
    (repo.root / ".git/objects" / tree[:2] / tree[2:]).unlink()
    assert (repo.statuses(), repo.statuses(cache=False)) == (["moved"], ["unchecked"])


def test_concurrent_runs_agree(repo):
    repo.commit({SRC: lines(), **{f"doc{n}.md": f"Claim {n}: src/app.py:{n}.\n" for n in range(1, 9)}})
    repo.commit({SRC: shifted(2)})
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda n: repo.gates("cite", "--fix", f"doc{n}.md"), range(1, 9)))
    assert [run.returncode for run in runs] == [0] * 8
    repo.write({SRC: shifted(5)})
    assert [it["now"]["start"] for it in repo.citations()] == [n + 5 for n in range(1, 9)]
