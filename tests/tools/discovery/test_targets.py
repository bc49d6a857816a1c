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
