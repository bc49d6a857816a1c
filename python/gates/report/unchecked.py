"""The words for the keys of `unchecked`, which are part of the JSON report."""

from collections.abc import Mapping

from gates.wording import count

# For each: what is counted, and what is the matter with it. A key that is not here is printed as it is.
_REASONS = {
    "ambiguous-list": ("list", "that could be a copy of several registries"),
    "broken-entry": ("pin", "whose test or code was not found"),
    "computed": ("test", "with a computed name"),
    "computed-registry": ("computed enum or table", ""),
    "deleted-registry": ("deleted enum or table", "with no test"),
    "doctest-not-runnable": ("doctest", "marked not to run"),
    "feature-not-built": ("feature", "that failed to build"),
    "findings-not-tied-to-a-function": ("finding", "whose function is not known"),
    "loose-ratchet": ("ratchet test", "whose registry was not found"),
    "may-work-on-github": ("finding", "about Markdown that may work on GitHub"),
    "may-work-on-the-site": ("link", "to a page or anchor that your site generator may make"),
    "no-listing": ("JUnit runner", "whose tests cannot be listed"),
    "no-neighbour": ("edit", "with no other test to compare with"),
    "no-step": ("test file", "in a language that no step tests"),
    "not-built": ("build", "that failed"),
    "not-collected": ("test file", "that pytest cannot list here"),
    "not-compiled": ("test", "not compiled here"),
    "not-followed": ("step", "that CI may or may not run"),
    "not-listed": ("test file", "that no runner or report mentions"),
    "not-markdown": ("file", "not in Markdown"),
    "not-read-back": ("setting", "not read back from GitHub"),
    "not-replayed": ("edit", "not tried without --replay"),
    "not-tied-to-commit": ("report", "that may be of another commit"),
    "other-workspace": ("package or test", "in a Cargo workspace that no run tests"),
    "outside-check": ("required check", "of an outside app"),
    "own-harness": ("Cargo target", "with a test harness of its own"),
    "pages-built-by-sphinx": ("page", "whose links only Sphinx can check"),
    "prose-refutation": ("edit", "described only in words"),
    "required-check-not-followed": ("required check", "whose result gates cannot work out"),
    "same-name": ("test", "with the same name as another"),
    "shallow-history": ("history", "that this shallow clone lacks"),
    "skipped-dependency": ("package", "that the scanner left out"),
    "statement-not-scanned": ("statement", "about a project that was not scanned"),
    "step-left-out": ("test step", "left out of this run"),
    "symlink": ("symlink", "to no tracked file"),
    "syntax-error": ("file", "with a syntax error"),
    "too-deep": ("file", "nested too deeply to parse"),
    "too-large": ("file", "too large to read"),
    "unchanged": ("pin", "unchanged since --since"),
    "undecided": ("rule", "that may or may not be enforced"),
    "unknown-bypass": ("protection rule", "whose exceptions could not be read"),
    "unknown-command": ("command", "that may or may not be a check"),
    "unparsed-before": ("file", "that did not parse before the change"),
    "unparsed-registry": ("changed enum or table", "in a file that does not parse"),
    "unreadable": ("file", "that could not be read"),
    "unreadable-protection": ("protection rule", "that could not be read"),
    "unresolved-call": ("call", "that may or may not start a process"),
    "untracked-file": ("test file", "that git does not track"),
}


def in_words(unchecked: Mapping[str, int]) -> str:
    return ", ".join(_one(reason, number) for reason, number in unchecked.items())


def _one(reason: str, number: int) -> str:
    if reason not in _REASONS:
        return f"{number:,} {reason}"
    noun, matter = _REASONS[reason]
    counted = count(number, noun, " or ".join(f"{each}s" for each in noun.split(" or ")))
    return " ".join(filter(None, [counted, matter, f"({reason})"]))
