"""One run of `gates cite`: check, repair if asked, and settle the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gates.checks import debt, policy
from gates.checks.cite import canary, conflicts, guesses, rules
from gates.checks.cite.edits import Edits
from gates.checks.cite.inspection import Inspection, inspect
from gates.checks.cite.listing import entry
from gates.checks.gate import Scope
from gates.evidence.citations import Citation, Place, records
from gates.outcome import Finding, Outcome
from gates.wording import count, spell
from gates.workspace import Workspace
from gates.workspace.repo import INDEX

MAX_REPAIRS_SHOWN = 10


@dataclass(frozen=True)
class Options:
    scope: Scope
    base: str | None = None
    # A name and a text to check in place of the files.
    message: tuple[str, bytes] | None = None
    fix: bool = False
    resized: bool = False
    # Also write resized ranges and confident guesses.
    unsafe_fixes: bool = False
    # Plan the repairs, and write nothing.
    preview: bool = False
    list_citations: bool = False
    strict: bool = False


class Run:
    def __init__(self, workspace: Workspace, options: Options) -> None:
        canary.in_memory(workspace)
        self.workspace, self.options = workspace, options
        self.settlements = (
            conflicts.settle(workspace, options.scope, base=options.base, preview=options.preview)
            if options.fix or options.preview
            else []
        )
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

        options, repo = self.options, self.workspace.repo
        proved = (
            [rules.MOVED.id, rules.RESIZED.id]
            if options.resized or options.unsafe_fixes
            else [rules.MOVED.id]
        )
        orders: list[tuple[Citation, Place | None]] = [(citation, None) for citation in sources(*proved)]
        accepted = sources(rules.UNRECORDED.id)
        for citation, place in self._guesses(findings) if options.unsafe_fixes else ():
            if guesses.is_as_written(citation, place):
                accepted.append(citation)
            else:
                orders.append((citation, place))
        # Debt keeps its numbers, but a path that leads nowhere would leave its reader with nothing.
        ordered = {citation.index for citation, _ in orders}
        debts = (finding._source for finding in debt.known(self.outcome, self.workspace, options.scope))
        renames = {source.index for source in debts if isinstance(source, Citation)} - ordered
        self.edits.rewrite(orders, repo, renames=sorted(renames))
        self.edits.accept(accepted, repo)
        self.edits.dropped = sources(rules.UNUSED_RECORD.id)

    def _guesses(self, findings: Sequence[Finding]) -> Iterator[tuple[Citation, Place]]:
        for finding in findings:
            if finding.rule in rules.GUESSABLE and (place := guesses.writable(finding._source)):
                yield finding._source, place

    def _after_repair(self, outcome: Outcome) -> Outcome:
        edits, census = self.edits, self.inspection.census
        repaired = edits.repaired
        written, settled = list(_what_was_written(edits)), list(conflicts.describe(self.settlements))
        outcome = replace(
            outcome,
            notes=[*settled, *written, *outcome.notes],
            details={**outcome.details, "fixed": len(repaired)},
            _opening=[*settled, *written[:1], *_each_repair(edits), *written[1:]]
            or ["nothing was repaired"][: len(outcome.findings)],
        )
        if self.options.scope.view == INDEX:
            # The index is what was judged, and it is as wrong as before.
            for finding in outcome.findings:
                if isinstance(finding._source, Citation) and finding._source.index in repaired:
                    finding.help = "it is repaired in the working tree; `git add` that file"
            staging = ["the repairs are not staged yet; `git add` them"] if repaired or edits.accepted else []
            return replace(outcome, notes=[*outcome.notes, *staging])
        spans = {index: span for rewrite in edits.rewrites for index, span in rewrite.spans.items()}
        remaining = []
        for finding in outcome.findings:
            index = finding._source.index if isinstance(finding._source, Citation) else None
            is_mended = {
                **dict.fromkeys(rules.GUESSABLE, index in repaired or index in edits.accepted),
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
        for citation in (self.inspection.survey.citations[index] for index in (*repaired, *edits.accepted)):
            if citation.lines:
                census.statuses[citation.status] -= 1
                census.statuses["fresh"] += 1
        return replace(outcome, findings=remaining, details={**outcome.details, **census.details()})


def _each_repair(edits: Edits) -> Iterator[str]:
    """Guesses come first, since they are the ones to reread."""
    repairs = [
        (edits.survey.citations[index], rewrite.spans[index])
        for rewrite in edits.rewrites
        for index in rewrite.repaired
    ]
    repairs.sort(key=lambda repair: not repair[0].guess)
    for citation, span in repairs[:MAX_REPAIRS_SHOWN]:
        place = citation.now or guesses.writable(citation)
        assert place
        new = spell(*place) if citation.lines else place[0]
        yield f"  {citation.path}:{span.line}: `{citation.label}` is now {new}{' (a guess)' if citation.guess else ''}"
    if len(repairs) > MAX_REPAIRS_SHOWN:
        yield f"  and {len(repairs) - MAX_REPAIRS_SHOWN:,} more, which `git diff` shows"


def _what_was_written(edits: Edits) -> Iterator[str]:
    if edits.repaired:
        guessed = sum(edits.survey.citations[index].guess is not None for index in edits.repaired)
        files = sum(bool(rewrite.repaired) for rewrite in edits.rewrites)
        done = f"repaired {count(len(edits.repaired), 'citation')} in {count(files, 'file')}"
        yield f"{done}, {guessed:,} of them by a guess; reread those sentences" if guessed else done
    if renamed := sum(len(rewrite.renamed) for rewrite in edits.rewrites):
        yield f"gave {count(renamed, 'citation')} in the baseline the new path of the cited file"
    if edits.accepted:
        yield f"recorded {count(len(edits.accepted), 'citation')}; commit {records.PATH}"
    if edits.dropped:
        yield f"removed {count(len(edits.dropped), 'unused record')}; commit {records.PATH}"
