"""`--review`: a person settles what no repair can."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from gates.checks.cite import guesses, rules
from gates.checks.cite.listing import split_lines
from gates.checks.cite.run import Run
from gates.checks.cite.witness import Witness
from gates.evidence.citations import Citation, Place
from gates.outcome import Evidence, Finding, Verdict
from gates.wording import count


class Choice(Enum):
    ACCEPT = auto()
    SKIP = auto()
    QUIT = auto()


@dataclass(frozen=True)
class Question:
    number: int
    total: int
    finding: Finding
    evidence: Evidence
    hints: Sequence[Place]
    # The place that typed lines mean, or what is wrong with them.
    parse: Callable[[str], Place | str]


Ask = Callable[[Question], Place | Choice]


@dataclass
class Tally:
    asked: int
    rewritten: int = 0
    accepted: int = 0
    notes: list[str] = field(default_factory=list)


def review(run: Run, ask: Ask) -> Tally:
    """Asks about each finding, then writes the answers. Those given before an interruption are kept."""
    open_findings = [
        finding
        for finding in run.outcome.findings
        if isinstance(finding._source, Citation)
        and finding._source.lines
        and finding.rule not in (rules.UNNAMED.id, rules.UNRECORDED.id)
        and not (finding.fixable and finding.rule == rules.MOVED.id)
        and not (finding.rule == rules.EDITED.id and finding._source.now)
    ]
    tally, repo, witness = Tally(len(open_findings)), run.workspace.repo, Witness(run.inspection.survey)
    if run.outcome.verdict is Verdict.SKIPPED:
        tally.notes.append(f"not reviewed: {run.outcome.reason}")
    orders: list[tuple[Citation, Place | None]] = []
    accepted: list[Citation] = []
    try:
        for number, finding in enumerate(open_findings, 1):
            citation: Citation = finding._source
            hints, evidence = _hints(citation), witness.evidence_for_review(citation)
            answer = ask(Question(number, tally.asked, finding, evidence, hints, _parser(run, citation)))
            if answer is Choice.QUIT:
                break
            if answer is Choice.ACCEPT or (
                isinstance(answer, tuple) and guesses.is_as_written(citation, answer)
            ):
                accepted.append(citation)
            elif isinstance(answer, tuple):
                orders.append((citation, None if answer == citation.now and not citation.reason else answer))
    finally:
        edits = run.edits
        edits.rewrite(orders, repo)
        unrecordable = edits.accept(accepted, repo)
        edits.apply(run.workspace)
    repaired = edits.repaired
    tally.rewritten, tally.accepted = len(repaired), len(edits.accepted)
    for citation in (*unrecordable, *(citation for citation, _ in orders if citation.index not in repaired)):
        default = (
            "it points at no line of today"
            if citation in unrecordable
            else "that place cannot be written here"
        )
        tally.notes.append(
            f"{citation.path}:{citation.span[0]} was left alone: {edits.refusals.get(citation.path, default)}"
        )
    return tally


def _hints(citation: Citation) -> list[Place]:
    if citation.now:
        return [citation.now]
    guess = citation.guess
    # Among several places that fit, a weak guess should not be one key away.
    places = [guess.place] if guess and (guess.is_confident or len(citation.hints) < 2) else citation.hints
    return [place for place in places if not guesses.is_as_written(citation, place)]


def _parser(run: Run, citation: Citation) -> Callable[[str], Place | str]:
    def parse(typed: str) -> Place | str:
        is_bare = typed[:1].isdigit() and ":" not in typed
        path, lines = split_lines(f"{citation.home or citation.written}:{typed}" if is_bare else typed)
        if lines is None:
            return "type a line such as 12, a range such as 12-15, or a path from the root with either"
        is_tracked = run.inspection.survey.engine.is_tracked(path)
        source = (
            run.workspace.repo.ask(lambda engine: engine.source(path))
            if is_tracked and ".." not in path
            else None
        )
        if source is None:
            return f"{path} is not a tracked text file; type a path from the root, and a line"
        if not 0 < lines[0] <= lines[1] <= source.line_count:
            return f"that is not within {path}, which has {count(source.line_count, 'line')}"
        return path, *lines

    return parse
