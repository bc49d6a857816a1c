"""`cite/definition-edited`, and `.gates/definitions`, which records the sentences that were reread after an edit."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gates._core import Citation, Reference
from gates.checks.cite import describe, references, rules
from gates.outcome import Finding
from gates.workspace import merging, store
from gates.workspace.repo import WORKING_TREE, Repo

PATH = store.DEFINITIONS
FORMAT = store.Format(
    "gates-definitions", 1, "restore it from git, or delete it and accept its sentences again"
)


class Reread(NamedTuple):
    """A sentence in `file` was reread when the definition that it cites as `name` had this hash of its code."""

    file: str
    name: str
    code: str
    # Which of the file's sentences with that name it is, from 1.
    occurrence: int


def read(repo: Repo, view: str) -> set[Reread]:
    found = set()
    for number, entry in FORMAT.entries(repo.read(view, PATH), PATH):
        fields = [entry.get(key) for key in Reread._fields]
        if [type(value) for value in fields] != [str, str, str, int]:
            raise FORMAT.damaged(PATH, number)
        found.add(Reread._make(fields))
    return found


def edited(cited: Iterable[Citation | Reference]) -> Iterator[tuple[Citation | Reference, Reread]]:
    """Those whose definition was edited, each with the record that would settle it."""
    seen = Counter[tuple[str, str]]()
    for it in sorted(cited, key=lambda it: (it.path, it.span)):
        name = (
            it.symbol if isinstance(it, Citation) else it.text if it.kind == "name" and it.written else None
        ) or ""
        seen[it.path, name] += 1
        if it.edited_code is not None:
            yield it, Reread(it.path, name, f"{it.edited_code:016x}", seen[it.path, name])


def findings(repo: Repo, view: str, cited: Iterable[Citation | Reference]) -> Iterator[Finding]:
    reread = read(repo, view)
    # The records of a page that is gone follow it to its new name.
    of_lost_pages = {record._replace(file="") for record in reread if not repo.has(record.file)}
    for it, record in edited(cited):
        if record not in reread and record._replace(file="") not in of_lost_pages:
            yield _finding(it, record)


def _finding(cited: Citation | Reference, record: Reread) -> Finding:
    rule, born = rules.DEFINITION_EDITED, cited.born
    message = f"the code of `{record.name}` in {cited.home} has changed since this sentence was written"
    message += f" in {describe.as_cause(born)}" if born else ""
    place = shlex.quote(f"{cited.path}:{cited.span[0]}:{cited.span[1]}")
    remedy = f"reread the sentence, correct it if it needs that, and run `gates cite --accept {place}`"
    # A further edit is a new finding, to the baseline and to `--since`.
    subject = f"{record.name} at {record.code}"
    if isinstance(cited, Reference):
        return references.finding(cited, rule, subject, message, remedy)
    found = describe.finding(cited, rule, message, remedy)
    found.identity, found.origin = found.identity._replace(subject=subject), None
    return found


def accept(repo: Repo, accepted: Sequence[Reread]) -> None:
    """The earlier records of the same sentences go."""
    with store.locked(repo.state):
        replaced = {record._replace(code="") for record in accepted}
        kept = {record for record in read(repo, WORKING_TREE) if record._replace(code="") not in replaced}
        merging.write(repo, PATH, FORMAT.render(record._asdict() for record in {*kept, *accepted}))
