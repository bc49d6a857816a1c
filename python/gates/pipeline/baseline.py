"""`.gates/baseline` lists findings that are known, and do not fail. It shrinks freely, and grows only for a reason."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple, Self

from gates._core import __version__
from gates.api import Context
from gates.languages.definitions import Definitions, without_tag
from gates.outcome import Finding, Identity
from gates.pipeline import linter_debt
from gates.pipeline.linter_debt import Debt, Site
from gates.pipeline.rules import PAID
from gates.process.command import TOUCHED_SINCE
from gates.wording import count, some
from gates.workspace import history, merging, store
from gates.workspace.repo import INDEX, WORKING_TREE, Repo

PATH = store.BASELINE
FORMAT = store.Format("gates-baseline", 3, "restore it from git, or delete it and run `gates baseline`")
# Format 3 only adds a `Site` to some entries. Without any, the file stays one that older versions can read.
_WITHOUT_SITES = FORMAT._replace(version=2)


class Entry(NamedTuple):
    identity: Identity
    # Why it was added, if the baseline had to grow for it.
    reason: str | None = None
    site: Site = Site()


def _site_of(finding: Finding) -> Site:
    return finding.source.site if isinstance(finding.source, Debt) else Site(size=finding.size)


def _portable(identity: Identity) -> Identity:
    """The same in an ASCII locale, where a name arrives with its bytes escaped."""
    if identity.path.isascii() and identity.subject.isascii():
        return identity
    with suppress(UnicodeError):
        return Identity(*(it.encode(errors="surrogateescape").decode() for it in identity))
    return identity


class Match(NamedTuple):
    known: list[tuple[Finding, Entry]]
    new: list[Finding]
    unmatched: list[Entry]
    # Those of `new` that have an entry, but measure more than it allows.
    grown: Sequence[tuple[Finding, Entry]] = ()


@dataclass(frozen=True)
class Baseline:
    entries: Sequence[Entry]
    # The version of gates that wrote it.
    gates: str
    # Only in format 1: HEAD when an entry was last added.
    commit: str | None = None

    @classmethod
    def read(cls, repo: Repo, view: str) -> Self | None:
        data = repo.read(view, PATH)
        return None if data is None else cls._parse(data)

    @classmethod
    @lru_cache(maxsize=1)
    def _parse(cls, data: bytes) -> Self:
        """A run asks for it several times, and an editor at each keystroke."""
        header, lines = FORMAT.parse(data, PATH)
        entries: dict[tuple[Identity, str | None, object], Entry] = {}
        for number, line in lines:
            fields = [line.get(key) for key in ("rule", "path", "subject")]
            occurrence = line.get("occurrence", 1)
            site = Site(line.get("definition"), line.get("size"), line.get("sample", ""))
            if not (
                all(isinstance(value, str) for value in (*fields, site.sample))
                and isinstance(site.definition, str | None)
                and isinstance(site.size, int | None)
                and type(occurrence) is int
            ):
                raise FORMAT.damaged(PATH, number)
            identity = Identity(*map(str, fields))
            # A merge can double a line. Format 1 could not tell that from two equal findings, and counted both.
            key = (identity, site.definition, number if header["version"] == 1 else occurrence)
            # If two branches recorded different sizes, the merged code may have either.
            if key not in entries or linter_debt.has_grown(site, entries[key].site):
                entries[key] = Entry(identity, line.get("reason"), site)
        commit = header.get("commit")
        return cls(
            list(entries.values()), str(header.get("gates")), commit if isinstance(commit, str) else None
        )

    @cached_property
    def by_path(self) -> Mapping[str, Sequence[Entry]]:
        found = defaultdict(list)
        for entry in self.entries:
            found[_portable(entry.identity).path].append(entry)
        return dict(found)

    def render(self) -> bytes:
        lines, seen = [], Counter[tuple[Identity, str | None]]()
        for identity, reason, site in sorted(
            self.entries, key=lambda entry: (entry.reason or "", entry.site.size or 0)
        ):
            seen[identity, site.definition] += 1
            line: dict[str, object] = {
                "path": identity.path,
                "subject": identity.subject,
                "rule": identity.family,
            }
            line |= {
                key: value for key, value in site._asdict().items() if value != Site._field_defaults[key]
            }
            if (occurrence := seen[identity, site.definition]) > 1:
                line["occurrence"] = occurrence
            if reason:
                line["reason"] = reason
            lines.append(line)
        has_sites = any(entry.site != Site() for entry in self.entries)
        return (FORMAT if has_sites else _WITHOUT_SITES).render(lines, gates=self.gates)

    def match(self, findings: Sequence[Finding], exists: Callable[[str], bool]) -> Match:
        """Each entry excuses one finding. The entries of a file that is gone may follow it to its new name."""
        unused: defaultdict[Identity, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            unused[_portable(entry.identity)].append(entry)
        known, others = [], []
        for finding in findings:
            if entries := unused.get(_portable(finding.identity)):
                known.append((finding, entries.pop()))
            else:
                others.append(finding)
        of_lost_files: defaultdict[Identity, list[Entry]] = defaultdict(list)
        paths = {identity.path for identity, entries in unused.items() if entries and others}
        lost = {path for path in paths if not exists(path)}
        for identity in [identity for identity in unused if identity.path in lost]:
            of_lost_files[identity._replace(path="")] += unused.pop(identity)
        new = []
        for finding in others:
            if of_lost_files and (
                entries := of_lost_files.get(_portable(finding.identity)._replace(path=""))
            ):
                known.append((finding, entries.pop()))
            else:
                new.append(finding)
        return Match(
            known, new, [entry for group in (unused, of_lost_files) for it in group.values() for entry in it]
        )


def revoked_paths(context: Context[Any, Any]) -> frozenset[str]:
    """The files whose entries no longer count, because the change under test touches them."""
    if context.config.table("baseline").get("touched") != "fail":
        return frozenset()
    since = context.scope.since
    if since is None and (of_the_run := os.environ.get(TOUCHED_SINCE)):
        # A gate may run the project's tests, and those may run gates in another repository.
        since = context.repo.find_commit(of_the_run)
    return context.repo.changed_paths(context.scope.view, since)


def known(context: Context[Any, Any]) -> list[Finding]:
    """The findings that the baseline lists."""
    baseline = _read(context)
    return [finding for finding, _ in _match(baseline, context).known] if baseline else []


def excuses_a_moved_finding(context: Context[Any, Any]) -> bool:
    """Whether the entry of a file that is gone excuses a finding in another file."""
    baseline = _read(context)
    known = _match(baseline, context).known if baseline else []
    return any(_portable(it.identity).path != _portable(entry.identity).path for it, entry in known)


def apply(context: Context[Any, Any], already_at: Callable[[str, Sequence[Finding]], list[Finding]]) -> None:
    """Hides the known findings, and reports the entries that excuse none."""
    if (baseline := _read(context)) is None:
        return
    outcome, match = context.outcome, _match(baseline, context)
    remaining = _not_hidden(context, match)
    outcome.exempted["baseline"] = len(outcome.findings) - len(remaining)
    outcome.findings = []
    if context.scope.since is None and not getattr(context.options, "paths", None):
        _report_paid(context, match.unmatched)
        _report_shrunk(context, match.known)
    if loose := sum(
        linter_debt.is_more_exact(_site_of(finding), entry.site) for finding, entry in match.known
    ):
        context.note(
            f"the baseline has no function or size for {count(loose, 'finding')}, so those could move or grow "
            "unnoticed; run `gates baseline` to record them"
        )
    _explain_growth(match)
    if hint := _hint_of_a_renamed_step(baseline, match.new):
        context.note(hint)
    outcome.findings += remaining
    if match.new and baseline.gates != __version__:
        context.note(*_blame_upgrade(baseline, match.new, context.repo, already_at))


def hide_known(context: Context[Any, Any]) -> None:
    """As `apply`, for the findings of a few files. It reports nothing, and looks at few of the other files' entries."""
    outcome, baseline = context.outcome, _read(context)
    if baseline is None:
        return
    paths = {_portable(finding.identity).path for finding in outcome.findings}
    own = [entry for path in paths for entry in baseline.by_path.get(path, ())]
    match = _match(replace(baseline, entries=own), context)
    if match.new:
        lost = [path for path in baseline.by_path if context.files.blob_id(path) is None]
        match = _match(
            replace(baseline, entries=own + [it for path in lost for it in baseline.by_path[path]]), context
        )
    outcome.findings = _not_hidden(context, match)


def _not_hidden(context: Context[Any, Any], match: Match) -> list[Finding]:
    revoked = revoked_paths(context) if match.known else frozenset()
    for finding, _ in match.known:
        if finding.path in revoked:
            finding.help += "; it is in the baseline, but a file that you touch must be clean"
            # A step shows no help.
            if isinstance(finding.source, Debt):
                finding.message += "; it is in the baseline, but a file that you touch must be clean"
    hidden = {id(finding) for finding, _ in match.known if finding.path not in revoked}
    return [finding for finding in context.outcome.findings if id(finding) not in hidden]


def _read(context: Context[Any, Any]) -> Baseline | None:
    return Baseline.read(context.repo, INDEX if context.scope.view == INDEX else WORKING_TREE)


def _match(baseline: Baseline, context: Context[Any, Any]) -> Match:
    own = [entry for entry in baseline.entries if entry.identity.family.startswith(f"{context.gate.name}/")]
    findings = [*context.left_out, *context.outcome.findings]
    if context.gate.name.startswith(linter_debt.PREFIX):
        match = _match_of_linter(own, findings, context.repo)
    else:
        match = replace(baseline, entries=own).match(findings, context.repo.has)
    return _without_grown(match, findings)


def _without_grown(match: Match, findings: Sequence[Finding]) -> Match:
    """An entry does not excuse a finding that measures more than it did."""
    grown = [
        (finding, entry)
        for finding, entry in match.known
        if entry.site.size is not None and linter_debt.has_grown(_site_of(finding), entry.site)
    ]
    if not grown:
        return match
    unexcused = {id(finding) for finding in (*match.new, *(finding for finding, _ in grown))}
    return Match(
        [(finding, entry) for finding, entry in match.known if id(finding) not in unexcused],
        [finding for finding in findings if id(finding) in unexcused],
        match.unmatched,
        grown,
    )


def _match_of_linter(entries: Sequence[Entry], findings: Sequence[Finding], repo: Repo) -> Match:
    @cache
    def definitions_in(path: str) -> Definitions:
        file = repo.root / path
        return Definitions(path, file.read_bytes() if file.is_file() else b"")

    def is_gone(debt: Debt) -> bool:
        path, name = debt.identity.path, debt.site.definition
        return not repo.has(path) or bool(name and not definitions_in(path).may_have(name))

    @cache
    def files_when_recorded() -> frozenset[str]:
        commit = history.last_change(repo, PATH)
        return frozenset(repo.files(commit).paths() if commit else ())

    pairs = linter_debt.pair(
        [finding.source._replace(identity=_portable(finding.identity)) for finding in findings],
        [Debt(_portable(entry.identity), entry.site) for entry in entries],
        is_gone,
        # Two files that stood side by side are not one file under two names.
        lambda old, new: not {old, new} <= files_when_recorded(),
    )
    used = set(pairs.values())
    return Match(
        [(finding, entries[pairs[number]]) for number, finding in enumerate(findings) if number in pairs],
        [finding for number, finding in enumerate(findings) if number not in pairs],
        [entry for index, entry in enumerate(entries) if index not in used],
    )


def _explain_growth(match: Match) -> None:
    for finding, entry in match.grown:
        finding.message += f"; it has grown from {entry.site.size} in the baseline"


def _hint_of_a_renamed_step(baseline: Baseline, new: Sequence[Finding]) -> str | None:
    """If a linter's step has no entries, and another step has one for the same finding."""
    gates = {entry.identity.family.partition("/")[0] for entry in baseline.entries} if new else set()
    for finding in new:
        gate, _, rule = finding.identity.family.partition("/")
        for other in sorted(gates) if gate.startswith(linter_debt.PREFIX) and gate not in gates else ():
            former = finding.identity._replace(family=f"{other}/{rule}")
            if any(entry.identity == former for entry in baseline.by_path.get(finding.path, ())):
                return (
                    f"the baseline has such findings for the step `{other.removeprefix(linter_debt.PREFIX)}`; "
                    f"if you renamed that step, replace `{other}/` with `{gate}/` in {PATH}"
                )
    return None


def _report_shrunk(context: Context[Any, Any], known: Sequence[tuple[Finding, Entry]]) -> None:
    if sizes := [
        f"{finding.path}:{finding.line} from {entry.site.size} to {_site_of(finding).size}"
        for finding, entry in known
        if linter_debt.has_grown(entry.site, _site_of(finding))
    ]:
        message = (
            f"{count(len(sizes), 'size')} shrank ({some(sizes)}); run `gates baseline` to keep that gain"
        )
        context.report(PAID, PATH, None, message, "commit the tighter baseline", subject="sizes")


def _is_unseen(context: Context[Any, Any], entry: Entry) -> bool:
    return not context.selection.is_asked(entry.identity.path) or any(
        it(entry.identity) for it in context.unseen
    )


def _report_paid(context: Context[Any, Any], unmatched: Sequence[Entry]) -> None:
    if paid := [entry for entry in unmatched if not _is_unseen(context, entry)]:
        examples = some([_in_words(entry) for entry in sorted(paid, key=lambda entry: entry.identity)])
        message = f"the baseline still lists {count(len(paid), 'finding')}, now gone ({examples})"
        help = "run `gates baseline` to remove those entries, so that they cannot excuse a new finding"
        # A step shows no help.
        if context.gate.name.startswith(linter_debt.PREFIX):
            message += "; run `gates baseline` to tighten it"
        context.report(PAID, PATH, None, message, help, subject="")


def _in_words(entry: Entry) -> str:
    family, path, subject = entry.identity
    if not family.startswith(linter_debt.PREFIX):
        return f"`{subject}` in {path}"
    rule, definition = family.partition("/")[2], entry.site.definition
    return f"{rule} in `{without_tag(definition)}` of {path}" if definition else f"{rule} in {path}"


def _blame_upgrade(
    baseline: Baseline,
    new: Sequence[Finding],
    repo: Repo,
    already_at: Callable[[str, Sequence[Finding]], list[Finding]],
) -> list[str]:
    """Marks the findings that another version of gates would have recorded, had it seen them."""
    upgrade = f"the baseline was written by gates {baseline.gates}, and this is {__version__}"
    written = baseline.commit or history.last_change(repo, PATH)
    if not (commit := written and repo.find_commit(written)):
        return [
            f"{upgrade}; some findings may come from the upgrade, but this clone lacks the commit that would show which"
        ]
    caused = already_at(commit, new)
    for finding in caused:
        finding.message += " (not new: reported since an upgrade of gates)"
    remedy = "`gates baseline --allow-increase --reason …` adds them"
    return [f"{upgrade}; the upgrade caused {count(len(caused), 'finding')}, and {remedy}"] if caused else []


class Update(NamedTuple):
    total: int
    added: int
    paid: int
    # Entries that got a smaller size, or their first definition or size.
    tightened: int = 0
    is_changed: bool = False
    # Findings that kept the baseline from being written.
    refused: Sequence[Finding] = ()


def update(repo: Repo, examined: Sequence[Context[Any, Any]], *, reason: str | None) -> Update:
    """Records the findings of some gates. An existing baseline grows only with a `reason`."""
    old = Baseline.read(repo, WORKING_TREE)
    baseline = old or Baseline([], __version__)
    ran = tuple(f"{context.gate.name}/" for context in examined)
    entries = [entry for entry in baseline.entries if not entry.identity.family.startswith(ran)]
    added: list[Finding] = []
    paid = tightened = 0
    for context in examined:
        match = _match(baseline, context)
        unseen = [entry for entry in match.unmatched if _is_unseen(context, entry)]
        entries += [*(_renewed(entry, finding) for finding, entry in match.known), *unseen]
        tightened += sum(
            linter_debt.is_more_exact(_site_of(finding), entry.site)
            or linter_debt.has_grown(entry.site, _site_of(finding))
            for finding, entry in match.known
        )
        _explain_growth(match)
        added += match.new
        paid += len(match.unmatched) - len(unseen)
    if old and added and reason is None:
        if hint := _hint_of_a_renamed_step(old, added):
            added[-1].message += f"; {hint}"
        return Update(len(old.entries), 0, 0, refused=added)
    entries += [Entry(finding.identity, reason, _site_of(finding)) for finding in added]
    before, after = repo.read(WORKING_TREE, PATH), Baseline(entries, __version__).render()
    merging.write(repo, PATH, after)
    return Update(len(entries), len(added), paid, tightened, after != before)


def _renewed(entry: Entry, finding: Finding) -> Entry:
    site = _site_of(finding)
    if site.definition is None:
        # A file that does not parse today keeps what was known of it.
        site = entry.site._replace(size=site.size or entry.site.size)
    return Entry(finding.identity, entry.reason, site)
