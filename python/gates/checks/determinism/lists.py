"""Reads the lists that are declared as sorted, and holds them to an order of our own."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from gates.checks.determinism.builds import Selector
from gates.checks.determinism.json_items import Document


def in_json(document: Document, selector: Selector) -> list[list[str]]:
    """An array gives its strings, and an object its keys. Strings that `*` picks make a list for each parent."""
    pointer = selector.pointer or ()
    last_star = max((at for at, key in enumerate(pointer) if key == "*"), default=None)
    found: list[list[str]] = []
    picked: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for item in document.items():
        if selector.points_at(item.keys):
            value = json.loads(document.text(item))
            if isinstance(value, str) and last_star is not None:
                picked[item.keys[:last_star]].append(value)
            elif isinstance(value, dict | list) and all(isinstance(it, str) for it in value):
                found.append(list(value))
            else:
                return []
    return [*found, *picked.values()]


def first_disorder(entries: Sequence[str]) -> tuple[str, str] | None:
    return next((pair for pair in pairwise(entries) if _bytes(pair[0]) > _bytes(pair[1])), None)


def _bytes(entry: str) -> bytes:
    try:
        return entry.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # JSON can spell half of a surrogate pair
        return entry.encode(errors="surrogatepass")
