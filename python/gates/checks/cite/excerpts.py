"""The old and new text behind findings, fetched only when a report shows it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gates._core import Citation, Quotes, Reference
from gates.checks.cite import references, rules
from gates.checks.cite.describe import dated
from gates.checks.cite.places import is_as_written, line_words, lines_of, spelled
from gates.outcome import Evidence, Excerpt, Finding, Span
from gates.wording import spell
from gates.workspace.citations import Survey

# The lines that `--review` shows above and below each place.
REVIEW_MARGIN = 3


@dataclass(frozen=True)
class Excerpts:
    survey: Survey

    def evidence(self, findings: Sequence[Finding]) -> list[Evidence]:
        engine = self.survey.engine
        cited = [finding.source.index for finding in findings if isinstance(finding.source, Citation)]
        quotes = dict(zip(cited, engine.quotes(cited, 0), strict=True))
        lines = engine.citing_lines([(finding.path, finding.line) for finding in findings])

        def excerpts(source: object) -> list[Excerpt]:
            if isinstance(source, Citation):
                return list(_excerpts(source, quotes[source.index]))
            return references.excerpts(source) if isinstance(source, Reference) else []

        return [Evidence(line, excerpts(it.source)) for it, line in zip(findings, lines, strict=True)]

    def of_citation(self, citation: Citation) -> list[Excerpt]:
        (quotes,) = self.survey.engine.quotes([citation.index], 0)
        return list(_excerpts(citation, quotes))

    def evidence_for_review(self, citation: Citation) -> Evidence:
        """With the whole sentence, and the code around the old place and the new one."""
        engine = self.survey.engine
        (quotes,), (sentence,) = (
            engine.quotes([citation.index], REVIEW_MARGIN),
            engine.sentences([(citation.path, citation.line)]),
        )
        return Evidence(dict(sentence).get(citation.line), list(_excerpts(citation, quotes)), sentence)

    def replacements(self, findings: Sequence[Finding]) -> list[list[tuple[Span, str]]]:
        # A range that was resized needs a reader's consent, so it is not offered as a fix.
        moved = [
            finding for finding in findings if rules.by_status(finding) == rules.MOVED.id and finding.fixable
        ]
        edits = dict(
            zip(
                map(id, moved),
                self.survey.engine.replacements([it.source.index for it in moved]),
                strict=True,
            )
        )
        for finding in findings:
            if finding.fixable and isinstance(finding.source, Reference):
                edits[id(finding)] = self.survey.engine.replacements_of_reference(finding.source.index)
        return [[(Span(*span), text) for span, text in edits.get(id(finding), ())] for finding in findings]


def _excerpts(citation: Citation, quotes: Quotes) -> Iterator[Excerpt]:
    then, written, guess = citation.lines_then, citation.lines, citation.guess
    if not (then and written):
        return
    if quotes.then:
        caption = f"{spell(citation.target or citation.written, *then)} had"
        yield Excerpt(f"{line_words(*then)} had", caption, quotes.then, then, _birth(citation))
    place = citation.now or (guess.place if guess else None)
    file = (citation.target if citation.left_its_file else citation.home) or citation.written
    now_has = "now has" if written[0] == written[1] else "now have"
    tag, today = f"{line_words(*written)} {now_has}", f"{line_words(*written)} of {file} {now_has}"
    if place and is_as_written(citation, place) and quotes.destination:
        yield Excerpt(tag, today, quotes.destination, written)
        return
    cited_text = [text for number, text in quotes.then if then[0] <= number <= then[1]]
    if quotes.at_its_numbers and [text for _, text in quotes.at_its_numbers] != cited_text:
        yield Excerpt(tag, today, quotes.at_its_numbers)
    if place and quotes.destination:
        lead = "moved to" if not guess else "probably at" if guess.is_confident else "perhaps at"
        brief = line_words(*lines_of(place)) if place.path == citation.target else spelled(place)
        caption = f"it {'is' if guess else 'has'} {lead} {spelled(place)}"
        yield Excerpt(f"{lead} {brief}", caption, quotes.destination, lines_of(place))


def _birth(citation: Citation) -> str:
    born, first = citation.born, citation.first_written
    if citation.is_by_record:
        last = "when it was recorded"
    elif born and citation.rebased:
        last = f"at the base commit {dated(born)}"
    else:
        verb = "renumbered" if citation.was_renumbered else "written"
        last = f"when it was {verb} in {dated(born)}" if born else f"when it was {verb} (not committed yet)"
    if first and citation.was_renumbered:
        return f"the sentence was written in {dated(first)}; {last}"
    return last
