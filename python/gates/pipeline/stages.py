"""The way of one gate from its scope to its verdict.

The canary runs first. Then the gate checks, and the pipeline adds what it could not parse and the patterns
that match nothing. `--staged`, PATHS and `--since` narrow the findings, a fix acts on those that are left,
the baseline hides the known ones, and what remains decides the verdict.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import product
from operator import attrgetter
from typing import Any

from gates._core import selected
from gates.api import Console, Context, Gate
from gates.errors import GatesError
from gates.languages.source import decode, language_of
from gates.outcome import Evidence, Finding, Identity, Outcome, Severity, Verdict
from gates.pipeline import baseline, canary, registry
from gates.pipeline.canary import default_options
from gates.wording import count, some
from gates.workspace import Workspace
from gates.workspace.config import Config
from gates.workspace.repo import INDEX, WORKING_TREE
from gates.workspace.scope import Scope

AnyContext = Context[Any, Any]


def run(
    gate: Gate,
    workspace: Workspace,
    scope: Scope,
    options: Any = None,
    *,
    strict: bool = False,
    console: Console | None = None,
) -> Outcome:
    """`options` are the gate's own, and None stands for their defaults."""
    with registry.blaming_plugin(gate.name):
        context = _start(gate, workspace, scope, options, console)
        checked = _check(context)
        _narrow(context)
        _look_beyond_the_scope(context)
        for fix in _chosen(gate.fixes, context.options):
            context.in_baseline = baseline.known(context)
            fix(context, checked)
        if context.judges_the_tree:
            baseline.apply(context, partial(_already_at, context))
    _decide(context.outcome, strict=strict)
    if context.outcome.verdict is Verdict.NOT_APPLICABLE:
        _mention_untracked_files(context)
    return context.outcome


def run_with_focus(gate: Gate, workspace: Workspace, focus: Collection[str]) -> tuple[Outcome, Any]:
    """For an editor at a keystroke, after a whole run has passed the canary. It gives the findings that the baseline does
    not hide, and what the gate's `check` returned, but no verdict.
    """
    context: AnyContext = Context(
        gate, workspace, Scope(focus=focus), default_options(gate), Console(), registry
    )
    checked = _check(context)
    baseline.hide_known(context)
    return context.outcome, checked


def act(gate: Gate, workspace: Workspace, scope: Scope, options: Any, console: Console) -> list[str] | None:
    """Runs the action that the options ask for, such as `--accept`, and gives its lines. None if they ask for none."""
    for action in _chosen(gate.actions, options):
        with registry.blaming_plugin(gate.name):
            return list(action(_start(gate, workspace, scope, options, console)))
    return None


def examine(gate: Gate, workspace: Workspace) -> AnyContext:
    """Everything that the gate finds, before the baseline hides any."""
    with registry.blaming_plugin(gate.name):
        context = _start(gate, workspace, scope_in_check(gate, workspace.config, Scope()), None, None)
        _check(context)
        _narrow(context)
    # They are outside the members that switch the gate on, so the baseline has no use for them.
    context.left_out.clear()
    return context


def scope_in_check(gate: Gate, config: Config, scope: Scope) -> Scope:
    """A gate that only members switch on is run on their folders."""
    if gate.name == "cite" or gate.name in config.tables:
        return scope
    return scope._replace(paths=[member.folder for member in config.members if gate.name in member.tables])


def _chosen(functions: Mapping[str, Callable[..., Any]], options: Any) -> list[Callable[..., Any]]:
    return [function for name, function in functions.items() if getattr(options, name) not in (None, False)][
        :1
    ]


def _start(
    gate: Gate, workspace: Workspace, scope: Scope, options: Any, console: Console | None
) -> AnyContext:
    if gate.name not in registry.BUILT_IN and gate.name in registry.plugins():
        registry.check_config(workspace.config, gate.name)
    canary.run(gate, workspace)
    options = default_options(gate) if options is None else options
    if typed := [workspace.repo.relative(path) for path in getattr(options, "paths", None) or ()]:
        scope = scope._replace(paths=() if "" in typed else typed)
    return Context(gate, workspace, scope, options, console or Console(), registry)


def _check(context: AnyContext) -> Any:
    outcome = context.outcome
    outcome.display.evidence = partial(_source_lines, context)
    if context.scope.note:
        context.note(context.scope.note)
    checked = context.gate.check(context)
    if context.judges_the_tree:
        _check_patterns(context)
    _report_unparsed(context)
    outcome.findings.sort(key=attrgetter("path", "line", "column", "rule"))
    seen: dict[Identity, int] = {}
    for finding in outcome.findings:
        finding.occurrence = seen[finding.identity] = seen.get(finding.identity, -1) + 1
    if undeclared := {finding.rule for finding in outcome.findings} - {
        rule.id for rule in context.gate.rules
    }:
        raise ValueError(f"it reports `{min(undeclared)}`, which is not among its rules")
    return checked


def _check_patterns(context: AnyContext) -> None:
    name, rule, scope = context.gate.name, context.gate.unused_pattern, context.scope
    is_in_focus = scope.focus is None or not set(scope.focus).isdisjoint(context.config.files)
    if rule is None or not is_in_focus or not any(part.table(name) for part in context.config.parts):
        return
    # The index is much quicker to list than the working tree, which is asked only about what that lacks.
    quick = context.repo.files(INDEX) if scope.view == WORKING_TREE else context.files
    for part, key in product(context.config.parts, registry.pattern_keys_of(name)):
        written = {pattern: [part.rooted(pattern).lstrip("!")] for pattern in part.table(name).get(key, ())}
        unused = [
            it
            for it, rooted in written.items()
            if not (quick.matching(rooted) or context.files.matching(rooted))
        ]
        if key == "include" and written and len(unused) == len(written) and not scope.is_commit:
            raise part.fault(
                f"`include` in [{name}] matches no tracked file; correct its patterns", name, key
            )
        staged = context.selection.staged
        for pattern in unused:
            if staged is None or selected(written[pattern], list(staged)):
                message, help = (
                    f"`{pattern}` in `{key}` matches no tracked file",
                    "correct the pattern, or remove it",
                )
                context.report_in_config(
                    rule, (name, key, pattern), message, help, subject=pattern, config=part
                )


def _report_unparsed(context: AnyContext) -> None:
    name, unparsed = context.gate.name, context.unparsed
    if not unparsed:
        return
    rule = next(rule for rule in context.gate.rules if rule.id == f"{name}/unparsed")
    for path, error in unparsed.items():
        context.unchecked(error.reason)
        message, help = (
            f"not all of this file was checked: {error}",
            f"mend it, or list it under `exclude` in [{name}]",
        )
        context.report(
            rule,
            path,
            error.line,
            message,
            help,
            subject=error.reason,
            depends_on=() if context.reads_everywhere else None,
        )
    context.unseen.append(lambda known: known.path in unparsed and known.family != rule.id)
    if not context.outcome.examined and (named := sorted(filter(context.selection.is_named, unparsed))):
        context.skip(
            f"{count(len(named), 'file')} could not be parsed ({some(named)}), and nothing else was found to check; "
            "mend or exclude them"
        )


def _narrow(context: AnyContext) -> None:
    selection, since = context.selection, context.scope.since
    related = [
        (it, (it.path, *it.depends_on)) for it in context.outcome.findings if it.depends_on is not None
    ]
    _leave_out(context, [finding for finding, paths in related if not selection.is_named(*paths)])
    # A change can cause a finding in ways that no gate foresees. So one is left out only if it was there before.
    aside = [it for it, paths in related if selection.is_named(*paths) and not selection.is_affected(*paths)]
    if aside and since is None and (head := context.repo.find_commit("HEAD")):
        known = set(map(id, baseline.known(context)))
        unknown = [finding for finding in aside if id(finding) not in known]
        _leave_out(
            context,
            [finding for finding in aside if id(finding) in known] + _already_at(context, head, unknown),
        )
    if since:
        # Where a touched file must be clean, its old findings count too.
        touched = baseline.revoked_paths(context)
        old = [it for it in _already_at(context, since, context.outcome.findings) if it.path not in touched]
        context.exempted("before-since", len(old))
        _leave_out(context, old)


def _look_beyond_the_scope(context: AnyContext) -> None:
    """A renamed file takes its baseline entries along. If it is outside the scope, they must excuse nothing inside."""
    is_narrow = context.scope.paths or context.selection.staged is not None
    if is_narrow and context.judges_the_tree and baseline.excuses_a_moved_finding(context):
        seen = Counter(it.identity for it in (*context.left_out, *context.outcome.findings))
        # With the default options, so that nothing outside the scope is run or fixed.
        everywhere = _all_findings(context, context.scope.view, default_options(context.gate))
        context.left_out += [it for it in everywhere if it.occurrence >= seen[it.identity]]


def _all_findings(context: AnyContext, view: str, options: Any) -> list[Finding]:
    scope = Scope(view, is_comparison=True)
    other: AnyContext = Context(context.gate, context.workspace, scope, options, Console(), registry)
    _check(other)
    return other.outcome.findings


def _leave_out(context: AnyContext, findings: Sequence[Finding]) -> None:
    if not findings:
        return
    leaving = set(map(id, findings))
    context.left_out += findings
    context.outcome.findings = [finding for finding in context.outcome.findings if id(finding) not in leaving]


def _already_at(context: AnyContext, commit: str, findings: Sequence[Finding]) -> list[Finding]:
    """Those of `findings` that the gate reports at an earlier commit too, and no less severely."""
    if not findings:
        return []
    try:
        earlier = _all_findings(context, commit, context.options)
    except GatesError as error:
        raise GatesError(f"in commit {commit[:12]}, which this run compares with: {error}") from None
    unmatched = Counter((_across_commits(finding), finding.severity) for finding in earlier)
    old = []
    for finding in findings:
        keys = [(_across_commits(finding), severity) for severity in (finding.severity, Severity.ERROR)]
        if key := next(filter(unmatched.__getitem__, keys), None):
            unmatched[key] -= 1
            old.append(finding)
    return old


def _across_commits(finding: Finding) -> Hashable:
    return finding.identity if finding.origin is None else (finding.identity.family, finding.origin)


def _decide(outcome: Outcome, *, strict: bool) -> None:
    outcome.unchecked = dict(sorted(outcome.unchecked.items()))
    if any(strict or finding.severity is Severity.ERROR for finding in outcome.findings):
        if outcome.verdict is Verdict.SKIPPED and outcome.reason:
            # The evidence is still missing.
            outcome.notes.insert(0, outcome.reason)
        outcome.verdict, outcome.reason = Verdict.FAILED, None
    elif outcome.verdict is not Verdict.SKIPPED:
        outcome.verdict = Verdict.PASSED if outcome.examined else Verdict.NOT_APPLICABLE
        outcome.reason = None if outcome.examined else outcome.reason or "there was nothing to check"


def _mention_untracked_files(context: AnyContext) -> None:
    gate, selection = context.gate, context.selection
    # A reference can stand in any file.
    reads_files = (gate.reads or gate.name == "cite") and context.judges_the_tree
    if not reads_files or context.scope.view != WORKING_TREE:
        return
    # Listing them takes the git program, and a hint is no reason to fail without it.
    with suppress(GatesError):
        paths = list(filter(gate.reads, selection.included(context.repo.untracked_paths())))
        if paths := [path for path in paths if selection.is_named(path) and path not in context.config.files]:
            context.note(f"only files that git tracks are checked; run `git add` to include {some(paths)}")


def _source_lines(context: AnyContext, findings: Sequence[Finding]) -> list[Evidence]:
    @cache
    def lines(path: str) -> dict[int, str]:
        data = context.files.read(path)
        return dict(enumerate(decode(data, language_of(path)).split("\n"), 1)) if data else {}

    return [finding.evidence or Evidence(lines(finding.path).get(finding.line), []) for finding in findings]
