"""The modes of `gates cite` that print something other than a report. Each imports what it alone needs."""

import sys
from dataclasses import replace

from gates import report
from gates.checks.cite import listing
from gates.checks.cite.edits import Rewrite
from gates.checks.cite.run import Run
from gates.errors import GatesError
from gates.evidence.citations import Settlement, records
from gates.outcome import Outcome
from gates.report.progress import ProgressBar
from gates.report.terminal import Painter, printable
from gates.wording import count
from gates.workspace import Workspace


def _stop_progress(workspace: Workspace) -> None:
    if isinstance(workspace.on_progress, ProgressBar):
        workspace.on_progress.close()


def print_new(workspace: Workspace, typed: str) -> None:
    from gates.checks.cite.compose import compose

    report.write([printable(compose(workspace.repo, typed))])


def accept(workspace: Workspace, places: list[str], base: str | None) -> None:
    from gates.checks.cite.accept import accept

    accepted = accept(workspace, places, base=base)
    _stop_progress(workspace)
    report.write(
        printable(f"accepted `{it.label}` at {it.path}:{it.span[0]}; commit {records.PATH}")
        for it in accepted
    )


def print_why(workspace: Workspace, place: str, base: str | None) -> None:
    from gates.checks.cite.why import why

    lines = why(workspace, place, base=base)
    _stop_progress(workspace)
    report.write(map(printable, lines))


def print_citing(run: Run, typed: str, layout: report.Format) -> None:
    from gates.report.listing import render

    found = [listing.entry(it) for it in listing.citing(run.inspection.survey, run.workspace.repo, typed)]
    _stop_progress(run.workspace)
    unchecked = sum(run.outcome.unchecked.values())
    if layout is report.Format.JSON:
        outcome = run.finish()
        report.show([replace(outcome, details={**outcome.details, "citations": found})], layout, {})
    elif layout is report.Format.TEXT:
        report.write(render(found))
        caveat = f"; {unchecked:,} unchecked ones may cite it too" if unchecked else ""
        sys.stderr.write(printable(f"{count(len(found), 'citation')} of {typed}{caveat}") + "\n")
    else:
        raise GatesError("--citing lists citations and no findings; use --format text or json")


def review(run: Run) -> None:
    from gates.checks.cite.review import review
    from gates.cli.prompt import ask

    _stop_progress(run.workspace)
    tally = review(run, ask)
    left = tally.asked - tally.rewritten - tally.accepted
    commit = f"; commit {records.PATH}" if tally.accepted else ""
    done = f"{tally.rewritten:,} rewritten, {tally.accepted:,} accepted, {left:,} left{commit}"
    report.write([*map(printable, tally.notes), done if tally.asked else "nothing to review"])


def patch(run: Run) -> bytes:
    from gates.report.diff import unified

    # A file whose conflicts are settled is repaired after that.
    before: dict[str, bytes] = {}
    after = {}
    edits: list[Settlement | Rewrite] = [*run.settlements, *run.edits.rewrites]
    for edit in edits:
        before.setdefault(edit.path, edit.before)
        after[edit.path] = edit.after
    return b"".join(unified(path, before[path], after[path]) for path in sorted(before))


def print_patch(text: bytes, outcome: Outcome) -> None:
    """Only the patch goes to stdout, so that it can be piped into `git apply`."""
    from gates.report.text import closing

    if sys.stdout.isatty():
        paint, styles = Painter.of(sys.stdout), {"-": "error", "+": "good", "@": "frame"}
        lines = (printable(line.rstrip("\r")) for line in text.decode(errors="replace").split("\n")[:-1])
        report.write(paint(styles[line[:1]], line) if line[:1] in styles else line for line in lines)
    else:
        sys.stdout.buffer.write(text)
    sys.stdout.flush()
    sys.stderr.write("\n".join([*closing(outcome, Painter.of(sys.stderr)), ""]))
