"""What a command line asks for: the program behind launchers such as `uv run`, and the goals of `make` or `just`."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from gates.tools.flow import inside
from gates.tools.shell import UNKNOWN

_UV = (
    "--with --with-editable --with-requirements --from --python -p --group --only-group --no-group --extra "
    "--package --env-file --index --index-url --project"
)
# Each launcher, with those of its options that take a value.
_LAUNCHERS = {
    tuple(name.split()): options.split()
    for name, options in {
        **dict.fromkeys(("uv run", "uvx", "uv tool run"), _UV),
        **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "exec", "time", "nohup", "!"), ""),
        **dict.fromkeys(("npx", "npm exec", "bunx"), "-p --package"),
        **dict.fromkeys(("pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bundle exec", "cross-env"), ""),
        "pipx run": "--spec --python",
        "env": "-u",
        "sudo": "-u -g",
        "nice": "-n",
        "timeout": "-k -s --kill-after --signal",
        "xvfb-run": "-s -n --server-args",
        "gates exec": "--timeout --grace",
    }.items()
}
_PYTHON = re.compile(r"python[\d.]*|py")
_RUNS_A_MODULE = re.compile(r"(?:-[WX] \S+ |-[^cm]\S* )*?-[BEIOPSbsu]*m ")


def unwrapped(command: Sequence[str]) -> list[str]:
    words = list(command)
    while words:
        if re.match(r"\w+\+?=(?!=)", words[0]):
            del words[0]
            continue
        name = program(words[0])
        launcher = next((it for it in _LAUNCHERS if (name, *words[1 : len(it)]) == it), None)
        if _PYTHON.fullmatch(name) and (found := _RUNS_A_MODULE.match(" ".join(words[1:]))):
            del words[: 1 + found[0].count(" ")]
        elif launcher:
            del words[: len(launcher)]
            while words and words[0].startswith("-"):
                del words[: 1 + (words[0] in _LAUNCHERS[launcher])]
            del words[: name == "timeout"]
        else:
            break
    return words


def program(word: str) -> str:
    """Without its folder, suffix and version."""
    name = re.split("@|[=<>~]=", posixpath.basename(word))[0].removesuffix(".exe")
    return "gates" if name == "gates-cli" else name


FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", "JUSTFILE", ".justfile"),
}
_HARMLESS = re.compile(
    r"-[ksBw]+|-j\d*|--(keep-going|silent|quiet|jobs(=\d+)?|no-print-directory|always-make)"
)
_DRY = {
    "make": re.compile(r"-[ksBwi]*[nqthv][a-zB]*|--(dry-run|just-print|recon|question|touch|help|version)"),
    "just": re.compile(r"-[nlshV]|--(dry-run|list|show|summary|dump|evaluate|fmt|help|version)"),
}


@dataclass
class Request:
    directory: str | None
    # The first that exists is read.
    files: Sequence[str]
    # For just, with their arguments.
    goals: list[str] = field(default_factory=list)
    overridden: frozenset[str] = frozenset()
    is_dry: bool = False
    ignores_errors: bool = False
    unknown_option: str | None = None


def request(tool: str, arguments: Sequence[str], directory: str | None) -> Request:
    asked, rest = Request(directory, FILES[tool]), list(arguments[::-1])
    while rest:
        word = rest.pop()
        if tool == "just" and asked.goals:
            asked.goals.append(word)
        elif _DRY[tool].fullmatch(word):
            asked.is_dry = True
        elif tool == "make" and word in ("-C", "--directory") and rest:
            asked.directory = inside(asked.directory, rest.pop())
        elif tool == "make" and word in ("-f", "--file") and rest:
            asked.files = [rest.pop()]
        elif word in ("-i", "--ignore-errors"):
            asked.ignores_errors = True
        elif word in ("-j", "--jobs") and rest and re.match(r"[\d$]", rest[-1]):
            rest.pop()
        elif word.startswith("-"):
            if not _HARMLESS.fullmatch(word.replace(UNKNOWN, "")):
                asked.unknown_option = word
        elif "=" in word:
            asked.overridden |= {word.partition("=")[0]}
        else:
            asked.goals.append(word)
    return asked
