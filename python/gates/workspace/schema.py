"""The shapes that config may have, the faults of config that has another, and config as typed settings.

A gate declares its settings as a NamedTuple, and `shape_of` derives the shape from the annotations.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from gates.wording import DURATION_EXAMPLES, did_you_mean, listed, parse_duration


class Value(NamedTuple):
    expected: str
    accepts: Callable[[Any], bool]
    # JSON Schema that allows all that `accepts` does, and perhaps more. A shape in it stands for its own
    # schema, and a pattern is for `re.fullmatch`: `json_schema` translates both.
    fragment: Mapping[str, Any] = {}
    convert: Callable[[Any], Any] | None = None


class Table(NamedTuple):
    keys: Mapping[str, "Shape"]
    required: tuple[str, ...] = ()
    # The class that holds the keys once they are read. Without one, they stay a mapping.
    holder: Callable[..., Any] | None = None


class Named(NamedTuple):
    """A table whose keys the user chooses."""

    each: "Shape"
    name: Value


class Lazy(NamedTuple):
    """A shape whose module is imported only if the config uses it."""

    load: Callable[[], "Shape"]


Shape = Value | Table | Named | Lazy


def one_of(*values: str) -> Value:
    return Value(
        " or ".join(f'"{value}"' for value in values), lambda value: value in values, {"enum": values}
    )


def matching(expected: str, pattern: str) -> Value:
    return Value(
        expected,
        lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value)),
        {"type": "string", "pattern": pattern},
    )


def list_of(item: Value, expected: str, *, at_least: int = 0) -> Value:
    return Value(
        expected,
        lambda value: isinstance(value, list) and len(value) >= at_least and all(map(item.accepts, value)),
        {"type": "array", "items": item, **({"minItems": at_least} if at_least else {})},
    )


def either(first: Value, second: Value) -> Value:
    return Value(
        f"{first.expected}, or {second.expected}",
        lambda value: first.accepts(value) or second.accepts(value),
        {"anyOf": [first, second]},
    )


BOOLEAN = Value("true or false", lambda value: isinstance(value, bool), {"type": "boolean"})
COUNT = Value(
    "a whole number, 0 or more",
    lambda value: type(value) is int and value >= 0,
    {"type": "integer", "minimum": 0},
)
STRING = matching("a string", r"[^\0]*")
TEXT = matching("a string", r"\s*[^\s\0][^\0]*")
TEXTS = list_of(TEXT, "a list of strings")
PATTERNS = list_of(TEXT, 'a list of patterns, such as ["docs/old/**"]')
NAME = matching(
    "at most 60 characters long, and made of letters, digits, `_`, `.`, `:` and `-`", r"\w[\w.:-]{0,59}"
)
DURATION = Value(
    f"a time such as {DURATION_EXAMPLES}",
    lambda value: type(value) in (str, int, float) and parse_duration(str(value)) is not None,
    {"type": ["string", "number"], "minimum": 0, "pattern": r"\d.*"},
    lambda value: parse_duration(str(value)),
)
COMMAND = either(TEXT, list_of(STRING, "a list of a program and its arguments", at_least=1))
INSIDE = matching("a path from the root, with no `..`", r"(?!/)(?!(.*/)?\.\.(/|$))[^\0]+")


ANY_TABLE = Value("a table", lambda value: isinstance(value, Mapping), {"type": "object"})
_PLAIN_TYPES: Mapping[Any, Value] = {bool: BOOLEAN, int: COUNT, str: TEXT, float: DURATION}

# Patterns of files, as in .gitignore. A member of a monorepo may add its own, and one that matches nothing is reported.
Patterns = Annotated[Sequence[str], PATTERNS]


def shape_of(annotation: Any) -> Shape:
    """`Annotated[type, shape]` gives its own shape. Otherwise a NamedTuple is a table, with `-` for `_` in its keys."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        shape: Shape = arguments[1]
        return shape
    if origin is Literal:
        return one_of(*arguments)
    if arguments[1:] == (type(None),):
        return shape_of(arguments[0])
    if origin in (Mapping, dict):
        return Named(shape_of(arguments[1]), NAME)
    if origin in (Sequence, list) and isinstance(item := shape_of(arguments[0]), Value):
        return TEXTS if item is TEXT else list_of(item, f"a list, of which each item is {item.expected}")
    if hasattr(annotation, "_fields"):
        hints = get_type_hints(annotation, include_extras=True)
        keys = {name.replace("_", "-"): shape_of(hint) for name, hint in hints.items()}
        required = (name.replace("_", "-") for name in hints if name not in annotation._field_defaults)
        return Table(keys, tuple(required), annotation)
    if annotation not in _PLAIN_TYPES:
        raise TypeError(f"a setting cannot have the type {annotation!r}")
    return _PLAIN_TYPES[annotation]


def pattern_keys(shape: Shape) -> list[str]:
    return [key for key, it in shape.keys.items() if it is PATTERNS] if isinstance(shape, Table) else []


def typed(shape: Shape, value: Any) -> Any:
    """A value without faults, as the type that its shape was derived from."""
    match resolved(shape):
        case Named(each, _):
            return {name: typed(each, member) for name, member in value.items()}
        case Table(keys, _, holder) if holder:
            return holder(
                **{key.replace("-", "_"): typed(keys[key], value[key]) for key in keys if key in value}
            )
        case Value(convert=convert) if convert:
            return convert(value)
    return value


class Fault(NamedTuple):
    message: str
    # The keys that lead to it.
    place: tuple[str, ...]


def resolved(shape: Shape) -> Value | Table | Named:
    return resolved(shape.load()) if isinstance(shape, Lazy) else shape


def faults(shape: Shape, value: Any, place: tuple[str, ...] = ()) -> Iterator[Fault]:
    if isinstance(shape, Lazy) and value == {}:
        return  # the commonest table of a gate, for which nothing need be imported
    shape = resolved(shape)
    if isinstance(shape, Value):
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
        if missing := [f"`{key}`" for key in shape.required if key not in value]:
            said = f"lacks {listed(missing)}; add them" if missing[1:] else f"has no {missing[0]}; add it"
            yield Fault(f"[{'.'.join(place)}] {said}", place)


def _spelled(place: tuple[str, ...]) -> str:
    *tables, key = place
    return f"`{key}` in [{'.'.join(tables)}]" if tables else f"`{key}`"


def _advice(key: str, table: Table) -> str:
    for name, shape in table.keys.items():
        if isinstance(inner := resolved(shape), Table) and key in inner.keys:
            return f"it belongs under [{name}]"
    return did_you_mean(key, table.keys) or f"the keys are {', '.join(sorted(table.keys))}"
