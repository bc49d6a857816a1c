import os
import re
import signal
import subprocess

import pytest
import typer

import gates
from gates import cli
from gates.checks.cite import describe, inspection
from gates.pipeline import registry
from tests.support import GATES, SRC, lines, shifted


def test_version(repo):
    assert repo.gates("--version").stdout == f"gates {gates.__version__}\n"


def test_explain(repo):
    assert [line.split()[0] for line in repo.gates("explain").stdout.splitlines()] == list(
        registry.rules_of(registry.BUILT_IN)
    )
    assert (
        registry.rules_of(registry.BUILT_IN)["cite/moved"].summary
        in repo.gates("explain", "cite/moved").stdout
    )
    assert "did you mean `cite/moved`?" in repo.refusal("explain", "cite/move")


def test_selftest_needs_no_repository_and_heeds_no_hook(tmp_path):
    """The step `selftest` of this project runs it for every gate."""
    environment = {
        **os.environ,
        "GIT_DIR": str(tmp_path / "nowhere"),
        "GIT_INDEX_FILE": str(tmp_path / "index"),
    }
    done = subprocess.run(
        [*GATES, "selftest", "cite"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0
    assert [line.partition(":")[0] for line in done.stdout.splitlines()] == ["cite", "selftest"]
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("fault", ["blind", "trigger-happy"])
def test_the_canary_stops_a_broken_gate(repo, monkeypatch, fault):
    repo.commit({SRC: lines(), "doc.md": "See src/app.py:10.\n"})
    if fault == "blind":
        monkeypatch.setattr(inspection, "_findings", lambda *_, **__: [])
    else:
        monkeypatch.setitem(describe.BY_STATUS, "fresh", describe.unrecorded)
    with pytest.raises(gates.GatesError, match="canary of `cite` failed"):
        repo.cite()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere matches no tracked file"),
        (["/"], "outside the repository"),
        (["--since", os.fsdecode(b"\xff")], "not valid UTF-8"),
        (["--resized"], "goes with --fix or --diff"),
        (["--fix", "--review"], "do not go together"),
        (["--format", "xml"], "Invalid value"),
    ],
)
def test_bad_arguments(repo, arguments, message):
    assert message in repo.refusal("cite", *arguments)


@pytest.fixture
def long_report(repo):
    repo.commit({SRC: lines(1, 3000), "doc.md": "".join(f"- item{n} app.py:{n}\n" for n in range(1, 3001))})
    repo.commit({SRC: shifted(1, lines(1, 3000))})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*GATES, "cite"], cwd=repo.root, start_new_session=True, **pipes) as process:
        process.stdout.read(1)
        yield process


def test_a_reader_that_leaves_ends_the_run_quietly(long_report):
    long_report.stdout.close()
    assert (long_report.wait(60), long_report.stderr.read()) == (141, b"")


def test_ctrl_c_is_no_verdict(long_report):
    long_report.send_signal(signal.SIGINT)
    _, errors = long_report.communicate(timeout=60)
    assert (long_report.returncode, errors.strip()) == (130, b"")


def test_help_shows_the_main_job_first_and_every_command(repo):
    shown = repo.gates("--help").stdout.partition("Start here:\n")[2]
    listed = [line.split()[0] for line in shown.splitlines() if re.match(r"  \w", line)]
    assert listed[0] == "cite"
    assert sorted(listed) == sorted(typer.main.get_command(cli.build([])).commands)


def test_a_module_in_the_repository_is_not_run_in_place_of_ours(repo):
    repo.write({"typer.py": "raise SystemExit(9)\n"})
    assert repo.gates("--version").returncode == 0
