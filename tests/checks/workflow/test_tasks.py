"""Steps and CI that go through tox, nox or package.json."""

import json

import pytest

from tests.checks.workflow.test_gate import CI, check, workflow

TOX = """\
[tox]
env_list = py3{11,12}, lint
labels = static = lint, types
[testenv]
commands = coverage run -m pytest {posargs} --junitxml {envname}.xml
[testenv:lint]
commands = ruff check {posargs:.}
[testenv:types]
commands = mypy
[testenv:lax]
commands = - vulture
"""
NOX = """\
import nox

@nox.session(python=["3.11", "3.12"])
def tests(session):
    session.run("pytest", *session.posargs)

@nox.session(tags=["static"], default=False)
def lint(session):
    session.run("ruff", "check", ".")
    session.notify("types")

@nox.session(default=False)
def types(session):
    if session.interactive:
        session.run("mypy")
"""
TOX_STEPS = {
    "py": "tox -e py",
    "lint": "uvx --with tox-uv tox run -e lint",
    "ruff": "ruff check .",
    "types": "tox -e types",
    "vulture": "vulture",
}
NOX_STEPS = {"tests": "nox -s tests", "pytest": "pytest", "lint": "nox -s lint", "mypy": "mypy"}


def fates(repo, steps, text, files):
    """The steps that CI runs. `?` marks one that it may run, and `!` one whose failure is hidden."""
    config = "".join(f'[steps.{name}]\nrun = "{command}"\n' for name, command in steps.items())
    outcome = check(repo, {**files, CI: text, "gates.toml": config})
    rules = {it.identity.subject: it.rule for it in outcome.findings if it.rule != "workflow/only-in-ci"}
    marks = {name: "!" if name in rules else "" for name in steps if rules.get(name) != "workflow/not-run"}
    doubted = "".join(it.partition(" at ")[0] for it in outcome.notes if it.startswith("CI may run"))
    marks |= {name: "?" for name in steps if f"`{name}`" in doubted}
    return " ".join(name + mark for name, mark in marks.items())


def matrix(*values):
    return {"strategy": {"matrix": {"x": values}}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (workflow("tox"), "py lint ruff"),
        (workflow("python -m tox -vv -p auto -e types,lint,lax"), "lint ruff types vulture!"),
        (workflow("tox run -e ${{ matrix.x }}", job=matrix("3.12", "types")), "py types"),
        (workflow("tox -m static"), "lint ruff types"),
        (workflow("tox run -f py311 -f types"), "py types"),
        (workflow("tox", step={"env": {"TOXENV": "types"}}), "types"),
        (workflow('tox -e "$ONE"\nTOXENV=lint tox', step={"env": {"ONE": "types"}}), "lint ruff types"),
        (workflow("tox -e py$VERSION"), "py?"),
        (workflow("tox -e lint -- src"), "lint? ruff?"),
        (workflow("tox -e lint || true"), "lint! ruff!"),
        (workflow("tox -e lint --notest\ntox list"), ""),
        (workflow("export TOXENV=$1\ntox"), "py? lint? ruff? types? vulture?"),
        (workflow("tox -e lint -x testenv:lint.commands=true"), "py? lint? ruff? types? vulture?"),
    ],
    ids=lambda it: it if "{" not in it else "",
)
def test_tox(repo, text, expected):
    assert fates(repo, TOX_STEPS, text, {"tox.ini": TOX}) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("pipx run nox", "tests pytest"),
        ("nox -s tests-3.12 lint", "tests pytest lint mypy?"),
        ("nox -t static", "lint mypy?"),
        ("nox -s tests lint --python 3.12", "tests pytest"),
        ("nox --install-only -s lint", ""),
    ],
)
def test_nox(repo, script, expected):
    assert fates(repo, NOX_STEPS, workflow(script), {"noxfile.py": NOX}) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("npm run lint\nnpm ci", "lint"),
        ("npm run test", "test mocha types"),
        ("npm test --ignore-scripts", "test? mocha?"),
        ("yarn test", "test? mocha types?"),
        ("nyc npm test", "test? mocha? types?"),
        ("npm run ci", "lint? test? mocha? types?"),
    ],
)
def test_package_scripts(repo, script, expected):
    scripts = {"lint": "eslint .", "pretest": "tsc", "test": "mocha", "ci": "run-s lint test"}
    steps = {"lint": "npm run lint", "test": "npm test", "mocha": "npx mocha", "types": "tsc"}
    assert (
        fates(repo, steps, workflow(script), {"package.json": json.dumps({"scripts": scripts})}) == expected
    )


def test_a_plugin_that_chooses_environments_and_a_broken_file_leave_doubt(repo):
    for tox in (f"{TOX}[gh-actions]\npython = 3.12: py312\n", "no section"):
        assert fates(repo, {"lint": "tox -e lint"}, workflow("tox"), {"tox.ini": tox}) == "lint?"


@pytest.mark.parametrize(
    ("body", "command", "expected"),
    [
        ("if not session.posargs:\n  return\n session.run('pytest')", "nox -s tests", "tests"),
        ("if not session.posargs:\n  return\n session.run('pytest')", "nox -s tests -- a", "tests? pytest"),
        ("try:\n  return\n finally:\n  session.run('pytest')", "nox -s tests", "tests pytest"),
        ("def go():\n  return session.run('pytest')\n go()", "nox -s tests", "tests pytest"),
        ("def stop():\n  return\n stop()\n session.run('pytest')", "nox -s tests", "tests pytest"),
        ("def never():\n  session.run('pytest')", "nox -s tests", "tests"),
        ("if db == 2:\n  session.run('pytest')", "nox -s 'tests(db=1)'", "tests? pytest?"),
        ("session.run('pytest')", "nox", ""),
    ],
)
def test_a_session_runs_only_what_it_reaches(repo, body, command, expected):
    noxfile = (
        "from nox import options, session\noptions.sessions = ['lint']\n@session\ndef lint(session): ...\n"
        f"@session\ndef tests(session, db):\n {body}\n"
    )
    steps = {"tests": "nox -s tests", "pytest": "pytest"}
    assert fates(repo, steps, workflow(command), {"noxfile.py": noxfile}) == expected
