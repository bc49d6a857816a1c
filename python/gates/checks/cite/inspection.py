"""Surveys a repository, and turns the survey into an outcome."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gates.checks.cite import describe, extras, rules, untracked
from gates.checks.cite.census import Census
from gates.checks.cite.witness import Witness
from gates.checks.gate import Scope
from gates.errors import GatesError
from gates.evidence.citations import Citation, Selection, Survey, records, survey
from gates.outcome import Finding, Outcome, Rule
from gates.wording import count
from gates.workspace import Workspace, baseline, pin_list
from gates.workspace.repo import INDEX, WORKING_TREE
from gates.workspace.schema import BOOLEAN, PATTERNS, TEXT, list_of

_URLS = list_of(TEXT, 'a list of URLs, such as ["https://example.com/team/project"]')
SETTINGS = {
    "include": PATTERNS,
    "exclude": PATTERNS,
    "archive": PATTERNS,
    "record": BOOLEAN,
    "base": TEXT,
    "urls": _URLS,
}


@dataclass(frozen=True)
class Inspection:
    survey: Survey
    # Those within the scope.
    citations: Sequence[Citation]
    census: Census
    outcome: Outcome


def inspect(
    workspace: Workspace, scope: Scope, *, base: str | None = None, message: tuple[str, bytes] | None = None
) -> Inspection:
    config, settings = workspace.config, workspace.config.table("cite")
    revision = None if message else base or settings.get("base")
    base_commit = find_base(workspace, revision)
    found = survey(workspace, selection(workspace, scope), view=scope.view, base=base_commit, message=message)
    included = set(settings.get("include", ()))
    if included and scope.view in (WORKING_TREE, INDEX) and included <= set(found.engine.unmatched_globs):
        raise config.fault(
            "`include` in [cite] matches no tracked file; correct its patterns", "cite", "include"
        )

    def is_settled(path: str) -> bool:
        repo = workspace.repo
        return scope.view == WORKING_TREE and (repo.has(path) or repo.read(INDEX, path) is None)

    is_affected = _affected(workspace) if scope.view == INDEX and not message else None
    citations, figures = found.citations, [extras.Figure(*fields) for fields in found.engine.figures()]
    others = [
        *extras.idle_ignores(found),
        *extras.idle_patterns(found, config),
        *extras.unused_records(found, is_settled),
    ]
    if is_affected:
        citations = [it for it in citations if is_affected(it.path, it.home, it.target)]
        figures = [figure for figure in figures if is_affected(figure.path, *figure.documents)]
        others = [it for it in others if is_affected(it.path, it._source and it._source.file)]
    forgotten = untracked.holders(workspace.repo, citations) if scope.view in (WORKING_TREE, INDEX) else {}
    findings = [
        *_findings(citations, workspace, forgotten, may_record=not message),
        *(extras.missing_figure(figure) for figure in figures if not figure.is_there),
        *others,
        *(() if message else extras.drifted_submodules(found)),
    ]
    census = Census.of(citations, len(figures), found)
    notes, details = census.notes(), {}
    if base_commit:
        anchored = sum(citation.rebased for citation in citations)
        notes.insert(
            0, f"base {base_commit[:12]} ({revision}): {count(anchored, 'citation')} taken as right there"
        )
        details["base"] = base_commit
    outcome = Outcome(
        "cite",
        *census.verdict(),
        examined=census.examined,
        unchecked=census.unchecked,
        findings=findings,
        exempted=census.exempted,
        notes=notes,
        details=details | census.details(),
        _summary=census.summary,
        _witness=Witness(found),
        _is_unseen=census.is_unseen,
    )
    return Inspection(found, citations, census, outcome)


def find_base(workspace: Workspace, revision: str | None) -> str | None:
    commit = workspace.repo.find_commit(revision) if revision else None
    if revision and not commit:
        raise GatesError(f"the base `{revision}` names no commit here; check the spelling, or fetch it")
    return commit


def selection(workspace: Workspace, scope: Scope) -> Selection:
    """The list of pins is always read: `gates pins` counts on its repair."""
    repo, settings = workspace.repo, workspace.config.table("cite")
    include, exclude, archive = (settings.get(key, ()) for key in ("include", "exclude", "archive"))
    is_narrow = (include or exclude) and repo.read(scope.view, pin_list.PATH) is not None
    if is_narrow and repo.files(scope.view).blob_id(pin_list.PATH):
        include, exclude = include and [*include, pin_list.PATH], [*exclude, f"!{pin_list.PATH}"]
    return Selection(scope.paths, include, exclude, archive)


def _affected(workspace: Workspace) -> Callable[..., bool] | None:
    """Tells whether any of some paths is staged, or lies in a submodule that is. None if all are affected."""
    staged = workspace.repo.changed_paths(INDEX)
    if staged & {"gates.toml", workspace.config.file, baseline.PATH, records.PATH}:
        return None
    folders = tuple(f"{path}/" for path in staged if (workspace.repo.root / path).is_dir())
    return lambda *paths: any(path and (path in staged or path.startswith(folders)) for path in paths)


def _findings(
    citations: Sequence[Citation],
    workspace: Workspace,
    forgotten: Mapping[int, str],
    *,
    may_record: bool,
) -> Iterator[Finding]:
    def is_on(rule: Rule) -> bool:
        return bool(workspace.config.table("severity").get(rule.id, rule.severity) != "off")

    wants_records = may_record and workspace.config.table("cite").get("record")
    wants_edits, wants_names = is_on(rules.EDITED), is_on(rules.UNNAMED)
    for citation in citations:
        status = citation.status
        if citation.is_in_generated_file:
            if put_into_words := describe.BY_STATUS.get(status):
                yield describe.in_generated_file(put_into_words(citation))
            continue
        if put_into_words := describe.BY_STATUS.get(status):
            drift = put_into_words(citation)
            if citation.index in forgotten:
                drift = describe.in_untracked_file(drift, forgotten[citation.index])
            yield describe.held_back_for_reading(drift) if wants_edits and citation.edited else drift
        elif status == "fresh" and wants_records and citation.lines and citation.record is None:
            yield describe.unrecorded(citation)
        if wants_edits and citation.edited:
            yield describe.edited(citation)
        if wants_names and citation.lines and not citation.is_in_archive:
            if citation.reason == "no-owner":
                yield describe.without_a_file(citation)
            elif status not in ("unchecked", "archived") and not citation.is_named:
                yield describe.unnamed(citation)
