"""Small, deliberate faults in one named part of a source file."""

from typing import NamedTuple

from gates.evidence.syntax import Language


class Mutant(NamedTuple):
    line: int
    column: int
    before: str
    after: str
    # Survives line shifts, and is unique within the subject.
    key: str
    # The whole mutated file.
    text: str


class UnknownSubjectError(Exception):
    def __init__(self, name: str, known: list[str]) -> None:
        super().__init__(f"nothing is named `{name}`")
        self.known = known


def mutants(text: str, language: Language, name: str) -> list[Mutant]:
    """`text` is from `decode`. Raises UnknownSubjectError or UnparsedError."""
    raise NotImplementedError
