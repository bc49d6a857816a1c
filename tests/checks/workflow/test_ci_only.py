"""What CI runs and no step does."""

import json

import pytest

from gates import GatesError
from tests.checks.workflow.test_gate import CI, LINT, check, workflow


def named(outcome):
    return [it.identity.subject for it in outcome.findings if it.rule == "workflow/only-in-ci"]


def job(*steps, **more):
    return {"steps": [{"run": it} if isinstance(it, str) else it for it in steps], **more}


def test_checks_are_named_once_and_chores_are_not(repo):
    chores = (
        "pip install mypy\nnpm ci\ncargo build\nmake install\nmake upload-tests\necho pytest\nmypy --version"
    )
    others = {
        "chores": job(chores, {"uses": "codecov/codecov-action@v5"}, "frobnicate"),
        "checks": job("mypy a", "uv run mypy b", "make all", "ci/verify.py", {"uses": "crate-ci/typos@v1"}),
        "node": job("npm test", "npm run lint"),
        "advice": job("pylint .", **{"continue-on-error": True}),
        "release": job("twine check dist/*", **{"if": "startsWith(github.ref, 'refs/tags/')"}),
    }
    files = {
        CI: workflow(others=others),
        ".github/workflows/nightly.yml": workflow("pip-audit", on="schedule"),
        "Makefile": "all: lint typecheck\nlint:\n\truff check src\ntypecheck:\n\t./own\ninstall:\nupload-tests:\n",
        "package.json": json.dumps({"scripts": {"test": "nyc mocha", "lint": "eslint ."}}),
        "ci/verify.py": "",
        "gates.toml": f'{LINT}[steps.js]\nrun = "npx eslint src"\n',
    }
    outcome = check(repo, files)
    assert sorted(named(outcome)) == ["ci/verify.py", "make typecheck", "mocha", "mypy", "typos"]
    messages = [it.message for it in outcome.findings]
    assert "CI runs `mypy` here and in 1 other place, but no step does" in messages
    assert "CI runs `mocha` through `npm test`, but no step does" in messages
    assert outcome.verdict == "passed"
    assert outcome.unchecked == {"unknown-command": 1}
    assert "`frobnicate`" in outcome.notes[0]


def test_what_a_step_runs_through_tox_or_pre_commit_is_not_named(repo):
    files = {
        CI: workflow("gates run\nmypy src\nruff format --check\ntox -e py312,docs"),
        "tox.ini": "[testenv]\ncommands = pytest\n[testenv:types]\ncommands = mypy\n"
        "[testenv:docs]\ncommands = sphinx-build docs out\n",
        ".pre-commit-config.yaml": "repos: [{hooks: [{id: ruff-format}]}]\n",
        "gates.toml": '[steps]\na.run = "tox -e types"\nb.run = "pytest -q"\nc.run = "pre-commit run -a"\n',
    }
    outcome = check(repo, files)
    assert named(outcome) == ["sphinx-build"]
    assert outcome.unchecked == {"unknown-command": 1}


def test_checks_behind_launchers_options_and_subcommands(repo):
    checks = {
        "hatch test": "hatch test",
        "hatch run lint": "hatch run lint",
        "hatch run types:mypy src": "mypy",
        "pdm run test": "pdm run test",
        "pdm run lint": "pdm run lint",
        "bundle exec rake test": "rake test",
        "node --test": "node --test",
        "npm audit": "npm audit",
        "coverage report --fail-under=100": "coverage report --fail-under",
        "pipx run flake8==7.0": "flake8",
        "python -W error -Im pylint a": "pylint",
        "go run honnef.co/go/tools/cmd/staticcheck@latest ./...": "staticcheck",
        "cargo --color always test": "cargo test",
        "ruff --config x.toml format": "ruff format",
        "npm --prefix web test": "jest",
        "npm run build": "eslint",
    }
    chores = "hatch build\nbundle install\ncoverage xml\nuv tool install tox\nbrew install pnpm node"
    files = {
        CI: workflow("\n".join(["gates run", *checks, chores, "cargo llvm-cov", "pdm run all", "go run go"])),
        "package.json": json.dumps({"scripts": {"prebuild": "eslint .", "build": "echo"}}),
        "web/package.json": json.dumps({"scripts": {"test": "jest"}}),
    }
    outcome = check(repo, files)
    assert sorted(named(outcome)) == sorted(checks.values())
    assert "CI also runs `cargo llvm-cov`, `go run`, `pdm run all`;" in outcome.notes[0]
    config = '[steps]\na.run = "pdm run test"\nb.gate = "vulns npm-audit"\nc.run = "pytest"\n'
    with_steps = check(repo, {"gates.toml": config})
    assert set(checks.values()) - set(named(with_steps)) == {"pdm run test", "npm audit", "hatch test"}


def test_a_size_preset_is_not_the_linter_that_it_uses(repo):
    config = '[steps]\npy.preset = "python-size"\nrs.preset = "cargo-size"\n'
    outcome = check(repo, {CI: workflow("gates run rs\nruff check\ncargo clippy"), "gates.toml": config})
    assert named(outcome) == ["ruff check", "cargo clippy"]
    assert [found.identity.subject for found in outcome.findings if "not-run" in found.rule] == ["py:ruff"]


def test_a_step_in_another_package_does_not_stand_for_this_one(repo):
    config = '[steps.a]\nrun = "pytest"\ncwd = "a"\n'
    assert named(check(repo, {CI: workflow("gates run\ncd b\npytest"), "gates.toml": config})) == ["pytest"]


def test_an_exemption_has_a_reason_is_counted_and_must_be_used(repo):
    allow = '[workflow.allow]\n"cargo *" = "needs nightly"\nmypy = "gone"\n'
    outcome = check(repo, {CI: workflow("gates run\ncargo miri test"), "gates.toml": LINT + allow})
    assert [(it.rule, it.line) for it in outcome.findings] == [("workflow/unused-allow", 5)]
    assert outcome.exempted == {"only-in-ci": 1}
    with pytest.raises(GatesError, match="gives the reason"):
        check(repo, {"gates.toml": '[workflow.allow]\nmypy = ""\n'})


@pytest.mark.parametrize(
    ("step", "in_ci", "missing"),
    [
        ("pre-commit run -a", "pre-commit run --hook-stage manual types -a", []),
        ("pre-commit run types -a", "prek run --color always types --files a.py", []),
        ("SKIP=gates,types pre-commit run -a", "pre-commit run types -a", ["pre-commit run types"]),
        ("pre-commit run ruff -a", "pre-commit run types -a", ["pre-commit run types"]),
        ("pre-commit run ruff -a", "pre-commit run --files a.py", ["pre-commit run types"]),
        ("pre-commit run ruff -a && pre-commit run types -a", "pre-commit run -a", []),
        ("SKIP=ruff pre-commit run -a && ruff check", "pre-commit run ruff -a", []),
        ("prek run ruff types", "prek run --skip other types", []),
    ],
)
def test_one_hook_of_pre_commit_does_not_stand_for_another(repo, step, in_ci, missing):
    files = {
        CI: workflow(f"gates run\n{in_ci}"),
        ".pre-commit-config.yaml": "repos: [{repo: pre-commit, hooks: [{id: ruff}, {id: types}]}]\n",
        "gates.toml": f'steps.hooks.run = "{step}"\n',
    }
    assert named(check(repo, files)) == missing
