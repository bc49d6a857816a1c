"""The `invariant:` tests, each with its refutations worked out against today's files.

A refutation that can be run has the form: in FILE replace `OLD` with `NEW`.
"""

import codecs
import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gates.api import Context, Rule
from gates.languages import find_tests
from gates.languages.registries.model import Survey, Test
from gates.languages.source import read_source
from gates.languages.tests import Remark
from gates.wording import some

SYNTAX = "refuted: in FILE replace `OLD` with `NEW`"
_OPENING = re.compile(r"in\s+(?:`(?P<quoted>[^`]+)`|(?P<bare>\S+?))[,:]?\s+replace\b\s*", re.IGNORECASE)
# As in Markdown, a text with a backtick in it goes between longer runs of them.
_CHANGE = re.compile(
    r"(?P<a>`+)(?!`)(?P<old>.+?)(?<!`)(?P=a)\s+with\s+(?:nothing\b|(?P<b>`+)(?!`)(?P<new>.+?)(?<!`)(?P=b)(?!`))",
    re.DOTALL,
)


class InapplicableError(Exception):
    def __init__(self, message: str, remedy: str) -> None:
        super().__init__(message)
        self.remedy = remedy


class Edit(NamedTuple):
    path: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"`{self.old}` {f'-> `{self.new}`' if self.new else 'removed'} in {self.path}"


def parse_edit(text: str) -> Edit | None:
    """None for prose. Raises InapplicableError."""
    if not (opening := _OPENING.match(text)):
        return None
    if not (change := _CHANGE.match(text, opening.end())) or not change["old"].strip():
        raise InapplicableError("its form is not understood", f"write {SYNTAX}, or end it `with nothing`")
    old, new = change["old"].strip(), (change["new"] or "").strip()
    if old == new:
        raise InapplicableError("it changes nothing", "give a replacement that breaks the claim")
    return Edit((opening["quoted"] or opening["bare"]).removeprefix("./"), old, new)


def apply_edit(edit: Edit, data: bytes, *, quoting: Container[int] = (), own: Container[int] = ()) -> str:
    """The edited file. Of its lines, `quoting` hold refutations and `own` the claiming test."""
    text = _text(edit.path, data)
    # Any white space matches any other, so a refutation can be wrapped, and can span lines of code.
    pattern = re.compile("(?=({}))".format(r"\s+".join(map(re.escape, edit.old.split()))))
    places, line, counted = [], 1, 0
    for found in pattern.finditer(text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        if line not in quoting:
            places.append((line, found.span(1)))
    outside = [it for it in places if it[0] not in own]
    if places and not outside:
        raise InapplicableError(
            f"`{edit.old}` is part of the claiming test", "break the code that the test checks"
        )
    if not outside:
        raise InapplicableError(f"`{edit.old}` is not in {edit.path}", "quote the code as it is today")
    if len(outside) > 1:
        lines = some([str(it) for it in dict.fromkeys(line for line, _ in outside)])
        raise InapplicableError(
            f"`{edit.old}` occurs {len(outside):,} times in {edit.path} (line {lines})",
            "quote enough of the code to single out one place",
        )
    ((_, (start, end)),) = outside
    return text[:start] + edit.new + text[end:]


def _text(path: str, data: bytes) -> str:
    """With its line endings, since the file may be data in which they matter."""
    try:
        return data.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError:
        raise InapplicableError(
            f"{path} is not UTF-8", "save it as UTF-8, or describe the edit in prose"
        ) from None


@dataclass
class Refutation:
    """Prose has neither an edit nor a fault."""

    line: int
    text: str
    edit: Edit | None = None
    # The whole file with the edit made.
    edited: str | None = None
    fault: InapplicableError | None = None
    # What `--replay` came to.
    result: str | None = None

    @property
    def status(self) -> str:
        return self.result or ("inapplicable" if self.fault else "not-replayed" if self.edit else "prose")


class Claim(NamedTuple):
    test: Test
    statement: str
    refutations: Sequence[Refutation]

    def paths(self) -> set[str]:
        """The files that it is known to rest on."""
        used = (
            *self.test.live,
            *(it.registry for it in self.test.lists),
            *(it.edit for it in self.refutations),
        )
        return {self.test.path, *(it.path for it in used if it)}

    def report(
        self, context: Context[Any, Any], rule: Rule, refutation: Refutation, message: str, help: str
    ) -> None:
        subject = f"{self.test.name}: {refutation.edit or refutation.text}"
        context.report(
            rule, self.test.path, refutation.line, message, help, subject=subject, depends_on=self.paths()
        )


def claims_in(survey: Survey, read: Callable[[str], bytes | None]) -> list[Claim]:
    return [
        Claim(test, _one_line(test.invariant), [_refutation(it, test, survey, read) for it in test.refuted])
        for test in survey.tests
        if test.invariant
    ]


def _refutation(
    remark: Remark, test: Test, survey: Survey, read: Callable[[str], bytes | None]
) -> Refutation:
    found = Refutation(remark.line, _one_line(remark))
    try:
        if not found.text:
            raise InapplicableError("it is empty", f"write {SYNTAX}")
        if not (edit := parse_edit(found.text)):
            return found
        found.edit = edit
        if (data := read(edit.path)) is None:
            raise InapplicableError(
                f"{edit.path} is not a tracked file",
                "spell its path from the repository's root, or `git add` it",
            )
        claiming = {it.name for it in survey.tests if it.path == edit.path and it.invariant}
        file = read_source(edit.path, data, find_tests)[0] if claiming else None
        tests = file.tests if file else ()
        # A Rust test shares its file with the code, so a refutation would find its own quotation.
        quoting = {line for it in tests if it.name in claiming for line, _ in (*it.comments, *it.docstring)}
        spans = [it.span for it in tests if (edit.path, it.name) == (test.path, test.name)]
        own = {line for it in spans for line in range(it.line, it.end_line + 1)}
        found.edited = apply_edit(edit, data, quoting=quoting, own=own)
    except InapplicableError as fault:
        found.fault = fault.with_traceback(None)
    return found


def _one_line(remark: Remark) -> str:
    return " ".join(it.strip() for it in remark.text.strip().split("\n"))
