"""The `invariant:` tests, each with its refutations worked out against today's files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from gates.checks import selection
from gates.checks.claims import refutation
from gates.checks.claims.refutation import Edit, InapplicableError
from gates.checks.gate import Scope
from gates.evidence import registries
from gates.evidence.registries.model import Registry, Survey, Test
from gates.evidence.syntax import UnparsedError, decode, language_of
from gates.evidence.syntax import tests as syntax
from gates.evidence.syntax.tests import Remark
from gates.workspace import Workspace
from gates.workspace.repo import INDEX

Read = Callable[[str], bytes | None]


class Refutation(NamedTuple):
    """Prose has neither an edit nor a fault."""

    line: int
    text: str
    edit: Edit | None = None
    # The whole file with the edit made.
    edited: str | None = None
    fault: InapplicableError | None = None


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


@dataclass(frozen=True)
class Census:
    claims: Sequence[Claim]
    unanchored: Sequence[Registry]
    # Only the files that may hold a claim.
    unparsed: Mapping[str, UnparsedError]

    @classmethod
    def take(cls, survey: Survey, read: Read, is_asked: Callable[[str], bool]) -> "Census":
        claims = [
            Claim(
                test, _one_line(test.invariant), [_refutation(it, test, survey, read) for it in test.refuted]
            )
            for test in survey.tests
            if test.invariant
        ]
        anchored = {it for claim in claims for it in claim.test.live}
        anchored |= {
            it.registry for test in survey.tests if test.is_ratchet for it in test.lists if it.registry
        }
        return cls(
            [it for it in claims if any(map(is_asked, it.paths()))],
            [it for it in survey.registries if it not in anchored and is_asked(it.path)],
            {path: it for path, it in survey.unparsed.items() if is_asked(path) and _may_claim(read(path))},
        )


def survey(workspace: Workspace, scope: Scope) -> tuple[Census, selection.Selection]:
    repo = workspace.repo
    staged = repo.changed_paths(INDEX, scope.since) if scope.view == INDEX else None
    selection.select(workspace, scope, "claims", lambda _: False)  # refuses a path that matches nothing
    # A claim and its registry may lie on different sides of the scope.
    chosen = selection.select(workspace, replace(scope, paths=()), "claims", registries.is_source)
    census = Census.take(
        registries.survey(workspace, scope.view, chosen.paths),
        lambda path: repo.ask(lambda _: chosen.files.read(path)),
        lambda path: selection.is_in(scope, path) and (staged is None or path in staged),
    )
    return census, chosen


def _refutation(remark: Remark, test: Test, survey: Survey, read: Read) -> Refutation:
    found = Refutation(remark.line, _one_line(remark))
    try:
        if not found.text:
            raise InapplicableError("it is empty", f"write {refutation.SYNTAX}")
        if not (edit := refutation.parse(found.text)):
            return found
        found = found._replace(edit=edit)
        if (data := read(edit.path)) is None:
            raise InapplicableError(
                f"{edit.path} is not a tracked file",
                "spell its path from the repository's root, or `git add` it",
            )
        claiming = {it.name for it in survey.tests if it.path == edit.path and it.invariant}
        language = language_of(edit.path)
        tests = syntax.find(decode(data, language), language).tests if claiming and language else ()
        # A Rust test shares its file with the code, so a refutation would find its own quotation.
        quoting = {line for it in tests if it.name in claiming for line, _ in (*it.comments, *it.docstring)}
        spans = [it.span for it in tests if (edit.path, it.name) == (test.path, test.name)]
        own = {line for it in spans for line in range(it.line, it.end_line + 1)}
        return found._replace(edited=refutation.apply(edit, data, quoting=quoting, own=own))
    except InapplicableError as fault:
        return found._replace(fault=fault.with_traceback(None))


def _one_line(remark: Remark) -> str:
    return " ".join(it.strip() for it in remark.text.strip().split("\n"))


def _may_claim(data: bytes | None) -> bool:
    return data is None or "invariant:" in decode(data, None).lower()
