"""`gates exec`."""

import shlex
from typing import Annotated

import typer
from typer.core import TyperCommand

from gates.cli import options
from gates.process import command
from gates.process.supervisor import Supervisor
from gates.report.console import Console, survivors
from gates.report.terminal import printable
from gates.wording import duration, interruption


class Command(TyperCommand):
    # The options after the program's name are its own.
    allow_interspersed_args = False


def exec_(
    argv: Annotated[list[str], typer.Argument(metavar="[--] COMMAND...", show_default=False)],
    timeout: options.Timeout = None,
    grace: Annotated[
        float | None, options.duration("--grace", "The time between TERM and KILL.  [default: 5s]")
    ] = None,
    allow_survivors: Annotated[
        bool,
        typer.Option(
            "--allow-survivors", help="Leave running what the command leaves, such as a build daemon."
        ),
    ] = False,
) -> None:
    """Run one command so that it cannot hang, and leaves nothing behind."""
    if not argv[0]:
        raise typer.BadParameter("the program's name is empty")
    timeout = command.DEFAULT_TIMEOUT if timeout is None else timeout
    wanted = command.Command(
        argv, command.inherited_environment(), None, timeout, allow_survivors, reads_stdin=True
    )
    console = Console()
    with Supervisor(command.DEFAULT_GRACE if grace is None else grace) as supervisor:
        ending = supervisor.run(wanted)
        number, spelled = supervisor.signal, f"`{shlex.join(argv)}`"
        if number:
            code, why = 128 + number, f"{spelled} was interrupted: {interruption(number)}"
        elif ending.timed_out:
            code, why = (
                command.TIMED_OUT,
                f"{spelled} timed out: its --timeout of {duration(timeout)} ran out",
            )
        else:
            code, why = ending.exit_code, ending.failure or ""
        lines = [printable(why)] * bool(why) + list(survivors(ending, was_stopped=bool(why)))
        console.say(*(line if line.startswith(" ") else f"gates: {line}" for line in lines))
    raise typer.Exit(code)
