"""Questions about commits and git notes that the git program answers. Each sees them as they would be pushed."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gates.errors import GatesError
from gates.workspace import store
from gates.workspace.git import Git
from gates.workspace.repo import Repo

_SIGNED_AT = re.compile(rb"(?m)(?<=> )\d+(?= [+-]\d{4}$)")


class Commit(NamedTuple):
    id: str
    is_merge: bool
    # The author's address.
    author: str
    message: str


def commits(repo: Repo, revisions: Sequence[str]) -> Iterator[Commit]:
    """Newest first. `revisions` are as `git rev-list` takes them."""
    layout = ("--encoding=UTF-8", "--format=%P%x00%ae%x00%B%x00")
    listed = Git.as_pushed(repo.root).output("rev-list", *layout, *revisions, "--")
    fields = iter(listed.decode(errors="replace").split("\0"))
    for header, author, message in zip(fields, fields, fields, strict=False):
        _, commit, *parents = header.split()
        yield Commit(commit, len(parents) > 1, author, message)


def ancestors(repo: Repo, commit: str) -> set[str]:
    """The commit itself is among them."""
    return set(Git.as_pushed(repo.root).ask("rev-list", commit, "--").split())


def descends_from(repo: Repo, commit: str, ancestor: str) -> bool:
    return not Git.as_pushed(repo.root).ask("rev-list", "-1", ancestor, f"^{commit}", "--")


def merge_bases(repo: Repo, *ends: str) -> list[str]:
    return (Git.as_pushed(repo.root).find("merge-base", "--all", "--end-of-options", *ends) or "").split()


def is_shallow(repo: Repo) -> bool:
    return Git.as_pushed(repo.root).ask("rev-parse", "--is-shallow-repository") == "true"


def commit_times(repo: Repo, *limits: str) -> list[int]:
    """Of the commits of HEAD that `git log` selects with `limits`, in seconds since the epoch."""
    if not repo.find_commit("HEAD"):
        return []
    layout = ("--no-show-signature", "--no-textconv", "--format=%ct")
    return [int(it) for it in Git.as_pushed(repo.root).ask("log", *layout, *limits).split()]


def made_after(root: Path, moment: float) -> list[tuple[str, str]]:
    """The type and the id of each commit of HEAD, and of each annotated tag, that was made after `moment`."""
    git = Git.as_pushed(root)
    commits = (git.find("rev-list", f"--max-age={int(moment)}", "HEAD", "--") or "").split()
    tags = map(
        str.split,
        git.ask("for-each-ref", "--format=%(objectname) %(taggerdate:unix)", "refs/tags").splitlines(),
    )
    return [
        *(("commit", it) for it in commits),
        *(("tag", it[0]) for it in tags if it[1:] and int(it[1]) > moment),
    ]


def backdate(copy: Path, moment: float, seconds: int) -> None:
    """Has git show those commits and tags as so much older, under the same ids. Only for a scratch copy."""
    git = Git.outside_hook(copy).with_variables({"GIT_NO_REPLACE_OBJECTS": "1"})
    for kind, name in made_after(copy, moment):
        text = _SIGNED_AT.sub(
            lambda it: b"%d" % max(int(it[0]) - seconds, 0), git.output("cat-file", kind, name), count=2
        )
        older = git.output("hash-object", "-t", kind, "-w", "--literally", "--stdin", stdin=text)
        git.output("update-ref", f"refs/replace/{name}", older.decode().strip())


def last_change(repo: Repo, path: str) -> str | None:
    """The newest commit that changed a file, if this clone can tell without fetching."""
    git = Git.as_pushed(repo.root).with_variables({"GIT_NO_LAZY_FETCH": "1"})
    return git.find("rev-list", "-1", "HEAD", "--", path) or None


def published(clone: Path) -> tuple[str, str] | None:
    """The address of `origin` and the id of HEAD, if `clone` is the root of a repository and `origin` has that commit."""
    git = Git.outside_hook(clone)
    if not (clone / ".git").exists() or git.find("rev-list", "-1", "HEAD", "--not", "--remotes=origin") != "":
        return None
    address = git.find("remote", "get-url", "origin")
    return (address, git.ask("rev-parse", "HEAD")) if address else None


def next_author(repo: Repo) -> str | None:
    """The address that a commit made now would have."""
    found = re.search(r"<(.*)>", Git(repo.root).find("var", "GIT_AUTHOR_IDENT") or "")
    return found[1] if found else None


# A note is a commit, and a CI machine has no user.name.
_AUTHOR = {f"GIT_{role}_{part}": "gates" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


def object_id(root: Path, name: str) -> str | None:
    """`name` is as `git rev-parse` takes it, such as `HEAD^{tree}`."""
    return Git.as_pushed(root).find("rev-parse", "-q", "--verify", "--end-of-options", name)


def shared_directory(root: Path) -> Path:
    """The git directory that all worktrees have in common."""
    return root / Git.as_pushed(root).ask("rev-parse", "--git-common-dir")


def read_note(root: Path, ref: str, commit: str, max_bytes: int) -> str | None:
    git = Git.as_pushed(root)
    if not (blob := git.find("notes", "--ref", ref, "list", commit)):
        return None
    if int(git.ask("cat-file", "-s", blob)) > max_bytes:
        raise GatesError(
            f"the git note of {commit[:12]} in {ref} is over {max_bytes >> 20} MiB; remove its old lines"
        )
    # Anyone who can push may add lines, and those must not keep the others from being read.
    return git.output("cat-file", "blob", blob, remedy=f"fetch {ref} again").decode(errors="replace")


def append_to_note(root: Path, ref: str, commit: str, line: str, remedy: str) -> None:
    git = Git.as_pushed(root).with_variables(_AUTHOR)
    # `git notes` does not notice a writer in another worktree.
    with store.locked(shared_directory(root) / "gates" / "notes"):
        git.output(
            "notes", "--ref", ref, "append", "--file=-", commit, stdin=f"{line}\n".encode(), remedy=remedy
        )
