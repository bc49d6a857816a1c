"""How a gate declares its own command-line options: as the annotated fields of a NamedTuple.

    class Options(NamedTuple):
        deep: Annotated[bool, Option("Also look inside archives.")] = False

`gates.api` exports these. They are kept apart from it because every command has options, and must start quickly.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

from gates.wording import DURATION_EXAMPLES, parse_duration


class Option(NamedTuple):
    """`--name`, after its field."""

    help: str
    metavar: str | None = None
    # Its spellings, if not the name of its field.
    flags: Sequence[str] = ()
    # It means nothing without one of these flags.
    needs: Sequence[str] = ()
    # The flags that cannot be given with it. An argument goes by its field's name, in capitals.
    excludes: Sequence[str] = ()
    # Makes the value from what was typed. It raises ValueError, saying what to give instead.
    parse: Callable[[str], Any] | None = None


class Argument(NamedTuple):
    """A positional argument, or with a list as its type, any number of them."""

    help: str
    metavar: str | None = None
    excludes: Sequence[str] = ()


def parse_time(typed: str) -> float:
    if (seconds := parse_duration(typed)) is None:
        raise ValueError(f"give a time such as {DURATION_EXAMPLES}")
    return seconds


def _parse_jobs(typed: str) -> int:
    if not (str(typed).isdecimal() and 1 <= int(typed) <= 256):
        raise ValueError("give a number from 1 to 256")
    return int(typed)


def _parse_reason(typed: str) -> str:
    if not typed.strip():
        raise ValueError("the reason is empty; say why")
    return typed


JOBS = Option("Run this many at once.", "N", ("--jobs", "-j"), parse=_parse_jobs)
TIMEOUT = Option("Give up after this long; 0 means never.  [default: 30m]", "TIME", parse=parse_time)
REQUEST_TIMEOUT = TIMEOUT._replace(
    help="Give up on a request after this long; 0 means never.  [default: 30s]"
)
API_URL = Option("Send the requests, and your token, to this API instead of that of `origin`.", "URL")
ACCEPT = Option("Record today's counts under .gates/.", excludes=("--staged", "--since", "--format"))
REASON = Option(
    "Why this is acceptable; it is stored for reviewers.", "TEXT", needs=("--accept",), parse=_parse_reason
)

# The pipeline narrows the scope to a field named `paths`.
Paths = Annotated[list[str] | None, Argument("Files or folders; all by default.", "[PATHS]...")]
Accept = Annotated[bool, ACCEPT]
Reason = Annotated[str | None, REASON]
