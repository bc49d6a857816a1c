"""`gates pins`: each test that fixes a claim is listed, runs, and has its negative control.

The `census` sets the list against the `sources`. `findings` reports what that shows, and `proof` what mutants do.
"""

from typing import Annotated, Any, NamedTuple

from gates.api import Argument, Context, Example, Gate, Option, Reason
from gates.checks.pins import allowances, findings, rules
from gates.checks.pins.accept import accept
from gates.checks.pins.census import Census
from gates.languages.tests import is_source
from gates.options import ACCEPT, JOBS
from gates.wording import count
from gates.workspace import pin_list
from gates.workspace.repo import WORKING_TREE

_ACCEPT = Option(
    "Update the list of pins. With FILE:LINE PATH::NAME..., list the tagged test whose negative control is on that "
    "line, and the code that it tests; a listed pin needs only FILE:LINE. With ID... and --reason, allow those mutants to "
    "survive. Alone, follow tests and controls that moved, and drop entries for what is gone.",
    excludes=(*ACCEPT.excludes, "--prove"),
)
_PROVE = Option(
    "Put small faults into the code that each pin tests, and require the pin to fail. With --since, try only the pins "
    "whose test file, tested file, entry or allowed mutants changed, and those that shared code with a removed pin.",
    excludes=["--staged"],
)
_NEED_A_PROOF = {rule.id for rule in (*rules.OF_PROOF, rules.NO_MUTANT, rules.UNUSED_ALLOWANCE)}


class Options(NamedTuple):
    paths: Annotated[
        list[str] | None,
        Argument("Check only the pins whose test or tested code is here; all by default.", "[PATHS]..."),
    ] = None
    prove: Annotated[bool, _PROVE] = False
    accept: Annotated[bool, _ACCEPT] = False
    reason: Reason = None
    jobs: Annotated[int, JOBS._replace(needs=["--prove"])] = 1


def check(context: Context[Any, Options]) -> None:
    census = Census(context)
    findings.report_all(context, census)
    context.examined(
        sum(bool(pin.test) or pin.entry.test.path not in context.unparsed for pin in census.pins)
    )
    context.if_nothing_examined(
        "none of the listed pins is in the selected files"
        if census.entries
        else "no pin is listed; put a comment `gates: pin` above an important test"
    )
    if context.unparsed:
        context.skip(f"{count(len(context.unparsed), 'file')} could not be parsed")
    context.outcome.details["proof"], is_all_tried = None, False
    # `--since` and the baseline ask about old commits, whose code is never run.
    if context.options.prove and context.scope.view == WORKING_TREE:
        from gates.checks.pins.proof import prove

        is_all_tried = prove(context, census, context.options.jobs)
    elif examined := context.outcome.examined:
        context.summarize(
            f"{count(examined, 'pin')} in place; only `gates pins --prove` shows whether each can fail"
        )
    context.unseen.append(lambda known: not is_all_tried and known.family in _NEED_A_PROOF)


_TEST = "from limit import LIMIT\ndef test_limit():  # gates: pin\n    assert LIMIT == 3\n"
_ENTRY = "- `/test_limit.py::test_limit` pins `/limit.py::LIMIT`; control `/test_limit.py:3`, text {}\n"
_SOUND = {
    "limit.py": "LIMIT = 3\n",
    "test_limit.py": _TEST,
    pin_list.PATH: "# gates-pins 1\n" + _ENTRY.format("h7d271578"),
}

GATE = Gate(
    name="pins",
    summary="Fail if a test that you tagged as important is deleted or skipped, and prove that it can catch a bug.",
    rules=rules.ALL,
    check=check,
    options=Options,
    reads=is_source,
    stores=[pin_list.PATH, allowances.PATH],
    actions={"accept": accept},
    examples=[
        Example(
            "a pin that is unlisted, is skipped or has lost its control is reported, and a sound one is not",
            sound=_SOUND,
            faulty={
                "test_limit.py": _TEST.replace("def ", "@skip\ndef ").replace("assert", "pass  # assert"),
                "lib.rs": "// gates: pin\n#[test] fn unlisted() {}\n#[test] fn plain() {}\n",
                "a_test.go": "package a // gates: pin\nfunc TestPlain(t *testing.T) {}\n",
            },
            reports=[rules.SKIPPED, rules.CONTROL_LOST, rules.UNLISTED, rules.STRAY_TAG],
        ),
        Example(
            "a control that has moved is reported until the list follows it",
            sound=_SOUND,
            faulty={"test_limit.py": f"import os\n{_TEST}"},
            reports=[rules.CONTROL_MOVED],
            mend=["--accept"],
        ),
        Example(
            "a weak pin lets the mutants live, and a strong one kills them",
            sound=_SOUND,
            faulty={
                "test_limit.py": _TEST.replace("== 3", "!= 9"),
                pin_list.PATH: "# gates-pins 1\n" + _ENTRY.format("h0abba167"),
            },
            arguments=["--prove"],
            requires=["pytest"],
            reports=[rules.SURVIVOR, rules.SURVIVOR],
        ),
    ],
)
