"""The entries in scope, each beside its test and its mutants, and the tags that have no entry."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

from gates.api import Context
from gates.checks.pins import allowances
from gates.checks.pins.allowances import Allowance
from gates.checks.pins.mutation.mutants import Mutant
from gates.checks.pins.sources import TAG, NoSubjectError, Sources, is_tagged
from gates.languages.tests import TestFunction, marked
from gates.tools.runners.pytest.source import configs_above
from gates.wording import clipped
from gates.workspace import pin_list
from gates.workspace.pin_list import Entry, Named
from gates.workspace.scope import Selection

_MAX_SHOWN = 40


class Challenge(NamedTuple):
    """A mutant, and one pin that meets it."""

    pin: Named
    subject: Named
    mutant: Mutant

    @property
    def id(self) -> str:
        return sha256(f"{self.pin} {self.subject} {self.mutant.key}".encode()).hexdigest()[:8]

    @property
    def change(self) -> str:
        before, after = (" ".join(it.split()) for it in (self.mutant.before, self.mutant.after))
        before, after = (clipped(it, _MAX_SHOWN) for it in (before, after))
        return f"`{before}` -> `{after}`" if after else f"`{before}` removed"


@dataclass
class Pin:
    entry: Entry
    test: TestFunction | None
    # The line of the test that has the control's text today.
    control: int | None = None
    challenges: dict[Named, list[Challenge]] = field(default_factory=dict)
    # Why each of the other subjects was not found.
    unknown: dict[Named, str] = field(default_factory=dict)

    def all_challenges(self) -> list[Challenge]:
        return [it for group in self.challenges.values() for it in group]


class Census:
    def __init__(self, context: Context[Any, Any], *, is_whole: bool = False) -> None:
        """With `is_whole`, of the whole repository whatever the scope is."""
        repo, view = context.repo, context.scope.view
        self.sources = Sources(context)
        # All of them, in scope or not.
        self.entries = pin_list.parse(repo.read(view, pin_list.PATH))
        self.allowances = allowances.parse(repo.read(view, allowances.PATH))
        self.pins = [self.pin_of(it) for it in self.entries if is_whole or _is_asked(context.selection, it)]
        self._has_every_pin = len(self.pins) == len(self.entries)
        self.unlisted: list[tuple[Named, TestFunction]] = []
        self.stray_tags: list[tuple[str, int]] = []
        listed = {entry.test for entry in self.entries}
        searched = context.selection.included(sorted(self.sources.paths)) if is_whole else context.sources()
        for path in filter(self.sources.may_hold_a_tag, searched):
            tests, prose = self.sources.file(path)
            tagged = [(Named(path, it.name), it) for it in tests if is_tagged(it)]
            self.unlisted += [(name, test) for name, test in tagged if name not in listed]
            # The test of a tag may be in a part of the file that does not parse.
            if path not in context.unparsed:
                owned = {line for test in tests for line, _ in test.marked(TAG)}
                self.stray_tags += [(path, line) for line, _ in marked(prose, TAG) if line not in owned]

    def pin_of(self, entry: Entry) -> Pin:
        path, name = entry.test
        namesakes = [it for it in self.sources.file(path).tests if it.name == name]
        found = [Pin(entry, it, self.control_in(path, it, entry)) for it in namesakes]
        pin = max(
            found, key=lambda it: (bool(it.test and is_tagged(it.test)), bool(it.control)), default=None
        ) or Pin(entry, None)
        for subject in entry.subjects:
            try:
                if (mutants := self.sources.mutants(subject)) is not None:
                    pin.challenges[subject] = [Challenge(entry.test, subject, it) for it in mutants]
            except NoSubjectError as error:
                pin.unknown[subject] = str(error)
        return pin

    def pins_sharing_a_subject(self) -> list[Pin]:
        """Those in scope, and the others that have a subject in common with one of them."""
        subjects = {subject for pin in self.pins for subject in pin.entry.subjects}
        in_scope = {pin.entry.test: pin for pin in self.pins}
        sharing = (
            it for it in self.entries if it.test not in in_scope and subjects.intersection(it.subjects)
        )
        return [*self.pins, *map(self.pin_of, sharing)]

    def control_in(self, path: str, test: TestFunction, entry: Entry) -> int | None:
        controls = self.sources.controls(path, test)
        return next((line for line, digest in controls.items() if digest == entry.digest), None)

    def allowing(self, challenge: Challenge) -> list[Allowance]:
        wanted = (challenge.subject.name, challenge.mutant.key)
        return [it for it in self.allowances_of(challenge.pin) if (it.subject, it.key) == wanted]

    def allowances_of(self, pin: Named) -> Iterator[Allowance]:
        """`gates cite --fix` follows a renamed file in the list alone, so a path that is gone is no obstacle."""
        for it in self.allowances:
            if it.pin == pin or (it.pin.name == pin.name and it.pin.path not in self.sources.paths):
                yield it

    def idle_allowances(self) -> list[Allowance]:
        """Those whose pin or mutant is gone. A pin that could not be read in full keeps its own."""
        accounted = {it for pin in self.pins for it in self.allowances_of(pin.entry.test)}
        kept: set[Allowance] = set()
        for pin in self.pins:
            if len(pin.challenges) < len(pin.entry.subjects):
                kept.update(self.allowances_of(pin.entry.test))
            kept.update(it for challenge in pin.all_challenges() for it in self.allowing(challenge))
        return [it for it in self.allowances if it not in kept and (self._has_every_pin or it in accounted)]


def _is_asked(selection: Selection, entry: Entry) -> bool:
    paths = [named.path for named in (entry.test, *entry.subjects)]
    return selection.is_named(*paths) and selection.is_affected(*paths, *configs_above(entry.test.path))
