"""The `gates` command: it parses, calls and renders."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from gates._core import __version__
from gates.errors import GatesError, Interrupted
from gates.report.terminal import Painter, inert, printable

NO_VERDICT = 2
EXEC_FAILURE = 125
INTERRUPTED = 130
BROKEN_PIPE = 141

# Each is the function of its name in the module of its name, with a trailing `_` if Python has taken it.
# Only the command that was asked for is imported: start-up matters in a hook.
_OWN_COMMANDS = (
    "adopt",
    "run",
    "exec",
    "status",
    "receipt",
    "server",
    "baseline",
    "make",
    "explain",
    "schema",
    "selftest",
)
_SECTIONS = {
    "Start here": ("cite", "tests", "check", "baseline", "adopt"),
    "Run commands and builds": ("exec", "run", "status", "determinism"),
    "Tools": ("explain", "server", "make", "receipt", "schema", "selftest"),
}


def sections() -> dict[str, Sequence[str]]:
    """Our commands under their headings in `--help`. A gate that has no place among the first goes last."""
    from gates.pipeline import registry

    placed = {name for names in _SECTIONS.values() for name in names}
    return {
        **_SECTIONS,
        "Gates for special needs": [name for name in registry.BUILT_IN if name not in placed],
    }


class _Sections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        from gates.pipeline import registry

        summaries = {name: command.get_short_help_str(200) for name, command in self.commands.items()}
        for title, names in {**sections(), "Plugins": list(registry.plugins())}.items():
            # A plugin is not imported for this, so a broken one does no harm here.
            rows = [(name.ljust(12), summaries.get(name, f"See `gates {name} --help`.")) for name in names]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def build(arguments: Sequence[str]) -> typer.Typer:
    names = [] if list(arguments) == ["--version"] else _commands_for("".join(arguments[:1]))
    app = typer.Typer(
        add_completion=len(names) != 1,
        cls=_Sections,
        help="Checks what a passing CI run does not: that the docs match the code, that every test ran, and more. "
        "Start with `gates cite`.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_root)
    for name in names:
        _add(app, name)
    return app


def _commands_for(first: str) -> list[str]:
    """The one that the first argument names, or else all of ours."""
    if first in _OWN_COMMANDS:
        return [first]
    from gates.pipeline import registry

    ours = [*_OWN_COMMANDS, "check", *registry.BUILT_IN]
    return [first] if first in ours or first in registry.plugins() else ours


def _add(app: typer.Typer, name: str) -> None:
    if name in _OWN_COMMANDS:
        module = import_module(f"gates.cli.{name}")
        command = getattr(module, name, None) or getattr(module, f"{name}_")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, cls=getattr(module, "Command", None))(command)
        return
    from gates.cli import gate
    from gates.pipeline import registry

    if name == "check":
        app.command(name)(gate.check)
    else:
        with registry.blaming_plugin(name):
            gate.add(app, registry.load(name))


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"gates {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> NoReturn:
    # A run makes many small objects and no cycles worth collecting.
    gc.disable()
    if hasattr(signal, "SIGCHLD"):
        # If a caller left it ignored, every program that we start would seem to succeed.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if sys.stdout is None or sys.stderr is None:
        os._exit(
            _fail("stdout is closed; to discard the report, redirect it to /dev/null")
            if sys.stderr
            else _own_failure()
        )
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    code = _run()
    try:
        sys.stdout.flush()
    except OSError as error:
        code = (
            BROKEN_PIPE
            if isinstance(error, BrokenPipeError)
            else _fail(f"cannot write the report: {error.strerror}")
        )
    sys.stderr.flush()
    # Python's own exit would first free every object.
    os._exit(code)


def _run() -> int:
    try:
        build(sys.argv[1:])(prog_name="gates")
    except SystemExit as ended:
        # typer answers a closed pipe with 1, which would read as a finding.
        if isinstance(ended.__context__, BrokenPipeError):
            return BROKEN_PIPE
        is_misuse = ended.code == NO_VERDICT and not isinstance(ended.__context__, typer.Exit)
        return _own_failure() if is_misuse else int(ended.code or 0)
    except Interrupted as interrupt:
        return _end_by(interrupt.signal)
    except KeyboardInterrupt:
        return INTERRUPTED
    except GatesError as error:
        return _fail(str(error))
    except UnicodeEncodeError as error:
        return _fail(f"`{error.object}` is not valid UTF-8; check the argument")
    except OSError as error:
        return _fail(
            f"{error.filename or 'input or output'}: {error.strerror}; check permissions and free space"
        )
    except BaseException as error:  # a Rust panic is no Exception
        if os.environ.get("GATES_TRACEBACK"):
            raise
        return _fail(
            f"a bug in gates {__version__}: {error!r}; please run it again with GATES_TRACEBACK=1, and report the output"
        )
    return 0


def _end_by(number: int) -> int:
    if number == signal.SIGINT and any(map(os.isatty, range(3))):
        # A shell goes on with its loop after Ctrl-C, unless its child died of it.
        with suppress(OSError):
            sys.stdout.flush()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    return 128 + number


def _fail(message: str) -> int:
    sys.stderr.write(f"{Painter.of(sys.stderr)('error', 'error')}: {inert(printable(message))}\n")
    return _own_failure()


def _own_failure() -> int:
    # The exit codes of `gates exec` are its command's, and 2 is a common one.
    return EXEC_FAILURE if sys.argv[1:2] == ["exec"] else NO_VERDICT
