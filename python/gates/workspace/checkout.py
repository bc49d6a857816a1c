"""What is checked out: HEAD and all uncommitted content, ignored files aside. A verdict is bound to it."""

import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from gates._core import Contents
from gates.workspace.git import Git

# The entries of an index that `git status` does not speak for: submodules, and files with a flag that hides them.
_UNWATCHED = re.compile(rb"\0([a-zS] \d+|. 160000) (\w+) \d\t([^\0]*)")
_FOLDER = (stat.S_IFDIR,)


class Checkout(NamedTuple):
    root: Path
    head: str | None
    # As `git ls-files -z -v --stage` prints it, with the files of submodules added.
    index_entries: bytes
    # A hash for each path that differs from HEAD.
    edits: Mapping[str, str]
    # Those of them that differ from the index too.
    unstaged: Sequence[str]
    # What a sparse checkout or an empty submodule leaves out. That is no edit, but no step sees it.
    absent: Sequence[str]

    @classmethod
    def read(cls, root: Path, *, as_pushed: bool = False) -> Self:
        return cls._read(Git.as_pushed(root) if as_pushed else Git(root))

    @classmethod
    def _read(cls, git: Git) -> Self:
        root, listed = git.folder, list[bytes]()
        head, differing, unstaged = _status(
            git, lambda: listed.append(git.output("ls-files", "-z", "-v", "--stage"))
        )
        (index,) = listed
        edits, absent = {path: _hash(root / path) for path in differing}, []
        commits = dict.fromkeys(differing, "")
        for kind, blob, path in (map(os.fsdecode, it) for it in _UNWATCHED.findall(b"\0" + index)):
            location = root / path
            if kind[0] in "Ss" and not os.path.lexists(location):
                absent += [] if path in edits else [path]
            elif kind.endswith("160000") and stamp(str(location)) == _FOLDER:
                commits[path] = blob
                absent += [] if path in edits or _is_checkout(location) else [f"{path}/.git"]
            elif kind[0] not in "HM" and not _holds(location, blob):
                edits[path] = _hash(location)
                unstaged.append(path)
        for path in (it for it in commits if _is_checkout(root / it)):
            inner = cls._read(Git.outside_hook(root / path))
            index += inner._entries_below(path)
            edits |= {f"{path}/{name}": it for name, it in inner.edits.items()}
            unstaged += [f"{path}/{name}" for name in inner.edits]
            absent += [f"{path}/{name}" for name in inner.absent]
            if inner.head != commits[path]:
                edits[path] = f"commit {inner.head}"
        return cls(root, head, index, edits, unstaged, absent)

    def _entries_below(self, folder: str) -> bytes:
        start = b"\t%b/" % os.fsencode(folder)
        return b"\0".join(record.replace(b"\t", start, 1) for record in self.index_entries.split(b"\0"))

    @property
    def content(self) -> str:
        listing = "".join(f"{path}\0{digest}\0" for path, digest in sorted(self.edits.items()))
        return hashlib.sha256(os.fsencode(listing + "\0".join(sorted(self.absent)))).hexdigest()

    def contents(self) -> Contents:
        """Each file as git would store it, so that staging or committing it changes nothing."""
        # Without a commit, the first entry of the index shows which hash the repository uses.
        id_length = len(self.head or b"".join(self.index_entries.split(b" ", 3)[2:3])) or 40
        edits = [(path, _as_indexed(self.root / path, it, id_length)) for path, it in self.edits.items()]
        return Contents(self.index_entries, [*edits, *((path, "absent") for path in self.absent)])


class Entry(NamedTuple):
    # As `git ls-files -v` gives it.
    tag: str
    # Changes with every write, even one that is undone. None if nothing is there.
    stamp: tuple[int, ...] | None


class Changes(NamedTuple):
    """How one checkout differs from an earlier one."""

    # Tracked files that hold something else now, after "HEAD" if that moved.
    edited: list[str]
    untracked: list[str]
    # Written to, and yet the same.
    rewritten: list[str]


class Watch(NamedTuple):
    """A checkout, with all that is needed to tell later which of its files were written."""

    # The order matters: a write after the entries were read shows in the next ones.
    entries: Mapping[str, Entry]
    checkout: Checkout

    @classmethod
    def begin(cls, root: Path, *, as_pushed: bool = False) -> Self:
        git = Git.as_pushed(root) if as_pushed else Git(root)
        return cls(dict(_entries(git)), Checkout._read(git))

    def changes(self, head: str | None) -> Changes:
        """From then to what is checked out now, where HEAD is `head`."""
        before, entries = self.checkout, dict(_entries(Git(self.checkout.root)))
        written = {path for path, _ in self.entries.items() ^ entries.items()}
        written = {path for path in written if _stamp_in(self.entries, path) != _stamp_in(entries, path)}
        if head != before.head:
            return Changes(["HEAD", *sorted(written)], [], [])
        changes = Changes([], [], [])
        # A submodule can move to another commit with the same files.
        if not written and b" 160000 " not in before.index_entries:
            return changes
        edits = Checkout.read(before.root).edits
        for path in sorted(written.union(edits, before.edits)):
            if before.edits.get(path) != edits.get(path):
                is_tracked = path in self.entries and self.entries[path].tag != "?"
                (changes.edited if is_tracked else changes.untracked).append(path)
            elif path in written:
                changes.rewritten.append(path)
        return changes


def _stamp_in(entries: Mapping[str, Entry], path: str) -> tuple[int, ...] | None:
    return entries[path].stamp if path in entries else None


def _entries(git: Git) -> Iterator[tuple[str, Entry]]:
    for record in git.records("ls-files", "-v", "--cached", "--others", "--exclude-standard"):
        path = record[2:].rstrip("/")
        entry = Entry(record[0], stamp(f"{git.folder}/{path}"))
        yield path, entry
        if entry.stamp == _FOLDER and _is_checkout(git.folder / path):
            yield from ((f"{path}/{name}", it) for name, it in _entries(Git.outside_hook(git.folder / path)))


def _is_checkout(location: Path) -> bool:
    return stamp(str(location)) == _FOLDER and (location / ".git").exists()


class Staged:
    """The index as it is now. In a hook that is the hook's index, even after we have left its environment."""

    def __init__(self, root: Path) -> None:
        self._git = Git(root, dict(os.environ))
        self._before = self._records()

    def _records(self) -> frozenset[str]:
        return frozenset(self._git.records("ls-files", "--stage"))

    def changed_since(self) -> list[str]:
        return sorted({record.partition("\t")[2] for record in self._before ^ self._records()})


def edited_unnoticed(root: Path) -> list[str]:
    """The files that differ from HEAD. Git trusts the times in its index, so it is given a new one."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        git = Git.as_pushed(root).with_variables({"GIT_INDEX_FILE": f"{folder}/index"})
        git = git.with_config({"core.ignoreStat": "false", "core.splitIndex": "false"})
        git.output("read-tree", "HEAD", remedy="run `git fsck` to see why")
        return [record[3:] for record in git.records("status", "--porcelain", "--no-renames", "-uno")]


def stamp(location: str) -> tuple[int, ...] | None:
    try:
        it = os.lstat(location)
    except OSError:
        return None
    return _FOLDER if stat.S_ISDIR(it.st_mode) else (it.st_ctime_ns, it.st_mtime_ns, it.st_size, it.st_ino)


def _status(git: Git, meanwhile: Callable[[], object]) -> tuple[str | None, list[str], list[str]]:
    """HEAD, the paths that differ from it, and those that differ from the index."""
    options = "--porcelain=v2 --branch --no-ahead-behind --no-renames -uall --ignore-submodules=dirty"
    head, differing, unstaged = None, [], []
    listed = git.without_filters().output("status", "-z", *options.split(), meanwhile=meanwhile)
    for record in filter(None, os.fsdecode(listed).split("\0")):
        if record.startswith("# branch.oid ") and not record.endswith("(initial)"):
            head = record.split()[2]
        elif fields_before_path := {"?": 1, "1": 8, "u": 10}.get(record[0]):
            differing.append(record.split(" ", fields_before_path)[-1].rstrip("/"))
            if record[0] != "1" or record[3] != ".":
                unstaged.append(differing[-1])
    return head, differing, unstaged


def _hash(location: Path) -> str:
    try:
        mode = location.lstat().st_mode
        if stat.S_ISLNK(mode):
            return f"link {location.readlink()}"
        if not stat.S_ISREG(mode):
            return f"type {stat.S_IFMT(mode)}"
        with location.open("rb") as file:
            return f"{mode & stat.S_IXUSR} {hashlib.file_digest(file, 'sha256').hexdigest()}"
    except OSError:
        return f"unread {stamp(str(location))}"


def _as_indexed(location: Path, edit: str, id_length: int) -> str | None:
    """The mode and id that the index would have for an edited path. `edit` is its hash."""
    if edit.startswith("commit "):
        return edit.replace("commit", "160000")
    if not os.path.lexists(location):
        return None
    if (blob := _blob_id(location, id_length)) is None:
        return edit
    mode = "120000" if location.is_symlink() else "100644" if edit.startswith("0 ") else "100755"
    return f"{mode} {blob}"


def _holds(location: Path, blob: str) -> bool:
    return _blob_id(location, len(blob)) == blob


def _blob_id(location: Path, id_length: int) -> str | None:
    """None if it is neither a link nor a file that can be read."""
    algorithm = "sha1" if id_length == 40 else "sha256"
    if location.is_symlink():
        target = os.fsencode(location.readlink())
        return hashlib.new(algorithm, b"blob %d\0%b" % (len(target), target)).hexdigest()
    if not (location.is_file() and os.access(location, os.R_OK)):
        return None
    with location.open("rb") as file:
        header = b"blob %d\0" % location.stat().st_size
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, header)).hexdigest()
