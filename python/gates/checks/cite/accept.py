"""`--accept`: "I read it; it is right as it stands"."""

from collections.abc import Sequence

from gates.checks.cite.places import CitingPlace
from gates.checks.cite.run import Options, Run
from gates.checks.gate import Scope
from gates.errors import GatesError
from gates.evidence.citations import Citation
from gates.workspace import Workspace


def accept(workspace: Workspace, typed: Sequence[str], *, base: str | None) -> list[Citation]:
    """Records all of the citations at `FILE:LINE[:COLUMN]`, or none."""
    places = [CitingPlace.parse(workspace.repo, text, "--accept") for text in typed]
    run = Run(workspace, Options(Scope(paths=sorted({place.path for place in places})), base=base))
    flagged = {it._source.index for it in run.outcome.findings if isinstance(it._source, Citation)}
    chosen = [_choose(run.inspection.citations, flagged, place) for place in places]
    for citation in run.edits.accept(chosen, workspace.repo):
        raise GatesError(
            f"{citation.path}:{citation.span[0]}: `{citation.label}` does not point at lines of one "
            "tracked text file, so there is nothing to record; correct it, or exempt it with an inline ignore"
        )
    run.edits.apply(workspace)
    return chosen


def _choose(citations: Sequence[Citation], flagged: set[int], place: CitingPlace) -> Citation:
    there = place.among(citations)
    candidates = [citation for citation in there if citation.index in flagged] or there
    if len(candidates) > 1:
        path = place.path
        columns = ", ".join(f"{path}:{it.span[0]}:{it.span[1]} for `{it.label}`" for it in candidates)
        raise GatesError(
            f"{path}:{place.line} holds several citations; accept one at a time, by its column: {columns}"
        )
    return candidates[0]
