"""Asks the git program what the engine cannot read. Only this package does so, and it gives each question a name."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from gates.errors import GatesError
from gates.process.git import run_git
from gates.process.hook import REPOSITORY_VARIABLES

_LFS = ("git-lfs clean -- %f", "git-lfs filter-process", "git-lfs filter-process --skip")
# We take no lock on the index, and start no program that the repository's config names.
_QUIET = ("--no-optional-locks", "-c", "core.fsmonitor=")


class Git(NamedTuple):
    folder: Path
    # None stands for our own environment, in which a running hook has chosen the repository and the index.
    env: Mapping[str, str] | None = None

    @classmethod
    def outside_hook(cls, folder: Path) -> Self:
        """Finds the repository by its folder, whatever a running hook was told."""
        return cls(folder, {name: it for name, it in os.environ.items() if name not in REPOSITORY_VARIABLES})

    @classmethod
    def of_tree(cls, root: Path) -> Self:
        """As `outside_hook`, unless only the environment knows where the repository is."""
        return cls.outside_hook(root) if (root / ".git").exists() else cls(root)

    @classmethod
    def as_pushed(cls, root: Path) -> Self:
        """Sees objects as another clone would, since `git replace` shows other content under an id."""
        return cls.of_tree(root).with_variables({"GIT_NO_REPLACE_OBJECTS": "1"})

    def with_variables(self, variables: Mapping[str, str]) -> Self:
        return self._replace(env={**(os.environ if self.env is None else self.env), **variables})

    def with_config(self, settings: Mapping[str, str]) -> Self:
        """Through the environment, since `-c` cannot spell a name that holds `=`."""
        first = int((os.environ if self.env is None else self.env).get("GIT_CONFIG_COUNT") or 0)
        variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
        for number, (key, value) in enumerate(settings.items(), first):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return self.with_variables(variables)

    def without_filters(self) -> Self:
        """Compares files without the filter programs that the repository's config names."""
        pattern = r"^(filter|lfs\.extension)\..+\.(clean|process)$"
        fields = (self.find("config", "-z", "--show-scope", "--get-regexp", pattern) or "").split("\0")
        own = dict(
            entry.partition("\n")[::2]
            for scope, entry in zip(fields[::2], fields[1::2], strict=False)
            if scope in ("local", "worktree")
        )
        # Git LFS is the user's program, though actions/checkout sets it up in the repository's config.
        if all(command in _LFS for command in own.values()):
            return self
        drivers = {key.rpartition(".")[0] if key.startswith("filter.") else "filter.lfs" for key in own}
        keys = (f"{driver}.{key}" for driver in sorted(drivers) for key in ("clean", "process", "required"))
        return self.with_config(dict.fromkeys(keys, ""))

    def output(
        self,
        *arguments: str,
        stdin: bytes = b"",
        remedy: str = "run it there to see why",
        meanwhile: Callable[[], object] = lambda: None,
    ) -> bytes:
        """Raises GatesError if git fails, so that no answer is never taken for an empty one."""
        done = run_git(self.folder, [*_QUIET, *arguments], self.env, stdin, meanwhile)
        if done.returncode:
            complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise GatesError(f"`git {arguments[0]}` fails in {self.folder} ({complaint}); {remedy}")
        return done.stdout

    def ask(self, *arguments: str) -> str:
        return os.fsdecode(self.output(*arguments)).strip()

    def records(self, command: str, *arguments: str) -> Iterator[str]:
        """What a command lists with -z."""
        return filter(None, os.fsdecode(self.output(command, "-z", *arguments)).split("\0"))

    def find(self, *arguments: str) -> str | None:
        """For a command that says "no" by failing."""
        done = run_git(self.folder, [*_QUIET, *arguments], self.env)
        return None if done.returncode else os.fsdecode(done.stdout).strip()
