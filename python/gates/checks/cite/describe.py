"""Puts the verdict on one citation into words."""

import shlex
from collections.abc import Callable

from gates.checks.cite import rules
from gates.evidence.citations import Citation, Place
from gates.outcome import Debt, Finding, Rule, Severity
from gates.wording import count, nearest, some

MAX_QUOTED = 80
FIX = "run `gates cite --fix`"
_HELD_BACK = {
    "approximate": "its numbers are approximate, so they are never rewritten; update them by hand",
    "name-disagrees": "`{name}` is not at the new place, so nothing is rewritten; correct the name and the numbers",
    "shared-path": "it shares its path with a citation that does not go along; give it a path of its own",
    "unwritable-path": "the new path cannot be written without quoting; update it by hand, in backticks",
    "unmerged-file": "resolve the merge conflict in this file, then run `gates cite --fix`",
    "unstaged-target": "its numbers fit your unstaged edit of {home}; stage that file too",
}


def numbers(start: int, end: int) -> str:
    return str(start) if start == end else f"{start}-{end}"


def spell(place: Place) -> str:
    return f"{place[0]}:{numbers(place[1], place[2])}"


def suffix(citation: Citation) -> str:
    lines = citation.lines
    return f":{numbers(*lines)}" if lines else f"::{citation.symbol}"


def label(citation: Citation) -> str:
    """The citation in its plainest spelling, with the path that a list item or a continuation borrows."""
    return citation.written + suffix(citation)


def debt_of(citation: Citation, family: str) -> Debt:
    # By the file that it meant at birth, so that rewriting its path after a rename makes no new debt.
    return Debt(family, citation.path, (citation.target or citation.written) + suffix(citation))


def finding(citation: Citation, rule: Rule, message: str, remedy: str, *, fixable: bool = False) -> Finding:
    debt, identity = debt_of(citation, rule.family or rule.id), citation.identity
    return Finding(
        rule.id,
        rule.severity,
        debt.path,
        *citation.span,
        message,
        remedy,
        fixable,
        debt,
        0,
        identity,
        citation,
    )


def accept_command(citation: Citation) -> str:
    line, column, _, _ = citation.span
    return f"`gates cite --accept {shlex.quote(f'{citation.path}:{line}:{column}')}`"


def _or_accept(citation: Citation, advice: str) -> str:
    return f"{advice}; if it is right as it stands, {accept_command(citation)}"


def _drifted(citation: Citation, rule: Rule, message: str, remedy: str) -> Finding:
    if reason := citation.reason:
        remedy = _HELD_BACK[reason].format(name=citation.detail, home=citation.home)
    return finding(citation, rule, message, remedy, fixable=not reason)


def _moved(citation: Citation) -> Finding:
    now, lines = citation.now, citation.lines
    assert now
    if lines is None:
        where = f"to {now[0]}"
    elif citation.changes_path and (now[0] != citation.target or now[1] == lines[0]):
        where = f"to {spell(now)}"
    else:
        shift = now[1] - lines[0]
        where = f"{count(abs(shift), 'line')} {'down' if shift > 0 else 'up'}, to {numbers(now[1], now[2])}"
    return _drifted(citation, rules.MOVED, f"`{label(citation)}` has moved {where}", FIX)


def _resized(citation: Citation) -> Finding:
    now, lines = citation.now, citation.lines
    assert now
    assert lines
    growth = (now[2] - now[1]) - (lines[1] - lines[0])
    where = spell(now) if citation.changes_path else numbers(now[1], now[2])
    message = f"`{label(citation)}` has {'grown' if growth > 0 else 'shrunk'} by {count(abs(growth), 'line')}, to {where}"
    return _drifted(
        citation, rules.RESIZED, message, "if it still covers what is meant, run `gates cite --fix --resized`"
    )


def _changed(citation: Citation) -> Finding:
    lost = citation.detail or ""
    was = f" (`{lost if len(lost) <= MAX_QUOTED else lost[: MAX_QUOTED - 1] + '…'}`)" if lost else ""
    if citation.reason == "file-deleted":
        message = f"`{label(citation)}` pointed into a file that is gone{was}"
        return finding(
            citation,
            rules.CHANGED,
            message,
            "correct the sentence; if the code is in a new file, `git add` that",
        )
    message = f"`{label(citation)}` pointed at text that was rewritten or deleted{was}"
    hints = citation.hints
    if hints and hints[0][1:] != citation.lines:
        return finding(
            citation, rules.CHANGED, message, _or_accept(citation, f"it may now be {spell(hints[0])}")
        )
    return finding(citation, rules.CHANGED, message, _or_accept(citation, "reread the sentence"))


def _ambiguous(citation: Citation) -> Finding:
    home = citation.home
    places = [numbers(*place[1:]) if place[0] == home else spell(place) for place in citation.hints]
    fit = (
        f"several places fit: {some(places, 8)}"
        if len(places) > 1
        else f"nothing proves that it is now {places[0]}"
    )
    message = f"`{label(citation)}` is not where it was, and {fit}"
    return finding(citation, rules.AMBIGUOUS, message, "choose by hand, or with `gates cite --review`")


def _invalid(citation: Citation) -> Finding:
    hints, remedy = citation.hints, "correct the numbers"
    match citation.reason:
        case "backwards":
            fault = "runs backwards"
        case "line-zero":
            fault = "cites line 0, and lines count from 1"
        case "past-the-end":
            length = count(citation.length_at_birth() or 0, "line")
            fault = f"was past the end of {citation.target} when it was written ({length})"
            remedy = _or_accept(citation, remedy)
        case "near-name":
            fault, remedy = "names no file", f"did you mean {hints[0][0]}?"
        case _:
            fault = "named a file that was not there when it was written"
            remedy = (
                f"that file is now {hints[0][0]}; check the numbers too"
                if hints
                else "correct the path, or pin it to a commit"
            )
    return finding(citation, rules.INVALID, f"`{label(citation)}` {fault}", remedy)


def _misnamed(citation: Citation) -> Finding:
    name, hints, has_drifted = citation.detail, citation.hints, citation.reason is not None
    message = f"`{label(citation)}` was not at `{name}` when it was written{', and has drifted since' * has_drifted}"
    advice = f"`{name}` is defined at {spell(hints[0])}" if hints else f"`{name}` is no longer in that file"
    found = finding(citation, rules.MISNAMED, message, _or_accept(citation, advice))
    if has_drifted:
        found.severity = Severity.ERROR
    else:
        found._identity = found._identity, "warning"  # so that `--since` sees it turn into an error
    return found


def _no_such_name(citation: Citation) -> Finding:
    if citation.reason:
        hints = citation.hints
        remedy = f"did you mean {hints[0][0]}?" if hints else "correct the path"
        return finding(
            citation, rules.NO_SUCH_NAME, f"`{label(citation)}` names a file that is not there", remedy
        )
    known = citation.names_today()
    parts = (citation.symbol or "").replace("::", ".").split(".")
    missing = next((part for part in parts if part not in known), parts[-1])
    near = nearest(missing, known, cutoff=70)
    message = f"`{label(citation)}`: {citation.home or citation.target} has no `{missing}`"
    return finding(
        citation, rules.NO_SUCH_NAME, message, f"did you mean `{near}`?" if near else "correct the name"
    )


BY_STATUS: dict[str, Callable[[Citation], Finding]] = {
    "moved": _moved,
    "resized": _resized,
    "changed": _changed,
    "ambiguous": _ambiguous,
    "invalid": _invalid,
    "misnamed": _misnamed,
    "no-such-name": _no_such_name,
}


def edited(citation: Citation) -> Finding:
    message = f"the lines inside `{label(citation)}` were edited since it was written"
    return finding(citation, rules.EDITED, message, _or_accept(citation, "reread the sentence"))


def unnamed(citation: Citation) -> Finding:
    place = shlex.quote((citation.home or citation.written) + suffix(citation))
    message = f"`{label(citation)}` does not name what it points at"
    return finding(citation, rules.UNNAMED, message, f"`gates cite --new {place}` prints a named one")


def unrecorded(citation: Citation) -> Finding:
    return finding(citation, rules.UNRECORDED, f"`{label(citation)}` has no record yet", FIX, fixable=True)
