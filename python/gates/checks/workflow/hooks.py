"""Which hooks of pre-commit or prek a command runs."""

import re
from collections.abc import Collection
from itertools import pairwise, takewhile

from gates.checks.workflow.trail import Call

CHECK = "pre-commit run"
CONFIGS = (".pre-commit-config.yaml", "prek.toml")
_TAKE_A_VALUE = re.compile(r"--(hook-stage|stage|color|config|from-ref|to-ref|skip|directory)|-[csod]")
_ID = re.compile(r"""(?m)^[^#\n]*?\bid *[:=] *["']?([\w.-]+)|[,{] *id *[:=] *["']?([\w.-]+)""")


def ids_in(config: str) -> set[str]:
    return {first or later for first, later in _ID.findall(config)}


def run_by(call: Call, configured: Collection[str]) -> set[str]:
    """Those that it names, or else all that are `configured`, less those that it skips."""
    words = list(takewhile(lambda word: word != "--files", call.words[call.words.index("run") :]))
    named = {
        word
        for before, word in pairwise(words)
        if re.fullmatch(r"\w[\w.-]*", word) and not _TAKE_A_VALUE.fullmatch(before)
    }
    skipped = {word for before, word in pairwise(words) if before == "--skip"}
    return (named or set(configured)) - skipped.union(call.skipped_hooks)
