"""`gates run`."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from gates import report
from gates.cli import options
from gates.errors import GatesError, Interrupted
from gates.pipeline import registry
from gates.process.command import TIMED_OUT
from gates.report import steps
from gates.report.terminal import Painter, printable
from gates.runner import isolation, makeflags
from gates.runner.attempt import Surroundings
from gates.runner.hooks import Hook
from gates.runner.plan import plan
from gates.runner.reuse import Earlier
from gates.runner.run import Options, Run
from gates.runner.signing import Signing
from gates.runner.verdict import State
from gates.workspace.checkout import Checkout
from gates.workspace.config import notes_on_unread_configs
from gates.workspace.repo import WORKING_TREE, Repo, here
from gates.workspace.scope import resolve_since

_AFTER_DASHES = "gates.after-dashes"


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser would take the words after `--` for more names."""
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[_AFTER_DASHES] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


def run(
    context: typer.Context,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[STEP]... [-- ARGS]",
            help="The steps or groups to run; all by default. ARGS are added to the command of one step, "
            "which then records no pass.",
        ),
    ] = None,
    keep_going: Annotated[
        bool,
        typer.Option("--keep-going", "-k", help="After a step fails, still start those that do not need it."),
    ] = False,
    jobs: options.Jobs = 1,
    deadline: Annotated[
        float | None, options.duration("--deadline", "Give up on the whole run after this long.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would run, and run nothing.")] = False,
    check_workflow: Annotated[
        bool,
        typer.Option("--check-workflow", help="Run nothing, and compare the steps with GitHub's workflows."),
    ] = False,
    since: Annotated[
        str | None,
        typer.Option(
            "--since",
            metavar="REV",
            help="Run only the steps whose inputs have changed since the merge base of REV and HEAD.",
        ),
    ] = None,
    reuse: Annotated[
        bool, typer.Option("--reuse", help="Leave out each step that has already passed on the same inputs.")
    ] = False,
    isolated: Annotated[
        bool, typer.Option("--isolated", help="Run in a throw-away checkout of HEAD.")
    ] = False,
    sandbox: options.Sandbox = False,
    sign: Annotated[
        bool, typer.Option("--sign", help="If every step passes, sign a receipt for HEAD.")
    ] = False,
    key: Annotated[
        Path | None, typer.Option("--key", metavar="FILE", help="The private key to sign with.")
    ] = None,
    receipt: Annotated[
        Path | None,
        typer.Option(
            "--receipt",
            metavar="FILE",
            help="Write the receipt to this file instead of a git note. Only an older receipt is replaced.",
        ),
    ] = None,
    manifests: options.Manifests = None,
    layout: Annotated[
        report.Format,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="text, or json with the steps' output on stderr. With --check-workflow, also sarif or github.",
        ),
    ] = report.Format.TEXT,
    allow_skipped: options.AllowSkipped = False,
) -> None:
    """Run the configured steps, and record the result for `gates status`."""
    after_dashes = context.meta[_AFTER_DASHES]
    names, arguments = (names, after_dashes) if names else (after_dashes, [])
    if check_workflow:
        from gates.cli.gate import Common, run_gate

        if names or dry_run or sign or isolated or reuse:
            raise GatesError(
                "--check-workflow looks at every step and runs none; leave out the step names and the options for running"
            )
        workflow = registry.load("workflow")
        raise run_gate(workflow, workflow.options(), Common(layout, allow_skipped=allow_skipped))
    if layout is not report.Format.TEXT and (dry_run or layout is not report.Format.JSON):
        command, formats = ("--dry-run", "text") if dry_run else ("`gates run`", "text or json")
        raise GatesError(f"{command} has no --format {layout}; use {formats}")
    if sign != (key is not None) or (receipt and not sign):
        raise GatesError("to sign a receipt, give both --sign and --key FILE")
    pretence = "--dry-run" if dry_run else makeflags.pretence(os.environ)
    if sign and (pretence or since or reuse):
        mode = pretence or ("--since" if since else "--reuse")
        raise GatesError(f"a receipt needs every step to run, which {mode} would prevent; leave that out")
    home = Repo.open(here())
    hook = Hook.detect(home)
    with isolation.chosen(home, hook, names, isolated=isolated, may_copy=not sign) as place:
        workspace = place.workspace
        base, note = resolve_since(home, since, place.pushed)
        unread = notes_on_unread_configs(workspace.repo, WORKING_TREE, workspace.config)
        sys.stderr.writelines(f"{printable(it)}\n" for it in (note, *place.notes, *unread) if it)
        planned = plan(workspace, names, since=base, env=place.env, arguments=arguments)
        around = Surroundings(
            place, hook, sandbox, manifests, [key.absolute()] if key and key.is_file() else []
        )
        if pretence:
            reusable = (
                Earlier(around, planned, Checkout.read(workspace.repo.root)).reusable() if reuse else {}
            )
            closing = f"run: under {pretence} nothing runs, and no verdict is recorded"
            report.write([*steps.dry_run(planned, reusable), closing])
            # To `make -q`, 0 would say that there is nothing to do.
            raise typer.Exit(int(pretence == "make -q"))
        signing = Signing(home, workspace, planned, key, receipt)
        progress = steps.Progress(len(planned.tasks), spares_stdout=layout is report.Format.JSON)
        result = Run(around, planned, Options(jobs, keep_going, deadline, reuse, signing), progress).finish()
    if layout is report.Format.JSON:
        report.write([json.dumps(result.record)])
    else:
        paint = Painter.of(sys.stdout)
        report.write(
            [
                "",
                *steps.table(result.record, paint),
                *steps.written_files(result.changes, paint),
                *map(printable, signing.said),
            ]
        )
    if result.interrupted_by:
        raise Interrupted(result.interrupted_by)
    codes = {
        State.PASSED: 0,
        State.NOT_APPLICABLE: 0,
        State.SKIPPED: 0 if allow_skipped else 2,
        State.TIMED_OUT: TIMED_OUT,
    }
    code = codes.get(result.record["state"], 1)
    if signing.refusal:
        sys.stdout.flush()
        progress.say(f"{progress.paint('error', 'error')}: {printable(str(signing.refusal))}")
    raise typer.Exit(code or (2 if signing.refusal else 0))
