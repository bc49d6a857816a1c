"""`gates cite`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gates import report
from gates.checks.cite.run import Options, Run
from gates.checks.gate import Scope
from gates.cli import cite_modes, options, shared
from gates.cli.message import read_message
from gates.errors import GatesError

# What each mode cannot be combined with. The modes exclude one another too.
_CONFLICTS = {
    "--fix": (),
    "--review": ("--staged", "--list", "--format"),
    "--accept": ("--staged", "--since", "--list", "--format", "PATHS"),
    "--new": ("--staged", "--since", "--base", "--list", "--format", "PATHS"),
    "--citing": ("--staged", "--since"),
    "--why": ("--staged", "--since", "--list", "--format", "PATHS"),
    "--message": ("--since", "--base", "PATHS"),
}


def cite(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATHS]...", help="Citing files or folders; all by default."),
    ] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Repair the citations whose move is proved.")] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Show what --fix would change, and write nothing.")
    ] = False,
    resized: Annotated[
        bool, typer.Option("--resized", help="Also repair ranges that grew or shrank.")
    ] = False,
    unsafe_fixes: Annotated[
        bool,
        typer.Option("--unsafe-fixes", help="Also write resized ranges, and guesses of high confidence."),
    ] = False,
    why: Annotated[
        str | None,
        typer.Option("--why", metavar="FILE:LINE[:COL]", help="Tell what each commit did to one citation."),
    ] = None,
    review: Annotated[bool, typer.Option("--review", help="Walk through what no repair can settle.")] = False,
    accept: Annotated[
        list[str] | None,
        typer.Option(
            "--accept", metavar="FILE:LINE[:COL]", help="Record that a citation is right as it stands."
        ),
    ] = None,
    new: Annotated[
        str | None,
        typer.Option(
            "--new", metavar="PATH:LINE", help="Print a verified citation; also PATH:LINE-END, PATH::NAME."
        ),
    ] = None,
    citing: Annotated[
        str | None, typer.Option("--citing", metavar="PATH[:LINE]", help="List who cites a file or a line.")
    ] = None,
    list_all: Annotated[bool, typer.Option("--list", help="List every citation with its status.")] = False,
    message: Annotated[
        Path | None,
        typer.Option(
            "--message", metavar="FILE", help="Check a commit message or other text; - reads stdin."
        ),
    ] = None,
    base: Annotated[
        str | None, typer.Option("--base", metavar="REV", help="Take the citations as right at REV.")
    ] = None,
    staged: options.Staged = False,
    since: options.Since = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
    no_cache: options.NoCache = False,
    fetch: options.Fetch = False,
) -> None:
    """Find path:line citations that have drifted, and repair them."""
    values: dict[str, object] = {
        "--review": review,
        "--accept": accept,
        "--new": new,
        "--why": why,
        "--citing": citing,
        "--message": message,
        "--staged": staged,
        "--since": since,
        "--base": base,
        "--list": list_all,
        "PATHS": paths,
        "--fix": fix or diff,
        "--format": layout is not report.Format.TEXT,
    }
    _refuse_conflicts({flag for flag, value in values.items() if value not in (None, False, [])})
    if (resized or unsafe_fixes) and not (fix or diff):
        raise GatesError(
            f"{'--resized' if resized else '--unsafe-fixes'} only widens a repair; add --fix or --diff"
        )

    with shared.workspace_here(no_cache=no_cache, fetch=fetch, staged=staged) as workspace:
        if new is not None:
            return cite_modes.print_new(workspace, new)
        if why is not None:
            return cite_modes.print_why(workspace, why, base)
        if accept:
            return cite_modes.accept(workspace, accept, base)
        scope = Scope.of(workspace.repo, paths=paths or (), staged=staged, since=since)
        text = read_message(message) if message else None
        options = Options(
            scope,
            base,
            text,
            fix=fix,
            resized=resized,
            unsafe_fixes=unsafe_fixes,
            preview=diff,
            list_citations=list_all,
            strict=strict,
        )
        run = Run(workspace, options)
        if review:
            return cite_modes.review(run)
        if citing is not None:
            return cite_modes.print_citing(run, citing, layout)
        outcome = run.finish()

    if diff:
        patch = cite_modes.patch(run)
        if layout is report.Format.TEXT:
            cite_modes.print_patch(patch, outcome)
            raise typer.Exit(report.exit_code([outcome], allow_skipped=allow_skipped))
        outcome = replace(
            outcome, details={**outcome.details, "diff": patch.decode(errors="surrogateescape")}
        )
    if list_all and layout is report.Format.TEXT:
        from gates.report import listing

        report.write(listing.render([*outcome.details["citations"], *outcome.details["symbols"]]))
        concise = True
    raise shared.report_and_exit([outcome], layout, concise=concise, allow_skipped=allow_skipped)


def _refuse_conflicts(given: set[str]) -> None:
    for mode in sorted(given & _CONFLICTS.keys()):
        if clash := sorted(given & {*_CONFLICTS, *_CONFLICTS[mode]} - {mode}):
            names = " and ".join("--fix or --diff" if it == "--fix" else it for it in (mode, clash[0]))
            raise GatesError(f"{names} do not go together; run them one after the other")
