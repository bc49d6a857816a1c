"""Whether a short script passes or fails, such as one that compares the results of other jobs.

It evaluates `if`, `for`, `&&`, `||`, assignments, `exit` and comparisons of text. Any other command may
pass or fail, so the script is evaluated for each combination, and there is an answer only if all agree.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, groupby, product

from gates.tools import shell
from gates.tools.flow import Shell
from gates.tools.shell import UNKNOWN, Compound, Link, Simple, UnreadableError, expanded

_NEVER_FAIL = ("echo", "printf", "true", ":", "set", "date", "sleep", "pwd", "uname")
_MAX_UNKNOWN_COMMANDS = 6
_MAX_COMMANDS = 1000
# They change the variables, or what runs next.
_ALTERS_THE_SHELL = re.compile(
    r"\.|source|eval|exec|trap|read|export|declare|unset|let|shopt|return|break|continue"
)
_NUMBER = re.compile(r"[0-9]{1,9}")
_ASSIGNMENT = re.compile(r"(?s)(\w+)(\+?)=(.*)")


class _ExitError(Exception):
    def __init__(self, *, passed: bool) -> None:
        self.passed = passed


def passes(script: str, options: Shell, environment: Mapping[str, str]) -> bool | None:
    """None if that depends on something that only a run knows."""
    # The parser drops quotes, so it would take '$NAME' for a variable.
    if re.search(r"'\$(?!\{unknown)", script):
        return None
    try:
        links = shell.parse(script)
        answers = {
            _Run(replace(options), dict(environment), iter(outcomes)).subshell(links, is_tested=False)
            for outcomes in product((True, False), repeat=_MAX_UNKNOWN_COMMANDS)
        }
    except UnreadableError:
        return None
    return answers.pop() if len(answers) == 1 else None


@dataclass
class _Run:
    """Each method returns whether its commands passed. `is_tested` is true where `set -e` does not apply."""

    options: Shell
    variables: dict[str, str]
    # For each unknown command in turn, whether it passes.
    outcomes: Iterator[bool]
    # Counts the commands, since loops inside loops could take very long.
    clock: Iterator[int] = field(default_factory=count)

    def subshell(self, links: Sequence[Link], *, is_tested: bool) -> bool:
        inner = _Run(replace(self.options), dict(self.variables), self.outcomes, self.clock)
        try:
            return inner._sequence(links, is_tested=is_tested)
        except _ExitError as ending:
            return ending.passed

    def _sequence(self, links: Sequence[Link], *, is_tested: bool) -> bool:
        passed, joint = True, ";"
        pipeline: list[Simple | Compound] = []
        for link in links:
            pipeline.append(link.command)
            if link.then == "|":
                continue
            if link.then == "&" or next(self.clock) > _MAX_COMMANDS:
                raise UnreadableError
            if joint == ";" or passed == (joint == "&&"):
                passed = self._pipeline(pipeline, is_tested=is_tested or link.then != ";")
            joint, pipeline = link.then, []
        return passed

    def _pipeline(self, commands: Sequence[Simple | Compound], *, is_tested: bool) -> bool:
        match commands:
            case [Simple(["!", *words]) as inverted]:
                return not self._simple(inverted._replace(words=words))
            case [Simple() as command]:
                passed = self._simple(command)
            case [Compound("(", body)]:
                passed = self.subshell(body, is_tested=is_tested)
            case [Compound() as command]:
                return self._compound(command, is_tested=is_tested)
            case [Simple(["!", *_]), *_]:
                return self._unknown()
            case _:
                passed = self._unknown()
        if not passed and self.options.errexit and not is_tested:
            raise _ExitError(passed=False)
        return passed

    def _compound(self, command: Compound, *, is_tested: bool) -> bool:
        match command:
            case Compound("$("):
                # Its status counts only in an assignment, which is then an unknown command.
                return True
            case Compound("{", body):
                return self._sequence(body, is_tested=is_tested)
            case Compound("if", body):
                holds = False
                for keyword, part in _branches(body):
                    if keyword in ("if", "elif"):
                        holds = self._sequence(part, is_tested=True)
                    elif holds or keyword == "else":
                        return self._sequence(part, is_tested=is_tested)
                return True
            case Compound("for", [Link(Simple([name, "in", *values])), *body]) if _are_plain(values):
                passed = True
                for value in values:
                    self.variables[name] = value
                    passed = self._sequence(body, is_tested=is_tested)
                return passed
        raise UnreadableError

    def _simple(self, command: Simple) -> bool:
        words = [expanded(word, self.variables) for word in command.words]
        if not words or _ALTERS_THE_SHELL.fullmatch(words[0]) or command.test.startswith("(("):
            raise UnreadableError
        if assignment := _ASSIGNMENT.fullmatch(words[0]):
            name, is_added, value = assignment.groups()
            if len(words) > 1 or is_added:
                raise UnreadableError
            self.variables[name] = value
            return UNKNOWN not in value or self._unknown()
        match words:
            case ["exit", status]:
                raise _ExitError(
                    passed=int(status) % 256 == 0 if _NUMBER.fullmatch(status) else self._unknown()
                )
            case ["exit", *_]:
                raise _ExitError(passed=self._unknown())
            case ["set", *options]:
                self.options.set(options)
                return True
            case ["false"]:
                return False
            case ["[["]:
                return self._test(shell.words(command.test[2:-2]), splits_words=False)
            case ["test", *_]:
                return self._test(command.words[1:], splits_words=True)
            case ["[", *_, "]"]:
                return self._test(command.words[1:-1], splits_words=True)
        return never_fails(words) or self._unknown()

    def _test(self, words: Sequence[str], *, splits_words: bool) -> bool:
        either, both = ("-o", "-a") if splits_words else ("||", "&&")
        holds = any(
            all(self._comparison(part) for part in _split(alternative, both))
            for alternative in _split(words, either)
        )
        # Without quotes, `[` fails on a variable that is not one word.
        values = (expanded(word, self.variables) for word in words if "$" in word)
        may_be_malformed = splits_words and any(len(value.split()) != 1 for value in values)
        return self._unknown() if may_be_malformed or {"(", ")"} & set(words) else holds

    def _comparison(self, words: Sequence[str]) -> bool:
        match [expanded(word, self.variables) for word in words]:
            case [left, "=" | "==" | "!=" as operator, right] if _are_plain([left, right]):
                return (left == right) != (operator == "!=")
            case [left, "-eq" | "-ne" as operator, right] if all(map(_NUMBER.fullmatch, (left, right))):
                return (int(left) == int(right)) != (operator == "-ne")
        return self._unknown()

    def _unknown(self) -> bool:
        if (passed := next(self.outcomes, None)) is None:
            raise UnreadableError
        return passed


def never_fails(words: Sequence[str]) -> bool:
    """`cat` and `env` count only without arguments, which could name a file or a program."""
    return list(words) in (["cat"], ["env"], ["exit", "0"]) or words[0] in _NEVER_FAIL


def _are_plain(words: Sequence[str]) -> bool:
    """They have no variable and no pattern."""
    return not re.search(r"[$*?\[{]", "".join(words))


def _split(words: Sequence[str], separator: str) -> list[list[str]]:
    return [list(part) for is_separator, part in groupby(words, separator.__eq__) if not is_separator]


def _branches(body: Sequence[Link]) -> list[tuple[str, list[Link]]]:
    """The parts of an `if`, each with the keyword before it."""
    parts: list[tuple[str, list[Link]]] = [("if", [])]
    for link in body:
        if link.keyword:
            parts.append((link.keyword, []))
        parts[-1][1].append(link)
    return parts
