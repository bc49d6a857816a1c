"""A linter's results as the findings of a gate, so that the baseline applies to them."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from gates.api import Context, Gate
from gates.languages.definitions import Definitions
from gates.outcome import Rule, Severity
from gates.pipeline.linter_debt import PREFIX, Debt, Site, sample_of
from gates.tools.lint_reports import Result
from gates.wording import count, some
from gates.workspace.repo import WORKING_TREE

# So much of the marked code tells a finding from its neighbours in the baseline.
_MAX_MARKED = 80
_QUOTED = re.compile(r"""(?<!\w)([`'"])(.+?)\1""")
_POSITION = re.compile(r"\b(?:lines?|rows?|col|columns?|cell) \d+(?:-\d+)?|:\d+", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(?<![\w.])\d{1,15}(?!\w|\.\d)")
_OVER_A_LIMIT = re.compile(
    r"too (?:many|long|large|big|deep|complex)|complexity|exceed|\bmax(?:imum)?\b", re.IGNORECASE
)
_SIZE_ALONE = re.compile(r"(?:too complex \(|complexity of )(\d{1,15})\b(?!\.\d)")


def as_gate(step: str, results: Sequence[Result]) -> Gate:
    rules = {result.rule: Rule(f"{PREFIX}{step}/{result.rule}", Severity.ERROR, "", "") for result in results}
    return Gate(f"{PREFIX}{step}", "", list(rules.values()), partial(_report, results, rules), examples=())


def measured_size(message: str) -> int | None:
    """The 55 of `Too many statements (55 > 50)`. None unless the message says that something is over a limit."""
    words = _POSITION.sub("", _QUOTED.sub("", message))
    if not _OVER_A_LIMIT.search(words):
        return None
    numbers = _WHOLE_NUMBER.findall(words)
    # A size is reported only when it is above its limit, so of the two it is the larger.
    if len(numbers) == 2:
        return max(map(int, numbers))
    # Any other number that stands alone may be the limit.
    alone = _SIZE_ALONE.search(words) if len(numbers) == 1 and "max" not in words.lower() else None
    return int(alone[1]) if alone and "exceed" not in words else None


def _report(results: Sequence[Result], rules: Mapping[str, Rule], context: Context[Any, Any]) -> None:
    repo = context.repo

    @cache
    def source(file: Path | None) -> tuple[str, Definitions]:
        if file is None:
            return context.config.file, Definitions("", b"")
        path = Path(os.path.relpath(file.resolve(), repo.root.resolve())).as_posix()
        data = None if path.startswith("..") or not file.is_file() else repo.read(WORKING_TREE, path)
        return path, Definitions(path, data or b"")

    @cache
    def sample(file: Path | None, definition: str | None) -> str:
        return sample_of(definition, source(file)[1].lines_of(definition)) if definition else ""

    context.examined()
    unparsed, untied = set(), set()
    # The results are of today only, and no upgrade of gates changes what another tool finds.
    for result in () if context.scope.is_comparison else results:
        path, definitions = source(result.file)
        line = "".join(definitions.lines[result.line - 1 : result.line])
        marked = line[result.column - 1 : result.end_column and result.end_column - 1].strip() or line
        message = result.message.replace(f"{repo.root}/", "")
        finding = context.report(
            rules[result.rule],
            path,
            result.line,
            result.message,
            "mend it",
            subject=_subject(marked if result.end_column else _quoted_from(line, message) or marked, message),
            column=result.column,
            width=len(marked),
        )
        definition, size = definitions.at(result.line), measured_size(message)
        if result.is_parse_error:
            # Nothing in such a file is measured, so the file as a whole may not grow.
            size = sum(1 for text in definitions.lines if text.strip())
            finding.message += f"; the linter cannot parse this file of {count(size, 'non-blank line')}"
            unparsed.add(path)
        elif definition is None:
            context.unchecked("findings-not-tied-to-a-function")
            untied.add(path)
        site = Site(definition, size, sample(result.file, definition))
        finding.source = Debt(finding.identity, site, _subject(marked, message))
    if unparsed:
        context.unchecked("syntax-error", len(unparsed))
        context.unseen.append(lambda known: known.path in unparsed)
        context.note(
            f"the linter cannot parse {some(sorted(unparsed))}, so its rules may not have been applied there"
        )
    if untied:
        context.note(
            f"gates cannot tell the function of some findings in {some(sorted(untied))}, "
            "so an equal finding elsewhere in the file could take their place"
        )


def _quoted_from(line: str, message: str) -> str | None:
    """If a linter marks no end, what it quotes says more than the rest of the line, which may be other prose."""
    return next((text for _, text in _QUOTED.findall(message) if text in line), None)


def _subject(marked: str, message: str) -> str:
    """Without numbers, so that neither a line shift nor another limit makes a known finding new."""
    words = re.sub(r"\b\d+\b", "N", message)
    return f"{' '.join(marked.split())[:_MAX_MARKED]}: {words}"
