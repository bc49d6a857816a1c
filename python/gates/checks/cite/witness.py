"""The old and new text behind findings, fetched only when a report shows it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gates.checks.cite import rules
from gates.evidence.citations import Citation, Survey
from gates.outcome import Evidence, Excerpt, Finding, Span

Quote = Sequence[tuple[int, str]]


@dataclass(frozen=True)
class Witness:
    survey: Survey

    def evidence(self, findings: Sequence[Finding]) -> list[Evidence]:
        engine = self.survey.engine
        cited = [finding._source.index for finding in findings if isinstance(finding._source, Citation)]
        quotes = dict(zip(cited, engine.quotes(cited), strict=True))
        lines = engine.citing_lines([(finding.path, finding.line) for finding in findings])
        return [
            Evidence(
                line,
                list(self._excerpts(it, *quotes[it.index]))
                if isinstance(it := finding._source, Citation)
                else [],
            )
            for finding, line in zip(findings, lines, strict=True)
        ]

    def replacements(self, findings: Sequence[Finding]) -> list[list[tuple[Span, str]]]:
        # A range that was resized needs a reader's consent, so it is not offered as a fix.
        moved = [finding for finding in findings if finding.rule == rules.MOVED.id and finding.fixable]
        edits = dict(
            zip(
                map(id, moved),
                self.survey.engine.replacements([it._source.index for it in moved]),
                strict=True,
            )
        )
        return [[(Span(*span), text) for span, text in edits.get(id(finding), ())] for finding in findings]

    def _excerpts(self, citation: Citation, then: Quote, today: Quote, hinted: Quote) -> Iterator[Excerpt]:
        if then:
            yield Excerpt("was", f"{self._birth(citation)}, {citation.target} had", then)
        if today and [text for _, text in today] != [text for _, text in then]:
            yield Excerpt("now", "those lines now have", today)
        if hinted and hinted != today:
            yield Excerpt("hint", "perhaps it is", hinted)

    def _birth(self, citation: Citation) -> str:
        if citation.record is not None and not citation.record_agrees:
            return "when it was recorded"
        if not citation.born:
            return "when it was written, uncommitted"
        commit, seconds = citation.born
        date = time.strftime("%Y-%m-%d", time.gmtime(min(max(seconds, 0), 2**33)))
        return f"{'at the base' if citation.rebased else 'when it was written in'} {commit[:8]} ({date})"
