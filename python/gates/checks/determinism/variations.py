"""What the second build does differently, and whether this machine can make it so."""

import locale
import os
import sys
from collections.abc import Collection, Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Self

from gates.process.capture import capture
from gates.process.command import Command, find_program


class Variation(StrEnum):
    PATH = "path"
    TIME_ZONE = "time-zone"
    MTIMES = "mtimes"
    UMASK = "umask"
    HASH_SEED = "hash-seed"
    FILE_ORDER = "file-order"
    LOCALE = "locale"


REMEDIES = {
    Variation.PATH: "write paths relative to the root",
    Variation.TIME_ZONE: "write times in UTC, or set TZ in the build",
    Variation.MTIMES: "store a fixed time, such as SOURCE_DATE_EPOCH, in place of each file's own",
    Variation.UMASK: "store fixed modes in place of each file's own",
    Variation.HASH_SEED: "sort sets before writing them",
    Variation.FILE_ORDER: "sort the files of a folder before using them",
    Variation.LOCALE: "set LC_ALL in the build",
}
LIMITS = {
    Variation.LOCALE: "every installed locale sorts as C does; install another, such as en_US.UTF-8",
    Variation.FILE_ORDER: "this file system lists files in a fixed order; set TMPDIR to a tmpfs, such as /dev/shm",
}
# 26 hours apart, so that the date always differs too. Go and ICU read only names; without tzdata, libc reads
# only POSIX rules.
_NAMED_ZONES, _POSIX_ZONES = ("Etc/GMT+12", "Etc/GMT-14"), ("WEST+12", "EAST-14")
_ZONE_FOLDER = Path("/usr/share/zoneinfo")
_COLLATED = ["A", "B", "_c", "a", "b"]


# It resolves everywhere, which some builds ask of the machine's name.
OTHER_HOST = "localhost"
_RENAME = f"import os, socket, sys; socket.sethostname({OTHER_HOST!r}); os.execvp(sys.argv[1], sys.argv[1:])"
# What starts a command on a machine of that name, and leaves the real one's name alone.
ON_OTHER_HOST = ("unshare", "--user", "--map-root-user", "--uts", sys.executable, "-I", "-S", "-c", _RENAME)


def can_rename_host() -> bool:
    return capture(Command([*ON_OTHER_HOST, "true"], os.environ, timeout=30)).ending.succeeded


class Machine(NamedTuple):
    # Each is that of the first build, then that of the second.
    zones: tuple[str, str]
    locales: tuple[str, str]
    unavailable: Collection[Variation]

    @classmethod
    def probe(cls, folder: Path) -> Self:
        """`folder` is empty, and on the file system of the copies."""
        plain = "C.UTF-8" if _collation("C.UTF-8") else "C"
        other = next((it for it in _locales() if _collation(it) not in (None, _COLLATED)), plain)
        has_names = all((_ZONE_FOLDER / it).is_file() for it in _NAMED_ZONES) and "TZDIR" not in os.environ
        is_real = {Variation.LOCALE: other != plain, Variation.FILE_ORDER: _lists_by_creation(folder)}
        return cls(
            _NAMED_ZONES if has_names else _POSIX_ZONES,
            (plain, other),
            [it for it in is_real if not is_real[it]],
        )

    def environment(self, varied: Collection[Variation]) -> dict[str, str]:
        seed = "2" if Variation.HASH_SEED in varied else "1"
        return {
            "TZ": self.zones[Variation.TIME_ZONE in varied],
            **dict.fromkeys(("LC_ALL", "LANG", "LANGUAGE"), self.locales[Variation.LOCALE in varied]),
            **dict.fromkeys(("PYTHONHASHSEED", "PERL_HASH_SEED"), seed),
        }


def _locales() -> Iterator[str]:
    # `locale -a` leaves out those under LOCPATH.
    yield "en_US.UTF-8"
    if find_program("locale", os.environ):
        listed = capture(Command(["locale", "-a"], os.environ, timeout=30)).stdout.decode(errors="replace")
        yield from sorted(listed.split(), key=lambda name: "utf" not in name.lower())


def _collation(name: str) -> list[str] | None:
    """None if the locale is not installed."""
    before = locale.setlocale(locale.LC_COLLATE)
    try:
        locale.setlocale(locale.LC_COLLATE, name)
        return sorted(_COLLATED, key=locale.strxfrm)
    except locale.Error:
        return None
    finally:
        locale.setlocale(locale.LC_COLLATE, before)


def _lists_by_creation(folder: Path) -> bool:
    listings = []
    for names in ("abcdef", "fedcba"):
        (folder / names).mkdir(parents=True)
        for name in names:
            (folder / names / name).touch()
        listings.append([it.name for it in (folder / names).iterdir()])
    return listings[0] != listings[1]
