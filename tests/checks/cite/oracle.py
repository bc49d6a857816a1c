"""Knows which lines each citation of a simulated team means, and holds gates to that.

A source line is known by its text, which is unique. The pages carry no marks. Instead the oracle
is told of each version of a sentence or list as it is written, and knows it again by its numbers
wherever git takes it. Where the same numbers have had two meanings, it gives no judgement.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

SPELLING = re.compile(r"(src/\w+\.py):(\d+)(?:-(\d+))?")
CONFLICT = re.compile(r"^<{7} .*?\n(.*?)^={7}\n(.*?)^>{7} .*?\n", re.MULTILINE | re.DOTALL)
SIDES = {"ours": r"\1", "theirs": r"\2", "both": r"\1\2"}

# A clone of the team is in the first group for a citation, unless it has fetched a commit in which
# somebody else brought in those numbers when they were already stale.
GROUPS = AUTHOR, TEAMMATE, FRESH_CLONE = "author", "teammate", "fresh clone"
FAULTS = WRONG_REPAIR, FALSE_GREEN = "wrong repair", "false green"
FALSE_ALARM = "false alarm"
REPAIRED = "stale, repaired"
UNREPAIRED = "stale, reported and not repaired"
DEAD = "deleted line, reported"
UNCHECKED = "left unchecked by gates"
JUDGED = "citations judged"
UNKNOWN = "meaning lost to the oracle"
COUNTS = (JUDGED, *FAULTS, FALSE_ALARM, REPAIRED, UNREPAIRED, DEAD, UNCHECKED, UNKNOWN)


def keep_side(text, side):
    return CONFLICT.sub(SIDES[side], text)


class Place(NamedTuple):
    path: str
    start: int
    end: int

    def __str__(self):
        return f"{self.path}:{self.start}" + (f"-{self.end}" if self.end != self.start else "")


class Citation(NamedTuple):
    """What somebody meant: the texts of a first and a last line. Aiming elsewhere makes a new one."""

    number: int
    first: str
    last: str


class Writing(NamedTuple):
    """A citation with the numbers that it has in one version of a page."""

    citation: Citation | None
    place: Place

    def __str__(self):
        return f"#{self.citation.number if self.citation else '?'} {self.place}"


@dataclass
class Passage:
    """A sentence or a wordless list. Its key stays the same in every version."""

    key: str
    is_list: bool
    matches: list[re.Match]
    writings: tuple[Writing, ...] = ()

    @property
    def places(self):
        return tuple(Place(match[1], int(match[2]), int(match[3] or match[2])) for match in self.matches)


class Tree:
    """The files of a commit or of a working tree."""

    def __init__(self, files):
        self.pages = {path: text for path, text in sorted(files.items()) if path.startswith("docs/")}
        self.sources = {
            path: text.splitlines() for path, text in sorted(files.items()) if path.startswith("src/")
        }
        self.homes = defaultdict(list)
        for path, lines in self.sources.items():
            for number, line in enumerate(lines, 1):
                self.homes[line].append((path, number))

    def is_in_doubt(self, citation):
        """A merge can double a line, or turn a range round. Then no place is the right one."""
        if citation is None or max(len(self.homes[citation.first]), len(self.homes[citation.last])) > 1:
            return True
        place = self.place_of(citation)
        return bool(place) and place.start > place.end

    def place_of(self, citation):
        """None if a meant line is gone."""
        first, last = self.homes[citation.first], self.homes[citation.last]
        return Place(*first[0], last[0][1]) if first and last else None

    def is_right(self, writing):
        return not self.is_in_doubt(writing.citation) and self.place_of(writing.citation) == writing.place


class Meanings:
    """Every version of every passage that anybody has written, in any clone."""

    def __init__(self):
        self.versions = defaultdict(dict)
        self.first_wordings = {}

    def sentence_key(self, sentence):
        wording = SPELLING.sub("", sentence).strip()
        return self.first_wordings.get(wording, wording)

    def reword(self, old, new):
        self.first_wordings[SPELLING.sub("", new).strip()] = self.sentence_key(old)

    def would_confuse(self, key, writings):
        places = tuple(writing.place for writing in writings)
        return self.versions[key].get(places, tuple(writings)) != tuple(writings)

    def learn(self, key, writings):
        places = tuple(writing.place for writing in writings)
        known = self.versions[key].get(places, writings)
        self.versions[key][places] = tuple(
            new if new == old else Writing(None, new.place) for old, new in zip(known, writings, strict=True)
        )

    def parse(self, page, text):
        """The passages of a page, without their meanings. A list is known by the heading above it."""
        sentences, lists, heading = [], {}, None
        for line in re.finditer(r".+", text):
            matches = list(SPELLING.finditer(text, *line.span()))
            if line[0].startswith("#"):
                heading = f"{page} {line[0]}"
            elif line[0].endswith("."):
                sentences.append(Passage(self.sentence_key(line[0]), False, matches))
            else:
                lists.setdefault(heading, Passage(heading, True, [])).matches += matches
        return [*sentences, *lists.values()]

    def read(self, page, text):
        passages = self.parse(page, text)
        for passage in passages:
            if passage.places not in self.versions[passage.key]:
                self.learn(passage.key, [self._mixed_in(passage.key, place) for place in passage.places])
            passage.writings = self.versions[passage.key][passage.places]
        return passages

    def writings(self, tree):
        passages = [passage for page, text in tree.pages.items() for passage in self.read(page, text)]
        return [writing for passage in passages for writing in passage.writings]

    def _mixed_in(self, key, place):
        """Git can make a list that nobody wrote, but each of its lines comes from one that somebody did."""
        found = {item for version in self.versions[key].values() for item in version if item.place == place}
        return found.pop() if len(found) == 1 else Writing(None, place)


class Fault(NamedTuple):
    kind: str
    group: str
    cause: str
    numbers: str
    story: str


class Oracle:
    """Judges what gates said and did in a clone. A clone has a `name` and the `commits` that it has seen."""

    def __init__(self, log, has_records):
        self.log, self.has_records = log, has_records
        self.meanings = Meanings()
        self.tally, self.faults = Counter(), []
        self.action = ""
        self._counted = set()
        self._committed = {}
        self._misdated = defaultdict(list)
        self._stale_since = {}
        self._blamed = {}
        self._repaired = set()
        self._spoiled = set()

    def knows_commit(self, commit):
        return commit in self._committed

    def note_commit(self, clone, commit, parents, tree):
        """Numbers that are stale in the commit that brings them in cannot be dated from history alone."""
        self._committed[commit] = set(self.meanings.writings(tree))
        for writing in self._committed[commit].difference(*(self._committed[parent] for parent in parents)):
            if not tree.is_right(writing):
                self._misdated[writing].append((clone.name, commit, self.action))

    def judge_statuses(self, clone, tree, entries):
        statuses = {(entry["path"], entry["line"], entry["column"]): entry["status"] for entry in entries}
        for page, text in tree.pages.items():
            if CONFLICT.search(text):
                continue
            for passage in self.meanings.read(page, text):
                for match, writing in zip(passage.matches, passage.writings, strict=True):
                    line = text.count("\n", 0, match.start()) + 1
                    column = match.start() - text.rfind("\n", 0, match.start())
                    status = statuses.get((page, line, column), "unchecked")
                    self._judge_status(clone, tree, writing, status, f"{page}:{line}")

    def judge_repairs(self, clone, tree, page, repaired, *, resized):
        """`tree` is as `--fix` found it, and `repaired` is the page as `--fix` left it."""
        before, after = self.meanings.read(page, tree.pages[page]), self.meanings.parse(page, repaired)
        for old, new in zip(before, after, strict=True):
            self._judge_passage(clone, tree, page, new, [[writing] for writing in old.writings])
            for writing, place in zip(old.writings, new.places, strict=True):
                if place == writing.place and self._was_repairable(tree, writing, resized):
                    self._count_unrepaired(clone, writing)

    def judge_settlement(self, clone, tree, page, repaired, base):
        """The same for a page that was in conflict. `base` is the page that both sides started from."""
        sides = [keep_side(tree.pages[page], side) for side in ("ours", "theirs")]
        written = [passage for text in sides for passage in self.meanings.read(page, text)]
        in_base = {
            writing.citation for passage in self.meanings.read(page, base) for writing in passage.writings
        }
        ours, theirs = (self.meanings.parse(page, keep_side(repaired, side)) for side in ("ours", "theirs"))
        agreed = {(new.key, new.places) for new in ours} & {(new.key, new.places) for new in theirs}
        for new in [*ours, *(new for new in theirs if (new.key, new.places) not in agreed)]:
            versions = [old for old in written if old.key == new.key]
            origins = _origins(tree, new, versions)
            self._judge_passage(clone, tree, page, new, origins)
            if (new.key, new.places) in agreed and len(versions) == 2:
                one, other = ({writing.citation for writing in old.writings} for old in versions)
                given_up = (one ^ other) & in_base if None not in one | other else set()
                for writing, *_ in origins:
                    if writing.citation in given_up:
                        story = f"{page}: --fix settled a conflict with {writing}, which one side had aimed elsewhere"
                        self._blame(WRONG_REPAIR, clone, self._group(clone, [writing]), writing, story)

    def _judge_status(self, clone, tree, writing, status, where):
        group = self._group(clone, [writing])
        if tree.is_in_doubt(writing.citation):
            self._count(UNKNOWN, group, writing)
            return
        if writing in self._spoiled:
            return
        self._count(JUDGED, group, writing.citation)
        meant = tree.place_of(writing.citation)
        if meant == writing.place:
            self._stale_since.pop((clone.name, writing), None)
        else:
            self._stale_since.setdefault((clone.name, writing), self.action)
        story = f"{where}: {writing} is {status}, and means {meant or 'a deleted line'}"
        if status == "fresh":
            if meant != writing.place:
                self._blame(FALSE_GREEN, clone, group, writing, story)
        elif status == "unchecked":
            self._count(UNCHECKED, group, writing.citation, story)
        elif meant == writing.place:
            self._count(FALSE_ALARM, group, writing.citation, story)
        elif meant is None:
            self._count(DEAD, group, writing.citation)

    def _judge_passage(self, clone, tree, page, passage, origins):
        """Each citation of the passage comes with the writings that it was made from."""
        writings = []
        for place, olds in zip(passage.places, origins, strict=True):
            old, new = olds[0], Writing(olds[0].citation, place)
            writings.append(new)
            if new in olds:
                continue
            self.log(f"{page}: --fix rewrote {old} to {place}")
            group = self._group(clone, olds)
            if tree.is_right(new):
                self._count(REPAIRED, group, old)
                if not clone.is_fresh:
                    self._repaired.add(new)
                continue
            if not tree.is_in_doubt(old.citation) and self._spoiled.isdisjoint(olds):
                meant = tree.place_of(old.citation) or "a deleted line"
                self._blame(
                    WRONG_REPAIR, clone, group, old, f"{page}: {old} became {place}, and means {meant}"
                )
            # Nobody who gets these numbers can know what they once meant.
            if not clone.is_fresh:
                self._spoiled.add(new)
        if not clone.is_fresh:
            self.meanings.learn(passage.key, writings)

    def _was_repairable(self, tree, writing, resized):
        if tree.is_in_doubt(writing.citation) or writing in self._spoiled:
            return False
        meant, place = tree.place_of(writing.citation), writing.place
        return meant not in (None, place) and (resized or meant.end - meant.start == place.end - place.start)

    def _count_unrepaired(self, clone, writing):
        group = self._group(clone, [writing])
        was_silent = any(
            (kind, group, writing.citation) in self._counted for kind in (FALSE_GREEN, UNCHECKED)
        )
        if not was_silent and writing not in self._blamed:
            self._count(UNREPAIRED, group, writing.citation, str(writing))

    def _group(self, clone, writings):
        if clone.is_fresh:
            return FRESH_CLONE
        makers = {maker for writing in writings for maker, _, _ in self._misdatings(clone, writing)}
        return AUTHOR if makers <= {clone.name} else TEAMMATE

    def _misdatings(self, clone, writing):
        return [
            (maker, commit, action)
            for maker, commit, action in self._misdated[writing]
            if commit in clone.commits
        ]

    def _blame(self, kind, clone, group, writing, story):
        """What an author or a record has wrongly blessed is not held against the other groups."""
        if self._blamed.get(writing, group) != group:
            return
        if group == AUTHOR or (self.has_records and not clone.is_fresh):
            self._blamed[writing] = group
        cause = self._stale_since.get((clone.name, writing), self.action)
        numbers = "not committed stale so far"
        for maker, commit, action in self._misdatings(clone, writing):
            numbers = f"{'repaired' if writing in self._repaired else 'typed'}, and committed stale"
            story += f"; {maker} committed it stale in {commit[:7]} ({action})"
            cause = self._stale_since.get((maker, writing), action)
        if self._count(kind, group, writing.citation, story):
            self.faults.append(Fault(kind, group, cause, numbers, story))

    def _count(self, kind, group, subject, story=None):
        """Whether this is the first time."""
        if (kind, group, subject) in self._counted:
            return False
        self._counted.add((kind, group, subject))
        self.tally[kind, group] += 1
        if story:
            self.log(f"{kind.upper()} [{group}] {story}")
        return True


def _origins(tree, passage, versions):
    """For each citation of a settled passage, its writings on the two sides of the conflict."""
    writings = [writing for version in versions for writing in version.writings]
    for version in versions:
        if version.places == passage.places:
            return [[writing] for writing in version.writings]
    if len({version.places for version in versions}) == 1:
        return [[writing] for writing in versions[0].writings]
    origins, taken = [], set()
    for position, place in enumerate(passage.places):
        here = [version.writings[position] for version in versions if position < len(version.writings)]
        # The items of a list may have changed places, but those of a sentence have not.
        candidates = [*here, *writings] if passage.is_list else here
        likeliest = [
            *(writing for writing in here if writing.place == place),
            *(
                writing
                for writing in candidates
                if writing.citation not in taken and tree.is_right(Writing(writing.citation, place))
            ),
            *(writing for writing in candidates if writing.place == place),
            *(writing for writing in candidates if writing.citation is None),
            *candidates,
        ]
        citation = likeliest[0].citation
        taken.add(citation)
        origins.append([writing for writing in candidates if writing.citation == citation])
    return origins
