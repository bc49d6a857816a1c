"""The blocks of README and AGENTS.md. They have no list or code block, whose style a document may have set."""

import re
from collections.abc import Mapping
from textwrap import fill

from gates.adopt import recipe
from gates.adopt.model import File, Part, State
from gates.tools.adoption import blocks
from gates.tools.discovery.tree import Tree
from gates.workspace.repo import WORKING_TREE, Repo

AGENTS = "AGENTS.md"
_TITLE = "Checks with gates"
_WIDTH = 80
_MANIFESTS = (
    r"pyproject\.toml|setup\.(py|cfg)|Cargo\.toml|package\.json|composer\.json|pubspec\.yaml|mix\.exs"
    r"|.+\.(gemspec|csproj|nuspec|cabal)|Directory\.Build\.props"
)
_NOT_PUBLISHED = rb"""^publish *= *false|^readme *= *false|"private"\s*:\s*true"""
_TAKES_IT_UNASKED = {
    "Cargo.toml": rb"\A(?![\s\S]*^readme *=)[\s\S]*^\W*\[package\]",
    "package.json": rb'"name"\s*:',
    "composer.json": rb'"name"\s*:',
    "pubspec.yaml": rb"^name:",
}


def readme(repo: Repo, parts: Mapping[str, Part], config: str | None) -> Part:
    names = sorted(it.name for it in repo.root.iterdir() if it.stem.lower() == "readme")
    if not (path := next(filter(blocks.is_markdown, names), None)):
        return Part(State.SKIPPED, reason="there is no README in Markdown")
    file = File.read(repo, path)
    if manifest := _publisher(repo, path):
        advice = "; delete the block that gates wrote earlier" if file.block else ""
        return Part(
            State.KEPT, path, f"it is published as the description of the package in {manifest}{advice}"
        )
    return file.holding(_section(file.text, _facts(parts, config)))


def _publisher(repo: Repo, readme: str) -> str | None:
    """A manifest whose package shows this README in a registry, where notes for contributors do not belong."""
    tree, name = Tree(repo, WORKING_TREE), re.escape(readme).encode()
    for path in tree.manifests(_MANIFESTS):
        if tree.mentions(path, _NOT_PUBLISHED):
            continue
        if "/" in path:
            link = (repo.root / path).with_name(readme)
            is_shown = (
                tree.mentions(path, rb"\.\.[/\\]+" + name) or link.resolve() == repo.root.resolve() / readme
            )
        else:
            # npm and Cargo take the README without being told to.
            is_shown = tree.mentions(path, rb"^[^#\n]*" + name) or tree.mentions(
                path, _TAKES_IT_UNASKED.get(path, rb"(?!)")
            )
        if is_shown:
            return path
    return None


def agents(repo: Repo, parts: Mapping[str, Part], config: str | None) -> Part:
    if repo.is_ignored(AGENTS):
        return Part(State.SKIPPED, AGENTS, "git ignores it")
    file = File.read(repo, AGENTS)
    if file.data is None:
        file = file._replace(text="# Instructions for agents\n")
    advice = []
    if config:
        advice.append(
            "Before you say that work is done, run `gates run`. `gates status` exits with 0 only if every step "
            "passed on what is checked out now."
        )
    if parts["baseline"].is_generated:
        advice.append("Repair a new finding, and do not add it to the baseline.")
    return file.holding(_section(file.text, [*_facts(parts, config), " ".join(advice)]))


def _facts(parts: Mapping[str, Part], config: str | None) -> list[str]:
    running = []
    if config:
        running.append(f"`gates run` runs the steps in `{config}`.")
    if (target := parts["verify-all"]).is_generated and target.path:
        running.append(f"So does `{recipe.command(target.path)}`.")
    if (workflow := parts["workflow"]).is_generated:
        running.append(f"The workflow `{workflow.path}` runs them on GitHub.")
    checking = ["`gates check` runs the checks that only read files."]
    if (baseline := parts["baseline"]).is_generated:
        checking.append(f"The findings in `{baseline.path}` are old and accepted, so only new ones fail.")
    if (hooks := parts["hooks"]).is_generated and not hooks.is_local:
        checking.append(f"The hook in `{hooks.path}`, once installed, runs it before each commit.")
    return [" ".join(running), " ".join(checking)]


def _section(text: str, paragraphs: list[str]) -> str:
    return "".join(f"\n{it}\n" for it in (_heading(text), *map(_wrapped, filter(None, paragraphs)))) + "\n"


def _wrapped(paragraph: str) -> str:
    unbroken = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\0"), paragraph)
    return fill(unbroken, _WIDTH, break_long_words=False, break_on_hyphens=False).replace("\0", " ")


def _heading(text: str) -> str:
    """In the style of the document's first, which markdownlint holds the others to."""
    lines = blocks.lines_of(re.sub(r"(?s)\A---\r?\n.*?\n---\r?\n", "", text))
    for at, line in blocks.outside_fences(lines):
        if re.match(r"#{1,6}\s", line):
            return f"## {_TITLE}" + " ##" * bool(re.search(r"\s#+$", line.rstrip()))
        if at and re.fullmatch(r"(=+|-+)\s*", line) and lines[at - 1].lstrip()[:1] not in "<-*+>|`~":
            return f"{_TITLE}\n{'-' * len(_TITLE)}"
    return f"## {_TITLE}"
