"""What each git hook runs, whichever tool manages it."""

import shlex
from collections.abc import Sequence
from textwrap import indent
from typing import NamedTuple, Self

from gates.pipeline import registry, stages
from gates.tools.adoption import record
from gates.workspace.config import Config
from gates.workspace.scope import Scope

PRE_COMMIT, COMMIT_MSG, PRE_PUSH = "pre-commit", "commit-msg", "pre-push"
# A hook that its author cannot satisfy teaches them to bypass all hooks, so missing evidence is left to CI.
CHECK = "gates check --staged --allow-skipped"
# The commits at the tips of a push, from the lines that git gives to the hook.
_PUSHED = '$(echo "$refs" | while read -r _ commit _; do echo "$commit"; done)'


class Scripts(NamedTuple):
    # The steps that run before a commit.
    steps: Sequence[str]
    # The folders that `gates totality` is switched on for: none for the whole tree, and None if it is off.
    totality: Sequence[str] | None = None
    has_trailers: bool = False
    # A commit-msg hook runs `gates totality`, since only there can the message override it.
    defers_totality: bool = False

    @classmethod
    def of(cls, config: Config, steps: Sequence[str]) -> Self:
        has_totality = any("totality" in part.tables for part in config.parts)
        folders = (
            stages.scope_in_check(registry.load("totality"), config, Scope()).paths if has_totality else None
        )
        return cls(steps, folders, any(config.table("trailers").get(key) for key in ("forbid", "require")))

    def commands(self, hook: str, *, message: str = '"$1"', pushed: str = _PUSHED) -> list[str]:
        """None for a hook that no gate needs. `message` and `pushed` are as the hook's manager passes them."""
        if hook == PRE_COMMIT:
            check = f"{CHECK} --skip totality" if self.defers_totality else CHECK
            return [check, *([f"gates run --allow-skipped {' '.join(self.steps)}"] if self.steps else [])]
        if hook == PRE_PUSH:
            # A rebase or a cherry-pick makes commits that no commit-msg hook has seen. A deleted ref has no commit.
            each = 'if git cat-file -e "$commit^0" 2>/dev/null; then\n  gates trailers --allow-skipped "$commit" || exit\nfi\n'
            return [f"for commit in {pushed}; do\n{indent(each, '  ')}done"] if self.has_trailers else []
        commands = [f"gates trailers --allow-skipped --message {message}"] if self.has_trailers else []
        if self.totality is not None:
            folders = "".join(f" {shlex.quote(f'./{folder}')}" for folder in self.totality)
            commands.append(f"gates totality --staged --allow-skipped --message {message}{folders}")
        return commands


def if_installed(commands: Sequence[str]) -> str:
    """Others who commit here, and a CI that runs the hooks, may have no gates."""
    lines = "".join(f"{command}\n" if "\n" in command else f"{command} || exit\n" for command in commands)
    otherwise = 'echo "gates is not installed, and checked nothing" >&2'
    return f"if command -v gates >/dev/null; then\n{indent(lines, '  ')}else\n  {otherwise}\nfi\n"


def for_a_file(hook: str, commands: Sequence[str]) -> str:
    """All branches and worktrees may share a hook, and some have not adopted gates."""
    # A sparse checkout has the record in its index only.
    is_adopted = f"[ -f {record.PATH} ] || git cat-file -e :{record.PATH} 2>/dev/null"
    script = f"if {is_adopted}; then\n{indent(if_installed(commands), '  ')}fi\n"
    if hook != PRE_PUSH:
        return script
    return f'refs=$(cat)\n{script}# The rest of this hook may read them too.\n[ -z "$refs" ] || exec <<END\n$refs\nEND\n'
