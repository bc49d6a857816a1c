"""Matches the checks that a branch requires to jobs, and finds the failures that get past all of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gates.checks.workflow.jobs import filled, limit_of
from gates.checks.workflow.results import Result, after_failure
from gates.checks.workflow.trail import Route, Trail
from gates.tools.document import listed
from gates.tools.expressions import Context, holds, substitute
from gates.tools.shell import UNKNOWN, could_be
from gates.tools.workflows import Job, Workflow

_LATE_EVENTS = ("merge_group", "pull_request_review")


@dataclass(eq=False)
class _Run:
    """A workflow as one event, or one job of another workflow, starts it."""

    workflow: Workflow
    context: Context
    caller: "tuple[_Run, str] | None" = None
    # The jobs that report a required check, or call a workflow that does.
    required: set[str] = field(default_factory=set)
    # Those that may: their names are computed.
    perhaps_required: set[str] = field(default_factory=set)
    after: dict[str, dict[str, Result]] = field(default_factory=dict)


class _Report(NamedTuple):
    name: str
    run: _Run
    job: Job


class Leak(NamedTuple):
    """A required check passes, and so do all the others, though one of these jobs has failed."""

    path: str
    job: Job
    failed: list[str]
    is_skipped: bool


class Standing(NamedTuple):
    is_reported: bool
    # What stands in the way of an answer.
    doubt: str | None
    leaks: list[Leak]
    # Why some pull requests never get the check.
    limit: str | None


class RequiredChecks:
    def __init__(
        self, trail: Trail, workflows: Mapping[str, Workflow], names: Sequence[str], branches: Sequence[str]
    ) -> None:
        self._trail, self._workflows, self._branches = trail, workflows, branches
        reports = [
            report
            for workflow in workflows.values()
            for event in _events_of_a_pull_request(workflow, branches)[:1]
            for report in self._reports(
                _Run(workflow, {"github": {"event_name": event}, "inputs": {}}), "", Route(workflow.path, 1)
            )
        ]
        self.reported = {it.name for it in reports if UNKNOWN not in it.name}
        self._matches = {name: [it for it in reports if _is_named(it.name, name)] for name in names}
        for report in (it for matches in self._matches.values() for it in matches):
            place: tuple[_Run, str] | None = report.run, report.job.name
            while place:
                (place[0].perhaps_required if UNKNOWN in report.name else place[0].required).add(place[1])
                place = place[0].caller

    def standing(self, name: str) -> Standing:
        known = [it for it in self._matches[name] if UNKNOWN not in it.name]
        leaks, doubt = {}, None
        if self._matches[name] and not known:
            _, run, job = self._matches[name][0]
            cause = "calls another repository's workflow" if job.uses else "has a computed name"
            doubt = f"the job `{job.name}` in {run.workflow.path} may report it, but {cause}"
        for _, run, job in known:
            failed, results = [], set()
            for need in run.workflow.ancestors(job.name):
                lenient = run.workflow.jobs[need].continue_on_error
                result = _after(run, need).get(job.name)
                if result is Result.UNAFFECTED or (lenient and holds(lenient, run.context)):
                    continue
                blocks = _blocks_the_merge(run, need, is_whole=True)
                if blocks is None or (not blocks and result is Result.UNCLEAR):
                    doubt = f"gates cannot tell whether it, or any other required check, fails when `{need}` fails"
                elif not blocks:
                    failed.append(need)
                    results.add(result)
            if failed:
                path = run.workflow.path
                leaks[path, job.name] = Leak(path, job, failed, Result.SKIPPED in results)
        limits = {self._limit(report.run) for report in self._matches[name]}
        limit = next(iter(limits)) if known and None not in limits else None
        if limit and len(limits) > 1:
            limit, doubt = (
                None,
                "each workflow that reports it has a filter, and together they may leave a gap",
            )
        return Standing(bool(self._matches[name]), doubt, list(leaks.values()), limit)

    def _limit(self, run: _Run) -> str | None:
        while run.caller:
            run = run.caller[0]
        events = _events_of_a_pull_request(run.workflow, self._branches)
        # A pull request needs its checks before it can enter a merge queue.
        limits = [
            limit_of(event, run.workflow.events[event]) for event in events if event not in _LATE_EVENTS
        ]
        return f"in {run.workflow.path}, {limits[0]}" if limits and all(limits) else None

    def _reports(self, run: _Run, prefix: str, route: Route) -> Iterator[_Report]:
        for job in run.workflow.jobs.values():
            matrices: Sequence[Mapping[str, Any] | None] = [None] if job.matrix is None else job.matrix
            for matrix in matrices:
                context = {**run.context, "matrix": matrix}
                for name in (prefix + it for it in _names(job, matrix, context)):
                    self._trail.visit(route)
                    called = self._workflows.get((job.uses or "").removeprefix("./"))
                    if called is None or route.into(called.path).is_circular:
                        yield _Report(f"{name} / {UNKNOWN}" if job.uses else name, run, job)
                    else:
                        inputs = filled({**called.default_inputs, **job.inputs}, context)
                        inner = _Run(called, {**run.context, "inputs": inputs}, (run, job.name))
                        yield from self._reports(inner, f"{name} / ", route.into(called.path))


def _events_of_a_pull_request(workflow: Workflow, protected: Sequence[str]) -> list[str]:
    """The events for which the workflow reports checks on a commit that is still to be merged."""
    wanted = ["pull_request", "pull_request_target", *_LATE_EVENTS]
    if _admits_other_branches(workflow.events.get("push", {}), protected or ("main", "master")):
        wanted.append("push")
    return [event for event in wanted if event in workflow.events]


def _admits_other_branches(filters: Mapping[str, Any], protected: Sequence[str]) -> bool:
    if "branches" in filters:
        return not set(listed(filters["branches"])) <= set(protected)
    return "branches-ignore" in filters or not filters.keys() & {"tags", "tags-ignore"}


def _names(job: Job, matrix: Mapping[str, Any] | None, context: Context) -> set[str]:
    """GitHub adds the values of the matrix to a name that does not use them: `test (ubuntu-latest, 3.12)`.

    It does not document which values, so both readings count: with those that `include` adds, and without.
    """
    written = job.title or job.name
    name = substitute(written, context).strip()
    if matrix == {} or ("${{" in written and "matrix" in written):
        return {name}
    if matrix is None:
        return {f"{name} ({UNKNOWN})"}
    readings = (matrix, {key: it for key, it in matrix.items() if key in job.axes} or matrix)
    names = {f"{name} ({', '.join(_scalars(it, context))})" for it in readings}
    return names | {name} if "${{" in written else names


def _scalars(value: Any, context: Context) -> list[str]:
    if isinstance(value, str):
        return [substitute(value, context)] if value else []
    members = value.values() if isinstance(value, Mapping) else value
    return [scalar for member in members for scalar in _scalars(member, context)]


def _is_named(reported: str, required: str) -> bool:
    if UNKNOWN in reported:
        return could_be(reported, required)
    # GitHub cuts a long name short.
    return reported == required or (required.endswith("...") and reported.startswith(required[:-3]))


def _after(run: _Run, failed: str) -> dict[str, Result]:
    if failed not in run.after:
        run.after[failed] = after_failure(run.workflow, failed, run.context)
    return run.after[failed]


def _blocks_the_merge(run: _Run, failed: str, *, is_whole: bool) -> bool | None:
    """Without `is_whole`, `failed` calls a workflow in which the required jobs have passed and another has not."""
    answers: set[bool | None] = set()
    for name, result in _after(run, failed).items():
        if name not in run.required | run.perhaps_required or (name == failed and not is_whole):
            continue
        job = run.workflow.jobs[name]
        # A skipped matrix or call is never expanded, so its checks are never reported, and the merge waits for them.
        is_awaited = result is Result.SKIPPED and (job.matrix != [{}] or job.uses is not None)
        if result is Result.FAILS or is_awaited:
            answers.add(True if name in run.required else None)
        elif result is Result.UNKNOWN:
            answers.add(None)
    if run.caller:
        answers.add(_blocks_the_merge(*run.caller, is_whole=False))
    return True if True in answers else None if None in answers else False
