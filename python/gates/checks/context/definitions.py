"""Checks the front matter of the agent definitions."""

import yaml

from gates.checks.context import markdown
from gates.checks.context.options import DEFINITIONS, GateContext
from gates.checks.context.rules import BAD_AGENT
from gates.checks.context.tree import Tree
from gates.tools import document
from gates.tools.adoption import blocks
from gates.wording import count
from gates.workspace.repo import is_under

_KEYS = ("name", "description")


def check(context: GateContext, tree: Tree) -> None:
    links = [link for link in tree.links if is_under(link, DEFINITIONS) or is_under(DEFINITIONS, link)]
    checked = 0
    for name in (*context.sources(everywhere=True), *context.selection.included(links)):
        if not (path := tree.resolve(name)):
            context.unchecked("symlink")
        elif not blocks.is_markdown(name):
            context.unchecked("not-markdown")
        elif (text := context.text(path)) is not None:
            _check_front_matter(context, path, text)
            checked += 1
    if checked:
        context.examined(checked)
        context.summarize(f"{count(checked, 'agent definition')} checked")


def _check_front_matter(context: GateContext, path: str, text: str) -> None:
    def report(subject: str, message: str, help: str, line: int = 1) -> None:
        context.report(BAD_AGENT, path, line, message, help, subject=subject, depends_on=())

    front_matter, _ = markdown.split_front_matter(text)
    if front_matter is None:
        help = "start it with `name:` and `description:` between two `---` lines"
        return report("front matter", "this agent definition has no front matter", help)
    try:
        fields = document.table(yaml.safe_load(front_matter))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        help = "correct it; a value that contains `: ` needs quotes"
        return report(
            "front matter",
            f"the front matter is not valid YAML: {problem}",
            help,
            mark.line + 2 if mark else 1,
        )
    for key in _KEYS:
        if not (isinstance(value := fields.get(key), str) and value.strip()):
            report(key, f"this agent definition has no {key}", f"give `{key}:` some text in the front matter")
    return None
