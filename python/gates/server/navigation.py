"""Hover, go to definition, references and code lenses."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from lsprotocol import types

from gates._core import Citation, Reference
from gates.checks.cite import census, details
from gates.checks.cite.excerpts import Excerpts
from gates.checks.cite.places import lines_of, writable_guess
from gates.outcome import Excerpt
from gates.report.terminal import printable
from gates.server.project import Checked, Project
from gates.wording import some, spell

SHOW_CITING = "gates.showCiting"
# Of a definition, a heading or a quotation.
MAX_LINES_SHOWN = 8
_PATH_BEFORE_A_NAME = re.compile(r"[^\s`()\[\]<>#:]{0,500}(?:#|::)")

Cited = Citation | Reference


class Target(NamedTuple):
    path: str
    # None for a whole file.
    lines: tuple[int, int] | None


def _all_cited(checked: Checked) -> list[Cited]:
    return [*checked.survey.citations, *checked.survey.references]


def cited_at(project: Project, path: str, position: types.Position) -> Cited | None:
    """The narrowest, since a quotation holds the reference to its file."""
    document, here = project.document(path), _all_cited(project.check([path]))
    line, column = document.place_of(position)
    # In `notes.md#usage` the reference is the heading, and the path counts as part of it.
    if path_ahead := _PATH_BEFORE_A_NAME.match(document.text, document.offset_at(position)):
        column += len(path_ahead[0])
    there = [it for it in here if it.path == path and it.span[:2] <= (line, column) <= it.span[2:]]
    return max(there, key=lambda it: it.span[:2], default=None)


def _target(project: Project, cited: Cited) -> Target | None:
    """Where it leads today, if that is proved or a confident guess."""
    if isinstance(cited, Reference):
        is_known = cited.status in ("fresh", "moved") or (cited.status == "changed" and cited.is_confident)
        return Target(cited.home, cited.lines) if cited.home and is_known else None
    if place := cited.now or writable_guess(cited):
        return Target(place.path, lines_of(place))
    if cited.status != "fresh" or not cited.home:
        return None
    if cited.symbol is None:
        return Target(cited.home, cited.lines)
    source = project.source(cited.home)
    found = source.definitions(cited.symbol) if source else []
    return Target(cited.home, (found[0], found[0]) if found else None)


def definition(project: Project, path: str, position: types.Position) -> list[types.Location]:
    if (cited := cited_at(project, path, position)) is None:
        return []
    if target := _target(project, cited):
        targets = [target]
    else:
        places = details.candidates(cited) if isinstance(cited, Citation) else []
        targets = [Target(place.path, lines_of(place)) for place in places]
    return [
        types.Location(project.uri_of(it.path), project.document(it.path).range_of_lines(*it.lines or (1, 1)))
        for it in targets
        if (project.root / it.path).is_file()
    ]


def hover(project: Project, path: str, position: types.Position) -> types.Hover | None:
    if (cited := cited_at(project, path, position)) is None:
        return None
    parts = [f"**gates**: {_escaped(_standing(cited))}"]
    for excerpt in _excerpts(project, cited):
        caption = ", ".join(filter(None, [excerpt.when, excerpt.caption]))
        parts += [f"{_escaped(caption)}:", _fenced(excerpt.lines)]
    contents = types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join(parts))
    return types.Hover(contents, project.document(path).range_of(cited.span))


def _standing(cited: Cited) -> str:
    if cited.status == "unchecked":
        return f"this is not checked, and is counted as {census.counted(cited.reason or '', 1)}"
    said = {
        "fresh": "this still points at the same thing as when it was written",
        "archived": "this is about the past, so it is not compared with today's code",
    }
    return said.get(cited.status, f"this does not point where it should ({cited.status})")


def _excerpts(project: Project, cited: Cited) -> Sequence[Excerpt]:
    if isinstance(cited, Citation) and cited.lines:
        return Excerpts(project.check([cited.path]).survey).of_citation(cited)
    target = _target(project, cited)
    if not (target and target.lines and (source := project.source(target.path))):
        return []
    numbers = range(target.lines[0], min(target.lines[0] + MAX_LINES_SHOWN, source.line_count + 1))
    lines = [(number, source.line(number) or "") for number in numbers]
    return [Excerpt("", f"today it is at {spell(target.path, *target.lines)}", lines)] if lines else []


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&!|~#]", r"\\\g<0>", printable(text))


def _fenced(lines: Sequence[tuple[int, str]]) -> str:
    """Each line starts with its number, so none of them can close the fence."""
    width, shown = len(str(lines[-1][0])), []
    for (previous, _), (number, text) in zip([lines[0], *lines], lines, strict=False):
        shown += ["…"] if number > previous + 1 else []
        shown.append(f"{number:>{width}} | {printable(text)}".rstrip())
    return "\n".join(["```text", *shown, "```"])


def _citing(project: Project, path: str) -> Iterator[tuple[Cited, tuple[int, int]]]:
    """Each that leads to lines of the file today, with those lines."""
    for cited in _all_cited(project.check([path])):
        if (
            cited.home == path
            and (target := _target(project, cited))
            and target.path == path
            and target.lines
        ):
            yield cited, target.lines


def references(project: Project, path: str, position: types.Position) -> list[types.Location]:
    (line, _), document = project.document(path).place_of(position), cache(project.document)
    found = sorted(
        (it.path, it.span) for it, (first, last) in _citing(project, path) if first <= line <= last
    )
    return [types.Location(project.uri_of(page), document(page).range_of(span)) for page, span in found]


def code_lenses(project: Project, path: str) -> list[types.CodeLens]:
    by_line, document, lenses = defaultdict(set), project.document(path), []
    for cited, (first, _) in _citing(project, path):
        by_line[first].add((cited.path, cited.span[0]))
    for line, citing in sorted(by_line.items()):
        title = printable(f"cited by {some([f'{page}:{number}' for page, number in sorted(citing)])}")
        place = document.range_of((line, 1, line, 1))
        arguments = [project.uri_of(path), place.start.line]
        lenses.append(
            types.CodeLens(place, types.Command(title=title, command=SHOW_CITING, arguments=arguments))
        )
    return lenses
