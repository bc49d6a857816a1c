"""A git directory for a copy of the tree: the same commit, names and index, and no way back to the original."""

import os
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from gates.errors import GatesError
from gates.process.git import environment_without_repository, git, git_records

# What decides whether a file counts as changed, and how a commit is spelled. No remote, hook or work tree.
_CARRIED = (
    r"^(core\.(abbrev|autocrlf|eol|excludesfile|attributesfile|filemode|ignorecase|precomposeunicode|symlinks)"
    r"|filter\..*|user\..*)$"
)
_CONFIG = """[core]
repositoryformatversion = 1
[extensions]
objectformat = {}
[submodule]
active = .
[gc]
auto = 0
"""


def repositories(root: Path, paths: Iterable[str]) -> list[str]:
    """The folders of `paths` that are checkouts, the innermost first. The root is the empty one."""
    folders = {path[:at] for path in paths for at, letter in enumerate(path) if letter == "/"}
    return [*sorted((it for it in folders if os.path.lexists(root / it / ".git")), reverse=True), ""]


def borrow_history(root: Path, destination: Path) -> None:
    """Makes `destination` a git directory that reads the objects of `root`, and writes only its own."""
    env = environment_without_repository()

    def ask(*arguments: str) -> str:
        if (answer := git(root, *arguments, environment=env)) is None:
            raise GatesError(f"`git {arguments[0]}` fails in {root}; run it there to see why")
        return answer

    for folder in ("objects/info", "refs", "info"):
        (destination / folder).mkdir(parents=True)
    branch = git(root, "symbolic-ref", "-q", "HEAD", environment=env)
    written = {
        "HEAD": f"ref: {branch}" if branch else ask("rev-parse", "HEAD"),
        "config": _CONFIG.format(ask("rev-parse", "--show-object-format")),
        "objects/info/alternates": str((root / ask("rev-parse", "--git-path", "objects")).resolve()),
        "packed-refs": ask("for-each-ref", "--format=%(objectname) %(refname)"),
    }
    for name, text in written.items():
        if text:
            (destination / name).write_bytes(os.fsencode(f"{text}\n"))
    index, *others = (
        root / ask("rev-parse", "--git-path", name)
        for name in ("index", "shallow", "info/exclude", "info/attributes")
    )
    for file in filter(Path.is_file, (index, *index.parent.glob("sharedindex.*"), *others)):
        shutil.copyfile(file, destination / ("info" if file.parent.name == "info" else "") / file.name)
    carried = git(root, "config", "--local", "--includes", "-z", "--get-regexp", _CARRIED, environment=env)
    for entry in filter(None, (carried or "").split("\0")):
        key, has_value, value = entry.partition("\n")
        ask("config", "--file", str(destination / "config"), "--add", key, value if has_value else "true")


def unchanged_among(root: Path, paths: Collection[str]) -> list[str]:
    """Those of `paths` that are tracked, and as the index has them."""
    env = environment_without_repository()
    unchanged = set(git_records(root, env, "ls-files")) - set(
        git_records(root, env, "ls-files", "--modified")
    )
    return sorted(unchanged.intersection(paths))


def refresh_index(copy: Path, excused: list[str]) -> None:
    """Has git take neither the copy's new times, nor the state of the files `excused`, for a change."""
    env = environment_without_repository()
    for start in range(0, len(excused), 200):
        git(copy, "update-index", "--assume-unchanged", "--", *excused[start : start + 200], environment=env)
    # Fails where the tree is dirty, which is for the command in the copy to find out.
    git(copy, "-c", "core.fsmonitor=", "update-index", "-q", "--unmerged", "--refresh", environment=env)
