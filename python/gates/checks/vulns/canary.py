"""Advisories that must be reported, and a twin that a statement covers."""

import json
import sys
from datetime import UTC, datetime, timedelta

from gates.checks import canaries
from gates.checks.gate import Scope
from gates.checks.vulns import inspection, rules, scanners, vex
from gates.checks.vulns.model import Project, Scan
from gates.outcome import Outcome, Rule
from gates.workspace import Workspace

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
_WITH_STATEMENTS = {"CALLED": rules.CALLED, "EXPIRED": rules.EXPIRED, "UNREVIEWED": rules.UNREVIEWED}


def in_memory(_workspace: Workspace) -> None:
    now, project = datetime.now(UTC), Project("golang", "go.mod", {})
    scan = Scan(
        "govulncheck", project, scanners.parse("govulncheck", _REPORT.encode(), project, "the canary")
    )
    document = vex.parse(_document(now).encode(), "the canary")
    _expect(inspection.judge([scan], document, (), now), _WITH_STATEMENTS)


def on_disk() -> None:
    """Runs a program that prints the report, in a real repository."""
    requests = [scanners.Request("govulncheck", command=[sys.executable, "-I", "-c", f"print({_REPORT!r})"])]
    with canaries.repository({"go.mod": "module app\n"}) as workspace:
        bare = dict.fromkeys(_FRAMES, rules.UNREVIEWED) | {"CALLED": rules.CALLED}
        _expect(inspection.inspect(workspace, Scope(), requests), bare)
        canaries.stage(workspace.repo.root, {vex.DEFAULT_PATH: _document(datetime.now(UTC))})
        _expect(inspection.inspect(workspace, Scope(), requests), _WITH_STATEMENTS)


def _document(now: datetime) -> str:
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


def _expect(outcome: Outcome, expected: dict[str, Rule]) -> None:
    found = {(it._debt.subject, it.rule) for it in outcome.findings}
    if wrong := found ^ {(f"{name} canary", rule.id) for name, rule in expected.items()}:
        raise canaries.failure("vulns", f"it was wrong about {sorted(wrong)}")
