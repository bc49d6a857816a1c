"""Source files as syntax trees: `python.parse` through `ast`, and `tree.parse` through tree-sitter.

Import those two modules where they are used, so that a run pays only for the parsers that it needs.
"""

from gates.evidence.syntax.source import Language, UnparsedError, decode, language_of

__all__ = ["Language", "UnparsedError", "decode", "language_of"]
