"""What a git hook that started this run is about: the index of a commit, or the refs of a push."""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple, Self

from gates.process import hook
from gates.workspace.checkout import Checkout
from gates.workspace.repo import Repo

# The local name and id, then the remote ones. The local name is as it was typed, and may hold spaces.
_PUSHED = re.compile(rb"(?m)^.+ ([0-9a-f]{40,64}) refs/\S+ [0-9a-f]{40,64}$")


class Hook(NamedTuple):
    """Outside a hook, every field is empty."""

    is_started_by_git: bool = False
    is_committing: bool = False
    # What git wrote to the hook's stdin.
    input: bytes | None = None
    # The commits at the tips of what is being pushed, with HEAD first if it is among them.
    pushed: Sequence[str] = ()
    is_pushing: bool = False
    # Of a commit: its message. Before that is written, the file holds an earlier one.
    message: bytes = b""

    @classmethod
    def detect(cls, repo: Repo) -> Self:
        if hook.is_committing():
            file = repo.ask(lambda engine: engine.git_dir) / "COMMIT_EDITMSG"
            return cls(
                hook.is_started_by_git(),
                is_committing=True,
                message=file.read_bytes() if file.is_file() else b"",
            )
        given = hook.input_from_git() or _refs_from_pre_commit(repo)
        # The id of a deleted ref is all zeros, and a tag may name something that is no commit.
        ids = dict.fromkeys(it.decode() for it in _PUSHED.findall(given or b"") if it.strip(b"0"))
        commits = dict.fromkeys(filter(None, map(repo.find_commit, ids)))
        head = repo.find_commit("HEAD") if commits else None
        pushed = sorted(commits, key=lambda it: it != head)
        is_pushing = bool(_PUSHED.search(given or b"")) or hook.is_below_a_push()
        return cls(hook.is_started_by_git(), False, given, pushed, is_pushing)

    def occasion(self, checkout: Checkout) -> str | None:
        """Tells this commit or push from any other."""
        subject = checkout.index_entries + self.message if self.is_committing else self.input
        return None if subject is None else sha256(subject).hexdigest()


def _refs_from_pre_commit(repo: Repo) -> bytes | None:
    if not (push := hook.push_of_pre_commit()):
        return None
    local, remote, old = push
    new = repo.find_commit(local)
    line = f"{local} {new} {remote} {old or '0' * len(new)}\n" if new else ""
    return line.encode(errors="surrogateescape") or None
