"""`paths` follow the packages that they depend on, under `--since` and under `--reuse` alike."""

import json

import pytest

from gates.pipeline.registry import open_workspace
from gates.runner.inputs import Inputs
from gates.runner.plan import plan
from gates.workspace.checkout import Checkout
from gates.workspace.steps import Steps
from tests.processes import configure


def project(name, *dependencies, more=""):
    return f'[project]\nname = "{name}"\ndependencies = {json.dumps(dependencies)}\n{more}'


def crate(name, more=""):
    return f'[package]\nname = "{name}"\n{more}'


def package(name, **fields):
    return json.dumps({"name": name, **fields})


# In each, `app` needs `mid`, which needs `core`. `fake` is for the tests of `app`, and `other` for those of `mid` or none.
WORKSPACES = {
    "uv": {
        "pyproject.toml": project(
            "root", "app", "other", more='[tool.uv.sources]\nfake = { path = "fake" }\n'
        ),
        "uv.lock": "",
        "app/pyproject.toml": project("app", "My.Mid[fast]>=1", more='[dependency-groups]\ndev = ["fake"]\n'),
        "mid/pyproject.toml": project(
            "my-mid", "core; os_name == 'nt'", more='[dependency-groups]\ndev = ["other"]\n'
        ),
        "core/pyproject.toml": "\ufeff" + project("core").replace("\n", "\r\n"),
        "other/pyproject.toml": project("other", "app"),
        "app/code.py": "",
    },
    "cargo": {
        "Cargo.toml": '[workspace]\nmembers = ["*"]\n[workspace.dependencies]\nbase = { path = "core", package = "core" }\n',
        "Cargo.lock": "",
        "app/Cargo.toml": crate(
            "app", '[dependencies]\nmid.path = "../mid"\n[dev-dependencies]\nfake.path = "../fake"\n'
        ),
        "mid/Cargo.toml": crate(
            "mid",
            '[target.x.dependencies]\nbase.workspace = true\n[dev-dependencies]\nother.path = "../other"\n',
        ),
        **{f"{name}/Cargo.toml": crate(name) for name in ("core", "fake", "other")},
        "app/code.rs": "",
    },
    "npm": {
        "package.json": package("root", workspaces=["*"]),
        "package-lock.json": "",
        "app/package.json": package(
            "app", dependencies={"@x/mid": "*"}, devDependencies={"double": "file:../fake"}
        ),
        "mid/package.json": package("@x/mid", peerDependencies={"core": "^1"}),
        **{f"{name}/package.json": package(name) for name in ("core", "other")},
        "app/code.ts": "",
    },
    "pnpm": {
        "pnpm-workspace.yaml": "packages: ['*']\n",
        "pnpm-lock.yaml": "",
        "app/package.json": package(
            "app", dependencies={"alias": "workspace:@x/mid@*", "fake": "workspace:../fake"}
        ),
        "mid/package.json": package("@x/mid", dependencies={"core": "workspace:^"}),
        **{f"{name}/package.json": package(name) for name in ("core", "other")},
        "app/code.js": "",
    },
}
DATA = {f"{folder}data": "" for folder in ("", "app/", "mid/", "core/", "fake/", "other/")}


def is_affected(repo, change):
    """Whether the only step is stale after a change, which is then undone."""

    def look(earlier):
        with open_workspace(repo.root) as workspace:
            inputs = Inputs(workspace, Steps.of(workspace.config).by_name, Checkout.read(repo.root), earlier)
            return inputs.of, plan(workspace, (), since=repo.git("rev-parse", "HEAD")).tasks

    before, _ = look({})
    repo.write(change)
    after, tasks = look(before)
    repo.git("reset", "-q", "--hard")
    repo.git("clean", "-fdq")
    assert (before["one"].hash != after["one"].hash) == bool(tasks), change
    return bool(tasks)


def with_paths(repo, files, *paths, **table):
    configure(repo, files=files, one={**(table or {"run": "true"}), "paths": list(paths)})


@pytest.mark.parametrize("manager", WORKSPACES)
def test_a_step_depends_on_what_its_package_needs(repo, manager):
    files = WORKSPACES[manager]
    with_paths(repo, files | DATA, "app/")
    affecting = [path for path in DATA if is_affected(repo, {path: "more"})]
    assert affecting == ["app/data", "mid/data", "core/data", "fake/data"]
    assert all(is_affected(repo, {path: files[path] + "\n"}) for path in files if "/" not in path)
    (manifest,) = (path for path in files if path.startswith("core/"))
    assert is_affected(repo, {manifest: None, "core/data": None})
    assert is_affected(repo, {"core/new": ""})


def test_paths_that_hold_no_code_depend_on_no_package(repo):
    with_paths(repo, WORKSPACES["uv"] | DATA | {"docs/a.md": ""}, "docs/")
    assert not is_affected(repo, {"core/data": "more", "uv.lock": "more"})


def test_a_package_that_takes_the_name_of_a_dependency_is_one(repo):
    with_paths(repo, {"app/pyproject.toml": project("app", "requests")}, "app/")
    assert is_affected(repo, {"copy/pyproject.toml": project("requests")})
    assert not is_affected(repo, {"copy/pyproject.toml": project("other")})


def test_a_broken_manifest_may_need_anything(repo):
    with_paths(repo, WORKSPACES["cargo"] | DATA | {"mid/Cargo.toml": "[package"}, "app/")
    assert is_affected(repo, {"other/data": "more"})


def test_a_step_depends_on_its_makefile_and_on_what_its_links_lead_to(repo):
    repo.write({"app/data": ""})
    (repo.root / "app/shared").symlink_to("../core")
    with_paths(repo, DATA | {"Makefile": ""}, "app/", make="all")
    assert [is_affected(repo, {path: "more"}) for path in ("Makefile", "core/data", "mid/data")] == [
        True,
        True,
        False,
    ]


def test_tests_depend_on_the_code_of_their_own_package(repo):
    files = {
        "Cargo.toml": crate("app"),
        "src/lib.rs": "",
        "tests/a/main.rs": "",
        "tests/b.rs": "",
        "README": "",
    }
    with_paths(repo, files, "tests/a/")
    assert [is_affected(repo, {path: "more"}) for path in ("src/lib.rs", "tests/b.rs", "README")] == [
        True,
        False,
        False,
    ]


def test_go_follows_a_replace(repo):
    files = {
        "app/go.mod": "module app\nreplace (\n\tup.example/lib v1.0.0 => ../fork\n)\n",
        "fork/go.mod": "module mine\n",
    }
    with_paths(
        repo,
        files | {"app/a.go": 'package a\nimport "up.example/lib"\n', "fork/a.go": "package lib\n"},
        "app/",
    )
    assert is_affected(repo, {"fork/a.go": "package lib // more\n"})


def test_the_tests_at_the_root_of_a_uv_workspace_depend_on_its_members(repo):
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["core"]\n',
        "core/pyproject.toml": project("core"),
    }
    with_paths(repo, files | DATA | {"tests/unit/test_a.py": "", "tests/conftest.py": ""}, "tests/unit/")
    assert [is_affected(repo, {path: "more"}) for path in ("core/data", "tests/conftest.py", "data")] == [
        True,
        True,
        False,
    ]


SIBLINGS = {
    **{f"{name}/pyproject.toml": project(name) for name in ("app", "core", "mid", "other")},
    "core/src/acme/core/__init__.py": "",
    "core/src/single.py": "",
    "mid/mid/__init__.py": "from acme import core\ndef load_plugin():\n    import acme.other\n",
    "mid/tests/test_mid.py": "import acme.other\n",
    "other/src/acme/other.py": "",
    "other/src/logging.py": "",
    "other/src/helpers.py": "",
    "app/helpers.py": "",
}


@pytest.mark.parametrize(
    ("code", "needed"),
    [
        ("import os, acme.core as other", ["core"]),
        ("\ufefffrom acme.core import *\r\n", ["core"]),
        ("def f():\n    from acme import (\n        core,  # not other\n    )\n", ["core"]),
        ("from acme import core, \\\n    other\n", ["core", "other"]),
        ("pytest.importorskip('single')", ["core"]),
        ("from mid import name", ["core", "mid"]),
        ("import logging, helpers, acme\nfrom . import mid\nfrom .mid import name", []),
    ],
)
def test_python_may_import_a_package_that_the_manifest_does_not_name(repo, code, needed):
    with_paths(repo, SIBLINGS | DATA | {"app/tests/test_app.py": code}, "app/")
    assert [
        name for name in ("core", "mid", "other") if is_affected(repo, {f"{name}/data": "more"})
    ] == needed


def test_deleting_a_module_affects_the_package_that_imports_it(repo):
    with_paths(repo, SIBLINGS | {"app/app.py": "import single\n"}, "app/")
    assert is_affected(repo, {"core/src/single.py": None})


@pytest.mark.parametrize(
    ("code", "needed"),
    [
        ("import { a } from '@x/core/deep';", ["core"]),
        ('const a = require("../../core/src/a");', ["core"]),
        ("await import(`mid`)", ["core", "mid"]),
        ("import './other'; import a from '@y/other'; import b from '../../../other';", []),
        ("import config from '../../build.config.js';", []),
    ],
)
def test_node_may_import_a_package_that_the_manifest_does_not_name(repo, code, needed):
    files = {f"{name}/package.json": package(name) for name in ("app", "mid", "other")}
    files |= {"core/package.json": package("@x/core"), "mid/index.js": "export * from '@x/core'"}
    files["package.json"] = package("root", devDependencies={"other": "*"})
    with_paths(repo, files | DATA | {"app/src/app.ts": code}, "app/")
    assert [
        name for name in ("core", "mid", "other") if is_affected(repo, {f"{name}/data": "more"})
    ] == needed


def test_tests_depend_on_their_helpers_and_on_the_data_beside_the_code(repo):
    inputs = ["b/b/data.json", "b/tests/helpers.py", "pytest.ini"]
    others = ["b/README.md", "b/docs/index.rst", "b/tests/slow/test_b.py"]
    files = dict.fromkeys(
        [*inputs, *others, "b/b/__init__.py", "b/docs/conf.py", "b/tests/unit/test_a.py"], ""
    )
    with_paths(repo, files | {"b/pyproject.toml": project("b")}, "b/tests/unit/")
    assert [path for path in (*inputs, *others) if is_affected(repo, {path: "more"})] == inputs
