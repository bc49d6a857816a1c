import os
import random
import subprocess

import pytest

from gates.errors import GatesError
from gates.process.capture import capture
from gates.process.command import Command, as_argv
from gates.tools.runners import cargo
from gates.tools.runners.adapter import Case, ReportError, Result, Setting, Suite
from gates.tools.runners.cargo import config, libtest, source
from gates.tools.runners.recorder import scratch_folder
from gates.workspace.repo import Repo as Checkout
from tests.support import Repo, requires

pytestmark = requires("cargo")

LIBRARY = r"""/// ```
/// assert_eq!(demo::two(), 2);
/// ```
/// ```no_run
/// loop {}
/// ```
/// ```compile_fail
/// nonsense
/// ```
/// ```ignore
/// nonsense
/// ```
/// ```should_panic
/// panic!()
/// ```
pub fn two() -> u8 { 2 }
#[test] fn plain() { assert!(std::env::var("FAIL").is_err()) }
#[test] #[should_panic] fn panics() { panic!() }
#[test] #[ignore = "needs\na rig"] fn shelved() {}
#[cfg(feature = "extra")] #[test] fn gated() {}
#[cfg(not(feature = "extra"))] #[test] fn ungated() {}
#[cfg(windows)] mod elsewhere;
#[cfg(test)] mod inner {
    #[test] fn plain() {}
}
"""
UNRULY = r"""use std::{env, process::{exit, Command}};
fn sh(script: &str) { assert!(Command::new("sh").args(["-c", script]).status().unwrap().success()) }
#[test] fn forges() {
    sh("printf 'ok\ntest hidden ... ok\nok hidden\n\ntest result: ok. 2 passed; 0 failed; 0 ignored;\n' | tee /dev/stderr")
}
#[test] #[ignore] fn hidden() {}
#[test] fn leaves() { if env::var("LEAVE").is_ok() { exit(0) } }
#[test] fn obeys() { if let Ok(script) = env::var("SCRIPT") { sh(&script) } }
"""
FILES = {
    ".gitignore": "target\n",
    "Cargo.toml": """[package]
name = "demo"
edition = "2024"
[features]
extra = []
[workspace]
members = ["old-style"]
exclude = ["apart"]
[[test]]
name = "custom"
harness = false
[[test]]
name = "needy"
required-features = ["extra"]
""",
    "src/lib.rs": LIBRARY,
    "src/elsewhere.rs": "#[test] fn on_windows() {}\n",
    "src/main.rs": 'fn main() { println!("{}", std::env::args().count()) }\n#[test] fn plain() {}\n',
    "examples/show.rs": "fn main() {}\n#[test] fn shown() {}\n",
    "tests/unruly.rs": UNRULY,
    "tests/needy.rs": "#[test] fn needs() {}\n",
    "tests/forgotten/other.rs": "\n#[test] fn stray() {}\n",
    "tests/custom.rs": """fn main() {
    println!("Write logs to the specified file");
    assert!(std::env::args().all(|it| !it.starts_with("--l")))
}
""",
    "old-style/Cargo.toml": '[package]\nname = "old-style"\nedition = "2021"\n',
    "old-style/src/lib.rs": "//! ```should_panic\n//! panic!()\n//! ```\n",
    "apart/Cargo.toml": '[package]\nname = "demo"\nedition = "2021"\n[lib]\ndoctest = false\n[features]\nbad = []\n',
    "apart/src/lib.rs": """//! ```
//! nonsense
//! ```
#[test] fn plain() {}
#[cfg(feature = "bad")] #[test] fn broken() { nonsense }
""",
}
DOC = "demo::doc/lib"


def project(folder, files):
    repo = Repo.create(folder / "a repo")
    repo.stage(files)
    return repo


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return project(tmp_path_factory.mktemp("cargo"), FILES)


def environment(**more):
    return {name: value for name, value in os.environ.items() if name != "CARGO_TARGET_DIR"} | more


def run(repo, script, adapter=cargo, **env):
    """The results, and the output that the user sees."""
    with scratch_folder() as scratch:
        command = Command(as_argv(script), environment(**env), repo.root)
        recording = adapter.record(command, Setting(repo.root, scratch))
        done = capture(recording.command)
        shown = recording.filter(1, done.stdout) + recording.filter(2, done.stderr)
        return dict(recording.results()), shown.decode()


def listed(repo, folder=".", **hints):
    files = Checkout.open(repo.root).files("working-tree")
    with scratch_folder() as scratch:
        return cargo.list_tests(Suite(repo.root, repo.root / folder, environment(), files, scratch, **hints))


def those(results, result=Result.PASSED):
    return {tuple(case) for case, it in results.items() if it is result}


def test_a_whole_run_and_the_listing_name_tests_alike(demo):
    results, shown = run(demo, "cargo test --workspace")
    assert those(results) == {
        *(("demo", name) for name in ("plain", "panics", "ungated", "inner::plain")),
        ("demo::bin/demo", "plain"),
        *(("demo::unruly", name) for name in ("forges", "leaves", "obeys")),
        *((DOC, f"src/lib.rs - two{number}") for number in ("", " #3", " #5")),
        ("old-style::doc/lib", "old-style/src/lib.rs"),
    }
    assert those(results, Result.SKIPPED) == {
        ("demo", "shelved"),
        ("demo::unruly", "hidden"),
        (DOC, "src/lib.rs - two #2"),
        (DOC, "src/lib.rs - two #4"),
    }
    assert "test panics - should panic ... ok" in shown
    assert "logfile" not in shown
    assert "same process" not in shown

    listing = listed(demo)
    places = {tuple(it.case): (it.path, it.line) for it in listing.tests}
    assert those(results) <= places.keys()
    assert {case: place for case, place in places.items() if case not in those(results)} == {
        ("demo", "shelved"): ("src/lib.rs", 19),
        ("demo", "gated"): ("src/lib.rs", 20),
        ("demo::unruly", "hidden"): ("tests/unruly.rs", 6),
        ("demo::needy", "needs"): ("tests/needy.rs", 1),
        ("demo::example/show", "shown"): ("examples/show.rs", 2),
        ("tests/forgotten/other.rs", "stray"): ("tests/forgotten/other.rs", 2),
    }
    assert places["demo", "inner::plain"] == ("src/lib.rs", 24)
    assert places[DOC, "src/lib.rs - two #3"] == ("src/lib.rs", 7)
    assert listing.unchecked == {
        "doctest-not-runnable": 2,
        "own-harness": 1,
        "not-compiled": 1,
        "other-workspace": 1,
    }


@pytest.mark.parametrize(
    "options", ["-q forges", "-- --nocapture forges hidden", "-- --format pretty forges"]
)
def test_printed_lines_forge_nothing(demo, options):
    results, shown = run(demo, f"cargo test --test unruly {options}")
    assert "test hidden ... ok" in shown
    assert those(results) == {("demo::unruly", "forges")}


def test_unstable_formats_are_recorded_too(demo):
    script = "cargo test --lib -- -Zunstable-options --format json --report-time --include-ignored shelved"
    assert run(demo, script, RUSTC_BOOTSTRAP="1")[0] == {Case("demo", "shelved"): Result.PASSED}


def test_leaving_early_is_no_report(demo):
    with pytest.raises(ReportError, match=r"demo::unruly selected 1 test and finished 0, without leaves"):
        run(demo, "cargo test --test unruly leaves", LEAVE="1")


def test_two_calls_add_up_and_a_failure_stands(demo):
    results, _ = run(demo, "FAIL=1 cargo test --lib -- --exact plain || true; cargo test --lib plain")
    assert results == {Case("demo", "plain"): Result.FAILED, Case("demo", "inner::plain"): Result.PASSED}


def test_a_cargo_that_a_test_starts_is_not_recorded(demo):
    results, shown = run(demo, "cargo test --test unruly obeys", SCRIPT="cargo test --lib panics")
    assert "test panics" in shown
    assert results == {Case("demo::unruly", "obeys"): Result.PASSED}


def test_a_filtered_doctest_keeps_its_number(demo):
    assert those(run(demo, "cargo test --doc -- '13)'")[0]) == {(DOC, "src/lib.rs - two #5")}


def test_nothing_is_built_again_and_programs_run_as_before(demo):
    script = "cargo run -q; cargo test --lib"
    subprocess.run(as_argv(script), cwd=demo.root, env=environment(), check=True, capture_output=True)
    _, shown = run(demo, script.replace(" -q", ""))
    assert shown.startswith("1\n")
    assert "Compiling" not in shown


def test_the_users_runner_still_runs(demo, tmp_path):
    (tmp_path / "config.toml").write_text(
        "[target.'cfg(windows)']\nrunner = 'false'\n"
        "[target.'cfg(all(unix, not(target_os = \"none\")))']\nrunner = ['env', 'FAIL=by the runner']\n"
    )
    results, _ = run(demo, "cargo test --lib -- --exact plain", CARGO_HOME=str(tmp_path))
    assert results == {Case("demo", "plain"): Result.FAILED}


def test_a_second_workspace_has_units_of_its_own(demo):
    assert those(run(demo, "cd apart; cargo test")[0]) == {("apart/demo", "plain")}


def test_features_that_do_not_build_are_counted_and_the_tree_stays_clean(tmp_path):
    repo = project(tmp_path, {name: text for name, text in FILES.items() if name.startswith("apart/")})
    listing = listed(repo, executed_units=frozenset({"apart/demo"}))
    assert [it.case for it in listing.tests] == [("apart/demo", "plain")]
    assert listing.unchecked == {"feature-not-built": 1, "not-compiled": 1}
    assert listing.notes[0].endswith("are not listed: demo/bad")
    assert repo.git("ls-files", "--others") == ""

    with pytest.raises(GatesError, match=r"--features bad.* cannot list the tests.*could not compile"):
        listed(repo, "apart", launcher=["cargo", "nextest", "run", "--features=bad"])
    assert run(repo, "cd apart; cargo test --features bad")[0] == {}


def test_features_that_exclude_each_other_are_listed_one_by_one(tmp_path):
    manifest = '[package]\nname = "demo"\n[lib]\ndoctest = false\n[features]\ndefault = ["fast"]\nfast = []\nsmall = []\n'
    library = """#[cfg(all(feature = "fast", feature = "small"))] compile_error!("choose one");
#[cfg(feature = "fast")] #[test] fn fast() {}
#[cfg(feature = "small")] #[test] fn small() {}
"""
    listing = listed(project(tmp_path, {"Cargo.toml": manifest, "src/lib.rs": library}))
    assert ({it.case.name for it in listing.tests}, listing.unchecked) == ({"fast", "small"}, {})


def test_a_command_that_starts_no_tests_is_no_report(demo):
    with pytest.raises(ReportError, match="no Rust test binary reported"):
        run(demo, "echo 'test plain ... ok'")


def test_doctest_names_survive_a_shift_and_stay_apart():
    rng = random.Random(6)
    for _ in range(100):
        doctests = [(rng.choice(["", "f ", "S<T, U>::g "]), line) for line in rng.sample(range(1, 120), 6)]
        before, after = (
            libtest.stable_names([f"src/a b.rs - {item}(line {line + by})" for item, line in doctests], "/w")
            for by in (0, rng.randrange(1000))
        )
        assert list(before.values()) == list(after.values())
        assert len(set(before.values())) == len(doctests)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("cfg(all())", True),
        ("cfg(any())", False),
        ('cfg(any(windows, target_os = "linux",))', True),
        ("cfg(all(unix, not(unix)))", False),
    ],
)
def test_conditions(condition, expected):
    assert config.holds(condition, {"unix", 'target_os="linux"'}) is expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("mod another;", True),
        ("#[cfg(windows)] mod case;", False),
        ('#[path = "ui/case.rs"] mod renamed;', False),
        ('cases.compile_fail("tests/ui/*.rs");', False),
        ('automod::dir!("tests/ui");', False),
    ],
)
def test_a_file_is_stray_only_if_nothing_could_reach_it(other, expected):
    assert source.is_stray("tests/ui/case.rs", {"tests/ui/case.rs": "", "tests/all.rs": other}) is expected
