"""How each client finds a project's instructions, according to its own documentation."""

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gates.checks.context import markdown
from gates.checks.context.options import SOURCE
from gates.checks.context.tree import Tree
from gates.tools import document
from gates.tools.adoption import blocks

GEMINI_SETTINGS = ".gemini/settings.json"
# Claude Code follows four imports in a row, and Gemini CLI five.
_MAX_HOPS = 4
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


class Client(NamedTuple):
    title: str
    # The files that it opens by itself. If none of them exists, `--fix` writes the first.
    files: Sequence[str]
    imports: Callable[[str], list[str]] = lambda _: []
    # The line that imports AGENTS.md, with `{}` for the way to it. Without one, its file needs a copy.
    import_line: str | None = None

    def loaded(self, tree: Tree, starts: Sequence[str]) -> dict[str, str]:
        """By path, the text of those files and of what they import."""
        texts: dict[str, str] = {}
        for _ in range(1 + _MAX_HOPS):
            named, starts = starts, []
            for name in named:
                if (path := tree.resolve(name)) and path not in texts:
                    texts[path] = tree.text(path) if name in self.files else tree.any_text(path)
                    folder = posixpath.dirname(name)
                    starts += [posixpath.join(folder, target) for target in self.imports(texts[path])]
        return texts


CLIENTS = {
    # Newer versions read AGENTS.md if there is no CLAUDE.md, but not with every provider or setting.
    "claude": Client("Claude Code", ["CLAUDE.md", ".claude/CLAUDE.md"], markdown.imports, "@{}"),
    "gemini": Client("Gemini CLI", ["GEMINI.md"], markdown.imports_after_white_space, "@./{}"),
    # Some of its features read AGENTS.md, but chat on github.com and in most editors reads only this file.
    "copilot": Client("Copilot", [".github/copilot-instructions.md"]),
    "cursor": Client("Cursor", [SOURCE]),
}


def as_configured(name: str, tree: Tree) -> Client:
    """A project can tell Gemini CLI to open other files."""
    client = CLIENTS[name]
    if name != "gemini" or not (path := tree.resolve(GEMINI_SETTINGS)):
        return client
    # Gemini CLI allows comments in this file.
    text = _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), tree.text(path))
    try:
        settings = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise blocks.UnusableError(path, f"this is not valid JSON: {error}", "correct it there") from None
    named = document.listed(document.table(document.table(settings).get("context")).get("fileName"))
    return client._replace(files=list(map(str, named)) or client.files)
