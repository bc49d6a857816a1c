#!/usr/bin/env python3
"""Build a monorepo whose citations have known answers, and score `gates cite` on it.

    monorepo.py build DIR [--size small|medium|large] [--seed N]
    monorepo.py score DIR

Every source line keeps an identity through the simulated history, so the answer
for a citation is where its lines ended up, whatever a diff would say.
"""

import argparse
import itertools
import json
import os
import random
import re
import shlex
import subprocess
import sys
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

# source files, commits, documents
SIZES = {"small": (300, 1_000, 60), "medium": (2_000, 3_000, 200), "large": (20_000, 30_000, 2_000)}
WORDS = """account batch buffer cache channel chunk client clock config cursor digest entry event
frame graph handle header index journal key lease ledger limit link lock message node offset
packet page peer policy queue quota record region reply request route schema segment session
shard signal slot socket span state stream table task ticket token topic value window""".split()  # noqa: SIM905
BOILERPLATE = ["}", "", "return None;", "} else {", "continue;", "if err != nil {", "i += 1;"]
MINIMUM = {"moved": 0.995, "resized": 0.95, "changed": 0.99}
CITATION = re.compile(r"[\w/]+\.(?:rs|go|ts):\d+(?:-\d+)?")


@dataclass(eq=False)
class Line:
    text: str
    home: "File | None" = None
    citation: "Citation | None" = None


@dataclass(eq=False)
class File:
    path: str
    lines: list[Line] = field(default_factory=list)

    def insert(self, at: int, lines: list[Line]) -> None:
        self.lines[at:at] = lines
        for line in lines:
            line.home = self

    def cut(self, start: int, end: int) -> list[Line]:
        lines = self.lines[start:end]
        del self.lines[start:end]
        for line in lines:
            line.home = None
        return lines

    def window(self, at: int, reach: int) -> tuple[str, ...]:
        return tuple(x.text.strip() for x in self.lines[max(0, at - reach) : at + reach + 1])

    def evidence(self, at: int) -> set[tuple[str, ...]]:
        """The line alone and with its neighbours, where either is unique and has a word."""
        text = self.lines[at].text.strip()
        twins = [i for i, x in enumerate(self.lines) if x.text.strip() == text]
        windows = {self.window(at, r): r for r in (0, 1)}
        return {
            w
            for w, r in windows.items()
            if any(t not in BOILERPLATE for t in w) and sum(self.window(i, r) == w for i in twins) == 1
        }

    def render(self) -> str:
        return "".join(line.text + "\n" for line in self.lines)


@dataclass(eq=False)
class Citation:
    ends: tuple[Line, Line]
    text: str = ""
    written: tuple[str, int, int] = ("", 0, 0)
    evidence: list[set[tuple[str, ...]]] = field(default_factory=list)

    def location(self) -> tuple[str, int, int] | None:
        first, last = self.ends
        if first.home is None or first.home is not last.home:
            return None
        start, end = (first.home.lines.index(line) + 1 for line in self.ends)
        return (first.home.path, start, end) if start <= end else None

    def current_evidence(self) -> list[set[tuple[str, ...]]]:
        return [x.home.evidence(x.home.lines.index(x)) if x.home else set() for x in self.ends]

    def write(self, partial: bool) -> None:
        """Spell the citation as it is right now; keeping the old spelling is no new birth."""
        place = self.location()
        if place is None or place == self.written:
            return
        path, start, end = self.written = place
        path = path.rsplit("/", 1)[1] if partial else path
        self.text = f"{path}:{start}" + (f"-{end}" if end != start else "")
        self.evidence = self.current_evidence()

    def answer(self) -> dict[str, Any]:
        now, (_, start, end) = self.location(), self.written
        if now is None:
            status = "changed"
            provable = any(
                x.home is None and (x.text.strip(),) in e
                for x, e in zip(self.ends, self.evidence, strict=False)
            )
        else:
            same_length = now[2] - now[1] == end - start
            status = "fresh" if now == self.written else "moved" if same_length else "resized"
            provable = all(a & b for a, b in zip(self.evidence, self.current_evidence(), strict=False))
        return {"text": self.text, "status": status, "now": now, "provable": provable}


@dataclass(eq=False)
class Paragraph:
    parts: list["str | Citation"]
    width: int = 80


@dataclass(eq=False)
class Document:
    path: str
    paragraphs: list[Paragraph] = field(default_factory=list)

    def render(self) -> str:
        def wrapped(p: Paragraph) -> str:
            text = " ".join(x if isinstance(x, str) else f"`{x.text}`" for x in p.parts)
            return textwrap.fill(text, p.width, break_long_words=False, break_on_hyphens=False)

        return "\n\n".join(["# Notes", *map(wrapped, self.paragraphs)]) + "\n"


class History:
    """Simulates development and streams it to `git fast-import`."""

    def __init__(self, out: IO[bytes], seed: int, files: int, documents: int) -> None:
        self.out, self.rng, self.serial = out, random.Random(seed), itertools.count(1)
        self.marks, self.head = itertools.count(1), 0
        self.packages = max(4, files // 60)
        self.files = [self.new_file() for _ in range(files)]
        self.heat = list(itertools.accumulate((rank + 20) ** -0.8 for rank in range(files)))
        self.documents = [Document(self.new_path("docs", "md")) for _ in range(documents)]
        self.branches: list[tuple[int, Document]] = []
        self.touched: dict[File | Document, None] = dict.fromkeys([*self.files, *self.documents])
        self.removed: list[str] = []
        self.commit()

    def words(self, count: int, joiner: str = " ") -> str:
        return joiner.join(self.rng.choices(WORDS, k=count))

    def new_path(self, folder: str, extension: str) -> str:
        package = self.rng.randrange(self.packages)
        stem = f"{self.words(1)}_{next(self.serial)}"
        return f"packages/group{package % 16}/pkg{package}/{folder}/{stem}.{extension}"

    def statement(self, plain: bool = False) -> Line:
        if not plain and self.rng.random() < 0.3:
            return Line(("    " + self.rng.choice(BOILERPLATE)).rstrip())
        return Line(f"    let {self.words(2, '_')} = {self.words(2, '.')}({self.words(2, ', ')});")

    def statements(self, count: int) -> list[Line]:
        """A block that starts and ends on a distinctive line, so that the edit cannot slide."""
        return [self.statement(plain=i in (0, count - 1)) for i in range(count)]

    def function(self) -> list[Line]:
        header = Line(f"fn {self.words(2, '_')}_{next(self.serial)}({self.words(2, ', ')}) {{")
        return [header, *(self.statement() for _ in range(self.rng.randint(4, 24))), Line("}"), Line("")]

    def new_file(self) -> File:
        file = File(self.new_path("src", self.rng.choice(["rs", "go", "ts"])))
        for _ in range(min(300, int(3 + self.rng.paretovariate(1.4) * 3))):
            file.insert(len(file.lines), self.function())
        return file

    def pick_file(self) -> File:
        return self.rng.choices(self.files, cum_weights=self.heat)[0]

    def pick_function(self, file: File) -> tuple[int, int]:
        starts = [i for i, line in enumerate(file.lines) if line.text.startswith("fn ")]
        return self.rng.choice(list(itertools.pairwise([*starts, len(file.lines)])))

    def edit_source(self) -> None:
        file, roll = self.pick_file(), self.rng.random()
        start, end = self.pick_function(file)
        at = self.rng.randint(start + 1, end - 2)
        spare = sum(line.text.startswith("fn ") for line in file.lines) > 3
        if roll < 0.35:
            file.insert(at, self.statements(self.rng.randint(1, 6)))
        elif roll < 0.55:
            file.insert(start, self.function())
        elif roll < 0.85:
            file.cut(at, min(at + self.rng.randint(1, 3), end - 2))
            # Closing a gap next to boilerplate would let it pass for a twin that was cut.
            seam = any(line.text.strip() in BOILERPLATE for line in file.lines[at - 1 : at + 1])
            file.insert(at, self.statements(self.rng.randint(int(seam), 2)))
        elif roll < 0.89:
            for line in file.lines[start + 1 : end - 2]:
                line.text = line.text and "    " + line.text
        elif roll < 0.92 and spare:
            file.cut(start, end)
        elif roll < 0.99 and spare:
            block = file.cut(start, end)
            target = file if roll < 0.97 else self.pick_file()
            target.insert(self.pick_function(target)[0], block)
            self.touched[target] = None
        elif roll >= 0.99:
            self.removed.append(file.path)
            file.path = self.new_path("src", file.path.rsplit(".", 1)[1])
        self.touched[file] = None

    def new_citation(self, avoid: File | None = None) -> Citation:
        while (file := self.pick_file()) is avoid:
            pass
        start, end = self.pick_function(file)
        usable = [x for x in file.lines[start : end - 2] if re.search(r"\w", x.text) and not x.citation]
        first, last = sorted(self.rng.choices(usable, k=2), key=usable.index)
        roll = self.rng.random()
        whole = (file.lines[start], file.lines[end - 2])
        citation = Citation((first, first) if roll < 0.65 else (first, last) if roll < 0.85 else whole)
        citation.write(partial=self.rng.random() < 0.3)
        return citation

    def new_paragraph(self) -> Paragraph:
        parts: list[str | Citation] = []
        for _ in range(self.rng.randint(1, 5)):
            parts += [self.words(self.rng.randint(4, 14)), self.new_citation()]
        return Paragraph([*parts, self.words(3) + "."])

    def edit_document(self) -> None:
        document, roll = self.rng.choice(self.documents), self.rng.random()
        paragraphs = document.paragraphs
        if roll < 0.65 or not paragraphs:
            paragraphs.insert(self.rng.randint(0, len(paragraphs)), self.new_paragraph())
        elif roll < 0.85:
            paragraph = self.rng.choice(paragraphs)
            paragraph.width = self.rng.choice([60, 72, 100, 120])
            paragraph.parts.insert(0, self.words(2))
        elif roll < 0.94:
            for part in self.rng.choice(paragraphs).parts:
                if isinstance(part, Citation) and self.rng.random() < 0.6:
                    part.write(partial="/" not in part.text)
        elif roll < 0.99:
            target = self.rng.choice(self.documents)
            target.paragraphs.append(paragraphs.pop(self.rng.randrange(len(paragraphs))))
            self.touched[target] = None
        else:
            self.removed.append(document.path)
            document.path = self.new_path("docs", "md")
        self.touched[document] = None

    def add_comment(self) -> None:
        file = self.pick_file()
        citation = self.new_citation(avoid=file)
        comment = Line(f"    // {self.words(4)}, see {citation.text}", citation=citation)
        file.insert(self.pick_function(file)[0] + 1, [comment])
        self.touched[file] = None

    def emit(self, ref: str, parents: list[int], files: list[Any], removed: list[str]) -> int:
        mark = next(self.marks)
        text = f"commit {ref}\nmark :{mark}\n"
        text += f"committer Dev <dev@example.com> {1_500_000_000 + mark * 600} +0000\ndata 6\nchange\n"
        text += "".join(f"{word} :{p}\n" for word, p in zip(("from", "merge"), parents, strict=False) if p)
        text += "".join(f"D {path}\n" for path in removed)
        self.out.write(text.encode())
        for file in files:
            data = file.render().encode()
            self.out.write(f"M 100644 inline {file.path}\ndata {len(data)}\n".encode() + data)
        return mark

    def commit(self, merge: int = 0) -> None:
        self.head = self.emit("refs/heads/main", [self.head, merge], list(self.touched), self.removed)
        self.touched, self.removed = {}, []

    def step(self) -> None:
        roll = self.rng.random()
        if roll < 0.02:
            document = Document(self.new_path("docs", "md"), [self.new_paragraph() for _ in range(3)])
            self.branches.append((self.emit("refs/heads/topic", [self.head], [document], []), document))
        elif roll < 0.04 and self.branches:
            tip, document = self.branches.pop(0)
            self.documents.append(document)
            self.touched[document] = None
            self.commit(merge=tip)
        else:
            for _ in range(self.rng.randint(1, 4)):
                self.edit_source()
            if roll > 0.9:
                self.add_comment()
            elif roll > 0.35:
                self.edit_document()
            self.commit()

    def answers(self) -> dict[str, list[dict[str, Any]]]:
        """Per citing file, in reading order."""
        found = {f.path: [x.citation for x in f.lines if x.citation] for f in self.files}
        for d in self.documents:
            found[d.path] = [x for p in d.paragraphs for x in p.parts if isinstance(x, Citation)]
        return {path: [c.answer() for c in cited] for path, cited in found.items() if cited}


def git(root: Path, *args: str) -> None:
    subprocess.run(["git", "-C", str(root), *args], check=True)


def build(root: Path, size: str, seed: int) -> None:
    files, commits, documents = SIZES[size]
    root.mkdir(parents=True)
    git(root, "init", "-q", "-b", "main")
    with subprocess.Popen(
        ["git", "-C", str(root), "fast-import", "--quiet"], stdin=subprocess.PIPE
    ) as importer:
        assert importer.stdin
        history = History(importer.stdin, seed, files, documents)
        for _ in range(commits):
            history.step()
    if importer.returncode:
        sys.exit("git fast-import failed")
    git(root, "repack", "-adfq")  # deltas as a clone would have them
    git(root, "reset", "-q", "--hard")
    answers = history.answers()
    (root / ".git/answers.json").write_text(json.dumps(answers))
    statuses = Counter(a["status"] for cited in answers.values() for a in cited)
    print(f"{files} source files, {commits} commits, {len(answers)} citing files, {dict(statuses)}")


def with_ten_times_the_commits(original: Path, root: Path) -> None:
    """A copy with the same files. Each further commit adds a last line to a source file, or takes it away again."""
    git(original, "clone", "-q", ".", str(root))

    def ask(*args: str) -> list[str]:
        return subprocess.check_output(["git", *args], cwd=root, text=True).splitlines()

    entries = [line.split() for line in ask("ls-files", "--stage", "packages")]
    times, rng = ask("log", "--format=%ct"), random.Random(0)
    clock = itertools.count(int(times[0]) + 1)
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=root, stdin=subprocess.PIPE) as importer:
        assert importer.stdin
        for mark, (*_, path) in enumerate(entries, 1):
            longer = (root / path).read_bytes() + b"// more\n"
            importer.stdin.write(b"blob\nmark :%d\ndata %d\n%s\n" % (mark, len(longer), longer))
        importer.stdin.write(b"reset refs/heads/main\nfrom refs/heads/main^0\n")
        for mark, (_, blob, _, path) in rng.choices(list(enumerate(entries, 1)), k=len(times) * 9 // 2):
            for content in (f":{mark}", blob):
                header = (
                    f"commit refs/heads/main\ncommitter Dev <dev@example.com> {next(clock)} +0000\ndata 0\n"
                )
                importer.stdin.write(f"{header}M 100644 {content} {path}\n".encode())
    if importer.returncode:
        sys.exit("git fast-import failed")
    (root / ".git/answers.json").write_bytes((original / ".git/answers.json").read_bytes())


def points_at(text: str, place: list[Any] | None) -> bool:
    path, _, span = text.partition(":")
    start, _, end = span.partition("-")
    end = end or start
    return place is not None and ("/" + place[0]).endswith("/" + path) and place[1:] == [int(start), int(end)]


def score(root: Path) -> bool:
    """Judge the report, then what `--fix` wrote; the tree is restored afterwards."""
    gates = shlex.split(os.environ.get("GATES", "gates"))
    answers = json.loads((root / ".git/answers.json").read_text())
    report = subprocess.run([*gates, "cite", "--list", "--format", "json"], cwd=root, stdout=subprocess.PIPE)
    listed: dict[str, list[dict[str, Any]]] = {}
    for entry in json.loads(report.stdout)["outcomes"][0]["citations"]:
        listed.setdefault(entry["path"], []).append(entry)
    subprocess.run([*gates, "cite", "--fix"], cwd=root, stdout=subprocess.DEVNULL)
    fixed = {path: CITATION.findall((root / path).read_text()) for path in answers}
    git(root, "checkout", "-q", ".")

    tally: Counter[str] = Counter()
    caught: Counter[str] = Counter()
    for path, expected in answers.items():
        entries = sorted(listed.get(path, []), key=lambda e: (e["line"], e["column"]))
        if not len(entries) == len(expected) == len(fixed[path]):
            sys.exit(f"{path}: holds {len(expected)} citations, {len(entries)} listed")
        for answer, entry, text in zip(expected, entries, fixed[path], strict=False):
            reported = entry["status"] not in ("fresh", "unchecked")
            repaired = text != answer["text"]
            fault = None
            if repaired and not points_at(text, answer["now"]):
                fault = "wrong repairs"
            elif reported and answer["status"] == "fresh" and answer["provable"]:
                fault = "false alarms"
            if fault:
                tally[fault] += 1
                print(f"{fault}: {path}:{entry['line']} is now {text}; {answer}")
            if answer["provable"]:
                tally[answer["status"]] += 1
                placed = entry["now"] and [entry["now"][key] for key in ("path", "start", "end")]
                right = {"moved": repaired, "resized": placed == answer["now"]}
                caught[answer["status"]] += right.get(answer["status"], reported)
    rates = {s: caught[s] / tally[s] for s in MINIMUM}
    print(
        f"{tally['wrong repairs']} wrong repairs, {tally['false alarms']} false alarms; of the provable: "
        + ", ".join(f"{rate:.2%} of {tally[s]} {s}" for s, rate in rates.items())
    )
    faults = tally["wrong repairs"] + tally["false alarms"]
    return not faults and all(rates[s] >= least for s, least in MINIMUM.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["build", "score"])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--size", choices=SIZES, default="small")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if args.action == "build":
        build(args.directory, args.size, args.seed)
    else:
        sys.exit(0 if score(args.directory) else 1)


if __name__ == "__main__":
    main()
