"""The options that several commands have. It imports nothing that a command may not need."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gates import report
from gates.wording import DURATION_EXAMPLES, parse_duration


def duration(flag: str, description: str) -> Any:
    def parse(text: str) -> float:
        if (seconds := parse_duration(text)) is None:
            raise typer.BadParameter(f"give a time such as {DURATION_EXAMPLES}")
        return seconds

    return typer.Option(flag, metavar="TIME", parser=parse, help=description)


Timeout = Annotated[
    float | None, duration("--timeout", "Give up after this long; 0 means never.  [default: 30m]")
]
Jobs = Annotated[
    int, typer.Option("--jobs", "-j", metavar="N", min=1, max=256, help="Run this many at once.")
]
Manifests = Annotated[
    Path | None, typer.Option("--manifests", metavar="DIR", help="Also write the manifests of tests there.")
]
Format = Annotated[
    report.Format, typer.Option("--format", metavar="FORMAT", help="text, json, sarif or github.")
]
AllowSkipped = Annotated[bool, typer.Option("--allow-skipped", help="Exit with 0 when evidence was missing.")]
Concise = Annotated[bool, typer.Option("--concise", help="Print one line for each finding.")]
Strict = Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")]
Staged = Annotated[
    bool, typer.Option("--staged", help="Judge the index, and only what the staged files affect.")
]
Since = Annotated[
    str | None,
    typer.Option(
        "--since", metavar="REV", help="Report only what broke after the merge base of REV and HEAD."
    ),
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
TextOrJson = Annotated[
    Literal["text", "json"], typer.Option("--format", metavar="FORMAT", help="text or json.")
]
ApiUrl = Annotated[
    str | None,
    typer.Option(
        "--api-url", metavar="URL", help="Ask this API, with the token, instead of that of `origin`."
    ),
]
RequestTimeout = Annotated[
    float | None,
    duration("--timeout", "Give up on a request after this long; 0 means never.  [default: 30s]"),
]
