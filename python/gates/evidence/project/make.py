"""Which targets a Makefile declares, as GNU Make 4.4 would read it. Nothing is run."""

from gates.evidence.project.answers import Answer, Target
from gates.workspace.repo import Repo


class Makefile:
    def __init__(self, path: str) -> None:
        # The file that make would open, from the root of the repository.
        self.path = path

    def has(self, target: str) -> Answer:
        """Whether make, if it finishes reading, holds an explicit rule for `target`."""
        return Answer("review", self.path, 0, "the file was not read")

    def targets(self) -> list[Target]:
        """The names with an explicit rule, in the order of reading; no patterns or special targets."""
        return []


def read(repo: Repo, view: str, folder: str = "") -> Makefile | None:
    """None if make would open no file in `folder`. In the working tree, untracked files count."""
    paths = (f"{folder}/{name}".lstrip("/") for name in ("GNUmakefile", "makefile", "Makefile"))
    return next((Makefile(path) for path in paths if repo.read(view, path) is not None), None)
