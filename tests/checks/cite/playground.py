"""A small project with references of every kind, and random things that happen to it in a day's work.

It knows no right answers. It is for tests that two ways to an answer give the same one.
"""

import random
import re
from itertools import count

from gates import GatesError

WORDS = "alder birch cedar dogwood elm fir ginkgo hazel ironwood juniper larch maple nutmeg oak pine rowan".split()  # noqa: SIM905
FOLDERS = ["src", "src/core", "lib", "tools"]
PAGES = ["README.md", "docs/guide.md", "docs/notes.md", "docs/deep/design.md"]


class Playground:
    def __init__(self, repo, seed, monkeypatch):
        self.repo, self.random, self._serial, self._monkeypatch = (
            repo,
            random.Random(seed),
            count(1),
            monkeypatch,
        )
        self._clock = 1_800_000_000
        sources = {f"{self.random.choice(FOLDERS)}/{word}.py": self._source() for word in WORDS[:5]}
        repo.stage({**sources, "Makefile": "build:\n\ttrue\ncheck:\n\ttrue\n"})
        repo.commit({page: f"# Page\n\n## Usage\n\n{self._sentences(page, 7)}" for page in PAGES})
        repo.git("tag", "v1.0")
        if seed % 2:
            repo.stage({"gates.toml": "[cite]\nrecord = true\n"})
            repo.cite(fix=True)
            repo.commit()

    def _function(self):
        name = f"{self.random.choice(WORDS)}_step_{next(self._serial)}"
        body = (
            f"    value_{next(self._serial)} = compute({self.random.choice(WORDS)}, limit)\n"
            for _ in range(4)
        )
        return f"def {name}(limit):\n{''.join(body)}    return limit\n\n\n"

    def _source(self):
        return "".join(self._function() for _ in range(4))

    def files(self, ending):
        tracked = self.repo.git("ls-files").split("\n")
        return sorted({it for it in tracked if it.endswith(ending) and (self.repo.root / it).is_file()})

    def _pick(self, ending):
        return self.random.choice(self.files(ending) or [None])

    def _sentences(self, page, number):
        return "".join(f"{self._sentence(page)}\n\n" for _ in range(number))

    def _sentence(self, page):
        pick, source = self.random.choice, self._pick(".py") or "src/none.py"
        text = self.repo.read(source) if self.files(".py") else ""
        line, name = (
            self.random.randint(1, text.count("\n") + 1),
            pick(re.findall(r"def (\w+)", text) or ["none"]),
        )
        up, bare, lead = (
            "../" * page.count("/"),
            source.rpartition("/")[2],
            " ".join(self.random.sample(WORDS, 5)),
        )
        cited = [
            *[f"`{source}:{line}`", f"`{bare}:{line}`", f"`{source}:{line}-{line + 2}`"] * 2,
            f"`{source}:{line},{line + 1}`",
            f"[the code]({up}{source}#L{line})",
            f"`{source}::{name}`",
            f"`{name}()`",
            f"`{name}` in `{source}`",
            f"`{source}`",
            f"`{source.rpartition('/')[0]}/`",
            f"[the usage]({up}{self._pick('.md') or page}#usage)",
            f"`make {pick(['build', 'check', 'lint'])}`",
            f"`{source}:{line}` as of v{pick([1, 2])}.0",
            f"`{pick(FOLDERS)}/{pick(WORDS[4:8])}.py:{line}`",
            f"https://github.com/team/project/blob/{pick(['main', 'side'])}/{source}#L{line}",
            f"`{source}:{line}` <!-- gates: ignore it is an example -->",
            "timeout:30",
        ]
        return f"The {lead} is in {pick(cited)}, as number {next(self._serial)} says."

    def edited(self, path, text):
        """The text of a source or a page after some edit."""
        if path.endswith(".md"):
            blocks, at = text.split("\n\n"), self.random.randrange(text.count("\n\n") + 1)
            renumbered = re.sub(r"(?<=py:)\d+", lambda found: str(int(found[0]) + 1), blocks[at])
            added = f"{blocks[at]}\n\n{self._sentence(path)}"
            blocks[at] = self.random.choice(
                [added, added, renumbered, "", blocks[at].replace("Usage", "Use")]
            )
            return "\n\n".join(blocks)
        lines = text.splitlines(keepends=True) or [""]
        at = self.random.randrange(len(lines))
        remark = f"# See {self._pick('.py')}:{self.random.randint(1, 20)} for {self.random.choice(WORDS)}.\n"
        changes = [
            lines[at].replace("limit", "bound"),
            lines[at].replace("_step_", "_part_"),
            "",
            remark + lines[at],
        ]
        lines[at] = self.random.choice([*changes, *[f"import module_{next(self._serial)}\n{lines[at]}"] * 3])
        return "".join(lines)

    def edit(self):
        if path := self._pick(self.random.choice([".py", ".py", ".md"])):
            self.repo.write({path: self.edited(path, self.repo.read(path))})

    def move_a_block(self):
        ending, between = self.random.choice([(".py", "\n\n\n"), (".md", "\n\n")])
        old, new = self._pick(ending), self._pick(ending)
        if old != new:
            blocks = self.repo.read(old).split(between)
            block = blocks.pop(self.random.randrange(len(blocks)))
            self.repo.write({old: between.join(blocks), new: self.repo.read(new) + block + between})

    def change_the_files(self):
        old, folder = self._pick(self.random.choice([".py", ".py", ".md"])), self.random.choice(FOLDERS)
        new = f"{folder}/{self.random.choice(WORDS[:8])}.py"
        if old and (roll := self.random.random()) < 0.4:
            name = self.random.choice(["", "new_"]) + old.rpartition("/")[2]
            self.repo.write({f"{folder}/{name}": self.repo.read(old)} | {old: None})
        elif old and roll < 0.55:
            self.repo.write({old: None})
        elif not (self.repo.root / new).exists():
            self.repo.write({new: self._source()})
        if self.random.random() < 0.7:
            self.repo.stage()

    def change_the_surroundings(self):
        pick = self.random.choice
        files = [
            {
                "Makefile": "".join(
                    f"{it}:\n\ttrue\n" for it in self.random.sample(["build", "check", "lint"], 2)
                )
            },
            {".gitattributes": f"{pick(PAGES)} linguist-{pick(['generated', 'vendored'])}\n"},
            {".git/info/exclude": f"{pick(WORDS[:5])}.py\n"},
            {"gates.toml": pick(["[cite]\nrecord = true\n", '[cite]\narchive = ["notes.md"]\n', "[cite]\n"])},
        ]
        commands = [
            ["tag", "-f", "v2.0"],
            ["remote", "add", "origin", "https://github.com/team/project"],
            ["branch", "-M", pick(["main", "side"])],
        ]
        action = pick([*files, *commands])
        self.repo.write(action) if isinstance(action, dict) else self.repo.git(*action, check=False)

    def commit(self):
        # Some commits are made within one second, where the reflog must tell their order.
        self._clock += self.random.choice([0, 60])
        for role in ("AUTHOR", "COMMITTER"):
            self._monkeypatch.setenv(f"GIT_{role}_DATE", f"{self._clock} +0000")
        how = self.random.choice([["-a"], ["-a"], ["-a", "--amend"], []])
        self.repo.git("commit", "-q", "--allow-empty", "-m", "change", *how, check=False)

    def use_git(self):
        other = self.random.choice(self.repo.git("rev-list", "--all", "--reflog", "--no-merges").split())
        branch = self.random.choice(self.repo.git("branch", "--format=%(refname:short)").split("\n"))
        commands = [
            ["checkout", "-q", "-B", self.random.choice(["main", "side", "third"]), other],
            *[["checkout", "-q", branch]] * 2,
            *[
                [
                    "merge",
                    "-q",
                    "--no-edit",
                    self.random.choice(["--commit", "--no-commit", "--squash"]),
                    branch,
                ]
            ]
            * 2,
            ["rebase", "-q", branch],
            ["cherry-pick", "-x", other],
            ["revert", "--no-edit", other],
            ["reset", "-q", self.random.choice(["--hard", "--soft"]), self.random.choice(["HEAD", "HEAD~1"])],
            ["stash", "-q"],
            ["stash", "pop", "-q"],
            ["add", "-A"],
            ["add", self._pick(".md") or "."],
            ["rebase", "--abort"],
            ["reflog", "expire", "--expire=all", "--all"],
        ]
        self.repo.git(*self.random.choice(commands), check=False)

    def repair(self):
        flagged = [
            f"{it.path}:{it.line}:{it.column}" for it in self.report().findings if it.rule == "cite/changed"
        ]
        if flagged and self.random.random() < 0.4:
            self.repo.gates("cite", "--accept", self.random.choice(flagged))
        else:
            self.report(fix=True)

    def report(self, **options):
        try:
            return self.repo.cite(**options)
        except GatesError:
            # A conflict in the config or in the records.
            self.repo.git("reset", "-q", "--hard")
            self.repo.git("checkout", "-q", "-f", "-B", "main", "v1.0")
            return self.repo.cite(**options)

    def do_anything(self):
        actions = {
            self.edit: 8,
            self.commit: 6,
            self.use_git: 6,
            self.change_the_files: 2,
            self.move_a_block: 2,
            self.change_the_surroundings: 2,
            self.repair: 2,
        }
        (action,) = self.random.choices(list(actions), list(actions.values()))
        action()
