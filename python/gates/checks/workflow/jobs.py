"""Follows workflows through jobs, matrices, reusable workflows and composite actions, to their scripts."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any

from gates.checks.workflow import kinds, scripts
from gates.checks.workflow.trail import Route, Trail, Trigger
from gates.tools.document import Text, listed
from gates.tools.expressions import STATUS, Context, asks_for_status, holds, substitute
from gates.tools.flow import Shell, inside
from gates.tools.goals import program
from gates.tools.shell import UNKNOWN
from gates.tools.workflows import Job, Step, Workflow, read_action

CHANGES = ("push", "pull_request", "merge_group")
ONLY_TAGS = "only a tag starts the workflow"
WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")
_FOR_RELEASES = re.compile(r"(?<!!)startsWith\(github\.(event\.)?ref, *'refs/tags|ref_type *== *'tag'")
_ONLY_FAILS = re.compile(r"(?:\s*echo [^\n;&]*(?:\n|;|&&))*+\s*(exit [1-9]\d?|false)\s*")
# Actions that run commands from a file of the repository.
_RUNNERS = re.compile(r"(?i)pre-commit|prek|lefthook|\b[nt]ox\b|docker/(build-push|bake)|^docker://")


def follow(trail: Trail, workflows: Mapping[str, Workflow]) -> None:
    called = {job.uses for workflow in workflows.values() for job in workflow.jobs.values()}
    for workflow in workflows.values():
        if workflow.events.keys() == {"workflow_call"} and f"./{workflow.path}" in called:
            continue
        route, walk = Route(workflow.path, workflow.line), _Walk(trail, workflows)
        events = [name for name in CHANGES if name in workflow.events]
        limits = [limit_of(name, workflow.events[name]) for name in events]
        if not events:
            route = _without_a_change(route, workflow)
            walk.workflow(workflow, route._replace(judges_changes=False), {})
        elif all(limits):
            route = route.but(str(limits[0]))
        for event, limit in zip(events, limits, strict=True):
            trigger = Trigger(workflow.path, event, len(events))
            github = {"event_name": event, "workspace": "$GITHUB_WORKSPACE"}
            start = route._replace(trigger=trigger, judges_changes=limit != ONLY_TAGS)
            walk.workflow(workflow, start, {"github": github, "inputs": {}})


def _without_a_change(route: Route, workflow: Workflow) -> Route:
    if "pull_request_target" not in workflow.events:
        return route.but("the workflow is not started by `push`, `pull_request` or `merge_group`")
    names_a_ref = any("ref" in step.inputs for job in workflow.jobs.values() for step in job.steps)
    why = "`pull_request_target` checks out the base branch by default, and not the pull request's changes"
    return route.but(why, is_certain=not names_a_ref)


def limit_of(event: str, filters: Mapping[str, Any]) -> str | None:
    """Why some changes do not start the workflow."""
    for key in filters.keys() & {"paths", "paths-ignore"}:
        if "**" not in listed(filters[key])[-1:] or key != "paths":
            return f"the `{key}` filter can keep `{event}` from starting the workflow"
    if event == "push" and filters and filters.keys() <= {"tags", "tags-ignore"}:
        return ONLY_TAGS
    if event.startswith("pull_request") and "synchronize" not in listed(filters.get("types", "synchronize")):
        return "the `types` filter keeps a pull request's new commits from starting the workflow"
    return None


def _guarded(route: Route, owner: Job | Step, context: Context) -> Route:
    route = _only_if(route, owner.condition, context, "")
    lenient = owner.continue_on_error
    if lenient is None or (may_fail := holds(lenient, context)) is False:
        return route
    route = route.but("`continue-on-error` hides its failure", is_certain=bool(may_fail), line=lenient.line)
    return route._replace(judges_changes=False) if may_fail else route


def _guarded_step(route: Route, step: Step, later: Sequence[Step], context: Context) -> Route:
    """A step with `continue-on-error` may leave it to a later one to fail the job."""
    if not (step.id and step.continue_on_error) or holds(step.continue_on_error, context) is False:
        return _guarded(route, step, context)
    outcome = f"steps.{step.id}.outcome"
    can_fail = (it for it in later if it.run or "github-script" in (it.uses or ""))
    if not (readers := [it for it in can_fail if outcome in f"{it.condition} {it.run} {it.env} {it.inputs}"]):
        return _guarded(route, step, context)
    route = _guarded(route, step._replace(continue_on_error=None), context)
    failed = {**context, "steps": {str(step.id): {"outcome": "failure"}}, STATUS: {"success": "true"}}
    for reader in readers:
        ends_in_failure = _ONLY_FAILS.fullmatch(reader.run or "") and not reader.continue_on_error
        if ends_in_failure and reader.condition and holds(reader.condition, failed):
            return route
    why = "it has `continue-on-error`, and a later step that reads its outcome may not fail"
    return route.but(why, is_certain=False, line=step.continue_on_error.line)


def _replaces_the_checkout(step: Step, context: Context) -> bool:
    is_at_root = (step.uses or "").startswith("actions/checkout") and step.inputs.get("path", ".") == "."
    return is_at_root and (step.condition is None or bool(holds(step.condition, context)))


def _after_checkout(route: Route, step: Step, context: Context) -> Route:
    """A fixed ref or repository is not the change under test, unless a later command fetches that."""
    for key in ("ref", "repository"):
        if (value := substitute(str(step.inputs.get(key, "")), context)) and "$" not in value:
            why = f"the job checks out `{key}: {value}`, which may not hold the change"
            return route.but(why, is_certain=False, line=step.uses.line if step.uses else None)
    return route


def _only_if(route: Route, condition: Text | None, context: Context, whose: str) -> Route:
    if condition is None or (truth := holds(condition, context)):
        return route
    if truth is False or _FOR_RELEASES.search(condition):
        route = route._replace(judges_changes=False)
    # These are fixed before the run starts, so the condition may well hold every time.
    is_fixed = re.search(r"(?<![\w.])(matrix|inputs|runner|strategy|env)\b", condition)
    why = f"`if: {' '.join(condition.split())[:80]}`{whose} can skip it"
    return route.but(why, is_certain=truth is False or not is_fixed, line=condition.line)


def _runs_after_a_skip(job: Job) -> bool:
    """Otherwise it is skipped with any job that it needs, directly or not."""
    after_a_skip = {STATUS: {"success": "false"}}
    return asks_for_status(job.condition) and holds(str(job.condition), after_a_skip) is not False


def runner_of(job: Job, context: Context) -> dict[str, str | None]:
    label = substitute(job.runs_on, context).lower()
    systems = {"ubuntu": "Linux", "linux": "Linux", "macos": "macOS", "windows": "Windows"}
    return {"os": next((system for word, system in systems.items() if word in label), None)}


def filled(values: Mapping[str, Any], context: Context) -> dict[str, str]:
    return {name: substitute(str(value), context) for name, value in values.items()}


def shell_of(step: Step, context: Context) -> tuple[str, Shell]:
    """The program that runs the step's script, and how it starts."""
    default = "pwsh" if context["runner"]["os"] == "Windows" else "bash -e"
    name, *options = substitute(step.shell or default, context).split() or [default]
    shell = Shell(inside(".", substitute(step.directory or ".", context)))
    if name in WINDOWS_SHELLS:
        # The last program's status counts, even through a pipe.
        shell.pipefail = True
    else:
        shell.set(options or (["-eo", "pipefail"] if name == "bash" else ["-e"]))
    return program(name), shell


class _Walk:
    def __init__(self, trail: Trail, workflows: Mapping[str, Workflow]) -> None:
        self.trail, self.workflows = trail, workflows

    def workflow(self, workflow: Workflow, start: Route, context: Context) -> None:
        for job in workflow.jobs.values():
            route = start.at(job.name.line)
            for need in () if _runs_after_a_skip(job) else workflow.ancestors(job.name):
                whose = f" on `{need}`, which its job needs,"
                route = _only_if(route, workflow.jobs[need].condition, context, whose)
            matrices: Sequence[Mapping[str, Any] | None] = [None] if job.matrix is None else job.matrix
            for matrix in matrices:
                self.trail.visit(route)
                own = {**context, "matrix": matrix}
                own["runner"] = runner_of(job, own)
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
        checked_out = start
        for number, step in enumerate(steps, 1):
            self.trail.visit(start)
            context = {**outer, "env": filled(step.env, outer)}
            if _replaces_the_checkout(step, context):
                checked_out = _after_checkout(start, step, context)
            route = _guarded_step(checked_out, step, steps[number:], context).setting(
                context["env"] | exported
            )
            if step.uses:
                self._action(step.uses, step.inputs, route.at(step.uses.line), context)
            elif step.run:
                self._run(step, substitute(step.run, context), route.at(step.run.line), context)
                if "GITHUB_ENV" in step.run:
                    exported |= dict.fromkeys(re.findall(r"\b(\w+)=", step.run), UNKNOWN)

    def _run(self, step: Step, script: str, route: Route, context: Context) -> None:
        name, shell = shell_of(step, context)
        if name in WINDOWS_SHELLS:
            script = re.sub(r"[`^]\n", "\0", script).replace("\\", "/").replace("\0", "\\\n")
        elif name not in kinds.SHELLS:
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
