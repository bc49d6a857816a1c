"""The verdict file: what the last run did, and to which checkout. Absent or unfinished, it is no pass."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import StrEnum
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict

from gates.errors import GatesError
from gates.wording import some
from gates.workspace import Workspace, store
from gates.workspace.checkout import Checkout

SCHEMA = 1
FILE = "verdict.json"
# The state of a hook that runs while another run is under way.
ASIDE = "hook"


class State(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    TIMED_OUT = "timed_out"
    INTERRUPTED = "interrupted"
    RUNNING = "running"
    UNFINISHED = "unfinished"
    NOT_APPLICABLE = "not_applicable"
    # Of a step only.
    NOT_RUN = "not_run"


# A step in one of these states found nothing wrong. A run has passed only if one of its steps did.
CLEAR = (State.PASSED, State.NOT_APPLICABLE)


class Survivor(TypedDict):
    pid: int
    command: str


class StepRecord(TypedDict):
    name: str
    verdict: State
    reason: str | None
    exit_code: int | None
    seconds: float | None
    killed: list[Survivor]
    log: str | None
    # How many it executed, if it has `tests`.
    tests: NotRequired[int]
    # Its `kind` is host, sandbox or container.
    where: NotRequired[Mapping[str, Any]]
    # When it passed, if that was in an earlier run.
    reused: NotRequired[str]


class RunRecord(TypedDict):
    schema: int
    state: State
    reason: str | None
    head: str | None
    dirty: bool
    content: str
    complete: bool
    # The files that were written while it ran.
    changed: list[str]
    started: str
    finished: str | None
    seconds: float | None
    steps: list[StepRecord]
    isolated: NotRequired[bool]
    # Of the steps that this run gave no verdict: those with an earlier pass on the same inputs, and the names of the others.
    kept: NotRequired[list[StepRecord]]
    missing: NotRequired[list[str]]


class Status(NamedTuple):
    record: RunRecord
    # Why this is no pass of what is checked out now.
    objection: str | None


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def content_of(workspace: Workspace, checkout: Checkout) -> str:
    """The config counts as it was read, even if git ignores it."""
    texts = "".join(part.text for part in workspace.config.parts)
    return sha256(f"{checkout.content}{texts}".encode()).hexdigest()


def write(workspace: Workspace, record: RunRecord, *, durable: bool) -> None:
    """If it cannot be written, no older verdict is left in its place."""
    path = workspace.repo.state / FILE
    try:
        store.write(path, json.dumps(record).encode(), durable=durable)
    except GatesError as error:
        path.unlink(missing_ok=True)
        cause = getattr(error.__cause__, "strerror", error)
        raise GatesError(
            f"cannot write {path}: {cause}. No verdict is recorded; check permissions and free space"
        ) from None


def status(workspace: Workspace) -> Status:
    path = workspace.repo.state / FILE
    if not path.exists() or os.name != "posix":
        raise GatesError("no run is recorded in this worktree; start one with `gates run`")
    with _try_lock(workspace.repo.state, shared=True) as is_idle:
        record = _parse(path)
    if is_idle and record["state"] is State.RUNNING:
        record["state"], record["reason"] = State.UNFINISHED, "`gates run` died before it finished"
        for step in record["steps"]:
            if step["verdict"] is State.RUNNING:
                step["verdict"] = State.UNFINISHED
    return Status(record, _objection(record, workspace))


def _objection(record: RunRecord, workspace: Workspace) -> str | None:
    if record["state"] is State.RUNNING:
        return "it is still running"
    if record["state"] not in CLEAR:
        return "the last run did not pass"
    has_kept_a_pass = any(it["verdict"] is State.PASSED for it in record.get("kept", ()))
    if record["state"] is State.NOT_APPLICABLE and not has_kept_a_pass:
        return "the last run examined nothing"
    if not record["complete"] and record.get("missing") != []:
        return "it ran only some of the steps"
    if record["changed"]:
        return f"files were written while it ran: {some(record['changed'])}"
    checkout = Checkout.read(workspace.repo.root)
    if checkout.head != record["head"]:
        return "it ran on another commit than HEAD"
    if content_of(workspace, checkout) != record["content"]:
        return "files have changed since the last run; run `gates run` again"
    return None


def _parse(path: Path) -> RunRecord:
    try:
        record: Any = json.loads(path.read_bytes())
        store.refuse_newer(path, record["schema"], SCHEMA)
        record["state"] = State(record["state"])
        steps = [*record["steps"], *record.get("kept", ())]
        for step in steps:
            step["verdict"] = State(step["verdict"])
        if RunRecord.__required_keys__ <= record.keys() and all(
            StepRecord.__required_keys__ <= step.keys() for step in steps
        ):
            parsed: RunRecord = record
            return parsed
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    raise GatesError(f"{path} is damaged, so it does not count as a pass; `gates run` replaces it")


# `gates status` holds the lock only while it reads one small file.
LOCK_SECONDS = 1.0


@contextmanager
def _try_lock(state: Path, *, shared: bool, patience: float = 0) -> Iterator[bool]:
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
def sole_run(workspace: Workspace, *, may_step_aside: bool) -> Iterator[bool]:
    """Tells whether it stepped aside. It then keeps its state in another folder, so that the other run's verdict stands."""
    repo = workspace.repo
    for state in [repo.state, repo.state / ASIDE] if may_step_aside else [repo.state]:
        state.mkdir(parents=True, exist_ok=True)
        with _try_lock(state, shared=False, patience=LOCK_SECONDS) as is_held:
            if is_held:
                is_aside, repo.state = state != repo.state, state
                yield is_aside
                return
    raise GatesError(
        "another `gates run` is under way in this worktree; wait for it to finish. "
        "A step cannot call `gates run`: give it `needs`, or have it call `gates exec`"
    )
