"""Which of the commands that CI reaches run which step."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from gates.checks.workflow import kinds, packages, scripts, tasks
from gates.checks.workflow.trail import Call, Route, Trail, Trigger
from gates.tools.flow import Shell, commands, inside
from gates.tools.goals import FILES, program, request, unwrapped
from gates.tools.shell import UNKNOWN, UnreadableError
from gates.wording import clipped
from gates.workspace.config import Config
from gates.workspace.presets import PRESETS
from gates.workspace.repo import is_under
from gates.workspace.steps import Step, Steps

_RUNS_NOTHING = {"--dry-run", "--check-workflow", "--help", "-h"}
_RUN_OPTIONS = re.compile(r"(-k?j|--jobs|--deadline|--format|--since|--key|--receipt)(=?.+)?")
# `--since` and `--reuse` leave out only a step whose result cannot have changed.
_RUN_FLAGS = re.compile(
    r"-k|--(keep-going|allow-skipped|reuse|isolated|sign)?|\$\{\w+:?\+ *--since[ =]\S+ *\}"
)
# They change how a gate reports, not what it checks.
_PRESENTATION = re.compile(r" --(format[ =]\S+|concise|strict|no-cache)(?= |$)")
_PREPARATION = ("cd", "set", "export", "echo")
# These run a linter with rules that the preset chooses, so they are not the project's own use of that linter.
_PRESET_LINTERS = [part["run"] for preset in PRESETS.values() for part in preset.values() if "sarif" in part]
_PARTLY = "CI runs only some of the step's commands here"


class Coverage:
    def __init__(self, steps: Steps, trail: Trail, checked: Collection[str], config: Config) -> None:
        """`checked` names the gates of `gates check`."""
        self._steps, self._trail, self._checked, self._config = steps, trail, checked, config
        self.unknown: dict[tuple[str, str, int], None] = {}
        self._selected: dict[str, list[Route]] = defaultdict(list)
        # Calls that CI reaches only through a step's own command.
        self._borrowed: set[Call] = set()
        # All that each step's own command leads to.
        self.inner = {name: self._reached_by(step) for name, step in steps.by_name.items()}
        for call in list(trail.calls):
            self._select(call)
        self._by_program: dict[str, list[Call]] = defaultdict(list)
        self._by_checker: dict[str | None, list[Call]] = defaultdict(list)
        for call in trail.calls:
            self._by_program[program(call.words[0])].append(call)
            if call not in self._borrowed:
                self._by_checker[kinds.checker(kinds.unwrapped(call.words))].append(call)

    def routes(self, step: Step) -> list[Route]:
        """Every way by which CI runs, or may run, the step."""
        own = self._commands_of(step)
        found = [*self._selected[step.name], *_all_of([list(self._runs(step, *it)) for it in own])]
        inner = [it for it in self.inner[step.name] if it.route.through and it.words[0] not in _PREPARATION]
        for call in inner:
            exact = [it for it in self._by_program[program(call.words[0])] if it.words == call.words]
            found += [it.route.guess(_PARTLY) for it in exact if not it.route.through]
        # The same check through another program: `cargo hack test` for `cargo test`.
        for checker in filter(None, (kinds.checker(words) for words, _ in own)):
            found += map(_similar, self._by_checker[checker])
        programs = "|".join(["gates", *(re.escape(program(words[0])) for words, _ in own)])
        for gap in self._trail.gaps:
            if gap.text is None or re.search(rf"\b({programs})\b", gap.text):
                found.append(gap.route.guess(f"gates cannot see what {gap.what} runs"))
        return found

    def _select(self, call: Call, depth: int = 0) -> None:
        if (program(call.words[0]), *call.words[1:2]) != ("gates", "run"):
            if program(call.words[0]) == "gates" and "$" in "".join(call.words[1:2]):
                self._trail.lose(f"`{' '.join(call.words[:2])}`", call.route)
            return
        if _RUNS_NOTHING.intersection(call.words):
            return
        names, rest, route = [], list(call.words[:1:-1]), call.route
        while rest:
            word = rest.pop()
            if option := _RUN_OPTIONS.fullmatch(word):
                del rest[len(rest) - (not option[2]) :]
            elif not _RUN_FLAGS.fullmatch(word):
                names.append(word)
        known = [it for it in names if it in self._steps.by_name or it in self._steps.groups]
        computed = [it for it in names if re.search(r"[$*{]|^-", it)]
        wrong = [it for it in names if it not in known and it not in computed]
        self.unknown.update(dict.fromkeys((it, route.path, route.line) for it in wrong))
        if computed:
            self._trail.lose(f"`gates run {computed[0]}`", route)
            route = route.but(f"`{computed[0]}` may change which steps `gates run` runs", is_certain=False)
        if wrong or (computed and not known):
            return
        for step in self._steps.select(known):
            here = route
            if "--allow-skipped" in call.words and any(it.requires for it in self._steps.select([step.name])):
                here = route.but("`--allow-skipped` lets it pass when a program that it requires is missing")
            self._selected[step.name].append(here)
            # Its command may run another step's, as `make all` runs `make lint`.
            for inner in self.inner[step.name] if depth < 2 else ():
                nested = inner._replace(
                    route=here._replace(caveats=(*here.caveats, *inner.route.caveats), through=(step.name,))
                )
                if nested not in self._trail.calls:
                    self._trail.calls[nested] = None
                    self._borrowed.add(nested)
                    self._select(nested, depth + 1)

    def _reached_by(self, step: Step) -> list[Call]:
        trail, route = self._trail.fresh(), Route("", 0).setting(step.env)
        for words, directory in _written(step):
            scripts.call(trail, words, directory, route)
        return list(trail.calls)

    def _commands_of(self, step: Step) -> list[tuple[Sequence[str], str | None]]:
        return [
            command
            for words, folder in _written(step)
            for command in self._goal_by_goal(unwrapped(words), folder)
        ]

    def _goal_by_goal(
        self, words: list[str], directory: str | None
    ) -> list[tuple[Sequence[str], str | None]]:
        """`make -s a b` is `make a` and `make b`, which is how a trail records it."""
        if (tool := program(words[0])) not in FILES:
            return [(words, directory)]
        trail = self._trail.fresh()
        scripts.call(trail, words, directory, Route("", 0))
        reached = [it for it in trail.calls if not it.route.through]
        goals = request(tool, words[1:], directory).goals
        asked = [it for it in reached if it.words[1] in goals] or reached[:1]
        return [(it.words, it.directory) for it in asked] or [(words, directory)]

    def _runs(self, step: Step, words: Sequence[str], directory: str | None) -> Iterator[Route]:
        name = program(words[0])
        if name in tasks.FLAGS:
            yield from self._runs_tasks(step, name, words, directory)
            return
        if asked := packages.request(words, directory):
            yield from self._runs_script(asked)
            return
        for call in self._by_program[name]:
            theirs, ours = list(call.words[1:]), list(words[1:])
            is_there = directory is not None and call.directory == directory
            if name == "gates":
                theirs, ours = (_PRESENTATION.sub("", " ".join(["", *it])).split() for it in (theirs, ours))
                if theirs == ["check"] and len(ours) == 1 and self._check_covers(ours[0], step):
                    theirs = ours
                # A gate judges the whole repository from any folder, unless it is given paths.
                is_there |= not any(self._is_path(directory, word) for word in ours[1:])
            is_same_file = inside(directory, words[0]) not in self._trail.tracked or inside(
                directory, words[0]
            ) == inside(call.directory, call.words[0])
            if theirs == ours and is_there and is_same_file:
                yield call.route
            elif call not in self._borrowed and _is_alike(name, theirs, ours):
                yield _similar(call)

    def _runs_script(self, ours: packages.Request) -> Iterator[Route]:
        for call in (call for manager in packages.MANAGERS for call in self._by_program[manager]):
            theirs = packages.request(call.words, call.directory)
            if theirs == ours and ours.directory is not None:
                yield call.route
            elif theirs and theirs.name == ours.name and call not in self._borrowed:
                yield _similar(call)

    def _runs_tasks(
        self, step: Step, tool: str, words: Sequence[str], directory: str | None
    ) -> Iterator[Route]:
        calls = [it for it in self._by_program[tool] if it not in self._borrowed or it.task_file]
        selection = tasks.select(self._trail, tool, words[1:], directory, step.env)
        if selection is None:
            for call in calls:
                is_same = call.words[1:] == tuple(words[1:]) and call.directory == directory
                yield call.route if is_same else _similar(call)
            return
        file, each = selection.file, []
        calls = [it for it in calls if it.task_file == file.path]
        for chosen in selection.chosen:
            command = scripts.task_command(tool, chosen.name, selection.arguments)
            factors = set(tasks.on_any_python(tool, chosen.name).split("-"))
            # The same task with other arguments, on another Python, or with more factors.
            alike = (it for it in calls if factors <= set(tasks.on_any_python(tool, it.words[2]).split("-")))
            each.append([it.route if it.words == command else _similar(it) for it in alike])
        yield from _all_of(each)

    def _check_covers(self, gate: str, step: Step) -> bool:
        """`gates check` runs a gate that only members switch on in their folders alone."""
        has_table = gate == "cite" or gate in self._config.tables
        return gate in self._checked and (has_table or (step.kind == "gate" and gate in step.config.tables))

    def _is_path(self, directory: str | None, word: str) -> bool:
        path = inside(directory, word)
        return path is not None and (path == "." or any(is_under(it, path) for it in self._trail.tracked))


def _written(step: Step) -> list[tuple[Sequence[str], str | None]]:
    """The step's commands with their launchers, each with its folder."""
    directory = inside(".", step.cwd)
    if step.action in _PRESET_LINTERS:
        return []
    if not isinstance(step.action, str):
        found = [(step.action, directory)]
    elif step.kind != "run":
        found = [(["gates" if step.kind == "gate" else step.kind, *step.action.split()], directory)]
    else:
        try:
            found = [
                (command.words, command.directory) for command in commands(step.action, Shell(directory))
            ]
        except UnreadableError:
            return []
    return [
        (words, folder)
        for words, folder in found
        if (bare := unwrapped(words)) and bare[0] not in _PREPARATION
    ]


def _is_alike(name: str, theirs: list[str], ours: list[str]) -> bool:
    """`pytest -x` is like `pytest -q`, but `cargo build` is not like `cargo test`."""
    if {"--help", "--version"}.intersection(theirs) or (name in packages.MANAGERS and theirs == ["-v"]):
        return False
    verbs = [it[0] for it in (theirs, ours) if it and re.fullmatch(r"[a-z][\w:.-]*", it[0])]
    if name in ("gates", "make", "just"):
        return theirs[:1] == ours[:1]
    return len(set(verbs)) < 2


def _similar(call: Call) -> Route:
    command = clipped(" ".join(call.words).replace(UNKNOWN, "…"), 60)
    return call.route.guess(f"`{command}` differs from the step's command in its arguments or folder")


def _all_of(each: Sequence[Sequence[Route]]) -> Sequence[Route]:
    """The routes to a list of commands, given those to each. The list is as strong as its weakest command."""
    if len(each) == 1:
        return each[0]
    if each and all(each):
        return [max(map(strongest, each), key=_rank)._replace(trigger=Trigger())]
    return [it.guess(_PARTLY) for routes in each for it in routes]


def strongest(routes: Sequence[Route]) -> Route:
    """One workflow is enough, but it must run the command for each event by which a change starts it."""
    by_workflow: dict[str, dict[str, list[Route]]] = defaultdict(lambda: defaultdict(list))
    for route in routes:
        by_workflow[route.trigger.workflow][route.trigger.event].append(route)
    candidates = []
    for by_event in by_workflow.values():
        weakest = max((min(it, key=_rank) for it in by_event.values()), key=_rank)
        if len(by_event) < weakest.trigger.out_of and not weakest.caveats:
            weakest = weakest.but("its command depends on the event", is_certain=False)
        candidates.append(weakest)
    return min(candidates, key=_rank)


def _rank(route: Route) -> tuple[int, bool]:
    """Lower is stronger."""
    strength = 3 if route.weakness and route.is_guess else 2 if route.weakness else 1 if route.caveats else 0
    return strength, route.is_guess
