"""From the steps that were asked for to the commands that would run."""

import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gates.errors import GatesError
from gates.pipeline import registry
from gates.process import hook
from gates.process.command import (
    AS_A_STEP,
    DEFAULT_TIMEOUT,
    PYTHON_SITE,
    TOUCHED_SINCE,
    Command,
    as_argv,
    find_program,
    inherited_environment,
)
from gates.runner.makeflags import ignorance, pretence, unsafe_flags
from gates.wording import did_you_mean
from gates.workspace import Workspace
from gates.workspace.config import Config
from gates.workspace.steps import Step, Steps

_LOCATION = ("GIT_DIR", "GIT_WORK_TREE")
# Text in which no character separates commands, and a redirection such as `2>&1`.
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[<>]&""", re.DOTALL)


class Task(NamedTuple):
    step: Step
    command: Command
    # The command as a reader would type it.
    spelled: str
    # It was given arguments on the command line, so it is not the step that the config describes.
    has_arguments: bool = False
    # The commit since which a changed file loses its entries in the baseline, if that is not HEAD.
    touched_since: str | None = None
    # Steps that must end first, though it does not need them to pass or to run.
    after: Sequence[str] = ()

    def missing_tools(self) -> list[str]:
        """Asked when its turn comes, since an earlier step may install them."""
        env, cwd = self.command.env, self.command.cwd
        return (
            []
            if self.step.container
            else [tool for tool in self.step.requires if not (cwd and find_program(tool, env, cwd))]
        )


class Plan(NamedTuple):
    tasks: Sequence[Task]
    is_complete: bool
    # Every step of the config, each after those that it needs.
    configured: Mapping[str, Step]
    # The steps that `--since` leaves out.
    unaffected: Sequence[str] = ()


def plan(
    workspace: Workspace,
    names: Sequence[str],
    *,
    since: str | None = None,
    env: Mapping[str, str] | None = None,
    arguments: Sequence[str] = (),
) -> Plan:
    """`since` is a commit, `env` what the environment of every step gains, and `arguments` are for the one step named."""
    steps = Steps.of(workspace.config)
    if not steps.by_name:
        raise GatesError(
            f'{workspace.config.file} has no steps; add one, such as [steps.unit] with run = "pytest"'
        )
    chosen = asked = steps.select(names)
    if arguments and (len(names) != 1 or names[0] not in steps.by_name):
        raise GatesError("the arguments after `--` go to one step; name exactly one step, and not a group")
    given = {names[0]: arguments} if arguments else {}
    if since:
        from gates.runner.affected import affected

        names = affected(workspace, asked, since)
        chosen = steps.select(names) if names else []
    planned = {step.name for step in chosen}
    unaffected = [step for step in asked if step.name not in planned]
    if left_out := [f"--without-step={step.name}" for step in unaffected if step.tests]:
        given = {step.name: left_out for step in chosen if step.judges_the_tests} | given
    inherited = _environment(workspace.repo.root) | dict(env or {})
    tasks = [
        _task(_with_arguments(step, given[step.name]), workspace, inherited)._replace(has_arguments=True)
        if step.name in given
        else _task(step, workspace, inherited)
        for step in chosen
    ]
    if since and workspace.config.table("baseline").get("touched") == "fail":
        tasks = [_with_touched_since(task, since) for task in tasks]
    is_complete = len(tasks) == len(steps.by_name) and not arguments
    return Plan(_tests_first(tasks), is_complete, steps.by_name, [step.name for step in unaffected])


def _tests_first(tasks: Sequence[Task]) -> list[Task]:
    """`gates tests` reads what the steps with `tests` have recorded, so it and all that need it come last."""
    late: dict[str, Task] = {}
    for task in tasks:
        if task.step.judges_the_tests or not late.keys().isdisjoint(task.step.needs):
            late[task.step.name] = task
    early = [task for task in tasks if task.step.name not in late]
    after = [task.step.name for task in early if task.step.tests]
    return [*early, *(task._replace(after=after) for task in late.values())]


def _with_touched_since(task: Task, commit: str) -> Task:
    """A gate is not given `--since`, since that would also excuse its older findings."""
    if task.step.kind == "gate":
        command = task.command._replace(env={**task.command.env, TOUCHED_SINCE: commit})
        return task._replace(command=command, touched_since=commit)
    return task._replace(touched_since=commit) if task.step.sarif else task


def _with_arguments(step: Step, arguments: Sequence[str]) -> Step:
    """It leaves no manifest, since that would take the place of the whole step's."""
    action: str | Sequence[str]
    if not isinstance(step.action, str):
        action = [*step.action, *arguments]
    elif step.kind == "run" and re.search(r"\$\{?[@*]", step.action):
        action = f"set -- {shlex.join(arguments)}\n{step.action}"
    elif step.kind == "run" and re.search(r"[;&|#\n]", _QUOTED.sub("", step.action.strip())):
        # At its end they could reach `tee` or `rm`.
        raise step.fault('this script is more than one command; write "$@" where the arguments belong', "run")
    else:
        action = f"{step.action.rstrip()} {shlex.join(arguments)}"
    return step._replace(action=action, tests=None, report=None)


def _environment(root: Path) -> dict[str, str]:
    env = hook.without_repository(inherited_environment()) | hook.index_for_gates(root)
    # A step's terminal only imitates ours, so a pager there would wait for keys that never come.
    return env | {"PAGER": "cat", "GIT_PAGER": "cat"} if os.isatty(1) else env


def _task(step: Step, workspace: Workspace, inherited: Mapping[str, str]) -> Task:
    if mode := pretence(step.env) or ignorance(step.env):
        raise step.fault(
            f"this turns on {mode}, so the step could pass without doing its work; remove that", "env"
        )
    if step.kind == "run":
        argv = as_argv(step.action)
        spelled = step.action if isinstance(step.action, str) else shlex.join(argv)
        if not argv[0]:
            raise step.fault("the program's name is empty; give one", "run")
    else:
        words = _words(step, workspace.config)
        if _needs_its_folder(step, words, workspace.repo.root):
            words.insert(1, os.path.relpath(step.config.folder, step.cwd))
        # -P, or a folder named gates in the project would be run in our place.
        argv = [sys.executable, "-P", "-m", "gates", *words] if step.kind == "gate" else [step.kind, *words]
        spelled = shlex.join(["gates" if step.kind == "gate" else step.kind, *words])
    if step.kind == "gate" and "GIT_WORK_TREE" in os.environ:
        # Without them our own program may not find the repository, and it passes them on to no other.
        inherited = {**inherited, **{name: os.environ[name] for name in _LOCATION if name in os.environ}}
    if step.kind == "gate":
        inherited = {**inherited, AS_A_STEP: "1"}
    cwd = workspace.repo.root / step.cwd
    timeout = DEFAULT_TIMEOUT if step.timeout is None else step.timeout
    env = {**inherited, "PWD": str(cwd), **step.env}
    if PYTHON_SITE in env and "PYTHONPATH" in step.env:
        env["PYTHONPATH"] = os.pathsep.join([env[PYTHON_SITE], env["PYTHONPATH"]])
    return Task(step, Command(argv, env, cwd, timeout, step.allow_survivors), spelled)


def _words(step: Step, config: Config) -> list[str]:
    """The gate, target or recipe, and any arguments after it."""
    try:
        words = shlex.split(str(step.action))
    except ValueError:
        raise step.fault("a quotation is not closed; close it", step.kind) from None
    known = (*registry.names(config), "check", "selftest")
    if step.kind == "gate" and words[0] not in known:
        advice = did_you_mean(words[0], known) or f"there are {', '.join(known)}"
        raise step.fault(f"there is no gate `{words[0]}`; {advice}", step.kind)
    if step.kind != "gate" and words[0].startswith("-"):
        raise step.fault(
            f'`{step.kind}` must begin with the name of what to run; to put options first, write run = "{step.kind} …"',
            step.kind,
        )
    if step.kind == "make" and (flags := unsafe_flags({"MAKEFLAGS": " ".join(["-s", *words[1:]])})):
        raise step.fault(
            f"under -{flags}, make would pass without doing its work; remove the flag", step.kind
        )
    return words


def _needs_its_folder(step: Step, words: Sequence[str], root: Path) -> bool:
    """A member's gate judges the member's files, as in `gates check`, unless the step names paths itself."""
    if step.kind != "gate" or not step.config.folder or words[0] in ("check", "selftest"):
        return False
    takes_paths = "paths" in getattr(registry.load(words[0]).options, "_fields", ())
    return takes_paths and not any(os.path.lexists(root / step.cwd / word) for word in words[1:])
