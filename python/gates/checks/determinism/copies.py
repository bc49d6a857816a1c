"""The tree that a build starts from: as a fresh checkout would be, under the conditions of that build."""

import os
import re
import shutil
import stat
import time
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from gates.checks.determinism import outputs
from gates.checks.determinism.variations import Variation
from gates.workspace import history, scratch
from gates.workspace.repo import Repo

# They differ in length, depth and last name.
PLACES = ("first", "second/and/deeper/checkout")
# A zip stores even seconds only.
TICK_SECONDS = 2
_AGE_SECONDS = 2 * 86400 + 3661


def umask_of(varied: Collection[Variation]) -> int:
    return 0o002 if Variation.UMASK in varied else 0o022


class Snapshot:
    """Every build copies from this, so the user can go on editing.

    A copy has a git directory of its own, which borrows the user's objects. Git may renew the time of an object file.
    """

    def __init__(self, repo: Repo, area: Path, patterns: Sequence[str]) -> None:
        root = repo.root
        self._origin, self._area, self._tree = root, area, area / "snapshot"
        self._patterns = patterns
        paths = scratch.snapshot(root, self._tree)
        stale = {path for pattern in patterns for path in outputs.matches(self._tree, pattern)}
        # We remove the outputs and may respell links. Neither must make a repository in the copy dirty.
        altered = stale.union(path for path in paths if (self._tree / path).is_symlink())
        self._excused: dict[str, list[str]] = {}
        for number, folder in enumerate(scratch.repositories(root, paths)):
            scratch.borrow_history(root / folder, area / "git" / str(number))
            own = {os.path.relpath(path, folder or ".") for path in altered}
            self._excused[folder] = scratch.unchanged_among(root / folder, own) if own else []
        for location in (self._tree / path for path in stale):
            if location.is_symlink() or location.is_file():
                location.unlink()
        self._paths = sorted(it.relative_to(self._tree).as_posix() for it in self._tree.rglob("*"))
        now = int(time.time())
        self.committed = max(history.commit_times(repo, "-1"), default=0)
        # No checkout is older than its commit, and builds that clamp times to the commit's rely on that.
        earlier = min(max(self.committed, now - _AGE_SECONDS), now)
        self.mtimes = earlier, max(now, earlier + TICK_SECONDS)

    def files(self) -> list[Path]:
        locations = (self._tree / path for path in self._paths)
        return [it for it in locations if it.is_file() and not it.is_symlink()]

    def check_out(self, varied: Collection[Variation]) -> Path:
        copy = self._area / PLACES[Variation.PATH in varied]
        scratch.copy_files(self._tree, copy, self._paths[:: -1 if Variation.FILE_ORDER in varied else 1])
        for number, folder in enumerate(self._excused):
            shutil.copytree(self._area / "git" / str(number), copy / folder / ".git")
        mtime = self.mtimes[Variation.MTIMES in varied]
        for location in (copy, *(copy / path for path in self._paths)):
            mode = location.lstat().st_mode
            if not stat.S_ISLNK(mode):
                location.chmod((0o777 if mode & stat.S_IXUSR else 0o666) & ~umask_of(varied))
            os.utime(location, (mtime, mtime), follow_symlinks=False)
        for folder, excused in self._excused.items():
            scratch.refresh_index(copy / folder, excused)
        return copy

    def relocated(self, text: str, copy: Path) -> str:
        """With paths into the user's tree turned to the copy, except to what only that has, such as a venv."""

        def turn(found: re.Match[str]) -> str:
            is_left_behind = os.path.lexists(found[0]) and not os.path.lexists(f"{copy}{found[1]}")
            return found[0] if is_left_behind and not self._is_output(found[1]) else f"{copy}{found[1]}"

        return re.sub(
            rf"""(?<![\w./-]){re.escape(str(self._origin))}((?:/[^\s:;'"]*)?)(?![\w.-])""", turn, text
        )

    def _is_output(self, rest: str) -> bool:
        path = rest.strip("/")
        return any(
            fnmatchcase(path, it) or it.startswith(f"{path}/") or path.startswith(f"{it}/")
            for it in self._patterns
        )
