import pytest

TEST = "#[test]\nfn a() {}\n"
GO_TEST = "package a\nfunc TestA(t *testing.T) {}\n"


def crate(folder, more=""):
    return {f"{folder}/Cargo.toml": f'[package]\nname = "a"\n{more}', f"{folder}/src/lib.rs": TEST}


def test_a_workspace_runs_once_and_an_excluded_crate_by_itself(found):
    root = {"Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nexclude = ["crates/own"]', "Cargo.lock": ""}
    member = crate("crates/a", '[dependencies]\nb = { path = "../../b" }')
    result = found(root | member | crate("b") | crate("crates/own") | crate("stray"))
    assert {name: run for name, run in result.runs.items() if "test" in name} == {
        "cargo-test": "cargo test --workspace --locked",
        "cargo-test:a": "cargo test",
    }
    assert result.reasons.startswith("stray/Cargo.toml: no test command, since Cargo.toml neither lists")


def test_rust_linters_are_as_strict_as_the_project(found):
    assert list(found(crate(".")).steps) == ["cargo-build", "cargo-test"]
    result = found({".github/workflows/ci.yml": "# cargo fmt\nrun: cargo clippy -- -Dwarnings\n"})
    assert result.runs["cargo-clippy"] == "cargo clippy -- -D warnings"
    assert not result.hooks
    assert found({"rustfmt.toml": ""}).hooks == ["cargo-fmt"]


def test_a_crate_without_tests_is_no_pass(found):
    assert found(crate(".") | {"./src/lib.rs": ""}).status == "unavailable"


def test_every_go_module_that_go_sees(found):
    folders = (".", "examples/a", "testdata/a", "vendor/a", "_a", "a/.b")
    result = found(
        {
            f"{it}/{name}": text
            for it in folders
            for name, text in (("go.mod", "module a"), ("a_test.go", GO_TEST))
        }
    )
    assert list(result.steps) == ["go-test", "go-test:examples.a"]
    result = found({"go.work": "use (\n\t. // ./examples/a\n)\n", ".gitlab-ci.yml": "script: go vet"})
    assert [name for name, it in result.steps.items() if "GOWORK=off" in it["run"]] == [
        "go-vet:examples.a",
        "go-test:examples.a",
    ]


def test_a_module_of_tools_has_nothing_to_build(found):
    assert not found({"go.mod": "module a", "tools.go": "//go:build tools\npackage a"}).steps


def test_go_without_a_module_is_unavailable(found):
    assert found({"a_test.go": GO_TEST}).status == "unavailable"


def test_a_solution_covers_its_projects(found):
    files = {
        "src/A.sln": 'Project("{1}") = "T", "..\\test\\T.csproj", "{2}"\r\n',
        "test/T.csproj": '<PackageReference Include="xunit" />'.encode("utf-16"),
        "tool/B.csproj": '<!-- <PackageReference Include="xunit" /> -->',
    }
    assert found(files).runs == {
        "dotnet-build:src": "dotnet build A.sln",
        "dotnet-build:tool": "dotnet build B.csproj",
        "dotnet-test:src": "dotnet test A.sln --no-build",
    }
    assert (
        "none of src/A.sln, src/B.slnx"
        in found({"src/B.slnx": '<Project Path="../tool/B.csproj" />'}).reasons
    )


@pytest.mark.parametrize(("prefix", "status"), [("", "declared-unverified"), ("// ", "unavailable")])
def test_zig_needs_a_test_step(found, prefix, status):
    assert found({"build.zig": f'{prefix}const t = b.step("test", "Run");'}).status == status


def test_firmware_is_built_and_not_tested(found):
    config = {".cargo/config.toml": '[build]\ntarget = "thumbv7em-none-eabihf"'}
    assert list(found(crate(".") | config).steps) == ["cargo-build"]


@pytest.mark.parametrize(
    ("lib", "ci", "options"),
    [
        ("", "", " --features serde,fast"),
        ('#![cfg_attr(feature = "dangle", feature(dropck_eyepatch))]\n', "", " --features serde"),
        ("#![cfg_attr(docsrs, feature(doc_cfg))]\n", "cargo test --all-features", " --all-features"),
        (
            '#![cfg_attr(feature = "dangle", feature(x))]\n',
            "cargo test --all-features",
            " --features serde,other",
        ),
    ],
)
def test_cargo_tests_the_stable_features_that_the_project_builds_together(found, lib, ci, options):
    features = '[features]\nserde = []\nother = []\ndangle = []\nfast = ["dangle"]\n'
    manifest = f'[package]\nname = "a"\nmetadata.docs.rs.features = ["serde", "fast"]\n{features}'
    result = found({"Cargo.toml": manifest, "src/lib.rs": lib + "#[test]\nfn a() {}\n", ".gitlab-ci.yml": ci})
    assert result.runs["cargo-test"] == f"cargo test{options}"
