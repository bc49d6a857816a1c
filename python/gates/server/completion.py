"""Completes the path and the name of a citation."""

import posixpath
import re
from collections.abc import Sequence

from lsprotocol import types

from gates.server.project import Project

TRIGGERS = ["`", "(", "/", ":", "#"]
MAX_ITEMS = 200
# A path is short, and a line can be megabytes long.
MAX_TYPED = 500
# What has been typed after an opening backtick, or in the destination of a link.
_TYPED = re.compile(r"(?:`|(?P<link>\]\())(?P<path>[^\s`()\[\]:#]*)(?:(?:::|#)(?P<name>\w*))?\Z")


def complete(project: Project, path: str, position: types.Position) -> types.CompletionList:
    document = project.document(path)
    end = document.offset_at(position)
    before = document.text[max(end - MAX_TYPED, 0) : end].rpartition("\n")[2]
    typed = _TYPED.search(before)
    if not typed or not (typed["link"] or before.count("`") % 2) or before.endswith("``"):
        return types.CompletionList(is_incomplete=False, items=[])
    folder = posixpath.dirname(path) if typed["link"] else None
    if typed["name"] is None:
        word, kind, found = (
            typed["path"],
            types.CompletionItemKind.File,
            _paths(project, typed["path"], folder),
        )
    else:
        word, kind = typed["name"], types.CompletionItemKind.Reference
        found = (
            []
            if typed["link"]
            else [it for it in _names(project, typed["path"]) if word.lower() in it.lower()]
        )
    replaced = types.Range(document.position_at(end - len(word)), document.position_at(end))
    items = [
        types.CompletionItem(label, kind=kind, text_edit=types.TextEdit(replaced, label))
        for label in found[:MAX_ITEMS]
    ]
    return types.CompletionList(is_incomplete=len(found) > MAX_ITEMS, items=items)


def _paths(project: Project, typed: str, folder: str | None) -> Sequence[str]:
    """Those that have the typed text in them. For a link they are counted from `folder`, and otherwise from the root."""
    wanted = re.sub(r"^(\.\.?/)+", "", typed).lower()
    found = [path for path in project.tracked_paths() if wanted in path.lower()]
    found.sort(key=lambda path: (not path.lower().startswith(wanted), path.count("/")))
    found = found[: MAX_ITEMS + 1]
    return found if folder is None else [posixpath.relpath(f"/{path}", f"/{folder}") for path in found]


def _names(project: Project, typed: str) -> Sequence[str]:
    """Those that the file defines, if only one file fits the typed path."""
    tracked = project.tracked_paths()
    fitting = [typed] if typed in tracked else [path for path in tracked if path.endswith(f"/{typed}")]
    source = project.source(fitting[0]) if len(fitting) == 1 else None
    return sorted(set(source.names())) if source else []
