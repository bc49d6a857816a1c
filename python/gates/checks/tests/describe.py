"""Puts an account of the tests into findings."""

from collections.abc import Iterator, Sequence

from gates._core import selected
from gates.checks.tests import ledger, rules
from gates.checks.tests.reconcile import Account, Unrun
from gates.checks.tests.runs import exec_command, renewal
from gates.evidence.testing.exceptions import Declared
from gates.evidence.testing.words import words_of
from gates.outcome import Debt, Finding, Rule
from gates.wording import count, duration
from gates.workspace.config import Config

_DECLARE = "or declare it under [tests.exceptions]"


def never_run(unrun: Unrun, config: Config, silent_steps: Sequence[str]) -> Finding:
    test = unrun.test
    why, remedy = "no run selected it", f"let a step run it, {_DECLARE}"
    if unrun.once_run_by:
        why = f"the last run of `{unrun.once_run_by.name}`, which executed it, has expired"
        remedy = f"run {renewal(unrun.once_run_by)}"
    elif test.why or unrun.skipped_by:
        why = test.why or f"`{unrun.skipped_by and unrun.skipped_by.name}` skipped it"
    elif silent_steps:
        remedy = f"run `gates run {' '.join(silent_steps)}`, which left no manifest here; else {remedy}"
    debt = Debt(rules.NEVER_RUN.id, test.path or config.file, unrun.id)
    return Finding._about(
        rules.NEVER_RUN, debt, f"`{unrun.id}` was never run: {why}", remedy, (test.line, 1, 0)
    )


def dropped_counts(account: Account, pinned: ledger.Ledger) -> Iterator[Finding]:
    for unit, pin in pinned.pins.items():
        if (now := account.counts.get(unit, 0)) is not None and now < pin.tests:
            yield Finding._about(
                rules.COUNT_DROPPED,
                Debt(rules.COUNT_DROPPED.id, ledger.PATH, " ".join(unit)),
                f"{unit[1]} had {count(pin.tests, 'test')}, and has {now:,}",
                'bring them back, or run `gates tests --accept --reason "…"`',
                (pin.line, 1, 0),
            )


def stale_exception(exception: Declared, tests: Sequence[Unrun], age: float, config: Config) -> Finding:
    run = exception.run
    is_plain = not isinstance(run, str) or not set(run) & set("|&;<>$`*?~=(\n")
    command = exec_command(
        exception.name, tests[0].runner, words_of(run) if is_plain else ["sh", "-c", str(run)]
    )
    return _in_config(
        rules.STALE_EXCEPTION,
        config,
        ("exceptions", exception.name),
        f"no run has executed the {count(len(tests), 'test')} of `{exception.name}` in the {duration(age)} before HEAD",
        f"{exception.who}, on {exception.where}: run `{command}` from the root, then `gates tests --accept`, and commit {ledger.PATH}",
    )


def unused_exemptions(account: Account, config: Config) -> Iterator[Finding]:
    for name in [name for name, tests in account.excepted.items() if not tests]:
        message = f"the exception `{name}` matches no test that the steps leave out"
        yield _in_config(
            rules.UNUSED_EXEMPTION, config, ("exceptions", name), message, "remove it, or correct its `tests`"
        )


def unused_patterns(paths: Sequence[str], config: Config) -> Iterator[Finding]:
    for pattern in config.table("tests").get("exclude", ()):
        if not selected([pattern.lstrip("!")], paths):
            message = f"`{pattern}` in `exclude` matches no file"
            yield _in_config(
                rules.UNUSED_EXEMPTION, config, ("exclude", pattern), message, "remove it, or correct it"
            )


def _in_config(rule: Rule, config: Config, place: tuple[str, str], message: str, remedy: str) -> Finding:
    return Finding._about(
        rule, Debt(rule.id, config.file, place[1]), message, remedy, (config.line_of("tests", *place), 1, 0)
    )
