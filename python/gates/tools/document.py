"""YAML as GitHub reads it: every scalar is text, so `on` is no boolean, and knows its line."""

from dataclasses import dataclass, field
from typing import Any

import yaml

from gates.errors import GatesError

MAX_DEPTH = 64
# With every alias written out.
MAX_VALUES = 200_000


class Text(str):
    # Where its first character stands.
    line = 1
    # It is a `|` block, so its lines are those of the file.
    is_literal = False


@dataclass
class _Open:
    start: Any
    values_before: int
    items: list[Any] = field(default_factory=list)


def parse(text: str, path: str) -> Any:
    """Dicts, lists and `Text`; None for an empty file."""
    try:
        return _build(text, path)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", error)
        raise _fault(path, mark.line if mark else 0, f"this is not valid YAML: {problem}") from None


def _build(text: str, path: str) -> Any:
    """From events, since `yaml.compose` recurses before any limit could stop it."""
    stack, values = [_Open(None, 0)], 0
    anchors: dict[str, tuple[Any, int]] = {}
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        line = event.start_mark.line if event.start_mark else 0
        value: Any
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open(event, values))
            if len(stack) > MAX_DEPTH:
                raise _fault(path, line, f"this nests deeper than {MAX_DEPTH} levels")
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            is_list = isinstance(event, yaml.SequenceEndEvent)
            value = done.items if is_list else _mapping(done.items, path, done.start.start_mark.line)
            anchor, size = done.start.anchor, values - done.values_before + 1
            values += 1
        elif isinstance(event, yaml.ScalarEvent):
            value, anchor, size = Text(event.value), event.anchor, 1
            value.line, value.is_literal = line + 1 + (event.style in ("|", ">")), event.style == "|"
            values += 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _fault(
                    path, line, f"the alias `*{event.anchor}` has no complete `&{event.anchor}` before it"
                )
            anchor, (value, size) = None, anchors[event.anchor]
            values += size
        else:
            continue
        if values > MAX_VALUES:
            raise _fault(path, line, f"this expands to more than {MAX_VALUES:,} values")
        if anchor:
            anchors[anchor] = value, size
        stack[-1].items.append(value)
    documents = [it for it in stack[0].items if it != ""]
    if len(documents) > 1:
        raise _fault(path, 0, "this holds several YAML documents, and GitHub reads only files with one")
    return documents[0] if documents else None


def _mapping(items: list[Any], path: str, line: int) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, Text):
            raise _fault(path, line, "a key here is not text")
        if key in mapping:
            raise _fault(path, key.line - 1, f"`{key}` is given twice")
        mapping[key] = value
    for merged in listed(mapping.pop("<<", [])):
        mapping = table(merged) | mapping
    return mapping


def table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    """GitHub takes one item for a list of one."""
    return value if isinstance(value, list) else [value] if value else []


def _fault(path: str, lines_before: int, problem: str) -> GatesError:
    return GatesError(f"{path}:{lines_before + 1}: {problem}; correct it there")
