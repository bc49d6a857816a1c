"""The linters that a project runs through pre-commit, which pins their versions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from gates.errors import GatesError
from gates.tools import nox
from gates.tools.discovery.project import Project, Setup
from gates.tools.discovery.python_locks import Lock
from gates.tools.discovery.tree import BrokenError, Tree, dig, strings, table
from gates.tools.document import listed
from gates.wording import some

CONFIG = ".pre-commit-config.yaml"
# The ids under which a hook does the work of one of our steps.
_IDS = {"ruff": ("ruff", "ruff-check"), "ruff-format": ("ruff-format",), "mypy": ("mypy",)}
# Our own hook would repeat the step `gates-check`.
_OURS = "gates"
# It fails wherever the main branch is checked out.
_NOT_ON_MAIN = "no-commit-to-branch"
# `pre-commit run --all-files` with no hook's id, in a shell or in a list of words.
_ON_ALL_FILES = (
    rb"((pre[-_]commit|prek)\b.{0,40}\brun\b(?=.*(--all-files|[ \"']-a\b))"
    rb"([\"', ]+(-[\w=-]+|manual|always|\*[\w.]+|\{posargs[^}]*\}))*[\"', \r]*($|[])#&;>]|\| )"
    rb"|pre-commit/action@|prek-action@)"
)
_SKIP_VARIABLE = rb"\bSKIP[\"']? *[=:] *[\"']?(\w[\w,-]*)"


def entries_of(config: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The hooks of all repositories in pre-commit's config."""
    return [table(hook) for repo in listed(config.get("repos")) for hook in listed(dig(repo, "hooks"))]


class Hooks(NamedTuple):
    # Those that run before a commit, each with whether it is kept to some of the files.
    is_narrowed: dict[str, bool]
    # The project's CI holds every file to them. If not, old files may never have met them.
    covers_all_files: bool
    # Those that its CI leaves out, or that could not pass there.
    skipped: Sequence[str]

    @classmethod
    def of(cls, tree: Tree) -> Self:
        try:
            config = tree.data(tree.first(".", CONFIG)) if tree.version > 1 else {}
        except BrokenError:
            config = {}  # The part `hooks` of the adoption names the fault.
        hooks = {
            name: "files" in hook
            for hook in entries_of(config)
            if isinstance(name := dig(hook, "id"), str)
            and not name.startswith(_OURS)
            and {"commit", "pre-commit"}.intersection(
                strings(hook, "stages") or strings(config, "default_stages") or ["commit"]
            )
        }
        source = (tree.automated(_ON_ALL_FILES) or _noxfile_that_runs_all(tree)) if hooks else None
        listings = re.findall(_SKIP_VARIABLE, tree.read(source) or b"") if source else []
        skipped = b",".join(listings).decode().split(",") if source else strings(config, "ci", "skip")
        return cls(
            hooks,
            bool(hooks and (source or "ci" in config)),
            [name for name in hooks if name in (*skipped, _NOT_ON_MAIN)],
        )

    def for_step(self, label: str, folder: str) -> str | None:
        """The hook that does this linter's work for the project in `folder`."""
        fitting = (name for name in _IDS.get(label, ()) if name in self.is_narrowed)
        return next((name for name in fitting if folder == "." or not self.is_narrowed[name]), None)


def _noxfile_that_runs_all(tree: Tree) -> str | None:
    """A session may keep the options in a variable, where a search of the text misses them."""
    try:
        sessions = nox.read(tree.read, ".")
    except GatesError:
        return None  # Python's discovery names the fault.
    commands = (words for task in sessions.by_name.values() for words in task.commands) if sessions else ()
    runs_all = any(re.search(_ON_ALL_FILES, " ".join(words).encode(errors="replace")) for words in commands)
    return sessions.path if sessions and runs_all else None


def find(tree: Tree) -> Iterator[Project]:
    if (hooks := Hooks.of(tree)).covers_all_files:
        project = Project("pre-commit", CONFIG)
        with project.reading():
            add(tree, project, "pre-commit", env=[f"SKIP={','.join([_OURS, *hooks.skipped])}"])
        if left_out := [name for name in hooks.skipped if name != _NOT_ON_MAIN]:
            project.note(f"the step leaves out {some(left_out)}, as your CI does when it runs all hooks")
        yield project


def add(tree: Tree, project: Project, label: str, *hook: str, env: Sequence[str] = ()) -> None:
    """A step that runs one hook, or all of them, on every file."""
    uses_prek = tree.automated(rb"\bprek\b") and not tree.automated(rb"pre-commit( run|/action)")
    lock = Lock(tree, ".")
    program = next(filter(lock.uv_provides, ("pre-commit", "prek")), "prek" if uses_prek else "pre-commit")
    launcher = lock.uv_launcher(program) or []
    project.setup += [Setup("uv")] if launcher else [Setup("python", pip=(program,))]
    words = [*launcher, program, "run", *hook, "--all-files"]
    project.add(label, "lint", words, source=CONFIG, env=env)
