"""Whether a `make` step that exited with 0 did so only because make found nothing to do."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from gates.process.command import Command
from gates.workspace.repo import INDEX, Repo, is_under

_MAKES_OWN_LINES = re.compile(rb"(?:make(?:\[\d+\])?: .*\n)*")
# The options whose value may be the next word.
_WITH_VALUE = re.compile(
    r"-[a-zA-Z]*[CEfIoW]|--(directory|eval|file|makefile|include-dir|old-file|new-file|what-if)"
)
_FOLDER = re.compile(r"-[a-zA-Z]*?C(.+)|--directory=(.+)")


def why_idle(command: Command, output: bytes, ask: Callable[[Command], bytes], repo: Repo) -> str | None:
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
        if rule and (reason := _why_idle(target, location, rule, output, repo)):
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


def _why_idle(target: str, location: Path, rule: re.Match[str], output: bytes, repo: Repo) -> str | None:
    needs, is_phony, has_recipe = (rule[1] or "").strip(), "Phony target" in rule[2], " to execute" in rule[2]
    if not needs and not has_recipe:
        return f"`{target}` has no recipe and no prerequisite, so make did nothing; give it a rule"
    if is_phony or not location.is_dir() or not location.resolve().is_relative_to(repo.root):
        return None
    # A folder that git ignores is what the rule builds, as `node_modules` is. One that it tracks was there before.
    path, said = repo.relative(location), rf"['`]{re.escape(target)}' is up to date"
    is_up_to_date = re.search(said.encode(errors="replace"), output) and not repo.is_ignored(f"{path}/")
    if is_up_to_date or (not needs and any(is_under(it, path) for it in repo.files(INDEX).paths())):
        return f"make did nothing, since a folder named `{target}` exists; list the target in .PHONY"
    return None
