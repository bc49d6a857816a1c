"""GitHub workflows and composite actions, as written: expressions are left for the reader to evaluate."""

import re
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

from gates.errors import GatesError
from gates.tools.document import Text, listed, parse, table
from gates.workspace.graph import reachable

# GitHub's own limit is 256, after `exclude`.
MAX_COMBINATIONS = 4096


class Step(NamedTuple):
    run: Text | None
    uses: Text | None
    inputs: Mapping[str, Any]
    condition: Text | None
    continue_on_error: Text | None
    shell: Text | None
    directory: Text | None
    env: Mapping[str, Any]
    id: Text | None


class Job(NamedTuple):
    name: Text
    needs: Sequence[str]
    condition: Text | None
    continue_on_error: Text | None
    runs_on: str
    # One entry for each run of the job; None if it is computed.
    matrix: Sequence[Mapping[str, Any]] | None
    uses: Text | None
    inputs: Mapping[str, Any]
    steps: Sequence[Step]
    # Its `name:`, which GitHub shows in the place of its id.
    title: str | None
    # The keys of its matrix, without those that only `include` gives.
    axes: Sequence[str]


class Workflow(NamedTuple):
    path: str
    # The line of `on`, and each event with its filters.
    line: int
    events: Mapping[str, Mapping[str, Any]]
    default_inputs: Mapping[str, Any]
    jobs: Mapping[str, Job]

    def ancestors(self, job: str) -> list[str]:
        """The jobs that it needs, directly or not, the nearest first."""
        return reachable(self.jobs[job].needs, lambda name: self.jobs[name].needs)


class Action(NamedTuple):
    default_inputs: Mapping[str, Any]
    # None unless it is composite.
    steps: Sequence[Step] | None


def is_workflow(path: str) -> bool:
    return bool(re.fullmatch(r"\.github/workflows/[^/]+\.ya?ml", path))


def read_workflow(text: str, path: str) -> Workflow:
    document = parse(text, path)
    if document is None:
        return Workflow(path, 1, {}, {}, {})
    top = table(document)
    if "on" not in top or not table(top.get("jobs")):
        raise GatesError(f"{path}:1: a workflow needs `on` and `jobs`; add them, or move the file")
    on = top["on"]
    events = {name: table(it) for name, it in on.items()} if table(on) else {str(it): {} for it in listed(on)}
    jobs = {name: _job(name, job, top, path) for name, job in top["jobs"].items()}
    for job in jobs.values():
        for need in (it for it in job.needs if it not in jobs):
            raise GatesError(
                f"{path}:{job.name.line}: the job `{job.name}` needs `{need}`, "
                "but this workflow has no job of that name; correct `needs`"
            )
    line = next(key.line for key in document if key == "on")
    return Workflow(path, line, events, _defaults(events.get("workflow_call", {})), jobs)


def read_action(text: str, path: str) -> Action:
    top = table(parse(text, path))
    runs = table(top.get("runs"))
    steps = [_step(table(it), {}, path) for it in listed(runs.get("steps"))]
    return Action(_defaults(top), steps if runs.get("using") == "composite" else None)


def _defaults(owner: Mapping[str, Any]) -> dict[str, Any]:
    return {name: table(it).get("default", "") for name, it in table(owner.get("inputs")).items()}


def _job(name: Text, job: Any, top: Mapping[str, Any], path: str) -> Job:
    if not isinstance(job, dict) or not ("uses" in job or isinstance(job.get("steps"), list)):
        raise GatesError(f"{path}:{name.line}: the job `{name}` needs a list of `steps`, or `uses`; add one")
    inherited: dict[str, Any] = {"env": table(top.get("env")) | table(job.get("env"))}
    for owner in (top, job):
        inherited |= table(table(owner.get("defaults")).get("run"))
    strategy = job.get("strategy", {})
    return Job(
        name,
        [str(it) for it in listed(job.get("needs"))],
        _text(job, "if", path),
        _text(job, "continue-on-error", path),
        " ".join(map(str, listed(job.get("runs-on")))),
        combinations(strategy.get("matrix", {})) if isinstance(strategy, dict) else None,
        _text(job, "uses", path),
        table(job.get("with")),
        [_step(table(it), inherited, path) for it in listed(job.get("steps"))],
        title if isinstance(title := job.get("name"), str) else None,
        [it for it in table(table(strategy).get("matrix")) if it not in ("include", "exclude")],
    )


def _step(own: Mapping[str, Any], inherited: Mapping[str, Any], path: str) -> Step:
    step = {**inherited, **own}
    return Step(
        _text(step, "run", path),
        _text(step, "uses", path),
        table(step.get("with")),
        _text(step, "if", path),
        _text(step, "continue-on-error", path),
        _text(step, "shell", path),
        _text(step, "working-directory", path),
        table(inherited.get("env")) | table(own.get("env")),
        _text(own, "id", path),
    )


def _text(owner: Mapping[Any, Any], key: str, path: str) -> Text | None:
    value = owner.get(key)
    if value is not None and not isinstance(value, Text):
        line = next(it.line for it in owner if it == key)
        raise GatesError(f"{path}:{line}: `{key}` must be text; put it in quotes")
    return value or None


def combinations(matrix: Any) -> list[dict[str, Any]] | None:
    if not isinstance(matrix, dict):
        return None
    axes = {name: it for name, it in matrix.items() if name not in ("include", "exclude")}
    if not all(isinstance(it, list) for it in matrix.values()) or "${{" in str(matrix.get("exclude")):
        return None
    if prod(map(len, axes.values())) > MAX_COMBINATIONS or not all(map(table, matrix.get("include", ()))):
        return None
    crossed = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())] if axes else []
    kept = [it for it in crossed if not any(_fits(out, it) for out in matrix.get("exclude", ()))]
    added = []
    for extra in matrix.get("include", ()):
        fitting = [it for it in kept if all(it[name] == extra[name] for name in extra if name in axes)]
        for combination in fitting:
            combination.update(extra)
        if not fitting:
            added.append(extra)
    return [*kept, *added] or [{}]


def _fits(part: Any, whole: Any) -> bool:
    if isinstance(part, dict):
        return all(_fits(value, table(whole).get(name)) for name, value in part.items())
    return bool(part == whole)
