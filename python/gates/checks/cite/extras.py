"""The findings of `gates cite` that are not about one citation."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gates.checks.cite import rules
from gates.checks.cite.describe import FIX
from gates.evidence.citations import Survey, records
from gates.outcome import Debt, Finding
from gates.wording import spell
from gates.workspace.config import Config

_IGNORE_FAULTS = {
    "no-reason": ("this ignore gives no reason", "write the reason after it"),
    "no-end": ("this `ignore-start` is never closed", "close it with an `ignore-end`"),
    "no-start": ("this `ignore-end` closes nothing", "remove it, or open the block with an `ignore-start`"),
    "unknown-directive": (
        "there is no such directive",
        "write ignore, ignore-start, ignore-end or ignore-file",
    ),
}
_DIRECTIVE_WIDTH = len("gates: ignore")


class Figure(NamedTuple):
    path: str
    line: int
    column: int
    number: str
    unit: str
    documents: list[str]
    is_there: bool
    # Its documents have all been deleted.
    is_gone: bool


def missing_figure(figure: Figure) -> Finding:
    amount = f"{figure.number} {figure.unit}"
    if figure.is_gone:
        fault, remedy = (
            "has been deleted",
            "credit the page that has the measurement now, or remove the claim",
        )
    else:
        fault, remedy = "does not have that figure", "correct the figure, or record the measurement there"
    message = f"{amount} is credited to {' or '.join(figure.documents)}, which {fault}"
    debt = Debt(rules.FIGURE.id, figure.path, amount)
    return Finding._about(
        rules.FIGURE, debt, message, remedy, (figure.line, figure.column, len(figure.number))
    )


def idle_ignores(survey: Survey) -> Iterator[Finding]:
    for path, line, column, fault in survey.engine.idle_ignores():
        message, remedy = _IGNORE_FAULTS[fault] if fault else ("this ignore exempts nothing", "remove it")
        rule = rules.BAD_IGNORE if fault else rules.UNUSED_IGNORE
        yield Finding._about(
            rule, Debt(rule.id, path, "ignore"), message, remedy, (line, column, _DIRECTIVE_WIDTH)
        )


def idle_patterns(survey: Survey, config: Config) -> Iterator[Finding]:
    for pattern in survey.engine.unmatched_globs:
        debt, at = Debt(rules.UNUSED_IGNORE.id, config.file, pattern), (config.line_of("cite", pattern), 1, 0)
        message = f"`{pattern}` matches no tracked file"
        yield Finding._about(rules.UNUSED_IGNORE, debt, message, "correct the pattern, or remove it", at)


def unused_records(survey: Survey, is_settled: Callable[[str], bool]) -> Iterator[Finding]:
    """A record is removed only once its file's state is settled: a half-done `mv` must not cost it."""
    for record in survey.orphans():
        if record.local is None:
            cited, fixable = spell(record.written, *record.lines), is_settled(record.file)
            debt, message = (
                Debt(rules.UNUSED_RECORD.id, records.PATH, cited),
                f"{record.file} no longer cites `{cited}`",
            )
            remedy = FIX if fixable else f"`git add` what became of {record.file}, then {FIX}"
            found = Finding._about(rules.UNUSED_RECORD, debt, message, remedy, (record.line, 1, 0))
            found.fixable, found._source = fixable, record
            yield found


def drifted_submodules(survey: Survey) -> Iterator[Finding]:
    for path, gitlink, checkout in survey.engine.drifted_submodules():
        message = (
            f"the submodule {path} is checked out at {checkout[:8]}, but the repository records {gitlink[:8]}"
        )
        remedy = "run `git submodule update`, or `git add` the submodule to record the bump"
        yield Finding._about(
            rules.SUBMODULE_DRIFT, Debt(rules.SUBMODULE_DRIFT.id, ".gitmodules", path), message, remedy
        )
