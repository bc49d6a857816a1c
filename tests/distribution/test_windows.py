"""What can be shown about Windows on any system. `.ci/wheel` passes paths to gates on the real one."""

from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import pytest

from gates.workspace.repo import Repo, without_verbatim_prefix


@pytest.mark.parametrize(
    ("canonical", "usual"),
    [
        (r"\\?\C:\work\app", r"C:\work\app"),
        ("\\\\?\\D:\\", "D:\\"),
        (r"\\?\UNC\host\share\app", r"\\host\share\app"),
    ],
)
def test_a_typed_path_is_under_the_root_that_the_engine_gives(canonical, usual):
    typed, engine = (
        PureWindowsPath(usual, "doc.md"),
        SimpleNamespace(root=PureWindowsPath(canonical), git_dir=Path()),
    )
    assert not typed.is_relative_to(engine.root)
    assert typed.relative_to(Repo(engine, PureWindowsPath(usual)).root).parts == ("doc.md",)


@pytest.mark.parametrize(
    "location",
    [PureWindowsPath(r"\\?\Volume{1}\app"), PureWindowsPath(r"\\host\share"), PurePosixPath(r"/\\?\C:\a")],
)
def test_a_path_that_has_no_other_spelling_is_kept(location):
    assert without_verbatim_prefix(location) == location
