"""`.gates/baseline`: findings that are known, and do not fail."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

from gates.outcome import Debt, Finding
from gates.workspace import store
from gates.workspace.repo import Repo

PATH = ".gates/baseline"
FORMAT = store.Format("gates-baseline", 2, "restore it from git, or delete it and run `gates baseline`")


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
    # The version of gates that wrote it.
    gates: str
    # Only in format 1: HEAD when debt was last added.
    commit: str | None = None

    @classmethod
    def read(cls, repo: Repo, view: str) -> Self | None:
        data = repo.read(view, PATH)
        if data is None:
            return None
        header, lines = FORMAT.parse(data, PATH)
        entries: dict[tuple[Debt, object], Entry] = {}
        for number, line in lines:
            fields = [line.get(key) for key in ("rule", "path", "subject")]
            occurrence = line.get("occurrence", 1)
            if not all(isinstance(value, str) for value in fields) or type(occurrence) is not int:
                raise FORMAT.damaged(PATH, number)
            debt = Debt(*map(str, fields))
            # A merge can double a line. Format 1 could not tell that from two equal findings, and counted both.
            entries.setdefault(
                (debt, number if header["version"] == 1 else occurrence), Entry(debt, line.get("reason"))
            )
        commit = header.get("commit")
        return cls(
            list(entries.values()), str(header.get("gates")), commit if isinstance(commit, str) else None
        )

    def render(self) -> bytes:
        lines, seen = [], Counter[Debt]()
        for debt, reason in sorted(self.entries, key=lambda entry: entry.reason or ""):
            seen[debt] += 1
            line: dict[str, object] = {"path": debt.path, "subject": debt.subject, "rule": debt.family}
            if seen[debt] > 1:
                line["occurrence"] = seen[debt]
            if reason:
                line["reason"] = reason
            lines.append(line)
        return FORMAT.render(lines, gates=self.gates)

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
