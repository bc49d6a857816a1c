"""The text report of many tests that never ran: a few lines for each cause, and what to do next."""

from collections.abc import Sequence
from typing import Any

from gates.outcome import Finding, Group
from gates.wording import as_argument, count

# With more tests than this, the report shows them by cause.
_MAX_IN_FULL = 3
MAX_CAUSES = 12


def by_cause(findings: Sequence[Finding]) -> list[Group]:
    """The commonest first. A few findings are shown in full."""
    members: dict[str, list[Finding]] = {}
    for finding in (it for it in findings if it.source):
        members.setdefault(finding.source.cause, []).append(finding)
    if sum(map(len, members.values())) <= _MAX_IN_FULL:
        return []
    causes = sorted(members, key=lambda cause: -len(members[cause]))
    groups = []
    for cause in causes[:MAX_CAUSES]:
        were = "were never run, each" if members[cause][1:] else "was never run,"
        groups.append((f"{count(len(members[cause]), 'test')} {were} because {cause}", members[cause]))
    if rest := [it for cause in causes[MAX_CAUSES:] for it in members[cause]]:
        groups.append(
            (
                f"{count(len(rest), 'more test')} never ran, for {count(len(causes) - MAX_CAUSES, 'other cause')}",
                rest,
            )
        )
    return [Group(heading, found, [it.source.id for it in found]) for heading, found in groups]


def next_steps(options: Any, findings: Sequence[Finding]) -> list[str]:
    unrun = [it for it in findings if it.source]
    if len(unrun) <= _MAX_IN_FULL:
        return []
    return [
        *dict.fromkeys(it.help for it in unrun if it.help.startswith("run ")),
        "--concise lists them all; if somebody runs them by hand, see `gates explain tests/never-run`",
        f"have a job run them, or allow these and no new ones with `{accept_command(options)}`",
    ]


def accept_command(options: Any) -> str:
    given = [f"--junit {as_argument(str(it))}" for it in options.junit or ()]
    given += [f"--manifests {as_argument(str(it))}" for it in options.manifests or ()]
    return " ".join(["gates tests", *given, '--accept-gaps --reason "…"'])
