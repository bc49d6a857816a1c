"""The checks that CI runs on a change and that no step runs.

A check is known by its program alone, so a step `pytest -q` stands for CI's `pytest --cov`. A recipe or script
of the project's own is judged by the checks inside it, and by its name only if none of those is known.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gates.checks.workflow import hooks, kinds, tasks
from gates.checks.workflow.trail import Call, Route, Trail
from gates.languages.source import decode
from gates.tools.flow import inside
from gates.tools.goals import program
from gates.workspace.repo import is_under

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
    missing = defaultdict(list)
    for call in calls:
        for hook in steps.lacking_hooks(call):
            missing[f"{hooks.CHECK} {hook}"].append(call.route)
        # A trail records `tox -e py` beside `tox -e py312`, but follows only the one that was asked for.
        if steps.has(call) or (call.task_file and call.words not in opened):
            continue
        if check := kinds.checker(call.words):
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
        self._hooks: set[str] = set()
        unread: set[str] = set()
        for call in calls:
            if name := self._name(call):
                self._folders[name].add(call.directory)
            if name == hooks.CHECK:
                self._hooks |= self._hooks_of(call)
                unread.update(filter(None, (inside(call.directory, it) for it in hooks.CONFIGS)))
            if script := _script(trail, call):
                unread.add(script)
        opened = {it.route.path for it in calls}
        self._unread = "\n".join(decode(trail.load(path) or b"", None) for path in unread - opened)

    def _name(self, call: Call) -> str | None:
        if call.words[:2] == ("gates", "vulns") and call.words[2:]:
            return _SCANNERS.get(call.words[2], call.words[2])
        name = kinds.checker(call.words) or _task(self._trail, call)
        return name or (None if kinds.is_chore(call.words) else kinds.name_of(call.words))

    def _hooks_of(self, call: Call) -> set[str]:
        configs = (self._trail.read(inside(call.directory, name)) or "" for name in hooks.CONFIGS)
        return hooks.run_by(call, hooks.ids_in("\n".join(configs)))

    def lacking_hooks(self, call: Call) -> list[str]:
        """A step that runs some hooks does not stand for the others. One that runs a hook's program itself does."""
        if kinds.checker(call.words) != hooks.CHECK or not self.has(call):
            return []
        programs = {"gates", *(name.split()[0] for name in self._folders if name.strip())}
        return sorted(it for it in self._hooks_of(call) - self._hooks if programs.isdisjoint(it.split("-")))

    def has(self, call: Call) -> bool:
        name = self._name(call)
        return name is not None and self.runs(name, call.directory)

    def runs(self, name: str, directory: str | None) -> bool:
        """In that folder, or in one above or below it, from which a path may lead there."""
        return any(
            None in (folder, directory) or "." in (folder, directory) or _are_nested(folder, directory)
            for folder in self._folders.get(name, ())
        )

    def may_run(self, check: str) -> bool:
        """A step runs what the check usually stands for, or names it in a file such as pre-commit's config."""
        is_named = re.search(rf"\b{re.escape(check.split()[0])}\b", self._unread)
        return _USUALLY_RUNS.get(check) in self._folders or bool(is_named)


def _are_nested(first: str | None, second: str | None) -> bool:
    return is_under(str(first), str(second)) or is_under(str(second), str(first))
