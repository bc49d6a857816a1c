"""The report for programs. Later releases may add fields and values."""

import json
from collections.abc import Sequence
from typing import Any

from gates.outcome import Finding, Outcome

SCHEMA = 1


def render(outcomes: Sequence[Outcome]) -> str:
    return json.dumps({"schema": SCHEMA, "outcomes": [_outcome(outcome) for outcome in outcomes]})


def _outcome(outcome: Outcome) -> dict[str, Any]:
    return {
        "gate": outcome.gate,
        "verdict": outcome.verdict,
        "reason": outcome.reason,
        "examined": outcome.examined,
        "unchecked": outcome.unchecked,
        "exempted": outcome.exempted,
        "notes": outcome.notes,
        "findings": [_finding(finding) for finding in outcome.findings],
        **outcome.details,
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.end_line,
        "end_column": finding.end_column,
        "message": finding.message,
        "help": finding.help,
        "fingerprint": finding.fingerprint,
        "fixable": finding.fixable,
    }
