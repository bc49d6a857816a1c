"""Where the steps run: in the working tree, or in a throw-away checkout of what is being committed or pushed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from gates.pipeline import registry
from gates.process.hook import index_for_gates
from gates.runner.hooks import Hook
from gates.wording import count, some
from gates.workspace import Workspace, config
from gates.workspace.checkout import Checkout, Staged
from gates.workspace.repo import WORKING_TREE, Repo


class Kind(StrEnum):
    WORKING_TREE = "working-tree"
    # A hook's checkout, which has the files that git ignores too.
    COPY = "copy"
    ISOLATED = "isolated"


class Place(NamedTuple):
    workspace: Workspace
    kind: Kind = Kind.WORKING_TREE
    # What every step's environment gains.
    env: Mapping[str, str] = MappingProxyType({})
    # Folders outside the checkout that the steps write to, and those that they only read.
    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    # Each is asked after the steps, and says why their result must not count.
    objections: Sequence[Callable[[], str | None]] = ()
    # For the user, before the steps start.
    notes: Sequence[str] = ()
    # In a pre-push hook: the commit that the steps run on.
    pushed: str | None = None


@contextmanager
def chosen(
    home: Repo, hook: Hook, names: Sequence[str], *, isolated: bool, may_copy: bool
) -> Iterator[Place]:
    """`names` are the steps that were asked for. Without `may_copy`, only `isolated` leaves the working tree."""
    indexes = [Staged(home.root)] if hook.is_committing else []
    commit, notes = _pushed_commit(home, hook)
    why = None if isolated or not may_copy else _why_copy(home, hook, commit)
    with _in_place(home) if not (isolated or why) else _elsewhere(home, hook, commit, names, why) as place:
        if hook.is_committing and place.kind is not Kind.WORKING_TREE:
            indexes.append(Staged(place.workspace.repo.root))
        objections = [*place.objections, lambda: _restaged(indexes)]
        notes += [*filter(None, [why]), *place.notes]
        yield place._replace(objections=objections, notes=notes, pushed=commit)


@contextmanager
def _in_place(home: Repo) -> Iterator[Place]:
    yield Place(Workspace(home, registry.read_config(home, WORKING_TREE)))


@contextmanager
def _elsewhere(
    home: Repo, hook: Hook, commit: str | None, names: Sequence[str], why: str | None
) -> Iterator[Place]:
    # Most runs stay in the working tree, and must start quickly.
    from gates.runner.isolation import checkouts

    kind = Kind.COPY if why else Kind.ISOLATED
    with (
        checkouts.copied(home, commit, names)
        if why
        else checkouts.isolated(home, commit, of_index=hook.is_committing)
    ) as (workspace, loans):
        index = index_for_gates(workspace.repo.root, ".git/index") if hook.is_committing else {}
        yield Place(
            workspace,
            kind,
            {**loans.env, **index},
            loans.writable,
            loans.readable,
            [loans.damage],
            loans.notes,
        )


def _pushed_commit(home: Repo, hook: Hook) -> tuple[str | None, list[str]]:
    """The one to run the steps on, and a note on the others.

    HEAD stands in where a push only deletes, or has no steps, as a website's branch. A step may still want the refs.
    """
    head = home.find_commit("HEAD") if hook.is_pushing else None
    commit = next((it for it in hook.pushed if it == head or config.load(home, it).has_table("steps")), head)
    if not (others := [it[:12] for it in hook.pushed if it != commit]):
        return commit, []
    place = commit[:12] if commit else "the working tree"
    return commit, [
        f"the steps run on {place}, and do not check {count(len(others), 'pushed commit')}: {some(others)}"
    ]


def _why_copy(home: Repo, hook: Hook, commit: str | None) -> str | None:
    if not (hook.is_committing or commit):
        return None
    checkout = Checkout.read(home.root)
    if hook.is_committing:
        left_out = some(checkout.unstaged)
        return (
            left_out
            and f"the steps run in a copy of what is being committed, which leaves out your changes to {left_out}"
        )
    if commit and (commit != checkout.head or checkout.edits):
        return f"the steps run in a copy of {commit[:12]}, which is being pushed, since the working tree differs from it"
    return None


def _restaged(indexes: Sequence[Staged]) -> str | None:
    if paths := [path for index in indexes for path in index.changed_since()]:
        return (
            f"the index changed while this hook ran ({some(paths)}), so the commit is not the one that "
            "was checked; look at `git status`, and commit again"
        )
    return None
