"""Has the engine survey the repository, and reports what it found."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from gates._core import Citation, Figure, Reference, Settlement, with_status
from gates.api import GatesError, Rule, Severity
from gates.checks.cite import describe, details, references, rules
from gates.checks.cite.census import Census
from gates.checks.cite.describe import FIX
from gates.checks.cite.excerpts import Excerpts
from gates.checks.cite.options import Cite
from gates.outcome import Finding
from gates.tools.commit_message import read_message
from gates.wording import count, spell
from gates.workspace import pin_list, store
from gates.workspace.citations import CitingFiles, References, Survey, records, survey
from gates.workspace.repo import INDEX, WORKING_TREE, Repo

if TYPE_CHECKING:
    from gates.tools.commands import Runners

_CHANGELOG_NAMES = (
    "CHANGELOG",
    "Changelog",
    "ChangeLog",
    "changelog",
    "CHANGES",
    "HISTORY",
    "NEWS",
    "RELEASE_NOTES",
)
CHANGELOGS = (
    *(name + ending for name in _CHANGELOG_NAMES for ending in (".md", ".rst", ".txt", ".adoc")),
    *("CHANGELOG", "ChangeLog", "CHANGES", "NEWS", "CHANGELOG-*.md", "changelog.d", ".changeset"),
)
_IGNORE_FAULTS = {
    "no-reason": ("this `gates: ignore` comment gives no reason", "write the reason after it"),
    "no-end": ("this `ignore-start` is never closed", "close it with an `ignore-end`"),
    "no-start": ("this `ignore-end` closes nothing", "remove it, or open the block with an `ignore-start`"),
    "unknown-directive": (
        "gates does not know this kind of `gates: ignore` comment",
        "write ignore, ignore-start, ignore-end or ignore-file",
    ),
}
_DIRECTIVE_WIDTH = len("gates: ignore")


class Inspection(NamedTuple):
    survey: Survey
    # Those within the scope.
    citations: Sequence[Citation]
    references: Sequence[Reference]
    census: Census
    # The merge conflicts that were settled first.
    settlements: Sequence[Settlement] = ()


def inspect(context: Cite, paths: Sequence[str]) -> Inspection:
    """`paths` are the citing files and folders; none means all."""
    view, is_affected = context.scope.view, context.selection.is_affected
    message = read_message(context.options.message) if context.options.message else None
    base = None if message else base_commit(context)
    files, wanted = citing_files(context, paths), None if message else _references_wanted(context)
    options = context.options
    found = survey(
        context.workspace,
        files,
        view=view,
        base=base,
        message=message,
        references=wanted,
        focus=None if message else _focus(context),
        wants_stories=bool(options.why or options.to_names),
    )
    citations, unnumbered, figures = found.citations, found.references, found.engine.figures()
    if context.selection.staged is not None and not message:
        citations = [it for it in citations if is_affected(it.path, it.home, it.target)]
        unnumbered = [it for it in unnumbered if is_affected(*references.files_of(it))]
        figures = [figure for figure in figures if is_affected(figure.path, *figure.documents)]
    context.judges_the_tree = not message
    for finding in _findings(context, citations):
        context.add(finding)
    for reference in unnumbered:
        if reference.fault:
            context.add(references.broken(reference))
    if wanted and (wanted.wants_edits or context.repo.read(view, store.DEFINITIONS) is not None):
        _report_edited_definitions(context, found)
    _report_figures(context, figures)
    _report_idle_exemptions(context, found)
    for it in () if message else found.engine.drifted_submodules():
        said = f"the submodule {it.path} is checked out at {it.checked_out[:8]}, but the repository records {it.recorded[:8]}"
        help = "run `git submodule update`, or `git add` the submodule to record the bump"
        context.report(rules.SUBMODULE_DRIFT, ".gitmodules", 1, said, help, subject=it.path)
    if base:
        anchored, revision = (
            sum(citation.rebased for citation in citations),
            context.options.base or context.settings.base,
        )
        context.note(
            f"base {base[:12]} ({revision}): {count(anchored, 'citation')} assumed to be right at that commit"
        )
        context.outcome.details["base"] = base
    census = Census.of(citations, unnumbered, len(figures), found)
    census.report(context)
    display, excerpts = context.outcome.display, Excerpts(found)
    display.evidence, display.replacements = excerpts.evidence, excerpts.replacements
    display.details, display.further_details = details.brief, partial(details.for_a_decision, found)
    return Inspection(found, citations, unnumbered, census)


def _focus(context: Cite) -> Collection[str] | None:
    # A repair also brings the records of other pages up to date.
    is_repairing = context.options.fix or context.options.diff
    return (
        context.scope.focus if is_repairing or context.selection.staged is None else context.selection.staged
    )


def _is_on_anywhere(context: Cite, rule: Rule) -> bool:
    places = ["", *(f"{member.folder}/" for member in context.config.members)]
    return any((context.config.severity(rule.id, place) or rule.severity) != Severity.OFF for place in places)


def _references_wanted(context: Cite) -> References | None:
    """None if every rule about them is off."""

    # The engine keeps `runners`. If that led back to the context, Python could never free either.
    is_on, repo = partial(_is_on_anywhere, context), context.repo

    @cache
    def runners() -> "Runners":
        from gates.tools.commands import Runners

        return Runners(repo)

    if not any(map(is_on, [*rules.OF_FAULT.values(), rules.DEFINITION_EDITED])):
        return None
    return References(
        lambda *question: runners().ask(*question),
        is_on(rules.DEFINITION_EDITED),
        is_on(rules.REMOVED_NAME),
        bool(context.options.why),
    )


def _report_edited_definitions(context: Cite, found: Survey) -> None:
    from gates.checks.cite import definitions

    for finding in definitions.findings(
        context.repo, context.scope.view, [*found.citations, *found.references]
    ):
        if context.selection.is_affected(finding.path, finding.source.home, finding.source.target):
            context.add(finding)


def base_commit(context: Cite) -> str | None:
    revision = context.options.base or context.settings.base
    commit = context.repo.find_commit(revision) if revision else None
    if revision and not commit:
        raise GatesError(f"the base `{revision}` names no commit here; check the spelling, or fetch it")
    return commit


def citing_files(context: Cite, paths: Sequence[str]) -> CitingFiles:
    """`.gates/pins` is always read: `gates pins` counts on its repair."""
    include, exclude = context.settings.include, context.settings.exclude
    if (include or exclude) and context.repo.read(context.scope.view, pin_list.PATH) is not None:
        include, exclude = include and [*include, pin_list.PATH], [*exclude, f"!{pin_list.PATH}"]
    return CitingFiles(paths, include, exclude, [*CHANGELOGS, *context.settings.archive])


def _findings(context: Cite, citations: Sequence[Citation]) -> Iterator[Finding]:
    @cache
    def is_on(rule: Rule, path: str) -> bool:
        return (context.config.severity(rule.id, path) or rule.severity) != Severity.OFF

    wants_records = context.settings.record and context.judges_the_tree
    asks_more = (
        wants_records or _is_on_anywhere(context, rules.EDITED) or _is_on_anywhere(context, rules.UNNAMED)
    )
    if not asks_more:
        citations = with_status(citations, list(describe.BY_STATUS))
    forgotten = {} if context.scope.is_commit else _untracked_holders(context.repo, citations)
    for citation in citations:
        status = citation.status
        put_into_words = describe.BY_STATUS.get(status)
        if citation.is_in_generated_file or citation.is_in_tool_syntax:
            if put_into_words:
                found = put_into_words(citation)
                found = describe.as_stale_include(found) if citation.is_in_tool_syntax else found
                yield describe.in_generated_file(found) if citation.is_in_generated_file else found
            continue
        is_edit_reported = asks_more and citation.edited and is_on(rules.EDITED, citation.path)
        if put_into_words:
            drift = put_into_words(citation)
            if forgotten and citation.index in forgotten:
                drift = describe.in_untracked_file(drift, forgotten[citation.index])
            yield describe.held_back_for_reading(drift) if is_edit_reported else drift
        elif status == "fresh" and wants_records and citation.lines and citation.record is None:
            yield describe.unrecorded(citation)
        if is_edit_reported:
            yield describe.edited(citation)
        if (
            asks_more
            and is_on(rules.UNNAMED, citation.path)
            and citation.lines
            and not citation.is_in_archive
        ):
            if citation.reason == "no-owner":
                yield describe.without_a_file(citation)
            elif status not in ("unchecked", "archived") and not citation.is_named:
                yield describe.unnamed(citation)


def _report_figures(context: Cite, figures: Sequence[Figure]) -> None:
    for it in figures:
        if not it.is_there:
            amount = f"{it.number} {it.unit}"
            fault, help = "does not have that figure", "correct the figure, or record the measurement there"
            if it.is_gone:
                fault, help = (
                    "has been deleted",
                    "credit the page that has the measurement now, or remove the claim",
                )
            message = f"{amount} is credited to {' or '.join(it.documents)}, which {fault}"
            context.report(
                rules.FIGURE,
                it.path,
                it.line,
                message,
                help,
                subject=amount,
                column=it.column,
                width=len(it.number),
            )


def _report_idle_exemptions(context: Cite, found: Survey) -> None:
    repo, is_affected = context.repo, context.selection.is_affected
    for it in found.engine.idle_ignores():
        if is_affected(it.path) or not context.judges_the_tree:
            message, help = (
                _IGNORE_FAULTS[it.fault]
                if it.fault
                else ("this `gates: ignore` comment exempts nothing", "remove it")
            )
            rule = rules.BAD_IGNORE if it.fault else rules.UNUSED_IGNORE
            context.report(
                rule,
                it.path,
                it.line,
                message,
                help,
                subject="ignore",
                column=it.column,
                width=_DIRECTIVE_WIDTH,
            )
    for record in found.orphans() if found.engine.has_orphaned_committed_records else ():
        if record.local is None and is_affected(record.file):
            cited = spell(record.written, *record.lines)
            # A record is removed only once its file's state is settled: a half-done `mv` must not cost it.
            is_settled = context.scope.view == WORKING_TREE and (
                repo.has(record.file) or repo.read(INDEX, record.file) is None
            )
            help = FIX if is_settled else f"`git add` the rename or deletion of {record.file}, then {FIX}"
            message = f"this record is unused: {record.file} no longer cites `{cited}`"
            finding = context.report(
                rules.UNUSED_RECORD, records.PATH, record.line, message, help, subject=cited
            )
            finding.fixable, finding.source = is_settled, record


# Shorter lines are found in any file.
MIN_TEXT = 12
# This only improves a message, so a folder of data must not slow it.
MAX_FILE_BYTES = 2 << 20
MAX_FILES = 1000


def _untracked_holders(repo: Repo, citations: Iterable[Citation]) -> dict[int, str]:
    """By citation index, an untracked file of the cited file's kind that has the text which it lost."""
    lost = [
        citation for citation in citations if citation.was_deleted and len(citation.detail or "") >= MIN_TEXT
    ]
    if not lost:
        return {}
    # A file that was forgotten is new, so the deletion is in the last commit or in none.
    recent = (None, repo.find_commit("HEAD"))
    wanted: dict[str, dict[str, list[int]]] = {}
    for citation in lost:
        if citation.broken_by and citation.broken_by.id in recent:
            texts = wanted.setdefault(PurePosixPath(citation.target or "").suffix, {})
            texts.setdefault(citation.detail or "", []).append(citation.index)
    untracked = repo.untracked_paths() if wanted else ()
    found: dict[int, str] = {}
    for path in [path for path in untracked if PurePosixPath(path).suffix in wanted][:MAX_FILES]:
        texts = wanted[PurePosixPath(path).suffix]
        for line in texts.keys() & _lines(repo, path):
            found = dict.fromkeys(texts[line], path) | found
    return found


def _lines(repo: Repo, path: str) -> set[str]:
    file = repo.root / path
    try:
        if file.is_symlink() or not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
            return set()
        return {line.strip() for line in file.read_text("utf-8-sig", "replace").splitlines()}
    except OSError:
        return set()
