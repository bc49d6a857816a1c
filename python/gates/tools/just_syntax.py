"""The items of one Justfile, cut as just's lexer cuts them. Expressions are skipped, not checked."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from gates.tools.shell import UNKNOWN

NAME = r"[A-Za-z_][A-Za-z0-9_-]*"
MAX_DEPTH = 100
MAX_CHARACTERS = 2_000_000
Kind = Literal["recipe", "alias", "import", "mod", "set", "other"]

_TOKEN = re.compile(
    rf"""(?P<space>[ \t]+|\\\n|\#.*)|(?P<quote>(?:f(?=['"]))?(?:'''|\"\"\"|```|['"`]))"""
    rf"|(?P<name>{NAME}(?:::{NAME})*)|:=|&&|\|\||[\n!$()*+,/:=?@~\[\]{{}}]"
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BODY_START = re.compile(r"[ \t\n]")
_BODY_STOP = re.compile(r"\{\{\{\{|\{\{|\n|\Z")
# Over the shapes of tokens: `n` is a name, `s` a string, and `(` or `[` a whole group.
_VALUE = r"!*(?:n[s(]?|[s(\[])"
_RECIPE = re.compile(rf"@?n(?:[*+]?\$?n(?:={_VALUE})?)*+:(?:[n&]|\*?\()*+")
_STATEMENTS: Sequence[tuple[str | None, str, Kind]] = (
    ("alias", "nn≔n", "alias"),
    ("import", r"n\??n?s", "import"),
    ("mod", r"n\??n(n?s)?", "mod"),
    ("set", "nn(≔.+)?", "set"),
    ("export", "nn≔.+", "other"),
    ("eager", "nn≔.+", "other"),
    ("unexport", "nn", "other"),
    (None, r"n\(?≔.+", "other"),
)


class JustSyntaxError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Token(NamedTuple):
    shape: str
    text: str
    # Of a group.
    inner: Sequence["Token"] = ()


class Item(NamedTuple):
    kind: Kind
    name: str
    line: int
    attributes: frozenset[str]
    # What follows the name: parameters, a path, or the value of a setting.
    rest: Sequence[Token] = ()
    needs: Sequence[str] = ()
    # Each line with its number, and UNKNOWN for each interpolation.
    body: Sequence[tuple[int, str]] = ()
    is_optional: bool = False


def parse(text: str) -> list[Item]:
    """`text` has no BOM, and its lines end in LF. Raises JustSyntaxError."""
    if len(text) > MAX_CHARACTERS:
        raise JustSyntaxError(1, f"this has more than {MAX_CHARACTERS:,} characters")
    cursor, items, attributes = _Cursor(text), [], set[str]()
    while cursor.at < len(text):
        line, is_indented = cursor.line(), text[cursor.at] in " \t"
        tokens = cursor.tokens("\n")
        shape = "".join(it.shape for it in tokens)
        if not tokens:
            continue
        if is_indented:
            raise JustSyntaxError(line, "this is indented, but belongs to no recipe")
        if shape == "[":
            inner = [Token(",", ","), *tokens[0].inner]
            attributes |= {it.text for before, it in pairwise(inner) if before.shape == ","}
            continue
        item = _item(tokens, shape, line, frozenset(attributes))
        items.append(item._replace(body=list(cursor.body())) if item.kind == "recipe" else item)
        attributes = set()
    if attributes:
        raise JustSyntaxError(cursor.line(), "the file ends with an attribute that no recipe follows")
    return items


def literal(tokens: Sequence[Token]) -> str | None:
    """The value of a string that needs no evaluating."""
    found = re.fullmatch(r"'([^'\n]*)'|\"([^\"\\\n]*)\"", tokens[0].text) if len(tokens) == 1 else None
    return found and (found[1] or found[2] or "")


def _item(tokens: list[Token], shape: str, line: int, attributes: frozenset[str]) -> Item:
    if _RECIPE.fullmatch(shape):
        start, colon = shape.index("n"), shape.index(":")
        needs = [(it.inner or [it])[0].text for it in tokens[colon:] if it.shape in "n("]
        return Item("recipe", tokens[start].text, line, attributes, tokens[start + 1 : colon], needs)
    for keyword, pattern, kind in _STATEMENTS:
        if keyword in (None, tokens[0].text) and re.fullmatch(pattern, shape):
            rest = [it for it in tokens[1:] if it.shape not in "?≔"]
            name = rest.pop(0).text if kind in ("alias", "mod", "set") else ""
            needs = [rest.pop().text] if kind == "alias" else []
            return Item(kind, name, line, attributes, rest, needs, is_optional=shape[1] == "?")
    raise JustSyntaxError(line, "this line is not a recipe, assignment, alias, setting, import or module")


class _Cursor:
    def __init__(self, text: str) -> None:
        self._text, self.at = text, 0
        self._line, self._counted = 1, 0

    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self.at)
        self._counted = self.at
        return self._line

    def tokens(self, closer: str, depth: int = 0) -> list[Token]:
        """Up to `closer`, which is consumed."""
        tokens, line = list[Token](), self.line()
        if depth > MAX_DEPTH:
            raise JustSyntaxError(line, f"this nests deeper than {MAX_DEPTH} levels")
        while not self._text.startswith(closer, self.at):
            if self.at == len(self._text):
                if closer == "\n":
                    return tokens
                raise JustSyntaxError(line, f"`{closer}` is missing")
            found = _TOKEN.match(self._text, self.at)
            if not found or found[0] in _CLOSERS.values():
                raise JustSyntaxError(self.line(), f"`{self._text[self.at]}` is not expected here")
            self.at, word = found.end(), found[0]
            if found["quote"]:
                self._string(word, depth)
                tokens.append(Token("s", self._text[found.start() : self.at]))
            elif word in _CLOSERS:
                tokens.append(Token(word, word, self.tokens(_CLOSERS[word], depth + 1)))
            elif not found["space"] and word != "\n":
                tokens.append(Token("n" if found["name"] else "≔" if word == ":=" else word[0], word))
        self.at += len(closer)
        return tokens

    def _string(self, opener: str, depth: int) -> None:
        quote, line = opener.removeprefix("f"), self.line()
        escapes = r"\\.|" if quote[0] == '"' else ""
        braces = r"\{\{\{\{|\{\{|" if quote != opener else ""
        stop = re.compile(escapes + braces + quote, re.DOTALL)
        while found := stop.search(self._text, self.at):
            self.at = found.end()
            if found[0] == quote:
                return
            if found[0] == "{{":
                self.tokens("}}", depth + 1)
        raise JustSyntaxError(line, f"the closing {quote} is missing")

    def body(self) -> Iterator[tuple[int, str]]:
        while _BODY_START.match(self._text, self.at):
            line, parts = self.line(), []
            while found := _BODY_STOP.search(self._text, self.at):
                parts.append(self._text[self.at : found.start()])
                self.at = found.end()
                if found[0] == "{{":
                    self.tokens("}}")
                    parts.append(UNKNOWN)
                elif found[0] == "{{{{":
                    parts.append("{{")
                else:
                    break
            if text := "".join(parts).strip():
                yield line, text
