"""Judges a stretch of history, or one message that is about to become a commit."""

import re
from collections.abc import Iterator, Mapping

from gates.checks.gate import Scope
from gates.checks.trailers import counts, history, rules
from gates.checks.trailers.history import Commit, Tally
from gates.checks.trailers.terms import Breach, Terms
from gates.errors import GatesError
from gates.outcome import Debt, Finding, Outcome, Rule, Verdict
from gates.process.git import git
from gates.wording import clipped, count
from gates.workspace import Workspace
from gates.workspace.config import Config
from gates.workspace.repo import INDEX, WORKING_TREE, Repo

SHALLOW = "the clone is shallow, so older commits are unseen; run `git fetch --unshallow`, or check out with fetch-depth: 0"
_NO_TERMS = "[trailers] has neither `forbid` nor `require`"
MAX_QUOTED = 100


def _nothing(reason: str) -> Outcome:
    return Outcome("trailers", Verdict.NOT_APPLICABLE, reason, 0, {}, [])


def inspect(workspace: Workspace, scope: Scope, typed_range: str | None = None) -> Outcome:
    repo, terms = workspace.repo, Terms.of(workspace.config)
    head = repo.find_commit("HEAD") if scope.view in (WORKING_TREE, INDEX) else scope.view
    if not (terms.forbid or terms.require):
        return _nothing(_NO_TERMS)
    if not head:
        return _nothing("there is no commit yet")
    if scope.view == INDEX:
        return _nothing("staged files have no message yet; `gates trailers FILE` is the commit-msg hook")
    tips, bottoms = (
        _resolved(repo, typed_range) if typed_range else ([head], [scope.since] if scope.since else [])
    )
    is_shallow = _is_shallow(repo)
    below = _below_baseline(workspace, is_shallow=is_shallow)
    found = history.tally(history.commits(repo, [*tips, *(f"^{it}" for it in bottoms)]), terms, below or ())
    # Without its baseline, a shallow clone cannot tell which commits are exempt.
    findings = (
        [] if below is None else [describe(commit, breach, workspace.config) for commit, breach in found.ours]
    )
    pins = counts.read(repo, scope.view)
    if not is_shallow and (pins or any(found.exempt.values())):
        is_whole = tips == [head] and not bottoms
        whole = found if is_whole else history.tally(history.commits(repo, [head, *tips]), terms, below or ())
        findings += changed_counts(whole, pins)
    verdict, reason = (
        (Verdict.PASSED, None) if found.examined else (Verdict.NOT_APPLICABLE, "the range holds no commit")
    )
    return Outcome(
        "trailers",
        *((Verdict.SKIPPED, SHALLOW) if is_shallow else (verdict, reason)),
        examined=found.examined,
        unchecked={"shallow-history": 1} if is_shallow else {},
        findings=findings,
        exempted={kind: len(commits) for kind, commits in found.exempt.items() if commits},
        _summary=lambda _: [f"{count(found.examined, 'commit')} read"],
        _is_unseen=lambda _: is_shallow or typed_range is not None,
    )


def inspect_message(workspace: Workspace, name: str, data: bytes) -> Outcome:
    repo, terms = workspace.repo, Terms.of(workspace.config)
    message = data.decode("utf-8-sig", "replace")
    if not (terms.forbid or terms.require) or not message.strip():
        return _nothing(_NO_TERMS if message.strip() else "the message is empty")
    # A fixup's message is dropped when it is squashed.
    is_passing = bool(repo.find_commit("MERGE_HEAD") or message.startswith(("fixup! ", "squash! ")))
    breaches = list(terms.breaches(message, needs_required=not is_passing))
    author = re.search(r"<(.*)>", git(repo.root, "var", "GIT_AUTHOR_IDENT") or "")
    if breaches and author and not terms.is_ours(author[1]):
        note = f"{author[1]} is not in `ours`, so this commit will raise the foreign count"
        return Outcome("trailers", Verdict.PASSED, None, 1, {}, [], {history.FOREIGN: 1}, [note])
    findings = []
    for breach in breaches:
        rule, said, remedy = _in_words(breach)
        line, text = breach.line or (1, "")
        findings.append(
            Finding._about(
                rule, Debt(rule.id, name, breach.pattern), f"the message {said}", remedy, (line, 1, len(text))
            )
        )
    return Outcome("trailers", Verdict.PASSED, None, 1, {}, findings)


def accept(workspace: Workspace, reason: str | None) -> tuple[dict[str, int], bool]:
    """The counts, and whether they changed."""
    repo = workspace.repo
    if _is_shallow(repo):
        raise GatesError(f"the counts cannot be pinned: {SHALLOW}")
    below = _below_baseline(workspace, is_shallow=False) or ()
    found = history.tally(
        history.commits(repo, _resolved(repo, "HEAD")[0]), Terms.of(workspace.config), below
    )
    totals = {kind: len(commits) for kind, commits in found.exempt.items()}
    return totals, counts.write(repo, counts.read(repo, WORKING_TREE), totals, reason)


def _is_shallow(repo: Repo) -> bool:
    return history.ask(repo, "rev-parse", "--is-shallow-repository").strip() == "true"


def _resolved(repo: Repo, typed: str) -> tuple[list[str], list[str]]:
    """The commits whose history is wanted, and those whose history is not."""
    *names, tip = re.split(r"\.\.\.?", typed, maxsplit=1)
    ends = []
    for name in (tip, *names):
        if not (commit := repo.find_commit(name or "HEAD")):
            raise GatesError(
                f"`{name or 'HEAD'}` names no commit here, and no file; check the spelling, or fetch it"
            )
        ends.append(commit)
    if "..." in typed:
        return ends, (git(repo.root, "merge-base", "--all", *ends) or "").split()
    return ends[:1], ends[1:]


def _below_baseline(workspace: Workspace, *, is_shallow: bool) -> set[str] | None:
    if (name := workspace.config.table("trailers").get("baseline")) is None:
        return set()
    if commit := workspace.repo.find_commit(name):
        return set(history.ask(workspace.repo, "rev-list", commit, "--").split())
    if is_shallow:
        return None
    raise workspace.config.fault(
        f"the baseline `{name}` names no commit here; check the spelling, or fetch it", "trailers", "baseline"
    )


def _in_words(breach: Breach) -> tuple[Rule, str, str]:
    if breach.line:
        return (
            rules.FORBIDDEN,
            f"has the line `{clipped(breach.line[1], MAX_QUOTED)}`",
            "remove that line, or indent it if it is a quotation",
        )
    return rules.MISSING, f"has no line that starts with `{breach.pattern}`", "add one"


def _named(commit: Commit) -> str:
    subject = commit.message.partition("\n")[0]
    return f"{commit.id[:12]} ({clipped(subject.strip(), MAX_QUOTED)})"


def describe(commit: Commit, breach: Breach, config: Config) -> Finding:
    rule, said, remedy = _in_words(breach)
    return Finding._about(
        rule,
        Debt(rule.id, config.file, f"{commit.id} {breach.pattern}"),
        f"commit {_named(commit)} {said}",
        f"reword the commit: {remedy}. If it is published, set `baseline` in [trailers]",
        (config.line_of("trailers", "forbid" if breach.line else "require"), 1, 0),
    )


def changed_counts(whole: Tally, pins: Mapping[str, counts.Pin]) -> Iterator[Finding]:
    for kind, commits in whole.exempt.items():
        pin = pins.get(kind, counts.Pin())
        if len(commits) != pin.commits:
            has_grown = len(commits) > pin.commits
            newest = f"; the newest is {_named(commits[0])}, by {commits[0].author}" if has_grown else ""
            yield Finding._about(
                rules.COUNT_CHANGED,
                Debt(rules.COUNT_CHANGED.id, counts.PATH, f"{kind} {len(commits)} {pin.commits}"),
                f"the {kind} commits that break the rules number {len(commits):,}, not the pinned {pin.commits:,}{newest}",
                "if that is right, run `gates trailers --accept" + ' --reason "…"' * has_grown + "`",
                (pin.line, 1, 0),
            )
