"""How a step starts pytest, as far as its words show."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template

from gates.process.command import find_program
from gates.tools.runners.adapter import commands_in, exported

# The options of uv, uvx, pipx and their like that take a package or a group, which may be called pytest.
_NAMES_A_PACKAGE = (
    "--with",
    "-w",
    "--from",
    "--spec",
    "--group",
    "--only-group",
    "--extra",
    "--package",
    "--with-editable",
)
# Their arguments name environments and sessions, and no program.
MANAGERS = ("tox", "nox")


def named_launcher(
    command: Sequence[str], env: Mapping[str, str], cwd: Path
) -> tuple[list[str], list[str]] | None:
    """The words that start pytest, such as `uv run pytest`, and the arguments that follow them."""
    script = commands_in(command)
    for number, words in enumerate(script):
        places = (at for at, it in enumerate(words) if Path(it).name in ("pytest", "py.test"))
        at = next((at for at in places if "".join(words[at - 1 : at]) not in _NAMES_A_PACKAGE), None)
        if at is None or {"install", "add", *MANAGERS}.intersection(Path(it).name for it in words[:at]):
            continue
        if "/" in words[at] and not find_program(words[at], env, cwd):  # a folder, say
            continue
        start = [it for it in words[: at + 1] if it != "exec"]
        runs_coverage = (n for n, it in enumerate(start) if it == "coverage" and start[n + 1] == "run")
        if (
            end := next(runs_coverage, None)
        ) is not None:  # it would overwrite its data with that of a listing
            start = start[:end]
            start = [*(start[:-1] if start[-1:] == ["-m"] else [*start, "python"]), "-m", "pytest"]
        if "=" in start[0] or find_program(start[0], env, cwd):
            known = {**env, "PWD": str(cwd)}
            start = [Template(it).safe_substitute(known) for it in (*exported(script[:number]), *start)]
            return (["env"] if "=" in start[0] else []) + start, words[at + 1 :]
    return None


def launcher_of(commands: Sequence[Sequence[str]], env: Mapping[str, str], cwd: Path) -> list[str]:
    """That of the first command which names one, or else the likeliest."""
    for command in commands:
        if found := named_launcher(command, env, cwd):
            return found[0]
    return [".venv/bin/pytest" if find_program(".venv/bin/pytest", env, cwd) else "pytest"]
