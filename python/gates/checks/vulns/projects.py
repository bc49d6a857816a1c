"""Reads lock files and manifests, for the project's own names and each dependency's line."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from gates.checks.vulns.model import Entry, Package, Project
from gates.errors import GatesError
from gates.workspace.repo import WORKING_TREE, Repo
from gates.workspace.store import decode

# Each gives the project's own packages, and its dependencies by place.
_Read = Iterator[Package | tuple[str, Entry]]
_CRATES_IO = ("registry+https://github.com/rust-lang/crates.io-index", "sparse+https://index.crates.io/")


def _go_mod(text: str) -> _Read:
    for number, line in enumerate(text.split("\n"), 1):
        if found := re.match(r'\s*module\s+"?([^\s"]+)', line):
            yield Package("golang", found[1])
        elif re.match(r"\s*(go|toolchain)\s", line):
            yield "stdlib", Entry(Package("golang", "stdlib"), number)
        elif found := re.search(r"(\S+)\s+(v\d\S*)\s*(//.*)?$", line):
            yield str(number), Entry(Package("golang", found[1], found[2]), number)


def _toml(text: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(text)


def _tables(text: str, ecosystem: str) -> Iterator[tuple[Package, Any, int]]:
    lines = (number + 1 for number, line in enumerate(text.split("\n"), 1) if line.strip() == "[[package]]")
    for table in _toml(text).get("package", ()):
        yield Package(ecosystem, table["name"], table.get("version", "")), table.get("source"), next(lines, 1)


def _cargo_lock(text: str) -> _Read:
    for package, source, line in _tables(text, "cargo"):
        yield (f"{package} {source}", Entry(package, line, source in _CRATES_IO)) if source else package


def _uv_lock(text: str) -> _Read:
    for package, source, line in _tables(text, "pypi"):
        is_own = "editable" in source or "virtual" in source
        yield package if is_own else (f"{package} {source}", Entry(package, line, "registry" in source))


def _requirements(text: str) -> Iterator[tuple[str, Entry]]:
    for number, line in enumerate(text.split("\n"), 1):
        if found := re.match(r"""\s*(?:name = )?["']?(\w[\w.-]*)(?:\[.*?\])?\s*(?:==\s*([\w.+!]+))?""", line):
            yield str(number), Entry(Package("pypi", found[1], found[2] or ""), number)


def _package_lock(text: str) -> _Read:
    lock = json.loads(text)
    keys = (re.match(r'\s*"([^"]*)": \{', line) for line in text.split("\n"))
    lines = {key[1]: number for number, key in enumerate(keys, 1) if key}
    for place, node in lock.get("packages", {"": lock}).items():
        _, installed, name = place.rpartition("node_modules/")
        package = Package("npm", node.get("name", name), node.get("version", ""))
        if not node.get("link"):
            yield (place, Entry(package, lines.get(place, 1))) if installed else package


# By ecosystem, the best first.
FILES: Mapping[str, Mapping[str, Callable[[str], _Read]]] = {
    "golang": {"go.mod": _go_mod},
    "cargo": {"Cargo.lock": _cargo_lock},
    "pypi": {
        "uv.lock": _uv_lock,
        **dict.fromkeys(("pylock.toml", "requirements.txt", "pyproject.toml"), _requirements),
    },
    "npm": dict.fromkeys(("npm-shrinkwrap.json", "package-lock.json"), _package_lock),
}


def locate(ecosystem: str, folder: str, exists: Callable[[str], bool]) -> str | None:
    """The nearest lock file, which for a member of a workspace is further up; or else the nearest manifest."""
    start = PurePosixPath(folder)
    paths = [place / name for place in (start, *start.parents) for name in FILES[ecosystem]]
    paths.sort(key=lambda path: path.name == "pyproject.toml")
    return next(filter(exists, map(str, paths)), None)


def read(repo: Repo, ecosystem: str, folder: str) -> Project:
    path = locate(ecosystem, folder, lambda it: (repo.root / it).is_file())
    if path is None:
        return Project(ecosystem, str(PurePosixPath(folder, [*FILES[ecosystem]][-1])), {})
    try:
        items = list(FILES[ecosystem][PurePosixPath(path).name](_text(repo, path)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise GatesError(f"{path}: this is not a valid lock file ({error}); generate it again") from None
    own = [it for it in items if isinstance(it, Package)]
    project = Project(ecosystem, path, dict(it for it in items if not isinstance(it, Package)), own)
    if ecosystem != "pypi":
        return project
    project = _with_manifest(repo, project, folder)
    return project._replace(conditional=_conditional(repo, project))


def npm_workspace(repo: Repo, project: Project, folder: str) -> str:
    """The root of the workspace that the folder's package is a member of; or else the folder."""
    start, root = PurePosixPath(folder), PurePosixPath(project.path).parent
    member = next((it for it in (start, *start.parents) if (repo.root / it / "package.json").is_file()), root)
    if root not in member.parents:
        return folder
    places = json.loads(_text(repo, project.path)).get("packages", ())
    return str(root) if str(member.relative_to(root)) in places else folder


def _conditional(repo: Repo, project: Project) -> list[Package]:
    """pip-audit drops a requirement whose marker is false, and reads no extras or groups."""
    name, lines = PurePosixPath(project.path).name, []
    if name == "requirements.txt":
        lines = [it for it in _text(repo, project.path).split("\n") if ";" in it.partition("#")[0]]
    elif name == "pyproject.toml":
        # pip-audit itself refuses a manifest that is not valid.
        with suppress(ValueError, TypeError, AttributeError):
            manifest = _toml(_text(repo, project.path))
            table = manifest.get("project", {})
            groups = [
                table.get("dependencies", ()),
                *table.get("optional-dependencies", {}).values(),
                *manifest.get("dependency-groups", {}).values(),
            ]
            lines = [it for group in groups for it in group if isinstance(it, str)]
    own = {it.key for it in project.own}
    return [it.package for _, it in _requirements("\n".join(lines)) if it.package.key not in own]


def _with_manifest(repo: Repo, project: Project, folder: str) -> Project:
    """A lock file further up is this project's only if it names it."""
    manifest = PurePosixPath(folder, "pyproject.toml")
    text = _text(repo, str(manifest)) if not (repo.root / manifest).is_symlink() else ""
    try:
        table = _toml(text)["project"]
        own = Package("pypi", str(table["name"]), str(table.get("version", "")))
    except (ValueError, LookupError, TypeError):
        return project
    if any(it.key == own.key for it in project.own):
        return project
    if PurePosixPath(project.path).parent == manifest.parent:
        return project._replace(own=[own])
    return Project("pypi", str(manifest), dict(_requirements(text)), [own])


def _text(repo: Repo, path: str) -> str:
    return decode(repo.read(WORKING_TREE, path) or b"", path)
