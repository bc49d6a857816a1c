"""Reads the files of an adoption, and the block in each that gates manages.

A block's first marker holds a hash of the block, which shows whether somebody has edited it.
"""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from gates._core import fenced_lines
from gates.errors import GatesError
from gates.tools import document
from gates.workspace import adoption, store, toml
from gates.workspace.repo import WORKING_TREE, Repo


def read_file(repo: Repo, view: str, path: str) -> bytes | None:
    if view == WORKING_TREE:
        file, folders = repo.root / path, [repo.root / it for it in PurePosixPath(path).parents[:-1]]
        if any(it.is_symlink() for it in (file, *folders)):
            remedy = "put the file itself there, or decline its part in [adopt]"
            raise UnusableError(path, "it is a symlink or behind one, which gates does not follow", remedy)
        if any(it.is_file() for it in folders) or (file.exists() and not file.is_file()):
            raise UnusableError(path, "no regular file can be there", "move what is in the way")
    return repo.read(view, path)


def parse_file(text: str, path: str) -> Any:
    """The data of a YAML, TOML or JSON file, and None for any other."""
    text = store.decode(text.encode(), path)
    try:
        match PurePosixPath(path).suffix:
            case ".yml" | ".yaml":
                return document.parse(text, path)
            case ".toml":
                return toml.loads(text)
            case ".json":
                return json.loads(text)
    except (GatesError, ValueError, RecursionError) as error:
        line, _, problem = str(error).removeprefix(f"{path}:").partition(": ")
        if line.isdigit():
            problem = problem.removesuffix("; correct it there")
            raise UnusableError(path, problem, "correct it there", int(line)) from None
        raise UnusableError(path, f"this does not parse: {error}", "correct it there") from None
    return None


VERSION = 1
BOM = "\ufeff"
_IN_CODE = re.compile(r"[ \t]*# ?gates:(begin|end)(?: v(\d{1,6}) (\w+))?(?: for (?P<name>[\w-]+))?\s*")
_IN_MARKDOWN = re.compile(r" {0,3}<!-- ?gates:(begin|end)(?: v(\d{1,6}) (\w+))? ?-->\s*")
# Dependabot and its like raise these, which is no edit of the user's.
_VERSION_OF_AN_ACTION = re.compile(r"(?m)^( *uses: [\w./-]+)@[0-9a-f]{40}\b.*")


class UnusableError(GatesError):
    """A file that gates can neither trust nor safely change."""

    def __init__(self, path: str, problem: str, remedy: str, line: int = 1) -> None:
        super().__init__(f"{path}{f':{line}' if line > 1 else ''}: {problem}; {remedy}")
        self.problem, self.remedy, self.line = problem, remedy, line


class Block(NamedTuple):
    # Where its markers stand among the lines of the file, from 0.
    first: int
    last: int
    # Between them, with LF.
    body: str
    # The hash in its first marker.
    digest: str | None
    name: str = ""

    def was_written_as(self, body: str) -> bool:
        # Earlier releases wrote only the first 12 digits.
        return self.digest in (_digest(body), _digest(body)[:12])

    @property
    def is_edited(self) -> bool:
        return not self.was_written_as(self.body)


def text_of(data: bytes, path: str) -> str:
    """Text that encodes to the same bytes again."""
    try:
        if b"\0" not in data:
            return data.decode()
    except UnicodeDecodeError:
        pass
    raise UnusableError(path, "this is not UTF-8 text", "save it as UTF-8")


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix(BOM))


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def name_for(part: str) -> str:
    """The config of a hook manager has a block for each hook, so all but the first need a name."""
    return part if part in adoption.FURTHER_HOOKS else ""


def find(text: str, path: str, name: str = "") -> Block | None:
    lines = lines_of(text)
    pattern = _IN_MARKDOWN if is_markdown(path) else _IN_CODE
    live = outside_fences(lines) if is_markdown(path) else enumerate(lines)
    markers = [(at, marker) for at, line in live if (marker := pattern.fullmatch(line))]
    markers = [(at, marker) for at, marker in markers if (marker.groupdict().get("name") or "") == name]
    if not markers:
        return None
    if [marker[1] for _, marker in markers] != ["begin", "end"]:
        remedy = "keep one `gates:begin` and then one `gates:end`, or neither"
        raise UnusableError(path, "its markers are unbalanced or repeated", remedy, markers[-1][0] + 1)
    (first, begin), (last, _) = markers
    if int(begin[2] or VERSION) > VERSION:
        problem = f"its block has version {begin[2]}, and this gates reads {VERSION}"
        raise UnusableError(path, problem, "upgrade gates", first + 1)
    body = "".join(lines[first + 1 : last]).replace("\r\n", "\n")
    return Block(first, last, body, begin[3], name)


def outside_fences(lines: list[str]) -> Iterator[tuple[int, str]]:
    fenced = set(fenced_lines("".join(lines).encode()))
    return ((at, line) for at, line in enumerate(lines) if at + 1 not in fenced)


def insert(text: str, path: str, at: int, body: str, name: str = "") -> str:
    """With a new block before the line `at`."""
    return _splice(text, at, at, _sealed(body, path, name))


def append(text: str, path: str, body: str, name: str = "") -> str:
    joined = append_unmarked(text, _sealed(body, path, name))
    if find(joined, path, name) is None:
        raise UnusableError(path, "it ends inside fenced code", "close the fence", len(lines_of(text)))
    return joined


def append_unmarked(text: str, paragraph: str) -> str:
    """With `paragraph` at its end, after a blank line and with the line endings of `text`."""
    lines = lines_of(text)
    gap = "\n" if lines and lines[-1].strip() else ""
    return _splice(text, len(lines), len(lines), gap + paragraph)


def refresh(text: str, path: str, block: Block, body: str) -> str:
    return (
        text
        if body == block.body
        else _splice(text, block.first, block.last + 1, _sealed(body, path, block.name))
    )


def without(text: str, block: Block) -> str:
    return _splice(text, block.first, block.last + 1, "")


def without_markers(markdown: str) -> str:
    """Keeps what is between them, so that the text can go inside another block."""
    lines = lines_of(markdown)
    markers = {at for at, line in outside_fences(lines) if _IN_MARKDOWN.fullmatch(line)}
    # Two blank lines in a row would offend a Markdown linter.
    gaps = {at - 1 for at in markers if at and not "".join(lines[at - 1 : at + 2 : 2]).strip()}
    return "".join(line for at, line in enumerate(lines) if at not in markers and at not in gaps)


def _digest(body: str) -> str:
    """Spelling checkers take 32 digits for a hash. In fewer they find words."""
    return sha256(_VERSION_OF_AN_ACTION.sub(r"\1", body).encode()).hexdigest()[:32]


def _sealed(body: str, path: str, name: str) -> str:
    indent = " " * (len(body) - len(body.lstrip(" ")))
    comment = "<!-- {} -->\n" if is_markdown(path) else indent + "# {}\n"
    suffix = f" for {name}" if name else ""
    begin, end = f"gates:begin v{VERSION} {_digest(body)}{suffix}", f"gates:end{suffix}"
    return comment.format(begin) + body + comment.format(end)


def _splice(text: str, start: int, stop: int, new: str) -> str:
    lines = lines_of(text)
    before = "".join(lines[:start])
    if before and not before.endswith("\n"):
        new = "\n" + new
    if 2 * text.count("\r\n") > text.count("\n"):
        new = new.replace("\n", "\r\n")
    return BOM * text.startswith(BOM) + before + new + "".join(lines[stop:])
