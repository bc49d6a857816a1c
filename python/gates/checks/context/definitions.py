"""Checks the front matter of the agent definitions."""

from gates.checks.context import markdown
from gates.checks.context.options import DEFINITIONS, GateContext
from gates.checks.context.rules import BAD_AGENT
from gates.checks.context.tree import Tree
from gates.tools import document
from gates.tools.adoption import blocks
from gates.wording import count

_KEYS = ("name", "description")
_YAML_FOR_NOTHING = ("", "~", "null", "Null", "NULL")


def check(context: GateContext, tree: Tree) -> None:
    files, dead_ends = tree.files_at(DEFINITIONS)
    context.unchecked("symlink", dead_ends)
    direct = context.sources(everywhere=True)
    linked = sorted(path for path in files if not path.startswith(f"{DEFINITIONS}/"))
    included = context.selection.included(linked)
    context.exempted("excluded-files", len(linked) - len(included))
    checked = 0
    for path in (*direct, *included):
        if not blocks.is_markdown(path):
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

    if (front_matter := markdown.front_matter(text)) is None:
        help = "start it with `name:` and `description:` between two `---` lines"
        return report("no front matter", "this agent definition has no front matter", help)
    try:
        # The empty line stands for `---`, so that errors have the file's line numbers.
        fields = document.table(blocks.parse_file(f"\n{front_matter}", "front-matter.yaml"))
    except blocks.UnusableError as error:
        help = "correct it; a value that contains `: ` needs quotes"
        return report("invalid front matter", f"in the front matter, {error.problem}", help, error.line)
    for key in _KEYS:
        if not isinstance(value := fields.get(key), str) or value.strip() in _YAML_FOR_NOTHING:
            help = f"give `{key}:` some text in the front matter"
            report(f"no {key}", f"this agent definition has no {key}", help)
    return None
