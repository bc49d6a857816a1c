"""`gates vulns`: every known vulnerability of a dependency is gone, or has a reviewed OpenVEX statement.

`scanners` runs a scanner and reads its report, `vex` reads the statements, and `coverage` sets one against the other.
"""

import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, NamedTuple

from gates.api import Argument, Context, Example, Gate, GatesError, Option, Rule
from gates.checks.vulns import coverage, rules, scanners, vex
from gates.checks.vulns.model import Hit, Project, Scan
from gates.checks.vulns.scanners import SCANNERS, Request
from gates.options import TIMEOUT
from gates.process.command import DEFAULT_TIMEOUT
from gates.wording import count, did_you_mean, some
from gates.workspace.repo import WORKING_TREE
from gates.workspace.schema import INSIDE, list_of, one_of

_SCANNER = one_of(*SCANNERS)


class Settings(NamedTuple):
    scanners: Annotated[Sequence[str], list_of(_SCANNER, f"a list of {_SCANNER.expected}", at_least=1)] = ()
    vex: Annotated[str | None, INSIDE] = None


class Options(NamedTuple):
    scanner: Annotated[
        str | None, Argument(f"One of {', '.join(SCANNERS)}; those of [vulns] by default.")
    ] = None
    command: Annotated[
        list[str] | None, Argument("Run this instead of the scanner's usual command.", "[-- COMMAND...]")
    ] = None
    report: Annotated[
        Path | None,
        Option("Read this saved report instead of running the scanner.", "FILE", excludes=["COMMAND"]),
    ] = None
    timeout: Annotated[float | None, TIMEOUT] = None


Vulns = Context[Settings, Options]


def check(context: Vulns) -> None:
    # An entry in the baseline would never expire, as a statement does.
    context.judges_the_tree = False
    # The statements are read before the scans, so that a fault in them costs none.
    requests, document = _requests(context), _document(context)
    scans = [scanners.scan(context.repo, request) for request in requests]
    judge(context, scans, document, datetime.now(UTC))
    _report_unused(context, scans, document)


def _requests(context: Vulns) -> list[Request]:
    scanner, command, saved, timeout = context.options
    if scanner is not None and scanner not in SCANNERS:
        advice = did_you_mean(scanner, SCANNERS) or f"the scanners are {', '.join(SCANNERS)}"
        raise GatesError(f"`{scanner}` is not a scanner that gates knows; {advice}")
    if (saved and not scanner) or (command and command[0].startswith("-")):
        raise GatesError("name the scanner first: gates vulns SCANNER [--report FILE | -- COMMAND]")
    if saved and (saved.is_dir() or not saved.exists()):
        raise GatesError(f"there is no file {saved}; give --report the output of the scanner")
    timeout = DEFAULT_TIMEOUT if timeout is None else timeout
    if scanner:
        return [Request(scanner, context.repo.relative("."), saved, command or (), timeout)]
    if not context.settings.scanners:
        raise GatesError(f"name a scanner, or list `scanners` in [vulns]: {', '.join(SCANNERS)}")
    return [Request(name, timeout=timeout) for name in dict.fromkeys(context.settings.scanners)]


def _document(context: Vulns) -> vex.Document:
    path = context.settings.vex or vex.DEFAULT_PATH
    if (data := context.repo.read(WORKING_TREE, path)) is not None:
        return vex.parse(data, path)
    if context.settings.vex:
        raise context.config.fault(f"there is no file {path}; correct `vex`, or remove it", "vulns", "vex")
    return vex.Document(path)


def judge(context: Vulns, scans: Sequence[Scan], document: vex.Document, now: datetime) -> None:
    for scanner, project, report in scans:
        for hit in {(it.advisory, it.package): it for it in report.hits}.values():
            if objection := coverage.objection(hit, project, document, now):
                _report(context, hit, project, objection)
            else:
                context.exempted("not-affected")
        context.examined(report.examined)
        context.summarize(f"{scanner}: {count(report.examined, 'dependency', 'dependencies')}")
        context.note(*report.notes)
        if report.skipped:
            context.unchecked("skipped-dependency", len(report.skipped))
            context.note(f"{scanner} did not look up {some(report.skipped)}")


def _report(context: Vulns, hit: Hit, project: Project, objection: coverage.Objection) -> None:
    rule = rules.INFORMATIONAL if hit.is_informational else objection.rule
    title = f" ({hit.title})" if hit.title else ""
    update = f"update {hit.package.name} to {hit.fixed_in}" if hit.fixed_in else "update or replace it"
    message, help = (
        f"{hit.package} has {hit.advisory}{title}: {objection.reason}",
        f"{update}, or {objection.alternative}",
    )
    context.report(
        rule,
        project.path,
        project.line_of(hit.package),
        message,
        help,
        subject=f"{hit.advisory} {hit.package.name}",
    )


def _report_unused(context: Vulns, scans: Sequence[Scan], document: vex.Document) -> None:
    idle = coverage.unmatched(document.statements, scans)
    unscanned = coverage.unscanned_ecosystems(context.files.paths(), scans) if idle else set()
    certain = [statement for statement in idle if coverage.is_in_sight(statement, scans, unscanned)]
    for it in certain:
        context.report(
            rules.UNUSED,
            document.path,
            it.line,
            f"there is a statement about {it.name}, but no scanner reports it",
            "remove the statement",
            subject=it.name,
        )
    if aside := len(idle) - len(certain):
        context.unchecked("statement-not-scanned", aside)
        context.summarize(f"{count(aside, 'statement')} may be about a project that this run did not scan")


_FRAMES = {
    "CALLED": {"package": "canary", "function": "Sing"},
    "COVERED": {"package": "canary"},
    "EXPIRED": {},
    "UNREVIEWED": {},
}
_REPORT = "\n".join(
    json.dumps(message)
    for message in (
        {"config": {"protocol_version": "v1.0.0", "scan_level": "symbol"}},
        {"SBOM": {"modules": [{"path": "canary", "version": "v1.0.0"}]}},
        *({"osv": {"id": name}} for name in _FRAMES),
        {"progress": {"message": "Checking"}},
        *({"finding": {"osv": name, "trace": [{"module": "canary", **it}]}} for name, it in _FRAMES.items()),
    )
)

_REPORTED = [rules.CALLED, rules.EXPIRED, rules.UNREVIEWED]


def _statements() -> str:
    now = datetime.now(UTC)
    statements = [
        {
            "vulnerability": {"name": name},
            "status": "not_affected",
            "justification": "vulnerable_code_not_in_execute_path",
            "timestamp": (now - timedelta(days=age)).isoformat(),
        }
        for name, age in (("CALLED", 1), ("COVERED", 1), ("EXPIRED", rules.MAX_AGE_DAYS + 1))
    ]
    header = {"@context": vex.CONTEXT, "@id": "canary", "author": "gates", "version": 1}
    return json.dumps({**header, "timestamp": now.isoformat(), "statements": statements})


def _canary(context: Vulns) -> list[Rule]:
    project = Project("golang", "go.mod", {})
    scan = Scan(
        "govulncheck", project, scanners.parse("govulncheck", _REPORT.encode(), project, "the canary")
    )
    judge(context, [scan], vex.parse(_statements().encode(), "the canary"), datetime.now(UTC))
    return _REPORTED


GATE = Gate(
    name="vulns",
    summary="Scan dependencies, and fail on each vulnerability that has no recent, written review.",
    rules=rules.ALL,
    check=check,
    settings=Settings,
    options=Options,
    stores=[vex.DEFAULT_PATH],
    executes=True,
    canary=_canary,
    examples=[
        Example(
            "a scanner's advisory is reported unless a reviewed statement covers it",
            sound={"go.mod": "module app\n", "scan.json": _REPORT.partition('{"finding"')[0]},
            faulty={"scan.json": _REPORT, vex.DEFAULT_PATH: _statements()},
            arguments=["govulncheck", "--report", "scan.json"],
            reports=_REPORTED,
        )
    ],
)
