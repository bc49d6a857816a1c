"""The command of every gate, made from its declaration; and `gates check`, which runs several."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from inspect import Parameter, Signature
from typing import Annotated, Any, NamedTuple, cast, get_args, get_type_hints

import typer

from gates import report
from gates.api import Argument, Gate, Option
from gates.cli import options
from gates.errors import GatesError
from gates.outcome import Outcome
from gates.pipeline import registry, stages
from gates.process.command import AS_A_STEP, NOTHING_EXAMINED
from gates.report.progress import Terminal
from gates.report.terminal import printable
from gates.workspace import Workspace
from gates.workspace.config import notes_on_unread_configs
from gates.workspace.repo import here
from gates.workspace.scope import Scope

# `gates run` sets it for a gate that is a step. It is not for whatever that gate starts.
_IS_A_STEP = bool(os.environ.pop(AS_A_STEP, None))
# They are kept until the process ends, which is quicker than to free a large report object by object.
_SHOWN: list[Outcome] = []


class Common(NamedTuple):
    """The options that no gate declares. One that executes has only the first four."""

    layout: options.Format = report.Format.TEXT
    concise: options.Concise = False
    strict: options.Strict = False
    allow_skipped: options.AllowSkipped = False
    staged: options.Staged = False
    since: options.Since = None
    no_cache: options.NoCache = False
    fetch: options.Fetch = False


class _CheckOptions(NamedTuple):
    skip: Annotated[list[str] | None, Option("Leave this gate out, and say so; repeatable.", "GATE")] = None


def add(app: typer.Typer, gate: Gate) -> None:
    if isinstance(gate.options, Mapping):
        group = typer.Typer(help=gate.summary, no_args_is_help=True, rich_markup_mode=None)
        for name, declared in gate.options.items():
            group.command(name, help=declared.__doc__)(_command(gate, declared))
        app.add_typer(group, name=gate.name)
    else:
        app.command(gate.name, help=gate.summary)(_command(gate, gate.options))


def _command(gate: Gate, declared: Any) -> Callable[..., None]:
    def command(**values: Any) -> None:
        own = declared(**{name: values.pop(name) for name in declared._fields})
        raise run_gate(gate, own, Common(**values))

    shared = _parameters(Common)
    return _with_signature(command, [*_parameters(declared), *(shared[:4] if gate.executes else shared)])


def run_gate(gate: Gate, own: Any, common: Common) -> typer.Exit:
    """`own` are the gate's own options."""
    _refuse_bad_combinations(own, common)
    with _opened(common) as (workspace, scope, terminal):
        if (lines := stages.act(gate, workspace, scope, own, terminal)) is not None:
            terminal.close()
            report.write(map(printable, lines))
            return typer.Exit()
        outcome = stages.run(gate, workspace, scope, own, strict=common.strict, console=terminal)
        outcome.notes += notes_on_unread_configs(workspace.repo, scope.view, workspace.config)
    return _show([outcome], common)


def _check(**values: Any) -> None:
    """Run cite and the configured gates that only read files."""
    left_out, common = values.pop("skip") or (), Common(**values)
    with _opened(common) as (workspace, scope, _):
        gates = registry.gates_of_check(workspace.config)
        for name in set(left_out).difference(registry.names(workspace.config)):
            raise GatesError(f"there is no gate `{name}` to skip; `gates --help` lists them")
        outcomes = [
            Outcome(gate.name, reason="it was not run here, because of --skip")
            if gate.name in left_out
            else stages.run(
                gate, workspace, stages.scope_in_check(gate, workspace.config, scope), strict=common.strict
            )
            for gate in gates
        ]
        outcomes[-1].notes += notes_on_unread_configs(workspace.repo, scope.view, workspace.config)
    raise _show(outcomes, common)


@contextmanager
def _opened(common: Common) -> Iterator[tuple[Workspace, Scope, Terminal]]:
    with workspace_here(staged=common.staged, no_cache=common.no_cache, fetch=common.fetch) as (
        workspace,
        terminal,
    ):
        yield workspace, Scope.of(workspace.repo, staged=common.staged, since=common.since), terminal


@contextmanager
def workspace_here(
    *, no_cache: bool, staged: bool = False, fetch: bool = False
) -> Iterator[tuple[Workspace, Terminal]]:
    with (
        Terminal() as terminal,
        registry.open_workspace(
            here(), staged=staged, cache=not no_cache, fetch=fetch, on_progress=terminal.advance
        ) as workspace,
    ):
        yield workspace, terminal


def _show(outcomes: Sequence[Outcome], common: Common) -> typer.Exit:
    _SHOWN.extend(outcomes)
    reply, exit_code = outcomes[0].display.reply, outcomes[0].display.exit_code
    if reply and common.layout is report.Format.TEXT:
        report.write(map(printable, reply.lines))
        sys.stderr.write(f"{printable(reply.aside)}\n" if reply.aside else "")
    elif reply and common.layout is not report.Format.JSON:
        raise GatesError(
            f"--format {common.layout} is for findings, and these options list something else; use --format text or json"
        )
    else:
        report.show(
            outcomes, common.layout, registry.rules_of(it.gate for it in outcomes), concise=common.concise
        )
    if reply:
        return typer.Exit()
    code = exit_code or report.exit_code(outcomes, allow_skipped=common.allow_skipped)
    return typer.Exit(
        NOTHING_EXAMINED if _IS_A_STEP and not code and not any(it.examined for it in outcomes) else code
    )


def _parameters(declared: Any) -> list[Parameter]:
    """One for each field of a NamedTuple, as typer wants it."""
    parameters = []
    for name, hint in get_type_hints(declared, include_extras=True).items():
        kind, described = get_args(hint)[:2]
        if isinstance(described, Argument):
            described = typer.Argument(help=described.help, metavar=described.metavar)
        elif isinstance(described, Option):
            described = options.for_typer(described._replace(flags=_flags(name, described)))
        default = declared._field_defaults[name]
        parameters.append(
            Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, described])
        )
    return parameters


def _with_signature(function: Any, parameters: Sequence[Parameter]) -> Callable[..., None]:
    function.__signature__ = Signature(parameters)
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return cast("Callable[..., None]", function)


def _flags(name: str, described: Option | Argument) -> Sequence[str]:
    if isinstance(described, Argument):
        return [name.upper()]
    return described.flags or [f"--{name.replace('_', '-')}"]


def _refuse_bad_combinations(own: Any, common: Common) -> None:
    hints = get_type_hints(type(own), include_extras=True)
    chosen = [
        (name, get_args(hints[name])[1])
        for name, value in own._asdict().items()
        if value != own._field_defaults[name]
    ]
    given = {_flags(name, described)[0]: described for name, described in chosen}
    shared = {
        "--staged": common.staged,
        "--since": common.since,
        "--format": common.layout is not report.Format.TEXT,
    }
    flags = {*given, *(flag for flag, value in shared.items() if value not in (None, False))}
    for flag, option in given.items():
        for other in sorted(flags.intersection(option.excludes) - {flag}):
            raise GatesError(f"{flag} and {other} do not go together; leave out one of them")
        if isinstance(option, Option) and option.needs and flags.isdisjoint(option.needs):
            raise GatesError(f"{flag} goes with {' or '.join(option.needs)}; give both")


check = _with_signature(_check, [*_parameters(_CheckOptions), *_parameters(Common)])
