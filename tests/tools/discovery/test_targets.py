import pytest

GO = {
    ".gitlab-ci.yml": "script: go vet ./...",
    "go.mod": "module a",
    "a_test.go": "package a\nfunc TestA(t *testing.T) {}\n",
}
OURS = "# gates:begin\nverify-all:\n\tgates run\n# gates:end\n"


@pytest.mark.parametrize(("file", "tool"), [("Makefile", "make"), ("justfile", "just")])
def test_own_targets_replace_what_they_run(found, file, tool):
    result = found(GO | {file: "test:\n\tgo test -race ./...\nlint:\n\tgo vet ./...\n"})
    assert result.steps == {
        f"{tool}-lint": {tool: "lint", "requires": [tool]},
        f"{tool}-test": {tool: "test", "requires": [tool], "tests": "go"},
    }


def test_another_language_keeps_its_tests(found):
    result = found(GO | {"Makefile": "test:\n\tgo test ./...\n", "test_a.py": "def test_a(): pass"})
    assert list(result.steps) == ["go-vet", "pytest", "make-test"]


@pytest.mark.parametrize("recipe", ["./run.sh", "GOFLAGS=-v go test ./...", "[ -n x ] || go test ./..."])
def test_an_unsure_runner_is_not_recorded(found, recipe):
    result = found(GO | {"Makefile": f"test:\n\t{recipe}\n"})
    assert "tests" not in result.steps["make-test"]
    assert ("go-test" in result.steps) == (recipe == "./run.sh")
    assert "go-test" not in found({}, 1).steps


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("Makefile", "test: tidy\n\tgo test ./...\ntidy:\n\tgofmt -s -w .\n"),
        ("Makefile", "test:\n\t$(MAKE) fmt\n\tgo test ./...\nfmt:\n\t./style.sh\n"),
        ("Makefile", "test:\n\tuv run gates run unit\n"),
        ("Makefile", "test:\n\t@echo to do\n"),
        ("Makefile", "test:\n\tprek run --all-files\n"),
        ("Makefile", "test:\n\t-go test ./...\n"),
        ("Makefile", "test:\n\tgo test ./... || true\n"),
        ("Makefile", "ifdef CI\ntest:\n\tgo test ./...\nendif\n"),
        ("justfile", "test name:\n\tgo test -run {{name}}\n"),
    ],
)
def test_an_unfit_target_is_left_out_with_a_reason(found, file, text):
    result = found(GO | {file: text})
    assert list(result.steps) == ["go-vet", "go-test"]
    assert "`test` is left out" in result.reasons


def test_check_is_the_test_only_where_there_is_no_other(found):
    assert list(found({"Makefile": "check:\n\t./run.sh\n"}).steps) == ["make-check"]
    assert "make-check" not in found(GO).steps


@pytest.mark.parametrize("files", [{}, GO])
@pytest.mark.parametrize("before", ["", "all:\n\tcc a.c\n"])
@pytest.mark.parametrize("file", ["Makefile", "justfile"])
def test_adoption_changes_nothing(found, files, before, file):
    first = found({"README.md": "", **files, **({file: before} if before else {})})
    assert found({file: before + OURS}).discovery == first.discovery


@pytest.mark.parametrize(
    ("file", "text", "steps"),
    [
        ("Makefile", "# gates:begin\n# gates:end\nverify-all:\n\t./x\n", ["make-verify-all"]),
        ("Makefile", "verify-all: test\n\tgofmt -w .\ntest:\n\t./x\n", ["make-verify-all"]),
        ("Makefile", "ifdef CI\nverify-all:\n\t./x\nendif\n", ["make-verify-all"]),
        ("justfile", "verify-all:\n\t./x\n", ["just-verify-all"]),
        ("Makefile", "verify-all:\n\tgates run\n", []),
    ],
)
def test_an_own_verify_all_is_a_step_unless_it_would_start_itself(found, file, text, steps):
    result = found({file: text})
    assert result.status == "preserved-unverified"
    assert list(result.steps) == steps


def test_a_recipe_gets_the_environment_that_it_expects(found):
    files = {"pyproject.toml": '[dependency-groups]\ndev = ["pytest"]', "uv.lock": "", "test_a.py": ""}
    assert found(files | {"Makefile": "test:\n\tpytest\n"}).runs == {"make-test": "uv run --locked make test"}
    assert found({"Makefile": "test:\n\tuv run pytest\n"}).steps["make-test"]["make"] == "test"


PYTHON = {"pyproject.toml": "[tool.ruff]\n", "tests/unit/test_a.py": "def test_a(): ..."}


@pytest.mark.parametrize("recipe", ["-ruff check", "ruff check || true", "ruff check --exit-zero"])
def test_a_lint_target_that_cannot_fail_does_not_replace_the_linter(found, recipe):
    result = found(PYTHON | {"Makefile": f"lint:\n\t{recipe}\n"})
    assert list(result.steps) == ["ruff", "pytest"]
    assert "`lint` is left out, since it passes even if `ruff` fails" in result.reasons


def test_a_ruff_whose_config_fixes_files_is_not_left_to_a_target_or_task(found):
    files = {"pyproject.toml": "[tool.ruff]\nfix = true\n", "Makefile": "lint:\n\truff check\n"}
    result = found(PYTHON | files | {"tox.ini": "[testenv:lint]\ncommands = ruff check\n"})
    assert result.runs["ruff"] == "ruff check --no-fix"
    assert "make-lint" not in result.steps
    assert "make-lint" in found({"Makefile": "lint:\n\truff check --no-fix\n"}).steps


def test_a_target_does_not_replace_the_runner_that_installs_its_tools(found):
    result = found(PYTHON | {"tox.ini": "[testenv:py]\ncommands = pytest\n", "Makefile": "test:\n\tpytest\n"})
    assert result.runs["pytest"] == "tox -e py"
    assert "pytest" not in found({"Makefile": "test:\n\ttox\n"}).steps


@pytest.mark.parametrize(
    ("recipe", "is_gap"),
    [
        ("PYTHONPATH=. pytest -v tests/unit", True),
        ("PYTHONPATH=. pytest tests/unit/test_*.py", True),
        ("python -m unittest discover -s tests/unit -t .", True),
        ("python -m unittest tests/unit/test_a.py tests.slow.test_b.Case", False),
        ("PYTHONPATH=. pytest tests", False),
        ("PYTHONPATH=. pytest --cov tests/unit", False),
        ("PYTHONPATH=. pytest tests/unit\n\tpytest tests/slow", False),
        ("PYTHONPATH=. pytest tests/unit $(MORE)", False),
        # This one records its tests, so `gates tests` names the rest.
        ("pytest tests/unit", False),
    ],
)
def test_the_tests_that_an_unrecorded_target_leaves_out_are_a_gap(found, recipe, is_gap):
    result = found(PYTHON | {"tests/slow/test_b.py": "def test_b(): ...", "Makefile": f"test:\n\t{recipe}\n"})
    assert [gap.source for gap in result.gaps] == (["tests/slow/test_b.py"] if is_gap else [])


def test_a_target_that_does_more_than_the_other_steps_is_kept(found):
    makefile = "test:\n\tpytest\n\t./smoke.sh\nlint:\n\t-ruff check\n\tshellcheck smoke.sh\n"
    result = found(PYTHON | {"tox.ini": "[testenv:py]\ncommands = pytest\n", "Makefile": makefile})
    assert list(result.steps) == ["ruff", "make-lint", "make-test"]
    assert "`test` starts its tools without tox, so check that CI installs them" in result.reasons
