"""The examples about running steps, adopting and Makefiles."""

import subprocess
import sys

import pytest

from gates.tools.adoption.record import Record
from tests.docs.manual import COVERED, covers, examples, run_lines, shell

PROJECT = {
    "README.md": "# Demo\n",
    ".gitignore": "__pycache__/\n",
    "pyproject.toml": '[project]\nname = "demo"\nversion = "1"\n\n[tool.pytest.ini_options]\n',
    "tests/test_demo.py": "def test_demo():\n    assert 1 + 1 == 2\n",
}


@covers("run.md", "sh")
def test_exec(repo, example, monkeypatch):
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)
    manifest = '[package]\nname = "demo"\nedition = "2021"\n\n[lib]\ndoctest = false\n'
    repo.write({"Cargo.toml": manifest, "src/lib.rs": "#[test]\nfn holds() {}\n"})
    assert "1 passed" in run_lines(repo, example, 0, before="export CARGO_NET_OFFLINE=true")[0]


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


@covers("adopt.md", "sh")
def test_adopt(repo, example):
    repo.commit(PROJECT)
    run_lines(repo, example, 0, 0, 0, 0)
    assert repo.gates("status").returncode == 0


@pytest.fixture
def adopted(repo):
    repo.commit(PROJECT)
    repo.gates("adopt")
    repo.stage()
    return repo


@covers("adopt.md", "make")
def test_the_block_is_what_adopt_writes(adopted, example):
    assert example in adopted.read("Makefile")


@covers("adopt.md", "text")
def test_the_report_of_audit(adopted, example):
    assert adopted.gates("audit").stdout == example


@covers("adopt.md", "json")
def test_the_record_loads(example):
    assert all(Record.parse(example.encode()))


@covers("make.md", "console")
def test_make_has(repo, example):
    repo.write({"Makefile": "\n\ninclude $(shell ls *.mk)\n" + "\n" * 8 + "test:\n\ttrue\n"})
    commands, answers = example.splitlines()[::2], example.splitlines(keepends=True)[1::2]
    assert run_lines(repo, "\n".join(it.removeprefix("$ ") for it in commands), 0, 2) == answers


@covers("spawn-supervised.md", "python")
def test_spawn_supervised(example):
    done = subprocess.run([sys.executable, "-c", example], capture_output=True, text=True)
    assert done.stdout == "None\n-15\n"


@covers("spawn-supervised.md", "python", 1)
def test_its_fixture(repo, example):
    repo.write({"test_server.py": example})
    assert "1 passed" in shell(repo, "pytest").stdout
