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
    paths: Annotated[
        list[str] | None,
        Argument("Check only the references written in these files or folders.", "[PATHS]..."),
    ] = None
    fix: Annotated[bool, Option("Update each reference whose target has provably moved.")] = False
    diff: Annotated[bool, Option("Show what --fix would change, and write nothing.")] = False
    resized: Annotated[
        bool, Option("With --fix or --diff: also repair line ranges that grew or shrank.", needs=_WIDENS)
    ] = False
    unsafe_fixes: Annotated[
        bool,
        Option(
            "With --fix or --diff: also apply fixes that are likely but not proved, and repair resized ranges and outdated code blocks.",
            needs=_WIDENS,
        ),
    ] = False
    to_names: Annotated[
        bool,
        Option(
            "With --fix or --diff: also rewrite each path:line that cites a definition (its header, its doc "
            "comment or all of it) as path::Name. Links, lists, and names that are not unique in their file "
            "keep their numbers.",
            needs=_WIDENS,
        ),
    ] = False
    why: Annotated[
        str | None,
        _mode(
            "Show when the citation written at this place was made, and each commit that moved or changed its code.",
            "FILE:LINE[:COL]",
            *_OF_A_REPORT,
        ),
    ] = None
    review: Annotated[
        bool,
        _mode(
            "Ask about each citation that --fix cannot repair: renumber it, accept it or skip it.",
            None,
            "--staged",
            "--list",
            "--format",
        ),
    ] = False
    accept: Annotated[
        list[str] | None,
        _mode(
            "Record in .gates/ that the citation written at this place is right as it stands.",
            "FILE:LINE[:COL]",
            *_OF_A_REPORT,
        ),
    ] = None
    apply: Annotated[
        Path | None,
        _mode(
            "Read a JSON list of decisions from FILE (- for stdin), each of which renumbers or accepts one citation. "
            "If one is invalid, nothing is written.",
            "FILE",
            *_OF_A_REPORT,
        ),
    ] = None
    new: Annotated[
        str | None,
        _mode(
            "Print a citation of this code, with its name, to paste into a page; also takes PATH:LINE-END or PATH::NAME.",
            "PATH:LINE",
            *_OF_A_REPORT,
            "--base",
        ),
    ] = None
    citing: Annotated[
        str | None,
        _mode("List the references to this folder, file or line.", "PATH[:LINE]", "--staged", "--since"),
    ] = None
    list_all: Annotated[
        bool, Option("List every citation and reference with its status.", flags=["--list"])
    ] = False
    message: Annotated[
        Path | None,
        _mode("Check a commit message or other text; - reads stdin.", "FILE", "--since", "--base", "PATHS"),
    ] = None
    base: Annotated[
        str | None,
        Option(
            "Assume that every citation was correct in commit REV, and check what changed after it. "
            "Use it if the history was imported or squashed. REV need not be an ancestor.",
            "REV",
        ),
    ] = None


Cite = Context[Settings, Options]
