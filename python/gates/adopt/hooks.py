"""Adds gates to the project's git hooks, whichever tool manages them."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from textwrap import indent

from gates.adopt.hook_scripts import COMMIT_MSG, PRE_COMMIT, PRE_PUSH, Scripts, for_a_file, if_installed
from gates.adopt.model import File, Part, State, attempt
from gates.adopt.yaml_edits import graft
from gates.tools.adoption import blocks
from gates.tools.discovery.precommit import CONFIG, entries_of
from gates.tools.document import listed, table
from gates.workspace import history
from gates.workspace.repo import Repo

LEFTHOOK = [
    f"{name}.{suffix}"
    for suffix in ("yml", "yaml", "json", "jsonc", "toml")
    for name in ("lefthook", ".lefthook", ".config/lefthook")
]
HUSKY = ".husky/pre-commit"
# The part of the adoption for each hook.
PARTS = {PRE_COMMIT: "hooks", COMMIT_MSG: COMMIT_MSG, PRE_PUSH: PRE_PUSH}
_SHEBANG = "#!/bin/sh"
_OUR_IDS = {PRE_COMMIT: "gates", COMMIT_MSG: "gates-commit-msg", PRE_PUSH: "gates-pre-push"}
_LOCAL_REPO = """\
- repo: local
  hooks:
    - id: {id}
      name: gates
      language: system
      always_run: true
      pass_filenames: {takes_a_file}
      verbose: true
      stages: [{hook}]
      entry: |
"""


def plan(repo: Repo, scripts: Scripts, recorded: str | None) -> dict[str, Part]:
    """`recorded` is where an earlier run put the pre-commit hook, perhaps in a clone with another core.hooksPath."""
    if scripts.totality is not None:
        trial = _Planner(repo, scripts, recorded).part(COMMIT_MSG)
        scripts = scripts._replace(defers_totality=bool(trial and trial.has_block))
    planner = _Planner(repo, scripts, recorded)
    return {name: part for hook, name in PARTS.items() if (part := planner.part(hook))}


def managers(repo: Repo) -> list[str]:
    """The file to extend, for each that the project uses."""
    configs = [name for name in (CONFIG, *LEFTHOOK) if (repo.root / name).exists()]
    return [*configs, HUSKY] if (repo.root / HUSKY).parent.is_dir() else configs


def advice(repo: Repo, parts: Mapping[str, Part]) -> str | None:
    """The command that is left to run before git starts these hooks."""
    ours = {hook: part for hook, name in PARTS.items() if (part := parts.get(name)) and part.has_block}
    missing = [hook for hook in ours if not (repo.hooks_folder() / hook).exists()]
    if not missing or not (path := ours[missing[0]].path):
        return None
    if path == CONFIG:
        kinds = [] if missing == [PRE_COMMIT] else [f"--hook-type {hook}" for hook in missing]
        return " ".join(["pre-commit install", *kinds])
    if path in LEFTHOOK:
        return "lefthook install"
    if ours[missing[0]].is_local or repo.hooks_folder() == (repo.root / path).parent:
        return None
    return "npx husky" if path.startswith(".husky/") else f"git config core.hooksPath {Path(path).parent}"


def would_spread(repo: Repo, parts: Mapping[str, Part]) -> bool:
    """pre-commit runs an entry that names no stage in every git hook that is installed, so also in those that we ask for."""
    if not any(
        parts[hook].path == CONFIG for hook in (COMMIT_MSG, PRE_PUSH) if hook in parts and parts[hook].change
    ):
        return False
    config = table(blocks.parse_file(File.read(repo, CONFIG).text, CONFIG))
    return "default_stages" not in config and any("stages" not in entry for entry in entries_of(config))


class _Planner:
    def __init__(self, repo: Repo, scripts: Scripts, recorded: str | None) -> None:
        self._repo, self._scripts = repo, scripts
        present = managers(repo)
        self._manager = recorded if recorded in present else next(iter(present), None)
        self._folder = recorded.rpartition("/")[0] if recorded and recorded.endswith("/pre-commit") else None
        # A manager has all its hooks in one file, so each is added to what the one before has made of it.
        self._planned: dict[str, bytes] = {}

    def part(self, hook: str) -> Part | None:
        """None for a hook that no gate needs, and that has no block of ours."""
        part = attempt(partial(self._part, hook))
        if self._scripts.commands(hook):
            self._planned |= {part.change.path: part.change.after} if part.change else {}
            return part
        if part.path and part.has_block and self._had_block(part, hook):
            return Part(
                State.KEPT, part.path, "no gate needs this hook any more; delete its block", is_local=True
            )
        return None

    def _had_block(self, part: Part, hook: str) -> bool:
        before = part.change.before if part.change else None
        return not part.change or bool(
            before and File.of(part.change.path, before, blocks.name_for(hook)).block
        )

    def _read(self, path: str, hook: str) -> File:
        if path in self._planned:
            return File.of(path, self._planned[path], blocks.name_for(hook))
        return File.read(self._repo, path, blocks.name_for(hook))

    def _part(self, hook: str) -> Part:
        if self._manager == CONFIG:
            return self._for_pre_commit(self._read(CONFIG, hook), hook)
        if self._manager == HUSKY:
            file = self._read(f".husky/{hook}", hook)
            return self._plain(file, hook) if file.data is None else file.holding(self._script(hook), _at_top)
        if self._manager:
            return self._for_lefthook(self._read(self._manager, hook), hook)
        if self._folder:
            return self._plain(self._read(f"{self._folder}/{hook}", hook), hook)
        return self._in_hooks_folder(hook)

    def _script(self, hook: str) -> str:
        return for_a_file(hook, self._scripts.commands(hook))

    def _by_hand(self, hook: str) -> str:
        commands = ["gates trailers"] if hook == PRE_PUSH else self._scripts.commands(hook)
        return " and ".join(f"`{command}`" for command in commands)

    def _for_pre_commit(self, file: File, hook: str) -> Part:
        entries = entries_of(table(blocks.parse_file(file.text, file.path)))
        others = set(_OUR_IDS.values()) - {_OUR_IDS[hook]}
        if file.block is None and any(
            hook in _stages_of_gates(entry) for entry in entries if str(entry.get("id")) not in others
        ):
            return Part(State.KEPT, file.path, f"it has a {hook} hook of gates already")
        pushed = '"${PRE_COMMIT_TO_REF:-$PRE_COMMIT_LOCAL_BRANCH}"'
        script = if_installed(self._scripts.commands(hook, pushed=pushed))
        head = _LOCAL_REPO.format(id=_OUR_IDS[hook], hook=hook, takes_a_file=str(hook == COMMIT_MSG).lower())
        # The word after the script is its `$0`, so that the message's file is `$1`.
        entry = shlex.join(["sh", "-c", f"\n{script}", *(["gates"] if hook == COMMIT_MSG else [])])
        return _in_yaml(file, ["repos"], head, f"{entry}\n")

    def _for_lefthook(self, file: File, hook: str) -> Part:
        if not file.path.endswith((".yml", ".yaml")):
            reason = f"gates extends only YAML; add {self._by_hand(hook)} to its {hook} hook"
            return Part(State.SKIPPED, file.path, reason)
        own = table(table(blocks.parse_file(file.text, file.path)).get(hook))
        is_taken = "gates" in table(own.get("commands")) or re.search(
            r"\bgates (check|cite|run)\b" if hook == PRE_COMMIT else r"\bgates (totality|trailers)\b",
            str(own),
        )
        if file.block is None and is_taken:
            return Part(State.KEPT, file.path, f"it has a {hook} hook of gates already")
        script = if_installed(self._scripts.commands(hook, message='"{1}"'))
        if hook == PRE_PUSH:
            return _in_yaml(
                file, [hook, "commands"], "gates:\n  use_stdin: true\n  run: |\n", f"refs=$(cat)\n{script}"
            )
        return _in_yaml(file, [hook, "commands"], "gates:\n  run: |\n", script)

    def _in_hooks_folder(self, hook: str) -> Part:
        root, folder = self._repo.root, self._repo.hooks_folder()
        file = folder / hook
        path = file.relative_to(root).as_posix() if file.is_relative_to(root) else str(file)
        if folder.is_relative_to(history.shared_directory(root).resolve()):
            if file.is_symlink() or file.is_dir():
                return replace(self._users_own(path, hook), is_local=True)
            data = file.read_bytes() if file.exists() else None
            part = attempt(lambda: self._plain(File.of(path, data, blocks.name_for(hook)), hook))
            return replace(part, is_local=True)
        if not file.is_relative_to(root) or self._repo.is_ignored(path):
            reason = (
                f"this repository does not keep the hooks that git runs here; add {self._by_hand(hook)} there"
            )
            return Part(State.SKIPPED, path, reason, is_local=True)
        return self._plain(self._read(path, hook), hook)

    def _plain(self, file: File, hook: str) -> Part:
        if file.data is not None and file.block is None and file.text.strip() != _SHEBANG:
            return self._users_own(file.path, hook)
        if file.data is not None:
            return file.holding(self._script(hook))
        part = file._replace(text=f"{_SHEBANG}\n").holding(self._script(hook))
        return replace(part, change=part.change and part.change._replace(is_executable=True))

    def _users_own(self, path: str, hook: str) -> Part:
        return Part(State.KEPT, path, f"it is yours; have it run {self._by_hand(hook)}")


def _stages_of_gates(entry: Mapping[str, object]) -> Sequence[object]:
    """The hooks in which this entry of pre-commit's config does what ours would."""
    said = f"{entry.get('id')}\n{entry.get('entry')}"
    if re.search(r"(?m)^gates[- ](trailers|totality)\b", said):
        return listed(entry.get("stages")) or [COMMIT_MSG]
    if re.search(r"(?m)^gates-(commit-msg|pre-push)$", said):
        return listed(entry.get("stages"))
    return [PRE_COMMIT] if re.search(r"(?m)^gates\b(?!-cite-message)", said) else []


def _in_yaml(file: File, keys: Sequence[str], head: str, script: str) -> Part:
    """`head` ends by opening the scalar for `script`. In a block that exists it stays, with its indentation."""
    if file.block and not file.block.is_edited:
        head = "".join(file.block.body.partition("|\n")[:2])
    opener = head.splitlines()[-1]
    entry = head + indent(script, " " * (len(opener) - len(opener.lstrip()) + 2))
    place: Callable[[str, str, str, str], str] = partial(graft, keys=keys)
    return file.holding(entry, place)


def _at_top(text: str, path: str, body: str, name: str) -> str:
    """Further down, an `exit` could come first, or the block's status could hide the user's."""
    lines = blocks.lines_of(text)
    preamble = [at + 1 for at, line in enumerate(lines) if re.match(r"#!|(\.|source) .*husky\.sh", line)]
    return blocks.insert(text, path, max(preamble, default=0), body, name)
