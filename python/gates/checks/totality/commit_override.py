"""`no-invariant: why`, in the commit messages of a change."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gates.process.git import git_records
from gates.workspace.repo import Repo

# At column 0, so that quoting the line is no override. Indented lines continue it, as in a git trailer.
_LINE = re.compile(r"^no-invariant:(.*(?:\n[ \t]+\S.*)*)", re.IGNORECASE | re.MULTILINE)


class Override(NamedTuple):
    source: str
    # Empty if it has no word in it.
    reason: str


def in_text(source: str, text: str) -> Iterator[Override]:
    for found in _LINE.finditer(text.removeprefix("\ufeff")):
        yield Override(source, " ".join(found[1].split()) if re.search(r"\w", found[1]) else "")


def in_history(repo: Repo, base: str) -> Iterator[Override]:
    """A merge that is being committed brings its commits' reasons along."""
    tips = filter(None, map(repo.find_commit, ("HEAD", "MERGE_HEAD")))
    options = ("--no-show-signature", "--encoding=UTF-8", "--reverse", "--format=%H%n%B")
    for record in git_records(repo.root, None, "log", *options, f"^{base}", *tips):
        commit, _, message = record.partition("\n")
        yield from in_text(f"commit {commit[:12]}", message)
