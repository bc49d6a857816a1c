"""`gates server`."""

import gc
import signal
from typing import Annotated

import typer

from gates.errors import GatesError


def server(
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True, help="Some editors always pass it.")] = False,
) -> None:
    """Run the language server for `gates cite`, on stdin and stdout."""
    try:
        from gates.server.handlers import serve
    except ModuleNotFoundError as error:
        if error.name not in ("pygls", "lsprotocol"):
            raise
        raise GatesError(
            "the language server needs the `server` extra; reinstall gates with it, "
            "as in `pip install '.[server]'` in its checkout"
        ) from None
    # Unlike the other commands, it lives long enough for cycles to add up. The modules have none to collect.
    gc.freeze()
    gc.enable()
    # Python's own handler would wait for the thread that reads stdin.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    raise typer.Exit(serve())
