"""From the registry and what its pointers lead to, to an outcome."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from gates._core import selected
from gates.checks import registry
from gates.checks.gate import Scope
from gates.checks.rules import entries, prohibitions, rules
from gates.checks.rules.entries import DOCUMENTS, NEEDS, Entry, Pointer
from gates.checks.rules.pointers import Resolver
from gates.checks.rules.standing import Standing, State
from gates.checks.witness import SourceWitness
from gates.errors import GatesError
from gates.outcome import Debt, Finding, Outcome, Verdict
from gates.wording import clipped, count, some
from gates.workspace import Workspace
from gates.workspace.config import Config, load
from gates.workspace.repo import INDEX, WORKING_TREE

_DEFAULT_DOCUMENTS = ("AGENTS.md", "CONTRIBUTING.md")
_FAULTS = {State.UNRESOLVED: rules.UNRESOLVED, State.INERT: rules.INERT}
_UNSEEN = {State.UNCHECKED: "undecided", State.ASSERTED: "not-read-back"}
_STATUSES = {State.RESOLVED: "enforced", State.UNCHECKED: "unchecked", State.ASSERTED: "asserted"}
_MAX_SHOWN = 160


class Judged(NamedTuple):
    entry: Entry
    standings: Mapping[Pointer, Standing]

    @property
    def status(self) -> str:
        states = {it.state for it in self.standings.values()}
        return next((word for state, word in _STATUSES.items() if state in states), "unenforced")

    @property
    def backing(self) -> set[State]:
        """Of the pointers that fit its class."""
        return {it.state for pointer, it in self.standings.items() if pointer.fits == self.entry.category}


def inspect(workspace: Workspace, scope: Scope, observed: Mapping[str, bool] | None = None) -> Outcome:
    """`observed` says, for each setting that was read back from the forge, whether it is on."""
    is_past = scope.view not in (WORKING_TREE, INDEX)
    if is_past:
        workspace = workspace._replace(config=_config_at(workspace, scope.view))
    config, resolver = workspace.config, Resolver(workspace, scope.view, observed or {})
    documents = (
        {} if is_past else {path: resolver.read(path) for path in _documents(config, resolver.files.paths())}
    )
    return replace(judge(config, resolver.follow, documents), _witness=SourceWitness(resolver.files))


def judge(
    config: Config, follow: Callable[[Pointer], Standing], documents: Mapping[str, str | None]
) -> Outcome:
    judged = [
        Judged(it, {pointer: follow(pointer) for pointer in it.pointers}) for it in entries.read(config)
    ]
    followed = [(it.entry.name, *pair) for it in judged for pair in it.standings.items()]
    unchecked = Counter(_UNSEEN[it.state] for _, _, it in followed if it.state in _UNSEEN)
    examined = len(followed) - unchecked.total()
    unchecked.update("unreadable" for text in documents.values() if text is None)
    doubted = [
        f"`{it.entry.name}`"
        for it in judged
        if State.UNCHECKED in it.backing and State.RESOLVED not in it.backing
    ]
    verdict, reason = Verdict.PASSED, None
    if doubted:
        verdict, reason = (
            Verdict.SKIPPED,
            f"cannot tell whether {some(doubted)} is enforced; add a pointer that can be followed",
        )
    elif followed and not examined:
        verdict, reason = (
            Verdict.SKIPPED,
            "no pointer could be confirmed from the repository; add one that can",
        )
    elif not followed:
        verdict, reason = Verdict.NOT_APPLICABLE, f"no [rules.NAME] in {config.file} has a pointer"
    listed = list(_unenforced(config, judged, documents))
    unseen = {f"{name} {pointer}" for name, pointer, it in followed if it.state in _UNSEEN}
    return Outcome(
        "rules",
        verdict,
        reason,
        examined,
        dict(sorted(unchecked.items())),
        [finding for it in judged for finding in _findings(config, it)],
        notes=[
            f"`{name}`: `{pointer}` is {it.state}: {it.why}"
            for name, pointer, it in followed
            if it.state in _UNSEEN
        ],
        details={"rules": list(map(_described, judged)), "prohibitions": listed},
        _summary=lambda _: list(_summary(judged, listed)),
        _is_unseen=lambda debt: debt.subject in unseen,
    )


def _config_at(workspace: Workspace, commit: str) -> Config:
    """Today's registry would make a pointer that was born broken look like old debt."""
    with suppress(GatesError):
        config = load(workspace.repo, commit, registry.SCHEMA)
        entries.read(config)
        return config
    return Config()


def _documents(config: Config, tracked: list[str]) -> list[str]:
    patterns = config.table("rules").get(DOCUMENTS)
    if patterns is None:
        return [it for it in _DEFAULT_DOCUMENTS if it in tracked]
    # The shapes are not yet checked, and a wrong one has its own message.
    entries.read(config)
    for pattern in patterns:
        if not pattern.startswith("!") and not selected([pattern], tracked):
            message = (
                f"`{pattern}` in `{DOCUMENTS}` matches no tracked file; correct it, or `git add` the file"
            )
            raise config.fault(message, "rules", DOCUMENTS)
    return selected(patterns, tracked) if patterns else []


def _findings(config: Config, judged: Judged) -> Iterator[Finding]:
    name, _, category, _ = judged.entry
    place = entries.place_of(config, name)
    for pointer, standing in judged.standings.items():
        if rule := _FAULTS.get(standing.state):
            yield Finding._about(
                rule,
                Debt(rule.id, config.file, f"{name} {pointer}"),
                f"`{name}` points at `{pointer}`, but {standing.why}",
                standing.remedy,
                (config.line_of(*place, str(pointer)), 1, 0),
            )
    if category in NEEDS and not judged.backing:
        yield Finding._about(
            rules.UNFIT_CLASS,
            Debt(rules.UNFIT_CLASS.id, config.file, name),
            f"`{name}` has the class `{category}`, and no pointer that fits it",
            f"add {NEEDS[category]}; or make it `guidance` or `staged`",
            (config.line_of(*place), 1, 0),
        )


def _unenforced(
    config: Config, judged: Sequence[Judged], documents: Mapping[str, str | None]
) -> Iterator[dict[str, Any]]:
    """A sentence is left out if a rule that is enforced, or is listed itself, stands for it."""
    covering = []
    for it in judged:
        name, text, _, _ = it.entry
        is_listed = it.status != "enforced" and prohibitions.forbids(text)
        if is_listed or it.status == "enforced":
            covering.append((f"`{name}`", prohibitions.words(text)))
        if is_listed:
            line = config.line_of(*entries.place_of(config, name))
            yield {"path": config.file, "line": line, "text": " ".join(text.split()), "rule": name}
    for path, markdown in documents.items():
        for line, text, block in prohibitions.find(markdown or ""):
            said = f" {prohibitions.words(text)} "
            if not any(name in block or said in f" {whole} " for name, whole in covering):
                yield {"path": path, "line": line, "text": text, "rule": None}


def _described(judged: Judged) -> dict[str, Any]:
    pointers = {str(pointer): it.state.value for pointer, it in judged.standings.items()}
    return {
        "name": judged.entry.name,
        "class": judged.entry.category,
        "status": judged.status,
        "pointers": pointers,
    }


def _summary(judged: Sequence[Judged], listed: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    if statuses := Counter(it.status for it in judged):
        yield f"{count(len(judged), 'rule')}: {', '.join(f'{n:,} {it}' for it, n in sorted(statuses.items()))}"
    if listed:
        yield f"{count(len(listed), 'prohibition')} that nothing is known to enforce:"
    for it in listed:
        yield f"  {it['path']}:{it['line']}: {clipped(it['text'], _MAX_SHOWN)}"
