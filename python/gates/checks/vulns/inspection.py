"""Runs the scanners, and judges what they found."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from gates.checks.gate import Scope
from gates.checks.vulns import coverage, rules, unused, vex
from gates.checks.vulns.model import Hit, Project, Scan
from gates.checks.vulns.scanners import SCANNERS, Request, scan
from gates.checks.witness import SourceWitness
from gates.errors import GatesError
from gates.outcome import Debt, Finding, Outcome, Verdict
from gates.wording import count, some
from gates.workspace import Workspace
from gates.workspace.repo import WORKING_TREE


def configured(workspace: Workspace) -> list[Request]:
    if not (names := workspace.config.table("vulns").get("scanners")):
        raise GatesError(f"name a scanner, or list `scanners` in [vulns]: {', '.join(SCANNERS)}")
    return [Request(name) for name in dict.fromkeys(names)]


def inspect(workspace: Workspace, _scope: Scope, requests: Sequence[Request] = ()) -> Outcome:
    # First, so that a fault in it costs no scan.
    document = _document(workspace)
    scans = [scan(workspace.repo, request) for request in requests or configured(workspace)]
    files = workspace.repo.files(WORKING_TREE)
    return replace(judge(scans, document, files.paths(), datetime.now(UTC)), _witness=SourceWitness(files))


def _document(workspace: Workspace) -> vex.Document:
    chosen = workspace.config.table("vulns").get("vex")
    path = chosen or vex.DEFAULT_PATH
    if (data := workspace.repo.read(WORKING_TREE, path)) is not None:
        return vex.parse(data, path)
    if chosen:
        raise workspace.config.fault(f"there is no file {path}; correct `vex`, or remove it", "vulns", "vex")
    return vex.Document(path)


def judge(scans: Sequence[Scan], document: vex.Document, tracked: Collection[str], now: datetime) -> Outcome:
    findings: list[Finding] = []
    notes: list[str] = []
    covered, unchecked = 0, Counter[str]()
    for scanner, project, report in scans:
        for hit in {(it.advisory, it.package): it for it in report.hits}.values():
            if objection := coverage.objection(hit, project, document, now):
                findings.append(_finding(hit, project, objection))
            else:
                covered += 1
        notes += report.notes
        if report.skipped:
            unchecked["skipped-dependency"] += len(report.skipped)
            notes.append(f"{scanner} did not look up {some(report.skipped)}")
    idle = unused.unmatched(document.statements, scans)
    unscanned = unused.unscanned_ecosystems(tracked, scans) if idle else set()
    for statement in idle:
        if unused.is_in_sight(statement, scans, unscanned):
            debt = Debt(rules.UNUSED.id, document.path, statement.name)
            message = f"no scanner reports {statement.name}"
            findings.append(
                Finding._about(rules.UNUSED, debt, message, "remove the statement", (statement.line, 1, 0))
            )
        else:
            unchecked["statement-not-scanned"] += 1
    summary = [f"{it.scanner}: {count(it.report.examined, 'dependency', 'dependencies')}" for it in scans]
    if aside := unchecked["statement-not-scanned"]:
        summary.append(f"{count(aside, 'statement')} may be about what this run did not scan")
    return Outcome(
        "vulns",
        Verdict.PASSED,
        None,
        sum(it.report.examined for it in scans),
        dict(unchecked),
        findings,
        {"not-affected": covered} if covered else {},
        notes,
        _summary=lambda _: summary,
    )


def _finding(hit: Hit, project: Project, objection: coverage.Objection) -> Finding:
    rule = rules.INFORMATIONAL if hit.is_informational else objection.rule
    title = f" ({hit.title})" if hit.title else ""
    update = f"update {hit.package.name} to {hit.fixed_in}" if hit.fixed_in else "update or replace it"
    return Finding._about(
        rule,
        Debt(rule.id, project.path, f"{hit.advisory} {hit.package.name}"),
        f"{hit.package} has {hit.advisory}{title}: {objection.reason}",
        f"{update}, or {objection.alternative}",
        (project.line_of(hit.package), 1, 0),
    )
