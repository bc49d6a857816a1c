"""The findings of `gates pins` that need no run."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from gates.api import Context, Rule
from gates.checks.pins import allowances, rules
from gates.checks.pins.allowances import Allowance
from gates.checks.pins.census import Census, Pin
from gates.checks.pins.sources import Sources, is_tagged
from gates.languages.source import Language, decode, language_of
from gates.languages.tests import TestFunction
from gates.tools.runners import adapter_of, manifest
from gates.tools.runners.adapter import Case
from gates.tools.runners.cargo.source import binaries_of
from gates.tools.runners.settings import Settings
from gates.wording import as_argument
from gates.workspace import pin_list, toml
from gates.workspace.pin_list import Named
from gates.workspace.steps import Steps

Pins = Context[Any, Any]


def report_all(context: Pins, census: Census) -> None:
    runs = Runs(context, census.sources)
    for pin in census.pins:
        _report_subjects(context, pin)
        _report_test(context, pin, census, runs)
    for name, test in census.unlisted:
        message = f"`{name.name}` is tagged as a pin, but {pin_list.PATH} does not list it"
        help = (
            f"run `{_accept(name.path)} PATH::NAME`, where LINE is its negative control (an assertion that a wrong "
            "case is refused) and PATH::NAME is the code that it tests"
        )
        at_test(context, rules.UNLISTED, name, test, message, help)
    for path, line in census.stray_tags:
        help = "put it directly above a test function, or inside one"
        context.report(
            rules.STRAY_TAG, path, line, "this `gates: pin` tag is not attached to a test", help, subject=""
        )
    for allowance in census.idle_allowances():
        at_allowance(
            context, allowance, "the code has no such mutant any more", "run `gates pins --accept` to drop it"
        )


def at_entry(
    context: Pins, rule: Rule, pin: Pin, message: str, help: str, subject: Named | None = None
) -> None:
    entry, marked = pin.entry, str(subject or pin.entry.test)
    column, about = str(entry).find(f"{marked}`") + 1, f"{entry.test} {subject or ''}".strip()
    context.report(
        rule, pin_list.PATH, entry.line, message, help, subject=about, column=column, width=len(marked)
    )


def at_test(context: Pins, rule: Rule, name: Named, test: TestFunction, message: str, help: str) -> None:
    context.report(rule, name.path, test.span.line, message, help, subject=name.name, column=test.span.column)


def at_allowance(context: Pins, allowance: Allowance, why: str, help: str) -> None:
    message = f"the entry that allows {allowance.change} in `{allowance.subject}` is not needed: {why}"
    subject = f"{allowance.pin} {allowance.subject} {allowance.key}"
    context.report(rules.UNUSED_ALLOWANCE, allowances.PATH, allowance.line, message, help, subject=subject)


def _report_subjects(context: Pins, pin: Pin) -> None:
    anew = f"`{_accept(pin.entry.test.path, pin.control)} PATH::NAME`"
    for subject, why in pin.unknown.items():
        at_entry(
            context,
            rules.UNKNOWN_SUBJECT,
            pin,
            why,
            f"name the code that the pin tests again: {anew}",
            subject,
        )
    for subject, challenges in pin.challenges.items():
        if not challenges:
            help = f"name the code that holds the logic: {anew}"
            at_entry(context, rules.NO_MUTANT, pin, f"nothing in `{subject}` can be mutated", help, subject)


def _report_test(context: Pins, pin: Pin, census: Census, runs: "Runs") -> None:
    entry, test, (path, name) = pin.entry, pin.test, pin.entry.test
    if not test:
        if path not in context.unparsed:
            gone = f"{path} has no test `{name}`" if path in census.sources.paths else f"{path} is gone"
            help = "restore it, or run `gates pins --accept` to follow a rename or drop the entry"
            at_entry(context, rules.UNTAGGED, pin, f"`{name}` is listed as a pin, but {gone}", help)
        return
    if not is_tagged(test):
        help = "put a comment `gates: pin` above it, or run `gates pins --accept` to drop the entry"
        at_test(
            context, rules.UNTAGGED, entry.test, test, f"`{name}` is listed as a pin, but has no tag", help
        )
    if pin.control is None:
        message = f"the negative control of `{name}`, once at line {entry.control[1]}, was changed or removed"
        at_test(
            context,
            rules.CONTROL_LOST,
            entry.test,
            test,
            message,
            f"restore that assertion, or name another: `{_accept(path)}`",
        )
    elif entry.control != (path, pin.control):
        message = f"the control of `{name}` is now at {path}:{pin.control}, not at line {entry.control[1]}"
        at_entry(
            context, rules.CONTROL_MOVED, pin, message, "run `gates cite --fix`, or `gates pins --accept`"
        )
    if obstacle := next(runs.obstacles(entry.test, test), None):
        why, help = obstacle
        at_test(context, rules.SKIPPED, entry.test, test, f"`{name}` is a pin, but {why}", help)


def _accept(path: str, line: int | None = None) -> str:
    place = f"{path}:{line or 'LINE'}"
    return f"gates pins --accept {as_argument(place)}"


# Each language's runners, and what they put between a test's name and one of its cases.
_RUNNERS = {
    Language.PYTHON: (("pytest",), "["),
    Language.RUST: (("cargo", "nextest"), "::"),
    Language.GO: (("go",), "/"),
}


class Runs:
    def __init__(self, context: Context[Any, Any], sources: Sources) -> None:
        self._context, self._sources, self._files = context, sources, context.files

    @cached_property
    def _manifests(self) -> list[manifest.Manifest]:
        return [] if self._context.scope.is_commit else manifest.local(self._context.repo.state)

    def obstacles(self, name: Named, test: TestFunction) -> Iterator[tuple[str, str]]:
        """Each with its remedy."""
        if why := test.uncollected or self._why_file_is_uncollected(name):
            yield f"it never runs: {why}", "move or rename it, so that its runner finds it"
        for skip in test.skips:
            yield (
                f"`{skip.text}` (line {skip.line}) can skip it or let it fail",
                "remove that, so that the pin runs everywhere",
            )
        yield from self._excuses(name)

    def _why_file_is_uncollected(self, test: Named) -> str | None:
        path, patterns = PurePosixPath(test.path), self._sources.naming(test.path).files
        # unittest's own pattern, which holds for classes only.
        patterns = [*patterns, "test*.py"] if "::" in test.name else patterns
        if language_of(test.path) is not Language.PYTHON or any(map(path.match, patterns)):
            return None
        # A command can name the file, and another file can import its tests.
        commands = (" ".join(step.words) for step in Steps.of(self._context.config).by_name.values())
        importing = re.compile(
            rf"(?m)^from [\w.]*\b{re.escape(path.stem)} import [^#\n]*(\*|\(|\b{re.escape(test.name.partition('::')[0])}\b)"
        )
        collected = (it for it in self._sources.paths if any(map(PurePosixPath(it).match, patterns)))
        if any(path.name in it for it in commands) or any(
            importing.search(self._sources.text(it)) for it in collected
        ):
            return None
        return f"pytest collects no file named {path.name}, and no step names it"

    def _excuses(self, test: Named) -> Iterator[tuple[str, str]]:
        language, exceptions = (
            language_of(test.path),
            self._context.config.settings("tests", Settings).exceptions,
        )
        if language not in _RUNNERS or not (exceptions or self._manifests):
            return
        (runners, separator), cases = _RUNNERS[language], set(self._cases(test, language))
        ids = [adapter_of(runners[0]).full_id(it) for it in cases]
        for name, exception in exceptions.items():
            # A pattern may name only some of the test's cases.
            if any(
                exception.covers(it)
                or (language is Language.PYTHON and exception.covers(f"{it}[]"))
                or any(glob.startswith(it + separator) for glob in exception.tests)
                for it in ids
            ):
                yield (
                    f"[tests.exceptions.{name}] lets it go unrun",
                    "have a step run it, and take it out of that exception",
                )

        def holds(seen: frozenset[Case]) -> bool:
            return not cases.isdisjoint(seen) or any(
                it.unit == unit and it.name.startswith(name + separator)
                for unit, name in cases
                for it in seen
            )

        relevant = [it for it in self._manifests if it.runner in runners]
        skipping = [it.name for it in relevant if holds(it.skipped)]
        if skipping and not any(holds(it.executed) for it in relevant):
            yield (
                f"the last run of `{skipping[0]}` skipped it, and no run here executed it",
                f"remove what skips it, then run `{skipping[0]}` again",
            )

    def _cases(self, test: Named, language: Language) -> Iterator[Case]:
        """The ways in which its runner may name it."""
        path = PurePosixPath(test.path)
        if language is not Language.RUST:
            yield Case(str(path if language is Language.PYTHON else path.parent), test.name)
            return
        manifests = {it: data for it in path.parents if (data := self._files.read(str(it / "Cargo.toml")))}
        if not manifests:
            return
        folder = next(iter(manifests))
        package = _package_name(manifests[folder])
        for binary, modules in binaries_of(package, path.relative_to(folder).with_suffix("").parts):
            for workspace in manifests:
                yield Case(str(workspace / binary), "::".join([*modules, test.name]))


def _package_name(data: bytes) -> str:
    try:
        return str(toml.loads(decode(data, None))["package"]["name"])
    except (ValueError, KeyError, TypeError):
        return ""
