"""Adds a block to a YAML file by inserting lines, so that its layout and its comments stay."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from textwrap import indent
from typing import Any

import yaml

from gates.tools.adoption import blocks


def graft(text: str, path: str, entry: str, name: str, keys: Sequence[str]) -> str:
    """With a block that holds `entry`, an item or a key, last under `keys`. Missing keys are made."""
    before = blocks.parse_file(text, path)
    wanted = _merged(before, blocks.parse_file(_nested(keys, entry), path))
    for at, body in _places(text, entry, keys):
        grafted = blocks.insert(text, path, at, body, name)
        with suppress(blocks.UnusableError):
            if blocks.parse_file(grafted, path) == wanted:
                return grafted
    problem = f"`{'.'.join(keys)}` cannot be extended without rewriting it"
    raise blocks.UnusableError(path, problem, "write it in block style, with no alias")


def _places(text: str, entry: str, keys: Sequence[str]) -> Iterator[tuple[int, str]]:
    text, lines = text.removeprefix(blocks.BOM), blocks.lines_of(text)
    node, column, end = yaml.compose(text, yaml.SafeLoader), 0, len(lines)
    while node is not None:
        if not isinstance(node, yaml.CollectionNode):
            column, end = column + 2, text.count("\n", 0, node.end_mark.index) + 1
            break
        is_mapping = isinstance(node, yaml.MappingNode)
        if node.flow_style:
            return
        # A list starts at its anchor, if it has one; the merged data would then tell that this is wrong.
        column = (node.value[0][0] if is_mapping else node).start_mark.column
        if node.end_mark.index < len(text):
            end = text.count("\n", 0, node.end_mark.index)
        members = node.value if is_mapping and keys else []
        node = next((value for key, value in members if key.value == keys[0]), None)
        keys = keys if node is None else keys[1:]
    body = indent(_nested(keys, entry), " " * column)
    # Comments above the next key are that key's, unless they are really the end of a block scalar.
    tight = end = min(end, len(lines))
    while tight > 1 and lines[tight - 1].strip()[:1] in ("", "#") and "gates:end" not in lines[tight - 1]:
        tight -= 1
    yield from ((tight, body), (end, body))


def _nested(keys: Sequence[str], entry: str) -> str:
    for key in reversed(keys):
        entry = f"{key}:\n{indent(entry, '  ')}"
    return entry


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return old + new if isinstance(old, list) and isinstance(new, list) else new
