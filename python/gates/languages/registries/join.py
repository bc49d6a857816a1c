"""Ties each test's names and hand-written lists to registries."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from gates.languages.registries.draft import Draft, DraftTest, Listing, distinct
from gates.languages.registries.floors import Floors
from gates.languages.registries.model import MIN_MEMBERS, Form, HandList, Intent, Registry, Test
from gates.languages.registries.reach import Modules, Reach, Viewpoint

_FEW = 10


class Joiner:
    def __init__(self, registries: Sequence[Registry], modules: Modules) -> None:
        self._modules = modules
        self._is_crowded = sum(len(it.members) >= MIN_MEMBERS for it in registries) > _FEW
        self._named: dict[str, list[Registry]] = {}
        # By each way to write a member: the registries that have it, and their own spelling.
        self._holding: dict[str, dict[Registry, str]] = {}
        for registry in registries:
            self._named.setdefault(registry.name.rpartition(".")[2], []).append(registry)
            for spelling, member in _spellings(registry):
                self._holding.setdefault(spelling, {}).setdefault(registry, member)

    def tests_of(self, draft: Draft) -> Iterator[Test]:
        viewpoint = Viewpoint(draft, self._modules)
        joined = [(test, list(self._lists(test, viewpoint))) for test in draft.tests]
        floors, siblings = Floors(draft), _Siblings(joined)
        needed = set(self._resolved((name for test in draft.tests for name in test.needed), viewpoint))
        has_floor, taken = cache(lambda it: it in needed or floors.has(it)), cache(siblings.members_taken)
        for test, lists in joined:
            looped = self._resolved(test.looped, viewpoint)
            live = [*looped, *(it for registry in looped for it in self._enums_in(registry))]
            yield Test(
                draft.path,
                test.name,
                test.line,
                draft.language,
                test.marker,
                test.invariant,
                test.refuted,
                list(dict.fromkeys(live)),
                [it for it in looped if not has_floor(it)],
                [it._replace(elsewhere=taken(it.registry)) if it.registry else it for it in lists],
            )

    def _resolved(self, names: Iterable[str], viewpoint: Viewpoint) -> list[Registry]:
        found = []
        for name in distinct(names):
            last = next(viewpoint.spellings(name), name).rpartition(".")[2]
            if last in self._named and (registry := viewpoint.meaning(name, self._named[last])):
                found.append(registry)
        return list(dict.fromkeys(found))

    def _enums_in(self, registry: Registry) -> Iterator[Registry]:
        """A loop over `ALL`, which lists every variant, is one over the enum."""
        for other in self._holding[registry.members[0]] if registry.members else ():
            is_beside = other.path.rpartition("/")[0] == registry.path.rpartition("/")[0]
            is_its_enum = other.form is Form.ENUM and registry.form is Form.COLLECTION and is_beside
            if is_its_enum and set(self._spelled(registry.members, other)) == set(other.members):
                yield other

    def _lists(self, test: DraftTest, viewpoint: Viewpoint) -> Iterator[HandList]:
        if test.marker and test.marker.intent is Intent.RATCHET:
            yield from self._ratcheted(test, viewpoint)
        else:
            yield from (self._copy(it, test, viewpoint) for it in test.listings if len(it.members) > 1)

    def _copy(self, listing: Listing, test: DraftTest, viewpoint: Viewpoint) -> HandList:
        members = listing.members
        holders = [self._holding.get(it, {}) for it in members]
        fits = []
        for registry in min(holders, key=len):
            if all(registry in it for it in holders) and (reach := viewpoint.reach(registry.path)):
                is_named = _names(test, registry, listing)
                like = likeness(listing, registry, reach, is_named=is_named)
                # A marker is its author's word that the list is a copy.
                is_likely = test.marker or is_copy(listing, registry, like, is_crowded=self._is_crowded)
                if like.is_whole or is_likely:
                    fits.append((like, registry))
        # A pair in the source that equals the list explains it, unless a name points to a registry.
        full = [(like, it) for like, it in fits if like.is_named or len(it.members) >= MIN_MEMBERS]
        if test.marker or any(like.is_named or like.is_akin for like, _ in full):
            fits = full
        if not fits:
            return HandList(listing.line, members, None)
        best = max(like for like, _ in fits)
        rivals = [registry for like, registry in fits if like == best]
        if len({frozenset(it.members) for it in rivals}) > 1 and not (test.marker or best.is_whole):
            return HandList(listing.line, members, None, is_ambiguous=True)
        chosen = min(
            rivals, key=lambda it: (it.name.count("."), it.name.startswith("_"), it.path.count("/"), it.key)
        )
        if best.is_whole and not (test.marker or is_copy(listing, chosen, best, is_crowded=self._is_crowded)):
            return HandList(listing.line, members, None)
        return HandList(listing.line, self._spelled(members, chosen), chosen)

    def _ratcheted(self, test: DraftTest, viewpoint: Viewpoint) -> Iterator[HandList]:
        """A ratchet belongs to the registry that it names, however little they still share."""
        named = self._resolved([*test.looped, *test.names], viewpoint)
        lists = []
        for listing in dict.fromkeys(test.listings):
            members = listing.members
            holders = dict.fromkeys(it for member in members for it in self._holding.get(member, ()))
            shared = {it: sum(it in self._holding.get(m, ()) for m in members) for it in named or holders}
            enough = 1 if named else max(2, len(members) / 2)
            fits = [
                it for it, count in shared.items() if count >= enough and (named or viewpoint.reach(it.path))
            ]
            chosen = max(
                fits, key=lambda it: (shared[it], viewpoint.reach(it.path), -len(it.members)), default=None
            )
            lists.append((listing, chosen))
        is_adrift = not any(chosen for _, chosen in lists)
        for index, (listing, chosen) in enumerate(lists):
            # With nothing shared, its first list is the one.
            target = chosen or (named[0] if len(named) == 1 and is_adrift and not index else None)
            if listing.within:
                target = next(iter(self._resolved([listing.within], viewpoint)), None)
            yield HandList(listing.line, self._spelled(listing.members, target), target)

    def _spelled(self, members: Iterable[str], registry: Registry | None) -> tuple[str, ...]:
        if registry is None:
            return tuple(members)
        own = f"{registry.name.rpartition('.')[2]}." if registry.form is Form.ENUM else ""
        return distinct(self._holding.get(it, {}).get(registry, it.removeprefix(own)) for it in members)


def _spellings(registry: Registry) -> Iterator[tuple[str, str]]:
    yield from ((member, member) for member in registry.members)
    if registry.form is Form.ENUM:
        for member, value in registry.values.items():
            yield f"{registry.name.rpartition('.')[2]}.{member}", member
            if value.startswith(("'", '"')):
                yield value[1:-1], member


class _Siblings:
    """The tests of one file, indexed so that asking about a registry does not go through all of them."""

    def __init__(self, joined: Sequence[tuple[DraftTest, list[HandList]]]) -> None:
        self._tests = [test for test, _ in joined]
        # Tests are known by their position.
        self._copies: defaultdict[Registry | None, list[tuple[int, HandList]]] = defaultdict(list)
        for position, (_, lists) in enumerate(joined):
            for listed in lists:
                self._copies[listed.registry].append((position, listed))

    def members_taken(self, registry: Registry) -> frozenset[str]:
        """Those that some test has in a partial list, or names alone."""
        copies = self._copies[registry]
        # A whole copy beside a partial one shows that the rest could have been taken.
        whole = {position for position, it in copies if len(it.members) >= len(registry.members)}
        taken = {member for position, it in copies if position not in whole for member in it.members}
        ways = [(f'"{spelling}', member) for spelling, member in _spellings(registry)]
        ways += [(member, member) for member in registry.members if registry.form is Form.ENUM]
        return frozenset(taken).union(
            member for way, member in ways if not whole.issuperset(self._users.get(way, ()))
        )

    @cached_property
    def _users(self) -> dict[str, set[int]]:
        """By each word, and by each quoted text with a `"` before it: the tests that have it."""
        users: dict[str, set[int]] = {}
        for position, test in enumerate(self._tests):
            quoted = (f'"{text}' for _, text in re.findall(r"""(?=(["'])(.*?)\1)""", test.text))
            for token in (*re.findall(r"\w+", test.text), *quoted):
                users.setdefault(token, set()).add(position)
        return users


def _names(test: DraftTest, registry: Registry, listing: Listing) -> bool:
    # To write `Color.RED` is not to speak of `Color` as a whole.
    is_prefix = registry.form is Form.ENUM and listing.atoms[0].is_symbol
    return not is_prefix and _has_word(test.text, registry.name.rpartition(".")[2])


def _has_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"\b{re.escape(word)}\b", text))


_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Words of a name that say nothing of what it holds.
_VAGUE = re.compile(
    "all|valid|supported|known|allowed|default|name|key|value|type|kind|list|set|map|item|field|attr|"
    "arg|param|mode|option|code|str|string|data|test|expected|input|output|.{,2}"
)
# Members that unrelated collections share.
_COMMON = re.compile(
    r"[-+\d._e]+|0x\w+|.?|\W+|(?i:true|false|none|null|yes|no|on|off|id|name|type|value|key|data|text|"
    r"foo|bar|baz|title|description|path|version|status)",
    re.DOTALL,
)


class Likeness(NamedTuple):
    """The greater is the likelier original."""

    # The test names the registry.
    is_named: bool
    is_whole: bool
    # It is an enum, and the list is of its symbols.
    is_spelled: bool
    # The test calls an item what the registry calls it: `rotation` and `ROTATION_CODES`.
    is_akin: bool
    reach: Reach


def likeness(listing: Listing, registry: Registry, reach: Reach, *, is_named: bool) -> Likeness:
    labels = {word for label in listing.labels for word in _words(label)}
    return Likeness(
        is_named,
        len(listing.members) == len(registry.members),
        registry.form is Form.ENUM and listing.atoms[0].is_symbol,
        not labels.isdisjoint(_words(registry.name.rpartition(".")[2])),
        reach,
    )


def is_copy(listing: Listing, registry: Registry, like: Likeness, *, is_crowded: bool) -> bool:
    """Whether the list has a large enough share of the members. The weaker the other evidence, the more it needs.

    A repository with many registries is crowded: some registry fits most lists. Only there does it count against a
    registry that the test neither imports its module nor is named after it.
    """
    is_distant = is_crowded and like.reach is Reach.FAR
    members = listing.members
    share = len(members) / len(registry.members)
    telling = sum(not _COMMON.fullmatch(it) for it in members)
    if like.is_whole:
        return bool(telling) or like.is_named or like.is_akin
    if listing.is_column and (len(members) < len(listing.atoms) or not listing.is_exercised):
        # Inputs of a table of cases, or what they should give.
        return False
    if like.is_named:
        return share >= (2 / 5 if telling else 1 / 2)
    if share < (2 / 3 if listing.is_column and not like.is_spelled else 1 / 2):
        return False
    # A type declares a domain. A table may only be keyed by part of one, such as another library's symbols.
    if is_crowded and registry.form not in (Form.ENUM, Form.LITERAL):
        is_private = "._" in f".{registry.name}"
        if share < 2 / 3 or listing.atoms[0].is_symbol or (is_distant and is_private):
            return False
    if like.is_akin or like.is_spelled:
        return bool(telling) or not is_distant or len(members) >= 3
    # From here on, only the members speak for it.
    if is_distant or (is_crowded and share < 2 / 3):
        return False
    if not listing.is_exercised:
        return telling >= 4 and share >= 3 / 4
    return telling >= 2 or (len(members) >= 4 and share >= 3 / 4 and not _is_counting(members))


def _words(name: str) -> set[str]:
    stems = {re.sub(r"(?<!s)s$", "", word.lower()) for word in _WORD.findall(name)}
    return {it for it in stems if not _VAGUE.fullmatch(it)}


def _is_counting(members: tuple[str, ...]) -> bool:
    numbers = sorted(int(it) for it in members if it.isdecimal() and len(it) < 20)
    return len(numbers) < len(members) or numbers[-1] - numbers[0] < len(numbers)
