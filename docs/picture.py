"""Draws finding.svg, the README's picture, from what gates prints on a terminal."""

import io
import os
import pty
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

PICTURE = Path(__file__).with_name("finding.svg")
COMMANDS = ("gates cite", "gates cite --fix", "tail -1 docs/retries.md")
SOURCE = "".join(f"step_{n}()\n" for n in range(7)) + (
    "for attempt in attempts:\n    wait()\n    budget -= cost(attempt)\n"
)
COMMITS = (
    {"src/net.py": SOURCE, "docs/retries.md": "# Retries\n\nThe budget is spent in `src/net.py:10`.\n"},
    {"src/net.py": f"import os\nimport sys\n{SOURCE}"},
)
# The report shows a commit's id and date.
AUTHOR = {"NAME": "Dev", "EMAIL": "dev@example.com", "DATE": "2026-01-02T03:04:05Z"}


def on_a_terminal(command: str, root: Path) -> str:
    env = {f"GIT_{role}_{key}": it for role in ("AUTHOR", "COMMITTER") for key, it in AUTHOR.items()}
    env |= {"PATH": os.environ["PATH"], "TERM": "xterm", "GIT_CONFIG_NOSYSTEM": "1"}
    ours, theirs = pty.openpty()
    subprocess.run(command, shell=True, cwd=root, env=env, stdout=theirs, stderr=subprocess.PIPE)
    os.close(theirs)
    output = b""
    with suppress(OSError):  # how Linux says that the other end has closed
        while data := os.read(ours, 4096):
            output += data
    os.close(ours)
    return output.decode().replace("\r\n", "\n")


def session() -> Text:
    with TemporaryDirectory() as folder:
        root = Path(folder)
        for files in COMMITS:
            for name, content in files.items():
                (root / name).parent.mkdir(exist_ok=True)
                (root / name).write_text(content)
            on_a_terminal("git init -q && git add -A && git commit -qm change", root)
        shown = [f"\x1b[1m$ {it}\x1b[0m\n{on_a_terminal(it, root)}" for it in COMMANDS]
    return Text.from_ansi("\n".join(shown).rstrip())


def draw(text: Text) -> str:
    console = Console(record=True, width=100, file=io.StringIO(), legacy_windows=False)
    console.print(text)
    svg = console.export_svg(title="", theme=MONOKAI, unique_id="gates")
    # A reader's browser should fetch nothing for a picture.
    return re.sub(r"(?s)\s*@font-face \{.*?\}", "", svg)


if __name__ == "__main__":
    PICTURE.write_text(draw(session()))
