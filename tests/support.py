"""Real repositories for tests. Line n of the usual source reads `value_n = compute_n(argument_n)`."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gates
from gates.api import Console, Context
from gates.pipeline import registry, stages
from gates.workspace import Workspace
from gates.workspace.config import Config
from gates.workspace.scope import Scope

PROJECT = Path(__file__).parents[1]
SRC = "src/app.py"
GATES = [sys.executable, "-m", "gates"]


def requires(program):
    """For the tools that `.ci/tools` installs."""
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


def lines(first=1, last=30):
    return "".join(f"value_{n} = compute_{n}(argument_{n})\n" for n in range(first, last + 1))


def shifted(by, text=None):
    return "".join(f"import module_{n}\n" for n in range(by)) + (text or lines())


def rewritten(line, text=None):
    return (text or lines()).replace(f"argument_{line})", f"argument_{line}, retries)")


# Three functions of 20 lines: step_0 at line 1, step_1 at 21, step_2 at 41.
FUNCTIONS = "".join(
    f"def step_{n}():\n{lines(20 * n + 2, 20 * n + 19).replace('value', '    value')}\n" for n in range(3)
)


def context_of(gate):
    """For the parts of a gate that need no repository."""
    return Context(registry.load(gate), Workspace(None, Config()), Scope(), None, Console(), registry)


class Repo:
    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root, *options):
        root.mkdir(parents=True)
        repo = cls(root)
        repo.git("init", "-q", "-b", "main", *options)
        return repo

    def git(self, *args, check=True, stdin=None):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, input=stdin)
        assert not check or done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().strip()

    def write(self, files):
        """Each value is text, bytes, or None to delete the file."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def stage(self, files=None):
        self.write(files or {})
        self.git("add", "-A")

    def commit(self, files=None, message="change"):
        self.stage(files)
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def drift(self, text, name="doc.md", source=SRC):
        """Cites, then moves everything in the source down by two."""
        born = self.commit({source: lines(), name: text})
        self.commit({source: shifted(2)})
        return born

    def read(self, name="doc.md"):
        return (self.root / name).read_bytes().decode()

    def clone(self, *options):
        target = self.root.with_name(f"{self.root.name}-clone")
        self.git("clone", "-q", *options, self.root.as_uri(), str(target))
        return Repo(target)

    def forget_other_commits(self):
        """Leaves no branch but this one, no reflog and no loose object. The commits can still be named."""
        for branch in self.git("branch", "--no-contains", "HEAD", "--format=%(refname:short)").split():
            self.git("branch", "-D", branch)
        self.git("reflog", "expire", "--expire=all", "--all")
        loose = [path.parent.name + path.name for path in self.root.glob(".git/objects/??/*")]
        self.git("pack-objects", "-q", ".git/objects/pack/pack", stdin="\n".join([*loose, ""]).encode())
        self.git("prune-packed")

    def hook(self, name, *arguments, folder="."):
        """Has git run gates with these arguments."""
        script = self.root / self.git("rev-parse", "--git-path", "hooks") / name
        script.parent.mkdir(exist_ok=True)
        script.write_text(f"#!/bin/sh\ncd {folder} && exec {shlex.join([*GATES, *arguments])}\n")
        script.chmod(0o755)

    def attempt(self, *command):
        """For a command that may fail. Its stderr is part of its stdout."""
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(command, cwd=self.root, text=True, timeout=120, **output)

    def outcome(self, gate, options=None, *, staged=False, since=None, strict=False, **fields):
        """Runs a gate in this process. Its own options are given whole, or by their fields."""
        gate = registry.load(gate)
        with registry.open_workspace(self.root, staged=staged) as workspace:
            scope = Scope.of(workspace.repo, staged=staged, since=since)
            return stages.run(gate, workspace, scope, options or gate.options(**fields), strict=strict)

    def act(self, gate, **fields):
        """The same for an option that gives lines, and no verdict."""
        gate = registry.load(gate)
        with registry.open_workspace(self.root) as workspace:
            return stages.act(gate, workspace, Scope(), gate.options(**fields), Console())

    def cite(self, **options):
        return gates.cite(self.root, **options)

    def citations(self, **options):
        return self.cite(**options).details["citations"]

    def statuses(self, **options):
        return [citation["status"] for citation in self.citations(**options)]

    def reasons(self, **options):
        return [citation["reason"] for citation in self.citations(**options)]

    def detail(self, field):
        """Of the only finding of `cite`, as its JSON has it."""
        outcome = self.cite()
        (details,) = outcome.display.details(outcome.findings)
        return details[field]

    def rules(self, **options):
        return [finding.rule for finding in self.cite(**options).findings]

    def fix(self, name="doc.md", **options):
        """Repairs, and holds every repair to the law that a second one changes nothing."""
        self.cite(fix=True, **options)
        assert self.cite(fix=True, **options).details["fixed"] == 0
        return self.read(name)

    def gates(self, *args, stdin="", folder="."):
        done = subprocess.run(
            [*GATES, *args], cwd=self.root / folder, input=stdin, capture_output=True, text=True, timeout=120
        )
        for sign in ("Traceback (most", "panicked at", "a bug in gates"):
            assert sign not in done.stderr, done.stderr
        return done

    def json(self, *args, **options):
        (outcome,) = json.loads(self.gates(*args, "--format", "json", **options).stdout)["outcomes"]
        return outcome

    def refusal(self, *args, **options):
        """The message of a command that must give no verdict."""
        done = self.gates(*args, **options)
        assert (done.returncode, done.stdout) == (2, ""), done
        return done.stderr
