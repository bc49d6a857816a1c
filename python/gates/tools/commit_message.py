"""Reads a commit message as a hook is given it."""

import re
import sys
from pathlib import Path

from gates.errors import GatesError

MAX_MESSAGE_BYTES = 16 << 20
_SCISSORS = re.compile(rb"(?ms)^\S -{20,} >8 -{20,}\r?$.*")


def read_message(file: Path) -> tuple[str, bytes]:
    """A name for it, and the text that git would keep."""
    if str(file) == "-" and sys.stdin is None:
        raise GatesError("standard input is closed; give --message a text file")
    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
            text = stream.read(MAX_MESSAGE_BYTES + 1)
    except OSError as error:
        raise GatesError(
            f"cannot read {file}: {error.strerror}; give --message a text file, or - for stdin"
        ) from None
    if len(text) > MAX_MESSAGE_BYTES:
        raise GatesError(f"{file} is over 16 MiB, which is too large for a commit message; check the path")
    # Git drops the diff of `commit --verbose` and its own comments from the message.
    text = _SCISSORS.sub(b"", text)
    if file.name.endswith("MSG"):
        text = re.sub(rb"(?m)^#.*", b"", text)
    return "<stdin>" if str(file) == "-" else file.name, text
