"""Reads commits, and sorts those that break the terms into ours and the exempt."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gates.checks.trailers.terms import Breach, Terms
from gates.errors import GatesError
from gates.process.git import environment_without_repository, git_output
from gates.workspace.repo import Repo

FOREIGN, BELOW_BASELINE = "foreign", "below-baseline"


class Commit(NamedTuple):
    id: str
    is_merge: bool
    author: str
    message: str


@dataclass
class Tally:
    examined: int = 0
    ours: list[tuple[Commit, Breach]] = field(default_factory=list)
    exempt: dict[str, list[Commit]] = field(default_factory=lambda: {FOREIGN: [], BELOW_BASELINE: []})


def ask(repo: Repo, *arguments: str) -> str:
    # What is pushed is the commit itself, and not its replacement.
    printed = git_output(
        repo.root, "--no-replace-objects", *arguments, environment=environment_without_repository()
    )
    if printed is None:
        raise GatesError(f"`git {arguments[0]}` fails in {repo.root}; run it there to see why")
    return printed.decode(errors="replace")


def commits(repo: Repo, revisions: Sequence[str]) -> Iterator[Commit]:
    """Newest first."""
    listed = ask(repo, "rev-list", "--encoding=UTF-8", "--format=%P%x00%ae%x00%B%x00", *revisions, "--")
    fields = iter(listed.split("\0"))
    for header, author, message in zip(fields, fields, fields, strict=False):
        _, commit, *parents = header.split()
        yield Commit(commit, len(parents) > 1, author, message)


def tally(some: Iterable[Commit], terms: Terms, below_baseline: Container[str]) -> Tally:
    found = Tally()
    for commit in some:
        found.examined += 1
        if breaches := list(terms.breaches(commit.message, needs_required=not commit.is_merge)):
            if commit.id in below_baseline:
                found.exempt[BELOW_BASELINE].append(commit)
            elif not terms.is_ours(commit.author):
                found.exempt[FOREIGN].append(commit)
            else:
                found.ours += [(commit, breach) for breach in breaches]
    return found
