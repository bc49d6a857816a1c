"""Follows a shell script into the tracked scripts, recipes and tasks that it calls."""

import re
import shlex
from collections.abc import Sequence
from itertools import dropwhile

from gates.checks.workflow import kinds, packages, tasks
from gates.checks.workflow.trail import Route, Trail
from gates.languages.source import decode
from gates.tools import recipes
from gates.tools.flow import Shell, commands, inside
from gates.tools.goals import FILES, program, request, unwrapped
from gates.tools.shell import UNKNOWN, UnreadableError, expanded

# Programs whose job is to run commands that are written somewhere else.
_RUNNERS = re.compile(
    r"(task|poe|invoke|rake|gradlew?|mvnw?|eval|xargs|parallel|pwsh|powershell|(pre-commit|prek|lefthook) run"
    r"|turbo|nx|lerna|wireit|grunt|gulp|concurrently|npm-run-all2?|run-[ps]"
    r"|(hatch|pixi|mise|conda|micromamba|nix|bazel) (run|develop|flake|test)|cargo (xtask|make)"
    r"|(docker|podman)(-compose)? (run|exec|compose|buildx?|up))( |$)"
)
# Launchers that also run scripts from the project's own config.
_SCRIPT_LAUNCHERS = (("pdm", "run"), ("pipenv", "run"))
# From a file or here-document. `curl … | sh` installs something, and runs no step.
_FEEDS_A_SHELL = re.compile(r"(?<![\w.])(ba)?sh( -\S+)* *<(?!\()|\b(cat|echo) [^|\n]{0,200}\| *(ba)?sh\b")
_INERT = ("echo", "printf", ":", "git", "gh", "grep", "which", "[", "test")


def follow(trail: Trail, script: str, shell: Shell, start: Route, *, has_lines: bool = False) -> None:
    try:
        found = commands(script, shell)
    except UnreadableError:
        trail.lose("a script that gates cannot parse", start)
        return
    if _FEEDS_A_SHELL.search(script):
        trail.lose("a script on standard input", start)
    # A variable that the script sets for later commands has a value that we do not track.
    assignments = (it.words for it in found if it.words[0] == "export" or not unwrapped(it.words))
    start = start.setting({name: UNKNOWN for words in assignments for name in _assigned(words)})
    for command in found:
        route = start.at(start.line + command.line * has_lines)
        for catch in command.catches:
            route = route.but(catch.why, is_certain=catch.is_certain)
        call(trail, command.words, command.directory, route)


def _assigned(words: Sequence[str]) -> dict[str, str]:
    return {found[1]: found[2] for word in words if (found := re.match(r"(\w+)=(.*)", word))}


def call(trail: Trail, command: Sequence[str], directory: str | None, route: Route) -> None:
    trail.visit(route)
    if not (words := unwrapped(command)):
        return
    name, path = program(words[0]), inside(directory, words[0])
    prefix = command[: len(command) - len(words)]
    if (launcher := tuple(prefix[-2:])) in _SCRIPT_LAUNCHERS and not kinds.is_known(words):
        trail.reach([*launcher, *words], directory, route)
        trail.lose(f"`{' '.join(launcher)} {words[0]}`", route)
        route = route.called_by([*launcher, *words])
    if name in FILES:
        _recipes(trail, name, words[1:], directory, route)
        return
    if name in tasks.FLAGS:
        own = _assigned(prefix)
        route = route.setting({key: expanded(it, dict(route.environment)) for key, it in own.items()})
        _tasks(trail, name, words, directory, route)
        return
    trail.reach(words, directory, route.setting(_assigned(prefix)))
    if name in packages.MANAGERS or not kinds.is_chore(words):
        _package_script(trail, words, directory, route)
    if (name, *words[1:2]) == ("coverage", "run"):
        measured = words[words.index("-m") + 1 :] if "-m" in words else words[2:]
        call(trail, list(dropwhile(lambda word: word.startswith("-"), measured)), directory, route)
    elif name in (*kinds.SHELLS, "source", "."):
        _shell(trail, words, directory, route)
    elif "/" in words[0] and path in trail.tracked:
        _script(trail, words, directory, route, None)
    elif name == "gates" or name in _INERT:
        return
    elif name == "xargs" and not _may_start_others(words[1:]):
        trail.lose(f"`{' '.join(words[:3])}`", route, " ".join(words))
    elif (
        "$" in name
        or _RUNNERS.match(" ".join([name, *words[1:2]]))
        or ("/" in words[0] and path is None and _may_be_tracked(trail, words[0]))
        or ("/" in words[0] and name.endswith(".sh"))
        or (path in trail.tracked and name.endswith(".py"))
        or (kinds.INTERPRETERS.fullmatch(name) and any(_may_be_tracked(trail, it) for it in words[1:3]))
        or re.search(r"\bgates run\b", " ".join(words))
    ):
        trail.lose(f"`{' '.join(words[:3])}`", route)


def _may_start_others(arguments: Sequence[str]) -> bool:
    """The program that xargs is given is computed, is a file, or runs commands that are written elsewhere."""
    name = next((word for word in arguments if not re.fullmatch(r"-.*|\d+|[{}%@]+", word)), "echo")
    starters = (*kinds.SHELLS, *FILES, *tasks.FLAGS, *packages.MANAGERS, "uv", "docker", "env")
    return name in starters or bool(
        re.search(r"[$/]", name) or kinds.INTERPRETERS.fullmatch(name) or _RUNNERS.match(name)
    )


def _tasks(trail: Trail, tool: str, words: list[str], directory: str | None, route: Route) -> None:
    if tasks.runs_nothing(tool, words[1:]):
        return
    selection = tasks.select(trail, tool, words[1:], directory, dict(route.environment))
    if selection is None or route.into(selection.file.path, " ".join(words)).is_circular:
        # A step with the very same command is still run.
        trail.reach(words, directory, route)
        trail.lose(f"`{' '.join(words[:3])}`", route)
        return
    file, arguments = selection.file, selection.arguments
    for name, task, doubt, is_guess in selection.chosen:
        here = (
            route if doubt is None else route.guess(doubt) if is_guess else route.but(doubt, is_certain=False)
        )
        trail.reach(task_command(tool, name, arguments), directory, here, file.path)
        # A step that names no version of Python is run by any, if the commands are the same.
        general = tasks.on_any_python(tool, name)
        renamed = [[word.replace(name, general) for word in each] for each in task.commands]
        if (other := file.task(general, arguments)) and other.commands in (task.commands, renamed):
            trail.reach(task_command(tool, general, arguments), directory, here, file.path)
        here = here.into(file.path, " ".join(words)).called_by(task_command(tool, name, arguments))
        for run in task.runs:
            inner = here.at(run.line)
            for catch in run.catches:
                inner = inner.but(catch.why, is_certain=catch.is_certain)
            call(trail, run.words, run.directory, inner)


def task_command(tool: str, name: str, arguments: Sequence[str]) -> tuple[str, ...]:
    """The one spelling in which a trail records a task."""
    return (tool, tasks.FLAGS[tool], name, *(["--", *arguments] if arguments else ()))


def _package_script(trail: Trail, words: list[str], directory: str | None, route: Route) -> None:
    """Also behind another program, as in `nyc npm test`."""
    start = next((at for at, word in enumerate(words) if program(word) in packages.MANAGERS), None)
    if start is None or not (asked := packages.request(words[start:], directory)):
        return
    if start:
        words, route = words[start:], route.but(f"`{words[0]}` decides how it runs", is_certain=False)
        trail.reach(words, directory, route)
    found = packages.scripts_of(trail, asked)
    if not found or any(route.into(script.path, script.name).is_circular for script in found):
        trail.lose(f"`{' '.join(words[:3])}`", route)
        return
    if asked.extras:
        route = route.but(f"the options of `{words[0]}` may change what the script runs", is_certain=False)
    for script in found:
        here = route.into(script.path, script.name).at(script.line).called_by(words)
        if script.is_hook and asked.manager in ("yarn", "pnpm"):
            here = here.guess(f"only some versions of {asked.manager} run the script `{script.name}`")
        follow(trail, script.text, Shell(asked.directory), here)


def _may_be_tracked(trail: Trail, word: str) -> bool:
    name = "/" + word.rpartition("/")[2]
    return "$" in name or any(f"/{path}".endswith(name) for path in trail.tracked)


def _shell(trail: Trail, words: list[str], directory: str | None, route: Route) -> None:
    at = 1
    while at < len(words) and words[at].startswith(("-", "+")):
        at += 1 + bool(re.fullmatch(r"[-+][a-z]*o", words[at]))
    shell, options, rest = Shell(directory), words[1:at], words[at:]
    shell.set(options)
    if "-s" in options:
        rest = []
    if any(re.fullmatch("-[a-z]*n[a-z]*", it) for it in options):
        return
    if rest and any(re.fullmatch("-[a-z]*c[a-z]*", it) for it in options):
        follow(trail, rest[0], shell, route)
    elif rest and program(words[0]) in kinds.SHELLS:
        _script(trail, rest, directory, route, shell)
    elif rest and _may_be_tracked(trail, rest[0]):
        _script(trail, rest, directory, route.but("it is in a sourced file", is_certain=False), shell)


def _script(trail: Trail, words: list[str], directory: str | None, route: Route, shell: Shell | None) -> None:
    """Without `shell`, its first line says what runs it."""
    path = inside(directory, words[0])
    data = trail.load(path)
    text = decode(data or b"", None)
    if shell is None and text.startswith("#!"):
        interpreter = unwrapped(text[2:].partition("\n")[0].split()) or [""]
        if program(interpreter[0]) in kinds.SHELLS:
            shell = Shell(directory)
            shell.set(interpreter[1:])
    elif shell is None and words[0].endswith(".sh"):
        shell = Shell(directory)
    if path is None or data is None or shell is None or route.into(path).is_circular:
        trail.lose(f"`{words[0]}`", route)
        return
    if not re.search(r"\bshift\b|\bset +--|\(\)|\bfunction\b", text):
        text = text.replace('"$@"', shlex.join(words[1:]))
    follow(trail, text, shell, route.into(path).called_by(words), has_lines=True)


def _recipes(trail: Trail, tool: str, arguments: list[str], directory: str | None, route: Route) -> None:
    asked = request(tool, arguments, directory)
    if asked.is_dry:
        return
    if asked.unknown_option:
        trail.lose(f"`{tool} {asked.unknown_option}`", route)
        return
    if asked.ignores_errors:
        route = route.but("`make -i` hides its failure")
    directory = asked.directory
    path = next((it for name in asked.files if (it := inside(directory, name)) in trail.tracked), None)
    # Make takes any bytes, such as a Latin-1 name in a comment.
    recipe_file = recipes.read(tool, decode((path and trail.files.read(path)) or b"", None), asked.overridden)
    goals = asked.goals or [recipe_file.default]
    while goals:
        goal, given = goals.pop(0), list[str]()
        if goal in recipe_file.recipes and recipe_file.recipes[goal].takes_arguments:
            given, goals = goals, []
        # What a goal needs runs once, however many need it.
        reached = [(goal, route)]
        for name, here in reached:
            trail.visit(here)
            extra = given if name == goal else []
            trail.reach((tool, name, *extra), directory, here)
            here = here.called_by((tool, name, *extra))
            if path and name in recipe_file.recipes and not here.into(path, name).is_circular:
                here = _recipe(trail, recipe_file, name, directory, here.into(path, name), here)
                seen = {it for it, _ in reached}
                reached += [(it, here) for it in recipe_file.recipes[name].needs if it not in seen]
            elif tool == "just" or inside(directory, name) not in trail.tracked:
                trail.lose(f"`{tool} {name}`", here)


def _recipe(
    trail: Trail, recipe_file: recipes.Recipes, name: str, directory: str | None, route: Route, caller: Route
) -> Route:
    """Returns the route to what the recipe needs."""
    recipe, shell = recipe_file.recipes[name], Shell(directory)
    shell.set(recipe_file.shell)
    if not recipe.is_sure:
        caller = caller.but(f"gates cannot tell how the recipe `{name}` runs", is_certain=False)
    route = route._replace(caveats=caller.caveats)
    if (
        recipe_file.phony is not None
        and name not in recipe_file.phony
        and _exists(trail, inside(directory, name))
    ):
        route = route.but(f"make may find `{name}` up to date, since it is not .PHONY", is_certain=False)
    if recipe.lines and (first := recipe.lines[0])[1].startswith("#!"):
        interpreter = unwrapped(first[1][2:].split()) or [""]
        shell = Shell(directory)
        shell.set(interpreter[1:])
        if program(interpreter[0]) in kinds.SHELLS:
            follow(trail, "\n".join(line for _, line in recipe.lines), shell, route.at(first[0]))
        else:
            trail.lose(f"the recipe `{name}`", route.at(first[0]))
        return caller
    for number, line in recipe.lines:
        script, here = line.lstrip("@+- \t"), route.at(number)
        is_ignored = "-" in line[: len(line) - len(script)]
        follow(
            trail,
            script,
            shell,
            here.but("the `-` before it in the recipe hides its failure") if is_ignored else here,
        )
    return caller


def _exists(trail: Trail, path: str | None) -> bool:
    return any(it == path or it.startswith(f"{path}/") for it in trail.tracked)
