"""Whether `make X`, `just X` or the script of a package would be found. Nothing is run."""

import json
import posixpath
from typing import Any

from gates.errors import GatesError
from gates.tools import just, make
from gates.tools.answers import Answer
from gates.workspace.repo import Repo

_DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies")
# Programs that have another name than the package which brings them.
_PACKAGE_OF = {"tsc": "typescript", "changeset": "@changesets/cli", "playwright": "@playwright/test"}


class _Package:
    def __init__(self, path: str, data: bytes, runner: str) -> None:
        self._path, self._runner = path, runner
        self._fields: Any = json.loads(data)

    def has(self, script: str) -> Answer:
        if script in self._table("scripts"):
            return Answer("declared", self._path, 0, "")
        packages = {name for key in _DEPENDENCIES for name in self._table(key)}
        programs = {word for name in packages for word in name.lstrip("@").removesuffix("-cli").split("/")}
        if self._runner != "npm" and (script in programs or _PACKAGE_OF.get(script) in packages):
            return Answer(
                "review", self._path, 0, f"{self._runner} may run a dependency's program of that name"
            )
        if self._runner == "yarn" and ":" in script and "workspaces" in self._fields:
            return Answer("review", self._path, 0, "Yarn looks for a script with a colon in every workspace")
        return Answer("absent", self._path, 0, "no script has this name")

    def _table(self, key: str) -> Any:
        table = self._fields.get(key) if isinstance(self._fields, dict) else None
        return table if isinstance(table, dict) else {}


class Runners:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._read: dict[tuple[str, str, str], make.Makefile | just.Justfile | _Package | None] = {}

    def ask(self, view: str, runner: str, folder: str, target: str) -> Answer:
        """`runner` is make, just, npm, pnpm or yarn. A file that cannot be read gives `review`."""
        key = view, runner, folder
        try:
            if key not in self._read:
                self._read[key] = self._open(*key)
            file = self._read[key]
            found = (
                file.has(target)
                if file
                else Answer("absent", folder, 0, f"this folder has no file for {runner} to read")
            )
        except (GatesError, ValueError, RecursionError) as error:
            return Answer("review", folder, 0, str(error))
        return found._replace(answer="review") if found.may_be_built else found

    def _open(self, view: str, runner: str, folder: str) -> make.Makefile | just.Justfile | _Package | None:
        if runner == "make":
            return make.read(self._repo, view, folder)
        if runner == "just":
            return just.read(self._repo, view, folder)
        path = posixpath.join(folder, "package.json")
        data = self._repo.read(view, path)
        return None if data is None else _Package(path, data, runner)
