"""`--apply`: carries out a list of decisions, as `--review` would. Either all are carried out, or none."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

from gates._core import Citation, Place
from gates.api import GatesError
from gates.checks.cite import details
from gates.checks.cite.edits import Edits
from gates.checks.cite.inspection import inspect
from gates.checks.cite.options import Cite
from gates.checks.cite.places import fault_of_place, is_as_written
from gates.wording import count
from gates.workspace import store
from gates.workspace.citations import Survey, records
from gates.workspace.repo import Repo

_ACTIONS = ("renumber", "accept", "skip")
_EXAMPLE = (
    '[{"citation_id": "…", "action": "renumber", "to": {"path": "src/app.py", "start": 12, "end": 14}}]'
)
_ASK_AGAIN = "run `gates cite --format json` again, and use the new `citation_id`"
MAX_FAULTS_SHOWN = 10


class Decision(NamedTuple):
    # Its position in the list, from 1.
    number: int
    citation_id: str
    action: str
    to: Place | None
    # What its author saw at the first line of `to`.
    first_line: str | None = None

    @property
    def page(self) -> str:
        return os.fsdecode(unquote_to_bytes(self.citation_id.rpartition("#")[0]))


def apply(context: Cite) -> list[str]:
    file = context.options.apply
    assert file
    name, repo = "stdin" if str(file) == "-" else str(file), context.repo
    if str(file) == "-" and sys.stdin is None:
        raise GatesError("stdin is closed; give the file with the decisions")
    try:
        decisions = _parse(name, sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes())
    except OSError as error:
        raise GatesError(f"cannot read {name}: {error.strerror}; give the file with the decisions") from None
    survey = inspect(context, ()).survey
    pages = {it.page for it in decisions}
    known = _by_id(survey, [it for it in survey.citations if it.lines and it.path in pages])
    faults: dict[int, str] = {}
    orders: dict[Citation, tuple[Decision, Place]] = {}
    accepted: dict[Citation, Decision] = {}
    for decision in decisions:
        if fault := _staleness(decision, known) or _fault_of_destination(repo, survey, decision, known):
            faults[decision.number] = fault
            continue
        for citation in known[decision.citation_id]:
            if decision.to and not is_as_written(citation, decision.to):
                orders[citation] = decision, decision.to
            elif decision.action != "skip":
                accepted[citation] = decision
    edits = Edits(survey)
    edits.rewrite(
        [(it, None if to == it.now and not it.reason else to) for it, (_, to) in orders.items()], repo
    )
    for citation in edits.accept(list(accepted), repo):
        faults[accepted[citation].number] = (
            f"`{citation.label}` points at lines that do not exist, so it cannot be accepted"
        )
    repaired = edits.repaired
    for citation, (decision, _) in orders.items():
        if citation.index not in repaired:
            why = edits.refusals.get(
                citation.path, "the new place cannot be written in this form of citation; edit it by hand"
            )
            faults[decision.number] = (
                f"`{citation.label}` at {citation.path}:{citation.line} cannot be renumbered: {why}"
            )
    if faults:
        raise _refusal(name, faults)
    edits.apply(context.workspace, is_all_or_none=True)
    skipped = sum(decision.action == "skip" for decision in decisions)
    tally = f"{len(orders):,} renumbered, {len(accepted):,} accepted, {skipped:,} skipped"
    return [f"{tally}; commit {records.PATH}" if accepted else tally]


def _parse(name: str, data: bytes) -> list[Decision]:
    try:
        listed = json.loads(store.decode(data, name))
    except (ValueError, RecursionError) as error:
        raise GatesError(f"{name} is not JSON: {error}; write a list such as {_EXAMPLE}") from None
    if not isinstance(listed, list):
        raise GatesError(f"{name} holds no list of decisions; write one such as {_EXAMPLE}")
    decisions: dict[str, Decision] = {}
    for number, entry in enumerate(listed, 1):
        try:
            decision = _decision(number, entry)
        except ValueError as error:
            raise GatesError(f"{name}: decision {number} {error}; nothing was written") from None
        first = decisions.setdefault(decision.citation_id, decision)
        if (first.action, first.to) != (decision.action, decision.to):
            raise GatesError(
                f"{name}: decisions {first.number} and {number} are about one citation, and disagree; keep one of them"
            )
    return list(decisions.values())


def _decision(number: int, entry: Any) -> Decision:
    """Raises ValueError with the rest of a sentence that says what is wrong. Other fields are left to the script."""
    citation_id = entry.get("citation_id") if isinstance(entry, dict) else None
    if not (isinstance(citation_id, str) and details.CITATION_ID.fullmatch(citation_id)):
        raise ValueError("needs the `citation_id` of a finding, as `gates cite --format json` gives it")
    if (action := entry.get("action")) not in _ACTIONS:
        raise ValueError('needs an `action`: "renumber", "accept" or "skip"')
    to = entry.get("to")
    if action != "renumber":
        if to is not None:
            raise ValueError('has a `to`, which goes only with "renumber"')
        return Decision(number, citation_id, action, None)
    path, start, end = (to.get(key) if isinstance(to, dict) else None for key in ("path", "start", "end"))
    if not (
        isinstance(path, str)
        and type(start) is int
        and type(end) is int
        and 0 < start <= end < records.MAX_NUMBER
    ):
        raise ValueError("needs a `to` with a `path`, and with `start` and `end` as line numbers from 1")
    if not isinstance(first_line := to.get("first_line"), str | None):
        raise ValueError("needs text as the `first_line` of its `to`")
    return Decision(number, citation_id, action, Place(path, start, end), first_line)


def _by_id(survey: Survey, citations: Sequence[Citation]) -> dict[str, list[Citation]]:
    """A sentence that a merge has doubled has one id for both copies."""
    known = defaultdict(list)
    for citation, fields in zip(citations, details.of_each_citation(survey, citations), strict=True):
        known[fields["citation_id"]].append(citation)
    return dict(known)


def _staleness(decision: Decision, known: Mapping[str, Sequence[Citation]]) -> str | None:
    if decision.citation_id in known:
        return None
    own, page = decision.citation_id.rpartition("-")[0], decision.page
    for citation_id, (citation, *_) in known.items():
        if citation_id.startswith(own):
            return f"the code that `{citation.label}` at {page}:{citation.line} cites has changed since the report; {_ASK_AGAIN}"
    return f"its citation in {page}, or the sentence around that, has changed or is gone; {_ASK_AGAIN}"


def _fault_of_destination(
    repo: Repo, survey: Survey, decision: Decision, known: Mapping[str, Sequence[Citation]]
) -> str | None:
    if not (to := decision.to):
        return None
    if fault := fault_of_place(repo, survey, to):
        return fault
    if decision.first_line is not None:
        source = repo.ask(lambda engine: engine.source(to.path))
        is_there = source and (source.line(to.start) or "").split() == decision.first_line.split()
        return (
            None
            if is_there
            else f"{to.path}:{to.start} does not have that `first_line`; read that file again"
        )
    # The id shows a change of these files only.
    citation = known[decision.citation_id][0]
    if to.path in (citation.home, *(place.path for place in details.candidates(citation))):
        return None
    return f"the finding does not name {to.path}, so add the text of line {to.start} to `to`, as `first_line`"


def _refusal(name: str, faults: Mapping[int, str]) -> GatesError:
    """`faults` are by the number of their decision."""
    listed = sorted(faults.items())
    shown = [f"Decision {number}: {fault}." for number, fault in listed[:MAX_FAULTS_SHOWN]]
    opening = f"{name}: nothing was written, since {count(len(listed), 'decision')} cannot be carried out."
    more = (
        [f"{len(listed) - MAX_FAULTS_SHOWN:,} more are not shown."] if len(listed) > MAX_FAULTS_SHOWN else []
    )
    return GatesError(" ".join([opening, *shown, *more]))
