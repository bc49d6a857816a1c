"""How a Python project starts a tool such as pytest, at the version that it has chosen.

The first of these that has the tool runs it: the lock file of uv, Poetry or PDM; pre-commit; tox or nox. Failing
those, the tool comes from the active environment.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gates.tools.discovery import precommit, python_tasks, scripts
from gates.tools.discovery.project import Project, Purpose, Setup
from gates.tools.discovery.python_locks import Lock, choice, extras_of, groups_of, names, provides
from gates.tools.discovery.tree import Tree, dig, relative, strings

_REQUIREMENTS = re.compile(
    r"(requirements[-_/](dev|tests?|testing)|(dev|tests?)[-_/]requirements|requirements)\.txt"
)


class _Launch(NamedTuple):
    # The words before the tool's name; none in the active environment.
    prefix: list[str]
    needs: list[str]


class Tools:
    def __init__(
        self, tree: Tree, project: Project, hooks: precommit.Hooks, tasks: python_tasks.Catalogue
    ) -> None:
        self._tree, self._project, self._hooks, self._tasks = tree, project, hooks, tasks
        self._lock = Lock(tree, project.folder)
        self.metadata = self._lock.metadata
        self._version_file = tree.nearest(project.folder, ".python-version")
        if not self._version_file and re.search(
            "<|==|~=", str(dig(self.metadata, "project", "requires-python"))
        ):
            # The newest Python would not do.
            self._version_file = tree.first(project.folder, "pyproject.toml")
        self._requirements = [
            path
            for path in tree.below(project.folder, ".txt")
            if _REQUIREMENTS.fullmatch(relative(path, project.folder))
        ]

    def declares(self, tool: str) -> bool:
        lists = [*groups_of(self.metadata).values(), *extras_of(self.metadata).values()]
        lists += [self._tree.text(path).splitlines() for path in self._requirements]
        lists += [self._lock.installed_by("poetry"), self._lock.installed_by("pdm")]
        lists.append(strings(self.metadata, "tool", "uv", "dev-dependencies"))
        return any(provides(requirements, tool) for requirements in lists)

    def add(self, label: str, purpose: Purpose, words: Sequence[str], source: str | None) -> None:
        tool = words[0]
        if self.leave_to_runner(label, purpose):
            return
        if not (launch := self._launch(tool)):
            why = f"a plain install from its lock file does not bring {tool}"
            if purpose == "test":
                self._project.lacks(purpose, why)
            else:
                self._project.note(f"{label} is left out, since {why}")
            return
        # `-m` puts the project on the path, which one that is never installed relies on.
        python = ["python" if launch.prefix else "python3", "-m"] if purpose == "test" else []
        self._project.add(
            label,
            purpose,
            [*launch.prefix, *python, *words],
            source=source,
            needs=launch.needs,
            tests="pytest" if tool == "pytest" else None,
            hook=tool == "ruff" and not launch.needs,
            # Without a lock file, a requirements file may install any other folder of the repository.
            inputs=list(filter(None, [source])) if launch.prefix else None,
        )

    def leave_to_runner(self, label: str, purpose: Purpose, *, even_if_locked: bool = False) -> bool:
        """Has pre-commit, tox or nox do this work if the project does so. Tells whether one of them does."""
        project, hook = self._project, self._hooks.for_step(label, self._project.folder)
        if hook and self._hooks.covers_all_files and hook not in self._hooks.skipped:
            return True
        if self._tree.version == 1 or (
            self._lock.provides(label.removesuffix("-format")) and not even_if_locked
        ):
            return False
        if hook and project.folder == ".":
            precommit.add(self._tree, project, label, hook)
            return True
        if not (task := self._tasks.choose(label, project.folder)):
            return False
        launcher = Lock(self._tree, task.folder).uv_launcher(task.words[0]) or []
        version_file, pip = None if task.python else self._version_file, () if launcher else (task.words[0],)
        project.setup.append(Setup("python", version_file, task.python, pip))
        project.setup += [Setup("uv")] if launcher else []
        words = [*launcher, *task.words]
        # One task may run several linters.
        if not any(command.table.get("run") == words for command in project.commands):
            project.add(
                label,
                purpose,
                words,
                source=task.source,
                cwd=task.folder,
                tests="pytest" if label == "pytest" else None,
                inputs=python_tasks.local_inputs(self._tree, task),
                calls=scripts.of_commands(task.task.runs),
            )
        return True

    def _launch(self, tool: str) -> _Launch | None:
        """None if the project's manager does not install the tool by default."""
        project, manager = self._project, self._lock.manager
        project.setup.append(Setup("python", self._version_file, pip=() if manager else self._pip(tool)))
        if not manager:
            return _Launch([], [])
        if manager == "uv":
            project.setup.append(Setup("uv"))
            # A linter at a version that nobody chose raises false alarms. A runner is needed whatever its version.
            words = self._lock.uv_launcher(tool, may_add=tool == "pytest")
            return _Launch(words, []) if words else None
        if not self._lock.provides(tool):
            return None
        project.setup.append(Setup("poetry" if manager == "poetry" else "pdm"))
        installs = [command.name for command in project.commands if command.purpose == "install"]
        if not installs:
            words = ["poetry", "install", "--no-interaction"] if manager == "poetry" else ["pdm", "sync"]
            installs = [
                project.add(f"{manager}-install", "install", words, source=self._lock.path, inputs=[])
            ]
        return _Launch([manager, "run"], installs)

    def _pip(self, tool: str) -> tuple[str, ...]:
        """Each is one argument, so that those of several tools and projects can be merged."""
        folder, groups = self._project.folder, groups_of(self.metadata)
        if tool == "ruff":
            lines = [line for path in self._requirements for line in self._tree.text(path).splitlines()]
            lists = [*groups.values(), *extras_of(self.metadata).values(), lines]
            pinned = (requirement for each in lists for requirement in each if names([requirement]) == {tool})
            return (re.split(r"\s+[#\\]|\s+--", next(pinned, tool))[0].strip(),)
        words = [f"--requirement={path}" for path in self._requirements]
        is_package = {"project", "build-system"} & self.metadata.keys() or self._tree.first(
            folder, "setup.py"
        )
        if is_package:
            extra = choice(extras_of(self.metadata), tool)
            words.append(
                f"--editable={'.' if folder == '.' else f'./{folder}'}{f'[{extra}]' if extra else ''}"
            )
        words += [it for it in groups.get(choice(groups, tool) or "", []) if names([it])]
        return tuple(words) if tool == "unittest" else (*words, tool)
