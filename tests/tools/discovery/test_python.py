import random

import pytest
from _pytest.config.findpaths import locate_config

PROJECT = '[project]\nname = "demo"\n'
TEST = {"tests/test_a.py": "def test_a():\n    assert 1\n"}
CASE = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
CONFIGS = {
    "pytest.toml": ["", "[pytest]\n"],
    ".pytest.toml": [""],
    "pytest.ini": ["", "[pytest]\n"],
    ".pytest.ini": [""],
    "pyproject.toml": [
        PROJECT,
        "[tool.pytest]\n",
        "[tool.pytest.ini_options]\n",
        "[tool.pytest]\nstrict = true\n",
    ],
    "tox.ini": ["[tox]\n", "[pytest]\n"],
    "setup.cfg": ["[metadata]\n", "[tool:pytest]\n"],
}


@pytest.mark.parametrize("seed", range(25))
def test_the_config_is_the_one_that_pytest_reads(repo, found, seed):
    chance = random.Random(seed)
    files = {name: chance.choice(texts) for name, texts in CONFIGS.items() if chance.random() < 0.35}
    (command,) = found({"setup.cfg": "[tool:pytest]\n", **files, **TEST}).discovery.commands
    chosen = locate_config(repo.root, [])[1]
    assert chosen is None or command.source == chosen.name


@pytest.mark.parametrize(
    ("metadata", "options"),
    [
        ('[dependency-groups]\ndev = ["pytest>=8"]', ""),
        ('[dependency-groups]\ndev = [{include-group = "qa"}]\nqa = ["pytest", {include-group = "dev"}]', ""),
        ('[dependency-groups]\nall = ["pytest-cov", "x"]\nqa = ["PyTest_Cov"]', "--group qa "),
        ('[dependency-groups]\ndev = ["pytest"]\ntest = ["pytest", "x"]', "--group test "),
        ('[dependency-groups]\ndev = ["pytest"]\n[tool.uv]\ndefault-groups = []', "--group dev "),
        ('[dependency-groups]\nqa = ["pytest"]\n[tool.uv]\ndefault-groups = "all"', ""),
        ('[project.optional-dependencies]\ntests = ["pytest"]', "--extra tests "),
        ('[tool.uv]\ndev-dependencies = ["pytest"]', ""),
        ("", "--with pytest "),
    ],
)
def test_uv_installs_what_holds_the_runner(found, metadata, options):
    result = found({"pyproject.toml": PROJECT + metadata, "uv.lock": "", **TEST})
    assert result.runs == {"pytest": f"uv run --locked {options}python -m pytest"}


def test_a_uv_member_borrows_the_runner_of_its_workspace(found):
    root = '[tool.uv.workspace]\nmembers = ["libs/*"]\n[dependency-groups]\ndev = ["pytest"]\n'
    files = {"pyproject.toml": root, "uv.lock": "", "libs/a/pyproject.toml": PROJECT}
    result = found({**files, "libs/a/test_a.py": "def test_a(): pass", **TEST})
    assert result.runs == {
        "pytest": "uv run --locked --all-packages python -m pytest --ignore=libs/a",
        "pytest:demo": "uv run --locked --project ../.. --all-packages python -m pytest",
    }
    result = found({"pytest.ini": "[pytest]\ntestpaths = tests libs/*\n"})
    assert list(result.steps) == ["pytest"]


def test_poetry_installs_once_and_only_what_is_plain(found):
    metadata = '[tool.ruff]\n[tool.poetry.group.test.dependencies]\npytest = "*"\n'
    result = found({"pyproject.toml": metadata, "poetry.lock": "", **TEST})
    assert list(result.steps) == ["poetry-install", "pytest"]
    assert "does not bring ruff" in result.reasons
    assert (
        found({"pyproject.toml": metadata + "[tool.poetry.group.test]\noptional = true"}).status
        == "unavailable"
    )


def test_pdm(found):
    result = found({"pyproject.toml": '[tool.pdm.dev-dependencies]\nt = ["pytest"]', "pdm.lock": "", **TEST})
    assert result.runs == {"pdm-install": "pdm sync", "pytest": "pdm run python -m pytest"}


def test_without_a_lock_only_ci_installs(found):
    metadata = PROJECT + '[project.optional-dependencies]\ntest = ["pytest"]'
    result = found(
        {"pyproject.toml": metadata, "requirements-dev.txt": "", ".python-version": "3.12", **TEST}
    )
    assert list(result.steps) == ["pytest"]
    assert result.setup["python"].pip == (
        "--requirement=requirements-dev.txt",
        "--editable=.[test]",
        "pytest",
    )
    assert result.setup["python"].version_file == ".python-version"


def test_linters_run_where_configured_and_never_fix(found):
    metadata = (
        PROJECT
        + "[tool.ruff]\nfix = true\n[tool.ruff.format]\n[tool.mypy]\n[dependency-groups]\na = ['mypy']"
    )
    result = found({"pyproject.toml": metadata, "demo/__init__.py": "", **TEST})
    assert (result.runs["ruff"], result.runs["mypy"]) == ("ruff check --no-fix", "mypy demo")
    assert result.hooks == ["ruff", "ruff-format"]


@pytest.mark.parametrize(
    ("files", "start"), [({"tests/__init__.py": ""}, ""), ({}, " --start-directory=tests")]
)
def test_unittest_starts_where_it_finds_the_tests(found, files, start):
    result = found({"setup.py": "", "tests/test_a.py": CASE, **files})
    assert result.runs == {"unittest": f"python3 -m unittest discover{start}"}


def test_scripts_with_tests_need_no_manifest(found):
    assert found(TEST).steps["pytest"].keys() == {"run", "requires", "tests"}


def test_a_module_named_setup_is_no_project(found):
    assert found({"a/__init__.py": "", "a/setup.py": ""}).gaps == ()


def test_uv_fetches_no_linter_that_the_lock_lacks(found):
    assert list(found({"pyproject.toml": PROJECT + "[tool.ruff]", "uv.lock": "", **TEST}).steps) == ["pytest"]


def test_a_group_with_the_runner_beats_one_with_a_plugin(found):
    groups = '[dependency-groups]\nspeed = ["pytest-codspeed"]\nqa = ["pytest", "x"]'
    assert "--group qa" in found({"pyproject.toml": PROJECT + groups, "uv.lock": "", **TEST}).runs["pytest"]
