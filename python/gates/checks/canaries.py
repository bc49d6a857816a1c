"""What the canaries of all gates share."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gates.errors import GatesError
from gates.outcome import Outcome
from gates.process.command import find_program
from gates.process.git import git, isolated_environment
from gates.workspace import Workspace
from gates.workspace.config import Config
from gates.workspace.repo import Repo


def failure(gate: str, how: str) -> GatesError:
    return GatesError(
        f"the canary of `{gate}` failed, so no verdict of it can be trusted: {how}; reinstall gates, and report this"
    )


def expect(gate: str, outcome: Outcome, places: Iterable[tuple[str, str, int]]) -> None:
    """Each place is a rule, a path and a line."""
    if wrong := {(it.rule, it.path, it.line) for it in outcome.findings}.symmetric_difference(places):
        raise failure(gate, f"it was wrong about {sorted(wrong)}")


def has_pytest() -> bool:
    from importlib.util import find_spec

    return bool(find_spec("pytest") and find_program("pytest", os.environ))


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
