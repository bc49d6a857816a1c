"""What a throw-away checkout borrows from the user's tree: build caches, dependency folders, and other ignored files."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gates.errors import GatesError
from gates.process import hook
from gates.process.capture import capture
from gates.process.command import Command
from gates.runner.isolation import python
from gates.wording import some
from gates.workspace import Workspace
from gates.workspace.checkout import stamp
from gates.workspace.repo import WORKING_TREE, Repo, is_under
from gates.workspace.steps import Step, Steps

MAX_ENTRIES = 1_000_000
# An ignored file or folder beyond these is not copied for a hook.
MAX_COPIED_FILES = 2000
MAX_COPIED_BYTES = 100 << 20
# Through a link, the first would empty the user's own node_modules, and the second would rewrite their environment.
_NODE_INSTALLS = re.compile(
    r"\b(npm|pnpm|yarn|bun)\b(?![^\n;&|]* (run|exec)\b)[^\n;&|]* (ci|i|install)\b|^yarn$"
)
_PYTHON_INSTALLS = re.compile(
    r"\b(uv|pip3?|poetry|pdm|pipenv|maturin)\b[^\n;&|]* (sync|install|develop|venv)\b"
)
_CHECKS_ITS_LOCK = re.compile(r"\buv\b[^\n;&|]* --locked\b")
# Tools keep their caches in these, and those are no dependency.
_CACHES = ("__pycache__", ".cache", ".vite", ".vite-temp")

Stamps = Mapping[str, tuple[int, ...] | None]


class Loans(NamedTuple):
    env: Mapping[str, str]
    writable: Sequence[Path]
    readable: Sequence[Path]
    # The user's own folders that the checkout links to, as they were before the steps.
    linked: Mapping[Path, Stamps]
    notes: Sequence[str] = ()

    def damage(self) -> str | None:
        changes = (before.items() ^ _stamps(folder).items() for folder, before in self.linked.items())
        if firsts := [min(path for path, _ in it) for it in changes if it]:
            return (
                f"a step changed {some(firsts)} in your own tree, through a link from the temporary checkout; "
                "reinstall those dependencies, and set `links` under [run] to a list without that folder"
            )
        return None


def for_isolation(home: Repo, workspace: Workspace, objects: Sequence[Path]) -> Loans:
    caches, paths = _lend_caches(home, workspace), workspace.config.table("run").get("links")
    if paths is None:
        installs = _any_runs(_NODE_INSTALLS, Steps.of(workspace.config).by_name.values())
        paths = [] if installs else _beside(workspace, "package.json", "node_modules")
        paths = [
            it
            for it in paths
            if not any(_leads_into_sources(link, home.root) for link in _packages(home.root / it))
        ]
    linked = _link_folders(home, workspace, paths)
    return Loans(
        python.redirection(home.root, workspace.repo.root) | _cargo_target(home.root),
        caches,
        [*objects, *linked],
        linked,
    )


def for_hook(
    home: Repo, workspace: Workspace, objects: Sequence[Path], ignored: Sequence[str], steps: Sequence[Step]
) -> Loans:
    """A step that works in the working tree should work here, so it gets what git ignores, wherever that is safe."""
    root, caches = workspace.repo.root, _lend_caches(home, workspace)
    # An environment may be ignored whole, or may ignore each of its own files.
    folders = (it.removesuffix("/pyvenv.cfg") for it in ignored)
    environments = [it for it in folders if (home.root / it / "pyvenv.cfg").is_file()]
    named = workspace.config.table("run").get("links")
    paths = [it for it in named or () if Path(it).name != "node_modules"]
    lendable = [] if named == [] else [it for it in environments if not _is_made_anew(it, steps)]
    if lendable and not (_any_runs(_PYTHON_INSTALLS, steps) or _has_outdated_lock(workspace, steps)):
        paths += lendable
        # The checkout lacks a folder such as `.tox`, which holds nothing that git tracks.
        for parent in ((root / path).parent for path in lendable):
            if not os.path.lexists(parent) and parent.resolve().is_relative_to(root):
                with suppress(OSError):
                    parent.mkdir(parents=True)
    linked, mirrored, too_large = _link_folders(home, workspace, paths), [], []
    for path in ignored:
        source, copy = home.root / path, root / path
        if source.name == "__pycache__" or any(is_under(path, it) for it in environments):
            continue
        if os.path.lexists(copy) or not copy.parent.resolve().is_relative_to(root):
            continue
        if source.name == "node_modules" and source.is_dir():
            if not _any_runs(_NODE_INSTALLS, steps):
                _mirror(source, home.root, root)
                mirrored.append(source)
        elif _is_small(source):
            _copy(source, copy, partial(_unnamed_environments, home.root, steps))
        else:
            too_large.append(path)
    _link_neighbours(home.root, root)
    # The rule that ignores them may itself be uncommitted.
    _have_git_ignore(root, ignored)
    env = python.redirection(home.root, root, environments)
    # Or `uv run` would install the copy into the user's environment.
    env |= {"UV_NO_SYNC": "1"} if set(environments) & set(paths) else {}
    return Loans(
        env | _cargo_target(home.root),
        caches,
        [*objects, *linked, *mirrored],
        linked,
        list(_limits(home, too_large, mirrored)),
    )


def _is_made_anew(environment: str, steps: Sequence[Step]) -> bool:
    """tox and nox install into theirs on each run."""
    return not ({".tox", ".nox"}.isdisjoint(Path(environment).parts) or _is_named(environment, steps))


def _is_named(environment: str, steps: Sequence[Step]) -> bool:
    """Whether a step starts a program in it by its path."""
    return any(f"{environment}/" in word for step in steps for word in step.words)


def _has_outdated_lock(workspace: Workspace, steps: Sequence[Step]) -> bool:
    """With a borrowed environment uv does not check `--locked`. Without one, the step itself reports the fault."""
    folders = {workspace.repo.root / step.cwd for step in steps if _any_runs(_CHECKS_ITS_LOCK, [step])}
    env = hook.without_repository(os.environ)
    checks = (capture(Command(["uv", "lock", "--check"], env, folder)) for folder in folders)
    # Any other exit code says that uv could not tell.
    return any(check.ending.exit_code == 1 for check in checks)


def _limits(home: Repo, too_large: Sequence[str], mirrored: Sequence[Path]) -> Iterator[str]:
    if too_large:
        remedy = "if a step needs it, list it in `links` or `caches` under [run]"
        yield f"the copy lacks {some(too_large)}, which is ignored by git and too large to copy; {remedy}"
    if any(_leads_into_sources(it, home.root) for folder in mirrored for it in _packages(folder)):
        yield "if a tool in node_modules loads one of your own packages by name, it gets the version in the working tree"


def _cargo_target(home: Path) -> dict[str, str]:
    target = os.environ.get("CARGO_TARGET_DIR")
    return {"CARGO_TARGET_DIR": str(home / target / "gates-isolated")} if target else {}


def _any_runs(command: re.Pattern[str], steps: Iterable[Step]) -> bool:
    return any(command.search(" ".join(step.words)) for step in steps)


def _is_small(source: Path) -> bool:
    files = list(islice(_entries(source), MAX_COPIED_FILES + 1)) or [str(source)]
    sizes = (it[2] for it in map(stamp, files) if it and len(it) > 2)
    return len(files) <= MAX_COPIED_FILES and sum(sizes) <= MAX_COPIED_BYTES


def _copy(source: Path, copy: Path, ignore: Callable[[str, list[str]], list[str]] | None = None) -> None:
    """With its times, so that make takes it for older than the sources, which were just checked out."""
    # A socket cannot be copied, and a program that is running may remove its files meanwhile.
    with suppress(OSError):
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir() and not source.is_symlink():
            shutil.copytree(source, copy, symlinks=True, ignore=ignore)
        else:
            shutil.copy2(source, copy, follow_symlinks=False)


def _unnamed_environments(home: Path, steps: Sequence[Step], folder: str, names: list[str]) -> list[str]:
    """The scripts in a copy of an environment would still start the original, and so run the code installed there."""
    environments = (Path(folder, name) for name in names if os.path.lexists(Path(folder, name, "pyvenv.cfg")))
    return [path.name for path in environments if not _is_named(path.relative_to(home).as_posix(), steps)]


def _mirror(folder: Path, home: Path, root: Path) -> None:
    """A link for each package, so that an install replaces only links. A workspace's own packages lead into the copy."""
    (root / folder.relative_to(home)).mkdir(parents=True)
    for entry in (it for it in folder.iterdir() if it.name not in _CACHES):
        copy = root / entry.relative_to(home)
        if _leads_into_sources(entry, home):
            copy.symlink_to(root / entry.resolve().relative_to(home))
        elif entry.is_symlink() or (entry.is_dir() and not entry.name.startswith((".", "@"))):
            copy.symlink_to(entry)
        elif entry.is_dir():
            _mirror(entry, home, root)
        else:
            _copy(entry, copy)


def _link_neighbours(home: Path, root: Path) -> None:
    """For a dependency or a link that leads to `../other`."""
    with suppress(OSError):
        for entry in islice(home.parent.iterdir(), MAX_COPIED_FILES):
            if entry.name not in (root.name, ".git"):
                (root.parent / entry.name).symlink_to(entry)


def _packages(modules: Path) -> list[Path]:
    return [*modules.glob("[!@]*"), *modules.glob("@*/*")]


def _lend_caches(home: Repo, workspace: Workspace) -> list[Path]:
    """They are not the user's own, whose test binaries would come to hold the path of a checkout that is gone."""
    crates = _beside(workspace, "Cargo.toml", "target")
    caches = []
    for path in workspace.config.table("run").get("caches", crates):
        cache = home.state / "caches" / os.path.normpath(path).replace("%", "%25").replace("/", "%2F")
        if _link(workspace, path, cache):
            cache.mkdir(parents=True, exist_ok=True)
            caches.append(cache)
    return caches


def _link_folders(home: Repo, workspace: Workspace, paths: Iterable[str]) -> dict[Path, Stamps]:
    folders = [
        home.root / it for it in paths if (home.root / it).is_dir() and _link(workspace, it, home.root / it)
    ]
    return {folder: _stamps(folder) for folder in folders}


def _beside(workspace: Workspace, manifest: str, name: str) -> list[str]:
    paths = workspace.repo.files(WORKING_TREE).paths()
    return [path.removesuffix(manifest) + name for path in paths if path.rpartition("/")[2] == manifest]


def _link(workspace: Workspace, path: str, target: Path) -> bool:
    root = workspace.repo.root
    link = root / path
    if os.path.lexists(link) or not link.parent.is_dir() or not link.parent.resolve().is_relative_to(root):
        return False
    link.symlink_to(target)
    # A pattern such as `target/` ignores a folder, and no link.
    _have_git_ignore(root, [os.path.normpath(path)])
    return True


def _have_git_ignore(root: Path, paths: Iterable[str]) -> None:
    with (root / ".git/info/exclude").open("ab") as excluded:
        excluded.writelines(b"\n/%b\n" % re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", os.fsencode(it)) for it in paths)


def _leads_into_sources(package: Path, root: Path) -> bool:
    """As the links of an npm workspace do. Through them the steps would see uncommitted code."""
    if not package.is_symlink():
        return False
    target = package.resolve()
    return target.is_relative_to(root) and "node_modules" not in target.relative_to(root).parts


def _stamps(folder: Path) -> Stamps:
    stamps = {}
    for path in _entries(folder):
        stamps[path] = stamp(path)
        if len(stamps) > MAX_ENTRIES:
            raise GatesError(
                f"{folder} has over {MAX_ENTRIES:,} entries, too many to watch; leave it out of `links` under [run]"
            )
    return stamps


def _entries(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [it for it in folders if it not in _CACHES]
        yield from (f"{parent}/{name}" for name in (*folders, *files))
