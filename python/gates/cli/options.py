"""The options that several commands have. It imports nothing that a command may not need."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gates import report
from gates.options import JOBS, TIMEOUT, Option, parse_time
from gates.process import hook

_RANGE = "gates.range"


def for_typer(option: Option) -> Any:
    def parse(text: str) -> Any:
        try:
            return option.parse and option.parse(text)
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(
        *option.flags, metavar=option.metavar, help=option.help, parser=option.parse and parse
    )


def duration(flag: str, description: str) -> Any:
    return for_typer(Option(description, "TIME", [flag], parse=parse_time))


def _unless_nothing_is_staged(context: typer.Context, staged: bool) -> bool:
    """Where pre-commit runs a hook and stages nothing, the hook judges the working tree."""
    if staged and hook.is_pre_commit_without_a_commit():
        context.meta[_RANGE] = hook.range_of_pre_commit()
        return False
    return staged


def _or_that_of_pre_commit(context: typer.Context, since: str | None) -> str | None:
    ends = context.meta.get(_RANGE)
    return ends[0] if ends and since is None else since


Timeout = Annotated[float | None, for_typer(TIMEOUT._replace(flags=["--timeout"]))]
Jobs = Annotated[int, for_typer(JOBS)]
Manifests = Annotated[
    Path | None,
    typer.Option(
        "--manifests", metavar="DIR", help="Also write the records of which tests ran into this folder."
    ),
]
Sandbox = Annotated[bool, typer.Option("--sandbox", help="Run with no network and a read-only system.")]
Format = Annotated[
    report.Format,
    typer.Option("--format", metavar="FORMAT", help="Print the report as text, json, sarif or github."),
]
AllowSkipped = Annotated[
    bool,
    typer.Option(
        "--allow-skipped", help="Exit with 0 even if gates could not check everything, as in a shallow clone."
    ),
]
Concise = Annotated[bool, typer.Option("--concise", help="Print one line for each finding.")]
Strict = Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")]
Staged = Annotated[
    bool,
    typer.Option(
        "--staged",
        help="Check what is staged, and report only what the staged change affects.",
        callback=_unless_nothing_is_staged,
        is_eager=True,
    ),
]
Since = Annotated[
    str | None,
    typer.Option(
        "--since",
        metavar="REV",
        help="Report only what broke since this branch left REV (their merge base).",
        callback=_or_that_of_pre_commit,
    ),
]
Fetch = Annotated[
    bool, typer.Option("--fetch", help="In a partial clone, fetch the objects that are needed.")
]
NoCache = Annotated[
    bool, typer.Option("--no-cache", help="Neither read nor write the cache; the report is the same.")
]
TextOrJson = Annotated[
    Literal["text", "json"], typer.Option("--format", metavar="FORMAT", help="Print text or json.")
]
