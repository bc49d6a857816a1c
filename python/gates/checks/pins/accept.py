"""`gates pins --accept`: lists a pin, brings the list in step with the tags, or allows a mutant."""

import re
from collections.abc import Sequence
from typing import Any

from gates.api import Context
from gates.checks.pins import allowances
from gates.checks.pins.allowances import Allowance
from gates.checks.pins.census import Census, Pin
from gates.checks.pins.sources import NoSubjectError, is_tagged
from gates.errors import GatesError
from gates.workspace import Workspace, citations, pin_list, store
from gates.workspace.citations import CitingFiles, records
from gates.workspace.citations.records import Record
from gates.workspace.pin_list import Entry, Named
from gates.workspace.repo import WORKING_TREE

_USAGE = (
    "--accept takes the test's negative control as FILE:LINE, and then the code that it tests as PATH::NAME"
)


def accept(context: Context[Any, Any]) -> list[str]:
    words, reason = context.options.paths or (), context.options.reason
    if reason is None:
        return _add(context, words[0], words[1:]) if words else _sync(context)
    if not words or any(":" in it for it in words):
        raise GatesError("--reason allows a mutant; give it with the id that `gates pins --prove` prints")
    return _allow(context, words, reason)


def _add(context: Context[Any, Any], control: str, typed_subjects: Sequence[str]) -> list[str]:
    """Lists the test around a line. One that is listed keeps its subjects, unless others are given."""
    repo = context.repo
    if not (found := re.fullmatch(r"([^`\n\r]+):([0-9]{1,9})", control)):
        raise GatesError(f"`{control}` is not FILE:LINE; {_USAGE}. A mutant's id needs --reason")
    path, line = repo.relative_or_rooted(found[1]), int(found[2])
    with store.locked(repo.state):
        census = Census(context, is_whole=True)
        test, digest = _control(census, path, line)
        subjects = tuple(dict.fromkeys(_subject(context, census, it) for it in typed_subjects))
        subjects = subjects or next((it.subjects for it in census.entries if it.test == test), ())
        if not subjects:
            raise GatesError(f"`{test.name}` needs a subject; add the code that it tests, as PATH::NAME")
        entry = Entry(test, subjects, (path, line), digest)
        written = _save(
            context.workspace, [*(it for it in census.entries if it.test != test), entry], [entry]
        )
    return [f"{test} pins {', '.join(map(str, subjects))}", *written]


def _sync(context: Context[Any, Any]) -> list[str]:
    """Follows what has provably moved, and drops what is gone."""
    with store.locked(context.repo.state):
        census = Census(context, is_whole=True)
        successors = {pin.entry: _successor(pin, census) for pin in census.pins}
        changes = {old: new for old, new in successors.items() if new != old}
        said = [_change(old, new) for old, new in changes.items()]
        if changes:
            kept = {it.test: it for it in successors.values() if it}
            said += _save(context.workspace, list(kept.values()), list(filter(None, changes.values())))
        idle, allowed = census.idle_allowances(), set()
        for old, new in successors.items():
            own = (it for it in census.allowances_of(old.test) if it not in idle)
            allowed |= {it._replace(pin=new.test) for it in own} if new else set()
        if allowed != set(census.allowances):
            context.repo.write(allowances.PATH, allowances.render(allowed))
            said.append(
                f"kept {len(allowed)} of {len(census.allowances)} allowed mutants; commit {allowances.PATH}"
            )
    return said or ["no listed pin has moved or gone, so nothing was changed"]


def _allow(context: Context[Any, Any], ids: Sequence[str], reason: str) -> list[str]:
    with store.locked(context.repo.state):
        census = Census(context, is_whole=True)
        known = {it.id: it for pin in census.pins for it in pin.all_challenges()}
        if unknown := [it for it in ids if it not in known]:
            raise GatesError(
                f"no mutant has the id `{unknown[0]}`; `gates pins --prove` prints the id of each that survives"
            )
        chosen = [known[it] for it in dict.fromkeys(ids)]
        replaced = {old for it in chosen for old in census.allowing(it)}
        added = [Allowance(it.pin, it.subject.name, it.mutant.key, it.change, reason) for it in chosen]
        kept = [it for it in census.allowances if it not in replaced]
        context.repo.write(allowances.PATH, allowances.render([*kept, *added]))
    return [*(f"{it.pin} may pass with {it.change}" for it in added), f"commit {allowances.PATH}"]


def _control(census: Census, path: str, line: int) -> tuple[Named, str]:
    sources = census.sources
    if path not in sources.paths:
        raise GatesError(f"{path} is not a tracked Python, Rust or Go file; check the path, or `git add` it")
    test = next((it for it in sources.file(path).tests if it.span.line <= line <= it.span.end_line), None)
    _refuse_unparsed(census, path)
    if not test:
        raise GatesError(
            f"{path}:{line} is not inside a test; give the line of the assertion that is the pin's negative control"
        )
    if not is_tagged(test):
        raise GatesError(
            f"{path}:{test.span.line}: `{test.name}` has no tag; put a comment `gates: pin` above it"
        )
    if line not in test.code_lines:
        raise GatesError(
            f"{path}:{line} holds no code of the test's body; give the line of the assertion that is its control"
        )
    return Named(path, test.name), sources.controls(path, test)[line]


def _subject(context: Context[Any, Any], census: Census, typed: str) -> Named:
    if not (named := Named.parse(typed)):
        raise GatesError(f"`{typed}` is not PATH::NAME; {_USAGE}")
    subject = Named(context.repo.relative_or_rooted(named.path), named.name)
    try:
        mutants = census.sources.mutants(subject)
    except NoSubjectError as error:
        raise GatesError(str(error)) from None
    _refuse_unparsed(census, subject.path)
    if not mutants:
        raise GatesError(f"nothing in `{subject}` can be mutated; name the code that holds the logic")
    return subject


def _refuse_unparsed(census: Census, path: str) -> None:
    if error := census.sources.unparsed.get(path):
        raise GatesError(f"{path}:{error.line}: {error}; mend it first")


def _successor(pin: Pin, census: Census) -> Entry | None:
    entry = pin.entry
    if entry.test.path in census.sources.unparsed:
        return entry
    if pin.test:
        moved = entry._replace(control=(entry.test.path, pin.control)) if pin.control else entry
        return moved if is_tagged(pin.test) else None
    # A test that changed its name or its file, and is known by the other and by its control.
    heirs = [
        entry._replace(test=name, control=(name.path, line))
        for name, test in census.unlisted
        if (name.path == entry.test.path or name.name == entry.test.name)
        and (line := census.control_in(name.path, test, entry))
    ]
    rivals = [it for it in census.pins if not it.test and it.entry.digest == entry.digest]
    is_one_to_one = len(heirs) == 1 and (len(rivals) == 1 or heirs[0].test.name == entry.test.name)
    return heirs[0] if is_one_to_one else None


def _change(old: Entry, new: Entry | None) -> str:
    if not new:
        return f"{old.test}: dropped"
    return (
        f"{old.test}: now {new.test}"
        if new.test != old.test
        else f"{old.test}: control at line {new.control[1]}"
    )


def _save(workspace: Workspace, entries: Sequence[Entry], written: Sequence[Entry]) -> list[str]:
    """Writes the list, and says what the user is to do. `written` are those of `entries` whose control is new.

    History cannot date a citation that is not committed yet, nor one whose text is accepted anew under the
    same number. So each new control gets a record, by which `gates cite` follows it from this moment on.
    """
    repo = workspace.repo
    before = records.read_committed(repo, WORKING_TREE)
    data = pin_list.render(entries)
    found = citations.survey(workspace, CitingFiles(), message=(pin_list.PATH, data))
    new = {it.control for it in written}
    indices = [it.index for it in found.citations if it.lines and (it.target, it.lines[0]) in new]
    made = [Record.of(it).as_committed() for it in repo.ask(lambda _: found.engine.records(indices)) if it]
    others = {it.control for it in entries if it not in written} - new
    kept = [it for it in before if it.file != pin_list.PATH or (it.target, it.lines[0]) in others]
    # Records go first: one without its entry does no harm.
    records.write_committed(repo, [*kept, *made])
    repo.write(pin_list.PATH, data)
    # Only a tracked file is read for citations. This stages no content.
    files = repo.files(WORKING_TREE)
    if untracked := [it for it in (pin_list.PATH, records.PATH) if not files.blob_id(it)]:
        repo.track(untracked)
    return [f"commit {pin_list.PATH} and {records.PATH}"]
