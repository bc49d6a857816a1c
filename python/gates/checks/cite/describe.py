"""Puts the verdict on one citation into words."""

import shlex
import time
from collections.abc import Callable

from gates._core import Citation, Commit
from gates.checks.cite import rules
from gates.checks.cite.places import is_as_written, line_words, lines_of, spelled, writable_guess
from gates.outcome import Finding, Identity, Rule, Severity
from gates.wording import as_argument, clipped, count, nearest, some, spell

MAX_QUOTED = 80
FIX = "run `gates cite --fix`"
UNSAFE_FIX = "`gates cite --fix --unsafe-fixes`"
IF_STILL_TRUE = "if the sentence is true of that, run"
_HELD_BACK = {
    "approximate": "its numbers are approximate, so they are never rewritten; update them by hand",
    "name-disagrees": "`{name}` is not at the new place, so nothing is rewritten; correct the name and the numbers",
    "shared-path": "it needs a new path, but other line numbers here share the old one; give it a path of its own",
    "unwritable-path": "the new path cannot be written without quoting; update it by hand, in backticks",
    "unmerged-file": "resolve the merge conflict in this file, then run `gates cite --fix`",
    "generated": "this file is generated, so correct what it is generated from, and generate it again",
    "left-its-own-file": "that code has gone to another file; write the path of that file",
    "unstaged-target": "its numbers fit your unstaged edit of {home}; stage that file too",
}
# Why it is unclear which text the numbers were meant for.
_DOUBTS: dict[str | None, str] = {
    "stale-repair": "its numbers seem to be for another version of that file, which happens after a rebase or a merge conflict",
    "amended": "amending its commit moved the cited text, but did not change these numbers",
}


# The year 2242. A commit can carry any number as its date.
_LATEST = 2**33


def short(commit: Commit) -> str:
    return name[:8] if (name := commit.id) else "uncommitted changes"


def as_cause(commit: Commit) -> str:
    return f"commit {short(commit)}" if commit.id else short(commit)


def dated(commit: Commit) -> str:
    date = time.strftime("%Y-%m-%d", time.gmtime(min(max(commit.time, 0), _LATEST)))
    return f"{short(commit)} ({date})" if commit.id else short(commit)


def finding(citation: Citation, rule: Rule, message: str, remedy: str, *, fixable: bool = False) -> Finding:
    path, line, column, end_line, end_column, subject, origin = citation.for_a_finding
    span, identity = (line, column, end_line, end_column), Identity(rule.family or rule.id, path, subject)
    return Finding(
        rule.id, rule.severity, path, *span, message, remedy, fixable, identity, 0, origin, citation
    )


def culprit(citation: Citation) -> Commit | None:
    """The commit since which a citation has been wrong."""
    return citation.born if citation.status in ("invalid", "misnamed") else citation.broken_by


def _blamed(citation: Citation, message: str) -> str:
    commit = citation.broken_by
    return f"{message}; broken by {as_cause(commit)}" if commit else message


def _when_written(citation: Citation) -> str:
    verb = "renumbered" if citation.was_renumbered else "written"
    return f"when it was {verb}" + (f" in {as_cause(citation.born)}" if citation.born else "")


def _with_guess(citation: Citation, advice: str) -> str:
    """Puts the guess, if there is one, before some advice. One that a command can apply takes its place."""
    if not (guess := citation.guess):
        return advice
    still, place = "still " if is_as_written(citation, guess.place) else "", spelled(guess.place)
    if not guess.is_confident:
        return f"it may {still}be at {place} (a guess of low confidence); {advice}"
    if obstacle := citation.guess_obstacle:
        return f"it is probably {still}at {place} (a guess of high confidence); {_HELD_BACK[obstacle]}"
    command = accept_command(citation) if still else UNSAFE_FIX
    return f"it is probably {still}at {place}; {IF_STILL_TRUE} {command}"


def accept_command(citation: Citation) -> str:
    return f"`gates cite --accept {shlex.quote(f'{citation.path}:{citation.line}:{citation.column}')}`"


def _or_accept(citation: Citation, advice: str) -> str:
    return f"{advice}, or run {accept_command(citation)} if it is right as it stands"


def _drifted(citation: Citation, rule: Rule, message: str, remedy: str) -> Finding:
    if reason := citation.reason:
        remedy = _HELD_BACK[reason].format(name=citation.detail, home=citation.home)
    return finding(citation, rule, _blamed(citation, message), remedy, fixable=not reason)


def _moved(citation: Citation) -> Finding:
    now, lines = citation.now, citation.lines
    assert now
    if lines is None:
        where = f"to {now.path}"
    elif citation.changes_path and (now.path != citation.target or now.start == lines[0]):
        where = f"to {spelled(now)}"
    else:
        shift = now.start - lines[0]
        where = f"{count(abs(shift), 'line')} {'down' if shift > 0 else 'up'}, to {line_words(now.start, now.end)}"
    rule = rules.NO_SUCH_NAME if lines is None and citation.left_its_file else rules.MOVED
    return _drifted(citation, rule, f"`{citation.label}` has moved {where}", FIX)


def _resized(citation: Citation) -> Finding:
    now, lines = citation.now, citation.lines
    assert now
    assert lines
    growth = (now.end - now.start) - (lines[1] - lines[0])
    where = spelled(now) if citation.changes_path else line_words(now.start, now.end)
    message = f"`{citation.label}` has {'grown' if growth > 0 else 'shrunk'} by {count(abs(growth), 'line')}, and is now at {where}"
    return _drifted(
        citation,
        rules.RESIZED,
        message,
        "if the new range still fits the sentence, run `gates cite --fix --resized`",
    )


def _fate(citation: Citation) -> str:
    guess, lines = citation.guess, citation.lines
    if citation.was_deleted:
        return "partly deleted" if guess and lines and lines[0] != lines[1] else "deleted"
    if guess and lines and (guess.place.path, guess.place.start) == (citation.target, lines[0]):
        return "edited in place" if guess.is_confident else "rewritten in place"
    return "edited and moved" if guess and guess.is_confident else "rewritten or deleted"


def _changed(citation: Citation) -> Finding:
    lost = f" (`{clipped(citation.detail, MAX_QUOTED)}`)" if citation.detail else ""
    if citation.reason == "file-deleted":
        message = f"`{citation.label}` pointed into a file that is gone{lost}"
        remedy = "correct the sentence; if the code is in a new file, `git add` that"
    else:
        message = f"`{citation.label}` pointed at text that was {_fate(citation)}{lost}"
        remedy = _with_guess(citation, _or_accept(citation, "correct the citation"))
    return finding(citation, rules.CHANGED, _blamed(citation, message), remedy)


def in_untracked_file(found: Finding, path: str) -> Finding:
    command = f"git add {as_argument(path)}"
    found.help = f"that text is in {path}, which git does not track; if it moved there, run `{command}` and check again"
    return found


def in_generated_file(found: Finding) -> Finding:
    """Nothing that is done to this file would last, so it does not fail the run."""
    found.severity, found.fixable, found.help = Severity.WARNING, False, _HELD_BACK["generated"]
    return found


def as_stale_include(found: Finding) -> Finding:
    found.rule, found.severity = rules.STALE_INCLUDE.id, rules.STALE_INCLUDE.severity
    return found


def _ambiguous(citation: Citation) -> Finding:
    if doubt := _DOUBTS.get(citation.reason):
        message = f"`{citation.label}` may be stale: {doubt}"
        remedy = _with_guess(citation, _or_accept(citation, "correct the citation"))
        return finding(citation, rules.AMBIGUOUS, message, remedy)
    places = [
        line_words(*lines_of(place)) if place.path == citation.target else spelled(place)
        for place in citation.hints
    ]
    fit = (
        f"several places fit: {some(places, 8)}"
        if len(places) > 1
        else f"gates cannot prove that it moved to {places[0]}"
    )
    message = f"the text that `{citation.label}` pointed at is no longer there, and {fit}"
    return finding(
        citation,
        rules.AMBIGUOUS,
        _blamed(citation, message),
        _with_guess(citation, "correct the numbers by hand, or choose with `gates cite --review`"),
    )


def _invalid(citation: Citation) -> Finding:
    hints, remedy, when = (
        citation.hints,
        _with_guess(citation, "correct the numbers"),
        _when_written(citation),
    )
    origin = f"; written in {as_cause(citation.born)}" if citation.born else ""
    match citation.reason:
        case "backwards":
            fault = f"is a range that ends before it starts{origin}"
        case "line-zero":
            fault = f"cites line 0, and lines count from 1{origin}"
        case "past-the-end":
            length = count(citation.length_at_birth() or 0, "line")
            fault = f"was past the end of {citation.target} {when} (the file had {length})"
            remedy = _with_guess(citation, _or_accept(citation, "correct the citation"))
        case "near-name":
            fault, remedy = f"names no file{origin}", _with_guess(citation, f"did you mean {hints[0].path}?")
        case _:
            fault = f"named a file that was not there {when}"
            remedy = (
                _with_guess(citation, f"that file is now {hints[0].path}; check the numbers too")
                if hints
                else 'correct the path, or write the commit that it is about after it, as in "at abc1234"'
            )
    return finding(citation, rules.INVALID, f"`{citation.label}` {fault}", remedy)


def _misnamed(citation: Citation) -> Finding:
    text, when = clipped(citation.detail or "", MAX_QUOTED), _when_written(citation)
    place = spelled(citation.hints[0]) if citation.hints else None
    match citation.lead:
        case "words":
            fault = f"pointed at lines that had nothing to do with its sentence {when}"
            advice = (
                f"the sentence's words {text} {f'are at {place}' if place else 'were elsewhere in that file'}"
            )
        case "quotation":
            fault = f"did not point at the quoted `{text}` {when}"
            advice = f"the quotation is at {place}" if place else "the quotation was elsewhere in that file"
        case _:
            fault = f"did not point at `{text}` {when}"
            advice = (
                f"`{text}` is defined at {place}" if place else f"`{text}` was defined elsewhere in that file"
            )
    has_drifted = citation.reason is not None
    message = f"`{citation.label}` {fault}{', and the cited text has moved or changed since' if has_drifted else ''}"
    remedy = _with_guess(citation, _or_accept(citation, f"{advice}; correct the citation"))
    found = finding(citation, rules.MISNAMED, message, remedy)
    if has_drifted or (citation.lead == "signature" and not citation.is_in_archive):
        found.severity = Severity.ERROR
    return found


def _no_such_name(citation: Citation) -> Finding:
    symbol, guess = citation.symbol or "", citation.guess
    if citation.reason:
        message = f"`{citation.label}` names a file that is not there"
        remedy = f"did you mean {citation.hints[0].path}?" if citation.hints else "correct the path"
    else:
        known, parts = citation.names_today(), symbol.replace("::", ".").split(".")
        missing = next((part for part in parts if part not in known), None)
        near = missing and nearest(missing, known, cutoff=70)
        fault = f"has no `{missing}`" if missing else f"does not define `{symbol}`"
        message = f"`{citation.label}`: {citation.home or citation.target} {fault}"
        remedy = f"did you mean `{near}`?" if near else "correct the name"
    if guess:
        new = f"`{guess.place.path}::{citation.detail}`"
        remedy = f"it may be {new} now (a guess of {'high' if guess.is_confident else 'low'} confidence); correct it by hand"
        if writable_guess(citation):
            remedy = f"it is probably {new} now; {IF_STILL_TRUE} {UNSAFE_FIX}"
    return finding(citation, rules.NO_SUCH_NAME, _blamed(citation, message), remedy)


BY_STATUS: dict[str, Callable[[Citation], Finding]] = {
    "moved": _moved,
    "resized": _resized,
    "changed": _changed,
    "ambiguous": _ambiguous,
    "invalid": _invalid,
    "misnamed": _misnamed,
    "no-such-name": _no_such_name,
}


def held_back_for_reading(found: Finding) -> Finding:
    """A repair is a new birth, which would clear `cite/edited` unread."""
    if found.fixable:
        found.fixable, found.help = (
            False,
            "lines inside the range were edited too; reread it with `gates cite --review`",
        )
    return found


def edited(citation: Citation) -> Finding:
    message = f"the lines inside `{citation.label}` were edited since it was written"
    remedy = f"if the sentence is still true, run {accept_command(citation)}"
    return finding(citation, rules.EDITED, message, remedy)


def unnamed(citation: Citation) -> Finding:
    place = shlex.quote(spell(citation.home or citation.written, *(citation.lines or (1, 1))))
    message = f"`{citation.label}` does not name what it points at"
    found = finding(
        citation, rules.UNNAMED, message, f"`gates cite --new {place}` prints the citation with a name"
    )
    # A repair changes its numbers and leaves it the same finding.
    found.identity, found.origin = found.identity._replace(subject=citation.written), None
    return found


def without_a_file(citation: Citation) -> Finding:
    message = f"it is not clear which file `{citation.text}` is about"
    found = finding(citation, rules.UNNAMED, message, "write the path, and the name of what it points at")
    found.origin = None
    return found


def unrecorded(citation: Citation) -> Finding:
    return finding(
        citation,
        rules.UNRECORDED,
        f"`{citation.label}` is not recorded in .gates/anchors yet, which `record = true` asks for",
        FIX,
        fixable=True,
    )
