"""`gates determinism`."""

import sys
from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from gates import report
from gates.checks import policy
from gates.checks.gate import Scope
from gates.checks.registry import load
from gates.cli import options, shared
from gates.errors import GatesError
from gates.process.command import TIMED_OUT
from gates.report.terminal import printable


def determinism(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME...] | -- COMMAND...", help="Builds of the config; all by default."),
    ] = None,
    outputs: Annotated[
        list[str] | None,
        typer.Option(
            "--output", metavar="PATH", help="A file, folder or pattern that COMMAND writes; repeatable."
        ),
    ] = None,
    timeout: options.Timeout = None,
    no_reruns: Annotated[
        bool,
        typer.Option("--no-reruns", help="Build only twice, and leave the cause of a difference unnamed."),
    ] = False,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
) -> None:
    """Build twice under different conditions, and require the same bytes."""
    from gates.checks.determinism import builds, inspection

    if outputs and not (words and words[0]):
        raise GatesError("--output goes with a command; give `--output PATH -- COMMAND`")
    with shared.workspace_here(no_cache=False) as workspace:
        if outputs:
            paths = [workspace.repo.relative(it) for it in outputs]
            if not all(map(builds.OUTPUT.accepts, paths)):
                raise GatesError("--output cannot be the whole tree or .git; name what the command writes")
            chosen = [builds.Build("", words or (), paths, workspace.repo.relative("."))]
        else:
            chosen = builds.configured(workspace.config, words or ())
        if timeout is not None:
            chosen = [it._replace(timeout=timeout) for it in chosen]
        inspect = partial(inspection.inspect, chosen=chosen, reruns=not no_reruns, on_build=_show)
        outcome = policy.run(replace(load("determinism"), inspect=inspect), workspace, Scope(), strict=strict)
    ending = shared.report_and_exit([outcome], layout, concise=concise, allow_skipped=allow_skipped)
    raise typer.Exit(TIMED_OUT) if any(it["timed_out"] for it in outcome.details["builds"]) else ending


def _show(event: str) -> None:
    sys.stderr.write(f"gates: {printable(event)}\n")
    sys.stderr.flush()
