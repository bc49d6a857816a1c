"""The flags of a calling make under which a step's success means nothing."""

import re
from collections.abc import Mapping

# Under these, make runs a `+` or `$(MAKE)` line, and the makes below it succeed without doing anything.
PRETENDS = "nqt"
IGNORES_ERRORS = "i"
_LONG = {"dry-run": "n", "just-print": "n", "recon": "n", "question": "q", "touch": "t", "ignore-errors": "i"}
# Make takes any unambiguous start of a long option; these starts also fit harmless ones.
_AMBIGUOUS = {"", "d", "j", "t", "i"}
_TAKES_ARGUMENT = "CEfIoW"
_MAY_TAKE_ARGUMENT = "jlO"


def pretence(env: Mapping[str, str]) -> str | None:
    """The mode, if any, in which make or just would succeed without running a recipe."""
    if env.get("JUST_DRY_RUN", "false") not in ("false", ""):
        return "JUST_DRY_RUN"
    return next((f"make -{flag}" for flag in unsafe_flags(env) if flag in PRETENDS), None)


def ignorance(env: Mapping[str, str]) -> str | None:
    return "make -i" if IGNORES_ERRORS in unsafe_flags(env) else None


def unsafe_flags(env: Mapping[str, str]) -> str:
    """Those of n, q, t and i that a make started in `env` would heed."""
    letters = "".join(_letters(env.get(name, "")) for name in ("MAKEFLAGS", "GNUMAKEFLAGS"))
    return "".join(flag for flag in PRETENDS + IGNORES_ERRORS if flag in letters)


def _letters(flags: str) -> str:
    words = re.findall(r"(?:\\.|[^\s\\])+", flags)
    if words and not words[0].startswith("-") and "=" not in words[0]:
        words[0] = f"-{words[0]}"
    letters = ""
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            break
        if word.startswith("--"):
            if word[2:] not in _AMBIGUOUS:
                letters += "".join(letter for name, letter in _LONG.items() if name.startswith(word[2:]))
        elif found := re.fullmatch(f"-([^{_TAKES_ARGUMENT}{_MAY_TAKE_ARGUMENT}]*)(.*)", word, re.DOTALL):
            letters += found[1]
            if len(found[2]) == 1 and found[2] in _TAKES_ARGUMENT:
                next(remaining, None)
    return letters
