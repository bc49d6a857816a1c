"""The package graph of a repository: which other files some source files depend on.

There is one module for each package manager. In doubt, each says that a file is needed.
"""

from collections.abc import Iterator, Sequence

from gates.tools.packages import cargo, go, node, python
from gates.tools.packages.sources import Patterns, Sources


class Graph:
    def __init__(self, sources: Sources) -> None:
        self._managers = [it.Packages(sources) for it in (go, cargo, node, python)]

    def needed_by(self, paths: Sequence[str]) -> Iterator[Patterns]:
        for manager in self._managers:
            yield from manager.needed_by(paths)
