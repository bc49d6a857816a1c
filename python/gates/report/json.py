"""The report for programs. Later releases may add fields and values."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from gates.outcome import Finding, Outcome, Severity, Verdict

SCHEMA = 1

_COUNT = {"type": "integer", "minimum": 0}
_POSITION = {"type": "integer", "minimum": 1}
_STRING = {"type": "string"}
_TALLY = {"type": "object", "additionalProperties": _COUNT}


def _field(schema: Mapping[str, Any], description: str) -> dict[str, Any]:
    return {"description": description, **schema}


def _record(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "required": list(fields), "properties": fields}


# The attributes that a report holds, each with its JSON Schema.
_FINDING = {
    "rule": _field(_STRING, "Such as cite/moved; `gates explain` describes it."),
    "severity": _field({"enum": [Severity.ERROR, Severity.WARNING]}, "A warning fails only with --strict."),
    "path": _field(_STRING, "From the root of the repository."),
    "line": _POSITION,
    "column": _field(_POSITION, "In code points."),
    "end_line": _POSITION,
    "end_column": _field(_POSITION, "Exclusive."),
    "message": _STRING,
    "help": _field(_STRING, "What to do next."),
    "fingerprint": _field(_STRING, "Stays the same when lines shift."),
    "fixable": _field({"type": "boolean"}, "Whether --fix repairs it."),
}
_OUTCOME = {
    "gate": _STRING,
    "verdict": {"enum": list(Verdict)},
    "reason": _field({"type": ["string", "null"]}, "Why the gate gave this verdict, if no finding says."),
    "examined": _COUNT,
    "unchecked": _field(_TALLY, "What could not be checked, counted by reason."),
    "exempted": _field(_TALLY, "What was let off, counted by the kind of exemption."),
    "notes": {"type": "array", "items": _STRING},
    "findings": {"type": "array", "items": _record(_FINDING)},
}
JSON_SCHEMA = {
    "title": "gates report",
    "description": "What a gate prints with `--format json`. Gates add fields of their own to an outcome and to a finding.",
    **_record({"schema": {"const": SCHEMA}, "outcomes": {"type": "array", "items": _record(_OUTCOME)}}),
}


def render(outcomes: Sequence[Outcome]) -> str:
    return json.dumps({"schema": SCHEMA, "outcomes": [_outcome(outcome) for outcome in outcomes]})


def _outcome(outcome: Outcome) -> dict[str, Any]:
    own_fields = outcome.display.details(outcome.findings), outcome.display.further_details(outcome.findings)
    findings = [
        {**_attributes(finding, _FINDING), **details, **further}
        for finding, details, further in zip(outcome.findings, *own_fields, strict=True)
    ]
    return {**_attributes(outcome, _OUTCOME), "findings": findings, **outcome.details}


def _attributes(subject: Outcome | Finding, names: Mapping[str, Any]) -> dict[str, Any]:
    return {name: getattr(subject, name) for name in names}
