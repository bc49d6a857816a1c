"""`hook:` pointers: a hook of pre-commit, a job of lefthook, or a tracked hook file."""

import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from gates.checks.rules.standing import RESOLVED, Standing, best, inert, missing, unchecked, untracked
from gates.errors import GatesError
from gates.tools.document import listed, parse, table
from gates.workspace import toml

_PRE_COMMIT = ".pre-commit-config.yaml"
_LEFTHOOK = re.compile(r"(\.|\.config/)?lefthook\.(ya?ml|toml|jsonc?)")
# Git ignores the status of its other hooks, so they stop nothing.
_BLOCKING = re.compile(
    r"pre-(applypatch|commit|merge-commit|rebase|push|receive)|(applypatch|prepare-commit|commit)-msg|update"
)
_OLD_STAGES = {"commit": "pre-commit", "merge-commit": "pre-merge-commit", "push": "pre-push"}


def resolve(name: str, tracked: Collection[str], read: Callable[[str], str | None]) -> Standing:
    found: list[tuple[str, Standing]] = []
    doubts = []
    for path in sorted(it for it in tracked if it == _PRE_COMMIT or _LEFTHOOK.fullmatch(it)):
        if (text := read(path)) is None or path.endswith(".jsonc"):
            doubts.append(unchecked(f"{path} cannot be read"))
            continue
        top = _document(text, path)
        found += _pre_commit(top) if path == _PRE_COMMIT else _lefthook(top)
        if any(top.get(key) for key in ("extends", "remotes", "remote")):
            doubts.append(unchecked(f"{path} takes hooks from other files"))
    if standing := best(it for known, it in found if known == name):
        return standing
    if name in tracked:
        is_hook = _BLOCKING.fullmatch(posixpath.basename(name))
        return (
            RESOLVED
            if is_hook
            else inert(f"{name} is not named after a git hook that can stop a commit or push")
        )
    if "/" in name:
        return untracked(name)
    why = "no tracked config of pre-commit or lefthook has such a hook"
    return doubts[0] if doubts else missing(why, name, (known for known, _ in found))


def _document(text: str, path: str) -> Mapping[str, Any]:
    if path.endswith(("yml", "yaml")):
        return table(parse(text, path))
    try:
        return table(toml.loads(text) if path.endswith("toml") else json.loads(text))
    except (ValueError, RecursionError) as error:
        raise GatesError(f"{path}: this does not parse: {error}; correct it there") from None


def _pre_commit(top: Mapping[str, Any]) -> Iterator[tuple[str, Standing]]:
    for source in map(table, listed(top.get("repos"))):
        for hook in map(table, listed(source.get("hooks"))):
            stages = [str(it) for it in listed(hook.get("stages") or top.get("default_stages"))]
            standing = RESOLVED
            if stages and not any(_BLOCKING.fullmatch(_OLD_STAGES.get(it, it)) for it in stages):
                standing = inert(f"its stages ({', '.join(stages)}) cannot stop a commit or push")
                if not hook.get("stages") and source.get("repo") != "local":
                    standing = unchecked("its own repository may override `default_stages`")
            yield from ((str(hook[key]), standing) for key in ("id", "alias") if key in hook)


def _lefthook(top: Mapping[str, Any]) -> Iterator[tuple[str, Standing]]:
    for event, hook in top.items():
        runs = (
            RESOLVED
            if _BLOCKING.fullmatch(event)
            else inert(f"`{event}` is not a git hook that can stop a commit or push")
        )
        yield from _jobs(table(hook), runs)


def _jobs(owner: Mapping[str, Any], standing: Standing) -> Iterator[tuple[str, Standing]]:
    standing = _unless_skipped(owner, standing)
    for name, job in (table(owner.get("commands")) | table(owner.get("scripts"))).items():
        yield name, _unless_skipped(table(job), standing)
    for job in map(table, listed(owner.get("jobs"))):
        own = _unless_skipped(job, standing)
        yield from ((str(job[key]), own) for key in ("name", "script") if key in job)
        yield from _jobs(table(job.get("group")), own)


def _unless_skipped(owner: Mapping[str, Any], standing: Standing) -> Standing:
    return inert("it has `skip: true`") if str(owner.get("skip")).lower() == "true" else standing
