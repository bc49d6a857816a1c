import json

from gates.tools.trials import drive_cargo
from gates.tools.trials.trial import Fate
from tests.support import requires

RUST = """
pub const LIMIT: u32 = 3;
pub fn allowed(n: u32) -> bool { n <= LIMIT }
#[cfg(all(test, feature = "full"))]
mod tests {
    #[test] fn edge() { assert!(super::allowed(3) && !super::allowed(4)); }
    #[test] fn edge_of_another() { panic!("only an exact match leaves me out"); }
    #[test] fn loose() { assert!(super::allowed(0)); }
}
"""
GO = "package limit\n\nconst Limit = 3\n\nfunc Allowed(n int) bool { return n <= Limit }\n"
GO_TESTS = """//go:build full

package limit

import "testing"

func TestEdge(t *testing.T) {
	t.Run("four", func(t *testing.T) { if Allowed(4) { t.Fatal("allowed") } })
}
func TestEdgeLoosely(t *testing.T) { if !Allowed(0) { t.Fatal("refused") } }
func TestSkipped(t *testing.T) { t.Skip() }
"""


@requires("cargo")
def test_rust(repo, attempt, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(repo.root / "target"))
    repo.commit(
        {
            "Cargo.toml": '[workspace]\nmembers = ["core"]\nresolver = "2"',
            "core/Cargo.toml": '[package]\nname = "a-core"\nedition = "2021"\n[features]\nfull = []',
            "core/src/lib.rs": "pub mod rules;",
            "core/src/rules/mod.rs": "pub mod limit;",
            "core/src/rules/limit.rs": RUST,
        }
    )
    subject = "core/src/rules/limit.rs"
    config = {"steps": {"test": {"run": "cargo test --workspace --offline --features full,other/thing"}}}
    rows = {
        (f"{subject} tests::edge", "= 3", "= 4"): Fate.FAILED,
        (f"{subject} tests::edge", "= 3", "= true"): Fate.NOT_BUILT,
        (f"{subject} tests::edge", "n <= LIMIT", "std::process::abort()"): Fate.FAILED,
        (f"{subject} tests::edge", "n <= LIMIT", "LIMIT >= n"): Fate.PASSED,
        (f"{subject} edge", "", ""): Fate.UNSOUND,
    }
    assert [it.fate for it in attempt(subject, *rows, config=config)] == list(rows.values())
    loose = (f"{subject} tests::loose", "= 3", "= 4")
    assert attempt(subject, loose, config=config, with_neighbours=True) == [(Fate.PASSED, "", 0, 2)]


@requires("cargo")
def test_a_rust_mutant_is_built_once_and_so_never_against_the_clock(repo, attempt, tmp_path):
    script = f"""fn main() {{
        let log = {json.dumps(str(tmp_path / "builds"))};
        std::fs::write(log, std::fs::read_to_string(log).unwrap() + "x").unwrap();
    }}"""
    (tmp_path / "builds").touch()
    manifest = '[package]\nname = "a"\nedition = "2021"\n[features]\ndefault = ["full"]\nfull = []'
    repo.commit({"Cargo.toml": manifest, "build.rs": script, "src/lib.rs": RUST})
    results = attempt("src/lib.rs", *(("src/lib.rs tests::edge", "= 3", it) for it in ("= 4", "= 2")))
    assert [it.fate for it in results] == [Fate.FAILED] * 2
    assert (tmp_path / "builds").read_text() == "xxx"


def test_a_rust_file_is_found_in_its_own_binary(repo):
    repo.write(
        {
            "src/lib.rs": 'mod a { mod b; }\n#[path = "odd.rs"]\n#[cfg(test)]\nmod even;\ndeclare!(made);',
            "src/main.rs": "mod cli;",
            **dict.fromkeys(
                ("src/a/b.rs", "src/odd.rs", "src/cli.rs", "src/made.rs", "tests/it/more.rs"), ""
            ),
            "tests/it/main.rs": "mod more;",
        }
    )
    roots = {"lib": "src/lib.rs", "bin": "src/main.rs", "test": "tests/it/main.rs"}
    targets = [{"kind": [kind], "src_path": repo.root / path} for kind, path in roots.items()]
    for path, expected in {
        "src/a/b.rs": "lib a b",
        "src/odd.rs": "lib even",
        "src/made.rs": "lib made",
        "src/main.rs": "bin",
        "src/cli.rs": "bin cli",
        "tests/it/more.rs": "test more",
    }.items():
        target, modules = drive_cargo.home_of(repo.root / path, targets)
        assert [*target["kind"], *modules] == expected.split()


@requires("go")
def test_go(repo, attempt):
    repo.commit(
        {"go.mod": "module example.com/a\n\ngo 1.21\n", "limit/a.go": GO, "limit/a_test.go": GO_TESTS}
    )
    config = {"steps": {"short": {"run": "go test ./..."}, "full": {"run": "go test -tags full ./..."}}}
    edge = "limit/a_test.go TestEdge"
    rows = {
        (edge, "3", "4"): Fate.FAILED,
        (edge, "3", '"3"'): Fate.NOT_BUILT,
        (edge, "return n <= Limit", "panic(n)"): Fate.FAILED,
        (edge, "const", "func init() { panic(1) }\nconst"): Fate.NOT_BUILT,
    }
    assert [it.fate for it in attempt("limit/a.go", *rows, config=config)] == list(rows.values())
    rows = ("limit/a_test.go TestEdgeLoosely", "3", "4"), ("limit/a_test.go TestSkipped", "3", "4")
    config = {"tests": {"list": {"go": "go test -tags=full"}}}
    loose, skipped = attempt("limit/a.go", *rows, config=config, jobs=2, with_neighbours=True)
    assert loose == (Fate.PASSED, "", 0, 1)
    assert skipped[:2] == (Fate.UNSOUND, "it does not pass even on the unchanged code: it is skipped")
