"""What discovery finds in one project: the commands that it declares, and those that it lacks."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gates.tools.discovery.scripts import Call
from gates.tools.discovery.tree import BrokenError, folder_of

Status = Literal["declared-unverified", "unavailable", "preserved-unverified", "not-applicable"]
Purpose = Literal["install", "build", "lint", "test"]
Ecosystem = Literal[
    "python",
    "cargo",
    "go",
    "node",
    "dotnet",
    "zig",
    "maven",
    "gradle",
    "ruby",
    "cmake",
    "pre-commit",
    "make",
    "just",
]
Tool = Literal[
    "python",
    "uv",
    "poetry",
    "pdm",
    "rust",
    "go",
    "node",
    "pnpm",
    "corepack",
    "dotnet",
    "zig",
    "java",
    "ruby",
    "rspec",
    "just",
]
# For a tool that has no usual place for its output. It ignores itself, so the project's .gitignore stays as it is.
OUTPUT_FOLDER = ".gates-build"
MAKE_OUTPUT_FOLDER = f"mkdir -p {OUTPUT_FOLDER} && echo '*' > {OUTPUT_FOLDER}/.gitignore"


class Command(NamedTuple):
    # Its name in [steps].
    name: str
    purpose: Purpose
    ecosystem: Ecosystem
    # The file that shows it, from the root.
    source: str
    # Whether it is fast and deterministic enough for a git hook.
    hook: bool
    # As it would stand in [steps].
    table: Mapping[str, str | list[str]]
    # The folder of the package that it is for.
    member: str = "."
    # What it reads besides that package and those that its manifest names. None if that could be anything.
    inputs: Sequence[str] | None = None
    # What it starts, if it is a target, or a task of tox or nox.
    calls: Sequence[Call] = ()


class Gap(NamedTuple):
    """A command that a project should have and cannot be given. Any gap makes a plan unavailable."""

    # Its folder from the root, which is itself ".".
    project: str
    purpose: Purpose
    source: str
    why: str
    # For tests that no project's command reaches, such as "Ruby". `source` is then only an example of them.
    group: str | None = None

    @property
    def subject(self) -> str:
        return self.group or self.source

    @property
    def own_step(self) -> str:
        """The name of a user's step that stands for this gap and no other."""
        words = re.sub(r"\W+", "-", self.subject.lower(), flags=re.ASCII).strip("-")
        return step_name(f"own-{self.purpose}", words)

    @property
    def problem(self) -> str:
        return self.why if self.group else f"no {self.purpose} command, since {self.why}"

    @property
    def reason(self) -> str:
        return f"{self.source}: {self.problem}"


class Setup(NamedTuple):
    """A tool that a fresh CI job must install before the commands can run."""

    tool: Tool
    # A file from the root that the tool's usual set-up action can read its version from.
    version_file: str | None = None
    # For a version that stands in no such file.
    version: str | None = None
    # With python: the arguments of one `pip install` from the root, for projects with no lock file.
    # It is no step, since on a developer's machine it would write to whatever environment is active.
    pip: tuple[str, ...] = ()


class Discovery(NamedTuple):
    status: Status
    # Sentences for the user: each gap, and all that was passed over.
    reasons: tuple[str, ...]
    # Each comes after those that it needs.
    commands: tuple[Command, ...]
    gaps: tuple[Gap, ...] = ()
    # One for each tool, in the order to install them.
    setup: tuple[Setup, ...] = ()


def step_name(label: str, folder: str) -> str:
    """`pytest` at the root, and `pytest:libs.core` in libs/core. It depends on no other project."""
    if folder == ".":
        return label
    slug = re.sub(r"[^\w-]", ".", folder, flags=re.ASCII)
    if len(slug) > 40 or slug.replace(".", "/") != folder:
        slug = f"{slug[-30:]}:{hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]}"
    return f"{label}:{slug}"


@dataclass
class Project:
    ecosystem: Ecosystem
    # Its manifest.
    source: str
    # By default that of its manifest.
    folder: str = ""
    commands: list[Command] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    # Why it has no tests. That is a gap only if the whole repository has none.
    untested: str | None = None
    # A step that is not its own runs its tests.
    is_tested: bool = False
    notes: list[str] = field(default_factory=list)
    setup: list[Setup] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.folder = self.folder or folder_of(self.source)

    def add(
        self,
        label: str,
        purpose: Purpose,
        run: Sequence[str],
        *,
        script: str | None = None,
        source: str | None = None,
        folder: str | None = None,
        cwd: str | None = None,
        needs: Sequence[str] = (),
        requires: Sequence[str] = (),
        env: Sequence[str] = (),
        tests: str | None = None,
        report: str | None = None,
        hook: bool = False,
        inputs: Sequence[str] | None = None,
        calls: Sequence[Call] = (),
    ) -> str:
        """Returns the name of the step. `folder` is that of the package, and a `script` takes the place of `run`."""
        folder = folder or self.folder
        cwd = cwd or folder
        command = script or (shlex.join([*env, *run]) if env else list(run))
        table: dict[str, str | list[str]] = {
            **({run[0]: run[1]} if run[0] in ("make", "just") else {"run": command}),
            "cwd": "" if cwd == "." else cwd,
            "needs": list(needs),
            "requires": list(dict.fromkeys([run[0], *requires])),
            "tests": tests or "",
            "report": report or "",
        }
        name, table = step_name(label, folder), {key: value for key, value in table.items() if value}
        self.commands.append(
            Command(name, purpose, self.ecosystem, source or self.source, hook, table, folder, inputs, calls)
        )
        return name

    def gap(self, purpose: Purpose, why: str, source: str | None = None) -> Gap:
        return Gap(self.folder, purpose, source or self.source, why)

    def lacks(self, purpose: Purpose, why: str, source: str | None = None) -> None:
        self.gaps.append(self.gap(purpose, why, source))

    def note(self, text: str, source: str | None = None) -> None:
        self.notes.append(f"{source or self.source}: {text}")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns metadata that does not parse into a gap."""
        try:
            yield
        except BrokenError as error:
            is_tested = any(it.purpose == "test" for it in self.commands)
            self.lacks("lint" if is_tested else "test", str(error), error.path)
