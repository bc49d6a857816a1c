"""Throw-away checkouts. None is a linked worktree, so even a kill leaves no trace of it in the user's repository."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gates.errors import GatesError
from gates.pipeline import registry
from gates.process import hook
from gates.process.afterwards import if_killed
from gates.process.supervisor import Supervisor
from gates.runner.isolation import loans, python
from gates.runner.isolation.loans import Loans
from gates.workspace import Workspace, scratch
from gates.workspace.repo import WORKING_TREE, Repo
from gates.workspace.steps import Steps

_REMOVE = 'chmod -R u+rwx "$0"; rm -rf "$0"'


@contextmanager
def isolated(home: Repo, commit: str | None, *, of_index: bool) -> Iterator[tuple[Workspace, Loans]]:
    """For `--isolated`: the index, `commit` or else HEAD, with nothing that git ignores."""
    if not of_index and not (commit := commit or home.find_commit("HEAD")):
        raise GatesError("--isolated runs HEAD, and there is no commit yet; commit first")
    with _empty_folder(home) as root:
        objects = (
            scratch.check_out(home.root, root, commit)
            if commit
            else scratch.check_out_for_hook(home.root, root, None)
        )
        workspace = _opened(home, root)
        if not workspace.config.has_table("steps"):
            raise GatesError(
                "HEAD has no steps, and --isolated reads HEAD's config; commit one that has some"
            )
        yield workspace, loans.for_isolation(home, workspace, objects)


@contextmanager
def copied(home: Repo, commit: str | None, names: Sequence[str]) -> Iterator[tuple[Workspace, Loans]]:
    """For a hook: `commit` or else the index, with as much of the rest of the working tree as is safe."""
    with _empty_folder(home) as root:
        objects = scratch.check_out_for_hook(home.root, root, commit)
        ignored = scratch.ignored_entries(home.root)
        workspace = _opened(home, root)
        if not workspace.config.has_table("steps"):  # the config is not tracked
            workspace = workspace._replace(config=registry.read_config(home, WORKING_TREE))
        yield (
            workspace,
            loans.for_hook(home, workspace, objects, ignored, Steps.of(workspace.config).select(names)),
        )


@contextmanager
def _empty_folder(home: Repo) -> Iterator[Path]:
    Supervisor()  # refuses a system that cannot run steps, before anything is checked out
    with (
        scratch.scratch_area(home.root) as area,
        if_killed(["sh", "-c", _REMOVE, str(area)]),
        python.installs_turned_back(home.root, area / home.root.name),
    ):
        yield area / home.root.name


def _opened(home: Repo, root: Path) -> Workspace:
    # One state, so one verdict, one lock and the same manifests.
    home.state.mkdir(parents=True, exist_ok=True)
    (root / ".git/gates").symlink_to(home.state.parent)
    hook.leave_repository()
    repo = Repo.open(root, discover=False)
    repo.state = home.state
    return Workspace(repo, registry.read_config(repo, WORKING_TREE))
