"""`--accept`: "I read it; it is right as it stands"."""

import re
from collections.abc import Sequence

from gates.checks.cite.run import Options, Run
from gates.checks.gate import Scope
from gates.errors import GatesError
from gates.evidence.citations import Citation
from gates.workspace import Workspace


def accept(workspace: Workspace, typed: Sequence[str], *, base: str | None) -> list[Citation]:
    """Records all of the citations at `FILE:LINE[:COLUMN]`, or none."""
    places = [_parse(workspace, text) for text in typed]
    run = Run(workspace, Options(Scope(paths=sorted({path for path, _, _ in places})), base=base))
    flagged = {it._source.index for it in run.outcome.findings if isinstance(it._source, Citation)}
    chosen = [_choose(run.inspection.citations, flagged, *place) for place in places]
    for citation in run.edits.accept(chosen, workspace.repo):
        raise GatesError(
            f"{citation.path}:{citation.span[0]}: `{citation.label}` does not point at lines of one "
            "tracked text file, so there is nothing to record; correct it, or exempt it with an inline ignore"
        )
    run.edits.apply(workspace)
    return chosen


def _parse(workspace: Workspace, text: str) -> tuple[str, int, int | None]:
    found = re.fullmatch(r"(.+?):([0-9]{1,9})(?::([0-9]{1,9}))?", text, re.DOTALL)
    if not found:
        raise GatesError(
            f"--accept takes the place of the citation as FILE:LINE or FILE:LINE:COLUMN, not `{text}`"
        )
    return workspace.repo.relative_or_rooted(found[1]), int(found[2]), int(found[3]) if found[3] else None


def _choose(
    citations: Sequence[Citation], flagged: set[int], path: str, line: int, column: int | None
) -> Citation:
    def is_there(citation: Citation) -> bool:
        first, start, last, end = citation.span
        return first <= line <= last if column is None else (first, start) <= (line, column) < (last, end)

    there = [citation for citation in citations if citation.path == path and is_there(citation)]
    candidates = [citation for citation in there if citation.index in flagged] or there
    if not candidates:
        place = f"{path}:{line}" + (f":{column}" if column else "")
        raise GatesError(
            f"{place} holds no citation; give the citing file and line, as the report prints them"
        )
    if len(candidates) > 1:
        columns = ", ".join(f"{path}:{it.span[0]}:{it.span[1]} for `{it.label}`" for it in candidates)
        raise GatesError(
            f"{path}:{line} holds several citations; accept one at a time, by its column: {columns}"
        )
    return candidates[0]
