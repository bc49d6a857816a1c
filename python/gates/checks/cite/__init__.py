"""`gates cite`: every reference to code, with line numbers or without, still points at what it pointed at.

The engine in Rust finds, dates and places them. `inspection` reports its results, which `describe` and `references` put
into words, and `fixing` has `edits` write the repairs. `details` has the further fields of a finding in JSON. The other
modules each serve one option.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from gates.api import Example, Gate
from gates.checks.cite import rules
from gates.checks.cite.inspection import Inspection, inspect
from gates.checks.cite.options import Cite, Options, Settings
from gates.workspace import store
from gates.workspace.citations import records


def _from(module: str, function: str) -> Callable[..., Any]:
    """A function of a module that is imported only for the option that it serves, since start-up matters in a hook."""
    return lambda *arguments: getattr(import_module(f"{__name__}.{module}"), function)(*arguments)


def check(context: Cite) -> Inspection:
    options = context.options
    settled = _from("fixing", "settle_conflicts")(context) if options.fix or options.diff else []
    inspection = inspect(context, context.scope.paths)
    if options.list_all and not context.scope.is_comparison:
        _from("listing", "list_all")(context.outcome, inspection.citations, inspection.references)
    if options.citing is not None:
        _from("listing", "list_citing")(context.outcome, inspection.survey, context.repo, options.citing)
    return inspection._replace(settlements=settled)


_PAGE = "The first value is at canary.py:1.\n\nThe second is at canary.py:2.\n"

GATE = Gate(
    name="cite",
    summary="Find and repair outdated references to code in docs and comments.",
    rules=rules.ALL,
    check=check,
    settings=Settings,
    options=Options,
    stores=[records.PATH, store.DEFINITIONS],
    actions={
        "accept": _from("review", "accept"),
        "apply": _from("decisions", "apply"),
        "why": _from("why", "why"),
        "new": lambda context: [_from("compose", "compose")(context.repo, context.options.new)],
    },
    fixes={
        "diff": _from("fixing", "preview"),
        "fix": _from("fixing", "fix"),
        "review": _from("review", "review"),
    },
    unused_pattern=rules.UNUSED_IGNORE,
    examples=[
        Example(
            "a drifted citation is reported and repaired, and its sound twin is not",
            sound={"canary.md": _PAGE, "canary.py": "first = 1\nsecond = 2\n"},
            # The page changes too, so that dating by its last edit would miss the drift.
            faulty={"canary.md": f"{_PAGE}\nEdited.\n", "canary.py": "first = 1\ninserted = 3\nsecond = 2\n"},
            reports=[rules.MOVED],
            mend=["--fix"],
        )
    ],
)
