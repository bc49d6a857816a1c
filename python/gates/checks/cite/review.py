"""`--review` and `--accept`: a person settles what no repair can."""

from collections.abc import Sequence

from gates._core import Citation, Place, Reference
from gates.api import GatesError
from gates.checks.cite import definitions, rules
from gates.checks.cite.edits import Edits
from gates.checks.cite.excerpts import Excerpts
from gates.checks.cite.inspection import Inspection, inspect
from gates.checks.cite.options import Cite
from gates.checks.cite.places import CitingPlace, fault_of_place, is_as_written, spelled, split_lines
from gates.outcome import Finding, Reply, Verdict
from gates.workspace.citations import records
from gates.workspace.repo import Repo

_ACCEPT, _SKIP, _QUIT = "accept", "skip", "quit"
_ANSWERS = {"a": _ACCEPT, _ACCEPT: _ACCEPT, "": _SKIP, "s": _SKIP, _SKIP: _SKIP, "q": _QUIT, _QUIT: _QUIT}


def accept(context: Cite) -> list[str]:
    """Records that all of the citations at `FILE:LINE[:COLUMN]` are right as they stand, or none."""
    places = [CitingPlace.parse(context.repo, typed, "--accept") for typed in context.options.accept or ()]
    inspection = inspect(context, sorted({place.path for place in places}))
    findings = context.outcome.findings
    edited = [it.source for it in findings if it.rule == rules.DEFINITION_EDITED.id]
    flagged = [it.source for it in findings if isinstance(it.source, Citation)] + edited
    cited: list[Citation | Reference] = [
        *inspection.citations,
        *(source for source in edited if isinstance(source, Reference)),
    ]
    picked, edits = [_choose(cited, flagged, place) for place in places], Edits(inspection.survey)
    chosen = [it for it in picked if isinstance(it, Citation) and it not in edited]
    for citation in edits.accept(chosen, context.repo):
        raise GatesError(
            f"{citation.path}:{citation.line}: `{citation.label}` does not point at lines of one "
            "tracked text file, so there is nothing to record; correct it, or exempt it with a `gates: ignore` comment"
        )
    edits.apply(context.workspace)
    lines = [f"accepted `{it.label}` at {it.path}:{it.line}; commit {records.PATH}" for it in chosen]
    everything = definitions.edited([*inspection.survey.citations, *inspection.survey.references])
    if reread := [(it, record) for it, record in everything if it in picked and it in edited]:
        definitions.accept(context.repo, [record for _, record in reread])
    return lines + [
        f"accepted `{record.name}` at {it.path}:{it.span[0]}; commit {definitions.PATH}"
        for it, record in reread
    ]


def _choose(
    cited: Sequence[Citation | Reference], flagged: Sequence[object], place: CitingPlace
) -> Citation | Reference:
    there = place.among(cited)
    candidates = [it for it in there if it in flagged] or there
    if len(candidates) > 1:
        columns = ", ".join(
            f"{it.path}:{it.span[0]}:{it.span[1]} for `{it.label if isinstance(it, Citation) else it.text}`"
            for it in candidates
        )
        raise GatesError(
            f"{place.path}:{place.line} holds several citations; accept one at a time, by its column: {columns}"
        )
    return candidates[0]


def review(context: Cite, inspection: Inspection) -> None:
    """Asks about each finding, then writes the answers. Those given before an interruption are kept."""
    findings = list(filter(needs_a_person, context.outcome.findings))
    edits, excerpts = Edits(inspection.survey), Excerpts(inspection.survey)
    orders: list[tuple[Citation, Place | None]] = []
    accepted: list[Citation] = []
    try:
        for number, finding in enumerate(findings, 1):
            citation: Citation = finding.source
            context.console.show(
                f"[{number}/{len(findings)}]", finding, excerpts.evidence_for_review(citation)
            )
            answer = _ask(context, inspection, citation)
            if answer == _QUIT:
                break
            if answer == _ACCEPT or (isinstance(answer, Place) and is_as_written(citation, answer)):
                accepted.append(citation)
            elif isinstance(answer, Place):
                orders.append((citation, None if answer == citation.now and not citation.reason else answer))
    finally:
        edits.rewrite(orders, context.repo)
        unrecordable = edits.accept(accepted, context.repo)
        edits.apply(context.workspace)
    repaired = edits.repaired
    lines = [f"not reviewed: {context.outcome.reason}"] if context.outcome.verdict is Verdict.SKIPPED else []
    for citation in (*unrecordable, *(citation for citation, _ in orders if citation.index not in repaired)):
        why = (
            "the lines that it cites do not exist"
            if citation in unrecordable
            else "the new place cannot be written in this form of citation; edit it by hand"
        )
        lines.append(
            f"{citation.path}:{citation.line} was left alone: {edits.refusals.get(citation.path, why)}"
        )
    left = len(findings) - len(repaired) - len(edits.accepted)
    tally = f"{len(repaired):,} rewritten, {len(edits.accepted):,} accepted, {left:,} left"
    tally += f"; commit {records.PATH}" if edits.accepted else ""
    context.outcome.display.reply = Reply([*lines, tally if findings else "nothing to review"])


def needs_a_person(finding: Finding) -> bool:
    return (
        isinstance(finding.source, Citation)
        and bool(finding.source.lines)
        and finding.rule not in (rules.UNNAMED.id, rules.UNRECORDED.id)
        and not (finding.fixable and rules.by_status(finding) == rules.MOVED.id)
        and not (finding.rule == rules.EDITED.id and finding.source.now)
    )


def _ask(context: Cite, inspection: Inspection, citation: Citation) -> Place | str:
    """A place, or one of the `_ANSWERS`."""
    hints, complaint = _hints(citation), None
    offers = [f"take the [h]int {spelled(hints[0])}"] if len(hints) == 1 else []
    prompt = ", ".join([*offers, "type a line or range", "[a]ccept as it stands", "[s]kip", "[q]uit"])
    while (typed := context.console.ask(prompt, complaint)) is not None:
        if typed.lower() in _ANSWERS:
            return _ANSWERS[typed.lower()]
        if offers and typed.lower() in ("h", "hint"):
            return hints[0]
        if isinstance(answer := _typed_place(context.repo, inspection, citation, typed), Place):
            return answer
        complaint = answer
    return _QUIT


def _hints(citation: Citation) -> list[Place]:
    if citation.now:
        return [citation.now]
    guess = citation.guess
    # Among several places that fit, a weak guess should not be one key away.
    places = [guess.place] if guess and (guess.is_confident or len(citation.hints) < 2) else citation.hints
    return [place for place in places if not is_as_written(citation, place)]


def _typed_place(repo: Repo, inspection: Inspection, citation: Citation, typed: str) -> Place | str:
    """Or what is wrong with it."""
    is_bare = typed[:1].isdigit() and ":" not in typed
    path, lines = split_lines(f"{citation.home or citation.written}:{typed}" if is_bare else typed)
    if lines is None:
        return (
            "type a line such as 12, a range such as 12-15, or a path from the repository's root with either"
        )
    place = Place(path, *lines)
    return fault_of_place(repo, inspection.survey, place) or place
