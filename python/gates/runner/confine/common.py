"""What a sandbox and a container share: the request to confine a step, and its folders, variables and limits."""

import os
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gates.errors import GatesError, Interrupted
from gates.process.capture import Captured, capture
from gates.process.command import Command
from gates.workspace import Workspace
from gates.workspace.repo import Repo, here
from gates.workspace.steps import Step


class Request(NamedTuple):
    # `gates exec` has no step, and may have no repository.
    workspace: Workspace | None
    step: Step | None
    sandbox: bool
    # Besides the tree.
    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    hidden: Sequence[Path] = ()


class Confined(NamedTuple):
    command: Command
    # A JSON object, for the verdict and the receipt.
    where: Mapping[str, Any]


CACHE = Path("/run/gates-cache")
MEBIBYTE = 1 << 20


class Mount(NamedTuple):
    source: Path
    target: Path
    is_writable: bool


class Limits(NamedTuple):
    """The keys of [sandbox]; 0 means none."""

    memory_mib: int = 8192
    file_mib: int = 4096
    processes: int = 4096


def limits_of(request: Request) -> Limits:
    table = request.workspace.config.table("sandbox") if request.workspace else {}
    return Limits(**{key.replace("-", "_"): value for key, value in table.items()})


def mounts(request: Request, cache_name: str, tools: Sequence[Path] = ()) -> list[Mount]:
    """Outer ones first, so that the rule for an inner folder holds."""
    repo = request.workspace.repo if request.workspace else None
    tree = repo.root if repo else here()
    access = {Path(os.path.normpath(it)): False for it in tools if not it.is_relative_to(tree)}
    for paths, is_writable in (
        ([tree, *request.writable], True),
        ([*request.readable, *(_git_folders(repo) if repo else ())], False),
    ):
        access |= {it.resolve(): is_writable for it in paths}
    found = [Mount(path, path, is_writable) for path, is_writable in access.items() if path.exists()]
    if repo:
        # Not the user's own caches, since programs on the host trust what is in those.
        cache = repo.state / "confined" / cache_name
        try:
            cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise GatesError(f"cannot create {cache}: {error.strerror}; check its permissions") from None
        found.append(Mount(cache, CACHE, True))
    return sorted(found, key=lambda it: it.target.parts)


def _git_folders(repo: Repo) -> list[Path]:
    git_dir = repo.ask(lambda engine: engine.git_dir).absolute()
    folders = [repo.root / ".git", git_dir, repo.state]
    if (pointer := git_dir / "commondir").is_file():
        folders.append(git_dir / os.fsdecode(pointer.read_bytes().rstrip(b"\r\n")))
    return folders


def own_variables(command: Command, request: Request) -> dict[str, str]:
    """Those that the step or gates has set, as against those inherited from the host."""
    return {
        name: value
        for name, value in command.env.items()
        if (request.step and name in request.step.env) or os.environ.get(name) != value
    }


def ask(command: Command) -> Captured:
    try:
        return capture(command)
    except Interrupted as interruption:
        # The run's own supervisor must hear of it, to end the other steps and record the verdict.
        signal.raise_signal(interruption.signal)
        raise GatesError("it was interrupted before it started") from None
