"""Quick fixes, the repair of all that cites a file, and the repairs that go with a rename."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from lsprotocol import types

from gates._core import Citation, Place, Reference, Rewrite, text_of
from gates.checks.cite import details, references, rules
from gates.checks.cite.edits import Edits
from gates.checks.cite.places import is_as_written, lines_of, spelled
from gates.checks.cite.review import needs_a_person
from gates.errors import GatesError
from gates.outcome import Finding
from gates.report.terminal import printable
from gates.server import navigation
from gates.server.diagnostics import diagnostic
from gates.server.documents import Document
from gates.server.project import Project
from gates.workspace.citations import Survey
from gates.workspace.repo import is_under

ACCEPT = "gates.accept"
FIX_ALL = "source.fixAll.gates"
# Of the findings within one selection.
MAX_FINDINGS = 4
# By title. Without a reason, an ignore is an error until somebody types one.
_REASONS = {
    "Ignore it, since it is only an example": "it is only an example",
    "Ignore it, and type the reason": "",
}

# By path.
TextEdits = Mapping[str, Sequence[types.TextEdit]]


def workspace_edit(project: Project, edits: TextEdits, *, has_versions: bool) -> types.WorkspaceEdit:
    """With versions, the editor refuses an edit of a buffer that has changed since."""
    if not has_versions:
        return types.WorkspaceEdit(changes={project.uri_of(path): list(each) for path, each in edits.items()})
    changes = []
    for path, each in edits.items():
        version = buffer.version if (buffer := project.buffers.get(path)) else None
        file = types.OptionalVersionedTextDocumentIdentifier(project.uri_of(path), version)
        changes.append(types.TextDocumentEdit(file, list(each)))
    return types.WorkspaceEdit(document_changes=changes)


def _edits_of(project: Project, path: str, rewrite: Rewrite) -> dict[str, Sequence[types.TextEdit]]:
    document, after = project.document(path), text_of(rewrite.after) or ""
    # A file that is not in Unicode is judged as it was saved, which may not be what its buffer holds.
    is_as_judged = text_of(document.text.encode(errors="replace")) == text_of(rewrite.before)
    return {path: list(document.edits_to(after))} if is_as_judged else {}


def _text_edits(project: Project, edits: Edits) -> TextEdits:
    return dict(ChainMap(*(_edits_of(project, rewrite.path, rewrite) for rewrite in edits.rewrites)))


def _is_proved(finding: Finding) -> bool:
    """Whether plain `--fix` would repair it."""
    return finding.fixable and (
        isinstance(finding.source, Reference) or rules.by_status(finding) == rules.MOVED.id
    )


def _proved_repairs(project: Project, path: str, *, writes_closed_pages: bool = False) -> Edits:
    """Of all that stands in the file, or refers to it."""
    checked, is_unsaved = project.check([path]), cache(project.is_unsaved)
    proved = [it.source for it in checked.findings if _is_proved(it)]
    proved = [it for it in proved if path in (it.path, it.home, it.target)]
    if writes_closed_pages:
        # What goes to disk must not rest on text that may still be thrown away.
        proved = [
            it
            for it in proved
            if it.path in project.buffers or not any(map(is_unsaved, (it.home, it.target)))
        ]
    edits, mended = Edits(checked.survey), [it.index for it in proved if isinstance(it, Reference)]
    edits.rewrite(
        [(it, None) for it in proved if isinstance(it, Citation)], project.workspace.repo, references=mended
    )
    return edits


def fix_all(project: Project, path: str) -> TextEdits:
    edits = _proved_repairs(project, path)
    project.remember_offer(edits, is_single=False)
    return _text_edits(project, edits)


def fix_after_saving(project: Project, path: str) -> TextEdits:
    """Writes the repairs of the files that are not open, and gives those of the others."""
    edits = _proved_repairs(project, path, writes_closed_pages=True)
    in_buffers = Edits(edits.survey, [it for it in edits.rewrites if it.path in project.buffers])
    project.remember_offer(in_buffers, is_single=False)
    text_edits = _text_edits(project, in_buffers)
    if on_disk := [it for it in edits.rewrites if it.path not in project.buffers]:
        Edits(edits.survey, on_disk).apply(project.workspace)
    return text_edits


def for_renames(project: Project, renames: Sequence[tuple[str, str]]) -> TextEdits:
    """Only paths are rewritten, so a finding about lines stays as it is. The edits come before the renames."""

    def moved(path: str | None, *, is_back: bool = False) -> str | None:
        pairs = [pair[::-1] if is_back else pair for pair in renames]
        return next((new + path[len(old) :] for old, new in pairs if path and is_under(path, old)), None)

    new_paths = {path: new for path in project.tracked_paths() if (new := moved(path))}
    project.renamed |= frozenset(new_paths.values())
    focus = {*new_paths, *new_paths.values(), *(folder for pair in renames for folder in pair)}
    with project.as_if_renamed(renames):
        survey = project.check(focus).survey
        cited = [it for it in survey.citations if not focus.isdisjoint([it.path, it.home])]
        referred = [it for it in survey.references if not focus.isdisjoint([it.path, it.home])]
        edits = Edits(survey)
        # These get a record, by which they can follow a second rename before the first is committed.
        sound = dict.fromkeys(
            it for it in cited if it.status == "moved" and it.now and it.lines in (None, lines_of(it.now))
        )
        edits.rewrite(
            sound.items(),
            project.workspace.repo,
            renames=[it.index for it in cited if it.lines and it not in sound],
            references=[it.index for it in referred if references.is_proved(it)],
        )
    project.remember_offer(edits, is_single=False)
    return dict(
        ChainMap(*(_edits_of(project, moved(it.path, is_back=True) or it.path, it) for it in edits.rewrites))
    )


def quick_fixes(
    project: Project, path: str, selection: types.Range
) -> Iterator[tuple[types.CodeAction, TextEdits]]:
    """Each action comes with its edits."""
    checked, document = project.check([path]), project.document(path)
    (first, _), (last, _) = document.place_of(selection.start), document.place_of(selection.end)
    place = document.place_of(selection.start)
    near = [
        it
        for it in checked.findings
        if it.path == path
        and it.line <= last
        and first <= it.end_line
        and isinstance(it.source, Citation | Reference)
    ]
    under_the_cursor = [it for it in near if (it.line, it.column) <= place <= (it.end_line, it.end_column)]
    offered = Edits(checked.survey)
    for finding in (under_the_cursor if selection.start == selection.end and under_the_cursor else near)[
        :MAX_FINDINGS
    ]:
        about = [diagnostic(finding, document)]

        def action(title: str, about: list[types.Diagnostic] = about) -> types.CodeAction:
            return types.CodeAction(printable(title), types.CodeActionKind.QuickFix, about)

        for title, edits in _rewrites(project, checked.survey, finding):
            offered.rewrites += edits.rewrites
            if text_edits := _text_edits(project, edits):
                repair = action(title)
                repair.is_preferred = _is_proved(finding)
                yield repair, text_edits
        if needs_a_person(finding) or finding.rule == rules.UNRECORDED.id:
            accept, start = action(f"Accept `{finding.source.label}` as it stands"), about[0].range.start
            arguments = [project.uri_of(path), start.line, start.character]
            accept.command = types.Command(title=accept.title, command=ACCEPT, arguments=arguments)
            yield accept, {}
        for title, edit in _ignores(project, finding, document):
            yield action(title), {path: [edit]}
    project.remember_offer(offered, is_single=True)


def _rewrites(project: Project, survey: Survey, finding: Finding) -> Iterator[tuple[str, Edits]]:
    def planned(orders: Sequence[tuple[Citation, Place | None]] = (), **others: Sequence[int]) -> Edits:
        edits = Edits(survey)
        edits.rewrite(orders, project.workspace.repo, **others)
        return edits

    source = finding.source
    if isinstance(source, Reference):
        if finding.rule != rules.DEFINITION_EDITED.id and source.can_be_mended:
            verb = "Repair" if finding.fixable else "Take the guess"
            yield f"{verb}: {references.as_mended(source, 'change')}", planned(references=[source.index])
    elif finding.rule in (rules.UNNAMED.id, rules.UNRECORDED.id, rules.DEFINITION_EDITED.id):
        return
    elif source.now and not source.reason:
        place = spelled(source.now) if source.lines else source.now.path
        yield f"Repair: change `{source.label}` to point at {place}", planned([(source, None)])
    elif source.guess and not source.lines:
        yield f"Take the guess: {source.guess.place.path}::{source.detail}", planned(names=[source.index])
    elif source.lines and not (source.now or source.guess_obstacle):
        for candidate in details.candidates(source):
            if not is_as_written(source, candidate):
                yield f"Take the guess: {spelled(candidate)}", planned([(source, candidate)])


def _ignores(project: Project, finding: Finding, document: Document) -> Iterator[tuple[str, types.TextEdit]]:
    source = project.source(finding.path)
    if source and (marks := source.marks_for_ignore(finding.line)):
        marks = ("{/*", " */}") if finding.path.endswith(".mdx") else marks
        column = len(source.line(finding.line) or "") + 1
        end = document.range_of((finding.line, column, finding.line, column))
        for title, reason in _REASONS.items():
            yield title, types.TextEdit(end, f" {marks[0]} gates: ignore {reason}{marks[1]}")


def accept(project: Project, path: str, position: types.Position) -> None:
    citation, edits = navigation.cited_at(project, path, position), Edits(project.check([path]).survey)
    if not isinstance(citation, Citation) or edits.accept([citation], project.workspace.repo):
        raise GatesError("there is nothing to accept here; put the cursor on a citation of lines that exist")
    edits.apply(project.workspace)
