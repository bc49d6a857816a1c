"""Runs one build twice and compares the outputs, then again to name the cause of each difference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import time
from typing import Any

from gates.api import Context
from gates.checks.determinism import outputs, rules
from gates.checks.determinism.builder import Attempt, Builder
from gates.checks.determinism.contents import Survey
from gates.checks.determinism.explain import first_difference
from gates.checks.determinism.surroundings import Search
from gates.checks.determinism.variations import LIMITS, REMEDIES, Variation
from gates.outcome import Evidence, Excerpt
from gates.wording import count, duration, some

Group = tuple[Variation, ...]


class _RerunFailedError(Exception):
    pass


@dataclass
class Trial:
    builder: Builder
    context: Context[Any, Any]
    examined: int = 0
    timed_out: bool = False
    _log: list[str] = field(default_factory=list)
    _differences: list[dict[str, Any]] = field(default_factory=list)
    # The outputs that differed from the first build's, by what was varied. None if that rerun failed.
    _reruns: dict[Group, set[str] | None] = field(default_factory=dict)

    @property
    def varied(self) -> Group:
        return tuple(it for it in Variation if it not in self.builder.machine.unavailable)

    def run(self, scratch: str, *, reruns: bool) -> None:
        builder, began = self.builder, time()
        attempts = []
        for which, varied in (("first", ()), ("second", self.varied)):
            attempts.append(builder.run(varied, f"{which} build"))
            if self._report_failure(attempts[-1], which):
                return
        first, second = attempts
        self.examined = sum(it.kind != outputs.FOLDER for it in {**first.outputs, **second.outputs}.values())
        differing = outputs.differing(first.digests, second.digests)
        survey = Survey(
            self.context,
            builder.build,
            scratch,
            (began, time(), *builder.snapshot.mtimes, builder.snapshot.committed),
        )
        survey.take(first.outputs)
        survey.take({path: second.outputs[path] for path in differing if path in second.outputs})
        survey.report_unmatched()
        self._reruns[self.varied] = set(differing)
        for path in differing:
            self._report_difference(path, first, second, reruns)
        reported = {it.path for it in self.context.outcome.findings if it.rule == rules.TIMESTAMP.id}.union(
            differing
        )
        search = Search(
            self.context,
            builder,
            {path: it for path, it in first.outputs.items() if path not in reported},
            reruns,
        )
        search.for_host_name()
        search.for_date(began, time())
        self._count(survey)

    def details(self) -> dict[str, Any]:
        return {
            "name": self.builder.build.name or None,
            "runs": self.builder.runs,
            "varied": self.varied,
            "differences": self._differences,
            "timed_out": self.timed_out,
            "log": self._log,
        }

    def _report_failure(self, attempt: Attempt, which: str) -> bool:
        """Tells whether the build failed, or left out an output."""
        build, ending = self.builder.build, attempt.ending
        who = f"the {which} build" + (f" of `{build.name}`" if build.name else "")
        remedy = (
            "the build runs in a copy without the outputs and the files that git ignores, so it must make those itself"
            if which == "first"
            else f"the first build worked, so the cause is chance or one of these changed conditions: {', '.join(self.varied)}"
        )
        faults = [(rules.NO_OUTPUT, it, f"{who} wrote no file at {it}") for it in attempt.missing]
        if ending.timed_out:
            self.timed_out, remedy = True, "give it more time with --timeout, or with `timeout` in the config"
            faults = [
                (rules.BUILD_FAILED, build.outputs[0], f"{who} timed out after {duration(build.timeout)}")
            ]
        elif not ending.succeeded:
            why = ending.failure or f"exit code {ending.exit_code}"
            faults = [(rules.BUILD_FAILED, build.outputs[0], f"{who} failed: {why}")]
        for rule, path, message in faults:
            self._log = attempt.log
            log = [Excerpt("log", "its last output", list(enumerate(attempt.log, 1)))] if attempt.log else []
            self.context.report(rule, path, None, message, remedy, subject=build.name).evidence = Evidence(
                None, log
            )
        return bool(faults)

    def _report_difference(self, path: str, first: Attempt, second: Attempt, reruns: bool) -> None:
        ignored = self.builder.build.ignored
        pair = (
            outputs.compared(path, it.outputs[path], ignored) if path in it.outputs else None
            for it in (first, second)
        )
        item, detail = first_difference(path, *pair)
        found: Sequence[Group] | None = None
        cause, remedy = "", "leave out --no-reruns to have the cause named"
        if reruns:
            try:
                found = find_causes(self.varied, lambda group: path in self._rerun(group, first))
                cause, remedy = _blame(found)
            except _RerunFailedError as error:
                remedy = f"its cause is unknown, since {error}; make the build work every time"
        self._differences.append({"path": path, "item": item, "causes": found})
        message = f"{item} differs: {detail}{cause}"
        self.context.report(rules.DIFFERS, path, None, message, remedy, subject=self.builder.build.name)

    def _rerun(self, varied: Group, first: Attempt) -> set[str]:
        description = f"rerun with {', '.join(varied) or 'nothing'} varied"
        if varied not in self._reruns:
            attempt = self.builder.run(varied, description)
            self.builder.forget_last()
            differing = set(outputs.differing(first.digests, attempt.digests))
            self._reruns[varied] = differing if attempt.ending.succeeded else None
        if (known := self._reruns[varied]) is None:
            raise _RerunFailedError(f"the {description} failed")
        return known

    def _count(self, survey: Survey) -> None:
        context, name = self.context, self.builder.build.name
        context.examined(self.examined)
        context.exempted("ignored-fields", len(survey.ignored_fields))
        summary = f"{count(self.examined, 'file')} compared over {count(self.builder.runs, 'build')}; varied: {', '.join(self.varied)}"
        context.summarize(f"{name}: {summary}" if name else summary)
        for variation in self.builder.machine.unavailable:
            context.unchecked(f"{variation}-not-varied")
            context.note(f"{variation} was not varied: {LIMITS[variation]}")
        if reasons := [f"{item} ({why})" for item, why in survey.unopened.items()]:
            context.unchecked("unopened-archive", len(reasons))
            context.note(f"compared, but not searched inside: {some(reasons)}")
        if left := sorted(it[:60] for it in self.builder.survivors):
            context.note(
                f"killed {count(len(left), 'process', 'processes')} that a build left running: {some(left)}"
            )


def _blame(found: Sequence[Group]) -> tuple[str, str]:
    if not found[0]:
        return (
            "; it differs even under the same conditions, so the cause is the clock, randomness, a race or the like",
            "take times from SOURCE_DATE_EPOCH, seed random numbers, and sort results that come from threads or hash maps",
        )
    named = ", and by ".join(" together with ".join(group) for group in found)
    return f"; caused by {named}", "; ".join(REMEDIES[it] for group in found for it in group)


def find_causes(varied: Group, differs: Callable[[Group], bool]) -> list[Group]:
    """Each group is enough for a difference; the empty one says that none is needed. `differs` should remember.

    The variations are halved until each cause stands alone, or is shown to need another. That takes 3 reruns for the
    path, and at most 7 for any other single cause.
    """
    if differs(()):
        return [()]
    return _single(varied, differs) or [_together(varied, differs)]


def _single(group: Group, differs: Callable[[Group], bool]) -> list[Group]:
    if len(group) == 1:
        return [group] if differs(group) else []
    # The path is the commonest cause by far.
    cut = 1 if group[0] is Variation.PATH else len(group) // 2
    left, right = group[:cut], group[cut:]
    if not differs(left):
        return _single(right, differs)
    found = _single(left, differs) or [_together(left, differs)]
    return found + ((_single(right, differs) or [_together(right, differs)]) if differs(right) else [])


def _together(group: Group, differs: Callable[[Group], bool]) -> Group:
    """No one variation does it, so drop each that is not needed."""
    for variation in group:
        if differs(rest := tuple(it for it in group if it is not variation)):
            group = rest
    return group
