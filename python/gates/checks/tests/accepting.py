"""`--accept` and `--accept-gaps`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from gates.api import Context, GatesError
from gates.checks.tests import gaps, ledger
from gates.checks.tests.account import renewal
from gates.checks.tests.evidence import Evidence
from gates.checks.tests.gaps import Gap
from gates.checks.tests.summary import MAX_CAUSES
from gates.tools.runners import adapter_of
from gates.tools.runners.settings import Settings
from gates.wording import count, some
from gates.workspace import store


def counts(context: Context[Settings, Any]) -> Iterator[str]:
    """Records today's counts, and which exceptions have run. It excuses no test."""
    evidence = Evidence(context, is_accepting=True)
    if evidence.unlisted.missing or not evidence.account.counts:
        raise GatesError(
            f"the counts cannot be recorded: {evidence.unlisted.missing or 'no test was found; give a step `tests`, or give --junit'}"
        )
    new = evidence.ledger.updated(evidence.counts(), evidence.last_ran(), context.options.reason)
    if new != evidence.ledger:
        with store.locked(context.repo.state):
            new.write(context.repo)
    own = [it.number for unit, it in new.counts.items() if evidence.is_own(unit)]
    total = f"{count(sum(own), 'test')} in {count(len(own), 'file or package', 'files or packages')}"
    yield f"{ledger.PATH} records {total}" + ("" if new == evidence.ledger else "; commit it")


def todays_gaps(context: Context[Settings, Any]) -> Iterator[str]:
    """Records the tests that run nowhere, and drops from the record those that run now or are gone."""
    evidence, options = Evidence(context), context.options
    account, known = evidence.account, evidence.known_gaps.of
    owed = [f"`gates run {name}`" for name in evidence.runs.silent]
    owed += sorted({renewal(it.once_run_by) for it in account.unrun if it.once_run_by})
    if evidence.unlisted.missing or owed or not account.examined:
        why = evidence.unlisted.missing or (
            f"first run {some(owed)}" if owed else "no run is on record; run the tests, or give --junit"
        )
        raise GatesError(f"--accept-gaps cannot tell yet which tests never run: {why}")
    new = [it for it in account.unrun if (options.cause or "") in it.cause]
    if options.cause is not None and not new:
        causes = some(sorted({f"“{it.cause}”" for it in account.unrun}))
        raise GatesError(
            f"no reported test has “{options.cause}” in its cause; {f'the causes are {causes}' if causes else 'none is reported'}"
        )
    if new and not options.reason:
        raise GatesError(
            f'that would allow {count(len(new), "test")} never to run; say why with --reason "…"'
        )
    kept = {key: known[key] for key in evidence.gaps_in_use()}
    added = {
        key: Gap(it.cause, key[0], key[1].unit, str(options.reason), ())
        for it in new
        for name in gaps.names_of(it.test)
        if (key := (adapter_of(it.runner).FAMILY, it.test.case._replace(name=name))) not in kept
    }
    if added or len(kept) < len(known):
        gaps.write(context.repo, [(gap, case.name) for (_, case), gap in (kept | added).items()])
    for cause, number in Counter(it.cause for it in new).most_common(MAX_CAUSES):
        yield f"recorded {count(number, 'test')} that never ran because {cause}"
    if dropped := len(known) - len(kept):
        yield f"dropped {count(dropped, 'test')} that ran or no longer {'exists' if dropped == 1 else 'exist'}"
    total = count(len(account.known) + len(new), "test")
    if added or dropped:
        yield f"commit {gaps.PATH}; it lists {total} that may stay unrun, and any other still fails"
    else:
        yield f"nothing changed; {gaps.PATH} lists {total} that may stay unrun"
