"""Runs a step in a sandbox or a container. If that cannot start, the step does not run."""

from contextlib import AbstractContextManager

from gates.errors import GatesError
from gates.process.command import Command
from gates.runner.confine.request import Confined, Request

__all__ = ["Confined", "Request", "confined"]


def confined(command: Command, request: Request) -> AbstractContextManager[Confined]:
    """Leave the context once the step has ended."""
    raise GatesError(f"{request.step.name} cannot be confined, so `{command.argv[0]}` was not run")
