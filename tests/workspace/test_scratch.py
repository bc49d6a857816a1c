import os
import subprocess
import sys
import tempfile

import pytest

from gates.workspace.scratch import copy_files, scratch_area, working_files
from tests.support import Repo


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def copied(repo):
    copy_files(repo.root, copy := repo.root.parent / "copies/copy", working_files(repo.root))
    return copy


def test_the_copy_is_the_working_tree(repo, tmp_path):
    inner = Repo.create(tmp_path / "inner")
    inner.commit({"lib.py": "inner", ".gitignore": "*.so"})
    repo.git("submodule", "-q", "add", str(inner.root), "sub")
    repo.commit({".gitignore": "*.so\nbuild/", "edited": "old", "deleted": "", "run": ""})
    ignored = {"a.so": "", "sub/b.so": "", "build/c.so": ""}
    repo.write({"edited": "new", "deleted": None, "odd \n näme": "untracked", **ignored})
    (repo.root / "run").chmod(0o755)
    copy = copied(repo)
    files = {str(it.relative_to(copy)): it.read_text() for it in copy.rglob("*") if it.is_file()}
    kept = {path: text for path, text in files.items() if ".git" not in path}
    assert kept == {"edited": "new", "run": "", "odd \n näme": "untracked", "sub/lib.py": "inner"}
    assert (copy / "run").stat().st_mode & 0o777 == 0o755
    assert working_files(repo.root, ignored=True) == ["a.so", "sub/b.so"]


def test_no_link_leads_back_into_the_tree(repo, tmp_path):
    repo.commit({"data/file": "mine", "moved/file": "old"})
    repo.write({"moved/file": None})
    (repo.root / "moved").rmdir()
    (tmp_path / "outside").write_text("outside")
    (tmp_path / "back").symlink_to(repo.root / "data")
    inward = {
        "plain": "data",
        "roundabout": "up/back",
        "absolute": repo.root / "data",
        "around": "../repo/data",
        "moved": tmp_path / "back",
    }
    for name, target in {**inward, "out": "../outside", "up": "..", "loop": "loop"}.items():
        (repo.root / name).symlink_to(target)
    copy = copied(repo)
    assert {(copy / name).resolve() for name in inward} == {copy / "data"}
    assert (copy / "out").read_text() == "outside"
    assert not (copy / "up/repo").exists()


def test_files_are_created_in_the_order_given(repo, tmp_path):
    repo.write(dict.fromkeys("abc", ""))
    seen = []

    def order():
        for name in "cab":
            yield name
            seen.append("".join(sorted(it.name for it in (tmp_path / "copy").iterdir())))

    copy_files(repo.root, tmp_path / "copy", order())
    assert seen == ["c", "ac", "abc"]


def test_an_area_is_swept_once_its_run_is_dead(repo, temporary):
    code = (
        "from pathlib import Path; from gates.workspace.scratch import scratch_area\n"
        "with scratch_area(Path.cwd()) as area:\n"
        "    (area / 'link').symlink_to(Path.cwd()); (area / 'shut').mkdir(0); print(flush=True); input()"
    )
    repo.write({"file": "mine"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=repo.root, start_new_session=True, **pipes
    ) as run:
        run.stdout.readline()
        with scratch_area(repo.root):
            assert len(list(temporary.iterdir())) == 2
        run.kill()
    assert len(list(temporary.iterdir())) == 1
    with scratch_area(repo.root) as area:
        assert list(temporary.iterdir()) == [area]
    assert (list(temporary.iterdir()), repo.read("file")) == ([], "mine")


def test_an_area_is_outside_the_tree_even_if_tmpdir_is_not(temporary):
    with scratch_area(temporary) as area:
        assert os.path.commonpath([area, temporary]) != str(temporary)
