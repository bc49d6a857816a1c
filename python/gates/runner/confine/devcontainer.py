"""Reads devcontainer.json, and refuses what would make the container another than it describes."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gates.errors import GatesError
from gates.workspace.repo import WORKING_TREE, Repo
from gates.workspace.store import decode

FILES = (".devcontainer/devcontainer.json", ".devcontainer.json")
_HONOURED = {"image", "build", "containerEnv", "remoteEnv"}
# These concern an editor, or the user and place of the checkout, which gates chooses itself.
_PASSED_OVER = {
    *("$schema", "name", "customizations", "extensions", "settings", "hostRequirements", "waitFor"),
    *("forwardPorts", "appPort", "portsAttributes", "otherPortsAttributes", "postAttachCommand"),
    *("shutdownAction", "overrideCommand", "init", "userEnvProbe", "workspaceFolder", "workspaceMount"),
    *("remoteUser", "containerUser", "updateRemoteUserUID"),
}
_BUILD = {"dockerfile", "context", "args", "target", "cacheFrom"}
_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*(?s:.*?)\*/")
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")


class Definition(NamedTuple):
    # Either an image, or the arguments of `build`.
    image: str | None
    build: Sequence[str]
    env: Mapping[str, str]


def read(repo: Repo) -> Definition:
    for file in FILES:
        if (data := repo.read(WORKING_TREE, file)) is not None:
            return _Reader(repo.root, file).definition(_parse(decode(data, file), file))
    raise GatesError(f"there is no {' or '.join(FILES)}; add one, or set `container` to an image")


def _parse(text: str, file: str) -> Any:
    for extra in (_COMMENT, _LAST_COMMA):
        text = extra.sub(lambda it: it[1] or " " + "\n" * it[0].count("\n"), text)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise GatesError(f"{file}: this is not valid JSON: {error}; correct it there") from None


class _Reader(NamedTuple):
    root: Path
    file: str

    def definition(self, document: Any) -> Definition:
        top = self._table(document, "the file", _HONOURED | _PASSED_OVER)
        env = self._variables(top, "containerEnv") | self._variables(top, "remoteEnv")
        if ("image" in top) == ("build" in top):
            raise self._fault("it needs exactly one of `image` and `build`; give one")
        if "image" in top:
            return Definition(self._text(top["image"], "image"), (), env)
        build = self._table(top["build"], "`build`", _BUILD)
        arguments = [f"--file={self._path(build.get('dockerfile'), 'dockerfile')}"]
        arguments += [f"--build-arg={name}={it}" for name, it in self._variables(build, "args").items()]
        if "target" in build:
            arguments.append(f"--target={self._text(build['target'], 'target')}")
        return Definition(None, [*arguments, str(self._path(build.get("context", "."), "context"))], env)

    def _table(self, value: Any, name: str, known: set[str] | None = None) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise self._fault(f"{name} must be an object; write it in braces")
        if known and (others := [f"`{key}`" for key, it in value.items() if it and key not in known]):
            raise self._fault(
                f"gates does not support {', '.join(others)}; build an image with `devcontainer build`, "
                "and set `container` to that"
            )
        return value

    def _variables(self, table: Mapping[str, Any], key: str) -> dict[str, str]:
        values = self._table(table.get(key, {}), f"`{key}`")
        return {self._text(name, key): self._text(value, name) for name, value in values.items()}

    def _text(self, value: Any, key: str) -> str:
        if not isinstance(value, str) or "\0" in value:
            raise self._fault(f"`{key}` must be a string; give one")
        text = re.sub(r"\$\{(local|container)WorkspaceFolder\}", lambda _: str(self.root), value)
        if variable := re.search(r"\$\{.*?\}", text):
            raise self._fault(
                f"gates does not fill in {variable[0]}; write its value, or set it in the image"
            )
        return text

    def _path(self, value: Any, key: str) -> Path:
        path = Path(os.path.realpath((self.root / self.file).parent / self._text(value, key)))
        if not (path.is_relative_to(self.root.resolve()) and path.exists()):
            raise self._fault(f"`{key}` names nothing in the repository; give a path from this file's folder")
        return path

    def _fault(self, message: str) -> GatesError:
        return GatesError(f"{self.file}: {message}")
