"""Findings as diagnostics. The editor is sent those of a file only when they have changed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from lsprotocol import types

from gates.outcome import Finding, Severity
from gates.report.terminal import printable
from gates.server.documents import Document
from gates.server.project import Project

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
}


def diagnostic(finding: Finding, document: Document) -> types.Diagnostic:
    return types.Diagnostic(
        range=document.range_of((finding.line, finding.column, finding.end_line, finding.end_column)),
        message=f"{printable(finding.message)}\n{printable(finding.help)}",
        severity=_SEVERITIES[finding.severity],
        code=finding.rule,
        source="gates",
    )


class Diagnostics:
    def __init__(self, project: Project, send: Callable[[types.PublishDiagnosticsParams], None]) -> None:
        self._project, self._send = project, send
        # By path: the URI under which its diagnostics were sent, and a hash of them with the file's text.
        self._shown: dict[str, tuple[str, int]] = {}

    def show(self, findings: Sequence[Finding], paths: Collection[str] | None) -> None:
        """`findings` are all that `paths` have. None stands for every file."""
        by_path = defaultdict(list)
        for finding in findings:
            by_path[finding.path].append(finding)
        paths = {*by_path, *self._shown} if paths is None else paths
        # What the user is looking at goes first.
        for path in sorted(paths, key=lambda path: (path not in self._project.buffers, path)):
            if path in by_path:
                self._show_in(path, by_path[path])
            elif shown := self._shown.pop(path, None):
                self._send(types.PublishDiagnosticsParams(shown[0], []))

    def _show_in(self, path: str, findings: Sequence[Finding]) -> None:
        document, uri, shown = self._project.document(path), self._project.uri_of(path), self._shown.get(path)
        said = [(it.rule, it.severity, it.line, it.column, it.message, it.help) for it in findings]
        self._shown[path] = uri, hash((document.text, *said))
        if shown and shown[0] != uri:
            self._send(types.PublishDiagnosticsParams(shown[0], []))
        if shown != self._shown[path]:
            buffer, listed = self._project.buffers.get(path), [diagnostic(it, document) for it in findings]
            self._send(types.PublishDiagnosticsParams(uri, listed, buffer.version if buffer else None))
