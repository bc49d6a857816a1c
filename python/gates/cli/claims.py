"""`gates claims`."""

from collections.abc import Iterator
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
from gates.outcome import Outcome
from gates.report.terminal import printable


def claims(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATHS]...", help="Files or folders of claims or their subjects; all by default."
        ),
    ] = None,
    replay: Annotated[
        bool, typer.Option("--replay", help="Apply each refutation to a copy, and require its test to fail.")
    ] = False,
    jobs: options.Jobs = 1,
    staged: options.Staged = False,
    since: options.Since = None,
    layout: options.Format = report.Format.TEXT,
    concise: options.Concise = False,
    strict: options.Strict = False,
    allow_skipped: options.AllowSkipped = False,
) -> None:
    """List the `invariant:` tests, and what backs each."""
    if jobs != 1 and not replay:
        raise GatesError("--jobs goes with --replay; give both")
    if replay and staged:
        raise GatesError("--replay runs a copy of the working tree; leave out --staged")
    with shared.workspace_here(no_cache=False, staged=staged) as workspace:
        gate = load("claims")
        if replay:
            from gates.checks.claims.replay import replay as inspect

            gate = replace(
                gate, inspect=partial(inspect, jobs=jobs, on_trial=partial(shared.show_trial, workspace))
            )
        scope = Scope.of(workspace.repo, paths=paths or (), staged=staged, since=since)
        outcome = policy.run(gate, workspace, scope, strict=strict)
    if layout is report.Format.TEXT and not concise:
        report.write(map(printable, _listing(outcome)))
    raise shared.report_and_exit([outcome], layout, concise=concise, allow_skipped=allow_skipped)


def _listing(outcome: Outcome) -> Iterator[str]:
    for claim in outcome.details["claims"]:
        yield f"{claim['path']}:{claim['line']}: {claim['test']}"
        yield f"  invariant: {claim['invariant']}"
        yield from (f"  {it['use']}: {it['name']} in {it['path']}" for it in claim["registries"])
        yield from (
            f"  refuted ({it['status'].replace('-', ' ')}): {it['text']}" for it in claim["refutations"]
        )
        yield ""
