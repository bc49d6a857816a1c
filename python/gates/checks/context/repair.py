"""Works out the text that gives a client AGENTS.md, without losing anything that a person wrote."""

from collections.abc import Iterator
from contextlib import suppress

from gates.api import GatesError
from gates.checks.context import markdown
from gates.checks.context.clients import Client
from gates.checks.context.options import SOURCE
from gates.tools.adoption import blocks
from gates.workspace import history, store
from gates.workspace.repo import Repo

_NOTICE = f"<!-- A copy of {SOURCE}. Edit that, then run `gates context --fix`. -->"
_VERSIONS_SEARCHED = 50


class EditedCopyError(blocks.UnusableError):
    """To replace the copy would lose somebody's words."""


class Source:
    """AGENTS.md in the version under test."""

    def __init__(self, repo: Repo, path: str, text: str) -> None:
        # If AGENTS.md is a symlink, `path` is its target.
        self._repo, self.path, self.text = repo, path, text

    def versions(self) -> Iterator[str]:
        """Its text, and then what it was in recent commits, as far as this clone has them."""
        yield self.text
        with suppress(GatesError):
            for commit in history.commits(self._repo, [f"-{_VERSIONS_SEARCHED}", "HEAD", "--", self.path]):
                if data := self._repo.read(commit.id, self.path):
                    yield store.decode(data, self.path)


def marked_copy(text: str, path: str, client: Client) -> blocks.Block | None:
    block = None if client.import_line else blocks.find(text, path)
    # An intact block without the notice is that of `gates adopt`, in an AGENTS.md that somebody copied whole.
    return block if block and (block.is_edited or _NOTICE in block.body) else None


def repaired(text: str, path: str, client: Client, source: Source) -> str:
    """`text` is that of the client's file, with its own line endings. Raises UnusableError if no repair is safe."""
    if not client.import_line:
        _refuse_if_left_open(source.text, source.path)
    if block := marked_copy(text, path, client):
        return _with_fresh_copy(text, path, block, source)
    own = text.removeprefix(blocks.BOM)
    # Only today's AGENTS.md counts: text that it once had may have been moved here on purpose.
    if own.split() == source.text.split():
        text = ""
    elif _repeats_most_of(own, source.text):
        remedy = f"move what is new in it to {SOURCE}, delete what it repeats, and run `gates context --fix`"
        raise EditedCopyError(path, f"this file repeats most of {SOURCE}, but differs from it", remedy)
    else:
        _refuse_if_left_open(own, path)
    if not client.import_line:
        return blocks.append(text, path, _copy_of(source.text))
    way = "../" * path.count("/") + SOURCE
    return blocks.append_unmarked(text, f"{client.import_line.format(way)}\n")


def _with_fresh_copy(text: str, path: str, block: blocks.Block, source: Source) -> str:
    # The marker's hash is also wrong after `gates cite --fix` or a formatter has changed both files alike.
    if block.is_edited and block.body not in _copies_since(block, source):
        remedy = f"move the edit to {SOURCE} or outside the markers, delete the copy, and run `gates context --fix`"
        raise EditedCopyError(path, f"somebody has edited this copy of {SOURCE}", remedy, block.first + 1)
    return blocks.refresh(text, path, block, _copy_of(source.text))


def _copies_since(block: blocks.Block, source: Source) -> list[str]:
    """A copy of each version of AGENTS.md since the block was written. If it has older text, somebody put that back."""
    copies = list(map(_copy_of, source.versions()))
    written = (age for age, copy in enumerate(copies) if block.was_written_as(copy))
    return copies[: max(written, default=len(copies))]


def _copy_of(source: str) -> str:
    # `gates adopt` keeps a block in AGENTS.md, whose markers would unbalance those of the copy.
    text = markdown.one_folder_down(blocks.without_markers(source)).strip("\n")
    return f"\n{_NOTICE}\n\n{text}\n\n"


def _refuse_if_left_open(text: str, path: str) -> None:
    if block := markdown.left_open(text):
        raise blocks.UnusableError(path, f"{block} of {path} is never closed", "close it")


def _repeats_most_of(text: str, source: str) -> bool:
    lines = markdown.statements(source)
    return 2 * len(lines & markdown.statements(text)) > len(lines)
