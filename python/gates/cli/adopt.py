"""`gates adopt`."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from gates import report
from gates.adopt.model import Part, Plan, State
from gates.adopt.plan import NEED_STEPS, Choice, plan
from gates.adopt.write import write
from gates.cli import options
from gates.cli.gate import workspace_here
from gates.errors import GatesError
from gates.pipeline import registry, stages
from gates.report import adoption
from gates.report.progress import Terminal
from gates.report.terminal import Painter, is_interactive
from gates.workspace.adoption import PARTS, chosen_with
from gates.workspace.scope import Scope

# Few projects want a new file for one of these alone, so Enter says no.
_EXTRAS = ("verify-all", "agents")


def adopt(
    only: Annotated[
        list[str] | None,
        typer.Option(
            "--only", metavar="PART", help=f"Write only this part; repeatable. There are {', '.join(PARTS)}."
        ),
    ] = None,
    skip: Annotated[
        list[str] | None,
        typer.Option("--skip", metavar="PART", help="Do not write this part, now or later; repeatable."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the diff, and write nothing.")] = False,
    layout: options.TextOrJson = "text",
) -> None:
    """Show what gates finds here, and set up steps, hooks and CI."""
    if only and skip:
        raise GatesError("--only and --skip do not go together; leave out one of them")
    choice, paint = Choice(_names(only) if only else None, _names(skip or [])), Painter.of(sys.stdout)
    with workspace_here(no_cache=False) as (workspace, terminal):
        planned, config = plan(workspace, choice), workspace.config
        outcomes = [
            stages.run(gate, workspace, stages.scope_in_check(gate, config, Scope()))
            for gate in registry.gates_of_check(config)
            # What audit finds now is what this run mends.
            if gate.name != "audit"
        ]
        terminal.close()
        has_a_user = layout == "text" and sys.stdin and sys.stdin.isatty() and is_interactive(sys.stdout)
        asks = (
            has_a_user and not (only or skip or dry_run) and any(map(_is_a_question, planned.parts.items()))
        )
        if asks:
            report.write(
                [
                    *adoption.findings(outcomes, planned, paint),
                    *adoption.parts(planned, paint, done=False),
                    "",
                ]
            )
            if not (answers := _ask(terminal, planned, has_steps=config.has_table("steps"))):
                report.write(["nothing was written"])
                return
            planned = plan(workspace, answers)
        if planned.changes and not dry_run:
            write(workspace.repo, planned.changes)
    if layout == "json":
        report.write([adoption.as_json(outcomes, planned, dry_run=dry_run)])
        return
    if not asks:
        report.write(
            [*adoption.findings(outcomes, planned, paint), *adoption.parts(planned, paint, done=not dry_run)]
        )
    report.write(
        [*(adoption.diff(planned) if dry_run else ()), *adoption.closing(planned, paint, dry_run=dry_run)]
    )


def _names(values: Sequence[str]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",")]


def _is_a_question(named: tuple[str, Part]) -> bool:
    return named[0] != "record" and bool(named[1].change)


def _ask(terminal: Terminal, planned: Plan, *, has_steps: bool) -> Choice | None:
    """None if the user wants nothing written."""
    files: dict[str, dict[str, bool]] = {}
    for name, part in filter(_is_a_question, planned.parts.items()):
        files.setdefault(chosen_with(name), {})[str(part.path)] = part.state is State.CREATED
    refused: list[str] = []
    for name, is_new in files.items():
        if name in NEED_STEPS and "config" in refused and not has_steps:
            refused.append(name)
        else:
            is_an_extra = name in _EXTRAS and all(is_new.values())
            answer = _yes_or_no(terminal, f"Write {name} ({', '.join(is_new)})?", default=not is_an_extra)
            if answer is None:
                return None
            refused += [] if answer else [name]
    if len(refused) == len(files):
        return None
    wanted = [
        name for name in PARTS if name not in refused and planned.parts[name].state is not State.DECLINED
    ]
    # To turn down an update is not to give up the part.
    return Choice(wanted, [name for name in refused if name not in planned.adopted])


def _yes_or_no(terminal: Terminal, question: str, *, default: bool) -> bool | None:
    """None if the input has ended."""
    meanings, complaint = {"": default, "y": True, "yes": True, "n": False, "no": False}, None
    while (answer := terminal.ask(f"{question} {'[Y/n]' if default else '[y/N]'}", complaint)) is not None:
        if answer.lower() in meanings:
            return meanings[answer.lower()]
        complaint = "answer y or n"
    return None
