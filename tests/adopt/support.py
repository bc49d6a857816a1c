"""Adopts and audits in-process."""

import subprocess

from gates.adopt.plan import Choice, plan
from gates.adopt.write import write
from gates.pipeline.registry import open_workspace

GO = {
    "README.md": "# Demo\n",
    "go.mod": "module demo\n\ngo 1.21\n",
    "demo_test.go": 'package demo\n\nimport "testing"\n\nfunc TestDemo(t *testing.T) {}\n',
}
DOCS = {"README.md": "# Demo\n"}


def planned(repo):
    with open_workspace(repo.root) as workspace:
        return plan(workspace, Choice())


def adopt(repo, **choice):
    """Holds every adoption to the law that a second one changes nothing."""
    with open_workspace(repo.root) as workspace:
        first = plan(workspace, Choice(**choice))
        write(workspace.repo, first.changes)
    assert "only" in choice or planned(repo).changes == []
    return first


def checked(repo, gate="audit", **scope):
    return repo.outcome(gate, **scope)


def snapshot(repo):
    """The working tree with its folders, and the hooks."""
    paths = [it for it in repo.root.rglob("*") if ".git" not in it.parts or "hooks" in it.parts]
    return {it: it.is_file() and (it.read_bytes(), it.stat().st_mode) for it in paths}


def run(repo, *command, **options):
    return subprocess.run(command, cwd=repo.root, capture_output=True, text=True, timeout=120, **options)
