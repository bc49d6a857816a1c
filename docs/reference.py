"""Writes reference.md from the help of each command and from the rules of each gate."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import typer

from gates import cli
from gates.pipeline import registry

REFERENCE = Path(__file__).with_name("reference.md")
# A command is described on the page of its own name, unless it is listed here.
PAGES = {
    "audit": "adopt.md",
    "baseline": "first-run.md",
    "receipt": "receipts.md",
    "selftest": "plugins.md",
    "server": "editors.md",
    "status": "run.md",
}
OPENING = """\
# Reference

<!-- Do not edit: `python docs/reference.py` writes this page. -->

This page lists every command and [every rule](#rules). [Configuration](configuration.md) covers the config file, exit codes and JSON.
Commands work from any folder of a checkout.
"""


def escaped(text: str) -> str:
    """On one line, and with nothing outside backticks that Markdown would take for emphasis or for HTML."""
    return re.sub(r"(`[^`]*`)|[*<]", lambda found: found[1] or f"\\{found[0]}", " ".join(text.split()))


def parameters(command: Any) -> dict[str, str]:
    """A list item for each argument and option, by its first spelling."""
    context = typer.Context(command)
    records = {parameter.opts[0]: parameter.get_help_record(context) for parameter in command.params}
    return {
        name: f"- `{record[0]}`: {escaped(record[1])}"
        for name, record in records.items()
        if record and record[1]
    }


def described(words: Sequence[str], command: Any, shared: dict[str, str]) -> Iterator[str]:
    if hasattr(command, "commands"):
        for word, inner in command.commands.items():
            yield from described([*words, word], inner, shared)
        return
    items = parameters(command)
    taken = [name for name, item in items.items() if shared.get(name) == item]
    sentences = [escaped(command.help)]
    if taken:
        which = "all" if len(taken) == len(shared) else ", ".join(f"`{name}`" for name in taken)
        sentences.append(f"Shared options: {which}.")
    if REFERENCE.with_name(page := PAGES.get(words[0], f"{words[0]}.md")).exists():
        sentences.append(f"[Manual]({page}).")
    yield f"### gates {' '.join(words)}"
    yield " ".join(sentences)
    yield "\n".join(item for name, item in items.items() if name not in taken)


def paragraphs() -> Iterator[str]:
    commands = typer.main.get_command(cli.build([])).commands
    shared = {name: item for name, item in parameters(commands["check"]).items() if name != "--skip"}
    yield OPENING.rstrip()
    yield "## Shared options"
    yield "\n".join(shared.values())
    for title, names in cli.sections().items():
        yield f"## {title}"
        for name in names:
            yield from described([name], commands[name], shared)
    yield "## Rules"
    yield "Each has its default [severity](configuration.md#severities). `gates explain RULE` says more about one."
    yield "\n".join(
        f"- `{rule.id}` ({rule.severity}): {escaped(rule.summary)}"
        for rule in registry.rules_of(registry.BUILT_IN).values()
    )


def render() -> str:
    return "\n\n".join(filter(None, paragraphs())) + "\n"


if __name__ == "__main__":
    REFERENCE.write_text(render(), "utf-8")
