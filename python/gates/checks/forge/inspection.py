"""From what is wanted and what is live, to an outcome."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gates.checks.forge import drift, live, rules, wanted
from gates.checks.forge.drift import Standing, State
from gates.checks.forge.live import Live, Route
from gates.checks.forge.wanted import Wanted
from gates.checks.gate import Scope
from gates.evidence.forge.reading import Reader
from gates.outcome import Debt, Finding, Outcome, Rule, Verdict
from gates.wording import some
from gates.workspace import Workspace
from gates.workspace.config import Config

BLIND = "the token cannot see all of the protection; use one with write access to Administration"
_SYNC = "see what `gates forge sync` would write, then add --remote"


def inspect(workspace: Workspace, _scope: Scope, route: Route | None = None) -> Outcome:
    asked = wanted.read(workspace.config)
    with live.client_for(workspace, asked, route or Route()) as client:
        return judge(workspace.config, asked, live.read(Reader(client, asked.repository), asked))


def judge(config: Config, asked: Wanted, found: Live) -> Outcome:
    standings = drift.standings(asked, found)
    unchecked = Counter(it.state.value for it in standings if it.state in drift.UNKNOWN)
    examined = len(standings) - unchecked.total() + len(asked.labels) + len(asked.fields) + len(asked.topics)
    notes = [why for it in found.branches.values() for why in it.unreadable]
    if notes:
        unchecked[State.UNREADABLE.value] = unchecked[State.UNREADABLE.value] or len(notes)
    hidden = {
        by.name
        for it in standings
        if it.state is State.UNKNOWN_BYPASS
        for by in it.sources
        if by.bypass is None
    }
    notes += [f"GitHub does not say who may bypass {it}" for it in sorted(hidden)]
    notes += [f"GitHub has no branch `{name}` yet" for name, it in found.branches.items() if not it.is_pushed]
    if not all(it.is_in_plan for it in found.branches.values()):
        notes.append("GitHub's plan for this private repository has no branch protection; upgrade it")
    verdict, reason = Verdict.PASSED, None
    if unchecked:
        verdict, reason = Verdict.SKIPPED, BLIND
    elif not examined:
        verdict, reason = Verdict.NOT_APPLICABLE, "[forge] asks for no protection, label or metadata"
    described = [
        {
            "branch": it.branch,
            "setting": it.guarantee.setting,
            "value": it.guarantee.value,
            "state": it.state.value,
            "sources": [source.name for source in it.sources],
        }
        for it in standings
    ]
    return Outcome(
        "forge",
        verdict,
        reason,
        examined,
        dict(sorted(unchecked.items())),
        [*_protection_findings(config, standings), *_other_findings(config, asked, found)],
        notes=notes,
        details={"protection": described},
    )


def _protection_findings(config: Config, standings: Sequence[Standing]) -> Iterator[Finding]:
    # A bypass list is one thing to mend, however many settings it opens.
    opened: dict[tuple[str, str], list[str]] = {}
    for branch, guarantee, state, sources in standings:
        if state is State.MISSING:
            message, place = (
                f"nothing enforces `{guarantee}` on `{branch}`",
                ("protection", guarantee.setting),
            )
            yield _finding(config, rules.UNPROTECTED, f"{branch} {guarantee}", message, place)
        elif state is State.BYPASSABLE:
            ways = " and ".join(f"{it.name} exempts {some(it.bypass or ())}" for it in sources)
            opened.setdefault((branch, ways), []).append(f"`{guarantee}`")
    for (branch, ways), settings in opened.items():
        message = f"{some(settings)} can be bypassed on `{branch}`: {ways}"
        remedy = "remove the exemption on GitHub, or turn this rule off in [severity]"
        yield _finding(config, rules.BYPASSABLE, f"{branch} {ways}", message, ("protection",), remedy)


def _other_findings(config: Config, asked: Wanted, found: Live) -> Iterator[Finding]:
    for name, changes in drift.labels(asked, found).items():
        label = found.labels.get(name.lower())
        how = " and ".join(f"the {key} `{label.get(key) or ''}`" for key in changes) if label else None
        message = f"on GitHub, the label `{name}` has {how}" if how else f"GitHub has no label `{name}`"
        yield _finding(config, rules.LABEL, name, message, ("labels", name))
    for key in drift.fields(asked, found):
        actual = found.metadata.get(key)
        message = f"on GitHub, the {key} is {f'`{actual}`' if actual else 'not set'}"
        yield _finding(config, rules.METADATA, key, message, (key,))
    for topic in drift.topics(asked, found):
        yield _finding(
            config, rules.METADATA, f"topic {topic}", f"GitHub lacks the topic `{topic}`", ("topics", topic)
        )


def _finding(
    config: Config, rule: Rule, subject: str, message: str, place: Sequence[str], remedy: str = _SYNC
) -> Finding:
    at = (config.line_of("forge", *place), 1, 0)
    return Finding._about(rule, Debt(rule.id, config.file, subject), message, remedy, at)
