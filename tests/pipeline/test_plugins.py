"""The plugin of docs/guide.md, installed as a user would, and broken in the ways that plugins break."""

import json
import runpy
import subprocess
import sys
import zipfile

import pytest

from gates.pipeline import conformance
from tests.docs.manual import examples

(SOURCE,) = examples("guide.md", 'python title="../gates-todos/gates_todos.py"')
TODO = "x = 1  # TODO: tidy\n"


def install(folder, source=SOURCE, package="gates_todos"):
    """Has pip install a wheel into a folder of its own."""
    info = f"{package}-1.0.dist-info"
    files = {
        f"{package}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[gates.checks]\ntodos = {package}:GATE\n",
        f"{info}/RECORD": "",
    }
    wheel = folder / f"{package}-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--target", folder / "site", wheel], check=True, capture_output=True)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    install(folder)
    return folder / "site"


@pytest.fixture
def plugin(installed, monkeypatch):
    """The module of the installed plugin, which a test may rewrite."""
    monkeypatch.setenv("PYTHONPATH", str(installed))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    module = installed / "gates_todos.py"
    module.write_text(SOURCE)
    return module


def gates_of_check(repo):
    return [it["gate"] for it in json.loads(repo.gates("check", "--format", "json").stdout)["outcomes"]]


def test_it_runs_only_where_the_config_has_its_table(repo, plugin):
    repo.commit({"a.py": TODO})
    assert gates_of_check(repo) == ["cite"]
    assert "add [todos] to gates.toml" in repo.refusal("todos")
    repo.commit({"gates.toml": "[todos]\n[steps.own]\ngate = 'todos'\n"})
    assert gates_of_check(repo) == ["cite", "todos"]
    assert [(it["rule"], it["line"]) for it in repo.json("todos")["findings"]] == [("todos/no-owner", 1)]
    assert repo.gates("run").returncode == 1


def test_a_severity_written_as_text_counts(repo, plugin):
    plugin.write_text(SOURCE.replace("Severity.ERROR", '"error"'))
    repo.commit({"a.py": TODO, "gates.toml": "[todos]\n"})
    assert repo.gates("todos").returncode == 1


def test_its_settings_are_typed_and_checked(repo, plugin):
    repo.commit({"a.py": TODO, "gates.toml": "[todos]\nwords = ['FIXME']\n"})
    assert repo.json("todos")["verdict"] == "passed"
    repo.write({"gates.toml": "[todos]\nwords = 'FIXME'\n"})
    assert "gates.toml:2: `words` in [todos] must be a list of strings" in repo.refusal("check")
    repo.write({"gates.toml": "[todos]\n[severity]\n'todos/no-ower' = 'off'\n"})
    assert "did you mean `todos/no-owner`?" in repo.refusal("todos")


def test_its_help_schema_and_rules_are_generated(repo, plugin):
    assert "todos" in repo.gates("--help").stdout.partition("Plugins:")[2]
    assert "--staged" in repo.gates("todos", "--help").stdout
    assert "words" in json.loads(repo.gates("schema", "config").stdout)["properties"]["todos"]["properties"]
    assert "todos/unused-pattern" in repo.gates("explain", "todos").stdout


def test_it_obeys_the_laws(repo, plugin):
    done = repo.gates("selftest", "--laws", "todos")
    assert (done.returncode, done.stderr) == (0, "")
    assert "not applicable: A second fix changes nothing" in done.stdout
    assert done.stdout.endswith("selftest: 9 ok, 3 not applicable; nothing failed\n")


def test_selftest_names_the_law_that_a_plugin_breaks(repo, plugin):
    plugin.write_text(SOURCE.replace("    for path in", "    context.examined()\n    for path in"))
    done = repo.gates("selftest", "--laws", "todos")
    assert done.returncode == 2
    assert (
        "its verdict is not `passed`, though it may exit with 0.): it passed an empty repository"
        in done.stderr
    )


SWALLOWS_ERRORS = """
def quietly(context, path):
    try:
        return context.text(path)
    except Exception:
        return ""
"""


@pytest.mark.parametrize(
    ("law", "old", "new", "complaint"),
    [
        ("_missing_content_is_counted", "context.text(path)", "quietly(context, path)", "counted nothing"),
        (
            "_staged_is_the_commit",
            "in context.sources():",
            "in context.sources()[: not context.selection.staged]:",
            "staged",
        ),
        (
            "_line_endings_do_not_matter",
            "context.text(path)",
            r"context.read(path).decode().split('\ufeff')[0]",
            "on such files",
        ),
        (
            "_old_findings_are_counted",
            "subject=line.strip()",
            "subject=context.scope.view",
            "since the faulty commit",
        ),
    ],
)
def test_a_law_can_be_broken(tmp_path, plugin, law, old, new, complaint):
    assert old in SOURCE
    gate = runpy.run_path(plugin)["GATE"]
    plugin.write_text(SOURCE.replace(old, new) + SWALLOWS_ERRORS)
    with pytest.raises(conformance.BrokenLawError, match=complaint):
        getattr(conformance, law)(conformance.Sample(gate, gate.examples[0], tmp_path / "sample"))


@pytest.mark.parametrize(
    "source",
    [
        "import nowhere\n",
        "raise SystemExit(0)\n",
        "GATE = 1\n",
        SOURCE.replace('name="todos"', 'name="other"'),
        SOURCE.replace("context.examined()", "1 / 0"),
        SOURCE.replace("words: Sequence[str]", "words: complex"),
        SOURCE.replace("rules=[NO_OWNER]", "rules=[]"),
    ],
    ids=["import", "exit", "no-gate", "name", "crash", "settings", "undeclared-rule"],
)
def test_a_broken_plugin_is_named_and_harms_no_other_command(repo, plugin, source):
    plugin.write_text(source)
    repo.commit({"a.py": TODO, "gates.toml": "[todos]\nwords = ['TODO']\n[steps.a]\nrun = 'true'\n"})
    for command in ("todos", "check"):
        assert "the plugin `todos`, from gates_todos, is broken" in repo.refusal(command)
    assert [repo.gates(command).returncode for command in ("cite", "run", "--help")] == [0, 0, 0]


def test_a_table_of_a_plugin_that_is_not_installed_is_refused(repo):
    repo.commit({"gates.toml": "[todos]\n"})
    assert "unknown key `todos`" in repo.refusal("check")
