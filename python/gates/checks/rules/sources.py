"""`test:` and `workflow:` pointers, each against the text of its file."""

import re

from gates.checks.rules.standing import RESOLVED, Standing, best, inert, missing, unchecked
from gates.languages.tests import TestFile, TestFunction
from gates.tools.expressions import holds
from gates.tools.workflows import Workflow

# Marks with no condition. Any other skip may or may not fire.
_ALWAYS_SKIPS = re.compile(
    r"(^|\bmark\.|\bunittest\.)(skip\b|expectedFailure\b|skip[iI]f\(True\b|xfail($|\(\s*(\)|(reason|strict|run)\s*=)))"
    r"|^#!?\[(ignore\b|cfg\()"
)


def test(name: str, path: str, file: TestFile) -> Standing:
    found = best(_unless_skipped(it, path) for it in file.tests if it.name == name)
    return found or missing(f"{path} has no such test", name, (it.name for it in file.tests))


def _unless_skipped(function: TestFunction, path: str) -> Standing:
    if function.uncollected:
        return inert(f"it never runs: {function.uncollected}")
    for skip in function.skips:
        # A mark inside `parametrize` skips one case only.
        if (
            skip in function.marks
            and _ALWAYS_SKIPS.search(skip.code)
            and not re.search("param|condition", skip.code)
        ):
            return inert(f"{path}:{skip.line} skips the test, or expects it to fail")
    return unchecked(f"{path}:{function.skips[0].line} may skip the test") if function.skips else RESOLVED


def job(name: str, workflow: Workflow) -> Standing:
    if name not in workflow.jobs:
        return missing(f"{workflow.path} has no such job", name, workflow.jobs)
    if workflow.events.keys() <= {"workflow_dispatch"}:
        return inert(f"{workflow.path} starts only by hand")
    lenient = workflow.jobs[name].continue_on_error
    may_fail = False if lenient is None else holds(lenient, {})
    if may_fail:
        return inert("the job has `continue-on-error`")
    chain = [name]
    for link in chain:
        condition = workflow.jobs[link].condition
        if condition and holds(condition, {}) is False:
            return inert(f"the `if` of the job `{link}` is false")
        if not re.search(r"(?i)\b(always|cancelled|failure)\(", condition or ""):
            chain += [it for it in workflow.jobs[link].needs if it not in chain]
    return (
        unchecked("the job's `continue-on-error` depends on an expression") if may_fail is None else RESOLVED
    )
