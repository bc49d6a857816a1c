"""`gates forge`: GitHub enforces the protection, and has the labels and metadata, that the config names."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from gates.api import Context, Gate, Option, Rule
from gates.checks.forge import comparison, sync
from gates.options import API_URL, REQUEST_TIMEOUT
from gates.tools.github import live, protection, wanted
from gates.tools.github.live import Live
from gates.tools.github.protection import Protection, Source
from gates.tools.github.reading import Json, Reader
from gates.workspace.config import Config


class Plan(NamedTuple):
    """Report how GitHub differs from [forge]. It only reads."""

    api_url: Annotated[str | None, API_URL] = None
    timeout: Annotated[float | None, REQUEST_TIMEOUT] = None


class Sync(NamedTuple):
    """Show the requests that would make GitHub match [forge]. Only --remote sends them."""

    remote: Annotated[bool, Option("Send the requests, and check that GitHub applied them.")] = False
    api_url: Annotated[str | None, API_URL] = None
    timeout: Annotated[float | None, REQUEST_TIMEOUT] = None


def check(context: Context[Any, Plan | Sync]) -> None:
    context.judges_the_tree = False
    options, asked = context.options, wanted.read(context.config)
    writes = isinstance(options, Sync) and options.remote
    with live.client_for(context.workspace, asked, options.api_url, options.timeout, writes=writes) as client:
        found = live.read(Reader(client, asked.repository), asked)
        if isinstance(options, Sync):
            sync.sync(context, client, asked, found, remote=writes)
        else:
            comparison.compare(context, asked, found)


def _canary(context: Context[Any, Any]) -> Sequence[Rule]:
    """A repository that has drifted in every way, and its twin once the planned write is made."""
    settings = {"no_deletion": True, "required_reviews": 2}
    table = {"repository": "o/r", "description": "d", "labels": {"bug": {}}, "protection": settings}
    asked = wanted.read(Config(tables={"forge": table}))
    reviews = {"type": "pull_request", "parameters": {protection.APPROVALS: 1}}
    lax: Json = {"id": 1, "rules": [{"type": "deletion"}, reviews], "bypass_actors": []}
    comparison.compare(
        context, asked, _with_ruleset({**lax, "bypass_actors": [{"actor_type": "Team"}]}, is_tidy=False)
    )
    written = [write.body for write in sync.plan(asked, _with_ruleset(lax), lax)]
    comparison.compare(context, asked, _with_ruleset(written[0] if written else lax))
    return comparison.ALL


def _with_ruleset(ruleset: Json, *, is_tidy: bool = True) -> Live:
    source = Source("canary", frozenset(protection.of_rules(ruleset["rules"])), protection.bypass_of(ruleset))
    labels = {"bug": {"name": "bug", "color": "ffffff"}} if is_tidy else {}
    return Live({"description": "d" if is_tidy else None}, {"main": Protection([source])}, labels, ())


GATE = Gate(
    name="forge",
    summary="Compare branch protection, labels and metadata on GitHub with the config, and sync them.",
    rules=comparison.ALL,
    check=check,
    settings=wanted.Settings,
    options={"plan": Plan, "sync": Sync},
    executes=True,
    canary=_canary,
    # What it reads is on GitHub.
    examples=[],
)
