"""GitHub Actions: annotations, and a step summary.

GitHub shows ten annotations of each kind, and a citation that a pull request broke is usually
outside its diff. So the summary is what people will read.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from gates.errors import GatesError
from gates.outcome import Finding, Outcome, Verdict
from gates.report.terminal import PLAIN, printable
from gates.report.text import closing

# A step summary may hold 1 MiB.
MAX_SUMMARY_BYTES = 900_000
_ENTITIES = {ord(mark): f"&#{ord(mark)};" for mark in "&<>|`*_[]\\~#@$!:"}


def render(outcomes: Sequence[Outcome]) -> Iterator[str]:
    for outcome in outcomes:
        yield from map(_annotation, outcome.findings)
        level = "warning" if outcome.verdict is Verdict.SKIPPED else "notice"
        census = "%0A".join(map(_data, closing(outcome, PLAIN)))
        yield f"::{level} title=gates {outcome.gate}::{census}"


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def _annotation(finding: Finding) -> str:
    # Columns are refused for a span of several lines.
    columns = (
        f",col={finding.column},endColumn={finding.end_column}" if finding.line == finding.end_line else ""
    )
    place = f"file={_property(finding.path)},line={finding.line},endLine={finding.end_line}{columns}"
    message = _data(f"{finding.path}:{finding.line}: {finding.message}\nhelp: {finding.help}")
    return f"::{finding.severity} {place},title={_property(finding.rule)}::{message}"


def write_step_summary(outcomes: Sequence[Outcome]) -> None:
    if not (file := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    budget = MAX_SUMMARY_BYTES // max(len(outcomes), 1)
    try:
        with Path(file).open("a", encoding="utf-8") as summary:
            summary.writelines(f"{line}\n" for outcome in outcomes for line in _summary(outcome, budget))
    except OSError as error:
        raise GatesError(
            f"cannot write the step summary {file}: {error.strerror}; check GITHUB_STEP_SUMMARY"
        ) from None


def _markdown(text: str) -> str:
    return printable(text).translate(_ENTITIES)


def _summary(outcome: Outcome, budget: int) -> Iterator[str]:
    heading, *census = closing(outcome, PLAIN)
    yield f"### gates {_markdown(heading)}\n"
    yield from (f"- {_markdown(line.lstrip(' -'))}" for line in census)
    if outcome.findings:
        yield "\n| Where | Rule | Finding | Next step |\n| --- | --- | --- | --- |"
    for shown, finding in enumerate(outcome.findings):
        cells = (f"{finding.path}:{finding.line}", finding.rule, finding.message, finding.help)
        row = f"| {' | '.join(map(_markdown, cells))} |"
        budget -= len(row.encode()) + 1
        if budget < 0:
            yield f"\n{len(outcome.findings) - shown:,} more did not fit here; the step's log has them all."
            break
        yield row
    yield ""
