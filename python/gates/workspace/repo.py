"""The repository, as the engine reads it."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Self, TypeVar

from gates._core import EngineError, Files, Repository
from gates.errors import GatesError
from gates.workspace import store
from gates.workspace.git import Git

T = TypeVar("T")
PathT = TypeVar("PathT", bound=PurePath)

# Which version of the files is meant: one of these, or a commit id.
WORKING_TREE = "working-tree"
INDEX = "index"


def is_under(path: str, folder: str) -> bool:
    """A path is under itself."""
    return f"{path}/".startswith(f"{folder}/")


def escape_wildcards(path: str) -> str:
    """For a pattern in the manner of .gitignore that stands for just this path."""
    return re.sub(r"[\\*?\[]", r"\\\g<0>", path)


def here() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise GatesError("the current folder no longer exists; change into a git checkout") from None


def without_verbatim_prefix(location: PathT) -> PathT:
    r"""On Windows, Rust spells a canonical path as `\\?\C:\dir`, and to pathlib that is another drive than `C:`."""
    if found := re.fullmatch(r"\\\\\?\\(?:(?P<on_a_drive>\w:.*)|UNC(?P<on_a_share>\\.*))", str(location)):
        return type(location)(found["on_a_drive"] or f"\\{found['on_a_share']}")
    return location


def _run_git(git_dir: Path, arguments: list[str]) -> bytes | None:
    """For the engine, which starts no program. It asks git about references that are kept in reftable."""
    try:
        return Git.outside_hook(git_dir).output("--git-dir=.", *arguments)
    except GatesError:
        return None


class Repo:
    def __init__(self, engine: Repository, directory: Path) -> None:
        self._engine = engine
        self._directory = without_verbatim_prefix(directory)
        self._fetcher: Fetcher | None = None
        self.root = without_verbatim_prefix(engine.root)
        self.state = engine.git_dir.absolute() / "gates" / "state"

    @classmethod
    def open(cls, directory: Path, *, discover: bool = True) -> Self:
        """The repository around `directory`, or without `discover` the one at it."""
        if not directory.is_dir():
            raise GatesError(f"{directory} is not a folder; run gates from a git checkout")
        directory = directory.resolve()
        try:
            return cls(Repository(directory, discover=discover, run_git=_run_git), directory)
        except EngineError as error:
            raise GatesError(str(error)) from None

    def without_cache(self) -> Self:
        return type(self)(self._engine.without_cache(), self._directory)

    def allow_fetching(self) -> None:
        self._fetcher = Fetcher(self.root)

    def fetch(self, wanted: Callable[[], Sequence[str]]) -> bool:
        """Tells whether any objects were fetched. None are unless the user asked for that."""
        return self._fetcher is not None and self._fetcher.fetch(wanted())

    def ask(self, question: Callable[[Repository], T]) -> T:
        """Calls the engine, and turns its errors into ours."""
        while True:
            try:
                return question(self._engine)
            except EngineError as error:
                if not self.fetch(self._engine.take_missing_objects):
                    raise GatesError(str(error)) from None

    def find_commit(self, revision: str) -> str | None:
        return self.ask(lambda engine: engine.find_commit(revision))

    def merge_base(self, revision: str) -> str:
        return self.ask(lambda engine: engine.merge_base(revision))

    def read(self, view: str, path: str) -> bytes | None:
        """None if no regular file is there. What a sparse checkout leaves out is read from the index."""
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

    def has(self, path: str) -> bool:
        """Whether something is at `path`, or would be if the checkout were not sparse."""
        return (self.root / path).exists() or self.ask(lambda engine: engine.is_left_out(path))

    def overlay(self, path: str, content: bytes) -> None:
        """For the rest of this run, an unmerged file is read as `content`."""
        self._engine.overlay(path, content)

    def lay_over(
        self, buffers: Mapping[str, str], renames: Iterable[tuple[str, str]], untracked: Iterable[str]
    ) -> None:
        """From now on the working tree is read as it was at the first call, with these texts and then these new paths.

        The first call takes the files of `untracked` for tracked ones.
        """
        self.ask(lambda engine: engine.lay_over(list(buffers.items()), list(renames), list(untracked)))

    def write(self, path: str, data: bytes) -> None:
        store.write(self.root / path, data, state=self.state)

    def replace_if_unchanged(self, path: str, before: bytes, after: bytes) -> bool:
        return store.replace_if_unchanged(self.root / path, before, after, state=self.state)

    def files(self, view: str) -> Files:
        return self.ask(lambda engine: engine.files(view))

    def changed_paths(self, view: str, since: str | None = None) -> frozenset[str]:
        """Those that differ from the commit `since`, or from HEAD."""
        since = since or self.find_commit("HEAD")
        return frozenset(self.ask(lambda engine: engine.changed_paths(view, since)))

    def untracked_paths(self) -> list[str]:
        """Those that git does not ignore."""
        return list(Git(self.root).records("ls-files", "--others", "--exclude-standard"))

    def touched_paths(self, since: str) -> list[str]:
        """As `changed_paths` of the working tree, and also new modes, symlinks and untracked files."""
        diff = (
            Git(self.root)
            .without_filters()
            .records("diff", "--name-only", "--no-renames", "--no-ext-diff", since, "--")
        )
        return [*self.changed_paths(WORKING_TREE, since), *diff, *self.untracked_paths()]

    def is_ignored(self, path: str) -> bool:
        return Git(self.root).find("check-ignore", "--quiet", "--", path) is not None

    def track(self, paths: Sequence[str]) -> None:
        """Has git track new files, and stages none of their content."""
        place = {"GIT_DIR": str(self.state.parents[1]), "GIT_WORK_TREE": str(self.root)}
        remedy = f"check that git does not ignore {', '.join(paths)}, and `git add` it yourself"
        Git.outside_hook(self.root).with_variables(place).output(
            "add", "--intent-to-add", "--", *paths, remedy=remedy
        )

    def hooks_folder(self) -> Path:
        return (self.root / Git(self.root).ask("rev-parse", "--git-path", "hooks")).resolve()

    def origin_url(self) -> str | None:
        return Git(self.root).find("remote", "get-url", "origin")

    def default_branch(self) -> str | None:
        """That of `origin`, as it was when this clone was made."""
        ref = Git(self.root).find("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
        return ref and ref.removeprefix("refs/remotes/origin/")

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


# Each batch can show that more is needed, as when code turns out to have come from another file.
MAX_BATCHES = 16


class Fetcher:
    def __init__(self, root: Path) -> None:
        self._git = Git(root)
        self._asked: set[str] = set()
        self._batches = 0

    def fetch(self, objects: Sequence[str]) -> bool:
        """Tells whether it is worth trying again."""
        new = [name for name in objects if name not in self._asked]
        if not new or self._batches >= MAX_BATCHES or not (remote := self._promisor()):
            return False
        self._asked.update(new)
        self._batches += 1
        # The command with which git itself fills a partial clone.
        options = "--no-tags --no-write-fetch-head --recurse-submodules=no --filter=blob:none --stdin"
        git = self._git.with_config({"fetch.negotiationAlgorithm": "noop", "maintenance.auto": "false"})
        wanted, remedy = "\n".join([*new, ""]).encode(), f"see whether `git fetch {remote}` works here"
        git.output("fetch", *options.split(), "--", remote, stdin=wanted, remedy=remedy)
        return True

    def _promisor(self) -> str | None:
        """The remote that this clone was filtered from. A full clone has none."""
        listed = self._git.find("config", "--type=bool", "--get-regexp", r"^remote\..*\.promisor$") or ""
        settings = (line.removeprefix("remote.").rpartition(".promisor ") for line in listed.splitlines())
        named = next((name for name, _, value in settings if value == "true"), None)
        return named or self._git.find("config", "extensions.partialClone")
