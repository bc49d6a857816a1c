"""The commands of a shell script, and whether each is sure to run and to fail the script if it fails."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gates.tools.shell import Compound, Link, Simple, parse

_NEVER_FAIL = ("true", ":", "echo", "printf")
_TESTS = ("[", "[[", "test")


class Catch(NamedTuple):
    why: str
    # The script can pass though the command failed or never ran. Otherwise the reading cannot tell.
    is_certain: bool


class Command(NamedTuple):
    words: list[str]
    line: int
    # From the root; None if only a run knows.
    directory: str | None
    catches: tuple[Catch, ...]


@dataclass
class Shell:
    directory: str | None
    errexit: bool = False
    pipefail: bool = False
    # The traps that can turn a failure into a success, by their signal.
    traps: Mapping[str, Catch] = field(default_factory=dict)

    def set(self, words: Sequence[str]) -> None:
        """Takes the options of `set`, a shebang or a command line."""
        for word, following in zip(words, [*words[1:], ""], strict=False):
            if re.fullmatch(r"[-+][a-zA-Z]+", word):
                named = following if word.endswith("o") else ""
                if "e" in word or named == "errexit":
                    self.errexit = word[0] == "-"
                if named == "pipefail":
                    self.pipefail = word[0] == "-"


def inside(directory: str | None, path: str) -> str | None:
    """`path` from the root, if that is known."""
    if rooted := re.fullmatch(r"\$(?:GITHUB_WORKSPACE|\{GITHUB_WORKSPACE\})(?:/(.*))?", path):
        directory, path = ".", rooted[1] or "."
    if directory is None or re.search(r"\$|^[/~-]", path):
        return None
    return posixpath.normpath(posixpath.join(directory, path))


def commands(script: str, shell: Shell) -> list[Command]:
    """Raises UnreadableError."""
    # A script that looks at a status may act on it later.
    is_careless = not re.search(r"\$\{?(\?|PIPESTATUS)|\bwait\b|\bLASTEXITCODE\b|\btrap\b.*\bERR\b", script)
    links = parse(script)
    functions = {
        command.name: command.body for command, *_ in links if isinstance(command, Compound) and command.name
    }
    return list(_Reading(is_careless, functions).walk(links, replace(shell), (), is_last=True))


@dataclass
class _Reading:
    is_careless: bool
    functions: Mapping[str, list[Link]] = field(default_factory=dict)
    # Holds for all that follows an `exit` that may succeed.
    exited: tuple[Catch, ...] = ()

    def walk(
        self, links: list[Link], shell: Shell, outer: tuple[Catch, ...], *, is_last: bool
    ) -> Iterator[Command]:
        start = 0
        for end, link in enumerate(links, 1):
            if link.then in (";", "&") or end == len(links):
                chain, start = links[start:end], end
                ends = is_last and end == len(links)
                for at, command in enumerate(part.command for part in chain):
                    catches = (*outer, *self._catches(chain, at, shell, is_last=ends))
                    if isinstance(command, Compound):
                        # `set -e` is off inside whatever `&&` or `||` tests.
                        is_tested = any(it.then in ("&&", "||") for it in chain[at:])
                        inner = replace(shell, errexit=False) if is_tested else shell
                        yield from self._compound(command, inner, catches)
                    elif command.words:
                        yield Command(command.words, command.line, shell.directory, (*self.exited, *catches))
                        self._obey(command.words, shell, is_sure=at == 0 and not outer)

    def _compound(self, command: Compound, shell: Shell, catches: tuple[Catch, ...]) -> Iterator[Command]:
        inner, exited = shell if command.opener == "{" else replace(shell), self.exited
        if command.opener not in ("(", "{"):
            catches = (*catches, Catch(f"it is inside the shell's `{command.opener}`", False))
        if command.opener == "$(":
            inner.directory, catches = None, catches[-1:]
        yield from self.walk(command.body, inner, catches, is_last=True)
        if command.opener in ("(", "$(", "function"):
            self.exited = exited
        elif inner != shell:
            shell.directory = shell.directory if inner.directory == shell.directory else None
            shell.errexit, shell.pipefail = shell.errexit and inner.errexit, shell.pipefail and inner.pipefail
            perhaps_set = {signal: trap._replace(is_certain=False) for signal, trap in inner.traps.items()}
            shell.traps = {**perhaps_set, **shell.traps}
            self.is_careless = False

    def _obey(self, words: list[str], shell: Shell, *, is_sure: bool) -> None:
        if words[0] == "set":
            shell.set(words[1:])
        elif words[0] in ("cd", "pushd", "popd"):
            shell.directory = inside(shell.directory, words[1]) if len(words) == 2 else None
        elif words in (["exit"], ["exit", "0"]):
            self.exited = (Catch("an `exit` before it can end the script", is_sure),)
        elif words[0] == "trap" and len(words) > 2:
            signals = {"EXIT" if signal == "0" else signal.upper() for signal in words[2:]} & {"EXIT", "ERR"}
            traps = {signal: trap for signal, trap in shell.traps.items() if signal not in signals}
            if signals and (trap := self._hiding_trap(words[1], is_sure=is_sure)):
                traps |= dict.fromkeys(signals, trap)
            shell.traps = traps

    def _hiding_trap(self, handler: str, *, is_sure: bool) -> Catch | None:
        """A trap keeps the script's status unless it, or a function that it calls, has an `exit 0`."""
        links = [inner for link in parse(handler) for inner in self.functions.get(_program(link), [link])]
        found = _Reading(is_careless=True).walk(links, Shell(None, errexit=True), (), is_last=True)
        exits = [command for command in found if command.words[0] == "exit"]
        if all(command.words != ["exit", "0"] for command in exits):
            return None
        is_certain = is_sure and len(exits) == 1 and not exits[0].catches
        return Catch("an `exit 0` in a `trap` hides its failure", is_certain)

    def _catches(self, chain: list[Link], at: int, shell: Shell, *, is_last: bool) -> Iterator[Catch]:
        """`chain` is joined by `&&`, `||` and `|`."""
        before, after = chain[:at], [link.then for link in chain[at:]]
        if _program(chain[at]) != "exec":
            yield from shell.traps.values()
        if any(link.then == "||" for link in before):
            yield Catch("it runs only if the command before `||` fails", False)
        elif not is_last and (
            guards := {_program(it) for it in before if it.then == "&&"} - {"cd", *_NEVER_FAIL}
        ):
            yield Catch("it runs only if the command before `&&` succeeds", not guards.isdisjoint(_TESTS))
        if _program(chain[at]) == "!":
            yield Catch("`!` inverts its status", False)
        if after[-1] == "&":
            yield Catch("it runs in the background", self.is_careless)
        elif after[0] == "|" and not shell.pipefail:
            yield Catch("a pipe hides its status, in a shell without pipefail", self.is_careless)
        elif "||" in after[:-1]:
            yield from self._rescue(chain[at + after.index("||") + 1], is_heeded=is_last or shell.errexit)
        elif not is_last and _program(chain[at]) != "exec":
            if not shell.errexit:
                yield Catch("the script goes on after it fails, without `set -e`", self.is_careless)
            elif "&&" in after:
                yield Catch(
                    "`set -e` ignores a failure before `&&`, and the script goes on", self.is_careless
                )

    def _rescue(self, fallback: Link, *, is_heeded: bool) -> Iterator[Catch]:
        last = fallback.command
        is_subshell = isinstance(last, Compound) and last.opener == "("
        if isinstance(last, Compound) and last.opener in ("(", "{") and last.body:
            last = last.body[-1].command
        words = " ".join(last.words) if isinstance(last, Simple) else "…"
        if fallback.then in ("|", "||"):
            words += " …"
        if re.fullmatch(r"exit( [1-9]\d?| \$\?)?", words) and (is_heeded or not is_subshell):
            return
        if words != "false" or not is_heeded:
            is_harmless = _program(fallback) in _NEVER_FAIL and fallback.then == ";"
            yield Catch(
                f"`|| {words[:30]}` hides its status", words == "exit 0" or (is_harmless and self.is_careless)
            )


def _program(link: Link) -> str:
    return link.command.words[0] if isinstance(link.command, Simple) and link.command.words else ""
