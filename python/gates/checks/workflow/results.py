"""What becomes of the jobs of a workflow when one of them fails."""

import re
from collections.abc import Mapping
from enum import StrEnum

from gates.checks.workflow import kinds, status
from gates.checks.workflow.jobs import WINDOWS_SHELLS, filled, runner_of, shell_of
from gates.tools.expressions import STATUS, Complete, Context, asks_for_status, holds, substitute
from gates.tools.flow import Shell, commands
from gates.tools.goals import unwrapped
from gates.tools.shell import UnreadableError
from gates.tools.workflows import Job, Step, Workflow

# Actions that prepare or report, and whose success says nothing of other jobs.
_IDLE_ACTIONS = re.compile(
    r"(?i)actions/(checkout|cache|upload-artifact|setup-)|step-security/harden-runner|.*(slack|discord|notif)"
)


class Result(StrEnum):
    FAILS = "fails"
    SKIPPED = "skipped"
    # It only gathers the results of other jobs, and takes no notice of this one.
    OVERLOOKS = "overlooks"
    # It runs a check of its own, or is told that the job may fail.
    UNAFFECTED = "unaffected"
    # It reads the result with a script or an action that we cannot evaluate.
    UNKNOWN = "unknown"
    # It does not read `needs`, and we cannot tell whether what it runs is a check.
    UNCLEAR = "unclear"


def after_failure(workflow: Workflow, failed: str, context: Context) -> dict[str, Result]:
    """The result of `failed`, and of each job that comes after it."""
    results = {failed: Result.FAILS}
    before = {name: workflow.ancestors(name) for name in workflow.jobs}
    # A job has more ancestors than any of its ancestors has.
    for name in sorted(before, key=lambda it: len(before[it])):
        if failed in before[name] and name != failed:
            results[name] = _job(workflow.jobs[name], results, context)
    return results


def _job(job: Job, results: Mapping[str, Result], outer: Context) -> Result:
    if not asks_for_status(job.condition):
        return Result.SKIPPED
    spelled = {Result.FAILS: "failure", Result.SKIPPED: "skipped", Result.UNKNOWN: "failure"}
    ended = {need: spelled.get(results.get(need, Result.UNAFFECTED), "success") for need in job.needs}
    shared = {**outer, "runner": runner_of(job, outer), "job": {"status": "success"}}
    red = {**shared, "needs": _needs(ended)}
    green = {**shared, "needs": _needs(dict.fromkeys(job.needs, "success"))}
    runs = holds(str(job.condition), {**red, STATUS: {"success": "false", "failure": "true"}})
    if runs is False:
        return Result.SKIPPED
    # In a step, `failure()` speaks of the earlier steps of that job, and not of the jobs that it needs.
    found = {_step(step, red, green) for step in job.steps} if job.steps else {Result.UNAFFECTED}
    order = (Result.FAILS, Result.UNKNOWN, Result.UNAFFECTED, Result.UNCLEAR, Result.OVERLOOKS)
    result = next(it for it in order if it in found)
    is_doubted = runs is None or Result.UNKNOWN in map(results.get, job.needs)
    return Result.UNKNOWN if result is Result.FAILS and is_doubted else result


def _needs(results: Mapping[str, str]) -> Complete:
    return Complete({name: Complete(result=result, outputs=None) for name, result in results.items()})


def _step(step: Step, red: Context, green: Context) -> Result:
    """`red` is the run with the failure, and `green` one without."""
    red, green = ({**it, "env": filled(step.env, it)} for it in (red, green))
    runs, always_runs = (holds(step.condition or "true", it) for it in (red, green))
    if runs is False or (step.continue_on_error and holds(step.continue_on_error, red)):
        return Result.OVERLOOKS
    if (step.uses or "").lower().startswith("re-actors/alls-green@") and runs:
        return _alls_green(filled(step.inputs, red), red["needs"])
    given = {"run": step.run or "", **step.inputs}
    reads_it = (filled(given, red), red["env"], runs) != (filled(given, green), green["env"], always_runs)
    # An expression that we cannot evaluate, such as `needs['unit'].result`, may read it too.
    texts = [step.condition or "", *map(str, (*given.values(), *step.env.values()))]
    reads_it |= (runs is None and "needs" in texts[0]) or any(
        "needs" in it and "$" in substitute(it, red)
        for text in texts
        for it in re.findall(r"\$\{\{.*?\}\}", text, re.DOTALL)
    )
    if step.uses:
        return _action(step.uses, step.inputs, reads_it=reads_it)
    script, (name, shell) = substitute(step.run or "", red), shell_of(step, red)
    if name in (*kinds.SHELLS, *WINDOWS_SHELLS):
        return _script(script, shell, red["env"], reads_it=reads_it, is_sure=bool(runs))
    return Result.UNKNOWN if reads_it else Result.UNCLEAR


def _action(uses: str, inputs: Mapping[str, str], *, reads_it: bool) -> Result:
    # A download by name fails if the other job has not uploaded that artifact.
    if _IDLE_ACTIONS.match(uses) or (uses.startswith("actions/download-artifact@") and "name" not in inputs):
        return Result.OVERLOOKS
    if reads_it:
        return Result.UNKNOWN
    return Result.UNAFFECTED if kinds.checker_of_action(uses) else Result.UNCLEAR


def _script(
    script: str, shell: Shell, environment: Mapping[str, str], *, reads_it: bool, is_sure: bool
) -> Result:
    try:
        started = [words for command in commands(script, shell) if (words := unwrapped(command.words))]
    except UnreadableError:
        return Result.UNKNOWN if reads_it else Result.UNCLEAR
    passes = all(map(status.never_fails, started)) or status.passes(script, shell, environment)
    if passes is False and is_sure:
        return Result.FAILS
    # A later step may act on what this one leaves for it.
    hands_on = re.search("GITHUB_(ENV|OUTPUT)|::set-output", script)
    if reads_it and (hands_on or not passes):
        return Result.UNKNOWN
    if any(map(kinds.is_check, started)):
        return Result.UNAFFECTED
    return Result.OVERLOOKS if passes else Result.UNCLEAR


def _alls_green(inputs: Mapping[str, str], needs: Mapping[str, Mapping[str, str]]) -> Result:
    """The action fails unless each job has succeeded or is excused. Its lists are JSON, or have commas."""
    failures, skips = (inputs.get(key, "") for key in ("allowed-failures", "allowed-skips"))
    may_fail, may_skip = (re.findall(r"[\w-]+", it) for it in (failures, skips))
    bad = {name: it["result"] for name, it in needs.items() if it["result"] != "success"}
    if "$" in failures or not all(f'"{name}"' in inputs.get("jobs", "") for name in bad):
        return Result.UNKNOWN
    if any(
        result == "failure" and (name in may_skip or name not in may_fail) for name, result in bad.items()
    ):
        return Result.FAILS
    if any(name not in (*may_fail, *may_skip) for name in bad):
        return Result.UNKNOWN if "$" in skips else Result.FAILS
    return Result.UNAFFECTED if set(bad) & set(may_fail) else Result.OVERLOOKS
