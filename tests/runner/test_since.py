import pytest

from gates.pipeline.registry import open_workspace
from gates.runner.plan import plan
from tests.processes import configure, status, verdicts
from tests.support import Repo

GO = {
    "go.mod": "module example.com/m\n",
    "api/api.go": 'package api\nimport (\n\t"fmt"\n\tstore "example.com/m/store"\n)\n',
    "api/api_test.go": 'package api\nimport "example.com/m/fake"\n',
    "store/store.go": 'package store\nimport "example.com/lib/codec"\n//go:embed sql\nvar schema string\n',
    "store/store_test.go": 'package store\nimport "example.com/m/other"\n',
    "store/sql/a.sql": "",
    "fake/fake.go": 'package fake\n// import "example.com/m/other"\n',
    "other/other.go": "package other\n",
    "lib/go.mod": "module example.com/lib\n",
    "lib/codec/codec.go": "package codec\n",
}


def scoped(*paths, **table):
    return {"run": "true", "paths": list(paths), **table}


def planned(repo, base):
    with open_workspace(repo.root) as workspace:
        return [task.step.name for task in plan(workspace, (), since=base).tasks]


def test_only_affected_steps_run_and_the_rest_is_recorded_as_not_run(repo):
    steps = {"build": scoped("build/"), "docs": scoped("*.md"), "app": scoped("src/", needs=["build"])}
    configure(repo, files={"build/a": "", "a.md": "", "src/a": ""}, **steps)
    assert (repo.gates("run", "--since", "HEAD").returncode, status(repo)["state"]) == (0, "not_applicable")
    repo.commit({"src/a": "more"})
    assert repo.gates("run", "--since", "HEAD~1").returncode == 0
    assert verdicts(repo) == {"build": "passed", "app": "passed", "docs": "not_run"}
    assert status(repo)["objection"] == "it ran only some of the steps"


def test_every_kind_of_change_counts(repo):
    configure(
        repo,
        files={"a/x": "", "b/x": "1", "c/x": "", "d/x": "", "e/x": ""},
        always="true",
        **{it: scoped(f"{it}/") for it in "abcde"},
    )
    base = repo.git("rev-parse", "HEAD")
    repo.git("mv", "b/x", "a/y")
    repo.write({"c/new": ""})
    (repo.root / "d/x").chmod(0o755)
    assert planned(repo, base) == ["always", *"abcd"]
    repo.write({"gates.toml": repo.read("gates.toml") + "\n"})
    assert planned(repo, base) == ["always", *"abcde"]


def test_paths_that_match_nothing_are_refused(repo):
    configure(repo, one=scoped("nowhere/"))
    assert "`paths` of one match no file" in repo.refusal("run", "--since", "HEAD")


@pytest.mark.parametrize(
    ("path", "is_affected"),
    [
        *(
            (it, True)
            for it in (
                "store/store.go",
                "fake/fake.go",
                "lib/codec/codec.go",
                "store/sql/a.sql",
                "lib/go.mod",
                "go.mod",
            )
        ),
        *((it, False) for it in ("other/other.go", "store/store_test.go", "fake/README.md")),
    ],
)
def test_go_steps_are_affected_through_their_imports(repo, path, is_affected):
    configure(repo, files=GO, api=scoped("api/"))
    repo.write({path: GO.get(path, "") + "// more\n"})
    assert planned(repo, repo.git("rev-parse", "HEAD")) == ["api"] * is_affected


def test_a_step_is_affected_through_what_it_needs_and_through_a_submodule(repo):
    inner = Repo.create(repo.root / "sub")
    inner.commit({"f": ""})
    steps = {
        "install": "true",
        "gen": scoped("in"),
        "use": scoped("t", needs=["gen"]),
        "idle": scoped("t", needs=["install"]),
    }
    configure(repo, files={"in": "", "t": ""}, **steps, inner=scoped("sub/f"))
    base = repo.git("rev-parse", "HEAD")
    repo.write({"in": "more"})
    assert planned(repo, base) == ["install", "gen", "use"]
    inner.write({"f": "more"})
    assert planned(repo, base)[-1] == "inner"


def test_a_new_test_that_is_an_input_of_no_step_is_judged(repo):
    files = {"a/test_a.py": "def test_a(): ...\n", ".gitignore": "__pycache__\n"}
    unit = {"run": "pytest a", "tests": "pytest", "paths": ["/a/"]}
    configure(repo, files=files, unit=unit, judge={"gate": "tests"})
    base = repo.commit()
    repo.commit({"c/tool.py": ""})
    assert repo.gates("run", "--since", base).returncode == 0
    assert verdicts(repo)["unit"] == "not_run"
    repo.commit({"c/test_c.py": "def test_c(): ...\n"})
    done = repo.gates("run", "--since", base)
    assert done.returncode == 1
    assert "c/test_c.py::test_c" in done.stdout
