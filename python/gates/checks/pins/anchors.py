"""Writes the list so that `gates cite` follows its controls from this moment on.

History cannot date a citation that is not committed yet, nor one whose text is accepted anew under the same
number. So each control that is written gets a record.
"""

from collections.abc import Sequence

from gates.errors import GatesError
from gates.evidence.citations import Selection, records, survey
from gates.evidence.citations.records import Record
from gates.process.git import environment_without_repository, git
from gates.workspace import Workspace, pin_list
from gates.workspace.pin_list import Entry
from gates.workspace.repo import WORKING_TREE


def save(workspace: Workspace, entries: Sequence[Entry], written: Sequence[Entry]) -> list[str]:
    """`written` are those of `entries` whose control is new. Returns what the user is to do."""
    repo = workspace.repo
    before = records.read_committed(repo, WORKING_TREE)
    data = pin_list.render(entries)
    found = survey(workspace, Selection(), message=(pin_list.PATH, data))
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
    untracked = [it for it in (pin_list.PATH, records.PATH) if not files.blob_id(it)]
    place = (f"--git-dir={repo.state.parents[1]}", f"--work-tree={repo.root}")
    arguments = (*place, "add", "--intent-to-add", "--", *untracked)
    if untracked and git(repo.root, *arguments, environment=environment_without_repository()) is None:
        raise GatesError(
            f"{pin_list.PATH} is written, but git would not track it; see whether it is ignored, and `git add` it"
        )
    return [f"commit {pin_list.PATH} and {records.PATH}"]
