"""Tools run through pre-commit, tox or nox where those pin their versions."""

import pytest

TEST = {"tests/test_a.py": "def test_a():\n    assert 1\n"}
LINTED = {"pyproject.toml": '[project]\nname = "demo"\n[tool.ruff]\n[tool.mypy]\n', **TEST}
HOOKS = "repos:\n- repo: x\n  rev: v1\n  hooks:\n  - id: ruff-check\n  - {id: mypy, stages: [manual]}\n  - id: typos\n"
ALL_HOOKS = "SKIP=gates pre-commit run --all-files"
NOX = """import nox
@nox.session(python=["3.11", "3.12"])
def tests(session):
    session.run("python", "-m", "coverage", "run", "-m", "pytest", *session.posargs)
@nox.session
def benchmarks(session):
    session.run("pytest", "bench")
@nox.session
def fix(session):
    session.run("ruff", "check", "--fix")
@nox.session
def lint(session):
    session.run("ruff", "check")
    session.run("mypy", "src")
"""


def test_one_hook_runs_by_itself_where_ci_does_not_hold_all_files_to_all(found):
    result = found({**LINTED, ".pre-commit-config.yaml": HOOKS})
    assert result.runs == {"ruff": "pre-commit run ruff-check --all-files", "pytest": "python3 -m pytest"}
    assert "pre-commit" in result.setup["python"].pip
    assert found({}, 1).runs["ruff"] == "ruff check"


@pytest.mark.parametrize(
    "sign",
    [
        {".pre-commit-config.yaml": f"ci: {{}}\n{HOOKS}"},
        {".github/workflows/a.yml": "- uses: pre-commit/action@v3"},
        {"noxfile.py": 'run("pre-commit", "run", "--all-files")'},
    ],
)
def test_all_hooks_run_where_ci_runs_them(found, sign):
    steps = found({**LINTED, ".pre-commit-config.yaml": HOOKS, **sign}).steps
    assert list(steps) == ["pre-commit", "pytest"]
    assert steps["pre-commit"]["run"] == ALL_HOOKS


@pytest.mark.parametrize(
    ("config", "name"),
    [
        ("[tox]\nenvlist = py{311,312},lint\n[testenv]\ncommands = pytest\n", "py"),
        ("[tox]\nenvlist = py311-dj{42,50,main}\n[testenv]\ncommands = coverage run -m pytest\n", "py-dj50"),
        ("[tox]\nenvlist = py{39,312}-a\n[testenv]\ndeps = py{39,312}-a: a\ncommands = pytest\n", "py312-a"),
        (
            "[tox]\nenvlist = 3.12-{mypy,tests}\n[testenv]\ncommands =\n tests: pytest\n mypy: pytest -k m\n",
            "py-tests",
        ),
    ],
)
def test_tox_runs_the_tests_on_the_python_that_is_there(found, config, name):
    step = found({"setup.py": "", "tox.ini": config, **TEST}).steps["pytest"]
    assert step == {"run": ["tox", "-e", name], "requires": ["tox"], "tests": "pytest"}


@pytest.mark.parametrize("config", ["[flake8]\n", "[testenv]\ncommands = - pytest\n", "[testenv\n"])
def test_a_tox_that_would_not_fail_with_the_tests_is_not_used(found, config):
    assert "tox" not in str(found({"pytest.ini": "", "tox.ini": config, **TEST}).runs)


def test_nox_runs_each_session_once_and_none_that_rewrites(found):
    assert found({**LINTED, "noxfile.py": NOX}).runs == {
        "ruff": "nox --session lint",
        "pytest": "nox --session tests --force-python python3",
    }


def test_a_lock_file_that_has_the_tool_comes_first(found):
    metadata = LINTED["pyproject.toml"] + '[dependency-groups]\ndev = ["pytest", "ruff", "nox"]\n'
    assert found({**TEST, "pyproject.toml": metadata, "uv.lock": "", "noxfile.py": NOX}).runs == {
        "ruff": "uv run --locked ruff check",
        "mypy": "uv run --locked nox --session lint",
        "pytest": "uv run --locked python -m pytest",
    }


def test_a_member_is_tested_by_the_roots_tox_and_reads_what_that_installs(found):
    files = {f"libs/{name}/pyproject.toml": f'[project]\nname = "{name}"\n' for name in ("app", "fakes")}
    files |= {
        "libs/app/test_app.py": "def test_app(): ...",
        "libs/app/dev.txt": "pytest\n-e libs/fakes[all]\n",
        "tox.ini": "[testenv:app]\ndeps = -r {toxinidir}/libs/app/dev.txt\ncommands = pytest {toxinidir}/libs/app\n",
    }
    step = found(files).steps["pytest:app"]
    assert step["run"] == ["tox", "-e", "app"]
    assert "cwd" not in step
    assert step["paths"] == ["/libs/app/", "/tox.ini", "/libs/fakes/"]


def test_hooks_that_ci_leaves_out_are_left_out(found):
    one_hook = {
        ".pre-commit-config.yaml": HOOKS,
        ".github/workflows/a.yml": "- run: pre-commit run typos --all-files",
    }
    assert "pre-commit" not in found(one_hook).steps
    guarded = found({".pre-commit-config.yaml": f"ci: {{}}\n{HOOKS}  - id: no-commit-to-branch\n"})
    assert guarded.steps["pre-commit"]["run"].startswith("SKIP=gates,no-commit-to-branch ")
    assert (
        ",typos "
        in found({".pre-commit-config.yaml": f"ci: {{skip: [typos]}}\n{HOOKS}"}).steps["pre-commit"]["run"]
    )


def test_ci_gets_a_python_that_the_project_allows(found):
    metadata = '[project]\nname = "a"\nrequires-python = ">=3.10,<3.12"\n'
    assert found({"pyproject.toml": metadata, **TEST}).setup["python"].version_file == "pyproject.toml"
