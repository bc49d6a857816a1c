"""`gates run --isolated`: a throw-away checkout of HEAD, so that the steps see what would be pushed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gates.checks.registry import SCHEMA
from gates.errors import GatesError
from gates.process.afterwards import if_killed
from gates.process.git import environment_without_repository, git, git_records, leave_repository
from gates.runner.isolation import loans
from gates.runner.isolation.editable import redirection
from gates.workspace import Workspace, config
from gates.workspace.repo import WORKING_TREE, Repo
from gates.workspace.scratch import scratch_area
from gates.workspace.scratch_git import borrow_history

_REMOVE = 'chmod -R u+rwx "$0"; rm -rf "$0"'


class Isolation(NamedTuple):
    workspace: Workspace
    # What every step's environment gains.
    env: Mapping[str, str]
    # Folders outside the checkout that the steps write to, and those that they only read.
    writable: Sequence[Path]
    readable: Sequence[Path]
    links: loans.Links


@contextmanager
def isolated(home: Repo) -> Iterator[Isolation]:
    """It is no linked worktree, so even a kill leaves no trace of it in the user's repository."""
    if not (head := home.find_commit("HEAD")):
        raise GatesError("--isolated runs HEAD, and there is no commit yet; commit first")
    leave_repository()
    with scratch_area(home.root) as area, if_killed(["sh", "-c", _REMOVE, str(area)]):
        root = area / home.root.name
        objects = _check_out(home.root, root, head)
        # One state, so one verdict, one lock and the same manifests.
        home.state.mkdir(parents=True, exist_ok=True)
        (root / ".git/gates").symlink_to(home.state.parent)
        repo = Repo.open(root, discover=False)
        repo.state = home.state
        workspace = Workspace(repo, config.load(repo, WORKING_TREE, SCHEMA))
        if not workspace.config.table("steps"):
            raise GatesError(
                "HEAD has no steps, and --isolated reads HEAD's config; commit one that has some"
            )
        caches, links = loans.lend_caches(home, workspace), loans.link_dependencies(home, workspace)
        yield Isolation(workspace, redirection(home.root, root), caches, [*objects, *links.folders], links)


def _check_out(source: Path, root: Path, commit: str) -> list[Path]:
    """With the submodules that are present. Gives the folders of objects that it borrows."""
    env = environment_without_repository()
    borrow_history(source, root / ".git")
    for stale in (root / ".git/index", *(root / ".git").glob("sharedindex.*")):
        stale.unlink(missing_ok=True)
    objects = Path((root / ".git/objects/info/alternates").read_text().strip("\n"))
    for arguments in (
        ("config", "lfs.storage", str(objects.with_name("lfs"))),
        ("update-ref", "HEAD", commit),
        ("read-tree", "--reset", "-u", "--no-recurse-submodules", commit),
    ):
        if (
            git(
                root,
                "-c",
                "core.hooksPath=/dev/null",
                "-c",
                "core.sparseCheckout=false",
                *arguments,
                environment=env,
            )
            is None
        ):
            raise GatesError(
                f"cannot check out {commit[:12]} of {source}; fetch what it lacks, and check the free space in {root.parent}"
            )
    borrowed = [objects]
    for record in git_records(root, env, "ls-files", "--stage"):
        staged, _, path = record.partition("\t")
        if staged.startswith("160000") and (source / path / ".git").exists():
            borrowed += _check_out(source / path, root / path, staged.split()[1])
    return borrowed
