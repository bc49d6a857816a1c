"""The writes that end the drift: all planned before the first is sent, and read back after the last."""

import json
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from gates.api import Context
from gates.checks.forge.comparison import compare
from gates.errors import GatesError
from gates.tools.github import drift, live
from gates.tools.github.client import Client
from gates.tools.github.live import Live
from gates.tools.github.protection import (
    APPROVALS,
    CHECKS,
    PLAIN_RULES,
    REVIEW_PARAMETERS,
    REVIEWS,
    Guarantee,
)
from gates.tools.github.reading import Json, Reader, expecting_github, segment
from gates.tools.github.wanted import MAX_TOPICS, Wanted
from gates.wording import count


class Write(NamedTuple):
    method: str
    # Below the repository's own.
    path: str
    body: dict[str, Any]


def sync(context: Context[Any, Any], client: Client, asked: Wanted, found: Live, *, remote: bool) -> None:
    for protection in found.branches.values():
        for why in protection.unreadable:
            raise GatesError(f"{why}. Nothing was written")
    reader = Reader(client, asked.repository)
    own = reader.ruleset_named(NAME) if asked.guarantees else None
    writes = plan(asked, found, own)
    if remote and writes:
        found = _send(client, asked, writes)
    compare(context, asked, found)
    context.note(
        *(f"the ruleset `{NAME}` keeps {it}, which [forge] does not ask for" for it in kept(asked, own or {}))
    )
    if (remote or not writes) and _lacks_protection(asked, found):
        context.note(
            f"a setting is still not enforced, and sync cannot mend that; on GitHub, check which refs the ruleset `{NAME}` excludes"
        )
    shown = [it._replace(path=reader.path + it.path) for it in writes]
    context.outcome.details["writes"] = [{**it._asdict(), "sent": remote} for it in shown]
    context.summarize(*_summary(shown, remote=remote))


def plan(asked: Wanted, found: Live, own: Json | None) -> list[Write]:
    """Raises for a write that is bound to fail. The ruleset, which needs the most rights, goes first."""
    writes = list(_ruleset_write(asked, own)) if _lacks_protection(asked, found) else []
    if fields := drift.fields(asked, found):
        writes.append(Write("PATCH", "", fields))
    if missing := drift.topics(asked, found):
        if len(names := [*found.topics, *missing]) > MAX_TOPICS:
            raise GatesError(
                f"together with those on GitHub there would be {len(names)} topics, but GitHub allows {MAX_TOPICS}; remove some"
            )
        writes.append(Write("PUT", "/topics", {"names": names}))
    for name, changes in drift.labels(asked, found).items():
        if label := found.labels.get(name.lower()):
            writes.append(Write("PATCH", f"/labels/{segment(label['name'])}", changes))
        else:
            writes.append(Write("POST", "/labels", {"name": name, **changes}))
    if writes and found.metadata.get("archived"):
        raise GatesError(f"{asked.repository} is archived, so it takes no writes; unarchive it on GitHub")
    return writes


def _lacks_protection(asked: Wanted, found: Live) -> bool:
    return any(it.state is drift.State.MISSING for it in drift.standings(asked, found))


def _ruleset_write(asked: Wanted, own: Json | None) -> Iterator[Write]:
    body = merged(asked, own)
    if own is None:
        yield Write("POST", "/rulesets", body)
    elif body["target"] != "branch":
        raise GatesError(f"the ruleset `{NAME}` on GitHub is not for branches; rename it there")
    elif own.get("bypass_actors") is None:
        raise GatesError(
            f"the token cannot see who may bypass the ruleset `{NAME}`, and a write could erase that list; use a token that may edit it"
        )
    elif body != writable(own):
        yield Write("PUT", f"/rulesets/{int(own['id'])}", body)


def _send(client: Client, asked: Wanted, writes: Sequence[Write]) -> Live:
    reader, done = Reader(client, asked.repository), []
    try:
        for method, path, body in writes:
            client.send(method, reader.path + path, body)
            done.append(f"{method} {reader.path}{path}")
        with expecting_github():
            return _read_back(reader, asked, writes)
    except GatesError as error:
        raise GatesError(f"{error}. GitHub had accepted {', '.join(done) or 'no write'}") from None


def _read_back(reader: Reader, asked: Wanted, writes: Sequence[Write]) -> Live:
    found = live.read(reader, asked)
    lost = [*drift.fields(asked, found), *(f"label `{it}`" for it in drift.labels(asked, found))]
    for _, path, body in writes:
        if path == "/topics" and not holds(list(found.topics), body["names"]):
            lost.append("topics")
        elif path.startswith("/rulesets") and not holds(reader.ruleset_named(NAME), body):
            lost.append(f"ruleset `{NAME}`")
    if lost:
        raise GatesError(
            f"after the writes, GitHub still shows other values for the {', '.join(lost)}; check them there"
        )
    return found


def _summary(writes: Sequence[Write], *, remote: bool) -> Iterator[str]:
    many = count(len(writes), "write")
    yield (
        "nothing to write"
        if not writes
        else f"sent {many}, and read back:"
        if remote
        else f"--remote would send {many}:"
    )
    for method, path, body in writes:
        yield f"  {method} {path} {json.dumps(body, ensure_ascii=False)}"


NAME = "gates"
_STATUS = "required_status_checks"
# GitHub requires each of these parameters. Here they demand nothing.
_LAXEST: Json = {
    "pull_request": {
        APPROVALS: 0,
        **dict.fromkeys(REVIEW_PARAMETERS.values(), False),
        "require_last_push_approval": False,
        "required_review_thread_resolution": False,
    },
    _STATUS: {_STATUS: [], "strict_required_status_checks_policy": False},
}


def writable(live: Json) -> dict[str, Any]:
    """The part of a ruleset that a request sets."""
    keys = ("name", "target", "enforcement", "bypass_actors", "conditions", "rules")
    return {key: deepcopy(live[key]) for key in keys if live.get(key) is not None}


def merged(wanted: Wanted, live: Json | None) -> dict[str, Any]:
    body = {
        "name": NAME,
        "target": "branch",
        "bypass_actors": [],
        **writable(live or {}),
        "enforcement": "active",
    }
    refs = body.setdefault("conditions", {}).setdefault("ref_name", {})
    include, own = refs.get("include", []), _refs(wanted)
    refs["include"] = include + [it for it in own if it not in include]
    refs["exclude"] = [it for it in refs.get("exclude", ()) if it not in own]
    rules = body.setdefault("rules", [])
    for guarantee in wanted.guarantees:
        _add(rules, guarantee)
    return body


def kept(wanted: Wanted, live: Json) -> Iterator[str]:
    """What the live ruleset has beyond the config."""
    bare = {it["type"]: it.get("parameters", {}) for it in merged(wanted, None)["rules"]}
    included = ((live.get("conditions") or {}).get("ref_name") or {}).get("include", ())
    yield from (f"the ref `{it}`" for it in included if it not in _refs(wanted))
    for rule in live.get("rules", ()):
        if (own := bare.get(rule["type"])) is None:
            yield f"the rule `{rule['type']}`"
            continue
        for key, value in rule.get("parameters", {}).items():
            if key == _STATUS:
                extra = [
                    it["context"] for it in value if Guarantee(CHECKS, it["context"]) not in wanted.guarantees
                ]
                yield from (f"the required check `{it}`" for it in extra)
            elif key == "do_not_enforce_on_create" and value:
                yield f"the laxer `{key} = true`"
            elif isinstance(value, int) and value > own.get(key, 0):
                yield f"the stricter `{key} = {str(value).lower()}`"


def holds(live: Any, sent: Any) -> bool:
    """GitHub adds defaults to what it is sent, and may reorder it."""
    if isinstance(sent, dict):
        return isinstance(live, dict) and all(holds(live.get(key), it) for key, it in sent.items())
    if isinstance(sent, list):
        return isinstance(live, list) and all(any(holds(one, it) for one in live) for it in sent)
    return bool(live == sent)


def _refs(wanted: Wanted) -> Sequence[str]:
    return [f"refs/heads/{it}" for it in wanted.branches] or ["~DEFAULT_BRANCH"]


def _add(rules: list[dict[str, Any]], guarantee: Guarantee) -> None:
    setting, value = guarantee
    kind = PLAIN_RULES.get(setting) or (_STATUS if setting == CHECKS else "pull_request")
    if (rule := next((it for it in rules if it["type"] == kind), None)) is None:
        rules.append(rule := {"type": kind})
    if kind not in _LAXEST:
        return
    parameters = rule["parameters"] = deepcopy(_LAXEST[kind]) | rule.get("parameters", {})
    if setting == REVIEWS and isinstance(value, int):
        parameters[APPROVALS] = max(parameters[APPROVALS], value)
    elif setting != CHECKS:
        parameters[REVIEW_PARAMETERS[setting]] = True
    elif all(it["context"] != value for it in parameters[_STATUS]):
        parameters[_STATUS].append({"context": value})
