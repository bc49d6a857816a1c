"""`gates claims`: the tests that declare an invariant, and what backs each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from gates.api import Argument, Context, Example, Gate, Option
from gates.checks.claims import rules
from gates.checks.claims.census import SYNTAX, Claim, claims_in
from gates.languages.registries import reading
from gates.languages.registries.model import Intent, Registry, Survey
from gates.languages.source import decode
from gates.languages.tests import is_source
from gates.options import JOBS
from gates.wording import count, some
from gates.workspace.repo import WORKING_TREE

_REPLAY = Option(
    "Make each `refuted:` edit in a copy, and require its test to fail. With --since, replay only the claims whose test, "
    "edited file, or enum or table changed.",
    excludes=["--staged"],
)


class Options(NamedTuple):
    paths: Annotated[
        list[str] | None,
        Argument("Check only the claims whose test or tested code is here; all by default.", "[PATHS]..."),
    ] = None
    replay: Annotated[bool, _REPLAY] = False
    jobs: Annotated[int, JOBS._replace(needs=["--replay"])] = 1


Claims = Context[Any, Options]


def check(context: Claims) -> None:
    # A claim and its registry may lie on different sides of the scope.
    paths = context.sources(everywhere=True)
    survey = reading.survey((path, context.read(path)) for path in context.with_progress(paths))
    for path, error in survey.unparsed.items():
        data = context.read(path)
        if context.selection.is_asked(path) and (data is None or "invariant:" in decode(data, None).lower()):
            context.unparsed[path] = error
    everywhere = claims_in(survey, context.read)
    for claim in everywhere:
        _report(context, claim)
    unanchored = _report_unanchored(context, survey, everywhere)
    claims = [claim for claim in everywhere if context.selection.is_asked(*claim.paths())]
    context.examined(len(claims))
    context.if_nothing_examined("no test has `invariant:` in its docstring or comment")
    # `--since` and the baseline ask about old commits, whose code is never run.
    is_replaying = context.options.replay and context.scope.view == WORKING_TREE
    if is_replaying:
        from gates.checks.claims.replay import replay

        replay(context, claims, context.options.jobs)
    statuses = Counter(it.status for claim in claims for it in claim.refutations)
    if is_replaying and claims and statuses.keys() <= {"prose", "inapplicable"}:
        context.skip(
            "no claim has a `refuted:` edit that can be replayed; `gates explain claims/unrefuted` shows how to write one"
        )
    context.unchecked("prose-refutation", statuses["prose"])
    context.unchecked("not-replayed", statuses["not-replayed"])
    if not is_replaying or statuses["not-replayed"]:
        context.unseen.append(lambda known: any(known.family == rule.id for rule in rules.REPLAYED))
    _describe(context, claims, unanchored, statuses)


def _report(context: Claims, claim: Claim) -> None:
    test = claim.test
    if not claim.refutations:
        message = f"`{test.name}` claims an invariant, but records no edit that makes it fail"
        help = f"break the code, see the test fail, and write under the claim: {SYNTAX}"
        context.report(
            rules.UNREFUTED, test.path, test.line, message, help, subject=test.name, depends_on=claim.paths()
        )
    for it in claim.refutations:
        if it.fault:
            message = f"the `refuted:` edit of `{test.name}` cannot be applied: {it.fault}"
            claim.report(context, rules.BAD_REFUTATION, it, message, it.fault.remedy)
    if test.is_ratchet or (test.marker and test.marker.intent is Intent.PARTIAL and test.marker.reason):
        return
    for listed in test.lists:
        if (registry := listed.registry) and registry not in test.live:
            message = f"`{test.name}` claims an invariant over a hand-written copy of `{registry.name}`"
            help = f"loop over `{registry.name}` (in {registry.path}) itself, or mark the test `totality: ratchet — why`"
            subject = f"{test.name}: {registry.name}"
            context.report(
                rules.LITERAL,
                test.path,
                listed.line,
                message,
                help,
                subject=subject,
                depends_on=claim.paths(),
            )


def _report_unanchored(context: Claims, survey: Survey, claims: Sequence[Claim]) -> list[Registry]:
    """Gives those within the scope."""
    anchored = {registry for claim in claims for registry in claim.test.live}
    anchored |= {it.registry for test in survey.tests if test.is_ratchet for it in test.lists if it.registry}
    unanchored = [
        registry
        for registry in survey.registries
        if registry not in anchored and not survey.may_have_missed(registry.name)
    ]
    for it in unanchored:
        message = (
            f"no `invariant:` test loops over `{it.name}` ({some(it.members)}), and no ratchet test lists it"
        )
        help = "if something must hold for every member, write that test; most enums and tables need none"
        context.report(rules.UNANCHORED, it.path, it.line, message, help, subject=it.name, depends_on=())
    return [registry for registry in unanchored if context.selection.is_asked(registry.path)]


def _describe(
    context: Claims, claims: Sequence[Claim], unanchored: Sequence[Registry], statuses: Counter[str]
) -> None:
    entries = [_entry(claim) for claim in claims]
    context.outcome.details |= {"claims": entries, "unanchored": [_named(it) for it in unanchored]}
    context.outcome.display.listing = [line for entry in entries for line in _listed(entry)]
    context.outcome.display.explains_unchecked = not context.unparsed
    words = {"prose": "in prose (unchecked)"}
    tally = ", ".join(f"{n:,} {words.get(it, it.replace('-', ' '))}" for it, n in sorted(statuses.items()))
    if claims:
        context.summarize(f"{count(len(claims), 'claim')}; refutations: {tally or 'none'}")
    if names := [registry.name for registry in unanchored]:
        context.summarize(
            f"{count(len(names), 'enum or table', 'enums or tables')} with no `invariant:` or ratchet test: {some(names)}"
        )


def _entry(claim: Claim) -> dict[str, Any]:
    test = claim.test
    listed = dict.fromkeys(it.registry for it in test.lists if it.registry)
    uses = dict.fromkeys(listed, "pins" if test.is_ratchet else "copies") | dict.fromkeys(test.live, "loops")
    return {
        "path": test.path,
        "line": test.line,
        "test": test.name,
        "invariant": claim.statement,
        "registries": [{**_named(it), "use": use} for it, use in uses.items()],
        "refutations": [{"line": it.line, "text": it.text, "status": it.status} for it in claim.refutations],
    }


def _named(registry: Registry) -> dict[str, Any]:
    return {"path": registry.path, "line": registry.line, "name": registry.name}


def _listed(claim: Mapping[str, Any]) -> Iterator[str]:
    yield f"{claim['path']}:{claim['line']}: {claim['test']}"
    yield f"  invariant: {claim['invariant']}"
    yield from (f"  {it['use']}: {it['name']} in {it['path']}" for it in claim["registries"])
    yield from (f"  refuted ({it['status'].replace('-', ' ')}): {it['text']}" for it in claim["refutations"])
    yield ""


_STRONG = '''from coding import CODES
def test_neighbour():
    assert CODES
def test_positive():
    """invariant: codes are positive.
    refuted: in coding.py replace `"c": 3` with `"c": 0`"""
    for name in CODES:
        assert CODES[name] > 0
'''
_UNBACKED = '''def test_copy():
    """invariant: each has a code."""
    for name in ["a", "b", "c"]:
        assert name in CODES
'''
_SOUND = {"coding.py": 'CODES = {"a": 1, "b": 2, "c": 3}\n', "test_coding.py": _STRONG}

GATE = Gate(
    name="claims",
    summary="Check that each test marked `invariant:` says how to break the code so that the test fails.",
    rules=rules.ALL,
    check=check,
    options=Options,
    reads=is_source,
    examples=[
        Example(
            "a claim with nothing behind it is reported, and a backed one is not",
            sound=_SOUND,
            faulty={"test_coding.py": _STRONG.replace('"c": 3', '"d": 4') + _UNBACKED},
            reports=[rules.BAD_REFUTATION, rules.UNREFUTED, rules.LITERAL],
        ),
        Example(
            "a weak claim survives its refutation, and a strong one fails",
            sound=_SOUND,
            faulty={"test_coding.py": _STRONG.replace("> 0", ">= 0")},
            arguments=["--replay"],
            requires=["pytest"],
            reports=[rules.SURVIVED],
        ),
    ],
)
