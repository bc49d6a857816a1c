"""What is the same for every parser: languages, decoding, limits and positions."""

import codecs
import io
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import StrEnum
from typing import TypeVar

N = TypeVar("N")

MAX_BYTES = 2_000_000
MAX_DEPTH = 400


class Language(StrEnum):
    PYTHON = "python"
    RUST = "rust"
    GO = "go"
    JAVASCRIPT = "javascript"
    TYPESCRIPT = "typescript"
    TSX = "tsx"


_EXTENSIONS = {
    **dict.fromkeys(("py", "pyw"), Language.PYTHON),
    "rs": Language.RUST,
    "go": Language.GO,
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), Language.JAVASCRIPT),
    **dict.fromkeys(("ts", "mts", "cts"), Language.TYPESCRIPT),
    "tsx": Language.TSX,
}


class UnparsedError(Exception):
    """A file has no tree to trust. The caller counts it as unchecked, under `reason`."""

    def __init__(self, reason: str, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.reason = reason
        self.line = line


def language_of(path: str) -> Language | None:
    _, dot, extension = path.rpartition(".")
    return _EXTENSIONS.get(extension) if dot else None


def decode(data: bytes, language: Language | None) -> str:
    """The text that positions refer to: no BOM, and lines that end in LF. A stray byte costs only itself."""
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    if language is not Language.PYTHON:
        return data.decode(encoding, "replace").replace("\r\n", "\n")
    import tokenize

    text = data.decode(encoding, "replace")
    # A cookie can name a codec that is unknown, or is not one for text.
    with suppress(SyntaxError, LookupError, ValueError):
        text = data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0], "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encoded(text: str) -> bytes:
    """Both parsers count in bytes of UTF-8."""
    data = text.encode(errors="replace")
    if len(data) > MAX_BYTES:
        raise UnparsedError("too-large", f"it is larger than {MAX_BYTES // 1_000_000} MB")
    return data


def column_after(start_of_line: bytes) -> int:
    return len(start_of_line.decode(errors="replace")) + 1


def unreadable() -> UnparsedError:
    return UnparsedError("unreadable", "it is too large, or missing from this clone")


def too_deep() -> UnparsedError:
    return UnparsedError("too-deep", "it is nested too deeply")


def descend(root: N, children: Callable[[N], Iterable[N]]) -> dict[N, N | None]:
    """Every node with its parent, each before its children. Refuses a tree that is nested too deeply."""
    parents: dict[N, N | None] = {root: None}
    level = [root]
    for _ in range(MAX_DEPTH):
        below = {child: node for node in level for child in children(node)}
        if not below:
            return parents
        parents.update(below)
        level = list(below)
    raise too_deep()
