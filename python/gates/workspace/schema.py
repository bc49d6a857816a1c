"""The shapes that config may have, and the faults of config that has another."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from gates.wording import DURATION_EXAMPLES, did_you_mean, parse_duration


class Key(NamedTuple):
    expected: str
    accepts: Callable[[Any], bool]
    # JSON Schema that allows all that `accepts` does, and perhaps more. A shape in it stands for its own
    # schema, and a pattern is for `re.fullmatch`: `json_schema` translates both.
    fragment: Mapping[str, Any] = {}


class Table(NamedTuple):
    keys: Mapping[str, "Shape"]
    required: tuple[str, ...] = ()


class Named(NamedTuple):
    """A table whose keys the user chooses."""

    each: "Shape"
    name: Key


class Lazy(NamedTuple):
    """A shape whose module is imported only if the config uses it."""

    load: Callable[[], "Shape"]


Shape = Key | Table | Named | Lazy


def one_of(*values: str) -> Key:
    return Key(" or ".join(f'"{value}"' for value in values), lambda value: value in values, {"enum": values})


def matching(expected: str, pattern: str) -> Key:
    return Key(
        expected,
        lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value)),
        {"type": "string", "pattern": pattern},
    )


def list_of(item: Key, expected: str, *, at_least: int = 0) -> Key:
    return Key(
        expected,
        lambda value: isinstance(value, list) and len(value) >= at_least and all(map(item.accepts, value)),
        {"type": "array", "items": item, **({"minItems": at_least} if at_least else {})},
    )


def either(first: Key, second: Key) -> Key:
    return Key(
        f"{first.expected}, or {second.expected}",
        lambda value: first.accepts(value) or second.accepts(value),
        {"anyOf": [first, second]},
    )


BOOLEAN = Key("true or false", lambda value: isinstance(value, bool), {"type": "boolean"})
COUNT = Key(
    "a whole number, 0 or more",
    lambda value: type(value) is int and value >= 0,
    {"type": "integer", "minimum": 0},
)
STRING = matching("a string", r"[^\0]*")
TEXT = matching("a string", r"\s*[^\s\0][^\0]*")
TEXTS = list_of(TEXT, "a list of strings")
PATTERNS = list_of(TEXT, 'a list of patterns, such as ["docs/old/**"]')
NAME = matching("letters, digits, `_`, `.`, `:` and `-`, at most 60", r"\w[\w.:-]{0,59}")
DURATION = Key(
    f"a time such as {DURATION_EXAMPLES}",
    lambda value: type(value) in (str, int, float) and parse_duration(str(value)) is not None,
    {"type": ["string", "number"], "minimum": 0, "pattern": r"\d.*"},
)
COMMAND = either(TEXT, list_of(STRING, "a list of a program and its arguments", at_least=1))
INSIDE = matching("a path from the root, with no `..`", r"(?!/)(?!(.*/)?\.\.(/|$))[^\0]+")


class Fault(NamedTuple):
    message: str
    # The keys that lead to it.
    place: tuple[str, ...]


def resolved(shape: Shape) -> Key | Table | Named:
    return resolved(shape.load()) if isinstance(shape, Lazy) else shape


def faults(shape: Shape, value: Any, place: tuple[str, ...] = ()) -> Iterator[Fault]:
    shape = resolved(shape)
    if isinstance(shape, Key):
        if not shape.accepts(value):
            yield Fault(f"{_spelled(place)} must be {shape.expected}", place)
    elif not isinstance(value, Mapping):
        yield Fault(f"{_spelled(place)} must be a table, written [{'.'.join(place)}]", place)
    elif isinstance(shape, Named):
        for name, member in value.items():
            if not shape.name.accepts(name):
                yield Fault(
                    f"the name {_spelled((*place, name))} must be {shape.name.expected}", (*place, name)
                )
            yield from faults(shape.each, member, (*place, name))
    else:
        for key, member in value.items():
            if key in shape.keys:
                yield from faults(shape.keys[key], member, (*place, key))
            else:
                yield Fault(f"unknown key {_spelled((*place, key))}; {_advice(key, shape)}", (*place, key))
        for key in shape.required:
            if key not in value:
                yield Fault(f"[{'.'.join(place)}] has no `{key}`; add it", place)


def _spelled(place: tuple[str, ...]) -> str:
    *tables, key = place
    return f"`{key}` in [{'.'.join(tables)}]" if tables else f"`{key}`"


def _advice(key: str, table: Table) -> str:
    for name, shape in table.keys.items():
        if isinstance(inner := resolved(shape), Table) and key in inner.keys:
            return f"it belongs under [{name}]"
    return did_you_mean(key, table.keys) or f"the keys are {', '.join(sorted(table.keys))}"
