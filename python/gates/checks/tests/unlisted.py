"""Files that seem to hold tests, in any language, and that neither a listing nor a run accounts for. They are counted."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import takewhile
from pathlib import PurePosixPath

from gates._core import Files, selected
from gates.languages.signs_of_tests import FAMILIES, SUFFIXES, holds_tests
from gates.tools.runners.adapter import Listing
from gates.wording import count, some
from gates.workspace.repo import WORKING_TREE, Repo

_NOT_OURS = ["!node_modules", "!vendor", "!third_party", "!testdata", "!fixtures", "!__fixtures__"]


def count_unlisted(
    files: Files,
    listing: Listing,
    *,
    exclude: Collection[str],
    families: Collection[str],
    classnames: Iterable[str],
) -> None:
    """`families` are the runners that were asked, and `classnames` what JUnit reports call their classes, suites and files."""
    patterns = [*(f"*{suffix}" for suffix in SUFFIXES), *_NOT_OURS]
    paths, found = files.matching(patterns), dict[str, list[str]]()
    accounted = listing.seen.union(files.matching(list(exclude)), _mentioned(paths, classnames))
    for path in paths:
        if path not in accounted and holds_tests(path, files.read):
            is_asked = FAMILIES.get(PurePosixPath(path).suffix) in families or "junit" in families
            found.setdefault("not-listed" if is_asked else "no-step", []).append(path)
    for reason, paths in found.items():
        listing.unchecked[reason] += len(paths)
        why = (
            "no recorded run covers their language"
            if reason == "no-step"
            else "no test runner or report mentions them"
        )
        listing.notes.append(
            f"{count(len(paths), 'file')} may hold tests that never ran, since {why}: {some(paths)}"
        )


def untracked_tests(repo: Repo, family: str, exclude: Collection[str]) -> list[str]:
    """The files with tests for this family of runners that git neither tracks nor ignores."""
    patterns = [f"*{suffix}" for suffix, owner in FAMILIES.items() if owner == family]
    paths = selected([*patterns, *_NOT_OURS, "!site-packages"], repo.untracked_paths())
    paths = [path for path in paths if not (repo.root / path).is_symlink()]
    excluded, read = set(selected(list(exclude), paths)), partial(repo.read, WORKING_TREE)
    return [path for path in paths if path not in excluded and holds_tests(path, read)]


def _mentioned(paths: Iterable[str], names: Iterable[str]) -> Iterator[str]:
    """The files that the names of a report stand for: by the file's name, and of namesakes by the most folders."""
    by_last_word: dict[str, list[tuple[str, list[str]]]] = {}
    for path in paths:
        words = re.split(r"[./]", path)[:-1]
        by_last_word.setdefault(words[-1], []).append((path, words))
    for name in names:
        said, fits = re.split(r"[./\\:]+", re.split(r"[$+(\[]", name)[0]), {}
        for end, word in enumerate(said, 1):
            for path, words in by_last_word.get(word, ()):
                fit = len(list(takewhile(bool, map(str.__eq__, words[::-1], said[:end][::-1]))))
                if fit >= path.rpartition("/")[2].count("."):
                    fits[path] = fit
        if len(best := [path for path, fit in fits.items() if fit == max(fits.values())]) == 1:
            yield best[0]
