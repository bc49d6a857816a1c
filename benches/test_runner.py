"""`gates run` beside other runners, each given steps that do nothing."""

import json
import subprocess
import sys
import time
from statistics import median
from timeit import timeit

import pytest

from benches.monorepo import git

MANY = 101
FLOOD = ["head", "-c", "1000000000", "/dev/zero"]
EMPTY_TYPER = "import typer\napp = typer.Typer()\napp.command('nothing')(lambda: None)\napp()"
# The command, its config file, that file's head, and the text of one step.
RUNNERS = {
    "gates": (["gates", "run"], "gates.toml", "", '[steps.s{0}]\nrun = ["true"]\n'),
    "pre-commit": (
        ["pre-commit", "run", "--all-files"],
        ".pre-commit-config.yaml",
        "repos:\n- repo: local\n  hooks:\n",
        "  - {{id: s{0}, name: s{0}, entry: 'true', language: system, pass_filenames: false}}\n",
    ),
    "lefthook": (
        ["lefthook", "run", "all"],
        "lefthook.yml",
        "all:\n  commands:\n",
        "    s{0}:\n      run: 'true'\n",
    ),
    "just": (["just"], "Justfile", "all:\n", "    @true {0}\n"),
}


def commit(root, name, text):
    (root / name).write_text(text)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "steps"]):
        git(root, *arguments)


def quietly(argv, root):
    return lambda: subprocess.run(
        argv, cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
    )


@pytest.mark.benchmark(group="no-op")
@pytest.mark.parametrize("steps", [1, MANY])
@pytest.mark.parametrize("runner", RUNNERS)
def test_steps_that_do_nothing(tmp_path, timed, measured, runner, steps):
    argv, file, head, step = RUNNERS[runner]
    commit(tmp_path, file, head + "".join(map(step.format, range(steps))))
    if steps == 1:
        timed(f"idle[{runner}]", quietly(argv, tmp_path), rounds=40)
    else:
        timed("many", quietly(argv, tmp_path), rounds=7)
        extra = measured.pop("many") - measured[f"idle[{runner}]"]
        measured[f"further step of {runner}, ms"] = 1000 * extra / (MANY - 1)


@pytest.mark.benchmark(group="no-op")
def test_an_empty_typer_command(tmp_path, timed):
    timed("idle[typer]", quietly([sys.executable, "-c", EMPTY_TYPER], tmp_path), rounds=40)


@pytest.mark.parametrize("command", ["run", "check --staged"])
def test_start_up_beside_an_earlier_build(tmp_path, request, measured, command):
    if not (earlier := request.config.getoption("earlier")):
        pytest.skip("give --earlier")
    commit(tmp_path, "gates.toml", '[spawns]\n[steps.idle]\nrun = ["true"]\n')
    builds = {"now": "gates", "earlier": earlier}
    seconds = {name: [] for name in builds}
    # The builds take turns, since the difference is smaller than the drift of a busy machine.
    for name in [*builds] * 60:
        seconds[name].append(timeit(quietly([builds[name], *command.split()], tmp_path), number=1))
    measured |= {f"{command}[{name}]": median(times) for name, times in seconds.items()}


@pytest.mark.benchmark(group="1 GB of output")
@pytest.mark.parametrize("way", ["tee", "run", "exec"])
def test_a_flood(tmp_path, timed, measured, way):
    commit(tmp_path, "gates.toml", f"[steps.flood]\nrun = {json.dumps(FLOOD)}\n")
    argv = {
        "tee": ["sh", "-c", f"{' '.join(FLOOD)} | tee .git/flood.log"],
        "run": ["gates", "run"],
        "exec": ["gates", "exec", *FLOOD],
    }[way]

    def remove_logs():
        for log in tmp_path.rglob("flood.log"):
            log.unlink()

    peak = tmp_path / ".git/peak"
    timed(
        f"flood[{way}]",
        quietly(["/usr/bin/time", "-f%M", f"-o{peak}", *argv], tmp_path),
        setup=remove_logs,
        rounds=5,
    )
    measured[f"peak MB, 1 GB through {way}"] = int(peak.read_text()) / 1024
    remove_logs()


PACKAGES, FILES_EACH = 200, 100


@pytest.mark.parametrize("between", ["nothing", "a commit"])
def test_reuse_with_nothing_stale(tmp_path, measured, between):
    """A uv workspace in which each package has a step, and needs up to three others."""
    for number in range(PACKAGES):
        needs = sorted({f"p{number // part}" for part in (2, 3, 7)} - {f"p{number}"})
        (folder := tmp_path / f"packages/p{number}/src").mkdir(parents=True)
        (folder.parent / "pyproject.toml").write_text(
            f'[project]\nname = "p{number}"\ndependencies = {json.dumps(needs)}\n'
        )
        for file in range(1, FILES_EACH):
            (folder / f"module_{file}.py").write_text(f"VALUE = {number}, {file}\n")
    steps = (
        f'[steps.p{number}]\nrun = "true"\npaths = ["packages/p{number}/"]\n' for number in range(PACKAGES)
    )
    commit(tmp_path, "gates.toml", "".join(steps))
    # Git reads again every file that is as new as its index.
    time.sleep(1.1)
    git(tmp_path, "update-index", "--refresh")
    quietly(["gates", "run"], tmp_path)()
    commands = {
        "reuse": ["gates", "run", "--reuse"],
        "--version": ["gates", "--version"],
        "run --help": ["gates", "run", "--help"],
        "status": ["git", "status"],
    }
    seconds = {name: [] for name in commands}
    for turn in range(20):
        if between == "a commit":
            commit(tmp_path, "NOTES", str(turn))
        for name, argv in commands.items():
            seconds[name].append(timeit(quietly(argv, tmp_path), number=1))
    reuse, *_, status = map(median, seconds.values())
    peak = tmp_path / ".git/peak"
    done = subprocess.run(
        ["/usr/bin/time", "-f%M", f"-o{peak}", *commands["reuse"]], cwd=tmp_path, capture_output=True
    )
    assert f"{PACKAGES} reused".encode() in done.stdout
    for start_up in ("--version", "run --help"):
        beyond = reuse - median(seconds[start_up])
        measured[f"--reuse after {between}, beyond {start_up} / git status"] = beyond / status
    measured[f"peak MB, --reuse after {between}"] = int(peak.read_text()) / 1024
