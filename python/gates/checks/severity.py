"""`[severity]` in the config."""

from collections.abc import Sequence

from gates.outcome import Finding, Severity
from gates.workspace import Workspace


def graded(findings: Sequence[Finding], workspace: Workspace) -> list[Finding]:
    """Gives each finding its configured severity, and drops those that are off."""
    if configured := workspace.config.table("severity"):
        for finding in findings:
            finding.severity = Severity(configured.get(finding.rule, finding.severity))
    return [finding for finding in findings if finding.severity is not Severity.OFF]
