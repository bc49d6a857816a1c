"""`--why`: when a citation was written, and each commit that moved or changed what it cites."""

from collections.abc import Iterator, Sequence
from functools import partial

from gates._core import Chapter, Citation, Reference
from gates.checks.cite import census, references
from gates.checks.cite.describe import dated
from gates.checks.cite.inspection import inspect
from gates.checks.cite.options import Cite
from gates.checks.cite.places import CitingPlace, spelled
from gates.outcome import Finding
from gates.workspace.citations import Survey

_TURNS = {
    "written": "wrote the citation as {}",
    "renumbered": "changed the citation to {}",
    "cited": "the cited text was then at {}",
    "moved": "moved the cited text to {}",
    "edited": "edited the cited text, and left it at {}",
    "guessed": "changed the code around the cited text too much to follow it for certain; it may have gone to {}",
    "deleted": "deleted the cited text",
    "became": "moved or renamed what it refers to, which became {}",
    "removed": "removed or changed what it refers to",
}
_WITHOUT_A_FINDING = {
    "fresh": "it still points at the same thing as when it was written",
    "archived": "it is about the past, so it is not compared with today's code",
}


def why(context: Cite) -> list[str]:
    repo = context.repo
    place = CitingPlace.parse(repo, context.options.why or "", "--why")
    inspection = inspect(context, [place.path])
    survey, lines = inspection.survey, []
    cited: list[Citation | Reference] = [*survey.citations, *survey.references]
    for it in sorted(place.among(cited), key=lambda it: it.span):
        if isinstance(it, Citation):
            name, (story,) = f"`{it.label}`", repo.ask(partial(_story, survey, it.index))
        else:
            name, story = references.label(it), survey.engine.story_of_reference(it.index)
        findings = [finding for finding in context.outcome.findings if finding.source is it]
        lines += [f"{it.path}:{it.span[0]}:{it.span[1]}: {name}", *_history(story), *_today(it, findings), ""]
    return lines[:-1]


def _story(survey: Survey, index: int, _: object) -> list[list[Chapter]]:
    return survey.engine.stories([index])


def _history(story: Sequence[Chapter]) -> Iterator[str]:
    previous, shown_text = None, None
    for chapter in story:
        heading = (
            f"{dated(chapter.commit)} {chapter.subject}".rstrip()
            if chapter.commit.id
            else "your files as they are now"
        )
        if heading != previous:
            yield f"  {heading}"
        previous, place, quote = heading, chapter.place, chapter.quote
        is_unplaced = chapter.turn == "written" and not place
        yield "    " + (
            "wrote the sentence"
            if is_unplaced
            else _TURNS[chapter.turn].format(spelled(place) if place else chapter.became)
        )
        text = [line.strip() for _, line in quote]
        if quote and text != shown_text:
            yield from (f"      {number:>{len(str(quote[-1][0]))}} | {line}" for number, line in quote)
            shown_text = text


def _today(citation: Citation | Reference, findings: Sequence[Finding]) -> Iterator[str]:
    yield f"  status today: {citation.status}"
    if citation.status == "unchecked":
        yield f"    it is counted as {census.counted(citation.reason or '', 1)}"
    elif citation.status in _WITHOUT_A_FINDING:
        yield f"    {_WITHOUT_A_FINDING[citation.status]}"
    for finding in findings:
        yield from (f"    {finding.message}", f"    help: {finding.help}")
