"""What a change did to each registry, and whether a test answers for it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gates.checks.totality import rules
from gates.checks.totality.commit_versions import Lineage, is_shifted, reassigned
from gates.languages.registries.model import HandList, Registry, Test
from gates.outcome import Rule
from gates.wording import some

_OVERRIDE = "`no-invariant: why` in the commit message"
_Ratchet = tuple[Test, HandList]


class Unanswered(NamedTuple):
    """A change to some members that no test answers for. It is a finding unless a commit message gives a reason."""

    rule: Rule
    registry: Registry
    members: Sequence[str]
    message: str
    help: str


@dataclass(frozen=True)
class Change:
    lineage: Lineage
    tests: Sequence[Test]
    # Costs a survey of the whole earlier commit, and only a loss needs it.
    earlier_tests: Callable[[], Sequence[Test]]
    is_numbered: Callable[[Registry], bool] = lambda _: True

    def findings(self) -> Iterator[Unanswered]:
        ancestors: dict[Registry, list[Registry]] = {}
        for old, heirs in self.lineage.items():
            for new in heirs:
                ancestors.setdefault(new, []).append(old)
                if old.values != new.values and (not is_shifted(old, new) or self.is_numbered(new)):
                    yield from _swap(old, new)
            yield from self._loss(old, heirs)
        guarded = {it.key for test in self.tests if test.invariant for it in test.live}
        for new, olds in ancestors.items():
            if new.key not in guarded:
                yield from _growth(new, [it for it in olds if it.key == new.key] or olds)

    def was_tested(self, old: Registry) -> bool:
        return any(
            it and it.key == old.key
            for test in self.earlier_tests()
            for it in (*test.live, *(listed.registry for listed in test.lists))
        )

    def _loss(self, old: Registry, heirs: Sequence[Registry]) -> Iterator[Unanswered]:
        kept = {it for new in heirs for it in new.members}
        if not (lost := [it for it in old.members if it not in kept]):
            return
        ratchets = [it for it in _ratchets(self.earlier_tests()) if _is_of(it[1], [old])]
        holding = [it for it in ratchets if not set(lost).isdisjoint(it[1].members)]
        edited = [test for test, listed in holding if not self._today(test, listed)]
        # A ratchet that still holds the member is reported as broken, provided that it still finds its registry.
        adrift = [it[0] for it in holding if not any(_is_of(now, heirs) for now in self._today(*it))]
        place = heirs[0] if heirs else old
        said = f"{_called(place, [old], heirs)} lost {_listed(lost)}" if heirs else f"`{old.name}` is gone"
        remedy = f"if that is meant, put {_OVERRIDE}"
        if edited and (names := self._renamed_to(edited[0], old, kept)):
            message = (
                f"{_listed(lost)} became {_listed(names)} in {_called(place, [old], heirs)} "
                f"and in its ratchet test `{edited[0].name}` together"
            )
            yield Unanswered(
                rules.RENAMED, place, lost, message, f"keep the old name beside the new; {remedy}"
            )
        elif edited:
            message = f"{said}, and the same change edits or drops its ratchet test `{edited[0].name}`"
            yield Unanswered(
                rules.SHRANK, place, lost, message, f"{remedy}, or edit that test in an earlier change"
            )
        elif adrift:
            message = f"{said}, while the ratchet test `{adrift[0].name}` still lists {_listed(lost)}"
            yield Unanswered(rules.SHRANK, place, lost, message, f"{remedy}, and edit that test")
        elif not any(self._today(*it) for it in ratchets):
            message = f"{said}, and no earlier ratchet test says which members must stay"
            later = "first list the members that must stay in a test marked `totality: ratchet — why`, in a separate change"
            yield Unanswered(rules.SHRANK, place, lost, message, f"{remedy}; or {later}")

    def _today(self, test: Test, listed: HandList) -> list[HandList]:
        """The same list in the same ratchet, whose file may have moved."""
        return [
            now
            for it, now in _ratchets(self.tests)
            if (it.name == test.name or it.path == test.path) and set(now.members) == set(listed.members)
        ]

    def _renamed_to(self, test: Test, old: Registry, kept: set[str]) -> list[str]:
        lists = (now for it, now in _ratchets(self.tests) if it.name == test.name)
        return sorted(kept.intersection(it for now in lists for it in now.members).difference(old.members))


def _ratchets(tests: Sequence[Test]) -> Iterator[_Ratchet]:
    return ((test, listed) for test in tests if test.is_ratchet for listed in test.lists)


def _is_of(listed: HandList, registries: Sequence[Registry]) -> bool:
    return listed.registry is not None and any(listed.registry.key == it.key for it in registries)


def _growth(new: Registry, olds: Sequence[Registry]) -> Iterator[Unanswered]:
    had = {it for old in olds for it in old.members}
    if gained := [it for it in new.members if it not in had]:
        message = f"{_called(new, olds)} gained {_listed(gained)}, and no `invariant:` test loops over it"
        remedy = f"write a test that loops over `{new.name}` itself, with a comment `invariant: what holds`; or put {_OVERRIDE}"
        yield Unanswered(rules.GREW, new, gained, message, remedy)


def _swap(old: Registry, new: Registry) -> Iterator[Unanswered]:
    if pairs := reassigned(old, new):
        moves = some([f"`{taker}` has the value that `{owner}` had" for taker, owner in pairs], 2)
        remedy = f"give each member its old value back; if nothing depends on them, put {_OVERRIDE}"
        yield Unanswered(
            rules.SWAPPED, new, [it for it, _ in pairs], f"in {_called(new, [old])}, {moves}", remedy
        )


def _called(new: Registry, olds: Sequence[Registry], heirs: Sequence[Registry] = ()) -> str:
    if len(heirs) > 1:
        return f"`{olds[0].name}` (split into {_listed([it.name for it in heirs])})"
    was = [
        f"`{it.name}`" + (f" in {it.path}" if it.path != new.path else "") for it in olds if it.key != new.key
    ]
    return f"`{new.name}` (was {some(was)})" if was else f"`{new.name}`"


def _listed(members: Sequence[str]) -> str:
    return some([f"`{it}`" for it in members], 5)
