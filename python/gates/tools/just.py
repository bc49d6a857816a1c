"""Which recipes a Justfile declares. Nothing is run.

`declared` holds on Linux, macOS and Windows alike, provided that just can load the file: expressions are not checked.
"""

import posixpath
import re
from functools import cached_property

from gates.tools.answers import Answer, Target
from gates.tools.just_names import COMMON_SYSTEMS, SYSTEMS, DoubtError, Names, Tree
from gates.tools.just_syntax import NAME
from gates.workspace.repo import Repo


class Justfile:
    def __init__(self, tree: Tree, paths: list[str]) -> None:
        # The file that just would open, from the root of the repository.
        self.path = paths[0]
        self._tree = tree
        self._systems = [Names(tree, system) for system in SYSTEMS]
        self._fault: Answer | None = None
        try:
            if len(paths) > 1:
                raise DoubtError(
                    self.path, 0, f"{paths[1]} exists too, and `just` refuses to choose between them"
                )
            for names in self._systems:
                names.load(self.path)
        except DoubtError as doubt:
            self._fault = doubt.answer

    def has(self, name: str) -> Answer:
        """Whether `just NAME` finds a recipe. One in a module is spelled `module::recipe`."""
        if self._fault:
            return self._fault
        found = {it.system: it.defined[name] for it in self._systems if name in it.defined}
        if found:
            answers = [found[system] for system in COMMON_SYSTEMS if system in found]
            if len(answers) == len(COMMON_SYSTEMS):
                return next((it for it in answers if it.answer == "review"), answers[0])
            first = next(iter(found.values()))
            return first._replace(answer="review", reason=f"it exists only on {', '.join(found)}")
        for names in self._systems:
            for prefix, gap in names.gaps.items():
                if name.startswith(prefix):
                    return gap
        if any("fallback" in it.settings for it in self._systems) and (above := self._above(name)):
            return above
        reason = "no recipe, alias or module has this name"
        if not all(it.has_default for it in self._systems if it.system in COMMON_SYSTEMS):
            return Answer("absent", self.path, 0, f"{reason}, but a new recipe could become the default")
        return Answer("absent", self.path, 0, reason, bool(re.fullmatch(NAME, name)))

    def targets(self) -> list[Target]:
        """Recipes, aliases and modules, private ones too; none that only `set fallback` reaches."""
        names = dict.fromkeys(name for it in self._systems for name in it.defined if not self._fault)
        answers = {name: self.has(name) for name in names}
        return [Target(name, it.path, it.line, it.answer == "declared") for name, it in answers.items()]

    @cached_property
    def _parent(self) -> "Justfile | None":
        folder = posixpath.dirname(self.path)
        while folder:
            folder = posixpath.dirname(folder)
            if parent := _in(self._tree, folder):
                return parent
        return None

    def _above(self, name: str) -> Answer | None:
        """None if falling back finds nothing either."""
        if self._parent is None:
            return Answer("review", self.path, 0, "`set fallback` lets just look outside the repository")
        answer = self._parent.has(name)
        if answer.answer == "absent":
            return None
        if "::" in name or not all("fallback" in it.settings for it in self._systems):
            return Answer("review", self.path, 0, f"`set fallback` may lead to {answer.path}")
        return answer


def read(repo: Repo, view: str, folder: str = "") -> Justfile | None:
    """None if `folder` has none of its own, though just would go on to look above it."""
    return _in(Tree(repo, view), folder)


def _in(tree: Tree, folder: str) -> Justfile | None:
    return Justfile(tree, paths) if (paths := tree.justfiles(folder)) else None
