"""`gates pins --accept`: lists a pin, brings the list in step with the tags, or allows a mutant."""

import re
from collections.abc import Sequence

from gates.checks.gate import Scope
from gates.checks.pins import allowances, anchors
from gates.checks.pins.allowances import Allowance
from gates.checks.pins.census import Census, Pin, survey
from gates.checks.pins.sources import NoSubjectError, is_tagged
from gates.errors import GatesError
from gates.workspace import Workspace, store
from gates.workspace.pin_list import Entry, Named

_USAGE = "--accept takes FILE:LINE, the negative control, and then the subjects as PATH::NAME"


def add(workspace: Workspace, control: str, typed_subjects: Sequence[str]) -> list[str]:
    """Lists the test around a line. One that is listed keeps its subjects, unless others are given."""
    repo = workspace.repo
    if not (found := re.fullmatch(r"([^`\n\r]+):([0-9]{1,9})", control)):
        raise GatesError(f"{_USAGE}, or a mutant's id with --reason; `{control}` is neither")
    path, line = repo.relative_or_rooted(found[1]), int(found[2])
    with store.locked(repo.state):
        census, _ = survey(workspace, Scope())
        test, digest = _control(census, path, line)
        subjects = tuple(dict.fromkeys(_subject(workspace, census, it) for it in typed_subjects))
        subjects = subjects or next((it.subjects for it in census.entries if it.test == test), ())
        if not subjects:
            raise GatesError(f"`{test.name}` needs a subject; add the code that it pins, as PATH::NAME")
        entry = Entry(test, subjects, (path, line), digest)
        written = anchors.save(workspace, [*(it for it in census.entries if it.test != test), entry], [entry])
    return [f"{test} pins {', '.join(map(str, subjects))}", *written]


def sync(workspace: Workspace) -> list[str]:
    """Follows what has provably moved, and drops what is gone."""
    with store.locked(workspace.repo.state):
        census, _ = survey(workspace, Scope())
        successors = {pin.entry: _successor(pin, census) for pin in census.pins}
        changes = {old: new for old, new in successors.items() if new != old}
        said = [_change(old, new) for old, new in changes.items()]
        if changes:
            kept = {it.test: it for it in successors.values() if it}
            said += anchors.save(workspace, list(kept.values()), list(filter(None, changes.values())))
        idle, allowed = census.idle_allowances(), set()
        for old, new in successors.items():
            own = (it for it in census.allowances_of(old.test) if it not in idle)
            allowed |= {it._replace(pin=new.test) for it in own} if new else set()
        if allowed != set(census.allowances):
            workspace.repo.write(allowances.PATH, allowances.render(allowed))
            said.append(
                f"kept {len(allowed)} of {len(census.allowances)} allowances; commit {allowances.PATH}"
            )
    return said or ["nothing to follow or drop"]


def allow(workspace: Workspace, ids: Sequence[str], reason: str) -> list[str]:
    if not reason.strip():
        raise GatesError("the reason is empty; say why no test can tell the mutant from the original")
    with store.locked(workspace.repo.state):
        census, _ = survey(workspace, Scope())
        known = {it.id: it for pin in census.pins for it in pin.all_challenges()}
        if unknown := [it for it in ids if it not in known]:
            raise GatesError(
                f"no mutant has the id `{unknown[0]}`; `gates pins --prove` prints each survivor's"
            )
        chosen = [known[it] for it in dict.fromkeys(ids)]
        replaced = {old for it in chosen for old in census.allowing(it)}
        added = [Allowance(it.pin, it.subject.name, it.mutant.key, it.change, reason) for it in chosen]
        kept = [it for it in census.allowances if it not in replaced]
        workspace.repo.write(allowances.PATH, allowances.render([*kept, *added]))
    return [*(f"{it.pin} may pass with {it.change}" for it in added), f"commit {allowances.PATH}"]


def _control(census: Census, path: str, line: int) -> tuple[Named, str]:
    sources = census.sources
    if path not in sources.paths:
        raise GatesError(f"{path} is no tracked Python, Rust or Go file; check the path, or `git add` it")
    test = next((it for it in sources.file(path).tests if it.span.line <= line <= it.span.end_line), None)
    _refuse_unparsed(census, path)
    if not test:
        raise GatesError(f"{path}:{line} is in no test; give the line of the pin's negative control")
    if not is_tagged(test):
        raise GatesError(
            f"{path}:{test.span.line}: `{test.name}` has no tag; put a comment `gates: pin` above it"
        )
    if line not in test.code_lines:
        raise GatesError(
            f"{path}:{line} holds no code of the test's body; give the line of the assertion that is its control"
        )
    return Named(path, test.name), sources.controls(path, test)[line]


def _subject(workspace: Workspace, census: Census, typed: str) -> Named:
    if not (named := Named.parse(typed)):
        raise GatesError(f"{_USAGE}; `{typed}` is no subject")
    subject = Named(workspace.repo.relative_or_rooted(named.path), named.name)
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
