"""The rules of `gates forge`, and the findings where GitHub differs from the config."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from gates.api import Context, Rule, Severity
from gates.tools.github import drift
from gates.tools.github.drift import Standing, State
from gates.tools.github.live import BLIND, Live
from gates.tools.github.wanted import Wanted
from gates.wording import some

UNPROTECTED = Rule(
    "forge/unprotected",
    Severity.ERROR,
    "GitHub does not enforce a protection that the config names.",
    "No active ruleset of the repository or its organisation, and no classic branch protection, has the "
    "setting for this branch. A ruleset that is disabled or only evaluated enforces nothing. This is also "
    "reported for a private repository whose plan has no branch protection.",
)
BYPASSABLE = Rule(
    "forge/bypassable",
    Severity.WARNING,
    "A protection is enforced, but not on everyone.",
    "Everything that enforces the setting has a bypass list, or is classic protection that exempts "
    "administrators. An exemption for pull requests only does not count against `no_force_push` or "
    "`no_deletion`. `gates forge sync` never edits those lists. Empty the list on GitHub, or turn this "
    "rule off if it is intended.",
)
LABEL = Rule(
    "forge/label-drift",
    Severity.ERROR,
    "A label is missing on GitHub, or differs from the config.",
    "Names are matched in any letter case. Labels and fields that the config does not name are not compared.",
)
METADATA = Rule(
    "forge/metadata-drift",
    Severity.ERROR,
    "The description, the homepage or a topic differs from the config.",
    "Fields and topics that the config does not name are not compared.",
)
ALL = (UNPROTECTED, BYPASSABLE, LABEL, METADATA)

_SYNC = "run `gates forge sync` to see the changes, then `gates forge sync --remote` to make them"


def compare(context: Context[Any, Any], asked: Wanted, found: Live) -> None:
    standings = drift.standings(asked, found)
    unknown = Counter(it.state.value for it in standings if it.state in drift.UNKNOWN)
    context.examined(
        len(standings) - unknown.total() + len(asked.labels) + len(asked.fields) + len(asked.topics)
    )
    context.if_nothing_examined("[forge] asks for no protection, label or metadata")
    if unreadable := [why for it in found.branches.values() for why in it.unreadable]:
        unknown[State.UNREADABLE.value] = unknown[State.UNREADABLE.value] or len(unreadable)
    for reason, number in unknown.items():
        context.unchecked(reason, number)
        context.skip(BLIND)
    in_doubt = (source for it in standings if it.state is State.UNKNOWN_BYPASS for source in it.sources)
    hidden = sorted({source.name for source in in_doubt if source.bypass is None})
    context.note(*unreadable, *(f"GitHub does not say who may bypass {it}" for it in hidden))
    context.note(
        *(f"GitHub has no branch `{name}` yet" for name, it in found.branches.items() if not it.is_pushed)
    )
    if not all(it.is_in_plan for it in found.branches.values()):
        context.note("GitHub's plan for this private repository has no branch protection; upgrade it")
    context.outcome.details["protection"] = [
        {
            "branch": it.branch,
            "setting": it.guarantee.setting,
            "value": it.guarantee.value,
            "state": it.state.value,
            "sources": [source.name for source in it.sources],
        }
        for it in standings
    ]
    _report_protection(context, standings)
    _report_labels_and_metadata(context, asked, found)


def _report_protection(context: Context[Any, Any], standings: Sequence[Standing]) -> None:
    # A bypass list is one thing to mend, however many settings it opens.
    opened: dict[tuple[str, str], list[str]] = {}
    for branch, guarantee, state, sources in standings:
        if state is State.MISSING:
            message, keys = (
                f"nothing enforces `{guarantee}` on `{branch}`",
                ("forge", "protection", guarantee.setting),
            )
            context.report_in_config(UNPROTECTED, keys, message, _SYNC, subject=f"{branch} {guarantee}")
        elif state is State.BYPASSABLE:
            ways = " and ".join(f"{it.name} exempts {some(it.bypass or ())}" for it in sources)
            opened.setdefault((branch, ways), []).append(f"`{guarantee}`")
    for (branch, ways), settings in opened.items():
        message = f"{some(settings)} can be bypassed on `{branch}`: {ways}"
        help = "remove the exemption on GitHub, or turn this rule off in [severity]"
        context.report_in_config(
            BYPASSABLE, ("forge", "protection"), message, help, subject=f"{branch} {ways}"
        )


def _report_labels_and_metadata(context: Context[Any, Any], asked: Wanted, found: Live) -> None:
    for name, changes in drift.labels(asked, found).items():
        label = found.labels.get(name.lower())
        how = " and ".join(f"the {key} `{label.get(key) or ''}`" for key in changes) if label else None
        message = f"on GitHub, the label `{name}` has {how}" if how else f"GitHub has no label `{name}`"
        context.report_in_config(LABEL, ("forge", "labels", name), message, _SYNC, subject=name)
    for key in drift.fields(asked, found):
        actual = found.metadata.get(key)
        message = f"on GitHub, the {key} is {f'`{actual}`' if actual else 'not set'}"
        context.report_in_config(METADATA, ("forge", key), message, _SYNC, subject=key)
    for topic in drift.topics(asked, found):
        message = f"GitHub lacks the topic `{topic}`"
        context.report_in_config(
            METADATA, ("forge", "topics", topic), message, _SYNC, subject=f"topic {topic}"
        )
