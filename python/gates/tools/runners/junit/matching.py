"""What each runner must offer so that its JUnit reports can be set against the source."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from gates.tools.runners.adapter import EXECUTED, Case, Listing
from gates.tools.runners.junit.report import Entry, Report


class Match(NamedTuple):
    entry: Entry
    # The test that it is, or several if the report does not tell them apart. Empty if the source has no trace of it.
    cases: Sequence[Case]
    # It may be none of them.
    is_a_guess: bool = False

    @property
    def is_doubtful(self) -> bool:
        """Whether it leaves open that a test ran."""
        return self.entry.result in EXECUTED and (self.is_a_guess or len(self.cases) > 1)


class Matcher(Protocol):
    """It is made from a `Suite`, reads only the source, and starts nothing."""

    def match(self, report: Report) -> Iterable[Match]: ...

    def list_tests(self, reported: Collection[Case]) -> Listing:
        """The tests of the source, and those `reported`."""


def tracked_as(file: str, paths: Collection[str]) -> str | None:
    """The path of a file that a report names as another machine had it."""
    parts = file.replace("\\", "/").split("/")
    return next((path for at in range(len(parts)) if (path := "/".join(parts[at:])) in paths), None)
