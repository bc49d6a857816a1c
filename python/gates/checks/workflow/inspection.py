"""Judges each step by the strongest way in which CI runs it."""

from gates.checks import registry
from gates.checks.gate import Scope
from gates.checks.workflow import jobs, rules
from gates.checks.workflow.coverage import Coverage, rank
from gates.checks.workflow.trail import Route, Trail
from gates.evidence.project.workflows import is_workflow, read_workflow
from gates.outcome import Debt, Finding, Outcome, Verdict
from gates.wording import count, did_you_mean, some
from gates.workspace import Workspace
from gates.workspace.config import Config
from gates.workspace.steps import Steps


def inspect(workspace: Workspace, scope: Scope) -> Outcome:
    config, files = workspace.config, workspace.repo.files(scope.view)
    steps, trail = Steps.of(config), Trail(files, frozenset(files.paths()))
    workflows = {}
    for path in sorted(filter(is_workflow, trail.tracked)):
        if (text := trail.read(path)) is None:
            trail.lose("a file that is too large or absent", Route(path, 1))
        else:
            workflows[path] = read_workflow(text, path)
    jobs.follow(trail, workflows)
    has_gates = any(step.kind == "gate" for step in steps.by_name.values())
    coverage = Coverage(
        steps, trail, [it.name for it in registry.static_gates(workspace)] if has_gates else ()
    )

    findings = [_unknown(*it, steps) for it in coverage.unknown]
    doubts: dict[str, str] = {}
    for name, step in steps.by_name.items():
        best = min(coverage.routes(step), key=rank, default=None)
        if best is None:
            findings.append(_not_run(name, config, has_workflows=bool(workflows)))
        elif best.weakness and not best.is_guess:
            why, _, path, line = best.weakness
            message = f"the step `{name}` runs at {best.path}:{best.line}, but {why}"
            remedy = f"remove that, or add `gates run {name}` to a job that always runs"
            debt = Debt(rules.STANDS_DOWN.id, path, name)
            findings.append(Finding._about(rules.STANDS_DOWN, debt, message, remedy, (line, 1, 0)))
        elif best.caveats:
            why, _, path, line = best.caveats[-1]
            doubts[name] = f"`{name}`: {path or config.file}:{line}: {why}"

    verdict, reason, examined = Verdict.PASSED, None, len(steps.by_name) - len(doubts)
    if doubts:
        verdict = Verdict.SKIPPED
        reason = f"cannot tell whether CI runs {some([f'`{it}`' for it in doubts])}; a plain `gates run STEP` in a workflow would show it"
    elif not examined:
        verdict, reason = Verdict.NOT_APPLICABLE, f"{config.file} has no [steps]"
    return Outcome(
        "workflow",
        verdict,
        reason,
        examined,
        {"not-followed": len(doubts)} if doubts else {},
        findings,
        notes=list(doubts.values()),
        _summary=lambda _: [f"{count(examined, 'step')} judged against {count(len(workflows), 'workflow')}"],
        _is_unseen=lambda debt: debt.subject in doubts,
    )


def _not_run(name: str, config: Config, *, has_workflows: bool) -> Finding:
    remedy = f"add `gates run {name}` to a workflow"
    return Finding._about(
        rules.NOT_RUN,
        Debt(rules.NOT_RUN.id, config.file, name),
        f"no workflow runs the step `{name}`",
        remedy if has_workflows else f"{remedy} in .github/workflows, and `git add` it",
        (config.line_of("steps", f"steps.{name}" if f"steps.{name}]" in config.text else name), 1, 0),
    )


def _unknown(name: str, path: str, line: int, steps: Steps) -> Finding:
    return Finding._about(
        rules.UNKNOWN_STEP,
        Debt(rules.UNKNOWN_STEP.id, path, name),
        f"there is no step or group `{name}`",
        did_you_mean(name, [*steps.by_name, *steps.groups]) or "correct the name, or add the step",
        (line, 1, 0),
    )
