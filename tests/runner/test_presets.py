import pytest

from tests.processes import configure, finished, status, verdicts
from tests.support import requires

PROJECTS = {
    "go": {
        "go.mod": "module demo\ngo 1.21\n",
        "a_test.go": 'package demo\nimport "testing"\nfunc TestA(t *testing.T) {}\n',
    },
    "cargo": {
        "Cargo.toml": '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n',
        "Cargo.lock": 'version = 4\n\n[[package]]\nname = "demo"\nversion = "0.1.0"\n',
        "src/lib.rs": "#[test]\nfn one() {}\n",
    },
    "node": {
        "package.json": '{"scripts": {"test": "node --test", "lint": "node --check a.test.js"}}',
        "package-lock.json": '{"lockfileVersion": 3, "packages": {"": {}}}',
        "a.test.js": "require('node:test')('one', () => {})\n",
    },
}


@pytest.mark.parametrize("preset", [pytest.param(it, marks=requires(it)) for it in PROJECTS])
def test_a_preset_fetches_tests_and_lints_with_the_real_tool(repo, preset):
    files = {f"app/{name}": text for name, text in PROJECTS[preset].items()} | {
        ".gitignore": "target/\nnode_modules/\n"
    }
    # An audit would ask the network, so the config's own step takes its place.
    # To build Go's library for the race detector would take half a minute.
    replaced = ["audit", "test", "security"] if preset == "go" else ["audit"]
    own = "".join(f'[steps."app:{it}"]\nrun = "true"\n' for it in replaced)
    env = {"npm_config_offline": "true", "npm_config_audit": "false", "npm_config_update_notifier": "false"}
    configure(repo, own, files, app={"preset": preset, "cwd": "app", "env": env})
    assert repo.gates("run", "app").returncode == 0
    assert verdicts(repo) == {f"app:{it}": "passed" for it in ("fetch", "test", "lint", *replaced)}
    assert status(repo)["objection"] is None


def test_the_go_preset_looks_for_races_and_for_insecure_code(repo):
    configure(repo, go={"preset": "go"})
    shown = repo.gates("run", "--dry-run").stdout
    assert "): go test -race ./...\n" in shown
    assert "): gosec ./...\n" in shown


def test_a_stale_lock_file_fails_the_fetch(repo):
    configure(repo, files=PROJECTS["cargo"] | {"Cargo.lock": "version = 4\n"}, rs={"preset": "cargo"})
    assert finished(repo.root, "run", "rs:test")[0] == 1
    assert verdicts(repo) == {"rs:fetch": "failed", "rs:test": "not_run"}


def test_the_python_preset_holds_uv_to_its_lock(repo):
    configure(repo, py={"preset": "python"})
    lines = repo.gates("run", "--dry-run").stdout.splitlines()[:4]
    assert [it.rpartition(": ")[2] for it in lines] == [
        "uv sync --locked",
        "gates vulns pip-audit",
        "uv run --locked pytest",
        "uv run --locked ruff check",
    ]


def test_a_preset_takes_no_command(repo):
    configure(repo, py={"preset": "python", "run": "true"})
    assert "a preset takes no `run`" in repo.refusal("run")


def test_a_replaced_step_keeps_the_presets_folder_and_its_fetch(repo):
    configure(repo, '[steps."app:lint"]\nrun = "mine"\n', app={"preset": "node", "cwd": "app"})
    assert "app:lint (in app; after app:fetch): mine" in repo.gates("run", "--dry-run").stdout


def test_the_python_size_preset_heeds_no_config_of_ruff_and_leaves_no_file(repo):
    long = "def old():  # noqa\n" + "    print()\n" * 55
    files = {"ruff.toml": 'exclude = ["*"]\nlint.pylint.max-statements = 999\n', ".ignore": "*.py\n"}
    files |= {"app/-é [1].py": long, "app/vendor/a.py": long, "other.py": long}
    size = {"preset": "python-size", "cwd": "app", "paths": ["*.py", "!app/vendor/*"]}
    configure(repo, files=files, size=size, none={"preset": "python-size", "paths": ["ruff.toml"]})
    assert "holds 1 finding" in repo.gates("baseline").stdout
    repo.commit()
    assert repo.gates("run").returncode == 0
    assert verdicts(repo) == {"size:ruff": "passed", "none:ruff": "not_applicable"}
    assert repo.git("status", "--porcelain", "--ignored") == ""
    repo.write({"app/untracked.py": long, "app/latin.py": f"# é\n{long}".encode("latin-1")})
    assert "2 errors: app/latin.py:1 E902, app/untracked.py:1 PLR0915" in repo.gates("run").stdout


@requires("cargo-clippy")
def test_the_cargo_size_preset_heeds_no_config_of_clippy(repo):
    def library(arguments, body=""):
        listed = ", ".join(f"_a{n}: u8" for n in range(arguments))
        source = f"#![deny(warnings)]\n#![allow(clippy::all)]\nfn unused({listed}) {{{body}}}\n"
        return {"crates/a/src/lib.rs": source}

    files = {
        "Cargo.toml": '[workspace]\nmembers = ["crates/a"]\nresolver = "2"\n',
        "crates/a/Cargo.toml": PROJECTS["cargo"]["Cargo.toml"],
        "clippy.toml": "too-many-arguments-threshold = 99\n",
        ".gitignore": "target/\nCargo.lock\n",
    }
    configure(repo, files=files | library(9), size={"preset": "cargo-size", "cwd": "crates/a"})
    assert "holds 1 finding" in repo.gates("baseline").stdout
    repo.commit(library(8))
    assert repo.gates("run").returncode == 0
    repo.write(library(10))
    assert "too many arguments (10/7); it has grown from 9" in repo.gates("run").stderr
    repo.write(library(8, "missing()"))
    assert "crates/a/src/lib.rs:3: cannot find function `missing`" in repo.refusal("baseline")
    repo.write(library(10) | {".cargo/config.toml": 'build.rustflags = ["--cap-lints", "allow"]\n'})
    assert "clippy checked nothing" in repo.refusal("baseline")


@requires("rumdl")
def test_the_docs_preset_heeds_no_config_of_rumdl(repo):
    page = "# Title\n\nSee [the old page](gone.md), and [a part](b.md#part).\n"
    files = {".rumdl.toml": '[global]\ndisable = ["MD011", "MD051"]\n', ".markdownlintignore": "*.md\n"}
    files |= {"site/conf.py": "extensions = ['myst_parser']\n", "site/a.md": "[A label](label)\n"}
    configure(repo, files=files | {"é b.md": page, "b.md": "# Part\n"}, docs={"preset": "docs"})
    assert "holds 1 finding" in repo.gates("baseline").stdout
    repo.commit({"é b.md": page.replace("and", "or"), "b.md": "# Piece\n\n(Reversed)[b.md], and b.md:99.\n"})
    done = repo.gates("run", "--keep-going")
    assert "unchecked: 1 page whose links only Sphinx can check" in done.stderr
    reason = done.stdout.splitlines()[-1]
    assert "docs:markdown (1 error: b.md:3 MD011)" in reason
    assert "docs:links (1 error: é b.md:3 MD051), docs:cite (" in reason


WORKS_ON_GITHUB = """\
#123 was fixed. Use <!-- with care.

2 * 3 * 4, a[i][j], f(x)[0], [^a-z] and [a badge](#).

[Issues](../../issues), [top](#top), [line](a.md?plain=1#L3), [FAQ](/a.md#faq), [use](#in-use), [why](#user-content-why).

| a | b |
| - | - |
| 1 |

<h3 name="faq">Questions</h3>
<h2 align="center">In <b>use</b></h2>

## Why
"""


@requires("rumdl")
def test_the_docs_preset_passes_what_works_on_github_and_follows_a_link_out_of_its_paths(repo):
    files = {"a.md": WORKS_ON_GITHUB, "x/y/b.md": "[Code](../../vendor/l.c)\n", "vendor/l.c": ""}
    configure(repo, files=files, docs={"preset": "docs", "paths": ["*", "!vendor/**"]})
    base = repo.commit()
    assert repo.gates("run").returncode == 0
    repo.commit({"vendor/l.c": None})
    repo.gates("run", "--keep-going", "--since", base, "--reuse")
    assert verdicts(repo) == {"docs:markdown": "not_run", "docs:links": "failed", "docs:cite": "passed"}
    repo.write({"conf.py": "extensions = ['myst_parser']\n"})
    assert "only Sphinx can check the links of 2 pages" in repo.gates("run", "docs:links").stdout


@requires("rumdl")
@pytest.mark.parametrize(
    ("config", "text", "folder"),
    [
        ("mkdocs.yml", "site_name: a\n", "docs"),
        ("support/mkdocs.yaml", "\ufeffdocs_dir: '../the pages'  # beside it\r\n", "the pages"),
        ("site/.vitepress/config.mts", "", "site/guide"),
        (".vitepress/config.ts", "export default {\n  srcDir: 'pages',\n}", "pages"),
        ("web/docusaurus.config.js", "", "web/docs"),
    ],
)
def test_the_docs_preset_counts_the_links_that_a_site_generator_may_make(repo, config, text, folder):
    page = "# `a.b`\n\n[By its own rules](#a-b), and [generated](api.md#pkg.Client).\n"
    api = "# API\n\n::: pkg.Client\n"
    files = {config: text, f"{folder}/a.md": page, f"{folder}/api.md": api}
    configure(repo, files=files, docs={"preset": "docs"})
    done = repo.gates("run", "docs:links")
    assert done.returncode == 0
    assert "2 links to a page or anchor that your site generator may make" in done.stderr

    repo.write(
        {"README.md": page, "api.md": api, f"{folder}/b.md": "[No heading](#gone), [no page](gone.md)\n"}
    )
    assert "4 errors" in repo.gates("run", "docs:links").stdout
    repo.write({config: f"{text}\n# i18n\n"})
    assert "3 errors" in repo.gates("run", "docs:links").stdout
