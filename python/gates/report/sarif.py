"""SARIF 2.1.0, as one run, since GitHub keeps one upload per tool."""

import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from gates._core import __version__
from gates.outcome import Finding, Outcome, Rule, Severity, Span, Verdict
from gates.report.terminal import PLAIN, printable
from gates.report.text import closing

# GitHub refuses a whole run that has more.
MAX_RESULTS = 25_000
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.OFF: "none"}


def render(outcomes: Sequence[Outcome], rules: Mapping[str, Rule]) -> str:
    index = {name: position for position, name in enumerate(rules)}
    findings = [finding for outcome in outcomes for finding in outcome.findings]
    # Errors go first, so that only warnings are lost if that is enough.
    kept = set(map(id, sorted(findings, key=lambda it: it.severity is not Severity.ERROR)[:MAX_RESULTS]))
    results = []
    for outcome in outcomes:
        own = [finding for finding in outcome.findings if id(finding) in kept]
        each = zip(own, outcome.display.replacements(own), outcome.display.details(own), strict=True)
        results += [_result(it, index[it.rule], edits, details) for it, edits, details in each]
    notifications = [_census(outcome) for outcome in outcomes]
    if left_out := len(findings) - len(results):
        said = f"this report leaves out {left_out:,} of {len(findings):,} results, since code scanning takes {MAX_RESULTS:,}"
        notifications.append(
            {"level": "warning", "message": _message(f"{said}; `--format json` has them all")}
        )
        sys.stderr.write(f"{said}\n")
    invocation = {
        "executionSuccessful": all(outcome.verdict is not Verdict.SKIPPED for outcome in outcomes),
        "toolExecutionNotifications": notifications,
    }
    driver = {"name": "gates", "version": __version__, "rules": [_rule(rule) for rule in rules.values()]}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": results,
    }
    return json.dumps(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    )


def _message(text: str) -> dict[str, str]:
    """Brackets would make a link, and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _census(outcome: Outcome) -> dict[str, Any]:
    level = "warning" if outcome.verdict is Verdict.SKIPPED else "note"
    return {"level": level, "message": _message("\n".join(closing(outcome, PLAIN)))}


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.manual},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _region(span: Span) -> dict[str, int]:
    return dict(zip(("startLine", "startColumn", "endLine", "endColumn"), span, strict=True))


def _result(
    finding: Finding, rule_index: int, edits: Sequence[tuple[Span, str]], details: Mapping[str, Any]
) -> dict[str, Any]:
    file = {"uri": quote(os.fsencode(finding.path)), "uriBaseId": "%SRCROOT%"}
    region = _region(Span(finding.line, finding.column, finding.end_line, finding.end_column))
    result = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(printable(f"{finding.message}; {finding.help}")),
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        # GitHub reads only this key.
        "partialFingerprints": {"primaryLocationLineHash": finding.fingerprint},
    }
    if details:
        result["properties"] = details
    if edits:
        replacements = [
            {"deletedRegion": _region(span), "insertedContent": {"text": text}} for span, text in edits
        ]
        change = {"artifactLocation": file, "replacements": replacements}
        result["fixes"] = [
            {"description": {"text": "Point at where the text is now"}, "artifactChanges": [change]}
        ]
    return result
