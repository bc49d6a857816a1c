"""The checks that CI runs on a change and that no step runs.

A check is known by its program alone, so a step `pytest -q` stands for CI's `pytest --cov`. Each hook of
pre-commit counts as a program. A recipe or script of the project's own is judged by the checks inside it, and by
its name only if none of those is known.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from gates.checks.workflow import kinds, tasks
from gates.checks.workflow.trail import Call, Route, Trail
from gates.languages.source import decode
from gates.tools.flow import inside
from gates.tools.goals import program
from gates.workspace.repo import is_under

_ALL_HOOKS = "pre-commit run"
_HOOK_FILES = (".pre-commit-config.yaml", "prek.toml")
_HOOK_OPTIONS_WITH_A_VALUE = (
    "--hook-stage",
    "--color",
    "--config",
    "-c",
    "--from-ref",
    "--to-ref",
    "-s",
    "-o",
)
# The scanners of `gates vulns` whose own command has another name.
_SCANNERS = {"npm-audit": "npm audit", "cargo-audit": "cargo audit"}
# What these run unless the project's config says otherwise.
_USUALLY_RUNS = {"hatch test": "pytest", "hatch fmt": "ruff check"}


class Comparison(NamedTuple):
    # For each check that no step runs, where CI runs it.
    missing: dict[str, list[Route]]
    # The programs of which we cannot tell whether they are checks, or whether a step runs them.
    unknown: list[str]


def compare(trail: Trail, of_ci: Iterable[Call], of_steps: Iterable[Call]) -> Comparison:
    steps = _Steps(trail, _unwrapped(of_steps))
    calls = _unwrapped(it for it in of_ci if it.route.judges_changes)
    found: list[tuple[str | None, str | None, Route]] = [
        (kinds.checker_of_action(uses), None, route) for uses, route in trail.actions if route.judges_changes
    ]
    opened = {caller for call in calls for caller in call.route.callers}
    # The name of such a task need not be judged, since something inside it says more.
    explained = {
        caller
        for call in calls
        if kinds.checker(call.words) or _is_named_check(trail, call) or steps.has(call)
        for caller in call.route.callers
    }
    unknown, named = set(), set()
    for call in calls:
        # A trail records `tox -e py` beside `tox -e py312`, but follows only the one that was asked for.
        if steps.has(call) or (call.task_file and call.words not in opened):
            continue
        if check := _hook_of(call) or kinds.checker(call.words):
            found.append((check, call.directory, call.route))
        elif _is_named_check(trail, call) and call.words not in explained:
            found.append((_task(trail, call), call.directory, call.route))
            named.add(call.words)
        elif (
            call.words not in opened
            and named.isdisjoint(call.route.callers)
            and not kinds.is_chore(call.words)
        ):
            # `pdm run NAME` is recorded as the caller of NAME.
            launched = (kinds.task(caller) for caller in call.route.callers if caller[2:] == call.words)
            unknown.add(next(launched, None) or _task(trail, call) or kinds.name_of(call.words))
    missing = defaultdict(list)
    for check, directory, route in found:
        if check is None or steps.runs(check, directory):
            continue
        if route.is_guess or steps.may_run(check):
            unknown.add(check)
        else:
            missing[check].append(route)
    return Comparison(missing, sorted(unknown.difference(missing)))


def _unwrapped(calls: Iterable[Call]) -> list[Call]:
    """Without the command lines of tox and nox, for which the tasks that they select stand."""
    kept = (it for it in calls if it.task_file or program(it.words[0]) not in tasks.FLAGS)
    return [it._replace(words=tuple(kinds.unwrapped(it.words))) for it in kept]


def _hook_of(call: Call) -> str | None:
    """`pre-commit run mypy`, if the command runs only that hook."""
    if kinds.checker(call.words) != _ALL_HOOKS:
        return None
    words = takewhile(lambda word: word != "--files", call.words[call.words.index("run") :])
    for before, word in pairwise(words):
        if re.fullmatch(r"\w[\w.-]*", word) and before not in _HOOK_OPTIONS_WITH_A_VALUE:
            return f"{_ALL_HOOKS} {word}"
    return None


def _script(trail: Trail, call: Call) -> str | None:
    """The tracked file that a command starts, by itself or through an interpreter."""
    name = program(call.words[0])
    words = call.words[1:2] if name in kinds.SHELLS or kinds.INTERPRETERS.fullmatch(name) else call.words[:1]
    paths = (inside(call.directory, word) for word in words if "/" in word or "." in word)
    return next((path for path in paths if path in trail.tracked), None)


def _task(trail: Trail, call: Call) -> str | None:
    return _script(trail, call) or kinds.task(call.words)


def _is_named_check(trail: Trail, call: Call) -> bool:
    task = _task(trail, call)
    return task is not None and "$" not in task and kinds.sounds_like_a_check(task)


class _Steps:
    """What the steps run, with all that their scripts, recipes and tasks run."""

    def __init__(self, trail: Trail, calls: Sequence[Call]) -> None:
        self._trail = trail
        self._folders: dict[str, set[str | None]] = defaultdict(set)
        # For each step that runs all hooks, those that it leaves out.
        self._skipped_hooks: list[Sequence[str]] = []
        unread: set[str] = set()
        for call in calls:
            if name := self._name(call):
                self._folders[name].add(call.directory)
            if name == _ALL_HOOKS:
                self._skipped_hooks.append(call.skipped_hooks)
            if name and name.startswith(_ALL_HOOKS):
                unread.update(filter(None, (inside(call.directory, it) for it in _HOOK_FILES)))
            if script := _script(trail, call):
                unread.add(script)
        opened = {it.route.path for it in calls}
        self._unread = "\n".join(decode(trail.load(path) or b"", None) for path in unread - opened)

    def _name(self, call: Call) -> str | None:
        if call.words[:2] == ("gates", "vulns") and call.words[2:]:
            return _SCANNERS.get(call.words[2], call.words[2])
        name = _hook_of(call) or kinds.checker(call.words) or _task(self._trail, call)
        return name or (None if kinds.is_chore(call.words) else kinds.name_of(call.words))

    def has(self, call: Call) -> bool:
        name = self._name(call)
        return name is not None and self.runs(name, call.directory)

    def runs(self, name: str, directory: str | None) -> bool:
        """In that folder, or in one above or below it, from which a path may lead there."""
        if name.startswith(f"{_ALL_HOOKS} ") and any(
            name.split()[-1] not in it for it in self._skipped_hooks
        ):
            return True
        return any(
            None in (folder, directory) or "." in (folder, directory) or _are_nested(folder, directory)
            for folder in self._folders.get(name, ())
        )

    def may_run(self, check: str) -> bool:
        """A step runs what the check usually stands for, or names it in a file such as pre-commit's config."""
        if check.startswith(_ALL_HOOKS) and any(name.startswith(_ALL_HOOKS) for name in self._folders):
            return False
        is_named = re.search(rf"\b{re.escape(check.split()[0])}\b", self._unread)
        return _USUALLY_RUNS.get(check) in self._folders or bool(is_named)


def _are_nested(first: str | None, second: str | None) -> bool:
    return is_under(str(first), str(second)) or is_under(str(second), str(first))
