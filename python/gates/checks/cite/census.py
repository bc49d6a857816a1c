"""How much a run checked, what it could not, and the closing lines that say so."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from gates._core import Citation, Reference, kinds_among, with_status
from gates.api import Context
from gates.checks.cite import references, rules
from gates.checks.cite.places import writable_guess
from gates.outcome import Finding, Identity, Outcome
from gates.wording import count, listed, some
from gates.workspace.citations import Survey

# For each reason: what is counted, and what is said of it.
_WORDS = {
    "no-such-file": ("citation", "of a file that this repository does not have"),
    "untracked-file": ("citation", "of a file that git does not track"),
    "written-before-its-file": ("citation", "written before the cited file was committed"),
    "ambiguous-path": ("citation", "with a path that fits several files"),
    "no-owner": ("line number", "whose file is unclear"),
    "other-branch": ("link", "to another branch"),
    "other-project": (
        "link",
        "to a URL that may be this project's; if it is, add it to `urls` under [cite] in gates.toml",
    ),
    "other-repository": ("citation", "of a commit in another repository"),
    "unclear-commit": ("citation", "of an older or other version of the code, whose commit is unclear"),
    "unclear-number": ("citation", "whose number may be a count and not a line"),
    "absolute-path": ("citation", "with an absolute path, which may lead into another checkout"),
    "example": ("citation", "in quoted output, or given as an example"),
    "vendored": ("citation", "in vendored code, which is about another project"),
    "migration": ("citation", "in a migration, which must not change once it is applied"),
    "in-git-lfs": ("citation or file", "whose text is in Git LFS, where gates does not read it"),
    "unknown-commit": ("citation", "of a commit or tag that this clone does not have"),
    "not-text": ("citation", "of a file that is not text"),
    "wordless": ("citation", "of lines that are blank or only punctuation, and may have moved"),
    "indistinct": ("citation", "of lines that look right today, but perhaps by chance"),
    "ignored": ("citation or reference", "covered by a `gates: ignore` comment"),
    "undated-archive": ("citation", "in an archived page, written in a commit that this clone does not have"),
    "unmerged-file": ("citation", "in or of a file that has merge conflicts"),
    "shallow-history": ("citation", "older than the history of this shallow clone"),
    "missing-object": ("citation or file", "for which this clone lacks git objects"),
    "submodule-absent": ("citation", "of a file that is, or may be, in a submodule that is not checked out"),
    "undated-reference": ("reference", "that may be broken, but this clone lacks the history to tell"),
    "about-elsewhere": (
        "reference",
        "to something that is gone, in a sentence that may be about the past or another project",
    ),
    "unclear-name": ("name", "that may be defined where gates cannot see it"),
    "unclear-command": ("command", "that may be defined where gates cannot see it"),
    "relative-lines": ("range", "whose numbers count from the start of an excerpt, not of the file"),
    "oversized-file": ("file", "too large to read"),
    "binary-file": ("file", "with a NUL byte, which gates does not read"),
}


# These share one line of the summary, so that a first run stays short.
_OF_REFERENCES = ("about-elsewhere", "unclear-name", "unclear-command")
_KINDS = {"path": "path", "name": "name", "heading": "heading", "command": "command", "quote": "quotation"}


def counted(reason: str, number: int) -> str:
    """The reason's id comes last, since `--list` and JSON give only that."""
    noun, words = _WORDS[reason]
    return f"{count(number, noun, noun.replace(' or', 's or') + 's')} {words} ({reason})"


STATUSES = (
    "fresh",
    "moved",
    "resized",
    "changed",
    "ambiguous",
    "invalid",
    "misnamed",
    "archived",
    "unchecked",
)
# The other statuses are plain words.
_STATUS_WORDS = {
    "fresh": "correct",
    "resized": "whose range grew or shrank",
    "changed": "whose text was edited or deleted",
    "ambiguous": "whose new place is unclear",
    "invalid": "that could never have been right",
    "misnamed": "that never matched the sentence",
    "archived": "about the past",
}
# Reasons that mean evidence is missing, with the way to get it.
MISSING_EVIDENCE = {
    "shallow-history": "this clone is shallow; run `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout",
    "missing-object": "this clone lacks git objects; pass `--fetch` to have gates fetch them, or make a full clone",
    "submodule-absent": "a submodule is not checked out; run `git submodule update --init`",
    "unmerged-file": "a file has merge conflicts; resolve them",
}
_UNREAD = {
    "oversized-file": "too large to read, at over 64 MiB",
    "binary-file": "not read, because of a NUL byte (if it is text, save it as UTF-8)",
    "in-git-lfs": "not read, because git has only a pointer to Git LFS",
    "missing-object": "not read, because this clone lacks their content",
}
# From this many errors on, a report says where they are and how to begin.
VERY_RED = 50


@dataclass
class Census:
    statuses: Counter[str]
    unchecked: Counter[str]
    exempted: dict[str, int]
    ignored_citations: int
    named: int
    edited: int
    # Those in generated files, which are checked and never rewritten.
    generated: int
    # `path::Name` references that were checked.
    symbols: int
    # The other references: by kind, those that hold and those that do not.
    held: Counter[str]
    broken: Counter[str]
    left_alone: int
    foreign_names: int
    # The citing paths of those that this clone cannot date.
    undated: frozenset[str]
    figures: int
    files: int
    # The files that could not be read, by reason.
    unread: Mapping[str, Sequence[str]]
    absent_submodules: Sequence[str]
    # The citing path and the numbers of each citation whose evidence is missing.
    unseen: frozenset[tuple[str, str]]

    @classmethod
    def of(
        cls, citations: Sequence[Citation], unnumbered: Sequence[Reference], figures: int, survey: Survey
    ) -> Self:
        engine = survey.engine
        kinds = kinds_among(citations)

        def number_of(is_counted: Callable[[Citation], bool], *, are_numbered: bool = True) -> int:
            return sum(
                number for it, number in kinds if (it.symbol is None) == are_numbered and is_counted(it)
            )

        undecided = with_status(citations, ["unchecked"])
        unchecked = Counter(citation.reason or "" for citation in undecided)
        unchecked.update(it.reason or "" for it in unnumbered if it.status == "unchecked")
        statuses = Counter[str]()
        for citation, number in kinds:
            if citation.symbol is None:
                statuses[citation.status] += number
            if citation.has_unknown_edits:
                unchecked["undated-reference"] += number
        unread: dict[str, list[str]] = {}
        for path, reason in engine.unread_files:
            unread.setdefault(reason, []).append(path)
            unchecked[reason] += 1
        cited: list[Citation | Reference] = [*undecided, *unnumbered]
        exempted = {"ignored": unchecked["ignored"], "excluded-files": engine.excluded_files}
        return cls(
            statuses=statuses,
            unchecked=Counter(dict(sorted(unchecked.items()))),
            exempted={name: number for name, number in exempted.items() if number},
            ignored_citations=number_of(lambda citation: citation.reason == "ignored"),
            named=number_of(lambda citation: citation.is_named),
            edited=number_of(lambda citation: citation.edited),
            generated=number_of(lambda citation: citation.is_in_generated_file),
            symbols=number_of(lambda citation: citation.status != "unchecked", are_numbered=False),
            held=Counter(it.kind for it in unnumbered if it.status == "fresh"),
            broken=Counter(it.kind for it in unnumbered if it.fault),
            left_alone=engine.references_left_alone,
            foreign_names=engine.foreign_names,
            undated=frozenset(it.path for it in cited if it.reason == "undated-reference"),
            figures=figures,
            files=engine.scanned_files,
            unread=unread,
            absent_submodules=engine.absent_submodules,
            unseen=frozenset(
                (it.path, it.label.rpartition(":")[2]) for it in undecided if it.reason in MISSING_EVIDENCE
            ),
        )

    def _is_unseen(self, known: Identity) -> bool:
        return (
            any(known.path in files for files in self.unread.values())
            or known.path in self.undated
            or (known.path, known.subject.rpartition(":")[2]) in self.unseen
        )

    def report(self, context: Context[Any, Any]) -> None:
        gaps = [
            f"{self.unchecked[reason]:,} unchecked because {remedy}"
            + (f" ({some(self.absent_submodules)})" if reason == "submodule-absent" else "")
            for reason, remedy in MISSING_EVIDENCE.items()
            if self.unchecked[reason]
        ]
        if gaps:
            context.skip(". ".join(gaps))
        context.examined(self.statuses.total() - self.statuses["unchecked"] + self.symbols + self.figures)
        context.examined(self.held.total() + self.broken.total())
        context.if_nothing_examined(
            "no citation could be checked" if self.unchecked else "no citations to check"
        )
        context.note(*self._notes())
        context.unseen.append(self._is_unseen)
        context.outcome.unchecked |= self.unchecked
        context.outcome.exempted |= self.exempted
        self.describe(context.outcome)

    def count_as_names(self, number: int) -> None:
        """For fresh citations whose numbers have just become names."""
        self.statuses["fresh"] -= number
        self.symbols += number
        self.named = min(self.named, self.statuses.total())

    def describe(self, outcome: Outcome) -> None:
        """A repair changes the statuses, and then this is called again."""
        outcome.details |= self._details()
        outcome.display.summary, outcome.display.explains_unchecked = self._summary(), True
        outcome.display.next_steps = partial(_next_steps, has_fixed="fixed" in outcome.details)

    def _notes(self) -> list[str]:
        notes = []
        ignored = self.ignored_citations
        found, unchecked = self.statuses.total() - ignored, self.statuses["unchecked"] - ignored
        if 2 * unchecked > found > 0:
            notes.append(
                f"more than half of the citations went unchecked ({unchecked:,} of {found:,}); "
                "`gates cite --list` shows each with its reason"
            )
        notes += [f"{_UNREAD[reason]}: {some(files)}" for reason, files in self.unread.items()]
        return notes

    def _details(self) -> dict[str, Any]:
        found = self.statuses.total()
        statuses = {status: self.statuses[status] for status in STATUSES}
        counts = {
            "named": self.named,
            "bare": found - self.named,
            "edited": self.edited,
            "generated": self.generated,
        }
        others = {
            "symbols": self.symbols,
            "references": self.held.total() + self.broken.total(),
            "references_held": self.held.total(),
            "references_left_alone": self.left_alone,
            "foreign_names": self.foreign_names,
            "figures": self.figures,
            "files": self.files,
        }
        return {"census": {"citations": found, **statuses, **counts, **others}}

    def _summary(self) -> list[str]:
        has_references = bool(self.held or self.broken)
        lines = [self._of_citations()] if self.statuses.total() or not has_references else []
        lines += self._further_counts()
        if has_references:
            lines.append(self._of_references())
        # The line of the verdict counts those that are ignored.
        said = ("ignored", *(_OF_REFERENCES if has_references else ()))
        reasons = [(reason, number) for reason, number in self.unchecked.most_common() if reason not in said]
        gaps = [counted(reason, number) for reason, number in reasons]
        lines += (
            ["unchecked:", *(f"  {gap}" for gap in gaps)]
            if len(gaps) > 1
            else [f"unchecked: {gap}" for gap in gaps]
        )
        return lines

    def _of_citations(self) -> str:
        numbers = {status: self.statuses[status] for status in STATUSES}
        numbers["unchecked"] -= self.ignored_citations
        numbers["ignored"] = self.ignored_citations
        statuses = ", ".join(
            f"{number:,} {_STATUS_WORDS.get(status, status)}" for status, number in numbers.items() if number
        )
        total = (
            f"{count(self.statuses.total(), 'citation')} (path:line) in {count(self.files, 'scanned file')}"
        )
        return f"{total}: {statuses}" if statuses else total

    def _further_counts(self) -> list[str]:
        lines = [
            f"{number:,} of them {'is' if number == 1 else 'are'} {words}"
            for number, words in (
                (self.named, "written with the name of the cited code"),
                (self.generated, "in a generated file, which `--fix` never rewrites"),
            )
            if number
        ]
        if self.edited:
            lines.append(
                f"{count(self.edited, 'cited range')} had edits between the first and the last line, "
                "which is allowed unless you turn on `cite/edited`"
            )
        others = [
            f"{count(number, noun)} {words}"
            for number, noun, words in (
                (self.symbols, "name", "written as path::Name"),
                (self.figures, "figure", "credited to a document"),
            )
            if number
        ]
        return [*lines, f"also checked: {', '.join(others)}"] if others else lines

    def _of_references(self) -> str:
        checked, unclear = self.held + self.broken, sum(self.unchecked[reason] for reason in _OF_REFERENCES)
        kinds = listed([count(checked[kind], noun) for kind, noun in _KINDS.items() if checked[kind]])
        results = ((self.held.total(), "correct"), (self.broken.total(), "broken"))
        line = f"{kinds} checked: {', '.join(f'{number:,} {word}' for number, word in results if number)}"
        return f"{line}; {unclear:,} more could not be checked (`--list` says why)" if unclear else line


def has_writable_guess(finding: Finding) -> bool:
    if isinstance(finding.source, Reference):
        return finding.rule != rules.DEFINITION_EDITED.id and references.is_guessed(finding.source)
    is_guessable = rules.by_status(finding) in (*rules.GUESSABLE, rules.NO_SUCH_NAME.id)
    return is_guessable and bool(writable_guess(finding.source))


def _next_steps(findings: Sequence[Finding], *, has_fixed: bool) -> list[str]:
    fixable = [finding for finding in findings if finding.fixable]
    # Nearly all findings are of this rule, which has neither a resized range nor a guess.
    moved = rules.MOVED.id
    others = [finding for finding in findings if finding.rule != moved]
    resized = sum(finding.fixable and rules.by_status(finding) == rules.RESIZED.id for finding in others)
    guessed = sum(map(has_writable_guess, others))
    lines = []
    if len(fixable) > resized and not has_fixed:
        lines.append(f"`gates cite --fix` can repair {count(len(fixable) - resized, 'finding')}")
    if resized:
        command = "`--fix --resized` also repairs" if lines else "`gates cite --fix --resized` can repair"
        lines.append(f"{command} {count(resized, 'range')} that grew or shrank")
    if guessed:
        fixes = count(guessed, "likely fix", "likely fixes")
        if resized:
            offer = f"`--fix --unsafe-fixes` does all that, and also applies {fixes}"
        elif lines:
            offer = f"`--fix --unsafe-fixes` also applies {fixes}"
        else:
            offer = f"`gates cite --fix --unsafe-fixes` can apply {fixes}"
        lines.append(f"{offer}; check the diff afterwards")
    errors = Counter([finding.path for finding in findings if finding.severity == "error"])
    if errors.total() >= VERY_RED:
        folders = Counter[str]()
        for path, number in errors.items():
            folders[path.rpartition("/")[0] or "."] += number
        lines += [
            "most errors are in "
            + ", ".join(f"{folder}/ ({number:,})" for folder, number in folders.most_common(5)),
            "to get to a passing run:",
            "  - add pages about the past, such as old plans and audits, to `archive` under [cite] in gates.toml",
            "  - `gates cite --review` asks you about each finding that is left"
            if has_fixed
            else "  - `gates cite --fix` makes the safe repairs, and `gates cite --review` asks you about the rest",
            "  - `gates baseline` records today's findings, so that only new ones fail",
            "  - `gates cite --since origin/main` reports only what a branch broke",
        ]
    return lines
