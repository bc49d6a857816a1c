"""Registries (collections of constants that name a domain) and the tests that loop them, found without running code."""

from collections.abc import Iterable, Iterator

from gates.evidence.registries.model import Survey
from gates.evidence.syntax import language_of
from gates.evidence.syntax.tests import LANGUAGES
from gates.workspace import Workspace

Source = tuple[str, bytes | None]


def is_source(path: str) -> bool:
    return language_of(path) in LANGUAGES


def survey(
    workspace: Workspace, view: str, paths: Iterable[str] | None = None, *, registries_only: bool = False
) -> Survey:
    """Of the working tree, the index or a commit: of all its source, or of those of `paths` that it has.

    With `registries_only` there are no tests, and a registry is kept however few members it has left.
    """
    files = workspace.repo.files(view)
    asked = None if paths is None else set(paths)
    chosen = [path for path in files.paths() if is_source(path) and (asked is None or path in asked)]

    def sources() -> Iterator[Source]:
        for done, path in enumerate(chosen, 1):
            if workspace.on_progress:
                workspace.on_progress("parsing", done, len(chosen))
            yield path, workspace.repo.ask(lambda _: files.read(path))  # noqa: B023

    return survey_sources(sources(), registries_only=registries_only)


def survey_sources(sources: Iterable[Source], *, registries_only: bool = False) -> Survey:
    """As `survey`, of paths with their contents. None stands for a file that could not be read."""
    from gates.evidence.registries.reading import read_all

    return read_all(sources, registries_only=registries_only)
