"""Committed counts that a reviewer sees change: of spawns, of exempt commits, and of tests.

A count may be tightened freely. Loosening it takes a reason, which is stored beside it.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from gates.errors import GatesError
from gates.wording import some
from gates.workspace import store
from gates.workspace.repo import Repo

# What is counted: a value for each of the file's `fields`.
Subject = tuple[str, ...]


class Count(NamedTuple):
    number: int = 0
    # Why it was last loosened.
    reason: str | None = None
    # Where it stands in its file.
    line: int = 1


class CountFile(NamedTuple):
    path: str
    format: store.Format
    fields: tuple[str, ...]
    # The counts are of faults, and so may not grow. Otherwise they may not shrink.
    is_ceiling: bool

    def read(self, repo: Repo, view: str) -> dict[Subject, Count]:
        return self.parse(self.format.entries(repo.read(view, self.path), self.path))

    def parse(self, entries: Iterable[tuple[int, Mapping[str, Any]]]) -> dict[Subject, Count]:
        counts: dict[Subject, Count] = {}
        for line, entry in entries:
            subject, number = tuple(entry.get(key, "") for key in self.fields), entry.get("count")
            if not all(isinstance(it, str) and it for it in subject) or type(number) is not int or number < 0:
                raise self.format.damaged(self.path, line)
            reason = entry.get("reason")
            if self.is_ceiling and not (isinstance(reason, str) and reason.strip()):
                raise GatesError(
                    f'{self.path}:{line}: the count of {subject[-1]} has no "reason"; say why it may stay'
                )
            # Where a merge kept the lines of both sides, the higher count holds until a recount disputes it.
            if number >= counts.get(subject, Count()).number:
                counts[subject] = Count(number, reason, line)
        return counts

    def updated(
        self, recorded: Mapping[Subject, Count], now: Mapping[Subject, int], reason: str | None
    ) -> dict[Subject, Count]:
        """`recorded`, with the numbers of `now`. Raises GatesError if that loosens one without a reason."""
        counts, loosened = dict(recorded), []
        for subject, number in sorted(now.items()):
            old = recorded.get(subject, Count())
            if number > old.number if self.is_ceiling else number < old.number:
                loosened.append(f"{subject[-1]} from {old.number:,} to {number:,}")
                # A count that has fallen to 0 stays until the next time, so that the diff shows the reason.
                counts[subject] = Count(number, reason)
            elif not number:
                counts.pop(subject, None)
            elif number != old.number:
                counts[subject] = Count(number, old.reason if self.is_ceiling else None)
        if loosened and reason is None:
            verb = "raise" if self.is_ceiling else "lower"
            raise GatesError(
                f'--accept would {verb} {some(loosened)} in {self.path}; say why with --reason "…"'
            )
        return counts

    def write(
        self, repo: Repo, counts: Mapping[Subject, Count], other_entries: Iterable[Mapping[str, Any]] = ()
    ) -> None:
        entries = (
            {**dict(zip(self.fields, subject, strict=True)), "count": count.number}
            | ({"reason": count.reason} if count.reason else {})
            for subject, count in counts.items()
        )
        repo.write(self.path, self.format.render([*entries, *other_entries]))
