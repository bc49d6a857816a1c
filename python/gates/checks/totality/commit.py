"""The commit gate: a registry may change only under a test that answers for the change, or with a reason."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from gates.api import Context, GatesError
from gates.checks.totality import rules
from gates.checks.totality.commit_findings import Change, Unanswered
from gates.checks.totality.commit_versions import Gap, Versions, survey_of, trace
from gates.languages.registries import reading
from gates.languages.registries.model import Survey
from gates.languages.tests import is_source
from gates.wording import count, some
from gates.workspace import history
from gates.workspace.repo import INDEX

_GAPS = {
    Gap.UNPARSED: "not compared, since a changed file does not parse",
    Gap.COMPUTED: "not compared, since some members are computed",
    Gap.DELETED: "not compared, since it was deleted whole and no test looped over it or listed it",
}

# At column 0, so that quoting the line is no override. Indented lines continue it, as in a git trailer.
_OVERRIDE = re.compile(r"^no-invariant:(.*(?:\n[ \t]+\S.*)*)", re.IGNORECASE | re.MULTILINE)


def check_change(context: Context[Any, Any], survey: Survey, message: tuple[str, bytes] | None) -> None:
    """`survey` has all the tests of the version under test, and `message` is that of a commit to come."""
    _canary()
    if not (base := context.scope.since or context.repo.find_commit("HEAD")):
        return
    versions, earlier = Versions.read(context, base, survey), context.repo.files(base)
    lineage = versions.lineage()
    earlier_tests = cache(lambda: survey_of(context, earlier, list(filter(is_source, earlier.paths()))).tests)
    change = Change(lineage, survey.tests, earlier_tests, versions.is_numbered)
    unseen: dict[Gap, list[str]] = {}
    for old, heirs in list(lineage.items()):
        if gap := versions.gap(old, heirs) or (None if heirs or change.was_tested(old) else Gap.DELETED):
            unseen.setdefault(gap, []).append(f"`{old.name}`")
            del lineage[old]
    for gap, names in unseen.items():
        context.unchecked(gap.value, len(names))
        context.note(f"{_GAPS[gap]}: {some(names)}")
    if unread := versions.unparsed_before():
        context.unchecked("unparsed-before", len(unread))
        context.note(f"not compared, since the file had a syntax error before the change: {some(unread)}")
    if blind := unseen.get(Gap.UNPARSED):
        context.skip(f"cannot tell what happened to {some(blind)} until the changed files parse")
    if not context.outcome.examined:
        context.examined(len(lineage))
    if (unanswered := list(change.findings())) and not _is_excused(context, unanswered, base, message):
        aside = (
            " (only a commit-msg hook can see that line, with --message FILE)"
            if context.scope.view == INDEX
            else ""
        )
        for rule, registry, members, said, help in unanswered:
            subject = f"{registry.name}: {', '.join(sorted(members))}"
            context.report(rule, registry.path, registry.line, said, help + aside, subject=subject)


def _is_excused(
    context: Context[Any, Any], unanswered: Sequence[Unanswered], base: str, message: tuple[str, bytes] | None
) -> bool:
    """Whether a `no-invariant:` line gives a reason. A merge that is being committed brings those of its commits along."""
    tips = filter(None, map(context.repo.find_commit, ("HEAD", "MERGE_HEAD")))
    texts = [
        (f"commit {it.id[:12]}", it.message) for it in history.commits(context.repo, [f"^{base}", *tips])
    ][::-1]
    texts += [(message[0], message[1].decode(errors="replace"))] if message else []
    overrides = [
        (source, " ".join(it.split()))
        for source, text in texts
        for it in _OVERRIDE.findall(text.removeprefix("\ufeff"))
    ]
    if not (
        reasons := [f'"{reason}" ({source})' for source, reason in overrides if re.search(r"\w", reason)]
    ):
        context.note(
            *(
                f"`no-invariant:` in {source} gives no reason, so it excuses nothing"
                for source, _ in overrides
            )
        )
        return False
    about = some(list(dict.fromkeys(f"`{it.registry.name}`" for it in unanswered)), 10)
    context.note(
        f"no-invariant: {'; '.join(reasons)} excuses {count(len(unanswered), 'finding')}, about {about}"
    )
    context.exempted("no-invariant", len(unanswered))
    return True


def _canary() -> None:
    """The gate's own canary is one version, so it does not come this way."""
    sources = (
        b'CODES = {"a": 1, "b": 2, "c": 3}',
        b'MOVED = {"c": 3, "b": 2, "a": 1}',
        b'MOVED = {"a": 2, "b": 1, "d": 4}',
    )
    before, *versions = (reading.survey([("codes.py", source)]).registries for source in sources)
    found = [{it.rule for it in Change(trace(before, after), (), tuple).findings()} for after in versions]
    if found != [set(), {rules.GREW, rules.SHRANK, rules.SWAPPED}]:
        raise GatesError(
            "the canary of `totality` failed, so no verdict of it can be trusted; reinstall it, and report this"
        )
