"""A repository with its config: all that a gate is given."""

from collections.abc import Callable
from typing import NamedTuple

from gates.workspace.config import Config
from gates.workspace.repo import Repo

# The stage, the units done, and the units in all.
OnProgress = Callable[[str, int, int], None]


class Workspace(NamedTuple):
    repo: Repo
    config: Config
    on_progress: OnProgress | None = None
