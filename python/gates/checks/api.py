"""The gates as Python functions."""

import os
from collections.abc import Sequence
from pathlib import Path

from gates.checks.cite.run import Options, Run
from gates.checks.gate import Scope
from gates.checks.registry import open_workspace
from gates.outcome import Outcome

StrPath = str | os.PathLike[str]


def cite(
    directory: StrPath = ".",
    *,
    paths: Sequence[StrPath] = (),
    fix: bool = False,
    resized: bool = False,
    unsafe_fixes: bool = False,
    staged: bool = False,
    since: str | None = None,
    base: str | None = None,
    cache: bool = True,
) -> Outcome:
    """Checks the citations of the repository around `directory`, as `gates cite` does.

    `paths` are relative to `directory`. Raises `GatesError` where the command would print an
    error and exit with 2; a skipped check is an outcome like any other.
    """
    with open_workspace(Path(directory), staged=staged, cache=cache) as workspace:
        typed = [paths] if isinstance(paths, str | os.PathLike) else paths
        scope = Scope.of(workspace.repo, paths=typed, staged=staged, since=since)
        return Run(
            workspace,
            Options(
                scope, base=base, fix=fix, resized=resized, unsafe_fixes=unsafe_fixes, list_citations=True
            ),
        ).finish()
