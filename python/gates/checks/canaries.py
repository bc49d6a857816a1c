"""What the canaries of all gates share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gates.errors import GatesError
from gates.process.git import git, isolated_environment
from gates.workspace import Workspace
from gates.workspace.config import Config
from gates.workspace.repo import Repo


def failure(gate: str, how: str) -> GatesError:
    return GatesError(
        f"the canary of `{gate}` failed, so no verdict of it can be trusted: {how}; reinstall gates, and report this"
    )


@contextmanager
def repository(files: Mapping[str, str], config: Config | None = None) -> Iterator[Workspace]:
    """A real one in a temporary folder, with `files` staged."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        root = Path(folder)
        run_git(root, "init")
        stage(root, files)
        yield Workspace(Repo.open(root, discover=False), config or Config())


def stage(root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    run_git(root, "add", ".")


def run_git(root: Path, *arguments: str) -> None:
    if git(root, *arguments, environment=isolated_environment()) is None:
        raise GatesError(f"`git {arguments[0]}` failed in a temporary folder; check that git works here")
