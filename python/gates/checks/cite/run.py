"""One run of `gates cite`: check, repair if asked, and settle the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gates.checks import debt, policy
from gates.checks.cite import canary, rules
from gates.checks.cite.edits import Edits
from gates.checks.cite.inspection import Inspection, inspect
from gates.checks.cite.listing import entry
from gates.checks.gate import Scope
from gates.evidence.citations import Citation, records
from gates.outcome import Finding, Outcome
from gates.wording import count
from gates.workspace import Workspace
from gates.workspace.repo import INDEX


@dataclass(frozen=True)
class Options:
    scope: Scope
    base: str | None = None
    # A name and a text to check in place of the files.
    message: tuple[str, bytes] | None = None
    fix: bool = False
    resized: bool = False
    # Plan the repairs, and write nothing.
    preview: bool = False
    list_citations: bool = False
    strict: bool = False


class Run:
    def __init__(self, workspace: Workspace, options: Options) -> None:
        canary.in_memory(workspace)
        self.workspace, self.options = workspace, options
        self.inspection: Inspection = inspect(
            workspace, options.scope, base=options.base, message=options.message
        )
        # The findings before any repair, and before the baseline hides some.
        self.outcome = policy.narrow(self.inspection.outcome, self._inspect, workspace, options.scope)
        self.edits = Edits(self.inspection.survey)

    def _inspect(self, workspace: Workspace, scope: Scope) -> Outcome:
        return inspect(workspace, scope, base=self.options.base).outcome

    def finish(self) -> Outcome:
        options = self.options
        outcome = self.outcome
        if options.list_citations:
            listed = [entry(citation) for citation in self.inspection.citations if citation.lines]
            names = [entry(citation) for citation in self.inspection.citations if not citation.lines]
            outcome = replace(outcome, details={**outcome.details, "citations": listed, "symbols": names})
        if options.fix or options.preview:
            self._plan(outcome.findings)
            if not options.preview:
                self.edits.apply(self.workspace)
                outcome = self._after_repair(outcome)
            refusals = [f"{path} was left alone: {why}" for path, why in self.edits.refusals.items()]
            outcome = replace(outcome, notes=[*outcome.notes, *refusals])
        if not options.message:
            outcome = debt.apply(outcome, self._inspect, self.workspace, options.scope)
        return policy.settle(outcome, self.workspace, strict=options.strict)

    def _plan(self, findings: Sequence[Finding]) -> None:
        def sources(*wanted: str) -> list[Any]:
            return [finding._source for finding in findings if finding.fixable and finding.rule in wanted]

        moves = sources(rules.MOVED.id, *[rules.RESIZED.id] * self.options.resized)
        self.edits.rewrite([(citation, None) for citation in moves], self.workspace.repo)
        self.edits.accept(sources(rules.UNRECORDED.id), self.workspace.repo)
        self.edits.dropped = sources(rules.UNUSED_RECORD.id)

    def _after_repair(self, outcome: Outcome) -> Outcome:
        edits, census = self.edits, self.inspection.census
        repaired = edits.repaired
        notes = [*_what_was_written(edits), *outcome.notes]
        details = {**outcome.details, "fixed": len(repaired)}
        if self.options.scope.view == INDEX:
            # The index is what was judged, and it is as wrong as before.
            staging = ["the repairs are not staged yet; `git add` them"] if repaired or edits.accepted else []
            return replace(outcome, notes=[*notes, *staging], details=details)
        spans = {index: span for rewrite in edits.rewrites for index, span in rewrite.spans.items()}
        remaining = []
        for finding in outcome.findings:
            index = finding._source.index if isinstance(finding._source, Citation) else None
            is_mended = {
                rules.MOVED.id: index in repaired,
                rules.RESIZED.id: index in repaired,
                rules.UNRECORDED.id: index in edits.accepted,
                rules.UNUSED_RECORD.id: finding.fixable,
            }
            if not is_mended.get(finding.rule):
                if finding.fixable and finding.path in edits.refusals:
                    finding.fixable, finding.help = False, f"not repaired: {edits.refusals[finding.path]}"
                if index in spans:
                    finding.line, finding.column, finding.end_line, finding.end_column = spans[index]
                remaining.append(finding)
        for citation in (self.inspection.survey.citations[index] for index in repaired):
            if citation.lines:
                census.statuses.update({citation.status: -1, "fresh": 1})
        return replace(outcome, findings=remaining, notes=notes, details=details | census.details())


def _what_was_written(edits: Edits) -> Iterator[str]:
    if edits.rewrites:
        yield f"repaired {count(len(edits.repaired), 'citation')} in {count(len(edits.rewrites), 'file')}"
    if edits.accepted:
        yield f"recorded {count(len(edits.accepted), 'citation')}; commit {records.PATH}"
    if edits.dropped:
        yield f"removed {count(len(edits.dropped), 'unused record')}; commit {records.PATH}"
