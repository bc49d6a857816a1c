"""Files that gates writes: atomic, versioned and locked."""

import codecs
import json
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from gates.errors import GatesError

DEFINITIONS = ".gates/definitions"
BASELINE = ".gates/baseline"
LOCK_SECONDS = 60
_TEMPORARY = ".gates-"


def decode(data: bytes, name: str) -> str:
    """Text as editors save it: UTF-8 with or without a BOM, or UTF-16 with one."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise GatesError(f"{name}:{line}: this is not UTF-8 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write(path: Path, data: bytes, *, durable: bool = True, state: Path | None = None) -> None:
    """Creates or replaces a file of our own. For one in a working tree, give that tree's `state` folder."""
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        _replace(path, data, state, durable=durable, is_wanted=lambda: True)


def replace_if_unchanged(path: Path, before: bytes, after: bytes, *, state: Path) -> bool:
    """Replaces a user's file, unless it is no longer the regular file that held `before`."""

    def is_unchanged() -> bool:
        return not path.is_symlink() and path.is_file() and path.read_bytes() == before

    with _explained(path):
        return _replace(path, after, state, durable=False, is_wanted=is_unchanged)


def _replace(
    path: Path, data: bytes, state: Path | None, *, durable: bool, is_wanted: Callable[[], bool]
) -> bool:
    """A kill can leave the temporary file behind, so it is made where `git add` will not pick it up."""

    def replace_from(folder: Path) -> bool:
        with _temporary(folder, path, data, durable=durable) as temporary:
            if wanted := is_wanted():
                temporary.replace(path)
            return wanted

    if state is None:
        return replace_from(path.parent)
    # This fails if the git directory is read-only, or on another file system.
    with suppress(OSError):
        state.mkdir(parents=True, exist_ok=True)
        return replace_from(state)
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix=_TEMPORARY, dir=path.parent) as folder:
        Path(folder, ".gitignore").write_bytes(b"*\n")
        return replace_from(Path(folder))


@contextmanager
def _temporary(folder: Path, path: Path, data: bytes, *, durable: bool) -> Iterator[Path]:
    """A file in `folder` with the mode and owner of `path`, which is gone afterwards."""
    temporary = folder / f"{_TEMPORARY}{os.urandom(6).hex()}.tmp"
    try:
        with temporary.open("xb") as file:
            with suppress(FileNotFoundError):
                old = path.lstat()
                if stat.S_ISREG(old.st_mode):
                    with suppress(AttributeError, PermissionError):
                        os.fchown(file.fileno(), old.st_uid, old.st_gid)
                    temporary.chmod(stat.S_IMODE(old.st_mode))
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GatesError(
            f"cannot write {path}: {error.strerror}. It is unchanged; check permissions and free space"
        ) from error


@contextmanager
def locked(state: Path) -> Iterator[None]:
    """Keeps two runs in one worktree from losing each other's entries."""
    from filelock import FileLock, Timeout

    lock = FileLock(state / "lock", timeout=LOCK_SECONDS)
    try:
        with _explained(state):
            state.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise GatesError(
            f"another run of gates has held the lock {lock.lock_file} for a minute; try again when it has finished"
        ) from None
    try:
        _remove_leftovers(state)
        yield
    finally:
        lock.release()


def _remove_leftovers(state: Path) -> None:
    """Those of killed runs. A recent one may belong to a run that needs no lock."""
    for temporary in state.glob(f"{_TEMPORARY}*.tmp"):
        with suppress(OSError):
            if temporary.stat().st_mtime < time.time() - LOCK_SECONDS:
                temporary.unlink()


def numbered_lines(data: bytes, file: str, conflict_remedy: str) -> Iterator[tuple[int, str]]:
    """The lines of a stored file that are not blank."""
    for number, line in enumerate(decode(data, file).split("\n"), 1):
        if line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||")):
            raise GatesError(f"{file}:{number}: a merge conflict is unresolved; {conflict_remedy}")
        if line.strip():
            yield number, line.strip()


def refuse_newer(file: object, version: int, newest_known: int) -> None:
    if version > newest_known:
        raise GatesError(
            f"{file} has format version {version}, and this gates reads {newest_known}; upgrade gates"
        )


class Format(NamedTuple):
    """A header line, then one JSON object a line, sorted so that branches merge."""

    name: str
    version: int
    remedy: str

    def parse(self, data: bytes, file: str) -> tuple[dict[str, Any], list[tuple[int, dict[str, Any]]]]:
        """The header, and each entry with its line number."""
        entries = []
        for number, line in numbered_lines(data, file, "keep the lines of both sides"):
            try:
                entry = json.loads(line)
            except (ValueError, RecursionError):
                entry = None
            if not isinstance(entry, dict):
                raise self.damaged(file, number)
            entries.append((number, entry))
        # A union merge can leave two headers.
        headers = [entry for _, entry in entries if "format" in entry]
        self.check_versions(
            file, [it.get("version") if it["format"] == self.name else None for it in headers]
        )
        newest = max(headers, key=lambda header: header["version"])
        return newest, [(number, entry) for number, entry in entries if "format" not in entry]

    def entries(self, data: bytes | None, file: str) -> list[tuple[int, dict[str, Any]]]:
        """A file that is not there has none."""
        return [] if data is None else self.parse(data, file)[1]

    def check_versions(self, file: str, versions: Sequence[Any]) -> None:
        """`versions` are those that its headers give."""
        if not versions or any(type(version) is not int for version in versions):
            raise GatesError(f"{file}:1: this is not a {self.name} file; {self.remedy}")
        refuse_newer(file, max(versions), self.version)

    def damaged(self, file: str, line: int) -> GatesError:
        return GatesError(f"{file}:{line}: this entry is damaged; {self.remedy}")

    def render(self, entries: Iterable[Mapping[str, Any]], **header: Any) -> bytes:
        lines = [json.dumps({"format": self.name, "version": self.version, **header})]
        return "\n".join([*lines, *sorted(map(json.dumps, entries)), ""]).encode()
