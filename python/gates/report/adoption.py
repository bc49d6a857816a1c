"""The report of `gates adopt`: what gates finds today, what it writes and why, and what is left to do."""

import json
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from io import BytesIO
from textwrap import indent

from gates.adopt.model import Change, Plan, State
from gates.outcome import Outcome, Severity
from gates.report import json as json_report
from gates.report import text
from gates.report.terminal import Painter, printable
from gates.tools.adoption.record import spelled
from gates.wording import clipped, count
from gates.workspace.steps import Step

MAX_FINDINGS = 10
MAX_STEPS = 20
_STYLES = {State.CREATED: "good", State.UPDATED: "good", State.KEPT: "warning", State.SKIPPED: "warning"}
_WHY = {
    "config": "the project's own commands as steps, so that `gates run` gives one verdict",
    "baseline": "lists today's findings, if any, so that only new ones fail",
    "verify-all": "a target that calls `gates run`",
    "workflow": "runs the steps on GitHub, with the history that gates needs",
    "hooks": "stops a commit that breaks a reference",
    "commit-msg": "runs the gates that read the commit's message",
    "pre-push": "checks the messages of commits that a rebase or a cherry-pick made",
    "readme": "tells contributors how to run the checks",
    "agents": "tells coding agents to run the checks before they say that work is done",
    "record": "remembers your choices, and what was written",
}
_STATUSES = {
    "declared-unverified": "gates found your test command, and has not tried it",
    "unavailable": "some code or tests have no step, as said above",
    "preserved-unverified": "the project has its own `verify-all`, which gates has not tried",
    "not-applicable": "there is nothing to build or test",
}


def findings(outcomes: Sequence[Outcome], plan: Plan, paint: Painter) -> Iterator[str]:
    yield paint("bold", "What gates finds here today")
    for outcome in outcomes:
        errors_first = sorted(outcome.findings, key=lambda finding: finding.severity is not Severity.ERROR)
        yield from (f"  {text.one_line(finding, paint)}" for finding in errors_first[:MAX_FINDINGS])
        if rest := errors_first[MAX_FINDINGS:]:
            yield f"  and {len(rest):,} more, which `gates {outcome.gate}` shows"
        yield from (f"  {line}" for line in text.closing(outcome, paint))
    yield from (f"  {printable(reason)}" for reason in plan.reasons)
    yield ""


def parts(plan: Plan, paint: Painter, *, done: bool) -> Iterator[str]:
    yield paint("bold", "What adopt wrote, and why" if done else "What adopt would write, and why")
    for name, part in plan.parts.items():
        state = paint(_STYLES.get(part.state, "dim"), part.state.ljust(9))
        said = ": ".join(filter(None, [part.path, part.reason or (part.change and _WHY[name])]))
        yield f"  {name:<10}  {state}  {printable(said)}".rstrip()
        if name == "config" and part.change:
            yield from _steps(plan.steps)


def _steps(steps: Sequence[Step]) -> Iterator[str]:
    shown = steps if len(steps) <= MAX_STEPS + 1 else steps[:MAX_STEPS]
    width = max(len(step.name) for step in shown)
    for step in shown:
        command = spelled({step.kind: step.action}).strip().rpartition("\n")[2]
        yield f"    {step.name:<{width}}  {printable(clipped(command, 100))}"
    if len(shown) < len(steps):
        yield f"    and {len(steps) - len(shown):,} more"


def diff(plan: Plan) -> Iterator[str]:
    for change in plan.changes:
        yield ""
        yield from map(_shown, _diff(change))


def closing(plan: Plan, paint: Painter, *, dry_run: bool) -> Iterator[str]:
    if job := plan.parts["workflow"].job:
        yield from ("", *map(printable, indent(job, "    ").splitlines()))
    yield ""
    yield from (f"{paint('warning', 'warning')}: {printable(warning)}" for warning in plan.warnings)
    yield f"{paint('bold', 'adopt')}: {_STATUSES[plan.status]} ({plan.status})"
    files = count(len(plan.changes), "file")
    if not plan.changes:
        yield "  nothing to change"
    elif dry_run:
        yield f"  {files} would change; nothing was written"
    else:
        yield f"  {files} changed; review and commit that{', and run `gates run` before you push' if plan.steps else ''}"
        if plan.parts["config"].change and any(step.tests for step in plan.steps):
            yield '  if that names tests which no step runs, `gates tests --accept-gaps --reason "…"` allows them'


def as_json(outcomes: Sequence[Outcome], plan: Plan, *, dry_run: bool) -> str:
    described = [
        {
            "part": name,
            "state": part.state,
            "path": part.path,
            "reason": part.reason,
            "diff": part.change and "".join(f"{line}\n" for line in _diff(part.change)),
        }
        for name, part in plan.parts.items()
    ]
    return json.dumps(
        {
            "schema": json_report.SCHEMA,
            "status": plan.status,
            "reasons": plan.reasons,
            "dry_run": dry_run,
            "outcomes": json.loads(json_report.render(outcomes))["outcomes"],
            "parts": described,
            "steps": [step.name for step in plan.steps],
            "job": plan.parts["workflow"].job,
            "warnings": plan.warnings,
        }
    )


def _diff(change: Change) -> Iterator[str]:
    old = "/dev/null" if change.before is None else f"a/{change.path}"
    for line in unified_diff(_lines(change.before or b""), _lines(change.after), old, f"b/{change.path}"):
        yield line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"


def _lines(data: bytes) -> list[str]:
    return [line.decode(errors="replace") for line in BytesIO(data)]


def _shown(line: str) -> str:
    """A recipe's tab stays one."""
    return "\t".join(map(printable, line.removesuffix("\r").split("\t")))
