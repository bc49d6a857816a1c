"""Puts the rulings on references without line numbers into words."""

from collections.abc import Iterator
from typing import Any

from gates._core import Reference
from gates.checks.cite import rules
from gates.checks.cite.describe import FIX, IF_STILL_TRUE, MAX_QUOTED, UNSAFE_FIX, as_cause
from gates.outcome import Excerpt, Finding, Identity, Rule
from gates.wording import clipped, spell

_HELD_BACK = {
    "shared-path": "its sentence has another name that did not move with it; give each name its own path",
    "linked-heading": "it is in a heading that links lead to; change the heading and those links by hand",
    "link-label": "it is also the label of a link; change it by hand, wherever the page has that label",
    "unwritable-path": "the new path cannot be written in this form of reference; update it by hand",
}
_TARGETS = {"make": "target", "just": "recipe"}


def label(reference: Reference) -> str:
    """How a message names it."""
    if reference.kind == "quote":
        return f"the code quoted from `{reference.written}`"
    if reference.kind == "heading":
        return f"`{reference.written or ''}#{reference.text}`"
    if reference.kind == "name" and reference.written:
        return f"`{reference.text}` in `{reference.written}`"
    return f"`{reference.written or ' '.join(reference.text.split())}`"


def files_of(reference: Reference) -> Iterator[str | None]:
    """The files on which its status depends."""
    yield from (reference.path, reference.target, reference.home, *reference.related)


def is_proved(reference: Reference) -> bool:
    """Whether plain `--fix` mends it."""
    return reference.status == "moved" and reference.can_be_mended


def is_guessed(reference: Reference) -> bool:
    """Whether `--unsafe-fixes` does."""
    return reference.status == "changed" and reference.can_be_mended and reference.is_confident


def place_as_data(reference: Reference, path: str | None) -> dict[str, Any] | None:
    start, end = reference.lines if reference.lines and path == reference.home else (None, None)
    return {"path": path, "start": start, "end": end} if path else None


def guess_as_data(reference: Reference) -> dict[str, Any] | None:
    place = place_as_data(reference, reference.home) if reference.status == "changed" else None
    return place and {**place, "confidence": "high" if reference.is_confident else "low"}


def finding(reference: Reference, rule: Rule, subject: str, message: str, remedy: str) -> Finding:
    identity = Identity(rule.id, reference.path, subject)
    found = Finding(rule.id, rule.severity, reference.path, *reference.span, message, remedy, False, identity)
    found.source = reference
    return found


def broken(reference: Reference) -> Finding:
    assert reference.fault
    # A path that is spelled anew, or a paragraph that is wrapped anew, is the same finding.
    said = "" if reference.fault == "path" else clipped(" ".join(reference.text.split()), MAX_QUOTED)
    is_in_a_file = reference.written or reference.fault == "path"
    subject = "::".join(filter(None, [reference.target if is_in_a_file else "", said]))
    message = f"{_fault(reference)}{_blame(reference)}"
    found = finding(reference, rules.OF_FAULT[reference.fault], subject, message, _remedy(reference))
    found.fixable = is_proved(reference)
    return found


def _fault(reference: Reference) -> str:
    name, home, is_moved = label(reference), reference.home, reference.status == "moved"
    last_path = reference.related[0] if reference.related else reference.target
    file = (
        reference.target if last_path == reference.target else f"{reference.target} (renamed to {last_path})"
    )
    match reference.fault:
        case "path" if home == reference.target:
            return f"`{reference.written}` no longer leads to {home}, because this page has moved"
        case "path" if is_moved:
            return f"`{reference.written}` has moved to {home}"
        case "path":
            is_whole = (reference.written or "").strip("/") == reference.target
            return f"`{reference.written}`{'' if is_whole else f', which meant {reference.target},'} is gone"
        case _ if is_moved:
            return f"{name} has moved to {home}"
        case "name" | "removed-name" if not reference.written:
            return f"{name} is no longer defined (it was in {reference.target})"
        case "name":
            return f"{file} no longer defines `{reference.text}`"
        case "heading":
            return (
                f"{name} links to a heading that {file if reference.written else 'this page'} no longer has"
            )
        case "command" if reference.reason == "file-deleted":
            return f"{name} no longer works: {reference.target} has been moved or deleted"
        case "command":
            runner, target = reference.command or ("", "")
            return f"{name} no longer works: {reference.target} no longer has the {_TARGETS.get(runner, 'script')} `{target}`"
        case _:
            lost = (
                f", which no longer has `{clipped(reference.lost_text, MAX_QUOTED)}`"
                if reference.lost_text
                else ""
            )
            return f"{name} does not match that file{lost}"


def _blame(reference: Reference) -> str:
    if not (culprit := reference.broken_by):
        return ""
    is_removed = reference.home is None and reference.fault != "quotation" and not reference.reason
    return f"; {'removed' if is_removed else 'broken'} by {as_cause(culprit)}"


def _remedy(reference: Reference) -> str:
    home = reference.home
    if reference.fault == "quotation" and reference.status == "changed":
        return (
            f"reread the page, and refresh it with {UNSAFE_FIX}"
            if is_guessed(reference)
            else "update the code block by hand"
        )
    if home is None:
        is_new = reference.broken_by and not reference.broken_by.id
        advice = (
            "correct the command" if reference.fault == "command" else "correct the sentence, or remove it"
        )
        return (
            f"{advice}; if it has moved to a new file, `git add` that"
            if is_new and reference.fault != "command"
            else advice
        )
    if reference.status == "moved":
        return _HELD_BACK[reference.reason] if reference.reason else FIX
    what = (
        f"`{reference.new_name}` in {home}"
        if reference.new_name
        else f"in {home}"
        if reference.fault != "path"
        else home
    )
    if is_guessed(reference):
        return f"it is probably {what} now; {IF_STILL_TRUE} {UNSAFE_FIX}"
    confidence = "high" if reference.is_confident else "low"
    return f"it may be {what} now (a guess of {confidence} confidence); correct it by hand"


def as_mended(reference: Reference, verb: str = "changed") -> str:
    if reference.fault == "quotation" and reference.status == "changed":
        return f"{verb} {label(reference)} to match that file"
    if reference.new_name:
        return f"{verb} {label(reference)} to `{reference.new_name}`"
    # What is written may be a relative link, so this gives where it leads.
    return f"{verb} {label(reference)} to point at {reference.home}"


def excerpts(reference: Reference) -> list[Excerpt]:
    if not (reference.quote and reference.lines and reference.home):
        return []
    caption = f"{spell(reference.home, *reference.lines)} now has"
    return [Excerpt("now", caption, reference.quote, reference.lines)]
