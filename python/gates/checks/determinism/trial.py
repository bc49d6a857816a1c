"""One build on trial: twice over, then again to name the causes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from time import time
from typing import Any

from gates.checks.determinism import causes, outputs, rules
from gates.checks.determinism.builder import Attempt, Builder
from gates.checks.determinism.causes import Group
from gates.checks.determinism.contents import Survey
from gates.checks.determinism.explain import first_difference
from gates.checks.determinism.variations import LIMITS, REMEDIES, Variation
from gates.outcome import Debt, Finding
from gates.wording import count, duration, some
from gates.workspace.config import Config


class _RerunFailedError(Exception):
    pass


@dataclass
class Trial:
    builder: Builder
    config: Config
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unchecked: dict[str, int] = field(default_factory=dict)
    examined: int = 0
    ignored_fields: int = 0
    timed_out: bool = False
    _log: list[str] = field(default_factory=list)
    _differences: list[dict[str, Any]] = field(default_factory=list)
    # The outputs that differed from the first build's, by what was varied. None if that rerun failed.
    _reruns: dict[Group, set[str] | None] = field(default_factory=dict)

    @property
    def varied(self) -> Group:
        return tuple(it for it in Variation if it not in self.builder.machine.unavailable)

    def hold(self, scratch: str, *, reruns: bool) -> None:
        builder, began = self.builder, time()
        attempts = []
        for which, varied in (("first", ()), ("second", self.varied)):
            attempts.append(builder.run(varied, f"{which} build"))
            self.findings += self._faults(attempts[-1], which)
            if self.findings:
                return
        first, second = attempts
        self.examined = sum(it.kind != outputs.FOLDER for it in {**first.outputs, **second.outputs}.values())
        differing = outputs.differing(first.digests, second.digests)
        survey = Survey(
            builder.build, scratch, (began, time(), *builder.snapshot.mtimes, builder.snapshot.committed)
        )
        survey.take(first.outputs)
        survey.take({path: second.outputs[path] for path in differing if path in second.outputs})
        self.findings += [*survey.findings.values(), *survey.unmatched(self.config)]
        self._reruns[self.varied] = set(differing)
        self.findings += [self._differs(path, first, second, reruns) for path in differing]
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

    def _faults(self, attempt: Attempt, which: str) -> Iterator[Finding]:
        build, ending = self.builder.build, attempt.ending
        who = f"the {which} build" + (f" of `{build.name}`" if build.name else "")
        remedy = (
            "it runs in a copy that lacks the outputs and the files that git ignores; see that it makes them there"
            if which == "first"
            else f"the first build worked, so it depends on chance or on one of: {', '.join(self.varied)}"
        )
        faults = [(rules.NO_OUTPUT, it, f"{who} wrote no file at {it}") for it in attempt.missing]
        if ending.timed_out:
            self.timed_out, remedy = True, "give it more time with --timeout, or `timeout` in its table"
            faults = [
                (rules.BUILD_FAILED, build.outputs[0], f"{who} timed out after {duration(build.timeout)}")
            ]
        elif not ending.succeeded:
            why = ending.failure or f"exit code {ending.exit_code}"
            faults = [(rules.BUILD_FAILED, build.outputs[0], f"{who} failed: {why}")]
        for rule, path, message in faults:
            self._log = attempt.log
            finding = Finding._about(rule, Debt(rule.id, path, build.name), message, remedy)
            finding._source = attempt.log
            yield finding

    def _differs(self, path: str, first: Attempt, second: Attempt, reruns: bool) -> Finding:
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
                found = causes.find(self.varied, lambda group: path in self._rerun(group, first))
                cause, remedy = _blame(found)
            except _RerunFailedError as error:
                remedy = f"its cause is unknown, since {error}; make the build work every time"
        self._differences.append({"path": path, "item": item, "causes": found})
        debt = Debt(rules.DIFFERS.id, path, self.builder.build.name)
        return Finding._about(rules.DIFFERS, debt, f"{item} differs: {detail}{cause}", remedy)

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
        self.ignored_fields = len(survey.ignored_fields)
        for variation in self.builder.machine.unavailable:
            self.unchecked[f"{variation}-not-varied"] = 1
            self.notes.append(f"{variation} was not varied: {LIMITS[variation]}")
        if survey.unopened:
            self.unchecked["unopened-archive"] = len(survey.unopened)
            reasons = [f"{item} ({why})" for item, why in survey.unopened.items()]
            self.notes.append(f"compared, but not searched inside: {some(reasons)}")
        if left := sorted(it[:60] for it in self.builder.survivors):
            self.notes.append(
                f"ended {count(len(left), 'process', 'processes')} that outlived a build: {some(left)}"
            )


def _blame(found: Sequence[Group]) -> tuple[str, str]:
    if not found[0]:
        return (
            "; it differs with nothing varied too, so the cause is the clock, randomness, a race or the like",
            "take times from SOURCE_DATE_EPOCH, seed what is random, and sort what threads or hash maps give",
        )
    named = ", and by ".join(" together with ".join(group) for group in found)
    return f"; caused by {named}", "; ".join(REMEDIES[it] for group in found for it in group)
