"""Finds a build's outputs, and tells what is compared of each: its kind and its bytes."""

import glob
import hashlib
import io
import os
import shutil
import stat
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from gates.checks.determinism import json_items
from gates.checks.determinism.builds import Selector
from gates.errors import GatesError

FILE, EXECUTABLE, LINK, FOLDER, SPECIAL = "a file", "an executable", "a symlink", "a folder", "a special file"


class Output(NamedTuple):
    kind: str
    # The bytes of a file, or the text of a link.
    content: Path | bytes = b""

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")


Outputs = Mapping[str, Output]


def matches(root: Path, pattern: str) -> Iterator[str]:
    """The paths that `pattern` names, and all below them. It follows no link out of `root`."""
    is_literal = os.path.lexists(root / pattern)
    # Path.glob finds no files for a closing `**`, and refuses `a**`.
    found = glob.glob(pattern, root_dir=root, recursive=True, include_hidden=True)  # noqa: PTH207
    for path in [pattern] if is_literal else found:
        if not (root / path).parent.resolve().is_relative_to(root):
            raise GatesError(f"the output {path} is behind a symlink that leaves the tree; build it inside")
        yield from _below(root, path.rstrip("/"))


def _below(root: Path, path: str) -> Iterator[str]:
    if ".git" not in path.split("/"):
        yield path
        if not (root / path).is_symlink() and (root / path).is_dir():
            for entry in (root / path).iterdir():
                yield from _below(root, f"{path}/{entry.name}")


def collect(root: Path, patterns: Sequence[str], store: Path) -> tuple[Outputs, list[str]]:
    """Copies the outputs to `store`. Also gives the patterns under which no file was written."""
    found = {pattern: list(_with_targets(root, pattern)) for pattern in patterns}
    paths = sorted({path for it in found.values() for path in it})
    store.mkdir()
    outputs = {path: _keep(root / path, store / str(number)) for number, path in enumerate(paths)}
    return outputs, [
        pattern
        for pattern, it in found.items()
        if not any(outputs[path].kind in (FILE, EXECUTABLE) for path in it)
    ]


def _with_targets(root: Path, pattern: str) -> Iterator[str]:
    """Two links can agree while the files behind them differ."""
    pending, seen = list(matches(root, pattern)), set()
    while pending:
        path = pending.pop()
        # By its real folder, so that no file is found under two names.
        location = Path(os.path.realpath((root / path).parent), (root / path).name)
        if location not in seen:
            seen.add(location)
            yield location.relative_to(root).as_posix()
            target = Path(os.path.realpath(location))
            if target != location and root in target.parents and target.exists():
                pending += _below(root, target.relative_to(root).as_posix())


def _keep(location: Path, kept: Path) -> Output:
    status = location.lstat()
    if stat.S_ISLNK(status.st_mode):
        return Output(LINK, os.fsencode(location.readlink()))
    if not stat.S_ISREG(status.st_mode):
        return Output(FOLDER if stat.S_ISDIR(status.st_mode) else SPECIAL)
    # A copy, since the file may be a hard link into a cache that the next build rewrites.
    shutil.copyfile(location, kept)
    return Output(EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE, kept)


def compared(path: str, output: Output, ignored: Sequence[Selector]) -> Output:
    """With the value of each ignored field blanked in place, so that every other byte still counts."""
    if selectors := [it for it in ignored if it.names(path)]:
        with output.open() as stream:
            document = json_items.read(stream)
        if document:
            return Output(output.kind, document.without(selectors))
    return output


def digests(outputs: Outputs, ignored: Sequence[Selector]) -> dict[str, tuple[str, bytes]]:
    return {path: (it.kind, _digest(compared(path, it, ignored))) for path, it in outputs.items()}


def _digest(output: Output) -> bytes:
    digest = hashlib.sha256()
    with output.open() as stream:
        while chunk := stream.read(1 << 20):
            digest.update(chunk)
    return digest.digest()


def differing(first: Mapping[str, object], second: Mapping[str, object]) -> list[str]:
    return sorted(path for path in {*first, *second} if first.get(path) != second.get(path))
