"""What a plan is made of."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from gates.tools.adoption import blocks
from gates.workspace.repo import WORKING_TREE, Repo
from gates.workspace.steps import Step


class State(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    # The user has their own, or has edited ours.
    KEPT = "kept"
    # It cannot be set up safely.
    SKIPPED = "skipped"
    DECLINED = "declined"


class Change(NamedTuple):
    # From the root; absolute for a hook in the git directory of another worktree.
    path: str
    before: bytes | None
    after: bytes
    is_executable: bool = False


@dataclass(frozen=True)
class Part:
    state: State
    path: str | None = None
    reason: str | None = None
    change: Change | None = None
    has_block: bool = False
    # It is under the git directory, so no other clone has it.
    is_local: bool = False
    # What the user has to add to a CI for which gates writes no file.
    job: str | None = None

    @classmethod
    def of(cls, change: Change, *, has_block: bool = False) -> "Part":
        if change.before == change.after:
            return cls(State.UNCHANGED, change.path, has_block=has_block)
        state = State.CREATED if change.before is None else State.UPDATED
        return cls(state, change.path, change=change, has_block=has_block)

    @property
    def is_generated(self) -> bool:
        return self.state in (State.CREATED, State.UPDATED, State.UNCHANGED)


def attempt(planner: Callable[[], Part]) -> Part:
    try:
        return planner()
    except blocks.UnusableError as error:
        return Part(State.SKIPPED, reason=str(error))


class Plan(NamedTuple):
    status: str
    reasons: Sequence[str]
    parts: Mapping[str, Part]
    # As the config will have them.
    steps: Sequence[Step]
    warnings: Sequence[str]
    # The parts that an earlier run has put on record.
    adopted: Collection[str]

    @property
    def changes(self) -> list[Change]:
        """One for each file. Where several parts change a file, each has built on the one before."""
        merged: dict[str, Change] = {}
        for change in (part.change for part in self.parts.values() if part.change):
            merged[change.path] = merged.get(change.path, change)._replace(after=change.after)
        return list(merged.values())


class File(NamedTuple):
    """One that has, or may get, a block."""

    path: str
    data: bytes | None
    text: str
    block: blocks.Block | None
    # That of the block, where a file can have several.
    name: str = ""

    @classmethod
    def of(cls, path: str, data: bytes | None, name: str = "") -> "File":
        text = blocks.text_of(data or b"", path)
        return cls(path, data, text, blocks.find(text, path, name), name)

    @classmethod
    def read(cls, repo: Repo, path: str, name: str = "") -> "File":
        return cls.of(path, blocks.read_file(repo, WORKING_TREE, path), name)

    def holding(self, body: str, place: Callable[[str, str, str, str], str] = blocks.append) -> Part:
        """With `body` in its block, unless that was edited. `place` adds a block where there is none."""
        if self.block is None:
            text = place(self.text, self.path, body, self.name)
        elif self.block.is_edited:
            reason = "its block was edited; delete the block to have it written anew"
            return Part(State.KEPT, self.path, reason, has_block=True)
        else:
            text = blocks.refresh(self.text, self.path, self.block, body)
        return Part.of(Change(self.path, self.data, text.encode()), has_block=True)
