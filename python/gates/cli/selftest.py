"""`gates selftest`."""

import os
from collections import Counter
from typing import Annotated

import typer

from gates import report
from gates.errors import GatesError
from gates.pipeline import conformance, registry
from gates.report.terminal import printable
from gates.runner import canary


def selftest(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[GATE]...", help="By default, all built-in gates and no plugin."),
    ] = None,
    laws: Annotated[
        bool, typer.Option("--laws", help="Also test what every gate must do, such as obey --staged.")
    ] = False,
) -> None:
    """Test that each gate reports a known fault, and passes correct files."""
    for name in names or ():
        if name not in registry.BUILT_IN and name not in registry.plugins():
            raise GatesError(f"there is no gate `{name}`; `gates --help` lists them")
    tally = Counter[str]()
    for name in names or registry.BUILT_IN:
        for result in conformance.run(registry.load(name), with_laws=laws):
            report.write([printable(f"{name}: {result}")])
            tally[result.partition(":")[0]] += 1
    if not names and hasattr(os, "fork"):
        canary.run()
        report.write(
            ["run: ok: a leaked process and a hung step are ended and reported, and a clean step passes"]
        )
        tally["ok"] += 1
    report.write(
        [f"selftest: {', '.join(f'{number:,} {word}' for word, number in tally.items())}; nothing failed"]
    )
