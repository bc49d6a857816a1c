"""What every gate returns, and every report renders."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from hashlib import sha256
from typing import Any, NamedTuple, Protocol, Self


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    NOT_APPLICABLE = "not_applicable"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    OFF = "off"


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    severity: Severity
    summary: str
    manual: str
    # Rules of one family report the same debt as it turns from one into another.
    family: str = ""


class Span(NamedTuple):
    """Lines and code points count from 1, and the end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int


class Debt(NamedTuple):
    """What a finding is about, in terms that survive a line shift."""

    family: str
    path: str
    subject: str


@dataclass(slots=True)
class Finding:
    rule: str
    severity: Severity
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    message: str
    help: str
    fixable: bool
    _debt: Debt = field(repr=False)
    # Which of several findings with one debt this is.
    _occurrence: int = field(default=0, repr=False)
    # The same in every commit, if the gate knows better than the debt does.
    _identity: Hashable = field(default=None, repr=False, compare=False)
    # The gate's own handle on what it found.
    _source: Any = field(default=None, repr=False, compare=False)
    # The gate's own fields, for JSON and SARIF.
    _details: Mapping[str, Any] | None = field(default=None, repr=False, compare=False)

    @classmethod
    def _about(
        cls, rule: Rule, debt: Debt, message: str, remedy: str, at: tuple[int, int, int] = (1, 1, 0)
    ) -> Self:
        """A finding at a line and column of the debt's file, so many characters wide."""
        line, column, width = at
        return cls(
            rule.id,
            rule.severity,
            debt.path,
            line,
            column,
            line,
            column + width,
            message,
            remedy,
            False,
            debt,
        )

    @property
    def fingerprint(self) -> str:
        text = "\0".join((*self._debt, str(self._occurrence)))
        return sha256(text.encode(errors="surrogateescape")).hexdigest()[:20]


class Excerpt(NamedTuple):
    """Lines of a file that explain a finding."""

    # Stands for the caption where a report has room for one line only.
    tag: str
    caption: str
    lines: Sequence[tuple[int, str]]
    # The first and last of the lines that are meant. The others only show their surroundings.
    focus: tuple[int, int] | None = None
    # When the file was like that, if not today.
    when: str = ""


class Evidence(NamedTuple):
    source_line: str | None
    excerpts: Sequence[Excerpt]
    # If given, these lines are shown in full, and the source line is one of them.
    sentence: Sequence[tuple[int, str]] = ()


class Witness(Protocol):
    """Gives what only some reports need, for many findings at once."""

    def evidence(self, findings: Sequence[Finding]) -> list[Evidence]: ...

    def replacements(self, findings: Sequence[Finding]) -> list[list[tuple[Span, str]]]: ...


@dataclass(frozen=True, slots=True)
class Outcome:
    gate: str
    verdict: Verdict
    reason: str | None
    examined: int
    unchecked: Mapping[str, int]
    findings: Sequence[Finding]
    exempted: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    # The gate's closing lines for a reader, given the findings that remain.
    _summary: Callable[["Outcome"], list[str]] = field(default=lambda _: [], repr=False, compare=False)
    # What the run wrote. The text report says this first, and leaves out a note that repeats it.
    _opening: Sequence[str] = field(default=(), repr=False, compare=False)
    _witness: Witness | None = field(default=None, repr=False, compare=False)
    # The findings that `--since` left out. They still use up their entries in the baseline.
    _older: Sequence[Finding] = field(default=(), repr=False, compare=False)
    # Tells the debts that this run could not look at, and that must not pass for paid.
    _is_unseen: Callable[[Debt], bool] = field(default=lambda _: False, repr=False, compare=False)
