"""One run at a time in a worktree. The lock also tells a live run from one that died."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gates.errors import GatesError
from gates.workspace import Workspace

# `gates status` holds the lock only while it reads one small file.
LOCK_SECONDS = 1.0


@contextmanager
def attempt(state: Path, *, shared: bool, patience: float = 0) -> Iterator[bool]:
    """Tells whether it got the lock. The kernel frees it however its holder dies, so it shows a live run."""
    import fcntl  # filelock has no shared lock, and takes longer to import than a short run

    file = state / "run.lock"
    # NFS wants it open for writing, which is not always ours to do, as after a run under sudo.
    descriptor = os.open(
        file,
        os.O_CREAT | (os.O_RDWR if os.access(file, os.W_OK) or not file.exists() else os.O_RDONLY),
        0o666,
    )
    try:
        deadline, is_held = time.monotonic() + patience, False
        while not is_held:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
                is_held = True
            if not is_held:
                if time.monotonic() >= deadline:
                    break
                time.sleep(0.02)
        yield is_held
    finally:
        os.close(descriptor)


@contextmanager
def sole_run(workspace: Workspace) -> Iterator[None]:
    workspace.repo.state.mkdir(parents=True, exist_ok=True)
    with attempt(workspace.repo.state, shared=False, patience=LOCK_SECONDS) as is_held:
        if not is_held:
            raise GatesError(
                "another `gates run` is under way in this worktree, and there is one verdict; let it finish. "
                "If one of its steps started this one, use `needs` or `gates exec` there"
            )
        yield
