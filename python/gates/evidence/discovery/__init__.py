"""The install, build, lint and test commands that a repository's metadata declares. Nothing is run."""

from gates.evidence.discovery.model import Command, Discovery, Gap, Setup
from gates.workspace.repo import Repo

__all__ = ["Command", "Discovery", "Gap", "Setup", "discover"]


def discover(repo: Repo, view: str) -> Discovery:
    return Discovery("not-applicable", ("no supported build system was found",), ())
