"""The syntax of a shell script, far enough to tell commands from comments, strings and here-documents."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from gates.wording import wildcards

# Stands for text that only a run knows. Any word with a `$` in it is such a word.
UNKNOWN = "${unknown}"
_MAX_DEPTH = 40
_MAX_CHARACTERS = 1_000_000
_CLOSERS = {
    "(": ")",
    "{": "}",
    "if": "fi",
    "case": "esac",
    **dict.fromkeys(("for", "while", "until"), "done"),
}
_TOKEN = re.compile(
    r"(?P<blank>(?:[ \t]|\\\n)+|#.*)|(?P<heredoc><<(?!<)-?)|(?P<redirect>&>>?|\d*(?:<<<|>>|[<>][&|]?)(?!\())"
    r"|(?P<operator>&&|\|[|&]?|;;&?|[;&()\n])"
)
_PLAIN = re.compile(r"\$\{[^}]{0,2000}+\}|[^\s;&|()<>'\"\\`$]+|[$\r\f\v]|[^\x00-\x7f]")
_TEST = re.compile(r"\[\[\s.{0,2000}?\s\]\]|\(\(.{0,2000}?\)\)", re.DOTALL)


class UnreadableError(Exception):
    pass


class Simple(NamedTuple):
    words: list[str]
    # Counted from 0.
    line: int
    # The whole text of a `[[ … ]]` or `(( … ))`, for which `words` has only `[[`.
    test: str = ""


class Compound(NamedTuple):
    # `(`, `{`, `if`, `for`, `function`, `$(` and so on.
    opener: str
    body: "list[Link]"
    # Only for a function.
    name: str = ""


class Link(NamedTuple):
    command: Simple | Compound
    # The operator after it: `;`, `&`, `&&`, `||` or `|`.
    then: str
    # The `then`, `elif`, `else` or `do` before it.
    keyword: str = ""


class _Token(NamedTuple):
    text: str
    is_operator: bool
    line: int
    test: str = ""


def parse(script: str) -> list[Link]:
    """Command substitutions come first, whatever their place."""
    if len(script) > _MAX_CHARACTERS:
        raise UnreadableError
    lexer = _Lexer(script)
    body = _sequence(list(lexer.tokens(0))[::-1], None, 0)
    return [*(Link(Compound("$(", inner), ";") for inner in lexer.substitutions), *body]


def words(script: str) -> list[str]:
    """Its words and operators in order, without comments or redirections. A line break is `;`."""
    tokens = [
        ";" if it.text == "\n" and it.is_operator else it.text for it in _Lexer(script.strip()).tokens(0)
    ]
    return [it for before, it in pairwise([";", *tokens]) if (before, it) != (";", ";")]


def expanded(word: str, environment: Mapping[str, str]) -> str:
    """With each variable replaced by its value, or by UNKNOWN."""
    return re.sub(r"\$(?:\{([^}]*)\}|(\w+|.?))", lambda it: environment.get(it[1] or it[2], UNKNOWN), word)


def could_be(pattern: str, text: str) -> bool:
    """`text` is `pattern`, with anything in the place of each UNKNOWN."""
    return bool(wildcards((pattern.replace(UNKNOWN, "*"),)).match(text))


class _Lexer:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.substitutions: list[list[Link]] = []
        self._counted = self._line = 0

    def tokens(self, depth: int) -> Iterator[_Token]:
        """To the end, or inside `$(` to its `)`."""
        heredocs, expected, parentheses = [], None, 0
        while self.at < len(self.text):
            self._line += self.text.count("\n", self._counted, self.at)
            self._counted, line = self.at, self._line
            if test := _TEST.match(self.text, self.at):
                self.at = test.end()
                yield _Token("[[", False, line, test[0])
            elif not (found := _TOKEN.match(self.text, self.at)):
                word = self._word(depth)
                if expected == "heredoc":
                    heredocs.append(word)
                elif not expected:
                    yield _Token(word, False, line)
                expected = None
            else:
                self.at = found.end()
                if found.lastgroup in ("heredoc", "redirect"):
                    expected = found.lastgroup
                elif found.lastgroup == "operator":
                    parentheses += (found[0] == "(") - (found[0] == ")")
                    if parentheses > _MAX_DEPTH:
                        raise UnreadableError
                    if depth and parentheses < 0:
                        return
                    yield _Token(found[0], True, line)
                    while found[0] == "\n" and heredocs:
                        end = re.compile(rf"(?m)^\t*{re.escape(heredocs.pop(0))}$").search(self.text, self.at)
                        self.at = end.end() if end else len(self.text)
        if depth:
            raise UnreadableError

    def _word(self, depth: int) -> str:
        word, is_quoted, text, start = "", False, self.text, self.at
        while self.at < len(text):
            char, pair = text[self.at], text[self.at : self.at + 2]
            if pair == "$(" or (not is_quoted and pair in ("<(", ">(", "=(")):
                if depth > _MAX_DEPTH:
                    raise UnreadableError
                self.at += 2
                # An array and arithmetic hold words, not commands.
                is_data = char == "=" or text.startswith("(", self.at)
                tokens = list(self.tokens(depth + 1))
                if not is_data:
                    self.substitutions.append(_sequence(tokens[::-1], None, depth))
                word += "=" * (char == "=") + UNKNOWN
            elif char == "`" or (char == "'" and not is_quoted):
                if (end := text.find(char, self.at + 1)) < 0:
                    raise UnreadableError
                inner, self.at = text[self.at + 1 : end], end + 1
                if char == "`":
                    self.substitutions.append([Link(Simple(inner.split(), self._line), ";")])
                word += UNKNOWN if char == "`" else inner
            elif char == "\\":
                word, self.at = word + pair[1:].strip("\n"), self.at + 2
            elif char == '"':
                is_quoted, self.at = not is_quoted, self.at + 1
            elif is_quoted:
                word, self.at = word + char, self.at + 1
            elif plain := _PLAIN.match(text, self.at):
                # Leaves the `=` of an array, `name=(…)`, for the first branch.
                self.at = plain.end() - (text[plain.end() - 1 : plain.end() + 1] == "=(")
                word += text[plain.start() : self.at]
            else:
                break
        if is_quoted or self.at == start:
            raise UnreadableError
        return word


def _sequence(tokens: list[_Token], closer: str | None, depth: int) -> list[Link]:
    """sequence = (command operator)*. The tokens are reversed."""
    if depth > _MAX_DEPTH:
        raise UnreadableError
    links: list[Link] = []
    keyword = ""
    while tokens:
        token = tokens.pop()
        if token.text == closer:
            return links
        if token.text in ("then", "do", "else", "elif"):
            keyword = token.text
        if token.text in ("\n", ";", "then", "do", "else", "elif"):
            continue
        if closer == "esac" and (not links or token.text.startswith(";;")):
            # Skips to the end of the next pattern.
            while tokens and tokens[-1].text != "esac" and tokens.pop().text != ")":
                pass
            links.append(Link(Simple([], token.line), ";"))
            continue
        command = _command(token, tokens, depth)
        is_joined = tokens and tokens[-1].is_operator and tokens[-1].text[0] in "&|"
        links.append(Link(command, tokens.pop().text.replace("|&", "|") if is_joined else ";", keyword))
        keyword = ""
    if closer:
        raise UnreadableError
    return links


def _command(first: _Token, tokens: list[_Token], depth: int) -> Simple | Compound:
    """command = opener sequence closer | name "(" ")" command | word+"""
    if first.text in _CLOSERS:
        return Compound(first.text, _sequence(tokens, _CLOSERS[first.text], depth + 1))
    if first.is_operator and first.text in ("&&", "||"):
        # A redirection with no command stood before it.
        tokens.append(first)
        return Simple([":"], first.line)
    if first.is_operator:
        raise UnreadableError
    if first.text == "function" or [it.text for it in tokens[-2:]] == [")", "("]:
        name = tokens[-1].text if first.text == "function" and tokens else first.text
        while tokens and tokens.pop().text != "{":
            pass
        return Compound("function", _sequence(tokens, "}", depth + 1), name)
    words = [first]
    while tokens and not tokens[-1].is_operator:
        words.append(tokens.pop())
    return Simple([word.text for word in words], first.line, words[-1].test)
