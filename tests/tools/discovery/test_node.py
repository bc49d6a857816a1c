import json

import pytest

PLACEHOLDER = 'echo "Error: no test specified" && exit 1'


def package(folder=".", scripts=None, **more):
    return {f"{folder}/package.json": json.dumps({"scripts": scripts or {"test": "jest"}, **more})}


@pytest.mark.parametrize(
    ("files", "declared", "install"),
    [
        ({}, None, "npm install --no-package-lock"),
        ({"package-lock.json": ""}, None, "npm ci"),
        ({"pnpm-lock.yaml": ""}, None, "pnpm install --frozen-lockfile"),
        ({"yarn.lock": "# yarn lockfile v1"}, None, "yarn install --frozen-lockfile"),
        ({"yarn.lock": "\n__metadata:\n"}, None, "yarn install --immutable"),
        ({"yarn.lock": "", "package-lock.json": ""}, "yarn@4.1.0+sha224.ab", "yarn install --immutable"),
    ],
)
def test_the_manager(found, files, declared, install):
    result = found(files | package(devDependencies={"jest": "*"}, packageManager=declared))
    assert list(result.runs.values()) == [install, f"{install.split()[0]} run test"]


@pytest.mark.parametrize(
    ("files", "why"),
    [
        (package() | {"yarn.lock": "", "package-lock.json": ""}, "different managers"),
        (package() | {"bun.lock": ""}, "`bun`, is not supported"),
        (package(".", {"test": PLACEHOLDER}), "no `test` script"),
        (package(".", {"test": "jest --watch"}), "never ends"),
        (package(".", {"test": "node run.js || true"}), "passes even if the tests fail"),
        (package(".", {"test": "jest", "pretest": "eslint --fix ."}), "rewrites files"),
    ],
)
def test_what_is_no_test_command(found, files, why):
    result = found(files)
    assert (result.status, result.steps) == ("unavailable", {})
    assert why in result.reasons


def test_a_workspace_runs_once(found):
    result = found(package(".", {"x": "y"}, workspaces=["libs/*"]) | package("libs/a") | package("libs/b"))
    assert list(result.steps) == ["npm-install", "npm-test:libs.a", "npm-test:libs.b"]
    assert list(found({}, 1).runs.values())[1:] == ["npm run --workspaces --if-present test"]
    result = found(package("libs/b", {"test": PLACEHOLDER}))
    assert list(result.steps) == ["npm-install", "npm-test:libs.a"]
    assert list(found(package(workspaces=["libs/*"])).steps) == ["npm-install", "npm-test"]


def test_lint_is_not_run_twice(found):
    assert list(found(package(".", {"test": "npm run lint && jest", "lint": "eslint ."})).steps) == [
        "npm-test"
    ]


@pytest.mark.parametrize(
    ("script", "runner"),
    [
        ("node --test", "node"),
        ("npm run unit", "node"),
        ("node --test || node retry.js", None),
        ("jest", None),
    ],
)
def test_tests_are_recorded_only_where_the_runner_is_reached(found, script, runner):
    assert (
        found(package(".", {"test": script, "unit": "node --test"})).steps["npm-test"].get("tests") == runner
    )


def test_vitest_is_kept_from_watching(found):
    assert found(package(".", {"test": "vitest"})).steps["npm-test"]["run"] == "CI=true npm run test"


@pytest.mark.parametrize("script", ["npm test --prefix web", "cd web && npm run test"])
def test_a_package_that_the_root_tests_runs_once(found, script):
    result = found(package(".", {"test": script}) | package("web", dependencies={"a": "*"}))
    assert list(result.steps) == ["npm-install:web", "npm-test"]
    assert result.steps["npm-test"]["needs"] == ["npm-install:web"]


def test_a_member_needs_the_builds_of_all_that_it_uses(found):
    both = {"build": "tsc", "test": "jest"}
    result = found(
        package(".", {"x": "y"}, workspaces=["libs/*"])
        | {"package-lock.json": ""}
        | package("libs/a", both, name="@acme/app", dependencies={"plain": "*"})
        | package("libs/b", name="plain", devDependencies={"@acme/core": "*"})
        | package("libs/c", both, name="@acme/core")
    )
    assert {name: table.get("needs") for name, table in result.steps.items()} == {
        "npm-install": None,
        "npm-build:core": ["npm-install"],
        "npm-build:app": ["npm-build:core"],
        "npm-test:core": ["npm-build:core"],
        "npm-test:plain": ["npm-build:core"],
        "npm-test:app": ["npm-build:core", "npm-build:app"],
    }
    assert result.steps["npm-install"]["paths"] == ["/package.json", "/package-lock.json"]
    assert result.steps["npm-test:app"]["paths"] == ["/libs/a/"]


def test_members_that_use_each_other_still_have_an_order(found):
    one, two = (package(a, {"build": "tsc"}, name=a, dependencies={b: "*"}) for a, b in ("ab", "ba"))
    result = found(package(".", {"x": "y"}, workspaces=["*"]) | one | two)
    assert result.steps["npm-build:b"]["needs"] == ["npm-build:a"]


@pytest.mark.parametrize(
    ("script", "runs_them"),
    [
        ("npm test -ws", True),
        ("turbo run test", True),
        ("jest", True),
        ("pnpm -r --filter a test", False),
        ("node x.js", False),
    ],
)
def test_a_member_keeps_its_tests_unless_the_root_is_seen_to_run_them(found, script, runs_them):
    result = found(package(".", {"test": script}, workspaces=["a"]) | package("a"))
    assert ("npm-test:a" not in result.steps) == runs_them


def test_a_member_reads_what_its_files_name_outside_it(found):
    files = {
        "libs/a/src/a.js": "require('../../../shared/util'); read('../../schemas')",
        "libs/a/README.md": "../../x.md",
    }
    outside = dict.fromkeys(["setup.js", "shared/util.js", "schemas/a.json", "x.md"], "")
    result = found(package("libs/a", {"test": "mocha --require ../../setup.js"}) | files | outside)
    assert result.steps["npm-test:libs.a"]["paths"] == [
        "/libs/a/",
        "/schemas/",
        "/setup.js",
        "/shared/util.js",
    ]
