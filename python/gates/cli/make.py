"""`gates make`."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gates import report
from gates.cli import options
from gates.errors import GatesError
from gates.outcome import Outcome, Verdict
from gates.report.terminal import printable
from gates.tools import make as makefiles
from gates.tools.answers import Answer
from gates.workspace.repo import WORKING_TREE, Repo, here

if TYPE_CHECKING:
    from gates.tools.just import Justfile

make = typer.Typer(
    help="Find out which targets a Makefile or Justfile has, without running any of it.", no_args_is_help=True
)

Just = Annotated[bool, typer.Option("--just", help="Read the Justfile even if there is a makefile.")]
VERDICTS = {"declared": Verdict.PASSED, "absent": Verdict.FAILED, "review": Verdict.SKIPPED}


@make.command()
def has(
    target: Annotated[str, typer.Argument(metavar="TARGET")],
    just: Just = False,
    layout: options.TextOrJson = "text",
) -> None:
    """Say whether TARGET has a rule: declared (exit 0), absent (1), or review (2) if only make can tell."""
    if not target.strip():
        raise GatesError("the target is empty; give a name, as in `gates make has test`")
    file = _open(just=just)
    found = file.has(target) if file else Answer("absent", "", 0, _nothing_here(just=just))
    details = {"answer": found.answer, "path": found.path or None, "line": found.line or None}
    outcome = Outcome("make", VERDICTS[found.answer], found.reason, int(bool(file)), {}, [], details=details)
    raise _show(outcome, layout, [f"{target}: {found.answer}: {_explained(found)}"])


@make.command()
def targets(just: Just = False, layout: options.TextOrJson = "text") -> None:
    """List the targets that have a rule; exit with 2 if there may be more."""
    if not (file := _open(just=just)):
        raise GatesError(f"{_nothing_here(just=just)}; change into the folder that has one")
    found = file.targets()
    # Whatever keeps a name that no file can hold from being absent may hide any other.
    doubt = file.doubt() if isinstance(file, makefiles.Makefile) else file.has("\0")
    text = (f"{it.path}:{it.line}: {it.name}{'' if it.is_sure else ' (review)'}" for it in found)
    raise _show(_listing("targets", found, doubt, layout), layout, text)


@make.command()
def lines(layout: options.TextOrJson = "text") -> None:
    """List the logical lines of the Makefile and its includes, each with its kind.

    The kinds are rule, recipe, assignment, define, conditional, include, directive, expansion, comment,
    skipped (in a branch that is never taken) and unread. A `?` marks a line that depends on a condition.
    It exits with 2 if it could not read to the end.
    """
    repo = Repo.open(here())
    if not (file := makefiles.read(repo, WORKING_TREE, repo.relative("."))):
        raise GatesError("this folder has no makefile; change into the folder that has one")
    found = [line for line in file.lines() if line.kind != "blank"]
    text = (f"{it.path}:{it.line}: {it.kind}{'' if it.is_sure else '?'}: {it.text.strip()}" for it in found)
    doubt = file.doubt() if not found or any(it.kind == "unread" for it in found) else None
    raise _show(_listing("lines", found, doubt, layout), layout, text)


def _open(*, just: bool) -> "makefiles.Makefile | Justfile | None":
    repo = Repo.open(here())
    folder = repo.relative(".")
    if not just and (makefile := makefiles.read(repo, WORKING_TREE, folder)):
        return makefile
    from gates.tools import just as justfiles

    return justfiles.read(repo, WORKING_TREE, folder)


def _nothing_here(*, just: bool) -> str:
    return f"this folder has no {'Justfile' if just else 'makefile or Justfile'}"


def _explained(found: Answer) -> str:
    place = f"{found.path}:{found.line}" if found.line else found.path
    return f"{place}: {found.reason}" if place else found.reason


def _listing(field: str, items: list[Any], doubt: Answer | None, layout: str) -> Outcome:
    reason = _explained(doubt) if doubt and doubt.answer == "review" else None
    if reason and layout == "text":
        sys.stderr.write(f"the list may be incomplete: {printable(reason)}\n")
    verdict = Verdict.SKIPPED if reason else Verdict.PASSED if items else Verdict.NOT_APPLICABLE
    details = {field: [item._asdict() for item in items]} if layout == "json" else {}
    return Outcome("make", verdict, reason, len(items), {}, [], details=details)


def _show(outcome: Outcome, layout: str, text: Iterable[str]) -> typer.Exit:
    if layout == "json":
        report.show([outcome], report.Format.JSON, {})
    else:
        report.write(map(printable, text))
    return typer.Exit(report.exit_code([outcome], allow_skipped=False))
