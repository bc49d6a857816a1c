"""The tests, tags, controls and mutants of source files. Each file is parsed at most once for each."""

import re
from collections.abc import Callable
from hashlib import sha256

from gates.evidence.mutation.mutants import Mutant, UnknownSubjectError, mutants
from gates.evidence.syntax import Language, UnparsedError, decode, language_of, tests
from gates.evidence.syntax.source import unreadable
from gates.evidence.syntax.tests import TestFile, TestFunction
from gates.wording import did_you_mean, some
from gates.workspace.pin_list import Named

TAG = re.compile(r"gates: *pin(?![\w-])")
_MARK = re.compile(r"\bmark\.pin\b")
_MAY_HOLD_A_TAG = re.compile(r"gates: *pin|\.pin\b")


class NoSubjectError(Exception):
    """Its message says why, and ends in a remedy."""


def is_source(path: str) -> bool:
    return language_of(path) in tests.LANGUAGES


def is_tagged(test: TestFunction) -> bool:
    return any(test.marked(TAG)) or any(_MARK.search(it.code) for it in test.marks)


class Sources:
    def __init__(self, paths: frozenset[str], read: Callable[[str], bytes | None]) -> None:
        self.paths, self._read = frozenset(filter(is_source, paths)), read
        self.unparsed: dict[str, UnparsedError] = {}
        self._texts: dict[str, str] = {}
        self._files: dict[str, TestFile] = {}
        self._mutants: dict[Named, list[Mutant]] = {}

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self._decoded(path)
        return self._texts[path]

    def may_hold_a_tag(self, path: str) -> bool:
        return bool(_MAY_HOLD_A_TAG.search(self._decoded(path)))

    def file(self, path: str) -> TestFile:
        """Empty for a file that is not there, or that this adds to `unparsed`."""
        if path not in self._files:
            self._files[path] = TestFile([], [])
            if path in self.paths:
                try:
                    self._files[path] = tests.find(self.text(path), _language(path))
                except UnparsedError as error:
                    self.unparsed[path] = error.with_traceback(None)
        return self._files[path]

    def controls(self, path: str, test: TestFunction) -> dict[int, str]:
        """A hash for each line that could be the control. Equal lines are told apart by place and number."""
        lines = self.text(path).split("\n")
        twins: dict[str, list[int]] = {}
        for number in sorted(test.code_lines):
            twins.setdefault("".join(lines[number - 1].split()), []).append(number)
        return {
            number: "h" + sha256(f"{place}/{len(numbers)} {text}".encode()).hexdigest()[:8]
            for text, numbers in twins.items()
            for place, number in enumerate(numbers)
        }

    def mutants(self, subject: Named) -> list[Mutant] | None:
        """None if its file is among the `unparsed`. Raises NoSubjectError."""
        path, name = subject
        if path not in self.paths:
            advice = did_you_mean(path, self.paths) or "check the path, or `git add` it"
            raise NoSubjectError(f"{path} is no tracked Python, Rust or Go file; {advice}")
        if subject not in self._mutants:
            try:
                text = self.text(path)
                if path in self.unparsed:
                    return None
                self._mutants[subject] = mutants(text, _language(path), name)
            except UnparsedError as error:
                self.unparsed[path] = error.with_traceback(None)
                return None
            except UnknownSubjectError as error:
                advice = did_you_mean(name, error.known) or f"it has {some(error.known, 6) or 'no subject'}"
                raise NoSubjectError(f"{path} defines no `{name}`; {advice}") from None
        return self._mutants[subject]

    def _decoded(self, path: str) -> str:
        if (data := self._read(path)) is None:
            self.unparsed[path] = unreadable()
        return decode(data or b"", language_of(path))


def _language(path: str) -> Language:
    language = language_of(path)
    assert language
    return language
