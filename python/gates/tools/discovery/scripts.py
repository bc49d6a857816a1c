"""What a recipe or a package script starts, as far as its text shows."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gates.tools import flow
from gates.tools.goals import program, unwrapped
from gates.tools.shell import UNKNOWN, UnreadableError

_FORMATTER = re.compile(
    r"(^| )(cargo( \+\S+)? fmt|ruff format|black|isort|zig fmt|dotnet format|rustfmt|deno fmt)( |$)"
)
_CHECKING = re.compile(r" (--check(-only)?|--diff|--version|--verify-no-changes|-c)( |$)")
_REWRITING = re.compile(
    r" --(fix|write|apply|in-place|unsafe-fixes)(=true)?( |$)|\b(gofmt|gofumpt|goimports|shfmt|prettier)\b.* -[ls]?w( |$)"
    r"|\b(go (fmt|fix|generate)|cargo fix|(pre-commit|prek) run|sed -i)\b|\bgo mod tidy(?! -diff)"
)
# Each can cut a runner off from the recording of its tests.
_HIDING = re.compile(r"\b(PYTHONPATH|PYTEST_PLUGINS|GOFLAGS|NODE_OPTIONS|RUSTDOC)\b|_RUNNER\b")
_IDLE = {"--no-run", "--collect-only", "--co", "--help", "--version", "-list", "-c", "-i", "-bench", "-run"}


class Call(NamedTuple):
    # Without launchers such as `uv run`.
    words: list[str]
    # None if only a run knows.
    folder: str | None
    # Whether it runs whenever the script passes.
    is_sure: bool
    # Whether the script is certain to pass though this fails.
    is_ignored: bool = False

    @property
    def text(self) -> str:
        return " ".join(self.words)


def calls(script: str, folder: str, *, is_sure: bool = True, is_ignored: bool = False) -> list[Call]:
    try:
        commands = flow.commands(script, flow.Shell(folder))
    except UnreadableError:
        return [Call([UNKNOWN, *script.split()], None, False)]
    return of_commands(commands, is_sure=is_sure, is_ignored=is_ignored)


def of_commands(
    commands: Iterable[flow.Command], *, is_sure: bool = True, is_ignored: bool = False
) -> list[Call]:
    return [
        Call(
            [program(words[0]), *words[1:]],
            it.directory,
            is_sure and not it.catches and not is_ignored,
            is_ignored or "--exit-zero" in words or any(catch.is_certain for catch in it.catches),
        )
        for it in commands
        if (words := unwrapped(it.words)) and words[0] not in ("echo", "printf", "cd", "true", ":")
    ]


def rewriting(started: Iterable[Call]) -> str | None:
    """A command among these that changes source files."""
    for text in (call.text for call in started):
        if _REWRITING.search(text) or (_FORMATTER.search(text) and not _CHECKING.search(text)):
            return text.replace(UNKNOWN, "…")[:60]
    return None


def runner(words: Sequence[str]) -> str | None:
    match words:
        case ["pytest" | "py.test", *_]:
            return "pytest"
        case ["cargo" | "go" as tool, "test", *_]:
            return tool
        case ["cargo", "nextest", "run", *_]:
            return "nextest"
        case ["node", *options] | ["c8", "node", *options] if "--test" in options:
            return "node"
    return None


def recorded_runner(started: Iterable[Call], text: str) -> str | None:
    """The value for `tests`, if exactly one runner is sure to be reached. `text` is all that sets the scene."""
    runners = {runner(it.words) for it in started if it.is_sure and _IDLE.isdisjoint(it.words)} - {None}
    return runners.pop() if len(runners) == 1 and not _HIDING.search(text) else None
