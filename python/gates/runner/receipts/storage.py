"""Where receipts are kept: on a commit's note, one a line, or in a file."""

from pathlib import Path
from tempfile import NamedTemporaryFile

from gates.errors import GatesError
from gates.process.git import git, git_output
from gates.runner.receipts import objects
from gates.workspace import store

NOTES = "refs/notes/gates"
MAX_BYTES = 64 * 1024 * 1024
# A note is a commit, and a CI machine has no user.name. The signature says who wrote it.
_AUTHOR = {f"GIT_{role}_{part}": "gates" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


def read_note(root: Path, commit: str) -> str | None:
    env = objects.environment(root)
    if not (blob := git(root, "notes", "--ref", NOTES, "list", commit, environment=env)):
        return None
    if int(objects.ask(root, "cat-file", "-s", blob)) > MAX_BYTES:
        raise _too_large(f"the note of {commit[:12]}")
    # Anyone who can push may add lines, and those must not keep the others from being read.
    if (note := git_output(root, "cat-file", "blob", blob, environment=env)) is None:
        raise GatesError(f"cannot read the receipts of {commit[:12]}; fetch {NOTES} again, or run `git fsck`")
    return note.decode(errors="replace")


def add_to_note(root: Path, commit: str, line: str) -> None:
    # `git notes` does not notice a writer in another worktree.
    with store.locked(objects.shared_directory(root) / "gates" / "notes"), NamedTemporaryFile() as file:
        file.write(f"{line}\n".encode())
        file.flush()
        env = objects.environment(root) | _AUTHOR
        git(root, "notes", "--ref", NOTES, "append", "--file", file.name, commit, environment=env)
        if line not in (read_note(root, commit) or ""):
            raise GatesError(
                f"git could not write {NOTES}, so no receipt is stored; look for a stale lock on it, "
                "check permissions and free space, or use --receipt FILE"
            )


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise GatesError(f"cannot read the receipt {path}: {error.strerror}; check the path") from None
    if len(data) > MAX_BYTES:
        raise _too_large(str(path))
    return store.decode(data, str(path))


def _too_large(name: str) -> GatesError:
    return GatesError(f"{name} is over {MAX_BYTES >> 20} MiB, the limit for receipts; remove the old ones")
