"""The witness of a gate that shows only a finding's own line, and offers no fix."""

from collections.abc import Sequence
from dataclasses import dataclass

from gates._core import Files
from gates.evidence.syntax import decode, language_of
from gates.outcome import Evidence, Finding, Span


@dataclass(frozen=True)
class SourceWitness:
    files: Files

    def evidence(self, findings: Sequence[Finding]) -> list[Evidence]:
        lines = {path: self._lines(path) for path in {finding.path for finding in findings}}
        return [Evidence(lines[finding.path].get(finding.line), []) for finding in findings]

    def replacements(self, findings: Sequence[Finding]) -> list[list[tuple[Span, str]]]:
        return [[] for _ in findings]

    def _lines(self, path: str) -> dict[int, str]:
        data = self.files.read(path)
        return dict(enumerate(decode(data, language_of(path)).split("\n"), 1)) if data else {}
