"""The workflows pass actionlint, and the action's scripts run as a runner would run them."""

import os
import re
import subprocess
import sys
import sysconfig
import zipfile

import pytest
import yaml

from gates.cli import _OWN_COMMANDS
from tests.support import PROJECT, requires

WORKFLOWS = sorted(PROJECT.glob(".github/workflows/*.yml"))
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
_, INSTALL, RUN = ACTION["runs"]["steps"]


def actionlint(folder, *files):
    done = subprocess.run(["actionlint", "-oneline", *files], cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def workflow(*steps, **top):
    return yaml.safe_dump({"on": "push", "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": steps}}, **top})


@pytest.fixture
def perform(repo, tmp_path):
    """Runs a step. `context` has the values of expressions, beyond the inputs' defaults."""

    def perform(step, context, **variables):
        values = {
            **{f"inputs.{name}": it["default"] for name, it in ACTION["inputs"].items()},
            "steps.python.outputs.python-path": sys.executable,
            "steps.install.outputs.program": "gates",
            "steps.install.outputs.libraries": "",
            **context,
        }

        def expand(text):
            return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: values[found[1]], text)

        (script := tmp_path / "step.sh").write_text(expand(step["run"]))
        env = {
            **os.environ,
            **{name: expand(value) for name, value in step["env"].items()},
            **{f"GITHUB_{name}": str(tmp_path / name) for name in ("OUTPUT", "STEP_SUMMARY", "ACTION_PATH")},
            "RUNNER_TEMP": str(tmp_path / "runner temp"),
            "RUNNER_OS": "Linux",
            "PIP_NO_INDEX": "1",
            **variables,
        }
        folder = repo.root / expand(step.get("working-directory", "."))
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", script]
        return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)

    return perform


def wheel_of_this_installation(folder):
    """It has our entry point, and borrows the code and its dependencies, which spares a build."""
    info = "gates_cli-0.dist-info"
    files = {
        "borrowed.pth": f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n",
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: gates-cli\nVersion: 0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[console_scripts]\ngates = gates.cli:main\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(wheel := folder / "gates_cli-0-py3-none-any.whl", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return wheel


@requires("actionlint")
def test_the_workflows_pass_actionlint():
    assert WORKFLOWS
    assert actionlint(PROJECT, *WORKFLOWS) == (0, "")


@requires("actionlint")
def test_the_steps_of_the_action_pass_actionlint(repo):
    # It reads no steps in an action.yml, so they are lent to a workflow with the same inputs.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    repo.write(
        {
            ".github/workflows/a.yml": workflow(
                *ACTION["runs"]["steps"], on={"workflow_call": {"inputs": inputs}}
            )
        }
    )
    assert actionlint(repo.root) == (0, "")


def test_only_the_jobs_that_publish_have_a_right_beyond_reading():
    rights = {}
    for file in WORKFLOWS:
        document = yaml.safe_load(file.read_text())
        rights |= {
            name: it.get("permissions", document["permissions"]) for name, it in document["jobs"].items()
        }
    assert {name: it for name, it in rights.items() if it != {"contents": "read"}} == {
        "publish": {"id-token": "write"},
        "history": {"contents": "write"},
    }


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def test_the_action_installs_gates_and_annotates_with_a_python_that_was_moved(repo, tmp_path, perform):
    """In a container the tool cache has another path, and its Python starts only if it is told where libpython is."""
    libraries = tmp_path / "tool cache/lib"
    python = script(
        tmp_path / "tool cache/bin/python",
        f'[ "$LD_LIBRARY_PATH" = "/own:{libraries}" ] && exec "{sys.executable}" "$@"',
    )
    repo.drift("See src/app.py:10.\n")
    repo.write(dict.fromkeys(("pip.py", "venv.py"), "raise SystemExit('the checkout was run')\n"))
    source = str(wheel_of_this_installation(tmp_path))
    context = {"inputs.source": source, "steps.python.outputs.python-path": python}
    installed = perform(INSTALL, context, LD_LIBRARY_PATH="/own")
    assert installed.returncode == 0, installed.stderr
    lines = (tmp_path / "OUTPUT").read_text().splitlines()
    outputs = dict(f"steps.install.outputs.{line}".split("=", 1) for line in lines)
    done = perform(RUN, outputs)
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith("::error file=doc.md,line=1,")
    assert "cite/moved" in (tmp_path / "STEP_SUMMARY").read_text()

    repo.commit({"gates.toml": "[steps.a]\nrun = 'gates --version && echo \"$LD_LIBRARY_PATH\" >../seen'\n"})
    done = perform(RUN, {**outputs, "inputs.args": "run"}, PATH=os.defpath)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (repo.root / "../seen").read_text() == f"/own:{libraries}\n"


def test_without_the_python_of_setup_python_the_action_takes_that_of_the_job(tmp_path, perform):
    context, path = {"steps.python.outputs.python-path": ""}, f"{tmp_path}/bin:{os.defpath}"
    script(tmp_path / "bin/python3", 'echo "$@"')
    assert "-m pip" in perform(INSTALL, context, PATH=path).stdout
    script(tmp_path / "bin/python3", "exit 1")
    refused = perform(INSTALL, context, PATH=path)
    assert refused.returncode == 2
    assert "Install python3, 3.11 or later" in refused.stdout


def test_only_a_report_of_findings_is_asked_for_annotations(perform):
    for args, given in {
        **{command: command for command in _OWN_COMMANDS},
        "run a -- --check-workflow": "run a -- --check-workflow",
        "run --check-workflow": "run --check-workflow --format github",
        "forge plan": "forge plan --format github",
        "determinism -- make --format x": "determinism --format github -- make --format x",
        "check --format=sarif": "check --format=sarif",
    }.items():
        done = perform(RUN, {"steps.install.outputs.program": "echo", "inputs.args": args})
        assert done.stdout == f"{given}\n"


@pytest.mark.parametrize(
    ("args", "status"), [("", 1), (" \n", 1), ("cite\r\n  --since\nHEAD\n", 0), ("cit", 2)]
)
def test_the_step_ends_as_gates_does(repo, perform, args, status):
    repo.drift("See src/app.py:10.\n")
    assert perform(RUN, {"inputs.args": args, "inputs.working-directory": "src"}).returncode == status


def test_an_input_stays_text(repo, perform):
    assert "${{" not in INSTALL["run"] + RUN["run"]
    repo.commit()
    done = perform(RUN, {"inputs.args": "cite --since $(touch${IFS}ran)"})
    assert "$(touch${IFS}ran)" in done.stderr
    assert not (repo.root / "ran").exists()
