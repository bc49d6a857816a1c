"""The findings of `gates cite` that are not about one citation."""

from collections.abc import Iterator

from gates.checks.cite import rules
from gates.checks.cite.describe import FIX, spell
from gates.evidence.citations import Survey, records
from gates.outcome import Debt, Finding, Rule
from gates.workspace.config import Config

_IGNORE_FAULTS = {
    "no-reason": ("this ignore gives no reason", "write the reason after it"),
    "no-end": ("this `ignore-start` is never closed", "close it with an `ignore-end`"),
    "unknown-directive": (
        "there is no such directive",
        "write ignore, ignore-start, ignore-end or ignore-file",
    ),
    "no-start": ("this `ignore-end` closes nothing", "remove it, or open the block with an `ignore-start`"),
}
_DIRECTIVE_WIDTH = len("gates: ignore")


def _finding(
    rule: Rule, debt_path: str, at: tuple[int, int, int], subject: str, message: str, remedy: str
) -> Finding:
    line, column, width = at
    debt = Debt(rule.id, debt_path, subject)
    return Finding(
        rule.id, rule.severity, debt_path, line, column, line, column + width, message, remedy, False, debt
    )


def figure(path: str, line: int, column: int, number: str, unit: str, documents: list[str]) -> Finding:
    message = f"{number} {unit} is credited to {' or '.join(documents)}, which does not have that figure"
    remedy = "correct the figure, or record the measurement there"
    return _finding(rules.FIGURE, path, (line, column, len(number)), f"{number} {unit}", message, remedy)


def idle_ignores(survey: Survey) -> Iterator[Finding]:
    for path, line, column, fault in survey.engine.idle_ignores():
        message, remedy = _IGNORE_FAULTS[fault] if fault else ("this ignore exempts nothing", "remove it")
        rule = rules.BAD_IGNORE if fault else rules.UNUSED_IGNORE
        yield _finding(rule, path, (line, column, _DIRECTIVE_WIDTH), "ignore", message, remedy)


def idle_patterns(survey: Survey, config: Config) -> Iterator[Finding]:
    for pattern in survey.engine.unmatched_globs:
        message, at = f"`{pattern}` matches no tracked file", (config.line_of("cite", pattern), 1, 0)
        yield _finding(
            rules.UNUSED_IGNORE, config.file, at, pattern, message, "correct the pattern, or remove it"
        )


def unused_records(survey: Survey) -> Iterator[Finding]:
    for record in survey.orphans():
        if record.local is None:
            cited = spell((record.written, *record.lines))
            message = f"{record.file} no longer cites `{cited}`"
            found = _finding(rules.UNUSED_RECORD, records.PATH, (record.line, 1, 0), cited, message, FIX)
            found.fixable, found._source = True, record
            yield found


def drifted_submodules(survey: Survey) -> Iterator[Finding]:
    for path, gitlink, checkout in survey.engine.drifted_submodules():
        message = (
            f"the submodule {path} is checked out at {checkout[:8]}, but the repository records {gitlink[:8]}"
        )
        remedy = "run `git submodule update`, or `git add` the submodule to record the bump"
        yield _finding(rules.SUBMODULE_DRIFT, ".gitmodules", (1, 1, 0), path, message, remedy)
