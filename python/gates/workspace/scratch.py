"""Copies of the working tree, outside it, in which a command may do as it likes.

A copy can have its own git directory, with the same commit, names and index, and no way back to the original.
"""

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from gates.errors import GatesError
from gates.workspace.git import Git

_PREFIX = "gates-scratch-"


def snapshot(root: Path, destination: Path, *, ignored_endings: tuple[str, ...] = ()) -> list[str]:
    """Copies the working tree, so that the user can go on editing, and gives the paths.

    Of the files that git ignores, only those with one of `ignored_endings` are copied.
    """
    paths = working_files(root)
    if ignored_endings:
        paths += [path for path in working_files(root, ignored=True) if path.endswith(ignored_endings)]
    copy_files(root, destination, paths)
    return paths


def working_files(root: Path, *, ignored: bool = False) -> list[str]:
    """Tracked and untracked paths, those in submodules too. Or the ignored ones, but not whole ignored folders."""
    git = Git.of_tree(root)
    others = ("ls-files", "--others", "--exclude-standard")
    present = set(git.records(*others, "--cached"))
    listed = git.records(*others, "--ignored", "--directory") if ignored else present
    paths = {path for path in listed if not path.endswith("/")}
    for path in present:
        inner = root / path
        if os.path.lexists(f"{inner}/.git") and not inner.is_symlink():
            paths.update(f"{path.rstrip('/')}/{name}" for name in working_files(inner, ignored=ignored))
    return sorted(paths)


def copy_files(root: Path, destination: Path, paths: Iterable[str]) -> None:
    """Creates `paths` in the order given, with their modes. No link in the copy leads into `root`."""
    root = root.resolve()
    is_real = cache(lambda folder: os.path.realpath(folder) == str(folder))
    destination.mkdir(parents=True, exist_ok=True)
    for path in paths:
        source, copy = root / path, destination / path
        # The index still lists files that are deleted, or whose folder has become a link.
        if not is_real(source.parent) or not os.path.lexists(source):
            continue
        try:
            mode = source.lstat().st_mode
            copy.parent.mkdir(parents=True, exist_ok=True)
            if stat.S_ISLNK(mode):
                copy.symlink_to(_link_text(source, root))
            elif stat.S_ISDIR(mode):
                copy.mkdir(exist_ok=True)
            elif stat.S_ISREG(mode):
                shutil.copy(source, copy)
        except OSError as error:
            raise GatesError(
                f"cannot copy {path} to {destination}: {error.strerror}; check permissions and free space"
            ) from None


def _link_text(link: Path, root: Path) -> str:
    target = Path(os.path.realpath(link))
    if not target.is_relative_to(root):
        # Through a folder above the tree, the tree itself could be reached.
        return os.path.relpath(root.parent, link.parent) if root.is_relative_to(target) else str(target)
    return os.path.relpath(target, link.parent)


@contextmanager
def scratch_area(root: Path) -> Iterator[Path]:
    """An empty folder outside `root`, gone afterwards. If we are killed, the next call removes it."""
    choices = (Path(it).resolve() for it in (tempfile.gettempdir(), "/tmp", "/var/tmp"))
    # Runners split their option variables at white space.
    parent = next(it for it in choices if not it.is_relative_to(root.resolve()) and len(str(it).split()) == 1)
    for left in parent.glob(f"{_PREFIX}*"):
        with _claimed(left) as is_abandoned:
            if is_abandoned:
                remove(left)
    while True:
        try:
            area = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        except OSError as error:
            raise GatesError(
                f"cannot make a folder in {parent}: {error.strerror}; set TMPDIR to a folder that you can write to"
            ) from None
        # Another run may sweep it before we hold it.
        with _claimed(area) as is_ours:
            if is_ours:
                try:
                    yield area
                finally:
                    remove(area)
                return


@contextmanager
def _claimed(folder: Path) -> Iterator[bool]:
    """The lock ends with its process, however that ends."""
    import fcntl

    descriptor, is_held = None, False
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        is_held = folder.lstat().st_uid == os.geteuid()
    try:
        yield is_held
    finally:
        if descriptor is not None:
            os.close(descriptor)


def remove(location: Path) -> None:
    """Whatever is there, read-only folders too. It follows no link."""
    with suppress(OSError):
        if location.is_symlink() or not location.is_dir():
            location.unlink()
            return
        location.chmod(stat.S_IRWXU)
        for parent, folders, _ in os.walk(location):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink():
                    folder.chmod(stat.S_IRWXU)
    shutil.rmtree(location, ignore_errors=True)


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
    git = Git.of_tree(root)
    for folder in ("objects/info", "refs", "info"):
        (destination / folder).mkdir(parents=True)
    branch = git.find("symbolic-ref", "-q", "HEAD")
    written = {
        "HEAD": f"ref: {branch}" if branch else git.ask("rev-parse", "HEAD"),
        "config": _CONFIG.format(git.ask("rev-parse", "--show-object-format")),
        "objects/info/alternates": str((root / git.ask("rev-parse", "--git-path", "objects")).resolve()),
        "packed-refs": git.ask("for-each-ref", "--format=%(objectname) %(refname)"),
    }
    symbolic = map(
        str.split, git.ask("for-each-ref", "--format=%(symref) %(refname)", "refs/remotes").splitlines()
    )
    written |= {words[1]: f"ref: {words[0]}" for words in symbolic if words[1:]}
    for name, text in written.items():
        if text:
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            (destination / name).write_bytes(os.fsencode(f"{text}\n"))
    index, *others = (
        root / git.ask("rev-parse", "--git-path", name)
        for name in ("index", "shallow", "info/exclude", "info/attributes")
    )
    for file in filter(Path.is_file, (index, *index.parent.glob("sharedindex.*"), *others)):
        shutil.copyfile(file, destination / ("info" if file.parent.name == "info" else "") / file.name)
    _carry_config(git, destination, lambda key: bool(re.match(_CARRIED, key)), "--local")


def _carry_config(source: Git, git_dir: Path, is_wanted: Callable[[str], bool], *scope: str) -> None:
    """With no `scope` it takes the user's global config too, which may depend on where the repository is."""

    def quoted(text: str) -> str:
        return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n"))

    lines = []
    for entry in filter(
        None, (source.find("config", *scope, "--includes", "-z", "--list") or "").split("\0")
    ):
        key, has_value, value = entry.partition("\n")
        section, *middle, name = key.split(".")
        if is_wanted(key):
            header = f"{section} {quoted('.'.join(middle))}" if middle else section
            lines.append(f"[{header}]\n{name} = {quoted(value) if has_value else 'true'}\n")
    with (git_dir / "config").open("ab") as config:
        config.write(os.fsencode("".join(lines)))


def check_out(source: Path, root: Path, commit: str) -> list[Path]:
    """Makes `root` a checkout of a commit, with the submodules that are present. Gives the folders of objects that it borrows."""
    borrow_history(source, root / ".git")
    for stale in (root / ".git/index", *(root / ".git").glob("sharedindex.*")):
        stale.unlink(missing_ok=True)
    objects = Path((root / ".git/objects/info/alternates").read_text().strip("\n"))
    git = Git.outside_hook(root).with_config({"core.hooksPath": "/dev/null", "core.sparseCheckout": "false"})
    remedy = f"fetch what {commit[:12]} of {source} lacks, and check the free space"
    git.output("config", "lfs.storage", str(objects.with_name("lfs")), remedy=remedy)
    git.output("update-ref", "HEAD", commit, remedy=remedy)
    git.output("read-tree", "--reset", "-u", "--no-recurse-submodules", commit, remedy=remedy)
    return [objects, *_check_out_submodules(source, root)]


def _check_out_submodules(source: Path, root: Path) -> Iterator[Path]:
    for path, commit in _submodules(Git.outside_hook(root)):
        if (source / path / ".git").exists():
            yield from check_out(source / path, root / path, commit)


def _submodules(git: Git) -> Iterator[tuple[str, str]]:
    """The path and the commit of each."""
    for record in git.records("ls-files", "--stage"):
        if record.startswith("160000"):
            yield record.partition("\t")[2], record.split()[1]


# What a hook's copy does not get of git's config. It does get remotes, upstream branches and whitespace rules.
_OF_THE_ORIGINAL_ONLY = re.compile(
    r"(extensions|include|includeif|index|submodule|gc|maintenance)\."
    r"|core\.(bare|worktree|repositoryformatversion|hookspath|fsmonitor|untrackedcache|splitindex|sparsecheckout)"
)
# What git keeps about the commit that is being made, for the hooks that read it.
_IN_PROGRESS = (
    *("COMMIT_EDITMSG", "MERGE_MSG", "SQUASH_MSG"),
    *("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "ORIG_HEAD"),
)


def check_out_for_hook(source: Path, root: Path, commit: str | None) -> list[Path]:
    """As `check_out`, but with no `commit` it gives what the running hook's index holds, staged on the same HEAD.

    The user's own repository writes the files, so its filters apply, and a sparse checkout stays sparse.
    """
    borrow_history(source, root / ".git")
    own, copy = Git(source), Git.outside_hook(root).with_config({"core.hooksPath": "/dev/null"})
    git_dir, index = Path(own.ask("rev-parse", "--absolute-git-dir")), root / ".git/index"
    objects = Path((root / ".git/objects/info/alternates").read_text().strip("\n"))
    copy.output("config", "lfs.storage", str(objects.with_name("lfs")))
    _carry_config(own, root / ".git", lambda key: not _OF_THE_ORIGINAL_ONLY.match(key))
    for original, name in [
        (source / own.ask("rev-parse", "--git-path", "index"), "index"),
        *((git_dir / name, name) for name in _IN_PROGRESS),
    ]:
        if original.is_file():
            shutil.copyfile(original, root / ".git" / name)
    place = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root), "GIT_INDEX_FILE": str(index)}
    writer = Git.outside_hook(root).with_variables(place)
    writer = writer.with_config({"core.hooksPath": "/dev/null", "core.splitIndex": "false"})
    remedy = "run `git fsck`, and check the free space in the temporary folder"
    if commit:
        if commit != own.find("rev-parse", "--verify", "HEAD"):
            copy.output("update-ref", "--no-deref", "HEAD", commit)
        writer.output("read-tree", "-i", "--reset", "--no-recurse-submodules", commit, remedy=remedy)
    else:
        # `git add -N` promises a file, and a commit leaves it out.
        promised = own.without_filters().output("diff-files", "-z", "--name-only", "--diff-filter=A")
        writer.output("update-index", "--force-remove", "-z", "--stdin", stdin=promised, remedy=remedy)
    # The flag that keeps a local edit out of commits would keep the whole file out of the copy.
    flagged = (it[2:] for it in writer.records("ls-files", "-t") if it[0] == "S")
    present = os.fsencode("".join(f"{it}\0" for it in flagged if (source / it).is_file()))
    writer.output("update-index", "--no-skip-worktree", "-z", "--stdin", stdin=present, remedy=remedy)
    writer.output("checkout-index", "--all", "--force", "--index", remedy=remedy)
    return [objects, *_check_out_submodules(source, root)]


def ignored_entries(root: Path) -> list[str]:
    """The files that git ignores, with a folder in place of all that it holds if git ignores the whole of it."""
    git = Git.of_tree(root).without_filters()
    listed = git.records("status", "--porcelain", "--no-renames", "--ignored=matching", "-unormal")
    found = [record[3:].rstrip("/") for record in listed if record.startswith("!!")]
    for path, _ in _submodules(git) if (root / ".gitmodules").exists() else ():
        found += (
            [f"{path}/{it}" for it in ignored_entries(root / path)] if (root / path / ".git").exists() else []
        )
    return found


def unchanged_among(root: Path, paths: Collection[str]) -> list[str]:
    """Those of `paths` that are tracked, and as the index has them."""
    git = Git.outside_hook(root)
    unchanged = set(git.records("ls-files")) - set(git.records("ls-files", "--modified"))
    return sorted(unchanged.intersection(paths))


def refresh_index(copy: Path, excused: list[str]) -> None:
    """Has git take neither the copy's new times, nor the state of the files `excused`, for a change."""
    git = Git.outside_hook(copy)
    git.output("update-index", "--assume-unchanged", "-z", "--stdin", stdin=os.fsencode("\0".join(excused)))
    # Fails where the tree is dirty, which is for the command in the copy to find out.
    git.find("update-index", "-q", "--unmerged", "--refresh")
