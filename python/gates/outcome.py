"""What a run of a gate comes to, and every report renders: a verdict, counts and findings."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    NOT_APPLICABLE = "not_applicable"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    OFF = "off"


class Rule(NamedTuple):
    """One kind of finding. `gates explain` prints the summary and the manual."""

    # `GATE/NAME`.
    id: str
    severity: Severity
    summary: str
    manual: str
    # The name that the baseline uses for several rules, if one fault can turn from one of them into another.
    family: str = ""


class Span(NamedTuple):
    """Lines and code points count from 1, and the end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int


class Identity(NamedTuple):
    """What tells a finding from others, in terms that survive a line shift. The baseline stores it."""

    # The rule, or its family.
    family: str
    path: str
    subject: str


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


@dataclass(slots=True)
class Finding:
    """The fields up to `fixable`, and `fingerprint`, are those of the JSON report. The others may change."""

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
    identity: Identity = field(repr=False)
    # Which of several findings with one identity this is.
    occurrence: int = field(default=0, repr=False)
    # What it has in common with itself in earlier commits, if its identity can change between them.
    origin: Hashable = field(default=None, repr=False, compare=False)
    # The gate's own handle on what it found.
    source: Any = field(default=None, repr=False, compare=False)
    # What the text report shows with it, if not its own line.
    evidence: Evidence | None = field(default=None, repr=False, compare=False)
    # The other files that it follows from. If given, the pipeline decides whether it is within the scope.
    depends_on: Collection[str] | None = field(default=None, repr=False, compare=False)
    # What was measured, if the fault is that something is too large. The baseline does not let it grow.
    size: int | None = field(default=None, repr=False, compare=False)

    @property
    def fingerprint(self) -> str:
        # Few runs need it, and start-up matters in a hook.
        from hashlib import sha256

        text = "\0".join((*self.identity, str(self.occurrence)))
        return sha256(text.encode(errors="surrogateescape")).hexdigest()[:20]


class Group(NamedTuple):
    """Findings that the text report shows as one, by a heading and a few examples."""

    heading: str
    findings: Sequence[Finding]
    # What to call each of them.
    names: Sequence[str]


class Reply(NamedTuple):
    """What a command prints if it was asked a question, and not for a verdict."""

    lines: Sequence[str]
    # For stderr.
    aside: str | None = None


@dataclass(slots=True)
class Display:
    """What a gate shows beyond the fields of the JSON report."""

    # Lines before the findings. A note that repeats one of them is left out.
    opening: list[str] = field(default_factory=list)
    # Lines after the verdict, and then those that depend on which findings remain.
    summary: list[str] = field(default_factory=list)
    next_steps: Callable[[Sequence[Finding]], list[str]] = lambda _: []
    # The summary says what went unchecked, so the report need not count it again.
    explains_unchecked: bool = False
    # Lines that go before the report, unless `--concise` is given and `is_concise` is not.
    listing: Iterable[str] = ()
    # The findings take a line each, even without `--concise`.
    is_concise: bool = False
    # These are called only by the formats that need them, with all findings at once.
    groups: Callable[[Sequence[Finding]], list[Group]] = lambda _: []
    evidence: Callable[[Sequence[Finding]], list[Evidence]] = lambda some: [Evidence(None, [])] * len(some)
    replacements: Callable[[Sequence[Finding]], list[list[tuple[Span, str]]]] = lambda some: [[]] * len(some)
    # The gate's own fields of each finding: those for SARIF and JSON, and the larger ones for JSON alone.
    details: Callable[[Sequence[Finding]], list[Mapping[str, Any]]] = lambda some: [{}] * len(some)
    further_details: Callable[[Sequence[Finding]], list[Mapping[str, Any]]] = lambda some: [{}] * len(some)
    # In text, either of these takes the place of the report.
    patch: bytes | None = None
    reply: Reply | None = None
    # It takes the place of the verdict's own.
    exit_code: int | None = None


@dataclass(slots=True)
class Outcome:
    """All fields but `display` are those of the JSON report, where `details` are the gate's own."""

    gate: str
    verdict: Verdict = Verdict.NOT_APPLICABLE
    reason: str | None = None
    examined: int = 0
    unchecked: dict[str, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    exempted: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    display: Display = field(default_factory=Display, repr=False, compare=False)
