"""Opens zip and tar archives and compressed streams, within limits. No member is ever written under its name."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

MAX_DEPTH = 6
MAX_UNPACKED_BYTES = 2 << 30
MAX_MEMBERS = 200_000
CHUNK_BYTES = 1 << 20
_GZIP = b"\x1f\x8b\x08"
_STREAMS: Mapping[bytes, Callable[[IO[bytes]], BufferedIOBase]] = {
    _GZIP: lambda stream: gzip.GzipFile(fileobj=stream, mode="rb"),
    b"\xfd7zXZ\0": lzma.LZMAFile,
    **{b"BZh%d1AY&SY" % level: bz2.BZ2File for level in range(1, 10)},
}
_UNSUPPORTED = {b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf\x27\x1c": "7z", b"\x04\x22\x4d\x18": "lz4"}
# zipfile raises RuntimeError for a password, and for a method that it lacks.
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
)


class UnopenedError(Exception):
    """Says why an archive was not read to its end."""


@dataclass
class Budget:
    """What one output may still unpack."""

    size: int = MAX_UNPACKED_BYTES


class Member(NamedTuple):
    # Empty for the one member of a compressed stream.
    name: str
    metadata: Mapping[str, object]
    source: Callable[[], IO[bytes] | BufferedIOBase | None]

    def within(self, archive: str) -> str:
        return f"{archive}!{self.name}" if self.name else archive

    @contextmanager
    def unpacked(self, budget: Budget) -> Iterator[IO[bytes]]:
        with SpooledTemporaryFile(CHUNK_BYTES) as spool:
            with _explained():
                source = self.source()
                while source and (chunk := source.read(CHUNK_BYTES)):
                    budget.size -= len(chunk)
                    if budget.size < 0:
                        raise UnopenedError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB")
                    spool.write(chunk)
            spool.seek(0)
            yield spool


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise UnopenedError(f"it cannot be unpacked: {error}") from None


def members(stream: IO[bytes], depth: int) -> list[Member] | None:
    """In their stored order; None if this is no archive."""
    with _explained():
        listed = _listing(stream)
        if listed is None:
            return None
        if depth >= MAX_DEPTH:
            raise UnopenedError(f"it is nested more than {MAX_DEPTH} deep")
        found = [member for _, member in zip(range(MAX_MEMBERS + 1), listed, strict=False)]
    if len(found) > MAX_MEMBERS:
        raise UnopenedError(f"it has more than {MAX_MEMBERS:,} members")
    return found


def _listing(stream: IO[bytes]) -> Iterator[Member] | None:
    stream.seek(0)
    head = stream.read(4096)
    stream.seek(0)
    if head[257:263] in (b"ustar\0", b"ustar "):
        return _tar(stream)
    for magic, reader in _STREAMS.items():
        if head.startswith(magic):
            return iter([Member("", _gzip_header(head) if magic == _GZIP else {}, partial(reader, stream))])
    for magic, name in _UNSUPPORTED.items():
        if head.startswith(magic):
            raise UnopenedError(f"gates cannot unpack {name}")
    # A zip application starts with a shebang.
    is_zip = head.startswith((b"PK\3\4", b"PK\5\6")) or (
        head.startswith(b"#!") and zipfile.is_zipfile(stream)
    )
    return _zip(stream) if is_zip else None


def _gzip_header(head: bytes) -> dict[str, object]:
    has_name_first = head[3:4] == b"\x08"
    name = head[10:].partition(b"\0")[0].decode("latin-1") if has_name_first else ""
    return {"time in the gzip header": int.from_bytes(head[4:8], "little"), "name in the gzip header": name}


def _zip(stream: IO[bytes]) -> Iterator[Member]:
    archive = zipfile.ZipFile(stream)
    for it in archive.infolist():
        metadata = {
            "time": "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*it.date_time),
            "mode": f"{it.external_attr >> 16 & 0o7777:04o}",
            "compression method": it.compress_type,
            "extra field": it.extra.hex(),
            "comment": it.comment,
        }
        yield Member(it.filename, metadata, partial(archive.open, it))


def _tar(stream: IO[bytes]) -> Iterator[Member]:
    archive = tarfile.TarFile(fileobj=stream)
    for it in archive:
        metadata = {
            "time": it.mtime,
            "mode": f"{it.mode:04o}",
            "owner": f"{it.uname}:{it.gname} ({it.uid}:{it.gid})",
            "type": it.type.decode("latin-1"),
            "link target": it.linkname,
            **{f"pax header {key}": value for key, value in it.pax_headers.items()},
        }
        yield Member(
            it.name.removeprefix("./") or ".",
            metadata,
            partial(archive.extractfile, it) if it.isreg() else lambda: None,
        )
