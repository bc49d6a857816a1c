"""Three authors share one repository through real git, and a seed chooses what they do.

They edit sources, write citations, run `--fix`, rewrite history and settle conflicts. After each
action the oracle judges what gates says in that clone.
"""

import io
import itertools
import os
import random
import re
import shlex
import shutil
import subprocess
import tarfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass

import gates
from tests.checks.cite.oracle import (
    AUTHOR,
    CONFLICT,
    Citation,
    Fault,
    Oracle,
    Place,
    Tree,
    Writing,
    keep_side,
)

AUTHORS = ("ann", "bob", "eve")
SOURCES = ("src/engine.py", "src/store.py")
PAGES = ("docs/design.md", "docs/guide.md")
BULLETS, ONE_LINE = "## 1", "## 2"
FIRST_SECOND = 1_767_323_045
# Without records, a citation that is aimed a few lines away looks just like a repair for a shift by
# those few lines. So it is aimed at least this far.
FAR = 10

# How often each method of `Author` is chosen, among those that are possible at the time.
ACTIONS = {
    "insert_lines": 14,
    "delete_lines": 6,
    "delete_cited_line": 1,
    "rename_source": 1,
    "write_sentence": 9,
    "extend_list": 4,
    "reorder_list": 3,
    "reword": 3,
    "correct": 10,
    "aim_elsewhere": 3,
    "fix": 9,
    "commit": 7,
    "discard": 4,
    "stash": 4,
    "amend": 7,
    "pull": 6,
    "push": 11,
    "fetch": 1,
    "start_topic": 7,
    "rebase_topic": 14,
    "merge_main": 10,
    "land_topic": 5,
    "squash_teammate": 15,
    "cherry_pick": 4,
    "clone_afresh": 2,
}


class ImpossibleNowError(Exception):
    """The action makes no sense in this state. At most it has fetched."""


def require(condition):
    if not condition:
        raise ImpossibleNowError
    return condition


@dataclass
class Result:
    seed: int
    has_records: bool
    tally: Counter
    faults: list[Fault]
    refusal: str | None
    log: list[str]

    @property
    def failures(self):
        """Without records, only a clone that has the evidence must be right."""
        binding = [fault for fault in self.faults if self.has_records or fault.group == AUTHOR]
        stories = [f"{fault.kind} [{fault.group}] {fault.story}" for fault in binding]
        return [*stories, *([f"gates refused to run: {self.refusal}"] if self.refusal else [])]


def simulate(folder, seed, *, record=False, steps=40):
    team, refusal = Team(folder, seed, record), None
    try:
        team.begin()
        team.work(steps)
        team.finish()
    except gates.GatesError as error:
        refusal = str(error)
        team.log(f"REFUSAL {refusal}")
    except Exception as error:
        error.add_note("\n".join([f"The end of the log of seed {seed}:", *team.lines[-30:]]))
        raise
    return Result(seed, record, team.oracle.tally, team.oracle.faults, refusal, team.lines)


class Team:
    def __init__(self, folder, seed, has_records):
        self.folder, self.has_records, self.random = folder, has_records, random.Random(seed)
        self.lines, self.words, self.authors = [], set(), []
        self.oracle = Oracle(self.log, has_records)
        self.clock = itertools.count(FIRST_SECOND, 60)
        self.step, self.serial, self.citation_numbers = 0, itertools.count(1), itertools.count(1)

    def log(self, line):
        self.lines.append(f"    {line}")

    def chance(self, probability):
        return self.random.random() < probability

    def word(self):
        """A made-up word that occurs nowhere else, so that no sentence hints at a line."""
        while True:
            word = "".join(
                self.random.choice("bdfgklmnprstvz") + self.random.choice("aeiou") for _ in range(3)
            )
            if word not in self.words:
                self.words.add(word)
                return word

    def phrase(self, length):
        return " ".join(self.word() for _ in range(length))

    def statement(self):
        return f"    {self.word()} = {self.word()}({self.word()})"

    def source(self):
        bodies = ["".join(f"{self.statement()}\n" for _ in range(8)) for _ in range(4)]
        return "\n\n".join(f"def {self.word()}():\n{body}" for body in bodies)

    def begin(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "keep-both-sides").write_text("src/** merge=union\n.gates/** merge=union\n")
        self.lines.append("The first commit")
        Clone(self, ".").git("init", "-q", "--bare", "-b", "main", "origin.git")
        founder = Author(self, AUTHORS[0]).create()
        founder.found_project()
        self.authors = [founder, *(Author(self, name).create() for name in AUTHORS[1:])]

    def work(self, steps):
        author = self.authors[0]
        while self.step < steps:
            if self.chance(0.35):
                author = self.random.choice(self.authors)
            while not self.attempt(author, *self.random.choices(list(ACTIONS), list(ACTIONS.values()))):
                pass

    def finish(self):
        """All work reaches origin, and then every clone is judged on it."""
        for author in self.authors:
            self.attempt(author, "land_topic" if author.topic else "push")
        for author in self.authors:
            self.attempt(author, "pull")
            self.attempt(author, "fix")
        self.attempt(self.authors[0], "clone_afresh")

    def attempt(self, author, action):
        start, self.oracle.action = len(self.lines), action
        self.lines.append(f"{self.step + 1}. {author.name} on {author.topic or 'main'}: {action}")
        try:
            getattr(author, action)()
        except ImpossibleNowError:
            del self.lines[start:]
            return False
        self.step += 1
        author.check()
        return True


class Clone:
    """A working tree in which git and gates are run."""

    is_fresh = True

    def __init__(self, team, name):
        self.team, self.name, self.root = team, name, team.folder / name
        self.oracle, self.meanings, self.random = team.oracle, team.oracle.meanings, team.random
        self.commits = set()
        self.may_have_new_commits = True

    def create(self):
        # A local clone would copy unreachable commits too, which no real clone gets.
        Clone(self.team, ".").git("clone", "-q", "--no-local", "--template=", "origin.git", self.name)
        # The URL goes into the messages of merges, and the same seed must give the same commits anywhere.
        self.ask("remote", "set-url", "origin", "../origin.git")
        return self

    def _run(self, args, check):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"}
        date = f"{next(self.team.clock)} +0000"
        for role in ("AUTHOR", "COMMITTER"):
            identity = {
                "NAME": self.name.strip(".") or "origin",
                "EMAIL": f"{self.name}@example.com",
                "DATE": date,
            }
            environment |= {f"GIT_{role}_{field}": value for field, value in identity.items()}
        command = ["git", "-c", "maintenance.auto=false", *args]
        done = subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True)
        assert not check or done.returncode == 0, (self.name, args, done.stdout, done.stderr)
        return done

    def git(self, *args, check=True):
        self.team.log(f"$ git {shlex.join(args)}")
        self.may_have_new_commits = True
        return self._run(args, check)

    def ask(self, *args):
        """Runs git and leaves it out of the log."""
        return self._run(args, check=True).stdout

    def write(self, path, text):
        (self.root / path).parent.mkdir(exist_ok=True)
        (self.root / path).write_text(text)

    def tree(self):
        paths = [*self.root.glob("src/*.py"), *self.root.glob("docs/*.md")]
        return Tree({path.relative_to(self.root).as_posix(): path.read_text() for path in paths})

    def note_commits(self):
        if not self.may_have_new_commits:
            return
        self.may_have_new_commits = False
        history = self.ask(
            "rev-list", "--topo-order", "--reverse", "--parents", "HEAD", "--branches", "--remotes"
        )
        for commit, *parents in map(str.split, history.splitlines()):
            self.commits.add(commit)
            if not self.oracle.knows_commit(commit):
                self.team.log(
                    f"new commit {commit[:7]} on {' and '.join(name[:7] for name in parents) or 'nothing'}"
                )
                self.oracle.note_commit(self, commit, parents, self._tree_at(commit))

    def _tree_at(self, commit):
        with tarfile.open(fileobj=io.BytesIO(self.ask("archive", commit, "src", "docs").encode())) as archive:
            files = [member for member in archive if member.isfile()]
            return Tree({member.name: archive.extractfile(member).read().decode() for member in files})

    def check(self):
        self.note_commits()
        self.oracle.judge_statuses(self, self.tree(), gates.cite(self.root).details["citations"])

    def run_fix(self, *, resized=False):
        self.note_commits()
        self.team.log(f"$ gates cite --fix{' --resized' * resized}")
        before = self.tree()
        conflicted = [page for page, text in before.pages.items() if CONFLICT.search(text)]
        bases = {page: self.ask("show", f":1:{page}") for page in conflicted}
        outcome = gates.cite(self.root, fix=True, resized=resized)
        self.oracle.judge_statuses(self, before, outcome.details["citations"])
        for page, repaired in self.tree().pages.items():
            if page in conflicted:
                self.oracle.judge_settlement(self, before, page, repaired, bases[page])
            else:
                self.oracle.judge_repairs(self, before, page, repaired, resized=resized)


class Author(Clone):
    """Each method that `ACTIONS` names does one thing, after whatever git needs to be done first."""

    is_fresh = False

    def __init__(self, team, name):
        super().__init__(team, name)
        self.topic = None
        # These files have a citation that was typed and is not yet committed or recorded. If they
        # shifted now, nothing could know what was meant.
        self.held_sources = set()

    def found_project(self):
        self.git("symbolic-ref", "HEAD", "refs/heads/main")
        self.write("gates.toml", f"[cite]\nrecord = {str(self.team.has_records).lower()}\n")
        for path in SOURCES:
            self.write(path, self.team.source())
        for page, path in zip(PAGES, SOURCES, strict=True):
            text = "# Notes\n\n" + "".join(f"{self._new_sentence(page)}\n\n" for _ in range(3))
            for heading, opening, separator in ((BULLETS, "- ", "\n- "), (ONE_LINE, "", ", ")):
                # Neighbours make the hardest list, as a small shift gives one the numbers of another.
                first = self.random.choice([2, 3, 4, 13, 14, 15]) + 22 * (heading == ONE_LINE)
                items = [self._meaning(Place(path, line, line)) for line in (first, first + 2, first + 4)]
                self.meanings.learn(f"{page} {heading}", items)
                self.team.log(f"{page}: listed {', '.join(map(str, items))}")
                text += f"{heading}\n\n{opening}{separator.join(str(item.place) for item in items)}\n\n"
            self.write(page, text.removesuffix("\n"))
        self.git("add", "-A")
        self.git("commit", "-qm", "Begin")
        if self.team.has_records:
            self.run_fix()
            self._commit()
        self.git("push", "-qu", "origin", "main")
        self.note_commits()

    # Editing sources.

    def insert_lines(self):
        path, lines = self._free_source()
        after, count = self.random.choice(_statements(lines)), self.random.randint(1, 4)
        lines[after:after] = [self.team.statement() for _ in range(count)]
        self._save_source(path, lines, f"inserted {count} after line {after}")

    def delete_lines(self):
        self._delete(cited=False, most=self.random.randint(1, 3))

    def delete_cited_line(self):
        self._delete(cited=True, most=1)

    def rename_source(self):
        """Each file has one new name, so two authors never rename it in different ways."""
        path, _ = self._free_source()
        renamed = path.replace(".py", "_core.py")
        require(path in SOURCES and not (self.root / renamed).exists())
        self.git("mv", path, renamed)

    def _free_source(self):
        free = [source for source in self.tree().sources.items() if source[0] not in self.held_sources]
        return self.random.choice(require(free))

    def _delete(self, *, cited, most):
        path, lines = self._free_source()
        citations = [writing.citation for writing in self.meanings.writings(self.tree()) if writing.citation]
        meant = {line for citation in citations for line in (citation.first, citation.last)}
        candidates = [number for number in _statements(lines) if (lines[number - 1] in meant) == cited]
        first = self.random.choice(require(candidates))
        count = len(list(itertools.takewhile(candidates.__contains__, range(first, first + most))))
        del lines[first - 1 : first - 1 + count]
        self._save_source(path, lines, f"deleted {count} from line {first}")

    def _save_source(self, path, lines, what):
        self.team.log(f"{path}: {what}")
        self.write(path, "".join(f"{line}\n" for line in lines))

    # Editing pages.

    def write_sentence(self):
        page = self.random.choice(PAGES)
        text = self.tree().pages[page]
        gaps = [gap.end() for gap in re.finditer("\n\n", text[: text.index(BULLETS)])]
        offset = self.random.choice(gaps)
        self.write(page, f"{text[:offset]}{self._new_sentence(page)}\n\n{text[offset:]}")
        self._record()

    def extend_list(self):
        page, text, passage = self._passage(is_list=True)
        position = self.random.randrange(len(passage.writings))
        place = self._any_place(passage.places[position].path)
        require(place not in passage.places)
        item, writings = self._meaning(place), list(passage.writings)
        separator = "\n- " if passage.key.endswith(BULLETS) else ", "
        if self.team.chance(0.5):
            offset, addition = passage.matches[position].start(), f"{place}{separator}"
        else:
            offset, addition, position = passage.matches[position].end(), f"{separator}{place}", position + 1
        writings.insert(position, item)
        self._save_passage(page, text[:offset] + addition + text[offset:], passage, writings, typed=item)

    def reorder_list(self):
        page, text, passage = self._passage(is_list=True)
        require(len(passage.writings) > 1)
        writings = list(passage.writings)
        one, other = self.random.sample(range(len(writings)), 2)
        writings[one], writings[other] = writings[other], writings[one]
        self._save_passage(page, _respelled(text, passage, writings), passage, writings)

    def reword(self):
        page, text, passage = self._passage(is_list=False)
        offset = passage.matches[0].start()
        start, end = text.rindex("\n", 0, offset) + 1, text.index("\n", offset)
        words = text[start:end].split(" ")
        replaceable = [position for position, word in enumerate(words) if word in self.team.words]
        for position in self.random.sample(replaceable, self.random.randint(1, 3)):
            words[position] = self.team.word()
        sentence = " ".join(words)
        self.meanings.reword(text[start:end], sentence)
        self.team.log(f"{page}: reworded the sentence of {', '.join(map(str, passage.writings))}")
        self.write(page, text[:start] + sentence + text[end:])

    def correct(self):
        """Does by hand what `--fix` would do."""
        page, text, passage = self._passage(is_list=self.team.chance(0.3))
        position, tree = self.random.randrange(len(passage.writings)), self.tree()
        citation = passage.writings[position].citation
        require(not tree.is_in_doubt(citation))
        self._retype(page, text, passage, position, Writing(citation, require(tree.place_of(citation))))

    def aim_elsewhere(self):
        page, text, passage = self._passage(is_list=self.team.chance(0.3))
        position, tree = self.random.randrange(len(passage.writings)), self.tree()
        old = passage.writings[position]
        require(old.citation)
        place = self._any_place(old.place.path if self.team.chance(0.7) else None)
        for near in filter(None, (old.place, tree.place_of(old.citation))):
            require(place != near)
            require(self.team.has_records or place.path != near.path or abs(place.start - near.start) >= FAR)
        self._retype(page, text, passage, position, self._meaning(place))

    def _passage(self, *, is_list):
        page = self.random.choice(PAGES)
        text = self.tree().pages[page]
        passages = [passage for passage in self.meanings.read(page, text) if passage.is_list == is_list]
        return page, text, self.random.choice(require(passages))

    def _any_place(self, path=None):
        sources = self.tree().sources
        path = path if path in sources else self.random.choice(list(sources))
        statements = _statements(sources[path])
        start = self.random.choice(statements)
        end = start + self.random.choice([0, 0, 0, 1, 3])
        return Place(path, start, end if end in statements else start)

    def _meaning(self, place):
        lines = self.tree().sources[place.path]
        citation = Citation(next(self.team.citation_numbers), lines[place.start - 1], lines[place.end - 1])
        return Writing(citation, place)

    def _new_sentence(self, page):
        writings = [self._meaning(self._any_place()) for _ in range(self.random.choice([1, 1, 2]))]
        joint = self.random.choice([" and ", f" while {self.team.phrase(3)} "])
        cited = joint.join(str(writing.place) for writing in writings)
        sentence = f"The {self.team.phrase(4)} {cited} {self.team.phrase(3)}."
        self.meanings.learn(self.meanings.sentence_key(sentence), writings)
        self.held_sources |= {writing.place.path for writing in writings}
        self.team.log(f"{page}: wrote a sentence with {', '.join(map(str, writings))}")
        return sentence

    def _retype(self, page, text, passage, position, typed):
        require(typed.place not in passage.places)
        writings = [*passage.writings[:position], typed, *passage.writings[position + 1 :]]
        self._save_passage(page, _respelled(text, passage, writings), passage, writings, typed=typed)

    def _save_passage(self, page, text, passage, writings, typed=None):
        require(not self.meanings.would_confuse(passage.key, writings))
        self.meanings.learn(passage.key, writings)
        old, new = (", ".join(map(str, version)) for version in (passage.writings, writings))
        self.team.log(f"{page}: changed the {'list' if passage.is_list else 'sentence'} [{old}] to [{new}]")
        self.write(page, text)
        if typed:
            self.held_sources.add(typed.place.path)
            self._record()

    def _record(self):
        if self.team.has_records:
            self.run_fix()
            self.held_sources = set()

    # Working alone.

    def fix(self):
        self.run_fix(resized=self.team.chance(0.5))

    def commit(self):
        require(self._is_dirty())
        self._commit()

    def discard(self):
        require(self._is_dirty())
        self.git("reset", "-q", "--hard")
        self.git("clean", "-qfd")
        self.held_sources = set()

    def stash(self):
        require(self._is_dirty())
        self.git("stash", "-q", "--include-untracked")
        held, self.held_sources = self.held_sources, set()
        self.check()
        self.random.choice(
            [self.insert_lines, self.insert_lines, self.write_sentence, self.fix, self._catch_up]
        )()
        self._commit()
        self.git("stash", "pop", "-q", check=False)
        self._finish_popping()
        # The file may have a new name by now.
        self.held_sources = set(self.tree().sources) if held else set()

    def amend(self):
        require(self.ask("rev-list", "HEAD", "--not", "--remotes"))
        if not self._is_dirty():
            self.insert_lines()
        self._commit("--amend", "--no-edit", "--allow-empty")

    def _is_dirty(self):
        return bool(self.ask("status", "--porcelain"))

    def _commit(self, *options):
        """Commits whatever there is. Only some authors remember to run `--fix` first."""
        if self._is_dirty():
            if self.team.chance(0.4):
                self.fix()
            self.git("add", "-A")
            self.git("commit", "-q", *(options or ["--allow-empty", "-m", self._subject()]))
            self.note_commits()
        self.held_sources = set()

    def _subject(self):
        return f"Change {next(self.team.serial)}"

    # Working with others.

    def fetch(self):
        self.git("fetch", "-q", "--prune")

    def pull(self):
        require(self._is_behind())
        self._catch_up()

    def _is_behind(self):
        tip = (self.team.folder / "origin.git/refs/heads/main").read_text().strip()
        return self._run(["merge-base", "--is-ancestor", tip, "HEAD"], check=False).returncode != 0

    def _catch_up(self):
        if self.topic:
            self._rebase_topic()
        elif self._is_dirty() and self.team.chance(0.4):
            with self._as("pull --autostash"):
                self._rebase("pull", "--rebase", "--autostash")
                self._finish_popping()
            self.held_sources = set(self.tree().sources) if self.held_sources else set()
        else:
            self._update_main()

    def push(self):
        require(self._is_dirty() or self.ask("rev-list", "HEAD", "--not", "--remotes"))
        self._publish()

    def _publish(self):
        self._commit()
        if self.topic:
            self.git("push", "-q", "--force", "origin", self.topic)
        else:
            self._update_main()
            self._push_main()

    def start_topic(self):
        require(not self.topic)
        self.topic = f"topic-{next(self.team.serial)}"
        self.git("switch", "-qc", self.topic)
        self.random.choice([self.write_sentence, self.insert_lines if not self.held_sources else self.fix])()
        self._commit()
        if self.team.chance(0.5):
            self._publish()

    def rebase_topic(self):
        require(self.topic and self._is_behind())
        self._rebase_topic()

    def _rebase_topic(self):
        self._commit()
        self.fetch()
        with self._as("rebase"):
            self._rebase("rebase", "origin/main")

    def merge_main(self):
        require(self.topic and self._is_behind())
        self._commit()
        self.fetch()
        with self._as("merge"):
            self._combine("merge", "--no-edit", "origin/main")

    def land_topic(self):
        topic, way = require(self.topic), self.random.choice(["merge", "squash", "squash", "rebase"])
        self._commit()
        if way == "rebase":
            self._rebase_topic()
        self.git("switch", "-q", "main")
        self.topic = None
        self._update_main()
        if way == "squash":
            self._squash(topic)
        else:
            with self._as("merge"):
                self._combine("merge", "--no-edit", topic)
        self._push_main()
        self.git("branch", "-qD", topic)
        if self.ask("branch", "--remotes", "--list", f"origin/{topic}"):
            self.git("push", "-q", "origin", "--delete", topic)

    def squash_teammate(self):
        """Lands a published topic for its author, who then drops it if nothing was added since."""
        require(not self.topic)
        owners = [author for author in self.team.authors if author.topic and author.has_published_all()]
        owner = self.random.choice(require(owners))
        self._update_main()
        self._squash(f"origin/{owner.topic}")
        self._push_main()
        self.git("push", "-q", "origin", "--delete", owner.topic)
        self.team.log(f"{owner.name} drops {owner.topic}:")
        owner.git("switch", "-q", "main")
        owner.git("branch", "-qD", owner.topic)
        owner.topic = None

    def has_published_all(self):
        published = self.ask("branch", "--remotes", "--points-at", "HEAD", "--list", f"origin/{self.topic}")
        return bool(published) and not self._is_dirty()

    def cherry_pick(self):
        self.fetch()
        self.note_commits()
        elsewhere = self.ask("rev-list", "--no-merges", "--branches", "--remotes", "--not", "HEAD").split()
        commit = self.random.choice(require(elsewhere))
        self._commit()
        options = ["-x"] if self.team.chance(0.5) else []
        with self._as(" ".join(["cherry-pick", *options])):
            self._combine("cherry-pick", "--keep-redundant-commits", *options, commit[:10])

    def clone_afresh(self):
        clone = Clone(self.team, "fresh")
        shutil.rmtree(clone.root, ignore_errors=True)
        clone.create().run_fix(resized=True)

    @contextmanager
    def _as(self, operation):
        """Names the operation as the cause of what goes stale in it, and judges its result."""
        action, self.oracle.action = self.oracle.action, operation
        yield
        self.check()
        self.oracle.action = action

    def _update_main(self):
        self._commit()
        if self.team.chance(0.7):
            with self._as("pull --rebase"):
                self._rebase("pull", "--rebase")
        else:
            with self._as("merge"):
                self._combine("pull", "--no-rebase", "--no-edit")

    def _push_main(self):
        if self.team.chance(0.3):
            self.fix()
            self._commit()
        self.git("push", "-q", "origin", "main")

    def _squash(self, branch):
        message = ["-m", self._subject()] if self.team.chance(0.5) else []
        with self._as("merge --squash" + (", with a new message" if message else "")):
            self._start("merge", "--squash", branch)
            self._settle()
            self.check()
            self._commit("--allow-empty", *message)

    # Conflicts.

    def _start(self, command, *args):
        """Sometimes `-X` settles the pages. Sources and records keep both sides even then."""
        if self.team.chance(0.2):
            attributes = ["-c", "core.attributesFile=../keep-both-sides"]
            done = self.git(
                *attributes, command, "-X", self.random.choice(["ours", "theirs"]), *args, check=False
            )
        else:
            done = self.git(command, *args, check=False)
        assert done.returncode == 0 or self._unmerged(), (done.stdout, done.stderr)

    def _combine(self, *command):
        self._start(*command)
        if self._settle():
            self.git("commit", "-q", "--allow-empty")

    def _rebase(self, *command):
        self._start(*command)
        while (self.root / ".git/rebase-merge").exists():
            assert self._settle(), "the rebase stopped without a conflict"
            self.git("rebase", "--continue", check=False)

    def _finish_popping(self):
        """Git keeps a stash that came back with conflicts."""
        if self._settle():
            self.git("stash", "drop", "-q")
        assert not self.ask("stash", "list"), "the stash did not come back"

    def _unmerged(self):
        return sorted({entry.split("\t")[1] for entry in self.ask("ls-files", "--unmerged").splitlines()})

    def _settle(self):
        """Whether there were conflicts."""
        paths = self._unmerged()
        if not paths:
            return False
        self.team.log(f"conflicts in {', '.join(paths)}")
        pages = [path for path in paths if path in PAGES]
        if others := [path for path in paths if path not in PAGES]:
            for path in others:
                self._keep_both_sides(path)
            self.git("add", "-A", "--", *others)
        if pages and self.team.chance(0.5):
            self.run_fix()
        for page in pages:
            self._choose_sides(page)
        self.git("add", "-A")
        self.check()
        return True

    def _keep_both_sides(self, path):
        if not (self.root / path).exists():
            return
        lines = keep_side((self.root / path).read_text(), "both").splitlines(keepends=True)
        if path.startswith("src/"):
            # A line that is on both sides is kept once, so that each stays unique.
            lines = [line for number, line in enumerate(lines) if line == "\n" or line not in lines[:number]]
        self.write(path, "".join(lines))

    def _choose_sides(self, page):
        def choose(hunk):
            side = self.random.choice(["ours", "theirs"])
            ours, theirs = (re.findall(r"src/\S*\d", text) for text in hunk.groups())
            self.team.log(f"{page}: kept {side} of ours [{', '.join(ours)}] and theirs [{', '.join(theirs)}]")
            return keep_side(hunk[0], side)

        self.write(page, CONFLICT.sub(choose, (self.root / page).read_text()))


def _statements(lines):
    """The numbers of the lines that are inside a function."""
    return [number for number, line in enumerate(lines, 1) if line.startswith(" ")]


def _respelled(text, passage, writings):
    for match, writing in reversed(list(zip(passage.matches, writings, strict=True))):
        text = f"{text[: match.start()]}{writing.place}{text[match.end() :]}"
    return text
