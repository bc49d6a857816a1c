"""From the trials of the builds to one outcome."""

from collections import Counter
from collections.abc import Callable, Sequence

from gates.checks.determinism import builds
from gates.checks.determinism.builder import Builder
from gates.checks.determinism.builds import Build
from gates.checks.determinism.trial import Trial
from gates.checks.gate import Scope
from gates.outcome import Evidence, Excerpt, Finding, Outcome, Span, Verdict
from gates.wording import count
from gates.workspace import Workspace
from gates.workspace.scratch import scratch_area

_NO_BUILDS = "no build is configured; add [determinism.builds.NAME], or give `--output PATH -- COMMAND`"


def inspect(
    workspace: Workspace,
    _scope: Scope,
    *,
    chosen: Sequence[Build] | None = None,
    reruns: bool = True,
    on_build: Callable[[str], None] = lambda _: None,
) -> Outcome:
    trials = []
    for build in builds.configured(workspace.config) if chosen is None else chosen:
        with scratch_area(workspace.repo.root) as area:
            trials.append(Trial(Builder(build, workspace.repo.root, area, on_build), workspace.config))
            trials[-1].hold(area.name, reruns=reruns)
    verdict, reason = (Verdict.PASSED, None) if trials else (Verdict.NOT_APPLICABLE, _NO_BUILDS)
    # No severity and no baseline can make a pass of this.
    if idle := sum(not it.examined for it in trials):
        verdict, reason = Verdict.SKIPPED, f"{count(idle, 'build')} gave nothing to compare"
    ignored = sum(it.ignored_fields for it in trials)
    summary = [_summary(it) for it in trials if it.examined]
    return Outcome(
        "determinism",
        verdict,
        reason,
        sum(it.examined for it in trials),
        dict(sum((Counter(it.unchecked) for it in trials), Counter())),
        [finding for it in trials for finding in it.findings],
        exempted={"ignored-fields": ignored} if ignored else {},
        notes=list(dict.fromkeys(note for it in trials for note in it.notes)),
        details={"builds": [it.details() for it in trials]},
        _summary=lambda _: summary,
        _witness=_LogWitness(),
        # Each run may choose other builds.
        _is_unseen=lambda _: True,
    )


def _summary(trial: Trial) -> str:
    name, runs = trial.builder.build.name, count(trial.builder.runs, "build")
    return f"{name}{': ' * bool(name)}{count(trial.examined, 'file')} compared over {runs}; varied: {', '.join(trial.varied)}"


class _LogWitness:
    def evidence(self, findings: Sequence[Finding]) -> list[Evidence]:
        logs = [list(enumerate(it._source or (), 1)) for it in findings]
        return [Evidence(None, [Excerpt("log", "its last output", it)] if it else []) for it in logs]

    def replacements(self, findings: Sequence[Finding]) -> list[list[tuple[Span, str]]]:
        return [[] for _ in findings]
