import json
import random

import pytest
import tomlkit

NODE = '{"scripts": {"test": "jest"}}'
FILES = [
    "pyproject.toml",
    "Cargo.toml",
    "package.json",
    "pytest.ini",
    "setup.cfg",
    "build.zig",
    "go.mod",
    "A.sln",
]
KEYS = (
    "tool uv workspace members project package scripts test workspaces dependency-groups dev dependencies "
    "pytest ini_options poetry group pdm ruff mypy packageManager optional-dependencies include-group target"
)


def test_documents_alone_are_not_applicable(found):
    assert found({"README.md": "", "docs/Makefile": "html:\n\tsphinx-build\n"}).status == "not-applicable"


def test_an_unsupported_build_system_is_unavailable(found):
    assert found({"backend/meson.build": ""}).status == "unavailable"


def test_a_helper_package_without_tests_is_only_a_reason(found):
    result = found({"package.json": NODE, "site/package.json": "{}"})
    assert result.status == "declared-unverified"
    assert "site/package.json: no test command" in result.reasons


def test_fixtures_are_counted_and_not_run(found):
    folders = ["tests/a", "examples/a", "a/__fixtures__", "vendor/a", "{{name}}", "app-template", ".github/a"]
    result = found({f"{it}/package.json": NODE for it in folders})
    assert not result.steps
    assert "passed over 7 manifests" in result.reasons


def test_names_are_unique_and_stable(found):
    first = found({"a/b/package.json": NODE}).steps
    result = found({f"{it}/package.json": NODE for it in ("a.b", "a b", "é", "è", "x" * 90, "x" * 91)})
    assert len(result.steps) == 7
    assert result.steps["npm-test:a.b"] == first["npm-test:a.b"]


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("text", [b"\xff\x00", b"{ = [", b"[" * 5000], ids=["binary", "syntax", "deep"])
def test_broken_metadata_is_a_reason(found, file, text):
    result = found({file: text})
    assert result.status == "unavailable"
    assert result.reasons.startswith(file)


def test_a_bom_and_crlf_change_nothing(found):
    files = {
        "package.json": NODE,
        "pytest.ini": "[pytest]\ntestpaths = t\n",
        "go.mod": "module a\n",
        "a.go": "",
    }
    clean = found(files).discovery
    assert (
        found({name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}).discovery
        == clean
    )


@pytest.mark.parametrize("seed", range(20))
def test_metadata_of_any_shape_gives_a_valid_plan(found, seed):
    chance = random.Random(seed)

    def value(depth):
        if depth == 4 or (depth and chance.random() < 0.5):
            return chance.choice(
                [1, True, "", "pytest", "*", [], ["*", 1, "/", "..", ""], [{"include-group": []}]]
            )
        return {key: value(depth + 1) for key in chance.sample(KEYS.split(), 16 >> depth)}

    files = {chance.choice(["uv.lock", "poetry.lock", "pdm.lock", "yarn.lock"]): ""}
    for folder in (".", "a"):
        files |= {f"{folder}/{name}": tomlkit.dumps(value(0)) for name in ("pyproject.toml", "Cargo.toml")}
        files |= {f"{folder}/package.json": json.dumps(value(0)), f"{folder}/test_a.py": "def test_a(): pass"}
    assert found(files).status != "not-applicable"


def test_a_member_goes_by_its_packages_name_unless_another_has_that_too(found):
    def named(name):
        return json.dumps({"name": name, "scripts": {"test": "jest"}})

    packages = {
        "libs/one": "core",
        "libs/two": "twin",
        "apps/two": "twin",
        f"{'deep/' * 9}leaf": None,
        "web": "site",
    }
    result = found({f"{folder}/package.json": named(name) for folder, name in packages.items()})
    assert set(result.steps) == {
        f"npm-test:{name}" for name in ("core", "libs.two", "apps.two", "leaf", "web")
    }
