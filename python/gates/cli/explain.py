"""`gates explain`."""

import textwrap
from typing import Annotated

import typer

from gates import report
from gates.errors import GatesError
from gates.pipeline import registry
from gates.wording import nearest


def _wrapped(manual: str) -> str:
    """An indented paragraph is an example, and keeps its lines."""
    paragraphs = manual.split("\n\n")
    return "\n\n".join(text if text.startswith("    ") else textwrap.fill(text, 100) for text in paragraphs)


def explain(
    rule: Annotated[
        str | None, typer.Argument(metavar="[RULE]", help="A rule such as cite/moved, or a gate.")
    ] = None,
) -> None:
    """Explain a rule, or list the rules."""
    gate = (rule or "").partition("/")[0]
    is_plugin = gate not in registry.BUILT_IN and gate in registry.plugins()
    rules = registry.rules_of([gate] if is_plugin else registry.BUILT_IN)
    named = [it for it in rules.values() if rule in (it.id, it.id.partition("/")[2])]
    listed = [it for it in rules.values() if rule in (None, it.family, it.id.partition("/")[0])]
    if named:
        for it in named:
            report.write([f"{it.id} ({it.severity} by default)", "", it.summary, "", _wrapped(it.manual)])
    elif listed:
        report.write(f"{it.id:28} {it.severity:8} {it.summary}" for it in listed)
    else:
        near = nearest(rule or "", rules)
        raise GatesError(
            f"there is no rule `{rule}`; {f'did you mean `{near}`?' if near else '`gates explain` lists them'}"
        )
