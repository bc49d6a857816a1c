"""The report for a reader: each finding in full, grouped by file when there are many, or a line each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from gates.outcome import Evidence, Finding, Group, Outcome, Severity, Verdict
from gates.report import unchecked
from gates.report.terminal import Painter, printable, width
from gates.wording import clipped, count

# With more findings than this, they are grouped by file and shown briefly.
MAX_IN_FULL = 10
MAX_AT_ONE_PLACE = 50
# For groups that a gate has made: the examples of each, and of all together.
MAX_EXAMPLES = 3
EXAMPLE_LINES = 12
# The characters of a long line that are shown on each side of a finding, and of a quoted line.
MARGIN = 50
MAX_QUOTED = 110
# A longer label does not push the others to the right.
MAX_TAG = 26
_VERDICT_STYLES = {
    Verdict.PASSED: "good",
    Verdict.FAILED: "error",
    Verdict.SKIPPED: "warning",
    Verdict.NOT_APPLICABLE: "bold",
}
# For each key of `exempted`, which is part of the JSON report: what is counted, and why it is let off.
_EXEMPTIONS = {
    "baseline": ("known finding", "hidden by the baseline"),
    "before-since": ("finding", "already there before --since"),
    "below-baseline": ("commit", "at or before the baseline commit"),
    "completed-nearby": ("list", "completed by other tests"),
    "declined": ("part", "of the adoption declined"),
    "equivalent": ("mutant", "allowed by .gates/equivalents"),
    "excepted": ("unrun test", "allowed by [tests.exceptions]"),
    "excluded-files": ("file", "excluded"),
    "foreign": ("commit", "by other authors"),
    "ignored": ("reference", "ignored by a comment"),
    "ignored-fields": ("field", "left out"),
    "known-gaps": ("unrun test", "allowed by .gates/test-gaps"),
    "no-invariant": ("finding", "allowed by the commit message"),
    "not-affected": ("finding", "stated not to affect this project"),
    "partial": ("list", "marked as partial"),
    "pinned": ("call", "allowed by .gates/spawns"),
}


def render(outcome: Outcome, paint: Painter, *, concise: bool) -> Iterator[str]:
    findings, display = outcome.findings, outcome.display
    yield from map(
        printable, [*(display.listing if display.is_concise or not concise else ()), *display.opening]
    )
    if display.opening and findings:
        yield ""
    if concise or display.is_concise or not findings:
        yield from (one_line(finding, paint) for finding in findings)
    else:
        groups = display.groups(findings)
        yield from _summarized(groups, paint)
        summarized = {id(it) for group in groups for it in group.findings}
        findings = [it for it in findings if id(it) not in summarized]
        evidence = display.evidence(findings)
        if len(findings) > MAX_IN_FULL:
            yield from _grouped(list(zip(findings, evidence, strict=True)), paint)
        else:
            for finding, shown in zip(findings, evidence, strict=True):
                yield from in_full(finding, shown, paint)
    notes = [note for note in outcome.notes if note not in display.opening]
    yield from closing(replace(outcome, notes=notes), paint)


def closing(outcome: Outcome, paint: Painter) -> Iterator[str]:
    errors = [finding.severity for finding in outcome.findings].count(Severity.ERROR)
    tally = [
        count(number, noun)
        for number, noun in ((errors, "error"), (len(outcome.findings) - errors, "warning"))
        if number
    ]
    tally += [_exemption(name, number) for name, number in outcome.exempted.items() if number]
    verdict = paint(_VERDICT_STYLES[outcome.verdict], f"{outcome.gate}: {outcome.verdict.replace('_', ' ')}")
    said = "; ".join(filter(None, [outcome.reason, ", ".join(tally)]))
    yield f"{verdict}: {printable(said)}" if said else verdict
    lines = [*outcome.display.summary, *outcome.display.next_steps(outcome.findings)]
    if outcome.unchecked and not outcome.display.explains_unchecked:
        lines.append(f"unchecked: {unchecked.in_words(outcome.unchecked)}")
    yield from (f"  {printable(line)}" for line in lines)
    yield from (f"  {paint('warning', 'note')}: {printable(note)}" for note in outcome.notes)


def _exemption(name: str, number: int) -> str:
    if name not in _EXEMPTIONS:
        return f"{number:,} {name}"
    noun, why = _EXEMPTIONS[name]
    return f"{count(number, noun)} {why}"


def one_line(finding: Finding, paint: Painter) -> str:
    if not paint.has_colour:
        # The same line with fewer calls, since a report can have many thousands.
        heading = f"{finding.line}:{finding.column}: {finding.severity!s}[{finding.rule}]"
        return printable(f"{finding.path}:{heading}: {finding.message}")
    place = f"{printable(finding.path)}:{finding.line}:{finding.column}"
    return f"{paint('bold', place)}: {_heading(finding, paint)}: {printable(finding.message)}"


def in_full(finding: Finding, evidence: Evidence, paint: Painter) -> Iterator[str]:
    numbers = [finding.line, *(number for excerpt in evidence.excerpts for number, _ in excerpt.lines)]
    gutter = len(str(max(numbers + [number for number, _ in evidence.sentence])))

    def frame(mark: str, number: int | str = "") -> str:
        return paint("frame", f"{number:>{gutter}} {mark}")

    yield f"{_heading(finding, paint)}: {paint('bold', printable(finding.message))}"
    yield f"{' ' * gutter}{paint('frame', '-->')} {printable(finding.path)}:{finding.line}:{finding.column}"
    if evidence.source_line is not None:
        before, marked, after = _around(finding, evidence.source_line, is_whole=bool(evidence.sentence))
        yield frame("|")
        for number, text in evidence.sentence or [(finding.line, "")]:
            if number != finding.line:
                yield f"{frame('|', number)} {printable(text.lstrip())}"
                continue
            yield f"{frame('|', number)} {before}{marked}{after}"
            yield f"{frame('|')} {' ' * width(before)}{paint(finding.severity, '^' * max(width(marked), 1))}"
    for excerpt in evidence.excerpts:
        yield f"{frame('=')} {printable(', '.join(filter(None, [excerpt.when, excerpt.caption])))}:"
        indent = min(len(text) - len(text.lstrip()) if text else MAX_QUOTED for _, text in excerpt.lines)
        previous = excerpt.lines[0][0]
        first, last = excerpt.focus if excerpt.focus and evidence.sentence else (0, 0)
        for number, text in excerpt.lines:
            if number > previous + 1:
                yield frame(":")
            previous = number
            yield f"{frame('>' if first <= number <= last else '|', number)} {_clipped(text[indent:])}".rstrip()
    yield f"{frame('=')} {paint('bold', 'help')}: {printable(finding.help)}"
    yield ""


def _summarized(groups: Sequence[Group], paint: Painter) -> Iterator[str]:
    """The more groups there are, the fewer examples each gets, so that all fit on a screen."""
    shown = max(1, min(MAX_EXAMPLES, EXAMPLE_LINES // max(len(groups), 1)))
    for heading, findings, names in groups:
        yield f"{_heading(findings[0], paint)}: {paint('bold', printable(heading))}"
        rows = [
            f"{it.path}:{it.line}  {clipped(name.removeprefix(it.path).lstrip(':> '), MAX_QUOTED)}"
            for it, name in zip(findings[:shown], names, strict=False)
        ]
        if len(findings) > shown:
            rows[-1] += (
                f"  (and {len(findings) - shown:,} more, in {count(len({it.path for it in findings[shown:]}), 'file')})"
            )
        yield from (f"  {printable(row)}".rstrip() for row in rows)
    if groups:
        yield ""


def _grouped(findings: Sequence[tuple[Finding, Evidence]], paint: Painter) -> Iterator[str]:
    for path, group in groupby(findings, lambda it: it[0].path):
        members = list(group)
        yield f"{paint('bold', printable(path))} ({count(len(members), 'finding')})"
        for _, together in groupby(members, lambda it: (it[0].line, it[0].column, it[0].rule, it[0].help)):
            yield from _at_one_place(list(together), paint)
        yield ""


def _at_one_place(findings: Sequence[tuple[Finding, Evidence]], paint: Painter) -> Iterator[str]:
    """Such as the parameters of one test."""
    for finding, _ in findings[:MAX_AT_ONE_PLACE]:
        yield f"  {finding.line}:{finding.column} {_heading(finding, paint)}: {printable(finding.message)}"
    if len(findings) > MAX_AT_ONE_PLACE:
        yield f"    and {len(findings) - MAX_AT_ONE_PLACE:,} more here, which --concise lists"
    finding, evidence = findings[0]
    rows = []
    if evidence.source_line is not None:
        rows.append(("says", "".join(_around(finding, evidence.source_line))))
    for excerpt in evidence.excerpts:
        text = next((text for _, text in excerpt.lines if text), "").strip()
        when = paint("dim", f"  ({printable(excerpt.when)})") if excerpt.when else ""
        rows.append((printable(excerpt.tag), f"{_clipped(text)}{when}"))
    if not finding.fixable:
        rows.append(("help", printable(finding.help)))
    column = max([4, *(len(tag) for tag, _ in rows if len(tag) <= MAX_TAG)])
    yield from (f"    {paint('dim', tag.ljust(column))} {text}" for tag, text in rows)


def _heading(finding: Finding, paint: Painter) -> str:
    return paint(finding.severity, f"{finding.severity}[{finding.rule}]")


def _around(finding: Finding, line: str, *, is_whole: bool = False) -> tuple[str, str, str]:
    start = finding.column - 1
    end = finding.end_column - 1 if finding.end_line == finding.line else len(line)
    before, after = line[:start].lstrip(), line[end:]
    if not is_whole:
        before = before if len(before) <= MARGIN else "…" + before[-MARGIN:]
        after = clipped(after, MARGIN)
    return printable(before), printable(line[start:end]), printable(after)


def _clipped(text: str) -> str:
    return printable(clipped(text, MAX_QUOTED))
