"""`gates run --sign`: refuses what it can before the run, and signs only a whole pass of one commit."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gates.errors import GatesError
from gates.runner.plan import Plan
from gates.runner.receipts import keys, statement
from gates.runner.receipts.statement import Envelope, bundle
from gates.runner.verdict import CLEAR, RunRecord, State
from gates.wording import count, some
from gates.workspace import Workspace, history, store
from gates.workspace.checkout import Watch, edited_unnoticed
from gates.workspace.repo import Repo
from gates.workspace.steps import Steps


class Signer:
    def __init__(self, home: Repo, workspace: Workspace, key: Path, file: Path | None) -> None:
        """The steps run in `workspace`, and the note goes to `home`, unless there is a `file`."""
        self._home, self._workspace, self._file = home, workspace, file.resolve() if file else None
        with _refusals():
            self._key = keys.PrivateKey(key)
            keys.refuse_inside(key, (home.root, workspace.repo.root, history.shared_directory(home.root)))
            self._key.refuse_if_inherited()
            self._check_key_is_trusted()
            self._check_steps()
            self._check_file()
            self._commit = certain_head(workspace, self._file)

    def sign(self, plan: Plan, record: RunRecord) -> str:
        with _refusals():
            self._check_run(plan, record)
            if {record["head"], certain_head(self._workspace, self._file)} != {self._commit}:
                raise GatesError("HEAD moved while the steps ran; run them again")
            payload = json.dumps(statement.of(self._workspace, self._commit, plan, record)).encode()
            line = Envelope.seal(statement.PAYLOAD_TYPE, payload, self._key).render()
            if self._file:
                store.write(self._file, f"{line}\n".encode())
            else:
                statement.add_to_note(self._home.root, self._commit, line)
        return (
            f"receipt: signed {count(len(plan.tasks), 'step')} on {self._commit[:12]} "
            f"with {self._key.public.fingerprint}, in {self._file or statement.NOTES}"
        )

    def _check_key_is_trusted(self) -> None:
        config = self._workspace.config
        if (trusted := keys.trusted(config)) and self._key.public not in trusted:
            raise config.fault(
                f"the signing key is {self._key.public.fingerprint}, but `public-keys` lists only "
                f"{some([it.fingerprint for it in trusted])}; sign with a key from this list, or add this one",
                "receipt",
                "public-keys",
            )

    def _check_steps(self) -> None:
        for step in Steps.of(self._workspace.config).by_name.values():
            if step.kind == "gate" and "--allow-skipped" in step.action:
                raise step.fault(
                    "with --allow-skipped, a skipped gate would read as passed; remove it", "gate"
                )

    def _check_file(self) -> None:
        file = self._file
        if file and file.exists() and not (file.is_file() and all(bundle(statement.read_file(file)))):
            raise GatesError(f"{file} is not a receipt, and would be replaced; name another file")

    def _check_run(self, plan: Plan, record: RunRecord) -> None:
        steps = record["steps"]
        if not steps:
            raise GatesError("nothing ran; add a step")
        if short := [f"{it['name']} ({it['verdict']})" for it in steps if it["verdict"] not in CLEAR]:
            raise GatesError(f"{some(short)} did not pass")
        if reused := [it["name"] for it in steps if "reused" in it]:
            raise GatesError(f"{some(reused)} did not run now; leave out --reuse")
        configured = Steps.of(self._workspace.config).by_name.keys()
        if not (
            plan.is_complete
            and record["complete"]
            and configured == {it["name"] for it in steps} == {it.step.name for it in plan.tasks}
        ):
            raise GatesError("only some of the steps ran; run them all")
        if record["state"] != State.PASSED:
            raise GatesError(record["reason"] or "the run did not pass")
        if record["changed"]:
            raise GatesError(
                f"files were written while the steps ran: {some(record['changed'])}; add build output to "
                ".gitignore, and list the tracked files that a step generates in `rewrites` under [run]"
            )


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except GatesError as error:
        raise GatesError(f"no receipt: {error}") from None


def certain_head(workspace: Workspace, receipt: Path | None) -> str:
    """HEAD, if that is just what is checked out. An untracked `receipt` does not count."""
    root = workspace.repo.root
    watch = Watch.begin(root, as_pushed=True)
    if (head := watch.checkout.head) is None:
        raise GatesError("there is no commit to sign for yet; commit first")
    for paths, fault in _differences(workspace, watch, receipt):
        if paths:
            raise GatesError(f"the working tree may differ from HEAD: {fault.format(some(sorted(paths)))}")
    return head


def _differences(workspace: Workspace, watch: Watch, receipt: Path | None) -> Iterator[tuple[list[str], str]]:
    root, checkout = workspace.repo.root, watch.checkout
    tracked = {path: entry for path, entry in watch.entries.items() if entry.tag != "?"}
    yield (
        [path for path, entry in tracked.items() if entry.tag.islower()],
        "assume-unchanged hides {}; clear it with `git update-index --no-assume-unchanged`",
    )
    yield (
        [path for path, entry in tracked.items() if entry.tag == "S"],
        "skip-worktree hides {}; clear it with `git update-index --no-skip-worktree`, "
        "or `git sparse-checkout disable`",
    )
    untracked = watch.entries.keys() - tracked.keys()
    yield [path for path in checkout.edits if path not in untracked], "{} changed; commit or stash that"
    yield (
        [path for path in untracked if root / path != receipt],
        "git does not track {}; commit, ignore or remove that",
    )
    yield (
        [path.removesuffix("/.git") for path in checkout.absent],
        "nothing is checked out in {}; run `git submodule update --init --recursive`",
    )
    inputs = list(_lenient_inputs(workspace))
    yield (
        [path for path in inputs if (root / path).resolve() != root.resolve() / path],
        "a symlink leads to {}, which decides what passes; put the file itself there",
    )
    yield (
        [path for path in inputs if path not in tracked],
        "git ignores {}, which decides what passes; commit it with `git add -f`, or remove it",
    )
    yield edited_unnoticed(root), "{} changed, though `git status` does not show it; restore that"


def _lenient_inputs(workspace: Workspace) -> Iterator[str]:
    """The files that can make a gate pass, and that it reads even if git ignores them."""
    root = workspace.repo.root
    yield from workspace.config.files
    reviewed = root / ".gates"
    named = [root / it for it in workspace.config.table("vulns").values() if isinstance(it, str)]
    # Not the dot files that editors and file managers leave.
    for path in [reviewed, *reviewed.rglob("[!.]*"), *named]:
        if path.is_symlink() or path.is_file():
            yield Path(os.path.relpath(path, root)).as_posix()
