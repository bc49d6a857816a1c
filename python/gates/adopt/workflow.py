"""The GitHub workflow."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from textwrap import indent
from typing import NamedTuple

from gates.adopt.model import File, Part, State
from gates.tools.discovery.project import Setup
from gates.workspace.repo import WORKING_TREE, Repo

FOLDER = ".github/workflows"
PATH = f"{FOLDER}/gates.yml"
VARIABLE = "GATES_SOURCE"
_GATES_BY_NAME = re.compile(r"(?i)gates[-_.]+cli(?![\w.-])")
_RUNS_EVERY_STEP = re.compile(
    r"(?m)^[ \t-]*(run: *)?(uv run |uvx )?gates run( +(--since[ =](\"[^\"]*\"|\S+)|(?!--dry|--check|--help)--?[a-z-]+))* *\r?$"
)
_PIN = re.compile(r"""(?m)^[ \t-]*uses: *["']?([\w./-]+)@([0-9a-f]{40})["']?(?: +# *([\w.-]+))?""")

_HEAD = """\
name: gates

"on":
  push:
    branches: [{branches}]
  pull_request:

permissions:
  contents: read

concurrency:
  group: gates-${{{{ github.ref }}}}
  cancel-in-progress: ${{{{ github.event_name == 'pull_request' }}}}

jobs:
  gates:
    name: gates
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
"""
_CHECKOUT = """\
  with:
    # gates reads the history to learn what a reference meant.
    fetch-depth: 0
    persist-credentials: false
"""
# A bare name would install whatever a stranger has published under it.
_GUARD = f"""\
    if [[ "${VARIABLE}" != */* ]]; then
      echo "::error::gates is not on PyPI. Set the repository" \\
        "variable {VARIABLE} to its git+https URL, or set" \\
        "source in [adopt] and run gates adopt."
      exit 1
    fi
"""
_RUN = """\
- name: Run the steps that a pull request affects, or all after a push
  env:
    BASE: ${{ github.event.pull_request.base.sha }}
  run: gates run --keep-going --since "$BASE"
"""
_REGISTRIES = """\
- name: Check the changes to registries
  run: gates totality --since "origin/${GITHUB_BASE_REF:-$GITHUB_REF_NAME}"
"""


class _Action(NamedTuple):
    name: str
    # A tag can be moved, so an action is named by its commit.
    commit: str
    tag: str
    # The input that takes a version, the one that takes a file which holds it, and the version to use without either.
    version_input: str | None = None
    file_input: str | None = None
    default: str | None = None


# fmt: off
_ACTIONS = {
    "checkout": _Action("actions/checkout", "3d3c42e5aac5ba805825da76410c181273ba90b1", "v7.0.1"),
    "python": _Action("actions/setup-python", "5fda3b95a4ea91299a34e894583c3862153e4b97", "v7.0.0",
                      "python-version", "python-version-file", "3.x"),
    "uv": _Action("astral-sh/setup-uv", "20cfd1bf945f4377ade1205e4dbc17946fc9a30d", "v10.0.1",
                  "version", "version-file"),
    "go": _Action("actions/setup-go", "b7ad1dad31e06c5925ef5d2fc7ad053ef454303e", "v7.0.0",
                  "go-version", "go-version-file", "stable"),
    "node": _Action("actions/setup-node", "820762786026740c76f36085b0efc47a31fe5020", "v7.0.0",
                    "node-version", "node-version-file", "lts/*"),
    "pnpm": _Action("pnpm/action-setup", "fe02b34f77f8bc703788d5817da081398fad5dd2", "v4.0.0",
                    "version", "package_json_file", "latest"),
    "dotnet": _Action("actions/setup-dotnet", "a98b56852c35b8e3190ac28c8c2271da59106c68", "v6.0.0",
                      "dotnet-version", "global-json-file", "10.0.x"),
    "zig": _Action("mlugg/setup-zig", "d1434d08867e3ee9daa34448df10607b98908d29", "v2.2.1", "version"),
    "java": _Action("actions/setup-java", "b6effb05e454b25005698d916606bdc6ffcbf961", "v5.7.0",
                    "java-version", "java-version-file", "21"),
    "ruby": _Action("ruby/setup-ruby", "0dafeac902942906541bc140009cdbf32665b601", "v1.315.0",
                    "ruby-version", None, "ruby"),
}
# fmt: on
_COMMANDS = {
    "poetry": "pipx install poetry",
    "pdm": "pipx install pdm",
    "rspec": "gem install rspec",
    "just": "pipx install rust-just",
    "corepack": "npm install --global --force corepack && corepack enable",
    # The runner has stable, and this installs what a rust-toolchain file asks for instead.
    "rust": "|\n    rustup show active-toolchain || rustup toolchain install\n    rustup component add clippy rustfmt",
}


class Job(NamedTuple):
    """What CI has to do, on any forge."""

    setup: Sequence[Setup]
    # Where it installs gates from, if that is known.
    source: str | None
    # `gates totality` judges a change to a registry only if it is told where the change begins.
    gates_registries: bool = False

    @staticmethod
    def pip_install(setup: Setup) -> str | None:
        packages = [name for name in setup.pip if "${{" not in name and not _GATES_BY_NAME.match(name)]
        return shlex.join(["python", "-m", "pip", "install", *packages]) if packages else None


def plan(repo: Repo, job: Job) -> Part:
    file, tracked = File.read(repo, PATH), repo.files(WORKING_TREE)
    others = {
        path: (tracked.read(path) or b"").decode(errors="replace")
        for path in tracked.matching([f"/{FOLDER}/*.yml", f"/{FOLDER}/*.yaml"])
    }
    if file.block is None:
        if file.text.strip():
            return Part(State.KEPT, PATH, "it is yours; `gates workflow` says what it leaves out")
        for path, text in others.items():
            if _RUNS_EVERY_STEP.search(text) and re.search(r"\b(push|pull_request|workflow_call)\b", text):
                return Part(State.KEPT, path, "it has `gates run` already")
    # The versions that the project has chosen come before ours, and those in this very file before all.
    pins = {
        name: (commit, tag)
        for text in (*others.values(), file.text)
        for name, commit, tag in _PIN.findall(text)
    }
    steps = [
        _uses(_ACTIONS["checkout"], "Check out", pins) + _CHECKOUT,
        "    submodules: recursive\n" if tracked.submodules() else "",
        _install(job.source),
        *(step for setup in job.setup for step in _set_up(setup, pins)),
        _RUN,
        _REGISTRIES if job.gates_registries else "",
    ]
    return file.holding(_HEAD.format(branches=_branches(repo)) + indent("".join(steps), " " * 6))


def _branches(repo: Repo) -> str:
    """A push to any other is checked by its pull request. Not every clone knows the default, so both usual ones stay."""
    default = repo.default_branch()
    is_unusual = default not in (None, "main", "master") and "${{" not in str(default)
    return f"main, master, {json.dumps(default)}" if is_unusual else "main, master"


def _uses(action: _Action, title: str, pins: Mapping[str, tuple[str, str]]) -> str:
    commit, tag = pins.get(action.name, (action.commit, action.tag))
    return f"- name: {title}\n  uses: {action.name}@{commit}{f' # {tag}' if tag else ''}\n"


def _install(source: str | None) -> str:
    value = json.dumps(source) if source else f"${{{{ vars.{VARIABLE} }}}}"
    return (
        f"- name: Install gates\n  env:\n    {VARIABLE}: {value}\n  run: |\n"
        f'{"" if source else _GUARD}    pipx install "${VARIABLE}"\n'
    )


def _set_up(setup: Setup, pins: Mapping[str, tuple[str, str]]) -> Iterator[str]:
    title = f"Set up {setup.tool}"
    if setup.tool in _COMMANDS:
        yield f"- name: {title}\n  run: {_COMMANDS[setup.tool]}\n"
        return
    action = _ACTIONS[setup.tool]
    yield _uses(action, title, pins)
    choices = [
        (action.file_input, setup.version_file),
        (action.version_input, setup.version),
        (action.version_input, action.default),
    ]
    # GitHub would evaluate an expression in a file's name.
    inputs = [(key, value) for key, value in choices if key and value and "${{" not in value][:1]
    inputs += [("distribution", "temurin")] if setup.tool == "java" else []
    if inputs:
        yield "  with:\n" + "".join(f"    {key}: {json.dumps(value)}\n" for key, value in inputs)
    if command := Job.pip_install(setup):
        yield f"- name: Install the Python tools\n  run: {json.dumps(command)}\n"
