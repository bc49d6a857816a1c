"""Follows workflows through jobs, matrices, reusable workflows and composite actions, to their scripts."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any

from gates.checks.workflow import scripts
from gates.checks.workflow.trail import Route, Trail, Trigger
from gates.tools.document import Text, listed
from gates.tools.expressions import Context, holds, substitute
from gates.tools.flow import Shell, inside
from gates.tools.goals import program
from gates.tools.shell import UNKNOWN
from gates.tools.workflows import Job, Step, Workflow, read_action

CHANGES = ("push", "pull_request", "merge_group")
ONLY_TAGS = "only a tag starts the workflow"
_FOR_RELEASES = re.compile(r"(?<!!)startsWith\(github\.(event\.)?ref, *'refs/tags|ref_type *== *'tag'")
_HAS_STATUS = re.compile(r"(?i)\b(always|cancelled|failure)\(")
# Actions that run commands from a file of the repository.
_RUNNERS = re.compile(r"(?i)pre-commit|prek|lefthook|\b[nt]ox\b|docker/(build-push|bake)|^docker://")


def follow(trail: Trail, workflows: Mapping[str, Workflow]) -> None:
    called = {job.uses for workflow in workflows.values() for job in workflow.jobs.values()}
    for workflow in workflows.values():
        if workflow.events.keys() == {"workflow_call"} and f"./{workflow.path}" in called:
            continue
        route, walk = Route(workflow.path, workflow.line), _Walk(trail, workflows)
        events = [name for name in CHANGES if name in workflow.events]
        limits = [_limit(name, workflow.events[name]) for name in events]
        if not events:
            route = route.but("no push, pull request or merge queue starts the workflow")
            walk.workflow(workflow, route._replace(judges_changes=False), {})
        elif all(limits):
            route = route.but(str(limits[0]))
        for event, limit in zip(events, limits, strict=True):
            trigger = Trigger(workflow.path, event, len(events))
            github = {"event_name": event, "workspace": "$GITHUB_WORKSPACE"}
            start = route._replace(trigger=trigger, judges_changes=limit != ONLY_TAGS)
            walk.workflow(workflow, start, {"github": github, "inputs": {}})


def _limit(event: str, filters: Mapping[str, Any]) -> str | None:
    for key in filters.keys() & {"paths", "paths-ignore"}:
        if "**" not in listed(filters[key])[-1:] or key != "paths":
            return f"the `{key}` filter can keep `{event}` from starting the workflow"
    if event == "push" and filters and filters.keys() <= {"tags", "tags-ignore"}:
        return ONLY_TAGS
    if event == "pull_request" and "synchronize" not in listed(filters.get("types", "synchronize")):
        return "the `types` filter keeps a pull request's new commits from starting the workflow"
    return None


def _guarded(route: Route, owner: Job | Step, context: Context) -> Route:
    route = _only_if(route, owner.condition, context, "")
    lenient = owner.continue_on_error
    if lenient is None or (may_fail := holds(lenient, context)) is False:
        return route
    route = route.but("`continue-on-error` hides its failure", is_certain=bool(may_fail), line=lenient.line)
    return route._replace(judges_changes=False) if may_fail else route


def _only_if(route: Route, condition: Text | None, context: Context, whose: str) -> Route:
    if condition is None or (truth := holds(condition, context)):
        return route
    if truth is False or _FOR_RELEASES.search(condition):
        route = route._replace(judges_changes=False)
    # These are fixed before the run starts, so the condition may well hold every time.
    is_fixed = re.search(r"(?<![\w.])(matrix|inputs|runner|strategy|env)\b", condition)
    why = f"`if: {' '.join(condition.split())[:80]}`{whose} can skip it"
    return route.but(why, is_certain=truth is False or not is_fixed, line=condition.line)


def _ancestors(job: Job, workflow: Workflow) -> list[Job]:
    """A skip passes down the whole chain, to each job that does not ask for a status itself."""
    names = [] if _HAS_STATUS.search(job.condition or "") else list(job.needs)
    for name in names:
        names.extend(it for it in workflow.jobs[name].needs if it not in names)
    return [workflow.jobs[name] for name in names]


def _system(label: str) -> str | None:
    systems = {"ubuntu": "Linux", "linux": "Linux", "macos": "macOS", "windows": "Windows"}
    return next((system for word, system in systems.items() if word in label.lower()), None)


def filled(values: Mapping[str, Any], context: Context) -> dict[str, str]:
    return {name: substitute(str(value), context) for name, value in values.items()}


class _Walk:
    def __init__(self, trail: Trail, workflows: Mapping[str, Workflow]) -> None:
        self.trail, self.workflows = trail, workflows

    def workflow(self, workflow: Workflow, start: Route, context: Context) -> None:
        for job in workflow.jobs.values():
            route = start.at(job.name.line)
            for needed in _ancestors(job, workflow):
                route = _only_if(
                    route, needed.condition, context, f" on `{needed.name}`, which its job needs,"
                )
            matrices: Sequence[Mapping[str, Any] | None] = [None] if job.matrix is None else job.matrix
            for matrix in matrices:
                self.trail.visit(route)
                system = _system(substitute(job.runs_on, {**context, "matrix": matrix}))
                own = {**context, "matrix": matrix, "runner": {"os": system}}
                if job.uses:
                    self._reuse(job.uses, job.inputs, _guarded(route, job, own), own)
                else:
                    self._steps(job.steps, _guarded(route, job, own), own)

    def _reuse(self, uses: Text, inputs: Mapping[str, Any], route: Route, context: Context) -> None:
        called = self.workflows.get(uses.removeprefix("./"))
        if called is None or route.into(called.path).is_circular:
            self.trail.lose(f"the workflow `{uses}`", route.at(uses.line))
        else:
            given = filled({**called.default_inputs, **inputs}, context)
            self.workflow(called, route.into(called.path), {**context, "inputs": given})

    def _steps(self, steps: Sequence[Step], start: Route, outer: Context) -> None:
        # What earlier steps may have written to $GITHUB_ENV.
        exported: dict[str, str] = {}
        for step in steps:
            self.trail.visit(start)
            context = {**outer, "env": filled(step.env, outer)}
            route = _guarded(start, step, context).setting(context["env"] | exported)
            if step.uses:
                self._action(step.uses, step.inputs, route.at(step.uses.line), context)
            elif step.run:
                self._run(step, substitute(step.run, context), route.at(step.run.line), context)
                if "GITHUB_ENV" in step.run:
                    exported |= dict.fromkeys(re.findall(r"\b(\w+)=", step.run), UNKNOWN)

    def _run(self, step: Step, script: str, route: Route, context: Context) -> None:
        default = "pwsh" if context["runner"]["os"] == "Windows" else "bash -e"
        name, *options = substitute(step.shell or default, context).split() or [default]
        shell = Shell(inside(".", substitute(step.directory or ".", context)))
        if program(name) in scripts.SHELLS:
            shell.set(options or (["-eo", "pipefail"] if name == "bash" else ["-e"]))
        elif name in ("pwsh", "powershell", "cmd"):
            # The last program's status counts, even through a pipe.
            shell.pipefail, script = (
                True,
                re.sub(r"[`^]\n", "\0", script).replace("\\", "/").replace("\0", "\\\n"),
            )
        else:
            self.trail.lose(f"a script for `{name}`", route, script)
            return
        scripts.follow(self.trail, script, shell, route, has_lines=bool(step.run and step.run.is_literal))

    def _action(self, uses: str, inputs: Mapping[str, Any], route: Route, context: Context) -> None:
        if not uses.startswith("./"):
            self.trail.actions[uses, route._replace(environment=())] = None
            if _RUNNERS.search(uses):
                self.trail.lose(f"the action `{uses}`", route)
            elif not re.search(r"(?i)^actions/(?!github-script)|setup|install|cache|toolchain", uses):
                said = " ".join(filled(inputs, context).values())
                self.trail.lose(f"the action `{uses}`", route, f"{uses} {said}")
            for key in sorted(inputs.keys() & {"run", "command", "cmd", "runCmd"}):
                unsure = route.but(f"`{uses}` decides how it runs", is_certain=False)
                scripts.follow(self.trail, substitute(str(inputs[key]), context), Shell(None), unsure)
            return
        for name in ("action.yml", "action.yaml"):
            path = posixpath.normpath(f"{uses}/{name}")
            action = read_action(text, path) if (text := self.trail.read(path)) else None
            if action and action.steps is not None and not route.into(path).is_circular:
                given = filled({**action.default_inputs, **inputs}, context)
                github = context.get("github", {}) | {"action_path": f"$GITHUB_WORKSPACE/{uses}"}
                self._steps(action.steps, route.into(path), {**context, "inputs": given, "github": github})
                return
        self.trail.lose(f"the action `{uses}`", route)
