"""What a confined step may touch, and the command that confines it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gates.process.command import Command
from gates.workspace import Workspace
from gates.workspace.steps import Step


class Request(NamedTuple):
    workspace: Workspace
    step: Step
    sandbox: bool
    # Besides the tree.
    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    hidden: Sequence[Path] = ()


class Confined(NamedTuple):
    command: Command
    # A JSON object, for the verdict and the receipt.
    where: Mapping[str, Any]
