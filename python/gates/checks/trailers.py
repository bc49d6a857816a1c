"""`gates trailers`: the lines that our own commits must not carry, and those that they must."""

import re
import warnings
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from gates.api import Argument, Context, Example, Gate, GatesError, Option, Reason, Rule, Severity
from gates.tools.commit_message import read_message
from gates.wording import clipped, count, wildcards
from gates.workspace import history, store
from gates.workspace.config import Config
from gates.workspace.counts import Count, CountFile, Subject
from gates.workspace.history import Commit
from gates.workspace.repo import WORKING_TREE, Repo
from gates.workspace.schema import TEXT, list_of, matching

FORBIDDEN = Rule(
    "trailers/forbidden",
    Severity.ERROR,
    "A commit message has a line that `forbid` matches.",
    "A pattern matches at the start of a line, where git and forges read trailers, in any paragraph and "
    "any letter case. To quote such a line, indent it. If the commit is published already, exempt it with "
    "`baseline` in [trailers].",
)
MISSING = Rule(
    "trailers/missing",
    Severity.ERROR,
    "A commit message lacks a line that `require` asks for.",
    "Each pattern must match at the start of some line. Merge commits need no such line, since forges "
    "write their messages. In a commit-msg hook, neither does a `fixup!` or `squash!` commit.",
)
COUNT_CHANGED = Rule(
    "trailers/count-changed",
    Severity.ERROR,
    "The number of exempt commits that break the rules differs from .gates/trailers.",
    "Commits by authors outside `ours`, and those at or before `baseline`, may break the rules. They are "
    "counted, since anyone could otherwise escape the rules by changing their address or moving the "
    "baseline. `gates trailers --accept --reason TEXT` records both counts in .gates/trailers, where a "
    "reviewer sees them change. Lowering a count needs no reason.",
)

_REMEDY = 'restore it from git, or delete it and run `gates trailers --accept --reason "…"`'
COUNTS = CountFile(
    ".gates/trailers", store.Format("gates-trailers", 1, _REMEDY), ("exempt",), is_ceiling=True
)
FOREIGN, BELOW_BASELINE = "foreign", "below-baseline"
_EXEMPT = {FOREIGN: "by authors outside `ours`", BELOW_BASELINE: "at or before the baseline"}
_SHALLOW = "the clone is shallow, so older commits cannot be checked; run `git fetch --unshallow`, or check out with fetch-depth: 0"
_MAX_QUOTED = 100
_PATTERNS = list_of(TEXT, 'a list of patterns, such as ["Reviewed-on:"]')
_ADDRESSES = list_of(
    matching("an address", r"[^\s<>]+"), 'a list of addresses, such as ["*@example.com"]', at_least=1
)


class Settings(NamedTuple):
    forbid: Annotated[Sequence[str], _PATTERNS] = ()
    require: Annotated[Sequence[str], _PATTERNS] = ()
    ours: Annotated[Sequence[str], _ADDRESSES] = ("*",)
    # A commit. It and its ancestors are exempt.
    baseline: str | None = None


_SUBJECTS = ("SUBJECT", "--message", "--accept", "--since")


class Options(NamedTuple):
    subject: Annotated[
        str | None,
        Argument(
            "A range such as main..HEAD, or a file with a commit message; all of HEAD's history by default.",
            "[RANGE | FILE]",
            _SUBJECTS,
        ),
    ] = None
    message: Annotated[
        Path | None, Option("Check a commit message; - reads stdin.", "FILE", excludes=_SUBJECTS)
    ] = None
    accept: Annotated[
        bool,
        Option(
            "Record how many exempt commits break the rules. A higher count needs --reason.",
            excludes=(*_SUBJECTS, "--staged"),
        ),
    ] = False
    reason: Reason = None


Trailers = Context[Settings, Options]


class Breach(NamedTuple):
    pattern: str
    # The forbidden line and its number; None if a required one is missing.
    line: tuple[int, str] | None

    def in_words(self) -> tuple[Rule, str, str]:
        """The rule, what the message has or lacks, and the remedy."""
        if self.line:
            said = f"has the line `{clipped(self.line[1], _MAX_QUOTED)}`"
            return FORBIDDEN, said, "remove that line, or indent it if it is a quotation"
        return MISSING, f"has no line that starts with `{self.pattern}`", "add such a line"


class Terms:
    """The settings, ready to be held against messages."""

    def __init__(self, settings: Settings, config: Config) -> None:
        self.forbid = {it: _compiled(it, "forbid", config) for it in settings.forbid}
        self.require = {it: _compiled(it, "require", config) for it in settings.require}
        self.ours = wildcards(tuple(it.lower() for it in settings.ours))

    def is_ours(self, address: str) -> bool:
        return bool(self.ours.fullmatch(address.lower()))

    def breaches(self, message: str, *, needs_required: bool) -> Iterator[Breach]:
        lines = message.replace("\r\n", "\n").split("\n")
        for written, pattern in self.forbid.items():
            if line := next(filter(pattern.match, lines), None):
                yield Breach(written, (lines.index(line) + 1, line))
        for written, pattern in self.require.items():
            if needs_required and not any(map(pattern.match, lines)):
                yield Breach(written, None)

    def sort(self, commits: Iterable[Commit], below_baseline: Container[str]) -> dict[str, list[Commit]]:
        """The commits that break the terms: `ours`, and each exempt kind."""
        kinds: dict[str, list[Commit]] = {"ours": [], FOREIGN: [], BELOW_BASELINE: []}
        for commit in commits:
            if any(self.breaches(commit.message, needs_required=not commit.is_merge)):
                kind = "ours" if self.is_ours(commit.author) else FOREIGN
                kinds[BELOW_BASELINE if commit.id in below_baseline else kind].append(commit)
        return kinds


def _compiled(written: str, key: str, config: Config) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(written)
            # The text itself matches too, so that a pasted line with brackets in it is not missed.
            pattern = re.compile(f"(?:{written.removeprefix('(?i)')})|{re.escape(written)}", re.IGNORECASE)
    except (re.error, RecursionError, OverflowError) as error:
        raise config.fault(
            f"`{written}` is not a regular expression: {error}; escape what is meant as text", "trailers", key
        ) from None
    if pattern.match(""):
        raise config.fault(f"`{written}` matches every line; make it stricter", "trailers", key)
    return pattern


def check(context: Trailers) -> None:
    subject, terms = context.options.subject, Terms(context.settings, context.config)
    file = (
        Path(subject) if subject and (subject == "-" or Path(subject).is_file()) else context.options.message
    )
    head = context.scope.view if context.scope.is_commit else context.repo.find_commit("HEAD")
    message = read_message(file) if file else None
    context.judges_the_tree = not message
    if not (terms.forbid or terms.require):
        context.if_nothing_examined("[trailers] has neither `forbid` nor `require`")
    elif message:
        _check_message(context, terms, *message)
    elif not head:
        context.if_nothing_examined("there is no commit yet")
    elif context.selection.staged is not None:
        context.if_nothing_examined(
            "staged files have no message yet; run `gates trailers FILE` in a commit-msg hook"
        )
        context.unseen.append(lambda _: True)
    else:
        _check_history(context, terms, head)


def _check_history(context: Trailers, terms: Terms, head: str) -> None:
    repo, typed_range, since = context.repo, context.options.subject, context.scope.since
    tips, bottoms = _resolved(repo, typed_range) if typed_range else ([head], [since] if since else [])
    is_shallow = history.is_shallow(repo)
    below = _below_baseline(context, is_shallow=is_shallow)
    commits = list(history.commits(repo, [*tips, *(f"^{it}" for it in bottoms)]))
    kinds = terms.sort(commits, below or ())
    # Without its baseline, a shallow clone cannot tell which commits are exempt.
    _report_commits(context, terms, [] if below is None else kinds["ours"])
    for kind in _EXEMPT:
        context.exempted(kind, len(kinds[kind]))
    recorded = COUNTS.read(repo, context.scope.view)
    if is_shallow:
        context.skip(_SHALLOW)
        context.unchecked("shallow-history")
    elif recorded or any(kinds[kind] for kind in _EXEMPT):
        is_whole = tips == [head] and not bottoms
        _report_counts(
            context,
            kinds if is_whole else terms.sort(history.commits(repo, [head, *tips]), below or ()),
            recorded,
        )
    context.examined(len(commits))
    context.if_nothing_examined("the range holds no commit")
    context.summarize(f"{count(len(commits), 'commit')} read")
    context.unseen.append(lambda _: is_shallow or typed_range is not None)


def _check_message(context: Trailers, terms: Terms, name: str, data: bytes) -> None:
    if not (message := data.decode("utf-8-sig", "replace")).strip():
        context.if_nothing_examined("the message is empty")
        return
    context.examined()
    # A fixup's message is dropped when it is squashed.
    is_temporary = bool(context.repo.find_commit("MERGE_HEAD") or message.startswith(("fixup! ", "squash! ")))
    breaches = list(terms.breaches(message, needs_required=not is_temporary))
    if breaches and (author := history.next_author(context.repo)) and not terms.is_ours(author):
        context.exempted(FOREIGN)
        context.note(
            f"{author} is not in `ours`, so this commit is exempt, but {COUNTS.path} will have to count it"
        )
        return
    for breach in breaches:
        (rule, said, remedy), (line, text) = breach.in_words(), breach.line or (1, "")
        context.report(
            rule, name, line, f"the message {said}", remedy, subject=breach.pattern, width=len(text)
        )


def accept(context: Trailers) -> Iterator[str]:
    repo = context.repo
    if history.is_shallow(repo):
        raise GatesError(f"the counts cannot be recorded: {_SHALLOW}")
    commits = history.commits(repo, _resolved(repo, "HEAD")[0])
    kinds = Terms(context.settings, context.config).sort(
        commits, _below_baseline(context, is_shallow=False) or ()
    )
    old = COUNTS.read(repo, WORKING_TREE)
    new = COUNTS.updated(old, {(kind,): len(kinds[kind]) for kind in _EXEMPT}, context.options.reason)
    if new != old:
        COUNTS.write(repo, new)
    totals = " and ".join(f"{len(kinds[kind]):,} {whose}" for kind, whose in _EXEMPT.items())
    yield f"exempt commits that break the rules: {totals}; " + (
        "no change" if new == old else f"commit {COUNTS.path}"
    )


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
        return ends, history.merge_bases(repo, *ends)
    return ends[:1], ends[1:]


def _below_baseline(context: Trailers, *, is_shallow: bool) -> set[str] | None:
    if (name := context.settings.baseline) is None:
        return set()
    if commit := context.repo.find_commit(name):
        return history.ancestors(context.repo, commit)
    if is_shallow:
        return None
    message = f"the baseline `{name}` names no commit here; check the spelling, or fetch it"
    raise context.config.fault(message, "trailers", "baseline")


def _report_commits(context: Trailers, terms: Terms, commits: Iterable[Commit]) -> None:
    for commit in commits:
        for breach in terms.breaches(commit.message, needs_required=not commit.is_merge):
            rule, said, remedy = breach.in_words()
            help = f"reword the commit: {remedy}. If it is published, set `baseline` in [trailers]"
            keys, subject = (
                ("trailers", "forbid" if breach.line else "require"),
                f"{commit.id} {breach.pattern}",
            )
            context.report_in_config(rule, keys, f"commit {_named(commit)} {said}", help, subject=subject)


def _report_counts(
    context: Trailers, kinds: Mapping[str, Sequence[Commit]], recorded: Mapping[Subject, Count]
) -> None:
    for kind, whose in _EXEMPT.items():
        commits, allowed = kinds[kind], recorded.get((kind,), Count())
        if len(commits) != allowed.number:
            message = f"{count(len(commits), 'commit')} {whose} broke these rules, but {COUNTS.path} allows {allowed.number:,}"
            command = "gates trailers --accept"
            if len(commits) > allowed.number:
                message += f"; the newest is {_named(commits[0])}, by {commits[0].author}"
                command += ' --reason "…"'
            help, subject = f"if that is right, run `{command}`", f"{kind} {len(commits)} {allowed.number}"
            context.report(COUNT_CHANGED, COUNTS.path, allowed.line, message, help, subject=subject)


def _named(commit: Commit) -> str:
    subject = commit.message.partition("\n")[0]
    return f"{commit.id[:12]} ({clipped(subject.strip(), _MAX_QUOTED)})"


def _canary(context: Trailers) -> list[Rule]:
    """git cannot read commits that exist only in memory, so the canary has its own."""
    terms = Terms(Settings(["Canary:"], ["Fed:"], ["us@canary"]), context.config)
    messages = ["carries\n\ncanary: yes\n\nFed: yes", "quotes\n\n    Canary: yes\nFed: yes", "lacks"]
    commits = [
        *(Commit("1", False, "us@canary", it) for it in messages),
        Commit("2", False, "them@canary", "Canary: yes"),
    ]
    kinds = terms.sort(commits, ())
    _report_commits(context, terms, kinds["ours"])
    _report_counts(context, kinds, {})
    return [FORBIDDEN, MISSING, COUNT_CHANGED]


_CONFIG = '[trailers]\nforbid = ["Canary:"]\n'

GATE = Gate(
    name="trailers",
    summary="Check commit messages for forbidden and required lines, such as Signed-off-by.",
    rules=(FORBIDDEN, MISSING, COUNT_CHANGED),
    check=check,
    settings=Settings,
    options=Options,
    stores=[COUNTS.path],
    actions={"accept": accept},
    canary=_canary,
    examples=[
        Example(
            "our commit with a forbidden line is reported, and one without it is not",
            sound={"gates.toml": _CONFIG},
            faulty={},
            message="change\n\nCanary: yes",
            reports=[FORBIDDEN],
        ),
        Example(
            "a stranger's commit with a forbidden line is reported until it is counted",
            sound={"gates.toml": f'{_CONFIG}ours = ["us@canary"]\n'},
            faulty={},
            message="change\n\nCanary: yes",
            reports=[COUNT_CHANGED],
            mend=["--accept", "--reason", "an example"],
        ),
    ],
)
