"""A mutant that lived, as a finding and as a diff."""

from collections.abc import Sequence
from dataclasses import dataclass

from gates.checks.pins import rules
from gates.checks.pins.census import Challenge
from gates.checks.pins.sources import Sources
from gates.outcome import Debt, Evidence, Excerpt, Finding, Span, Witness

_Lines = list[tuple[int, str]]


def survivor(challenge: Challenge) -> Finding:
    pin, subject, mutant = challenge
    finding = Finding._about(
        rules.SURVIVOR,
        Debt(rules.SURVIVOR.id, subject.path, f"{pin} {subject.name} {mutant.key}"),
        f"`{pin}` still passes with {challenge.change}",
        f'assert what this breaks; if it is equivalent, run `gates pins --accept {challenge.id} --reason "…"`',
        (mutant.line, mutant.column, len(mutant.before.partition("\n")[0])),
    )
    finding._source = challenge
    return finding


def listed(findings: Sequence[Finding], sources: Sources) -> list[dict[str, str]]:
    return [
        {"id": it.id, "pin": str(it.pin), "subject": str(it.subject), "diff": _patch(it, sources)}
        for it in (finding._source for finding in findings)
        if isinstance(it, Challenge)
    ]


@dataclass(frozen=True)
class SurvivorWitness:
    others: Witness
    sources: Sources

    def evidence(self, findings: Sequence[Finding]) -> list[Evidence]:
        return [
            self._diff(finding._source) if isinstance(finding._source, Challenge) else plain
            for finding, plain in zip(findings, self.others.evidence(findings), strict=True)
        ]

    def replacements(self, findings: Sequence[Finding]) -> list[list[tuple[Span, str]]]:
        return self.others.replacements(findings)

    def _diff(self, challenge: Challenge) -> Evidence:
        sides = zip("-+", ("the subject", "the mutant"), _hunk(challenge, self.sources), strict=True)
        return Evidence(
            None,
            [
                Excerpt("", caption, [(number, f"{sign} {text}") for number, text in lines])
                for sign, caption, lines in sides
                if lines
            ],
        )


def _hunk(challenge: Challenge, sources: Sources) -> tuple[_Lines, _Lines]:
    """The lines that differ, before and after."""
    old, new = sources.text(challenge.subject.path).split("\n"), challenge.mutant.text.split("\n")
    same = _in_common(old, new)
    old, new = old[same:], new[same:]
    tail = _in_common(old[::-1], new[::-1])
    return list(enumerate(old[: len(old) - tail], same + 1)), list(
        enumerate(new[: len(new) - tail], same + 1)
    )


def _in_common(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = list(zip(old, new, strict=False))
    return next((at for at, (before, after) in enumerate(pairs) if before != after), len(pairs))


def _patch(challenge: Challenge, sources: Sources) -> str:
    from difflib import unified_diff

    path = challenge.subject.path
    old, new = (it.removesuffix("\n").split("\n") for it in (sources.text(path), challenge.mutant.text))
    return "".join(f"{line}\n" for line in unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm=""))
