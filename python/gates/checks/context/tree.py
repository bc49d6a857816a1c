"""The tracked files as a client opens them. Unlike other gates, this one has to follow symlinks."""

import os
import posixpath

from gates.checks.context.options import GateContext
from gates.tools.adoption import blocks
from gates.workspace import history, store
from gates.workspace.repo import INDEX, WORKING_TREE, is_under

_MAX_LINKS = 8


class UnknownLinkError(Exception):
    """The target of a symlink cannot be read in the version under test."""


class Tree:
    def __init__(self, context: GateContext) -> None:
        self._context, self._repo, self._view = context, context.repo, context.scope.view
        self.links = context.files.symlinks()

    def link_at(self, path: str) -> str | None:
        """The symlink that `path` is, or lies behind."""
        return next((link for link in self.links if is_under(path, link)), None)

    def resolve(self, path: str) -> str | None:
        """The tracked regular file that `path` leads to."""
        real = self._follow(path)
        return real if real and self._context.files.blob_id(real) else None

    def files_at(self, path: str) -> tuple[set[str], int]:
        """The tracked files at or under `path`, by their real names, and how many symlinks there lead to none."""
        files: set[str] = set()
        pending, dead_ends = [path], 0
        for name in pending:
            real = self._follow(name)
            found = [file for file in self._context.files.paths() if real and is_under(file, real)]
            links = [link for link in self.links if real and is_under(link, real)]
            files.update(found)
            pending += [link for link in links if link not in pending]
            if self.link_at(name) and not (found or links):
                dead_ends += 1
        return files, dead_ends

    def text(self, path: str) -> str:
        """Raises GatesError if it is not UTF-8, which is all that clients read."""
        if (data := self._context.read(path)) is None:
            raise blocks.UnusableError(path, "this file is too large to read", "shorten it")
        return store.decode(blocks.text_of(data, path).encode(), path)

    def any_text(self, path: str) -> str:
        """For an imported file, which may be of any kind."""
        return self._context.text(path) or ""

    def _follow(self, path: str) -> str | None:
        for _ in range(_MAX_LINKS):
            path = posixpath.normpath(path)
            if not (link := self.link_at(path)):
                return path
            if not (target := self._target(link)):
                break
            path = posixpath.join(posixpath.dirname(link), target + path.removeprefix(link))
        return None

    def _target(self, link: str) -> str | None:
        if self._view == WORKING_TREE:
            if (location := self._repo.root / link).is_symlink():
                return location.readlink().as_posix()
            if not self._repo.has(link):
                return None
        elif self._view != INDEX:
            # The engine reads a symlink only from the index, which will do if the commit has the same one.
            names = (f"{self._view}:{link}", f":0:{link}")
            if len({history.object_id(self._repo.root, name) for name in names}) > 1:
                raise UnknownLinkError(link)
        return os.fsdecode(self._repo.read(INDEX, link) or b"")
