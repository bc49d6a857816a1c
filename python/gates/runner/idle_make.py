"""Whether a `make` step that exited with 0 did so only because make found nothing to do."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from gates.process.command import Command

_MAKES_OWN_LINES = re.compile(rb"(?:make(?:\[\d+\])?: .*\n)*")
# The options whose value may be the next word.
_WITH_VALUE = re.compile(
    r"-[a-zA-Z]*[CEfIoW]|--(directory|eval|file|makefile|include-dir|old-file|new-file|what-if)"
)
_FOLDER = re.compile(r"-[a-zA-Z]*?C(.+)|--directory=(.+)")


def why_idle(command: Command, output: bytes, ask: Callable[[Command], bytes]) -> str | None:
    """A target whose prerequisites are up to date has done its work. `ask` runs a command for its stdout."""
    make, *words = command.argv
    words = list(_joined(words))
    targets = [it for it in words if not it.startswith("-") and "=" not in it]
    options = [it for it in words if it not in targets]
    folder = Path(
        command.cwd or "", *(found[1] or found[2] for it in options if (found := _FOLDER.fullmatch(it)))
    )

    def database(goal: str) -> str:
        # Under -s, or in another language, only make's database tells.
        env = {**command.env, "LC_ALL": "C"}
        return ask(command._replace(argv=[make, "-pq", *options, goal], env=env)).decode(errors="replace")

    # Among several targets, the output of one would hide the silence of another.
    if len(targets) == 1 and not _MAKES_OWN_LINES.fullmatch(output) and not (folder / targets[0]).exists():
        return None
    # Asking about `.` runs no recipe, not even one with a `+`.
    explicit = database(".")
    for target in targets:
        location, rule = folder / target, _rule(explicit, target)
        if not (rule and " to execute" in rule[2]) and location.exists() and not (rule and rule[1]):
            rule = _rule(database(target), target) or rule  # a pattern may give it a recipe
        if rule and (reason := _why_idle(target, location, (rule[1] or "").strip(), rule[2], output)):
            return reason
    return None


def _joined(words: Sequence[str]) -> Iterator[str]:
    """Each option as one word with its value."""
    rest = iter(words)
    for word in rest:
        if _WITH_VALUE.fullmatch(word):
            yield f"{word}{'=' if word.startswith('--') else ''}{next(rest, '')}"
        elif not word.isdecimal():  # the number of `-j 4`
            yield word


def _rule(database: str, target: str) -> re.Match[str] | None:
    """Its prerequisites, and make's comments on it."""
    return re.search(rf"(?m)^{re.escape(target)}::?( [^=\n]*)?\n((?:#.*\n)*)", database)


def _why_idle(target: str, location: Path, needs: str, comments: str, output: bytes) -> str | None:
    is_phony, has_recipe = "Phony target" in comments, " to execute" in comments
    if not needs and not has_recipe:
        return f"`{target}` has no recipe and no prerequisite, so make did nothing; give it a rule"
    is_up_to_date = not needs or re.search(
        rf"['`]{re.escape(target)}' is up to date".encode(errors="replace"), output
    )
    if location.is_dir() and not is_phony and is_up_to_date:
        return f"make took the folder `{target}` for its target, and did nothing; list it in .PHONY"
    return None
