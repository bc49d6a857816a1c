"""What a Python project depends on, and which of it an install from its lock file brings."""

import re
from collections.abc import Iterable
from typing import Any

from gates.tools.discovery.tree import Tree, dig, folder_of, matches, relative, strings, table, upwards
from gates.workspace.graph import reachable

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")
_FOR_TESTS = ("test", "tests", "testing")


def names(requirements: Iterable[str]) -> set[str]:
    found = (re.match(r"\s*([A-Za-z0-9][\w.-]*)", it) for it in requirements)
    return {re.sub(r"[-_.]+", "-", it[1]).lower() for it in found if it}


def provides(requirements: Iterable[str], tool: str) -> bool:
    """A plugin of pytest brings pytest."""
    return any(it == tool or (tool == "pytest" and it.startswith("pytest-")) for it in names(requirements))


def groups_of(metadata: Any) -> dict[str, list[str]]:
    """Each dependency group, with those that it includes."""
    written = {name: it for name, it in table(metadata, "dependency-groups").items() if isinstance(it, list)}

    def included_in(group: str) -> list[str]:
        others = (dig(it, "include-group") for it in written[group])
        return [it for it in others if isinstance(it, str) and it in written]

    return {
        name: [it for group in reachable([name], included_in) for it in strings(written, group)]
        for name in written
    }


def extras_of(metadata: Any) -> dict[str, list[str]]:
    extras = table(metadata, "project", "optional-dependencies")
    return {name: strings(extras, name) for name in extras}


def choice(lists: dict[str, list[str]], tool: str) -> str | None:
    """The list that is meant for this tool: by its name, or else the shortest that has it."""
    usual = (*_FOR_TESTS, "dev") if tool in ("pytest", "unittest") else (tool, "lint", "typing", "dev")
    fitting = [it for it in lists if (it in _FOR_TESTS if tool == "unittest" else provides(lists[it], tool))]
    fitting = [it for it in fitting if re.fullmatch(r"\w[\w.-]*", it)]

    def rank(name: str) -> tuple[int, bool, int]:
        return (*usual, name).index(name), tool not in names(lists[name]), len(lists[name])

    return min(fitting, key=rank, default=None)


def _uv_options(metadata: Any, tool: str) -> list[str] | None:
    """None if the project does not depend on the tool."""
    groups = groups_of(metadata)
    groups["dev"] = [*groups.get("dev", []), *strings(metadata, "tool", "uv", "dev-dependencies")]
    chosen = dig(metadata, "tool", "uv", "default-groups")
    defaults = ["dev"] if chosen is None else list(groups) if chosen == "all" else strings(chosen)
    installed = [
        *strings(metadata, "project", "dependencies"),
        *(it for name in defaults for it in groups.get(name, [])),
    ]
    group, extra = choice(groups, tool), choice(extras_of(metadata), tool)
    # A group for tests holds more than the runner, so it is wanted even where `dev` has that.
    if group and group not in defaults and (group in _FOR_TESTS or not provides(installed, tool)):
        return ["--group", group]
    if extra and (extra in _FOR_TESTS or not provides(installed, tool)):
        return ["--extra", extra]
    return [] if tool == "unittest" or provides(installed, tool) else None


class Lock:
    """That of the project in one folder, or of its uv workspace."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree, self._folder = tree, folder
        self.metadata = tree.data(tree.first(folder, "pyproject.toml"))
        self.path = tree.first(folder, *_LOCKS) or self._of_workspace()
        if "project" not in self.metadata:
            # A stray `uv run` leaves a lock file that holds nothing.
            self.path = tree.first(folder, "poetry.lock") or self.path
        # "uv", "poetry" or "pdm".
        self.manager = self.path and self.path.rpartition("/")[2].removesuffix(".lock")

    def _of_workspace(self) -> str | None:
        for root in upwards(self._folder)[1:]:
            workspace = dig(
                self._tree.data(self._tree.first(root, "pyproject.toml")), "tool", "uv", "workspace"
            )
            if matches(self._folder, root, strings(workspace, "members")):
                is_excluded = matches(self._folder, root, strings(workspace, "exclude"))
                return None if is_excluded else self._tree.first(root, "uv.lock")
        return None

    def provides(self, tool: str) -> bool:
        if self.manager in ("poetry", "pdm"):
            return tool == "unittest" or provides(self.installed_by(self.manager), tool)
        return self.uv_provides(tool)

    def uv_provides(self, tool: str) -> bool:
        return self.uv_launcher(tool) is not None

    def uv_launcher(self, tool: str, *, may_add: bool = False) -> list[str] | None:
        """The words before the tool's name. With `may_add`, uv also fetches a tool that the lock file lacks."""
        if not self.path or self.manager != "uv":
            return None
        root, options = folder_of(self.path), _uv_options(self.metadata, tool)
        shared = self._tree.data(self._tree.first(root, "pyproject.toml"))
        if root == self._folder:
            scope = ["--all-packages"] if dig(shared, "tool", "uv", "workspace") else []
        elif options is None and (options := _uv_options(shared, tool)) is not None:
            scope = ["--project", relative(root, self._folder), "--all-packages"]
        else:
            scope = []
        if options is None and not may_add:
            return None
        return ["uv", "run", "--locked", *scope, *(["--with", tool] if options is None else options)]

    def installed_by(self, manager: str) -> list[str]:
        own = table(self.metadata, "tool", manager)
        found = strings(self.metadata, "project", "dependencies")
        groups = groups_of(self.metadata)
        if manager == "pdm":
            legacy = table(own, "dev-dependencies")
            return [
                *found,
                *(it for name in [*groups, *legacy] for it in groups.get(name, []) + strings(legacy, name)),
            ]
        main = {**table(own, "dependencies"), **table(own, "dev-dependencies")}
        found += [name for name, it in main.items() if not dig(it, "optional")]
        for name in [*groups, *table(own, "group")]:
            if not dig(own, "group", name, "optional"):
                found += [*groups.get(name, []), *table(own, "group", name, "dependencies")]
        return found
