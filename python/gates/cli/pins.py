"""`gates pins`."""

from collections.abc import Sequence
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
from gates.report.terminal import printable


def pins(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATHS]...", help="Files or folders of pins or their subjects; all by default."
        ),
    ] = None,
    prove: Annotated[
        bool, typer.Option("--prove", help="Mutate each pin's subjects, and require the pin to fail.")
    ] = False,
    accept: Annotated[
        bool,
        typer.Option(
            "--accept",
            help="With FILE:LINE PATH::NAME..., list the pin that has that control and those subjects. "
            "With ID... and --reason, allow mutants. Alone, follow what moved and drop what is gone.",
        ),
    ] = False,
    reason: Annotated[
        str | None, typer.Option("--reason", metavar="TEXT", help="Why no test can kill the mutant.")
    ] = None,
    jobs: options.Jobs = 1,
    staged: options.Staged = False,
    since: options.Since = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
) -> None:
    """Check the tests that fix a claim, and prove that they can fail."""
    if jobs != 1 and not prove:
        raise GatesError("--jobs goes with --prove; give both")
    if accept:
        if prove or staged or since is not None or layout is not report.Format.TEXT:
            raise GatesError(
                "--accept only edits the list; leave out --prove, --staged, --since and --format"
            )
        return _accept(paths or (), reason)
    if reason is not None:
        raise GatesError("--reason goes with --accept; give both")
    if prove and staged:
        raise GatesError("--prove runs a copy of the working tree; leave out --staged")
    with shared.workspace_here(no_cache=False, staged=staged) as workspace:
        gate = load("pins")
        if prove:
            from gates.checks.pins import proof

            gate = replace(
                gate, inspect=partial(proof.prove, jobs=jobs, on_trial=partial(shared.show_trial, workspace))
            )
        scope = Scope.of(workspace.repo, paths=paths or (), staged=staged, since=since)
        outcome = policy.run(gate, workspace, scope, strict=strict)
    raise shared.report_and_exit([outcome], layout, concise=concise, allow_skipped=allow_skipped)


def _accept(words: Sequence[str], reason: str | None) -> None:
    from gates.checks.pins import accept

    if reason is not None and (not words or any(":" in it for it in words)):
        raise GatesError("--reason allows a mutant; give it with the id that `gates pins --prove` prints")
    with shared.workspace_here(no_cache=False) as workspace:
        load("pins").canary(workspace)
        if reason is not None:
            said = accept.allow(workspace, words, reason)
        else:
            said = accept.add(workspace, words[0], words[1:]) if words else accept.sync(workspace)
    report.write(map(printable, said))
