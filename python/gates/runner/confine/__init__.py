"""Runs a step in a sandbox or a container. If that cannot start, the step does not run."""

from contextlib import AbstractContextManager, nullcontext

from gates.process.command import Command
from gates.runner.confine.common import Confined, Request
from gates.runner.confine.container import contained
from gates.runner.confine.sandbox import sandboxed

__all__ = ["Confined", "Request", "confined"]


def confined(command: Command, request: Request) -> AbstractContextManager[Confined]:
    """Leave the context once the step has ended."""
    if request.workspace and request.step and request.step.container:
        return contained(command, request, request.workspace.repo, request.step)
    return nullcontext(sandboxed(command, request))
