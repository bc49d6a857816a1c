"""`--fetch`: brings the objects that a partial clone lacks, many at a time."""

from collections.abc import Sequence
from pathlib import Path

from gates.errors import GatesError
from gates.process.git import git, run_git

# Each batch can show that more is needed, as when code turns out to have come from another file.
MAX_BATCHES = 16


class Fetcher:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._asked: set[str] = set()
        self._batches = 0

    def fetch(self, objects: Sequence[str]) -> bool:
        """Tells whether it is worth trying again."""
        new = [name for name in objects if name not in self._asked]
        if not new or self._batches >= MAX_BATCHES or not (remote := self._promisor()):
            return False
        self._asked.update(new)
        self._batches += 1
        # The command with which git itself fills a partial clone.
        options = (
            "--no-tags",
            "--no-write-fetch-head",
            "--recurse-submodules=no",
            "--filter=blob:none",
            "--stdin",
        )
        settings = ("-c", "fetch.negotiationAlgorithm=noop", "-c", "maintenance.auto=false")
        done = run_git(
            self._root, *settings, "fetch", *options, "--", remote, stdin="\n".join([*new, ""]).encode()
        )
        if done.returncode:
            complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise GatesError(f"cannot fetch from {remote}: {complaint}; see whether `git fetch` works here")
        return True

    def _promisor(self) -> str | None:
        """The remote that this clone was filtered from. A full clone has none."""
        listed = git(self._root, "config", "--type=bool", "--get-regexp", r"^remote\..*\.promisor$") or ""
        settings = (line.removeprefix("remote.").rpartition(".promisor ") for line in listed.splitlines())
        named = next((name for name, _, value in settings if value == "true"), None)
        return named or git(self._root, "config", "extensions.partialClone")
