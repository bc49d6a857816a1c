"""Tells a make that succeeded because it had nothing to run."""

import re

from gates.process.capture import capture
from gates.process.command import Command

_MAKES_OWN_LINES = re.compile(rb"(?:make(?:\[\d+\])?: .*\n)*")


def why_idle(command: Command, output: bytes) -> str | None:
    """For `make TARGET` that exited with 0. A target whose prerequisites are up to date has done its work."""
    make, target, *rest = command.argv
    if not (command.cwd and _MAKES_OWN_LINES.fullmatch(output)) or (command.cwd / target).is_file():
        return None
    # Under -s, or in another language, only its database tells. Asking about `.` runs no recipe.
    env = {**command.env, "LC_ALL": "C"}
    database = capture(
        Command([make, "-pq", ".", *(it for it in rest if "=" in it)], env, command.cwd)
    ).stdout
    rule = re.search(rf"(?m)^{re.escape(target)}:( .*)?\n((?:#.*\n)*)", database.decode(errors="replace"))
    if not rule or any(word.startswith("-") for word in rest):
        return None
    needs, is_phony, has_recipe = (rule[1] or "").strip(), "Phony target" in rule[2], " to execute" in rule[2]
    if not needs and not has_recipe:
        return f"`{target}` has no recipe and no prerequisite, so make did nothing; give it one"
    if (command.cwd / target).is_dir() and not is_phony and (not needs or b"is up to date" in output):
        return f"make took the folder `{target}` for its target, and did nothing; list it in .PHONY"
    return None
