"""Writes every change of a plan, or none."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gates.adopt.model import Change
from gates.errors import GatesError, Interrupted
from gates.workspace import store
from gates.workspace.repo import Repo


def write(repo: Repo, changes: Sequence[Change]) -> None:
    paths = [repo.root / change.path for change in changes]
    new_folders = {folder for path in paths for folder in path.parents if not folder.exists()}
    started: list[Change] = []
    with store.locked(repo.state), _held_signals() as received:
        try:
            for path, change in zip(paths, changes, strict=True):
                if not path.exists() and repo.has(change.path):
                    raise GatesError(
                        f"{change.path} is outside this sparse checkout, so nothing was written; "
                        "add its folder with `git sparse-checkout add`"
                    )
                if _content(path) != change.before:
                    raise _raced(change)
                started.append(change)
                _apply(repo, change)
                if received:
                    raise Interrupted(received[0])
        except BaseException as error:
            stuck = [change.path for change in reversed(started) if not _undo(repo, change)]
            for folder in sorted(new_folders, reverse=True):
                with suppress(OSError):
                    folder.rmdir()
            if stuck:
                raise GatesError(
                    f"adoption failed ({error}), and {', '.join(stuck)} could not be put back; "
                    "`git status` shows what it added"
                ) from error
            raise


def _apply(repo: Repo, change: Change) -> None:
    if change.before is None:
        repo.write(change.path, change.after)
    elif not repo.replace_if_unchanged(change.path, change.before, change.after):
        raise _raced(change)
    if change.is_executable:
        path = repo.root / change.path
        mode = path.stat().st_mode
        path.chmod(mode | (mode & 0o444) >> 2)


def _undo(repo: Repo, change: Change) -> bool:
    path = repo.root / change.path
    try:
        if _content(path) != change.after:
            return True
        if change.before is not None:
            return repo.replace_if_unchanged(change.path, change.after, change.before)
        path.unlink()
    except (OSError, GatesError):
        return False
    return True


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _raced(change: Change) -> GatesError:
    return GatesError(f"{change.path} changed while gates was planning, so nothing was written; run it again")


@contextmanager
def _held_signals() -> Iterator[list[int]]:
    """Noted and not acted on, so that none lands inside a write, and a second Ctrl-C spares the rollback."""
    received: list[int] = []
    names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    earlier = {it: signal.signal(it, lambda number, _: received.append(number)) for it in heeded}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
