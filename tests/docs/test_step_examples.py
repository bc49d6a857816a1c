"""The examples about running steps, adopting and Makefiles."""

import re
import subprocess
import sys

import pytest

from tests.docs.manual import COVERED, covers, examples, run_lines, shell

PROJECT = {
    "README.md": "# Demo\n",
    ".gitignore": "__pycache__/\n",
    "pyproject.toml": '[project]\nname = "demo"\nversion = "1"\n\n[tool.pytest.ini_options]\n',
    "tests/test_demo.py": "def test_demo():\n    assert 1 + 1 == 2\n",
}


def steady(report):
    """Without what differs between runs: times, process ids, commits, keys and the machine."""
    return re.sub(r" +[\d.]+ s\b|(?m:^  \d+ )|\b[0-9a-f]{12}\b|SHA256:\S+|passed on .* at \S+", "…", report)


COVERED.update({("exec.md", "text", 0), ("run.md", "text", 0)})


@covers("exec.md", "sh")
def test_exec(repo, example):
    (printed,) = run_lines(repo, example, 0, before="exec 2>&1")
    assert steady(printed) == steady(examples("exec.md", "text")[0])


@covers("run.md", "sh")
def test_run(repo, example):
    files = {
        "gates.toml": examples("run.md", "toml")[0],
        ".gitignore": "__pycache__/\n",
        "README.md": "See `service/test_demo.py:1`.\n",
        "service/test_demo.py": "def test_demo(): ...\n",
    }
    repo.commit(files)
    (printed,) = run_lines(repo, example, 0)
    assert steady(printed).endswith(steady(examples("run.md", "text")[0]))


PATHS = """import sys
import pytest

def test_anywhere(): ...

@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
@pytest.mark.parametrize("drive", "abcd")
def test_drive(drive): ...
@pytest.mark.slow
def test_deep_tree(): ...
"""


COVERED.add(("tests.md", "text", 0))


@covers("tests.md", "sh")
def test_the_report_from_junit(repo, example):
    repo.commit(
        {"tests/test_paths.py": PATHS, "pytest.ini": "[pytest]\nmarkers = slow\naddopts = -m 'not slow'\n"}
    )
    (printed,) = run_lines(repo, example, 1, before="pytest --junitxml reports/linux.xml > log")
    assert printed.startswith(examples("tests.md", "text")[0])


@covers("tests.md", "sh", 1)
def test_every_test_ran(repo, example):
    repo.commit({**PROJECT, "gates.toml": examples("tests.md", "toml")[0]})
    assert "tests: passed" in run_lines(repo, example, 0)[0]


@covers("make.md", "console")
def test_make_has(repo, example):
    repo.write({"Makefile": "\n\ninclude $(shell ls *.mk)\n" + "\n" * 8 + "test:\n\ttrue\n"})
    commands, answers = example.splitlines()[::2], example.splitlines(keepends=True)[1::2]
    assert run_lines(repo, "\n".join(it.removeprefix("$ ") for it in commands), 0, 2) == answers


@covers("spawns.md", "python")
def test_spawn_supervised(example):
    done = subprocess.run([sys.executable, "-c", example], capture_output=True, text=True)
    assert done.stdout == "None\n-15\n"


@covers("spawns.md", "python", 1)
def test_its_fixture(repo, example):
    repo.write({"test_server.py": example})
    assert "1 passed" in shell(repo, "pytest").stdout


@pytest.fixture
def signed(repo, tmp_path):
    """A clone of `repo`, in which the first example has run."""
    repo.commit({"gates.toml": '[steps.lint]\nrun = "ruff check ."\n'})
    clone = repo.clone()
    run_lines(clone, examples("receipts.md", "sh")[0], 0, 0, 0, before=f"HOME={tmp_path}")
    return clone


def receipts(repo):
    return repo.git("notes", "--ref", "gates", "show").split("\n")


@covers("receipts.md", "sh", 1)
def test_signing_with_a_key_from_a_pipe(signed, example):
    run_lines(signed, example, 0, before='export SIGNING_KEY="$(cat ../keys/ci)"')
    assert len([it for it in receipts(signed) if it]) == 2


@covers("receipts.md", "sh", 2)
def test_sharing_notes(repo, signed, example):
    run_lines(signed, example, 0, 0)
    assert receipts(repo) == receipts(signed)


@covers("receipts.md", "sh", 3)
def test_merging_notes(repo, signed, example):
    # Isolated, or within one second the two receipts would be the same bytes.
    run_lines(repo, "gates run --isolated --sign --key ../keys/ci", 0)
    run_lines(signed, examples("receipts.md", "sh")[2], 1, 1)
    run_lines(signed, example, 0, 0)
    assert set(receipts(repo)) < set(receipts(signed))
    signed.git("push", "origin", "refs/notes/gates")


COVERED.add(("receipts.md", "text", 0))


@covers("receipts.md", "sh")
def test_a_receipt_is_for_one_commit(signed, example, tmp_path):
    (printed,) = run_lines(signed, example.splitlines()[-1], 0, before=f"HOME={tmp_path}")
    assert steady(printed) == steady(examples("receipts.md", "text")[0])
    signed.commit()
    run_lines(signed, example.splitlines()[-1], 1, before=f"HOME={tmp_path}")
