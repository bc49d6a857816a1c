"""GitHub's `${{ }}`. None stands for a value that only the run knows.

Nothing has failed, unless the context gives `success()` and `failure()` other values under STATUS.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from gates.tools.shell import UNKNOWN

Context = Mapping[str, Any]
STATUS = "()"

# The look ahead only saves time, where openers are many and closers far.
_EMBEDDED = re.compile(r"\$\{\{(?=[^}]{0,2000}+\})(.{0,2000}?)\}\}", re.DOTALL)
_TOKEN = re.compile(r"'(?:[^']|'')*'|[\w.*-]+|&&|\|\||[=!<>]=|\S")
_CONSTANTS = {"true": "true", "false": "false", "null": ""}
_STATUS = {"always": "true", "success": "true", "failure": "false", "cancelled": "false"}
_SEARCHES = {"contains": str.__contains__, "startswith": str.startswith, "endswith": str.endswith}
_MAX_TOKENS = 300


class Complete(dict[str, Any]):
    """A part of the context that is known in full, so a name that it lacks is empty."""


def substitute(text: str, context: Context) -> str:
    def spelled(found: re.Match[str]) -> str:
        value = evaluate(found[1], context)
        return value if isinstance(value, str) and "${{" not in value else UNKNOWN

    return _EMBEDDED.sub(spelled, text)


def holds(condition: str, context: Context) -> bool | None:
    whole = _EMBEDDED.fullmatch(condition.strip())
    return _truth(evaluate(whole[1] if whole else condition, context))


def asks_for_status(condition: str | None) -> bool:
    """Without such a call, a job or step is skipped once anything before it has failed or been skipped."""
    return bool(re.search(r"(?i)\b(always|cancelled|failure|success)\(", condition or ""))


def evaluate(expression: str, context: Context) -> Any:
    tokens = _TOKEN.findall(expression)[::-1]
    if len(tokens) > _MAX_TOKENS:
        return None
    try:
        value = _either(tokens, context)
    except (IndexError, RecursionError):
        return None
    return None if tokens else value


def _truth(value: Any) -> bool | None:
    return None if value is None else value not in ("", "false", "0", False)


def _spelled(truth: bool) -> str:
    return "true" if truth else "false"


def _take(tokens: list[str], *wanted: str) -> str | None:
    return tokens.pop() if tokens and tokens[-1] in wanted else None


def _either(tokens: list[str], context: Context) -> Any:
    """either = both ("||" both)*"""
    value = _both(tokens, context)
    while _take(tokens, "||"):
        other = _both(tokens, context)
        if value is None:
            value = True if _truth(other) else None  # true, though its text is unknown
        elif not _truth(value):
            value = other
    return value


def _both(tokens: list[str], context: Context) -> Any:
    """both = comparison ("&&" comparison)*"""
    value = _comparison(tokens, context)
    while _take(tokens, "&&"):
        other = _comparison(tokens, context)
        if value is None:
            value = False if _truth(other) is False else None  # false, though its text is unknown
        elif _truth(value):
            value = other
    return value


def _comparison(tokens: list[str], context: Context) -> Any:
    """comparison = term (operator term)?"""
    left = _term(tokens, context)
    if not (operator := _take(tokens, "==", "!=", "<", ">", "<=", ">=")):
        return left
    right = _term(tokens, context)
    if operator not in ("==", "!=") or not (isinstance(left, str) and isinstance(right, str)):
        return None
    return _spelled((left.lower() == right.lower()) == (operator == "=="))


def _term(tokens: list[str], context: Context) -> Any:
    """term = "!" term | "(" either ")" | literal | name "(" arguments ")" | path"""
    token = tokens.pop()
    if token == "!":
        truth = _truth(_term(tokens, context))
        return None if truth is None else _spelled(not truth)
    if token == "(":
        value = _either(tokens, context)
        return value if _take(tokens, ")") else None
    if token.startswith("'"):
        return token[1:-1].replace("''", "'")
    if token[0].isdigit() or token in _CONSTANTS:
        return _CONSTANTS.get(token, token)
    if not _take(tokens, "("):
        return _lookup(token, context)
    arguments = []
    while not _take(tokens, ")"):
        arguments.append(_either(tokens, context))
        _take(tokens, ",")
    return _call(token.lower(), arguments, context)


def _call(function: str, arguments: list[Any], context: Context) -> Any:
    match function, arguments:
        case _, [str(whole), str(part)] if function in _SEARCHES:
            return _spelled(_SEARCHES[function](whole.lower(), part.lower()))
        case "contains", [list(items), str(item)] if None not in items:
            return _spelled(item.lower() in (str(it).lower() for it in items))
        case "join", [list(items), *separator] if all(isinstance(it, str) for it in (*items, *separator)):
            return (separator or [","])[0].join(items)
        case "format", [str(template), *values] if all(isinstance(it, str) for it in values):
            by_place = {f"{{{at}}}": it for at, it in enumerate(values)} | {"{{": "{", "}}": "}"}
            return re.sub(r"\{\{|\}\}|\{\d+\}", lambda it: by_place.get(it[0], UNKNOWN), template)
        case "tojson", [value] if value is not None and "needs" in context:
            return json.dumps(value)
    return {**_STATUS, **context.get(STATUS, {})}.get(function)


def _lookup(path: str, context: Context) -> Any:
    value: Any = context
    for name in path.lower().split("."):
        if not isinstance(value, Mapping):
            return "" if value == "" else None
        if name == "*":
            rest = path.partition("*")[2]
            return [_lookup(f"each{rest}", {"each": it}) for it in value.values()]
        is_complete = (
            isinstance(value, Complete) or value is context.get("matrix") or value is context.get("inputs")
        )
        absent = "" if is_complete else None
        value = next((it for key, it in value.items() if key.lower() == name), absent)
    return None if isinstance(value, str) and ("${{" in value or UNKNOWN in value) else value
