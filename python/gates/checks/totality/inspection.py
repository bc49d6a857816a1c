"""From a view of the repository to an outcome."""

from dataclasses import replace

from gates.checks import selection
from gates.checks.gate import Scope
from gates.checks.totality import rules
from gates.checks.totality.audit import Audit
from gates.checks.witness import SourceWitness
from gates.evidence import registries
from gates.evidence.registries.model import Survey
from gates.outcome import Outcome, Verdict
from gates.wording import count
from gates.workspace import Workspace
from gates.workspace.repo import INDEX


def inspect(workspace: Workspace, scope: Scope) -> Outcome:
    asked = selection.select(workspace, scope, "totality", registries.is_source)
    # A test's registry can be anywhere, so paths narrow only the report.
    whole = (
        selection.select(workspace, Scope(scope.view), "totality", registries.is_source)
        if scope.paths
        else asked
    )
    survey = registries.survey(workspace, scope.view, whole.paths)
    outcome = judge(survey, scope)
    excluded = {"excluded-files": asked.excluded} if asked.excluded else {}
    outcome = replace(outcome, exempted={**outcome.exempted, **excluded}, _witness=SourceWitness(asked.files))
    if scope.since is None and scope.view != INDEX:
        return outcome
    from gates.checks.totality import commit

    if scope.view == INDEX:
        outcome = _affected(outcome, survey, workspace.repo.changed_paths(INDEX, scope.since))
    return commit.judge(workspace, scope, survey).add_to(outcome)


def judge(survey: Survey, scope: Scope) -> Outcome:
    audit = Audit(survey)
    tests = [it for it in survey.tests if selection.is_in(scope, it.path)]
    found = sum(selection.is_in(scope, it.path) for it in survey.registries)
    if tests and survey.registries:
        verdict, reason = Verdict.PASSED, None
    elif survey.unparsed:
        verdict = Verdict.SKIPPED
        reason = "what parses has no test or no registry; mend the other files, or exclude them in [totality]"
    else:
        verdict = Verdict.NOT_APPLICABLE
        reason = f"no {'registry' if tests else 'test'} in Python, Rust or Go to check"
    copies = sum(it.registry is not None for test in tests for it in test.lists)
    summary = (
        f"{count(len(tests), 'test')} and {count(found, 'registry', 'registries')}: "
        f"{count(sum(len(it.live) for it in tests), 'live loop')}, {count(copies, 'copy', 'copies')} by hand"
    )
    return Outcome(
        "totality",
        verdict,
        reason,
        len(tests) if survey.registries else 0,
        dict(sorted(audit.unchecked.items())),
        [it for it in audit.findings if selection.is_in(scope, it.path)],
        exempted=dict(sorted(audit.exempted.items())),
        _summary=lambda _: [summary] if verdict is Verdict.PASSED else [],
        _is_unseen=lambda debt: debt.path in survey.unparsed and debt.family != rules.UNPARSED.id,
    )


def _affected(outcome: Outcome, survey: Survey, staged: frozenset[str]) -> Outcome:
    """Keeps the findings in staged files, and in the files that a test ties to one."""
    paths = set(staged)
    for test in survey.tests:
        tied = {test.path, *(it.path for it in (*test.live, *(it.registry for it in test.lists)) if it)}
        if not tied.isdisjoint(staged):
            paths |= tied
    return replace(outcome, findings=[it for it in outcome.findings if it.path in paths])
