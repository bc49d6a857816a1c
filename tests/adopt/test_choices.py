"""What adopt shows first, and how the user chooses its parts."""

import os
import pty
import subprocess

import pytest

from gates.errors import GatesError
from tests.adopt.support import DOCS, GO, adopt, checked, planned, snapshot
from tests.support import GATES


def changed(repo):
    return {row.split()[-1] for row in repo.git("status", "--porcelain", "-uall").splitlines()}


def on_a_terminal(repo, typed):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    options = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "env": {**os.environ, "TERM": "xterm"}}
    subprocess.run(
        [*GATES, "adopt"], cwd=repo.root, timeout=120, start_new_session=True, check=True, **options
    )
    os.write(theirs, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    return shown.decode()


def test_a_terminal_shows_the_findings_and_then_asks_for_each_part(repo):
    repo.commit(DOCS)
    repo.drift("See `src/app.py:10`.\n")
    before = snapshot(repo)
    assert "nothing was written" in on_a_terminal(repo, "y\n\x04")
    assert snapshot(repo) == before
    # config, baseline, verify-all, workflow, hooks, readme, agents
    shown = on_a_terminal(repo, "\nwhat\nn\n\nno\nY\nn\n\n")
    assert shown.index("cite/moved") < shown.index("What adopt would write") < shown.index("Write config")
    assert "answer y or n" in shown
    assert changed(repo) == {"gates.toml", ".gates/adoption"}
    assert (repo.root / ".git/hooks/pre-commit").exists()
    assert planned(repo).changes == []


def test_only_is_remembered_and_later_adds_a_part_without_touching_the_others(repo):
    repo.commit(GO)
    adopt(repo, only=["config"])
    assert changed(repo) == {"gates.toml", ".gates/adoption"}
    assert planned(repo).changes == checked(repo).findings == []
    repo.commit({f"sub/{name}": text for name, text in GO.items()})
    assert adopt(repo, only=["readme"]).parts["config"].state == "kept"
    assert changed(repo) == {"README.md", ".gates/adoption"}
    assert {finding.rule for finding in checked(repo).findings} == {"audit/new-command"}
    assert [change.path for change in adopt(repo).changes] == ["gates.toml", ".gates/adoption"]


def test_skip_is_remembered_and_releases_a_part_that_was_written(repo):
    repo.commit(DOCS)
    adopt(repo, skip=["workflow"])
    repo.write({"AGENTS.md": None})
    assert "--only agents" in adopt(repo, skip=["agents"]).parts["agents"].reason
    assert checked(repo).details["declined"] == ["workflow", "agents"]
    assert checked(repo).findings == []


@pytest.mark.parametrize(
    ("part", "said"), [("hook", "did you mean `hooks`"), ("readme", "gates.toml:2: `readme` is under")]
)
def test_a_part_that_cannot_be_chosen_is_refused(repo, part, said):
    repo.commit({"gates.toml": '[adopt]\ndecline = ["readme"]\n'})
    with pytest.raises(GatesError, match=said):
        adopt(repo, only=[part])


@pytest.mark.parametrize(
    ("manifest", "text", "is_published"),
    [
        ("pyproject.toml", '[project]\nreadme = "README.md"\n', True),
        (
            "pyproject.toml",
            '[[tool.hatch.metadata.hooks.fancy-pypi-readme.fragments]]\npath = "README.md"\n',
            True,
        ),
        ("setup.cfg", "[metadata]\nlong_description = file: README.md\n", True),
        ("Cargo.toml", '[package]\nname = "a"\n', True),
        ("crates/a/Cargo.toml", '[package]\nreadme = "../../README.md"\n', True),
        ("package.json", '{"name": "a"}', True),
        ("package.json", '{"name": "a", "private": true}', False),
        ("Cargo.toml", '[package]\nreadme = "docs/crate.md"\n', False),
        ("libs/a/pyproject.toml", '[project]\nreadme = "README.md"\n', False),
    ],
)
def test_a_readme_that_describes_a_package_is_left_alone(repo, manifest, text, is_published):
    repo.commit({**DOCS, manifest: text})
    assert planned(repo).parts["readme"].state == ("kept" if is_published else "updated")
