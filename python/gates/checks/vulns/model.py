"""What a scan found, in terms that all scanners share."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple, Self
from urllib.parse import unquote


class Package(NamedTuple):
    # The type of its package URL.
    ecosystem: str
    name: str
    # Empty if not known.
    version: str = ""

    @classmethod
    def from_purl(cls, purl: str) -> Self | None:
        found = re.fullmatch(r"(?i)pkg:/*([^/]+)/(@?[^@?#]+)(?:@([^?#]*))?(?:[?#].*)?", purl)
        return cls(found[1].lower(), unquote(found[2]), unquote(found[3] or "")) if found else None

    @property
    def key(self) -> tuple[str, str]:
        name = re.sub(r"[-_.]+", "-", self.name) if self.ecosystem == "pypi" else self.name
        return self.ecosystem, name.lower()

    def includes(self, other: "Package") -> bool:
        """With no version, it stands for every version."""
        return self.key == other.key and self.version.removeprefix("v") in (
            "",
            other.version.removeprefix("v"),
        )

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


class Reach(IntEnum):
    """How near the scanner shows the vulnerable code to be."""

    # The dependency is there, and the scanner does not look at code.
    LISTED = 0
    # None of the module's vulnerable packages is imported.
    REQUIRED = 1
    IMPORTED = 2
    CALLED = 3


class Hit(NamedTuple):
    """One advisory against one dependency."""

    advisory: str
    aliases: Sequence[str]
    package: Package
    title: str = ""
    fixed_in: str = ""
    reach: Reach = Reach.LISTED
    # The package that is imported, or the symbol that is called.
    through: str = ""
    is_informational: bool = False

    @property
    def names(self) -> set[str]:
        return {name.upper() for name in (self.advisory, *self.aliases)}


class Report(NamedTuple):
    # How many dependencies the scanner looked up.
    examined: int
    hits: Sequence[Hit]
    # The names of those that it did not.
    skipped: Sequence[str] = ()
    notes: Sequence[str] = ()


class Entry(NamedTuple):
    """A dependency in a lock file."""

    package: Package
    line: int
    is_from_registry: bool = True


class Project(NamedTuple):
    """What the scanned folder's own files say."""

    ecosystem: str
    # The lock file or manifest, from the root.
    path: str
    # By the lock file's own name for the place, if it has one.
    entries: Mapping[str, Entry]
    own: Sequence[Package] = ()
    # Dependencies that the scanner may leave out without a word.
    conditional: Sequence[Package] = ()

    def line_of(self, package: Package) -> int:
        named = [it for it in self.entries.values() if it.package.key == package.key]
        exact = [it for it in named if it.package.version == package.version]
        return next((it.line for it in exact or named), 1)


class Scan(NamedTuple):
    scanner: str
    project: Project
    report: Report


class UnusableError(Exception):
    """Why a report proves nothing, and the remedy."""
