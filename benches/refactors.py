"""Score `gates cite` on repetitive code that is copied, edited and moved, one refactor a commit.

    refactors.py [--seeds 1-3] [--per-commit N] [--keep DIR]

Tests, tables, services and switch arms look alike, so equal text and equal neighbours prove
little here. Every line keeps an identity, which gives the right answer whatever a diff says.
A line is *intact* if it still exists with its text unchanged.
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
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

GATES = shlex.split(os.environ.get("GATES", "gates"))
NOUNS = [
    "user",
    "order",
    "cart",
    "item",
    "invoice",
    "token",
    "session",
    "report",
    "job",
    "queue",
    "mail",
    "tag",
    "note",
    "team",
    "role",
    "plan",
    "seat",
    "zone",
]
VERBS = [
    "create",
    "update",
    "delete",
    "list",
    "fetch",
    "sync",
    "check",
    "parse",
    "load",
    "save",
    "close",
    "open",
]
# The header of a block, its closing lines, and the lines that its body is drawn from.
LANGUAGES = {
    "py": ("def test_{name}(client, db):", ["", ""], [
        "    assert reply.status == {number}", '    reply = client.get("/{noun}")', "    {noun} = make_{noun}(db)",
        "    db.commit()", "    client.login(admin)", '    reply = client.post("/{name}", json=body)']),
    "go": ("func Test_{name}(t *testing.T) {{", ["}", ""], [
        "\t{noun}, err := store.Get(ctx, id)", "\trequire.NoError(t, err)", "\trequire.Equal(t, {number}, reply.Code)",
        "\tdefer server.Close()", "\tt.Parallel()", '\treply := call(t, "{name}")']),
    "yml": ("  {name}:", [], [
        "    timeout: {number}", "    restart: always", "    network: {noun}", "    image: {name}",
        "    privileged: false"]),
    "sql": ("CREATE TABLE {name} (", [");", ""], [
        "    {noun}_id BIGINT NOT NULL,", "    created_at TIMESTAMP NOT NULL,", "    deleted_at TIMESTAMP,",
        "    label VARCHAR({number}),", "    {name} TEXT,"]),
    "c": ("    case {name}:", ["        break;"], [
        "        status = {number};", '        log_event("{noun}");', "        retry_count++;",
        "        flush_queue(queue);", "        {name}(ctx);"]),
}  # fmt: skip
MODULES, HISTORIES, MINIMUM = 40, (1, 10, 25), 0.95


@dataclass(eq=False)
class Line:
    text: str


@dataclass(eq=False)
class Block:
    header: Line
    body: list[Line]
    closing: list[Line]


@dataclass
class Module:
    folder: str
    language: str
    rng: random.Random
    files: dict[str, list[Block]] = field(default_factory=dict)
    serial: "itertools.count[int]" = field(default_factory=itertools.count)

    def text(self, pattern: str) -> str:
        pick = self.rng.choice
        name = f"{pick(VERBS)}_{pick(NOUNS)}_{next(self.serial)}"
        return pattern.format(name=name, noun=pick(NOUNS[:6]), number=pick([30, 60, 200, 201, 400, 404]))

    def statement(self, beside: list[Line]) -> str:
        """Common in the file, and new to its block: two equal lines of one block cannot be told apart."""
        while (text := self.text(self.rng.choice(LANGUAGES[self.language][2]))) in [it.text for it in beside]:
            pass
        return text

    def block(self, body: list[Line] | None = None) -> Block:
        header, closing, _ = LANGUAGES[self.language]
        if body is None:
            body = []
            for _ in range(self.rng.randint(2, 6)):
                body.append(Line(self.statement(body)))
        return Block(Line(self.text(header)), body, [Line(it) for it in closing])

    def lines(self) -> dict[str, list[Line]]:
        return {
            path: [line for block in blocks for line in (block.header, *block.body, *block.closing)]
            for path, blocks in self.files.items()
        }

    def refactor(self) -> None:
        rng = self.rng
        path = rng.choice(sorted(self.files))
        blocks = self.files[path]
        block, anywhere = rng.choice(blocks), rng.randint(0, len(blocks))
        at = blocks.index(block)
        match rng.choice(
            [
                "add",
                "add",
                "delete",
                "move",
                "edit",
                "edit",
                "edit",
                "insert",
                "cut",
                "copy",
                "copy",
                "extract",
                "split",
                "join",
                "rename",
                "retitle",
                "sort",
            ]
        ):
            case "add":
                blocks.insert(anywhere, self.block())
            case "delete" if len(blocks) > 3:
                blocks.remove(block)
            case "move":
                blocks.insert(anywhere, blocks.pop(at))
            case "edit":
                rng.choice(block.body).text = self.statement(block.body)
            case "insert":
                block.body.insert(rng.randint(0, len(block.body)), Line(self.statement(block.body)))
            case "cut" if len(block.body) > 2:
                block.body.remove(rng.choice(block.body))
            case "copy":
                blocks.insert(
                    rng.choice([at, at + 1, anywhere]), self.block([Line(it.text) for it in block.body])
                )
            case "extract" if len(block.body) > 3:
                start = rng.randint(0, len(block.body) - 2)
                blocks.insert(anywhere, self.block(block.body[start : start + 2]))
                del block.body[start : start + 2]
            case "split" if len(blocks) > 5:
                cut = rng.randint(2, len(blocks) - 2)
                self.files[f"{self.folder}/part{next(self.serial)}.{self.language}"] = blocks[cut:]
                del blocks[cut:]
            case "join" if len(self.files) > 1:
                self.files[rng.choice(sorted(self.files.keys() - {path}))] += self.files.pop(path)
            case "rename":
                word = rng.choice([*NOUNS[:6], "reply", "status"])
                renamed = f"{word}{next(self.serial)}"
                for line in itertools.chain(*self.lines().values()):
                    line.text = re.sub(rf"\b{word}\b", renamed, line.text)
            case "retitle":
                block.header.text = self.text(LANGUAGES[self.language][0])
            case "sort":
                blocks.sort(key=lambda it: it.header.text)


def places(modules: list[Module]) -> dict[Line, tuple[str, int]]:
    return {
        line: (path, number)
        for module in modules
        for path, lines in module.lines().items()
        for number, line in enumerate(lines, 1)
    }


def build(
    root: Path, seed: int, refactors: int, per_commit: int
) -> list[tuple[tuple[str, int] | None, bool]]:
    """For each citation of doc.md: where its line is now, if anywhere, and whether it is intact."""
    rng = random.Random(f"{seed}/{refactors}")
    modules = [Module(f"m{n}", name, rng) for n, name in zip(range(MODULES), itertools.cycle(LANGUAGES))]
    for module in modules:
        module.files[f"{module.folder}/main.{module.language}"] = [
            module.block() for _ in range(rng.randint(5, 12))
        ]
    cited = [
        (line, line.text)
        for module in modules
        for blocks in module.files.values()
        for block in blocks
        for line in (block.header, *block.body)
    ]
    born, stream, clock = places(modules), [], itertools.count(1_700_000_000, 60)

    def contents(module: Module) -> dict[str, str]:
        return {path: "".join(f"{it.text}\n" for it in lines) for path, lines in module.lines().items()}

    def commit(before: dict[str, str], after: dict[str, str]) -> None:
        stream.append(
            f"commit refs/heads/main\ncommitter Dev <dev@example.com> {next(clock)} +0000\ndata 6\nchange\n"
        )
        stream.extend(f"D {path}\n" for path in before.keys() - after.keys())
        stream.extend(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in after.items())

    doc = "".join("Point w{}x is at `{}:{}`.\n\n".format(n, *born[line]) for n, (line, _) in enumerate(cited))
    commit({}, {"doc.md": doc} | {path: text for it in modules for path, text in contents(it).items()})
    for module in modules * refactors:
        before = contents(module)
        for _ in range(per_commit):
            module.refactor()
        commit(before, contents(module))
    root.mkdir(parents=True)
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=root, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input="".join(stream), text=True, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=root, check=True)
    now = places(modules)
    return [(now.get(line), line in now and line.text == text) for line, text in cited]


def score(root: Path, answers: list[tuple[tuple[str, int] | None, bool]]) -> Counter[str]:
    report = subprocess.run([*GATES, "cite", "--list", "--format", "json"], cwd=root, stdout=subprocess.PIPE)
    tally: Counter[str] = Counter()
    for entry, (place, intact) in zip(
        json.loads(report.stdout)["outcomes"][0]["citations"], answers, strict=True
    ):
        tally["intact"] += intact
        if entry["status"] in ("fresh", "moved"):
            found = entry["now"] or entry["target"]
            if (found["path"], found["start"]) == place:
                tally["followed"] += intact
            else:
                tally["wrong repairs" if entry["now"] else "false fresh"] += 1
                print(
                    f"{root.name}: {entry['text']} is {entry['status']} at {found['path']}:{found['start']}, not {place}"
                )
    return tally


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seeds", default="1-3")
    parser.add_argument("--keep", type=Path, help="build the repositories here, and leave them")
    parser.add_argument(
        "--per-commit", type=int, default=1, help="refactors in each commit, as after a squash"
    )
    options = parser.parse_args()
    first, _, last = options.seeds.partition("-")
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for seed, refactors in itertools.product(range(int(first), int(last or first) + 1), HISTORIES):
            root = (options.keep or Path(scratch)) / f"seed-{seed}-after-{refactors}"
            tally += score(root, build(root, seed, refactors, options.per_commit))
    followed = tally["followed"] / tally["intact"]
    print(
        f"{tally['wrong repairs']} wrong repairs, {tally['false fresh']} false fresh; "
        f"followed {followed:.1%} of {tally['intact']} intact lines"
    )
    return not tally["wrong repairs"] and not tally["false fresh"] and followed >= MINIMUM


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
