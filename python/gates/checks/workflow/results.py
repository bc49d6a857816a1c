"""What becomes of the jobs of a workflow when one of them fails."""

import re
from collections.abc import Mapping
from enum import StrEnum

from gates.checks.workflow.jobs import filled
from gates.tools.expressions import STATUS, Context, asks_for_status, holds, substitute
from gates.tools.flow import Shell, commands
from gates.tools.shell import UnreadableError
from gates.tools.workflows import Job, Step, Workflow

_NEVER_FAIL = {"echo", "printf", "true", ":", "set", "cat", "sleep"}
_ONLY_COMPARE = {"exit", "false", "test", "[", "[[", "jq", "grep", "!"}


class Result(StrEnum):
    FAILS = "fails"
    SKIPPED = "skipped"
    # It only gathers the results of other jobs, and takes no notice of this one.
    OVERLOOKS = "overlooks"
    # It has work of its own, or is told that the job may fail.
    UNAFFECTED = "unaffected"
    # It reads the result with a script or an action that we cannot evaluate.
    UNKNOWN = "unknown"


def ancestors(workflow: Workflow, name: str) -> list[str]:
    """The jobs that it needs, directly or not, the nearest first."""
    names = list(workflow.jobs[name].needs)
    for each in names:
        names.extend(it for it in workflow.jobs[each].needs if it not in names)
    return names


def after_failure(workflow: Workflow, failed: str, context: Context) -> dict[str, Result]:
    """The result of `failed`, and of each job that comes after it."""
    results = {failed: Result.FAILS}
    before = {name: ancestors(workflow, name) for name in workflow.jobs}
    # A job has more ancestors than any of its ancestors has.
    for name in sorted(before, key=lambda it: len(before[it])):
        if failed in before[name] and name != failed:
            results[name] = _job(workflow.jobs[name], results, context)
    return results


def _job(job: Job, results: Mapping[str, Result], outer: Context) -> Result:
    if not asks_for_status(job.condition):
        return Result.SKIPPED
    spelled = {Result.FAILS: "failure", Result.SKIPPED: "skipped", Result.UNKNOWN: "failure"}
    needs = {it: {"result": spelled.get(results.get(it, Result.UNAFFECTED), "success")} for it in job.needs}
    red = {**outer, "needs": needs}
    green = {**outer, "needs": {it: {"result": "success"} for it in job.needs}}
    runs = holds(str(job.condition), {**red, STATUS: {"success": "false", "failure": "true"}})
    if runs is False:
        return Result.SKIPPED
    # In a step, `failure()` speaks of the earlier steps of that job, and not of the jobs that it needs.
    found = {_step(step, red, green) for step in job.steps} if job.steps else {Result.UNAFFECTED}
    order = (Result.FAILS, Result.UNKNOWN, Result.UNAFFECTED, Result.OVERLOOKS)
    result = next(it for it in order if it in found)
    is_doubted = runs is None or Result.UNKNOWN in map(results.get, job.needs)
    return Result.UNKNOWN if result is Result.FAILS and is_doubted else result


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
        is_idle = step.uses.startswith(("actions/checkout@", "step-security/harden-runner@"))
        return Result.OVERLOOKS if is_idle else Result.UNKNOWN if reads_it else Result.UNAFFECTED
    return _script(substitute(step.run or "", red), reads_it=reads_it, is_sure=bool(runs))


def _script(script: str, *, reads_it: bool, is_sure: bool) -> Result:
    try:
        found = commands(script, Shell(".", errexit=True))
    except UnreadableError:
        return Result.UNKNOWN
    programs = {it.words[0] for it in found if it.words != ["exit", "0"] and "=" not in it.words[0]}
    if programs <= _NEVER_FAIL and "GITHUB_" not in script.replace("GITHUB_STEP_SUMMARY", ""):
        return Result.OVERLOOKS
    if is_sure and any(_always_fails(it.words) and not it.catches for it in found):
        return Result.FAILS
    if reads_it:
        return Result.UNKNOWN
    return Result.OVERLOOKS if programs <= _NEVER_FAIL | _ONLY_COMPARE else Result.UNAFFECTED


def _always_fails(words: list[str]) -> bool:
    match words:
        case ["test", left, "=" | "==" | "!=" as operator, right] | [
            "[",
            left,
            "=" | "==" | "!=" as operator,
            right,
            "]",
        ]:
            return "$" not in left + right and (left == right) == (operator == "!=")
    return bool(re.fullmatch(r"false|exit [1-9]\d?", " ".join(words)))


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
