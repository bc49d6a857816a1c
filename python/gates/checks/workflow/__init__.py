"""`gates workflow`: CI and the steps run the same checks, and a failure in CI blocks the merge.

`jobs`, `scripts`, `packages` and `tasks` follow the workflows to each command that they reach, and note on the `trail`
whatever could hide its failure. `coverage` matches those commands to steps, and `ci_only` finds the checks
that are left over. `required` matches the required checks of `[forge.protection]` to jobs.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from gates.api import Context, Example, Gate, Rule, Severity
from gates.checks.workflow import ci_only, jobs
from gates.checks.workflow.coverage import Coverage, strongest
from gates.checks.workflow.required import Leak, RequiredChecks
from gates.checks.workflow.trail import Route, Trail
from gates.tools.shell import UNKNOWN
from gates.tools.workflows import Workflow, is_workflow, read_workflow
from gates.wording import clipped, count, did_you_mean, some, wildcards
from gates.workspace import schema
from gates.workspace.steps import Step, Steps

NOT_RUN = Rule(
    "workflow/not-run",
    Severity.ERROR,
    "No GitHub workflow runs this step.",
    "CI can pass while this step fails, because CI never starts it. Add `gates run STEP` to a workflow, or put "
    "the step in a group that a workflow runs. If it is meant for developers' machines only, baseline the finding. "
    "A workflow runs a step with `gates run` (with no name, or with that of the step, its group or a step "
    "that needs it), or with the step's own command in the same words and folder. Launchers such as `uv run`, "
    "`uvx`, `npx`, `python -m` and `env` make no difference. A comment, `echo`, `--dry-run` or `--help` runs nothing. "
    "A step `tox -e py` or `nox -s tests` is run by that task on any version of Python.",
)
STANDS_DOWN = Rule(
    "workflow/stands-down",
    Severity.ERROR,
    "CI runs this step, but can skip it or ignore its failure, and still pass.",
    "Remove the cause that the finding names, or run the step once more in a job that has none. It can be in four places. "
    "In the trigger: no `push`, `pull_request` or `merge_group`; or each of them has `paths`, `paths-ignore`, "
    "only `tags`, or `types` without `synchronize`. "
    "On the job or its step: `continue-on-error`, or an `if:` there or on a job that it needs. GitHub counts a "
    "skipped job as a success. A condition such as `always()`, `!cancelled()` or `runner.os == 'Linux'` is fine, "
    "as long as some job or matrix entry runs the step for each of those three events that the workflow has. "
    "In the shell: `|| true`, `&`, `exit 0` in a `trap`, a later command without `set -e`, or a pipe without pipefail, which GitHub "
    "sets only if you write `shell: bash`. "
    "In a recipe or in tox: a `-` before the command, `make -i`, or `ignore_outcome`.",
)
UNKNOWN_STEP = Rule(
    "workflow/unknown-step",
    Severity.ERROR,
    "A workflow asks `gates run` for a step or group that does not exist.",
    "That command runs nothing and fails, which nobody sees until its job runs. Correct the name, or add the step.",
)
ONLY_IN_CI = Rule(
    "workflow/only-in-ci",
    Severity.WARNING,
    "CI runs a check that no step runs.",
    "`gates run` can pass on your machine while this check fails in CI. Add a step for it. If it can run only in "
    "CI, list it with the reason under [workflow.allow]. "
    "A check is a well-known test runner, linter or type checker, or a recipe, task or script with a name such "
    "as `test`, `lint` or `typecheck`. Arguments are not compared. Installs, builds, uploads, releases, scheduled "
    "runs and jobs with `continue-on-error` are left out. Any other program is counted as `unknown-command`.",
)
REQUIRED_PASSES = Rule(
    "workflow/required-check-passes",
    Severity.ERROR,
    "A required check passes when a job that it needs fails.",
    "When a job fails, GitHub skips the jobs that need it, and a skipped job satisfies a required check. So the "
    "pull request can be merged. Give the required job `if: always()` and a step that fails unless each job in "
    "`needs` has succeeded, such as the action re-actors/alls-green. Or require the other job too. "
    "`if: always()` alone is not enough, since the job then runs and passes; only a job with a check of its own "
    "may ignore the results. gates evaluates `if:` conditions, and scripts that compare text with `[`, `[[` or "
    "`test`. A misspelt name under `needs` is empty, as on GitHub. If gates cannot evaluate a step, or cannot "
    "tell whether it is a check, the required check is counted as `required-check-not-followed`.",
)
REQUIRED_MISSING = Rule(
    "workflow/required-check-missing",
    Severity.WARNING,
    "No workflow reports this required check on every pull request.",
    "GitHub waits for the check for ever, so the pull request cannot be merged. That also happens when a "
    "`paths`, `paths-ignore` or `types` filter keeps the check's workflow from starting. "
    "A check has the `name:` of its job, or "
    "else the job's id. A matrix adds its values, as in `test (ubuntu-latest, 3.12)`, and a job of a reusable "
    "workflow is `caller / job`. If an app outside GitHub Actions reports it, list it with the reason under "
    "[workflow.allow]. Names of well-known apps, and names such as `codecov/patch`, are counted as `outside-check`.",
)
UNUSED_ALLOW = Rule(
    "workflow/unused-allow",
    Severity.WARNING,
    "An entry of [workflow.allow] matches nothing that would be reported.",
    "The command or check is gone, or a step now runs it. Remove the entry, so that it excuses nothing later.",
)

# Apps name their statuses `service/detail`. A job of a reusable workflow has spaces round its slash.
_OUTSIDE_CHECK = re.compile(
    r"(?i)[\w.-]+/\S|(pre-commit\.ci|DCO|CodeQL|EasyCLA|Vercel|Netlify|Sonar\w*|Codacy|GitGuardian|Travis CI)\b"
)
_REASON = schema.TEXT._replace(expected="a string that gives the reason")


class Settings(NamedTuple):
    # For each command that only CI runs, or required check that an app reports, the reason.
    allow: Annotated[Mapping[str, str], schema.Named(_REASON, schema.TEXT)] = {}


class _Allowances:
    def __init__(self, context: Context[Any, Any]) -> None:
        self._context = context
        self._homes = {
            key: part for part in context.config.parts for key in part.table("workflow").get("allow", ())
        }
        self._unused = set(self._homes)

    def excuse(self, name: str, kind: str) -> bool:
        keys = {key for key in self._homes if wildcards((key,)).match(name)}
        self._unused -= keys
        self._context.exempted(kind, int(bool(keys)))
        return bool(keys)

    def report_unused(self) -> None:
        for key in self._unused:
            message = (
                f"`{key}` in [workflow.allow] matches no command or required check that would be reported"
            )
            self._context.report_in_config(
                UNUSED_ALLOW, ("allow", key), message, "remove it", subject=key, config=self._homes[key]
            )


def check(context: Context[Settings, Any]) -> None:
    steps, trail = Steps.of(context.config), Trail(context.files, frozenset(context.files.paths()))
    workflows = {}
    for path in sorted(filter(is_workflow, trail.tracked)):
        if (text := trail.read(path)) is None:
            trail.lose("this workflow, which is too large or absent,", Route(path, 1))
        else:
            workflows[path] = read_workflow(text, path)
    jobs.follow(trail, workflows)
    # Coverage adds to the trail what CI reaches through `gates run`.
    of_ci = list(trail.calls)
    has_gates = any(step.kind == "gate" for step in steps.by_name.values())
    checked = [gate.name for gate in context.gates.gates_of_check(context.config)] if has_gates else ()
    coverage, allowances = Coverage(steps, trail, checked, context.config), _Allowances(context)
    for name, path, line in coverage.unknown:
        help = did_you_mean(name, [*steps.by_name, *steps.groups]) or "correct the name, or add the step"
        context.report(UNKNOWN_STEP, path, line, f"there is no step or group `{name}`", help, subject=name)
    compared = [count(_check_steps(context, steps, coverage, has_workflows=bool(workflows)), "step")]
    if steps.by_name:
        of_steps = [call for calls in coverage.inner.values() for call in calls]
        _report_ci_only(context, ci_only.compare(trail, of_ci, of_steps), allowances)
    if number := _check_required(context, trail, workflows, allowances):
        compared.append(count(number, "required check"))
    allowances.report_unused()
    context.if_nothing_examined(f"{context.config.file} has no [steps]")
    context.summarize(f"compared {' and '.join(compared)} with {count(len(workflows), 'workflow')}")


def _quoted(names: Sequence[str]) -> str:
    return some([f"`{name}`" for name in names])


def _check_steps(context: Context[Any, Any], steps: Steps, coverage: Coverage, *, has_workflows: bool) -> int:
    doubted, by_cause = [], defaultdict(list)
    for name, step in steps.by_name.items():
        if not (routes := coverage.routes(step)):
            _report_not_run(context, step, has_workflows=has_workflows)
        elif (best := strongest(routes)).weakness and not best.is_guess:
            why, _, path, line = best.weakness
            message = f"the step `{name}` runs at {best.path}:{best.line}, but {why}"
            help = f"remove that, or add `gates run {name}` to a job that always runs"
            context.report(STANDS_DOWN, path, line, message, help, subject=name)
        elif best.caveats:
            why, _, path, line = best.caveats[-1]
            by_cause[f"{path or step.config.file}:{line}, but {why}"].append(f"`{name}`")
            doubted.append(name)
    context.note(*(f"CI may run {', '.join(names)} at {cause}" for cause, names in by_cause.items()))
    if doubted:
        context.skip(
            f"cannot tell whether CI runs {_quoted(doubted)}; add a plain `gates run STEP` to a workflow"
        )
    context.examined(len(steps.by_name) - len(doubted))
    context.unchecked("not-followed", len(doubted))
    context.unseen.append(lambda known: known.subject in doubted)
    return len(steps.by_name) - len(doubted)


def _report_ci_only(context: Context[Any, Any], found: ci_only.Comparison, allowances: _Allowances) -> None:
    for name, routes in found.missing.items():
        if allowances.excuse(name, "only-in-ci"):
            continue
        first, others = routes[0], len({(it.path, it.line) for it in routes}) - 1
        caller = " ".join(first.callers[0]).replace(UNKNOWN, "…") if first.callers else ""
        through = f" through `{clipped(caller, 40)}`" if caller else ""
        elsewhere = f" here and in {count(others, 'other place')}" if others else ""
        message = f"CI runs `{name}`{through}{elsewhere}, but no step does"
        help = f'add a step for it, or add `"{name}" = "REASON"` under [workflow.allow]'
        context.report(ONLY_IN_CI, first.path, first.line, message, help, subject=name)
    if unknown := [name for name in found.unknown if not allowances.excuse(name, "only-in-ci")]:
        context.unchecked("unknown-command", len(unknown))
        context.note(
            f"CI also runs {_quoted(unknown)}; gates cannot tell whether the steps lack a check there"
        )


def _check_required(
    context: Context[Any, Any], trail: Trail, workflows: Mapping[str, Workflow], allowances: _Allowances
) -> int:
    protection = context.config.table("forge").get("protection", {})
    if not (names := list(dict.fromkeys(protection.get("required_checks", ())))):
        return 0
    checks, judged = RequiredChecks(trail, workflows, names, protection.get("branches", ())), 0
    for name in names:
        standing = checks.standing(name)
        for leak in standing.leaks:
            _report_leak(context, name, leak)
        if standing.limit and not allowances.excuse(name, "outside-check"):
            message = f"some pull requests wait for ever for the required check `{name}`: {standing.limit}"
            help = "remove that filter, or stop requiring the check"
            context.report_in_config(REQUIRED_MISSING, ("required_checks", name), message, help, subject=name)
        if standing.doubt and not standing.leaks:
            context.unchecked("required-check-not-followed")
            context.note(f"the required check `{name}` was not checked: {standing.doubt}")
        elif standing.is_reported:
            judged += 1
        elif allowances.excuse(name, "outside-check"):
            continue
        elif _OUTSIDE_CHECK.match(name):
            context.unchecked("outside-check")
        else:
            judged += 1
            longer = sorted(it for it in checks.reported if it.startswith((f"{name} (", f"{name} / ")))
            help = (
                (longer and f"that job reports {_quoted(longer)}; require those")
                or did_you_mean(name, checks.reported)
                or f'correct the name; if an app reports it, add `"{name}" = "REASON"` under [workflow.allow]'
            )
            message = f"no workflow reports the required check `{name}` on a pull request"
            context.report_in_config(REQUIRED_MISSING, ("required_checks", name), message, help, subject=name)
    context.examined(judged)
    return judged


def _report_leak(context: Context[Any, Any], name: str, leak: Leak) -> None:
    cause = f"{'' if len(leak.failed) == 1 else 'one of '}{_quoted(leak.failed)} fails"
    if leak.is_skipped:
        message = f"the required check `{name}` is skipped when {cause}, and GitHub counts that as a pass"
        help = "give this job `if: always()`, and a step that fails unless every job in `needs` succeeded"
    else:
        message = f"the required check `{name}` still passes when {cause}"
        help = "list each such job in `needs`, and add a step that fails unless all of them succeeded"
    context.report(REQUIRED_PASSES, leak.path, leak.job.name.line, message, help, subject=name)


def _report_not_run(context: Context[Any, Any], step: Step, *, has_workflows: bool) -> None:
    help = f"add `gates run {step.name}` to a workflow" + (
        "" if has_workflows else " in .github/workflows, and `git add` it"
    )
    written = step.name.removeprefix(step.config.prefix)
    keys = ("steps", f"steps.{written}" if f"steps.{written}]" in step.config.text else written)
    context.report_in_config(
        NOT_RUN, keys, f"no workflow runs the step `{step.name}`", help, subject=step.name, config=step.config
    )


_PATH = ".github/workflows/canary.yml"
_JOB = "on: push\njobs:\n  canary:\n    runs-on: ubuntu-latest\n    steps:\n"

_DONE = "  done:\n    needs: canary\n    steps:\n    - run: exit 1\n"
_CONFIG = """[workflow]
[steps]
lint.run = "lint"
unit.run = "unit"
[forge]
repository = "team/app"
protection.required_checks = ["done"]
"""

GATE = Gate(
    name="workflow",
    summary="Check that GitHub's workflows run the same checks as your steps, and fail when one fails.",
    rules=(NOT_RUN, STANDS_DOWN, UNKNOWN_STEP, ONLY_IN_CI, REQUIRED_PASSES, REQUIRED_MISSING, UNUSED_ALLOW),
    check=check,
    settings=Settings,
    examples=[
        Example(
            "a step that CI omits or lets fail is reported, and one that it runs is not",
            sound={
                "gates.toml": _CONFIG,
                _PATH: f"{_JOB}    - run: gates run lint\n    - run: gates run unit\n      if: always()\n"
                f"{_DONE}    if: failure()\n",
            },
            faulty={
                _PATH: f"{_JOB}    - run: gates run lint || true\n    - run: echo gates run unit\n"
                f"    - run: gates run absent\n    - run: mypy\n{_DONE}"
            },
            reports=[NOT_RUN, STANDS_DOWN, UNKNOWN_STEP, ONLY_IN_CI, REQUIRED_PASSES],
        )
    ],
)
