"""`--fix` and `--diff`: plans the repairs, writes or shows them, and brings the report in step."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

from gates._core import Citation, Place, Reference, Repair, Rewrite, Settlement
from gates.api import Rule
from gates.checks.cite import references, rules
from gates.checks.cite.census import has_writable_guess
from gates.checks.cite.edits import Edits
from gates.checks.cite.inspection import Inspection, base_commit, citing_files
from gates.checks.cite.options import Cite
from gates.checks.cite.places import is_as_written, spelled, writable_guess
from gates.errors import GatesError
from gates.outcome import Finding, Span
from gates.wording import count, some
from gates.workspace import merging, pin_list, store
from gates.workspace.citations import records, settlements
from gates.workspace.repo import INDEX, WORKING_TREE, Repo

MAX_REPAIRS_SHOWN = 10


def fix(context: Cite, inspection: Inspection) -> None:
    edits = _plan(context, inspection)
    edits.apply(context.workspace)
    outcome, repaired, mended = context.outcome, edits.repaired, edits.mended
    written, settled = list(_what_was_written(edits)), list(_describe_settlements(inspection.settlements))
    opening = [*settled, *written[:1], *_each_repair(edits), *written[1:]]
    outcome.display.opening = opening or (["nothing was repaired"] if outcome.findings else [])
    outcome.notes[:0] = [*settled, *written]
    outcome.details["fixed"] = len(repaired) + len(mended)
    if context.scope.view == INDEX:
        # The index is what was judged, and it is as wrong as before.
        for finding in outcome.findings:
            if _index(finding, Citation) in repaired or _index(finding, Reference) in mended:
                finding.help = "it is repaired in the working tree; `git add` that file"
        if repaired or mended or edits.accepted:
            context.note("the repairs are not staged yet; `git add` them")
    else:
        outcome.findings = list(_remaining(outcome.findings, edits))
        for citation in (inspection.survey.citations[index] for index in (*repaired, *edits.accepted)):
            if citation.lines:
                inspection.census.statuses[citation.status] -= 1
                inspection.census.statuses["fresh"] += 1
        named = sum(
            bool(repair.name and edits.survey.citations[repair.citation].lines) for repair in _repairs(edits)
        )
        inspection.census.count_as_names(named)
        kinds = Counter(edits.survey.references[index].kind for index in mended)
        inspection.census.held += kinds
        inspection.census.broken -= kinds
    inspection.census.describe(outcome)
    context.note(*_refusals(edits))


def preview(context: Cite, inspection: Inspection) -> None:
    from gates.checks.cite.edits import unified

    edits = _plan(context, inspection)
    # A file whose conflicts are settled is repaired after that.
    changes: list[Settlement | Rewrite] = [*inspection.settlements, *edits.rewrites]
    before, after = {it.path: it.before for it in reversed(changes)}, {it.path: it.after for it in changes}
    patch = b"".join(unified(path, before[path], after[path]) for path in sorted(before))
    context.outcome.display.patch, context.outcome.details["diff"] = (
        patch,
        patch.decode(errors="surrogateescape"),
    )
    context.note(*_refusals(edits))


def _plan(context: Cite, inspection: Inspection) -> Edits:
    options, findings = context.options, context.outcome.findings

    def sources(*wanted: Rule) -> list[Any]:
        ids = {rule.id for rule in wanted}
        return [finding.source for finding in findings if finding.fixable and rules.by_status(finding) in ids]

    proved = [rules.MOVED, rules.RESIZED] if options.resized or options.unsafe_fixes else [rules.MOVED]
    orders: list[tuple[Citation, Place | None]] = [(citation, None) for citation in sources(*proved)]
    accepted = sources(rules.UNRECORDED)
    guessed = [it.source for it in findings if options.unsafe_fixes and has_writable_guess(it)]
    to_mend = [it.source for it in findings if it.fixable] + guessed
    names = [citation.index for citation in guessed if isinstance(citation, Citation) and not citation.lines]
    for citation in guessed:
        if isinstance(citation, Citation) and citation.lines and (place := writable_guess(citation)):
            if is_as_written(citation, place):
                accepted.append(citation)
            else:
                orders.append((citation, place))
    if options.to_names:
        numbered = [
            citation.index
            for citation in inspection.citations
            if citation.lines and citation.path != pin_list.PATH
        ]
        names += compress(
            numbered, context.repo.ask(lambda _: inspection.survey.engine.can_be_names(numbered))
        )
    named = set(names)
    orders = [(citation, place) for citation, place in orders if citation.index not in named]
    accepted = [citation for citation in accepted if citation.index not in named]
    # A citation in the baseline keeps its numbers, but a path that leads nowhere would leave its reader with nothing.
    known = {finding.source.index for finding in context.in_baseline if isinstance(finding.source, Citation)}
    renames = sorted(known - named - {citation.index for citation, _ in orders})
    edits = Edits(inspection.survey, dropped=sources(rules.UNUSED_RECORD))
    mendable = [source.index for source in to_mend if isinstance(source, Reference)]
    edits.rewrite(orders, context.repo, renames=renames, names=names, references=mendable)
    edits.accept(accepted, context.repo)
    return edits


def _index(finding: Finding, kind: type[Citation | Reference]) -> int | None:
    return finding.source.index if isinstance(finding.source, kind) else None


def _repairs(edits: Edits) -> Iterator[Repair]:
    return (repair for rewrite in edits.rewrites for repair in rewrite.repairs)


def _remaining(findings: Sequence[Finding], edits: Edits) -> Iterator[Finding]:
    """Those that were not mended, at the places where their citations and references stand now."""
    repaired, mended, (spans, spans_of_references) = edits.repaired, edits.mended, _spans(edits)
    named = {repair.citation for repair in _repairs(edits) if repair.name}
    for finding in findings:
        citation, reference = _index(finding, Citation), _index(finding, Reference)
        is_mended = {
            **dict.fromkeys(rules.GUESSABLE, citation in repaired or citation in edits.accepted),
            **dict.fromkeys(
                (rule.id for rule in rules.OF_FAULT.values()), reference in mended or citation in named
            ),
            rules.MOVED.id: citation in repaired,
            rules.RESIZED.id: citation in repaired,
            rules.EDITED.id: citation in named,
            rules.UNNAMED.id: citation in named,
            rules.UNRECORDED.id: citation in edits.accepted or citation in named,
            rules.UNUSED_RECORD.id: finding.fixable,
        }
        if not is_mended.get(rules.by_status(finding)):
            if finding.fixable and finding.path in edits.refusals:
                finding.fixable, finding.help = False, f"not repaired: {edits.refusals[finding.path]}"
            if span := spans.get(citation) or spans_of_references.get(reference):
                finding.line, finding.column, finding.end_line, finding.end_column = span
            yield finding


def _spans(edits: Edits) -> tuple[dict[int | None, Span], dict[int | None, Span]]:
    """By index: those of the citations, and those of the references."""
    return (
        {index: Span(*span) for rewrite in edits.rewrites for index, span in rewrite.spans},
        {index: Span(*span) for rewrite in edits.rewrites for index, span in rewrite.spans_of_references},
    )


def _refusals(edits: Edits) -> Iterator[str]:
    return (f"{path} was left alone: {why}" for path, why in edits.refusals.items())


def _is_a_guess(edits: Edits, repair: Repair) -> bool:
    """Numbers become a name by what they meant, whatever was guessed of their lines."""
    citation = edits.survey.citations[repair.citation]
    return citation.guess is not None and not (repair.name and citation.lines)


def _each_repair(edits: Edits) -> Iterator[str]:
    """Guesses come first, since they are the ones to reread."""
    (spans, spans_of_references), done = _spans(edits), []
    for repair in _repairs(edits):
        citation, place = edits.survey.citations[repair.citation], repair.place
        new = (
            f"{place.path}::{repair.name}"
            if repair.name
            else spelled(place)
            if citation.lines
            else place.path
        )
        done.append(
            (
                _is_a_guess(edits, repair),
                f"{citation.path}:{spans[citation.index].line}: changed `{citation.label}` to point at {new}",
            )
        )
    for reference in (edits.survey.references[index] for index in sorted(edits.mended)):
        place_in_page = f"{reference.path}:{spans_of_references[reference.index].line}"
        done.append((reference.status != "moved", f"{place_in_page}: {references.as_mended(reference)}"))
    done.sort(key=lambda repair: not repair[0])
    yield from (
        f"  {line}{' (likely, but not proved)' if is_a_guess else ''}"
        for is_a_guess, line in done[:MAX_REPAIRS_SHOWN]
    )
    if len(done) > MAX_REPAIRS_SHOWN:
        yield f"  and {len(done) - MAX_REPAIRS_SHOWN:,} more, which `git diff` shows"


def _what_was_written(edits: Edits) -> Iterator[str]:
    if edits.repaired or edits.mended:
        guessed = sum(_is_a_guess(edits, repair) for repair in _repairs(edits))
        guessed += sum(edits.survey.references[index].status != "moved" for index in edits.mended)
        files = sum(bool(rewrite.repairs or rewrite.mended) for rewrite in edits.rewrites)
        total = count(len(edits.repaired) + len(edits.mended), "reference" if edits.mended else "citation")
        done = f"repaired {total} in {count(files, 'file')}"
        yield (
            f"{done}, with {count(guessed, 'likely fix', 'likely fixes')}; check the diff"
            if guessed
            else done
        )
    if renamed := sum(len(rewrite.renamed) for rewrite in edits.rewrites):
        yield f"updated the path of {count(renamed, 'citation')} in the baseline, because the cited file was renamed"
    if edits.accepted:
        yield f"recorded {count(len(edits.accepted), 'citation')}; commit {records.PATH}"
    if edits.dropped:
        yield f"removed {count(len(edits.dropped), 'unused record')}; commit {records.PATH}"


def settle_conflicts(context: Cite) -> list[Settlement]:
    """Nothing is staged. Under `--diff` nothing is written either, but the rest of the run reads the result."""
    repo, scope, preview = context.repo, context.scope, context.options.diff
    unmerged = repo.ask(lambda engine: engine.unmerged_paths()) if scope.view == WORKING_TREE else []
    if not unmerged:
        return []
    # The records come first, since they are read to judge each side of a page.
    stored = list(
        _keep_both_sides(
            repo, [path for path in (records.PATH, store.BASELINE, store.DEFINITIONS) if path in unmerged]
        )
    )
    _apply(repo, stored, preview=preview)
    pages = settlements(context.workspace, citing_files(context, scope.paths), base_commit(context))
    _apply(repo, pages, preview=preview)
    return [*pages, *stored]


def _keep_both_sides(repo: Repo, paths: Sequence[str]) -> Iterator[Settlement]:
    for path in paths:
        before = repo.read(WORKING_TREE, path) or b""
        after, settled = merging.keep_both_sides(before)
        if settled:
            yield Settlement(path, before, after, settled)


def _apply(repo: Repo, planned: Sequence[Settlement], *, preview: bool) -> None:
    if preview:
        for settlement in planned:
            repo.overlay(settlement.path, settlement.after)
    elif planned:
        with store.locked(repo.state):
            for it in planned:
                if not repo.replace_if_unchanged(it.path, it.before, it.after):
                    raise GatesError(
                        f"{it.path} changed while its conflicts were being settled; run this again"
                    )


def _describe_settlements(done: Sequence[Settlement]) -> Iterator[str]:
    whole, partial = (
        [file for file in done if file.is_partial == is_partial] for is_partial in (False, True)
    )
    if whole:
        yield f"{_settled(whole)}; `git add` {'it' if len(whole) == 1 else 'them'}, and go on"
    if partial:
        yield f"{_settled(partial)}; other conflicts remain there, so resolve those and run `gates cite --fix` again"


def _settled(files: Sequence[Settlement]) -> str:
    conflicts = count(sum(file.settled for file in files), "merge conflict")
    return f"settled {conflicts} in {some([file.path for file in files])}"
