import json
from typing import get_args

import pytest
import yaml

from gates.adopt import source, workflow
from gates.adopt.source import source_in
from gates.adopt.workflow import Job
from gates.errors import GatesError
from gates.tools.discovery.project import Setup, Tool
from gates.workspace.repo import Repo
from tests.adopt.support import adopt, checked, planned, run
from tests.support import requires

SOURCE = "git+https://example.com/gates.git@abc"


def steps(repo):
    return yaml.safe_load(repo.read(workflow.PATH))["jobs"]["gates"]["steps"]


@requires("actionlint")
@requires("zizmor")
def test_it_passes_actionlint_and_zizmor_with_every_tool(repo):
    versions = [{}, {"version": "1.20"}, {"version_file": "it's: ${{ a }}"}, {"version_file": "a"}]
    for number, (version, address) in enumerate(zip(versions, [None, SOURCE] * 2, strict=True)):
        setup = [Setup(tool, pip=("-e", ".[a]", "b>=1 # c"), **version) for tool in get_args(Tool)]
        part = workflow.plan(Repo.open(repo.root), Job(setup, address, gates_registries=True))
        repo.write({f"{workflow.FOLDER}/{number}.yml": part.change.after})
    for linter in (["actionlint"], ["zizmor", "--offline", "--persona=auditor", "."]):
        done = run(repo, *linter)
        assert done.returncode == 0, done.stdout


def test_an_action_is_pinned_as_the_project_pins_it_and_may_be_raised(repo):
    theirs, raised = f"actions/checkout@{'a' * 40} # v6.0.2", f"actions/checkout@{'b' * 40} # v8.0.0"
    repo.commit({".github/workflows/ci.yml": f"jobs:\n  a:\n    steps:\n      - uses: {theirs}\n"})
    adopt(repo)
    assert theirs in repo.read(workflow.PATH)
    repo.write({workflow.PATH: repo.read(workflow.PATH).replace(theirs, raised)})
    assert planned(repo).parts["workflow"].state == "unchanged"
    assert checked(repo).findings == []


@pytest.mark.parametrize(
    ("origin", "files", "forge"),
    [
        ("git@gitlab.example.com:team/sub/app.git", {".github/workflows/mirror.yml": ""}, "GitLab"),
        (None, {".gitlab-ci.yml": ""}, "GitLab"),
        ("https://codeberg.org/team/app", {}, "Forgejo or Gitea"),
        ("ssh://git@code.example.com/app", {}, "code.example.com"),
        ("ssh://git@code.example.com/app", {".github/workflows/ci.yml": ""}, None),
        ("https://github.com/team/gitlab", {".gitlab-ci.yml": ""}, None),
    ],
)
def test_another_forge_is_given_the_job_to_add(repo, origin, files, forge):
    repo.commit(files)
    if origin:
        repo.git("remote", "add", "origin", origin)
    part = adopt(repo).parts["workflow"]
    assert (repo.root / workflow.PATH).exists() == (forge is None)
    if forge:
        assert f"is on {forge};" in part.reason
        assert "gates run --keep-going --since" in part.job
    if forge == "GitLab":
        assert yaml.safe_load(part.job)["gates"]["variables"] == {"GIT_DEPTH": "0"}


@pytest.mark.parametrize("variable", ["", "gates-cli"])
def test_without_a_source_the_step_fails_and_says_why(repo, monkeypatch, variable):
    monkeypatch.setattr(source, "of_this_installation", lambda: None)
    adopt(repo)
    checkout, install, *_ = steps(repo)
    assert checkout["with"]["fetch-depth"] == 0
    assert yaml.safe_load(repo.read(workflow.PATH))["permissions"] == {"contents": "read"}
    done = run(
        repo, "/bin/bash", "-ec", install["run"], env={"GATES_SOURCE": variable, "PATH": "/nonexistent"}
    )
    assert done.returncode == 1
    assert "variable GATES_SOURCE" in done.stdout


def test_the_config_outranks_the_installation_whose_source_is_remembered(repo, monkeypatch):
    monkeypatch.setattr(source, "of_this_installation", lambda: SOURCE)
    adopt(repo)
    assert steps(repo)[1]["env"] == {"GATES_SOURCE": SOURCE}
    monkeypatch.setattr(source, "of_this_installation", lambda: None)
    assert planned(repo).changes == []
    repo.write({"gates.toml": repo.read("gates.toml") + '[adopt]\nsource = "./tools/gates"\n'})
    adopt(repo)
    assert steps(repo)[1]["env"] == {"GATES_SOURCE": "./tools/gates"}


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://me:secret@example.com/gates.git?token=secret", SOURCE),
        ("ssh://git@example.com/gates.git", "git+ssh://git@example.com/gates.git@abc"),
        ("file:///home/me/gates", None),
    ],
)
def test_the_source_of_an_installation_has_no_credentials(url, source):
    assert source_in(json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}})) == source


@pytest.mark.parametrize("source", ["gates-cli", "https://me:secret@example.com/a", "./${{ github.token }}"])
def test_a_name_a_credential_or_an_expression_is_no_source(repo, source):
    repo.write({"gates.toml": f'[adopt]\nsource = "{source}"\n'})
    with pytest.raises(GatesError, match=r"gates\.toml:2: `source`"):
        planned(repo)


@pytest.mark.parametrize("path", [workflow.PATH, ".github/workflows/ci.yaml"])
def test_a_workflow_of_the_users_own_is_not_doubled(repo, path):
    repo.commit({path: "on: push\njobs:\n  a:\n    steps:\n      - run: gates run\n"})
    part = adopt(repo).parts["workflow"]
    assert (part.state, part.path) == ("kept", path)


def test_gates_among_the_projects_dependencies_is_not_installed_by_name(repo):
    setup = Setup("python", pip=("Gates_CLI>=0.1", "pytest"))
    repo.write({workflow.PATH: workflow.plan(Repo.open(repo.root), Job([setup], None)).change.after})
    assert steps(repo)[-2]["run"] == "python -m pip install pytest"


def test_an_installation_from_a_clone_names_its_commit_once_that_is_pushed(repo):
    commit, clone = repo.commit(), repo.clone()
    clone.git("remote", "set-url", "origin", "git@example.com:team/gates.git")
    record = json.dumps({"url": clone.root.as_uri(), "dir_info": {}})
    assert source_in(record) == f"git+ssh://git@example.com/team/gates.git@{commit}"
    clone.commit()
    assert source_in(record) is None
