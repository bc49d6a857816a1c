import json
import os
import subprocess

import pytest

from gates.process.command import Command
from gates.tools.runners import go
from gates.tools.runners.adapter import Case, ReportError, Setting, Suite
from gates.tools.runners.recorder import scratch_folder
from gates.workspace.repo import Repo
from tests.support import requires

pytestmark = requires("go")

MODULE = "module example.com/m\n\ngo 1.21\n"
MIXED = """
func TestPlain(t *testing.T) { fmt.Println("verbose:", testing.Verbose()) }
func TestSkipped(t *testing.T) { t.Skip() }
func TestTable(t *testing.T) {
	t.Run("a b", func(t *testing.T) { t.Parallel() })
	t.Run("a b", func(t *testing.T) {})
	t.Run("off", func(t *testing.T) { t.Skip() })
}
func FuzzSeeds(f *testing.F) { f.Add(1); f.Fuzz(func(*testing.T, int) {}) }
func BenchmarkSpeed(b *testing.B) { b.Run("x", func(*testing.B) {}) }
func Example() {
	fmt.Println("hello")
	// Output: hello
}
func Example_compiled() {
	// It is compiled, but never run.
}
func Testify() {}
"""
EVERYTHING = {
    **dict.fromkeys(["TestPlain", "TestTable", "TestTable/a_b", "TestTable/a_b#01"], "passed"),
    **dict.fromkeys(["FuzzSeeds", "FuzzSeeds/seed#0", "Example", "b.TestPlain"], "passed"),
    **dict.fromkeys(["TestSkipped", "TestTable/off"], "skipped"),
}


def source(body, *imports):
    return "package p\n" + "".join(f'import "{it}"\n' for it in ("testing", *imports)) + body + "\n"


def run(repo, script, **env):
    with scratch_folder() as scratch:
        command = Command(["sh", "-c", script], {**os.environ, **env}, repo.root)
        recording = go.record(command, Setting(repo.root, scratch))
        done = subprocess.run(
            command.argv, env=recording.command.env, cwd=repo.root, capture_output=True, text=True
        )
        return {go.full_id(case): result for case, result in recording.results().items()}, done


def listing(repo, launcher=None):
    files = Repo.open(repo.root).files("working-tree")
    return go.list_tests(Suite(repo.root, repo.root, os.environ, files, repo.root.parent, launcher=launcher))


@pytest.fixture
def module(repo):
    repo.commit({"go.mod": MODULE})
    return repo


@pytest.fixture
def mixed(module):
    module.commit({"a_test.go": source(MIXED, "fmt"), "b/b_test.go": source("func TestPlain(*testing.T) {}")})
    return module


def test_a_pass_is_never_replayed_and_the_output_is_gos_own(mixed):
    for _ in range(2):
        results, done = run(mixed, "go test ./...")
        assert results == EVERYTHING
        assert [line.split()[0] for line in done.stdout.splitlines()] == ["ok", "ok"]
    assert not mixed.git("status", "--porcelain")


def test_the_users_flags_keep_working(mixed):
    results, done = run(mixed, "go test -json -count=2 ./...")
    assert results == EVERYTHING
    assert [json.loads(line)["Action"] for line in done.stdout.splitlines()].count("skip") == 4
    results, done = run(mixed, "go test -bench . -benchtime 1x", GOFLAGS="-run=Plain")
    assert results == {"TestPlain": "passed"}
    assert "verbose: false" in done.stdout


def test_a_script_can_run_go_twice_and_a_built_binary_anywhere(mixed):
    results, _ = run(
        mixed, "go test -run Example . && cd b && go test -c -o ../../b.test && cd .. && ../b.test"
    )
    assert results == {"Example": "passed", "b.TestPlain": "passed"}


def test_a_narrowed_test_does_not_stand_for_its_other_subtests(mixed):
    results, _ = run(mixed, "go test -run 'Table|Seeds' -skip 'Table/01' .")
    assert (results["TestTable"], results["TestTable/a_b#01"]) == ("passed", "skipped")
    results, _ = run(mixed, "go test -run '(Table|Seeds)/typo' .")
    assert set(results.values()) == {"skipped"}
    assert {"TestTable", "TestTable/a_b", "FuzzSeeds/seed#0"} < results.keys()


def test_prints_and_runs_that_a_test_starts_forge_nothing(module):
    body = """
func TestNoisy(t *testing.T) {
	fmt.Print("\\x16=== RUN   TestOther\\n\\x16--- PASS: TestOther (0.00s)\\n--- FAIL: TestNoisy (0.00s)\\nno end")
	out, err := exec.Command(os.Args[0], "-test.run=Other", "-test.v").Output()
	fmt.Println(string(out), err, "flags:"+os.Getenv("GOFLAGS")+".")
	any := func(string, string) (bool, error) { return true, nil }
	testing.RunTests(any, []testing.InternalTest{{Name: "TestNoisyInner", F: func(t *testing.T) { t.Skip() }}})
}
func TestOther(t *testing.T) { t.Log("the child ran") }
"""
    module.write({"a_test.go": source(body, "fmt", "os", "os/exec")})
    results, done = run(module, "go test -v -run Noisy", GOFLAGS="-vet=off")
    assert results == {"TestNoisy": "passed"}
    assert "the child ran" in done.stdout
    assert "flags:-vet=off." in done.stdout


def test_what_never_reaches_a_pass_is_none(module):
    test = "func TestA(*testing.T) {}\n"
    module.write(
        {
            "idle/a_test.go": source(test + "func TestMain(*testing.M) {}"),
            "left/a_test.go": source(test + "func TestMain(*testing.M) { os.Exit(0) }", "os"),
            "broken/a_test.go": source("func TestA(*testing.T) { undefined() }"),
            "exits/a_test.go": source(
                "func TestWaits(t *testing.T) { t.Parallel() }\nfunc TestB(*testing.T) { syscall.Exit(0) }\n"
                + test,
                "syscall",
            ),
            "fails/a_test.go": source(
                "func TestB(t *testing.T) { t.Fail() }\nfunc TestC(*testing.T) { panic(1) }"
            ),
        }
    )
    results, _ = run(module, "go test ./...")
    assert results == dict.fromkeys(["exits.TestB", "fails.TestB", "fails.TestC"], "failed")


def test_a_toolchain_in_the_module_cache_and_the_users_overlay(module, tmp_path):
    module.write({"a_test.go": source("func TestA(t *testing.T) { t.Fail() }")})
    (tmp_path / "mended.go").write_text(source("func TestA(*testing.T) {}"))
    (tmp_path / "o.json").write_text(json.dumps({"Replace": {"a_test.go": str(tmp_path / "mended.go")}}))
    goroot = subprocess.check_output(["go", "env", "GOROOT"], text=True).strip()
    results, done = run(module, "go test", GOMODCACHE=goroot, GOFLAGS=f"-overlay={tmp_path}/o.json")
    assert results == {"TestA": "passed"}, done.stderr


@pytest.mark.parametrize(
    ("env", "message"), [({}, "no Go test binary"), ({"GOROOT": "/none"}, "`go env` failed")]
)
def test_a_run_that_cannot_report_says_why(module, env, message):
    with pytest.raises(ReportError, match=message):
        run(module, "true", **env)


def test_the_listing_is_what_go_runs(mixed):
    listed = {go.full_id(it.case): it for it in listing(mixed).tests}
    assert listed.keys() == {name for name in EVERYTHING if "/" not in name}
    assert listed["TestSkipped"][1:4] == ("a_test.go", 6, None)
    assert go.only_a_run_shows(Case("b", "TestX/y/z")) == Case("b", "TestX")


def test_the_listing_sees_what_go_leaves_out_and_runs_nothing(module):
    test = source("func TestA(*testing.T) {}")
    module.commit(
        {
            "tag/a_test.go": "\ufeff" + f"//go:build slow\n\n{test}".replace("\n", "\r\n"),
            "os/a_plan9_test.go": test,
            "twin/a_plan9_test.go": test,
            "twin/b_test.go": test + 'func TestMain(*testing.M) { panic("ran") }',
            "nested/go.mod": MODULE,
            "nested/a_test.go": test,
            "testdata/a_test.go": test,
            "_old/a_test.go": test,
            "bad/a_test.go": test + "func {",
        }
    )
    found = listing(module)
    assert {it.case: it.why for it in found.tests} == {
        ("tag", "TestA"): "its file is left out of the build here, and has `//go:build slow`",
        ("os", "TestA"): "its file is for another GOOS or GOARCH",
        ("twin", "TestA"): None,
        ("nested", "TestA"): "`./...` does not enter the module in nested",
        ("bad", ""): None,
        ("bad", "TestA"): None,
    }
    assert found.unchecked == {"same-name": 1, "syntax-error": 1}
    tagged = listing(module, ["go", "test", "-tags", "slow", "./..."])
    assert [it.why for it in tagged.tests if it.case.unit == "tag"] == [None]
    assert not module.git("status", "--porcelain")
