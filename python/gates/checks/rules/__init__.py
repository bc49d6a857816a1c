"""`gates rules`: each of the project's own rules points at something that really enforces it.

`entries` reads the rules from the config, and `pointers` follows each pointer to a test, hook, target, job or gate.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from gates._core import selected
from gates.api import Context, Example, Gate, GatesError, Option, Rule, Severity
from gates.checks.rules import entries, prohibitions
from gates.checks.rules.entries import DOCUMENTS, NEEDS, Entry, Pointer
from gates.checks.rules.pointers import Resolver
from gates.checks.rules.standing import Standing, State
from gates.options import API_URL, REQUEST_TIMEOUT
from gates.wording import clipped, count, some
from gates.workspace.config import Config

UNRESOLVED = Rule(
    "rules/unresolved",
    Severity.ERROR,
    "A rule points at a test, hook, target, job, step or gate that does not exist.",
    "The config says that the rule is enforced, but what enforced it was renamed or removed. Only tracked "
    "files count. Correct the pointer, or remove it and change the rule's class. A pointer that gates "
    "cannot follow is counted as `undecided` instead. That goes for a test that a condition may skip, a "
    "file that does not parse, a hook that may come from lefthook's `extends` or `remotes` or a JSONC "
    "config, a target for which `gates make` answers `review`, a computed `continue-on-error`, and a "
    "reusable workflow that nothing here calls.",
)
INERT = Rule(
    "rules/inert",
    Severity.ERROR,
    "A rule points at something that exists, but does not run or cannot fail.",
    "Switch it on, or remove the pointer. A test enforces nothing if a mark always skips it or expects it "
    "to fail. Nor does a hook with `skip: true`, or with only stages such as `manual` and `post-commit`. "
    "Nor does a job that has `continue-on-error`, starts only by hand, or has a false `if` on itself or on "
    "a job that it needs. A gate must be run by `gates check` or by a step, with some rule on. With "
    "--remote, a `forge:` setting must be on for every configured branch, though some people may bypass "
    "it. `required_reviews` means at least one approval, and `required_checks` at least one check.",
)
UNFIT_CLASS = Rule(
    "rules/unfit-class",
    Severity.ERROR,
    "A rule's class says how it is enforced, but it has no pointer of that kind.",
    "`hook` needs a `hook:` pointer, `review-gate` needs `forge:required_reviews`, and `ci-gate` any other pointer. "
    "A rule that nothing enforces is `guidance`, or `staged` if that is planned.",
)

_DEFAULT_DOCUMENTS = ("AGENTS.md", "CONTRIBUTING.md")
_FAULTS = {State.UNRESOLVED: UNRESOLVED, State.INERT: INERT}
_UNSEEN = {State.UNCHECKED: "undecided", State.ASSERTED: "not-read-back"}
_STATUSES = {State.RESOLVED: "enforced", State.UNCHECKED: "unchecked", State.ASSERTED: "asserted"}
_MAX_SHOWN = 160


class Options(NamedTuple):
    remote: Annotated[
        bool, Option("Ask GitHub whether each `forge:` setting is on, for the repository in [forge].")
    ] = False
    api_url: Annotated[str | None, API_URL._replace(needs=["--remote"])] = None
    timeout: Annotated[float | None, REQUEST_TIMEOUT._replace(needs=["--remote"])] = None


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


def check(context: Context[Any, Options]) -> None:
    options, is_commit = context.options, context.scope.is_commit
    config = _config_at_commit(context) if is_commit else context.config
    observed: dict[str, bool] = {}
    unreadable: list[str] = []
    if options.remote:
        from gates.checks.rules.forge import observe

        observed, unreadable = observe(context.workspace, options.api_url, options.timeout)
    resolver = Resolver(context, config, observed)
    documents = (
        {} if is_commit else {path: resolver.read(path) for path in _documents(config, context.files.paths())}
    )
    judged = [
        Judged(it, {pointer: resolver.follow(pointer) for pointer in it.pointers})
        for it in entries.read(config)
    ]
    for it in judged:
        _report(context, config, it)
    _count(context, judged)
    context.if_nothing_examined(f"no [rules.NAME] in {config.file} has a pointer")
    context.unchecked("unreadable", sum(text is None for text in documents.values()))
    if options.remote and "not-read-back" in context.outcome.unchecked:
        from gates.tools.github.live import BLIND

        context.skip(BLIND)
        context.note(*unreadable)
    listed = list(_unenforced(config, judged, documents))
    context.outcome.details |= {"rules": list(map(_described, judged)), "prohibitions": listed}
    context.summarize(*_summary(judged, listed))


def _count(context: Context[Any, Options], judged: Sequence[Judged]) -> None:
    unseen = set()
    for name, pointer, standing in ((it.entry.name, *pair) for it in judged for pair in it.standings.items()):
        if standing.state in _UNSEEN:
            context.unchecked(_UNSEEN[standing.state])
            context.note(f"`{name}`: `{pointer}` was not checked: {standing.why}")
            unseen.add(f"{name} {pointer}")
        else:
            context.examined()
    context.unseen.append(lambda known: known.subject in unseen)
    if doubted := [
        f"`{it.entry.name}`"
        for it in judged
        if State.UNCHECKED in it.backing and State.RESOLVED not in it.backing
    ]:
        context.skip(
            f"cannot tell whether {some(doubted)} is enforced; add a pointer that gates can check, such as a test with no skip"
        )
    elif unseen and not context.outcome.examined:
        context.skip(
            "none of the pointers could be checked; add one to a test, hook or job of this repository"
        )


def _config_at_commit(context: Context[Any, Options]) -> Config:
    """With today's rules, a pointer that was broken from the start would look like an old finding."""
    with suppress(GatesError):
        config = context.gates.read_config(context.repo, context.scope.view)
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


def _report(context: Context[Any, Options], config: Config, judged: Judged) -> None:
    name, _, category, _ = judged.entry
    keys = entries.place_of(config, name)
    for pointer, standing in judged.standings.items():
        if rule := _FAULTS.get(standing.state):
            message, subject = f"`{name}` points at `{pointer}`, but {standing.why}", f"{name} {pointer}"
            context.report_in_config(
                rule, (*keys, str(pointer)), message, standing.remedy, subject=subject, config=config
            )
    if category in NEEDS and not judged.backing:
        message = f"`{name}` has the class `{category}`, but no pointer of that kind"
        help = f"add {NEEDS[category]}; or change its class to `guidance` (advice) or `staged` (enforcement is planned)"
        context.report_in_config(UNFIT_CLASS, keys, message, help, subject=name, config=config)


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
        yield f"{count(len(listed), 'prohibition')} (`never` or `must not`) that nothing is known to enforce:"
    for it in listed:
        yield f"  {it['path']}:{it['line']}: {clipped(it['text'], _MAX_SHOWN)}"


def _config_with(category: str, *pointers: str) -> str:
    return f'[rules.canary]\ntext = "A rule."\nclass = "{category}"\npointers = {list(pointers)}\n'


_HOOK = "pre-commit: {commands: {lint: {run: lint}}}\n"
_JOB = "on: push\njobs: {unit: {steps: []}}\n"

GATE = Gate(
    name="rules",
    summary="Check that the test, hook or CI job behind each of your project's rules exists and runs.",
    rules=(UNRESOLVED, INERT, UNFIT_CLASS),
    check=check,
    settings=entries.Settings,
    options=Options,
    examples=[
        Example(
            "a pointer to a test that is gone or skipped is reported, and one to a test that runs is not",
            sound={
                "gates.toml": _config_with("ci-gate", "test:t.py::test_one", "test:t.py::test_two"),
                "t.py": "def test_one(): ...\ndef test_two(): ...\n",
            },
            faulty={"t.py": "@skip('later')\ndef test_one(): ...\n"},
            reports=[UNRESOLVED, INERT],
        ),
        Example(
            "so is a pointer to a recipe, a hook or a job",
            sound={
                "gates.toml": _config_with(
                    "hook", "just:unit", "hook:lint", "workflow:ci.yml::unit", "gate:cite"
                ),
                "justfile": "unit:\n",
                "lefthook.yml": _HOOK,
                ".github/workflows/ci.yml": _JOB,
            },
            faulty={
                "justfile": "x := '\nunit:\n'\n",
                "lefthook.yml": _HOOK.replace("run:", "skip: true, run:"),
                ".github/workflows/ci.yml": _JOB.replace("steps:", "if: false, steps:"),
            },
            reports=[UNRESOLVED, INERT, INERT],
        ),
    ],
)
