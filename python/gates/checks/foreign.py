"""Another linter's results as findings, so that the baseline can hold its old debt."""

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from gates.evidence.sarif import Result
from gates.evidence.syntax import decode, language_of
from gates.outcome import Debt, Finding, Outcome, Rule, Severity, Verdict
from gates.workspace import Workspace
from gates.workspace.repo import WORKING_TREE

PREFIX = "sarif:"
MAX_MARKED = 80


def outcome(workspace: Workspace, step: str, results: Sequence[Result]) -> Outcome:
    repo, gate = workspace.repo, f"{PREFIX}{step}"

    @cache
    def source(file: Path | None) -> tuple[str, list[str]]:
        if file is None:
            return workspace.config.file, []
        path = Path(os.path.relpath(file.resolve(), repo.root.resolve())).as_posix()
        data = None if path.startswith("..") or not file.is_file() else repo.read(WORKING_TREE, path)
        return path, decode(data or b"", language_of(path)).split("\n")

    findings = []
    for it in results:
        path, lines = source(it.file)
        line = "".join(lines[it.line - 1 : it.line])
        marked = line[it.column - 1 : it.end_column and it.end_column - 1].strip() or line
        # Neither a line shift nor a smaller figure in the message makes old debt new.
        words = re.sub(r"\b\d+\b", "N", it.message.replace(f"{repo.root}/", ""))
        rule = Rule(f"{gate}/{it.rule}", Severity.ERROR, "", "")
        debt = Debt(rule.id, path, f"{' '.join(marked.split())[:MAX_MARKED]}: {words}")
        findings.append(Finding._about(rule, debt, it.message, "mend it", (it.line, it.column, len(marked))))
    findings.sort(key=lambda it: (it.path, it.line, it.column, it.rule))
    return Outcome(gate, Verdict.PASSED, None, 1, {}, findings)
