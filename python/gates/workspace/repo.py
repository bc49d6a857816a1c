"""The repository, as the engine reads it."""

import os
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Self, TypeVar

from gates._core import EngineError, Files, NeedsRevision, Repository
from gates.errors import GatesError
from gates.process.git import git

T = TypeVar("T")

# Which version of the files is meant: one of these, or a commit id.
WORKING_TREE = "working-tree"
INDEX = "index"


def is_under(path: str, folder: str) -> bool:
    """A path is under itself."""
    return f"{path}/".startswith(f"{folder}/")


def here() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise GatesError("the current folder no longer exists; change into a git checkout") from None


class Repo:
    def __init__(self, engine: Repository, directory: Path) -> None:
        self._engine = engine
        self._directory = directory
        self.root = engine.root
        self.state = engine.git_dir.absolute() / "gates" / "state"

    @classmethod
    def open(cls, directory: Path, *, discover: bool = True) -> Self:
        """The repository around `directory`, or without `discover` the one at it."""
        if not directory.is_dir():
            raise GatesError(f"{directory} is not a folder; run gates from a git checkout")
        directory = directory.resolve()
        try:
            return cls(Repository(directory, discover=discover), directory)
        except EngineError as error:
            raise GatesError(str(error)) from None

    def without_cache(self) -> Self:
        return type(self)(self._engine.without_cache(), self._directory)

    def ask(self, question: Callable[[Repository], T]) -> T:
        """Calls the engine. It cannot read reftable, so there git resolves names for it."""
        while True:
            try:
                return question(self._engine)
            except NeedsRevision as need:
                (name,) = need.args
                found = git(
                    self.root, "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}"
                )
                if found is None and git(self.root, "rev-parse", "--git-dir") is None:
                    raise GatesError(
                        f"{self.root} keeps its references in reftable, which needs git 2.45 or later on PATH"
                    ) from None
                self._engine.learn_revision(name, found)
            except EngineError as error:
                raise GatesError(str(error)) from None

    def find_commit(self, revision: str) -> str | None:
        return self.ask(lambda engine: engine.find_commit(revision))

    def merge_base(self, revision: str) -> str:
        return self.ask(lambda engine: engine.merge_base(revision))

    def read(self, view: str, path: str) -> bytes | None:
        """None if no regular file is there."""
        if PurePath(path).anchor or ".." in PurePath(path).parts:
            raise GatesError(
                f"{path} may lead out of the repository; give a path from the root, with no `..`"
            )
        if view == WORKING_TREE and any(
            it.is_symlink() for it in (self.root / path, (self.root / path).parent)
        ):
            raise GatesError(
                f"{path} is behind a symlink, which gates does not follow; put the file itself there"
            )
        return self.ask(lambda engine: engine.read_file(view, path))

    def files(self, view: str) -> Files:
        return self.ask(lambda engine: engine.files(view))

    def changed_paths(self, view: str, since: str | None = None) -> frozenset[str]:
        """Those that differ from the commit `since`, or from HEAD."""
        since = since or self.find_commit("HEAD")
        return frozenset(self.ask(lambda engine: engine.changed_paths(view, since)))

    def relative(self, typed: str | os.PathLike[str]) -> str:
        """A path as typed in the current folder, from the root; empty for the root itself."""
        location = Path(os.path.normpath(self._directory / typed))
        for spelling in (location, location.parent.resolve() / location.name, location.resolve()):
            if spelling.is_relative_to(self.root):
                return "/".join(spelling.relative_to(self.root).parts)
        raise GatesError(f"{typed} is outside the repository at {self.root}; name a path inside it")

    def relative_or_rooted(self, typed: str) -> str:
        """As `relative`, but a path copied from a report, which is from the root, works too."""
        here = self.relative(typed)
        is_rooted = not (self.root / here).exists() and (self.root / typed).exists()
        return self.relative(self.root / typed) if is_rooted else here
