"""The table and the options of `gates cite`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from gates.api import Argument, Context, Option
from gates.workspace.schema import TEXT, Patterns, list_of

_URLS = list_of(TEXT, 'a list of URLs, such as ["https://example.com/team/project"]')
_MODES = ("--fix", "--diff", "--review", "--accept", "--apply", "--new", "--citing", "--why", "--message")
_OF_A_REPORT = ("--staged", "--since", "--list", "--format", "PATHS")
_WIDENS = ("--fix", "--diff")


class Settings(NamedTuple):
    include: Patterns = ()
    exclude: Patterns = ()
    archive: Patterns = ()
    record: bool = False
    base: str | None = None
    urls: Annotated[Sequence[str], _URLS] = ()


def _mode(help: str, metavar: str | None, *excludes: str) -> Option:
    return Option(help, metavar, excludes=(*_MODES, *excludes))


class Options(NamedTuple):
    paths: Annotated[list[str] | None, Argument("Citing files or folders; all by default.", "[PATHS]...")] = (
        None
    )
    fix: Annotated[bool, Option("Repair the citations and references whose move is proved.")] = False
    diff: Annotated[bool, Option("Show what --fix would change, and write nothing.")] = False
    resized: Annotated[bool, Option("Also repair ranges that grew or shrank.", needs=_WIDENS)] = False
    unsafe_fixes: Annotated[
        bool,
        Option("Also write resized ranges, stale quotations, and guesses of high confidence.", needs=_WIDENS),
    ] = False
    to_names: Annotated[
        bool, Option("Also rewrite each citation of a definition as path::Name.", needs=_WIDENS)
    ] = False
    why: Annotated[
        str | None, _mode("Tell what each commit did to one citation.", "FILE:LINE[:COL]", *_OF_A_REPORT)
    ] = None
    review: Annotated[
        bool, _mode("Walk through what no repair can settle.", None, "--staged", "--list", "--format")
    ] = False
    accept: Annotated[
        list[str] | None,
        _mode("Record that a citation is right as it stands.", "FILE:LINE[:COL]", *_OF_A_REPORT),
    ] = None
    apply: Annotated[
        Path | None,
        _mode("Carry out a JSON list of decisions, all or none; - reads stdin.", "FILE", *_OF_A_REPORT),
    ] = None
    new: Annotated[
        str | None,
        _mode(
            "Print a verified citation; also PATH:LINE-END, PATH::NAME.", "PATH:LINE", *_OF_A_REPORT, "--base"
        ),
    ] = None
    citing: Annotated[
        str | None, _mode("List who cites a file or a line.", "PATH[:LINE]", "--staged", "--since")
    ] = None
    list_all: Annotated[
        bool, Option("List every citation and reference with its status.", flags=["--list"])
    ] = False
    message: Annotated[
        Path | None,
        _mode("Check a commit message or other text; - reads stdin.", "FILE", "--since", "--base", "PATHS"),
    ] = None
    base: Annotated[str | None, Option("Take the citations as right at REV.", "REV")] = None


Cite = Context[Settings, Options]
