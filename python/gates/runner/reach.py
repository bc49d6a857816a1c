"""All the files that a step with `paths` depends on: those, and what they lead to."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from gates._core import Contents, selected
from gates.tools.discovery.tree import join
from gates.tools.packages import Graph
from gates.tools.packages.sources import Patterns, Sources, files_in, pattern
from gates.workspace.steps import Step

# What a step of each kind reads in its folder, whatever its `paths` say.
_RECIPES = {"make": ("GNUmakefile", "[Mm]akefile", "*.mk"), "just": ("[Jj]ustfile", ".justfile", "*.just")}


class Reach:
    def __init__(self, root: Path, contents: Contents) -> None:
        self._root, self._contents = root.resolve(), contents
        self._graph = Graph(Sources(contents.matching, self._read))

    def _read(self, path: str) -> bytes | None:
        location = self._root / path
        return location.read_bytes() if location.is_file() else None

    def of(self, step: Step, *earlier: Graph) -> list[Patterns]:
        """`earlier` are the graphs of other commits, whose edges count too."""
        own = self._contents.matching(step.paths)
        found = [tuple(step.paths), *_implied(step)]
        found += [it for graph in (self._graph, *earlier) for it in graph.needed_by(own)]
        # The list grows while it is read, since the target of a link may hold links too.
        for patterns in found:
            found += [it for it in self._targets_of_links(patterns) if it not in found]
        return list(dict.fromkeys(found))

    def _targets_of_links(self, patterns: Patterns) -> Iterator[Patterns]:
        for link in selected(patterns, self._symlinks) if self._symlinks else ():
            target = Path(os.path.realpath(self._root / link))
            if target.is_relative_to(self._root):
                yield (pattern(target.relative_to(self._root).as_posix()),)

    @cached_property
    def _symlinks(self) -> list[str]:
        return self._contents.symlinks()


def _implied(step: Step) -> Iterator[Patterns]:
    if step.kind in _RECIPES:
        yield files_in([join(step.cwd)], _RECIPES[step.kind])
    if step.kind == "gate" or step.sarif:
        yield ("/.gates",)
    if step.checks_links:
        yield ("*",)
    if step.container == "devcontainer":
        yield ("/.devcontainer", "/.devcontainer.json")
