"""`gates exec`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer.core import TyperCommand

from gates.cli import options
from gates.errors import Interrupted
from gates.process import command, hook
from gates.process.supervisor import Output, Supervisor
from gates.report.console import Console, survivors
from gates.report.terminal import printable
from gates.wording import duration, interruption
from gates.workspace import Workspace
from gates.workspace.repo import WORKING_TREE, Repo, here
from gates.workspace.schema import NAME
from gates.workspace.steps import RUNNERS

if TYPE_CHECKING:
    from gates.runner.tested import Tested


class Command(TyperCommand):
    # The options after the program's name are its own.
    allow_interspersed_args = False


def exec_(
    argv: Annotated[list[str], typer.Argument(metavar="[--] COMMAND...", show_default=False)],
    timeout: options.Timeout = None,
    grace: Annotated[
        float | None,
        options.duration(
            "--grace", "How long a process has to exit after TERM, before it gets KILL.  [default: 5s]"
        ),
    ] = None,
    allow_survivors: Annotated[
        bool,
        typer.Option(
            "--allow-survivors",
            help="Do not end the processes that outlive the command, such as a build daemon.",
        ),
    ] = False,
    runner: Annotated[
        str | None,
        typer.Option(
            "--tests", metavar="RUNNER", help=f"Record which tests it executes: {', '.join(RUNNERS)}."
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(
            "--name", metavar="NAME", help="With --tests: the name under which the tests are recorded."
        ),
    ] = None,
    report: Annotated[
        str | None,
        typer.Option(
            "--report", metavar="PATTERN", help="With --tests junit: the XML files that the command writes."
        ),
    ] = None,
    manifests: options.Manifests = None,
    sandbox: options.Sandbox = False,
) -> None:
    """Run one command with a time-out, and end any process that it leaves behind."""
    if not argv[0]:
        raise typer.BadParameter("the program's name is empty")
    timeout = command.DEFAULT_TIMEOUT if timeout is None else timeout
    env = command.inherited_environment()
    if hook.is_started_by_git():
        env = hook.without_repository(env) | hook.index_for_gates(here())
    wanted = command.Command(argv, env, None, timeout, allow_survivors, reads_stdin=True)
    console = Console()
    with Supervisor(command.DEFAULT_GRACE if grace is None else grace) as supervisor:
        fault = None
        if runner or name or report or manifests:
            tested = _tested(
                wanted, runner, name, report, Output(console.output, console.is_merged, keeps_colour=True)
            )
            watched = tested.recorder
            wanted = _sandboxed(watched.command, [tested.scratch]) if sandbox else watched.command
            ending = supervisor.run(wanted, watched.output if watched.reads_output else None)
            fault = tested.conclude(ending, manifests)
        else:
            ending = supervisor.run(_sandboxed(wanted, []) if sandbox else wanted)
        number, spelled = supervisor.signal, f"`{shlex.join(argv)}`"
        if number:
            code, why = 128 + number, f"{spelled} was interrupted: {interruption(number)}"
        elif ending.timed_out:
            code, why = (
                command.TIMED_OUT,
                f"{spelled} timed out: its --timeout of {duration(timeout)} ran out",
            )
        elif fault and not ending.exit_code:
            code, why = 1, f"{spelled} failed: {fault}"
        else:
            code, why = ending.exit_code, ending.failure or ""
        lines = list(survivors(ending, was_stopped=bool(number or ending.timed_out)))
        if why:
            lines.insert(0, printable(why))
        console.say(*(line if line.startswith(" ") else f"gates: {line}" for line in lines))
    raise Interrupted(number) if number else typer.Exit(code)


def _sandboxed(wanted: command.Command, writable: list[Path]) -> command.Command:
    from gates.pipeline.registry import read_config
    from gates.runner.confine import Request, confined

    workspace = None
    if any((folder / ".git").exists() for folder in (here(), *here().parents)):
        repo = Repo.open(here())
        workspace = Workspace(repo, read_config(repo, WORKING_TREE))
    with confined(wanted, Request(workspace, None, True, writable)) as sandboxed:
        return sandboxed.command


def _tested(
    wanted: command.Command, runner: str | None, name: str | None, report: str | None, shown: Output
) -> "Tested":
    from gates.runner.tested import Tested
    from gates.tools.runners.manifest import Manifest

    if runner is None or runner not in RUNNERS:
        raise typer.BadParameter(f"give one of {', '.join(RUNNERS)}", param_hint="--tests")
    if name is None or not NAME.accepts(name):
        raise typer.BadParameter(f"--tests needs a name of {NAME.expected}", param_hint="--name")
    if (runner == "junit") != (report is not None):
        raise typer.BadParameter(
            "--tests junit and --report need each other; give both or neither", param_hint="--report"
        )
    repo = Repo.open(here())
    blank = Manifest(name, runner, repo.relative(".") or ".", wanted.argv, False, repo.find_commit("HEAD"), 0)
    return Tested(repo, blank, wanted._replace(cwd=here()), shown, report)
