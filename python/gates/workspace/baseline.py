"""`.gates/baseline`: findings that are known, and do not fail."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

from gates.outcome import Debt, Finding
from gates.workspace import store
from gates.workspace.repo import Repo

PATH = ".gates/baseline"
FORMAT = store.Format("gates-baseline", 1, "restore it from git, or delete it and run `gates baseline`")


class Entry(NamedTuple):
    debt: Debt
    # Why it was added, if the baseline had to grow for it.
    reason: str | None = None


def _portable(debt: Debt) -> Debt:
    """The same in an ASCII locale, where a name arrives with its bytes escaped."""
    with suppress(UnicodeError):
        return Debt(*(it.encode(errors="surrogateescape").decode() for it in debt))
    return debt


class Match(NamedTuple):
    known: list[tuple[Finding, Entry]]
    new: list[Finding]
    unmatched: list[Entry]


@dataclass(frozen=True)
class Baseline:
    entries: Sequence[Entry]
    # HEAD and the version of gates when debt was last added.
    commit: str | None
    gates: str

    @classmethod
    def read(cls, repo: Repo, view: str) -> Self | None:
        data = repo.read(view, PATH)
        if data is None:
            return None
        header, lines = FORMAT.parse(data, PATH)
        entries = []
        for number, line in lines:
            fields = [line.get(key) for key in ("rule", "path", "subject")]
            if not all(isinstance(value, str) for value in fields):
                raise FORMAT.damaged(PATH, number)
            entries.append(Entry(Debt(*map(str, fields)), line.get("reason")))
        commit = header.get("commit")
        return cls(entries, commit if isinstance(commit, str) else None, str(header.get("gates")))

    def render(self) -> bytes:
        lines = (
            {"path": debt.path, "subject": debt.subject, "rule": debt.family}
            | ({"reason": reason} if reason else {})
            for debt, reason in self.entries
        )
        return FORMAT.render(lines, gates=self.gates, commit=self.commit)

    def match(self, findings: Sequence[Finding], exists: Callable[[str], bool]) -> Match:
        """Each entry excuses one finding. The debt of a file that is gone may follow it to its new name."""
        spare: defaultdict[Debt, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            spare[_portable(entry.debt)].append(entry)
        known, others = [], []
        for finding in findings:
            if entries := spare.get(_portable(finding._debt)):
                known.append((finding, entries.pop()))
            else:
                others.append(finding)
        homeless: defaultdict[Debt, list[Entry]] = defaultdict(list)
        for debt in [debt for debt, entries in spare.items() if entries and others and not exists(debt.path)]:
            homeless[debt._replace(path="")] += spare.pop(debt)
        new = []
        for finding in others:
            if homeless and (entries := homeless.get(_portable(finding._debt)._replace(path=""))):
                known.append((finding, entries.pop()))
            else:
                new.append(finding)
        return Match(
            known, new, [entry for group in (spare, homeless) for it in group.values() for entry in it]
        )
