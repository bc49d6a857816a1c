"""`gates audit`: what `gates adopt` set up is still there, and still fits the project."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from gates.api import Context, Example, Gate, Rule, Severity
from gates.tools.adoption import blocks, record
from gates.tools.adoption.record import Expected, Record, action_of, spelled
from gates.tools.discovery.project import Command, Gap
from gates.tools.discovery.repository import discover
from gates.wording import count
from gates.workspace import adoption
from gates.workspace.steps import Steps

MISSING = Rule(
    "audit/missing",
    Severity.ERROR,
    "A file or a block that `gates adopt` wrote is gone.",
    "What it enforced or explained is gone with it. `gates adopt` writes it again. To do without it, run "
    "`gates adopt --skip PART`.",
)
UNPARSED = Rule(
    "audit/unparsed",
    Severity.ERROR,
    "A file that `gates adopt` wrote cannot be read.",
    "It is not valid YAML or TOML, is not UTF-8, is a symlink, or has unbalanced markers. GitHub and the hook "
    "managers run nothing from a file that does not parse, and `gates adopt` leaves it alone. Mend it.",
)
EDITED = Rule(
    "audit/edited",
    Severity.WARNING,
    "Somebody has edited a block that `gates adopt` wrote.",
    "The edit is kept, so the block is no longer refreshed. Delete the block and run `gates adopt` to have it "
    "written anew. To make it yours, delete its two markers and run `gates adopt --skip PART`. For the "
    "steps, deleting the markers is enough.",
)
STALE_COMMAND = Rule(
    "audit/stale-command",
    Severity.ERROR,
    "The project no longer uses a step's command, or the hook names a step that is gone.",
    "The project has changed its tools or its layout, so the step may check the wrong thing. `gates adopt` "
    "refreshes an unedited block. In an edited one, correct the step, or move it out of the block to keep it.",
)
NEW_COMMAND = Rule(
    "audit/new-command",
    Severity.ERROR,
    "The project has a new package or tool, and no step runs it.",
    "A new module whose tests nothing runs leaves the tick green. `gates adopt` adds the step to an unedited "
    "block. Add it to an edited one yourself. If there is no block, it names the command and records that you were told.",
)

NEW_GAP = Rule(
    "audit/new-gap",
    Severity.ERROR,
    "A project or a language has tests that no step runs, and the adoption did not know of it.",
    "`gates run` would stay green whatever happens to them. Add a step that runs them, under the name that the "
    "report gives. It is only a warning if the adoption was made by an earlier gates, which did not look for these.",
)

_ADOPT = "run `gates adopt`"
Audit = Context[Any, Any]


def check(context: Audit) -> None:
    if (adopted := Record.read(context.repo, context.scope.view)) is not None:
        _compare(context, adopted)
    elif b"# gates:begin" in (context.repo.read(context.scope.view, "gates.toml") or b""):
        context.examined()
        context.report(
            MISSING, record.PATH, None, "the record of the adoption is gone", _ADOPT, subject="record"
        )
    else:
        context.if_nothing_examined(f"there is no {record.PATH}; {_ADOPT}")


def _compare(context: Audit, adopted: Record) -> None:
    found = discover(context.repo, context.scope.view, adopted.discovery)
    declined = [
        part for part in adoption.PARTS if part in (*adoption.declined(context.config), *adopted.declined)
    ]
    expected = {part: it for part, it in adopted.files.items() if adoption.chosen_with(part) not in declined}
    unsound = sorted(it.path for part, it in expected.items() if not _check_file(context, part, it))
    commands = [] if "config" in declined else found.commands
    if "config" not in declined:
        _check_commands(context, adopted, commands)
        _check_gaps(context, adopted, found.gaps)
    for name in adopted.hook if "hooks" in expected else ():
        if name not in (steps := Steps.of(context.config)).by_name and name not in steps.groups:
            message = f"the hook runs `{name}`, which is no longer a step"
            context.report(STALE_COMMAND, expected["hooks"].path, None, message, _ADOPT, subject=name)
    absent = [part for part in adoption.PARTS if part not in (*expected, *declined)]
    sound = len(expected) - len(unsound)
    context.examined(len(expected) + len(commands))
    context.if_nothing_examined("`gates adopt` wrote no file that git tracks")
    context.unchecked("not-in-tree", len(absent))
    context.exempted("declined", len(declined))
    tally = {"expected": len(expected), "sound": sound, "unsound": unsound}
    context.outcome.details |= {
        "status": found.status,
        "declined": declined,
        "not_in_tree": absent,
        "files": tally,
    }
    if expected:
        share = f"files that adopt set up: {sound} of {len(expected)} intact"
        context.summarize(f"{share}; missing or damaged: {', '.join(unsound)}" if unsound else share)
    context.summarize(f"{count(len(commands), 'command')} of the project compared with the steps")
    if declined:
        context.summarize(f"declined: {', '.join(declined)}")
    if absent:
        context.summarize(
            f"not checked, since no tracked file has them: {', '.join(absent)}; `gates adopt --dry-run` says why"
        )
    context.outcome.display.explains_unchecked = True


def _check_file(context: Audit, part: str, expected: Expected) -> bool:
    """Tells whether it is there, and can be read."""
    report = partial(context.report, path=expected.path, subject=part)
    decline = f"`gates adopt --skip {adoption.chosen_with(part)}`"
    again = f"{_ADOPT}; to do without it, run {decline}"
    try:
        data = blocks.read_file(context.repo, context.scope.view, expected.path)
        block = None if data is None else _parsed(data, expected, blocks.name_for(part))
    except blocks.UnusableError as error:
        report(UNPARSED, line=error.line, message=error.problem, help=error.remedy)
        return False
    # Steps without markers are the user's own, which is as good.
    if data is None or (expected.has_block and block is None and part != "config"):
        report(
            MISSING,
            line=None,
            message="this file is gone" if data is None else "its block is gone",
            help=again,
        )
        return False
    if block and block.is_edited:
        own = "delete its markers" if part == "config" else f"delete its markers and run {decline}"
        help = f"delete the block and {_ADOPT}; or, to make it yours, {own}"
        report(
            EDITED,
            line=block.first + 1,
            message="this block was edited, and is no longer refreshed",
            help=help,
        )
    return True


def _parsed(data: bytes, expected: Expected, name: str) -> blocks.Block | None:
    # A file that is all the user's may be in any encoding.
    text = blocks.text_of(data, expected.path) if expected.has_block else data.decode(errors="replace")
    blocks.parse_file(text, expected.path)
    return blocks.find(text, expected.path, name) if expected.has_block else None


def _check_gaps(context: Audit, adopted: Record, gaps: Sequence[Gap]) -> None:
    steps = context.config.table("steps")
    for gap in gaps:
        # The first version of the record has no gaps, so only its steps show that the user was told.
        was_told = adopted.discovery == 1 and f"own-{gap.purpose}" in steps
        if f"missing-{gap.purpose}" in steps:
            context.note(gap.reason)
        elif gap.subject not in adopted.gaps and gap.own_step not in steps and not was_told:
            remedy = f'add a step `[steps."{gap.own_step}"]` that does this work'
            finding = context.report(NEW_GAP, gap.source, None, gap.problem, remedy, subject=gap.subject)
            if adopted.discovery == 1 and not context.config.severity(NEW_GAP.id, gap.source):
                finding.severity = Severity.WARNING


def _check_commands(context: Audit, adopted: Record, commands: Sequence[Command]) -> None:
    steps = {name: action_of(table) for name, table in context.config.table("steps").items()}
    declared = {it.name: action_of(it.table) for it in commands}
    stale = {
        name: action
        for name, action in adopted.commands.items()
        if steps.get(name) == action and action not in declared.values()
    }
    for name, action in stale.items():
        now = f"now call for `{spelled(declared[name])}`" if name in declared else "no longer call for it"
        message = f"the step `{name}` runs `{spelled(action)}`, but the project's files {now}"
        remedy = f"{_ADOPT}; if you have edited its block, correct the step yourself"
        context.report_in_config(STALE_COMMAND, ("steps", name), message, remedy, subject=name)
    known = [*adopted.commands.values(), *steps.values()]
    for command in commands:
        if command.name not in stale and declared[command.name] not in known:
            message = f"this file now calls for `{spelled(command.table)}`, and no step runs that"
            remedy = f"{_ADOPT}; if you have edited its block, add the step yourself"
            context.report(NEW_COMMAND, command.source, None, message, remedy, subject=command.name)


_PATHS = {"readme": "README.md", "agents": "AGENTS.md", "workflow": "ci.yml"}
_RECORD = Record(
    {part: Expected(path, has_block=True) for part, path in _PATHS.items()},
    {"test": {"make": "test"}},
    discovery=2,
)
_SOUND = {
    **{path: blocks.append("", path, "name: canary\n") for path in _PATHS.values()},
    record.PATH: _RECORD.render().decode(),
    "gates.toml": '[audit]\n[steps.test]\nmake = "test"\n',
    "Makefile": ".PHONY: test\ntest:\n\t./unit\n",
}

GATE = Gate(
    name="audit",
    summary="Check that what `gates adopt` set up is still there, and still fits the project.",
    rules=(MISSING, UNPARSED, EDITED, STALE_COMMAND, NEW_COMMAND, NEW_GAP),
    check=check,
    stores=[record.PATH],
    examples=[
        Example(
            "a drifted adoption is reported, and its sound twin is not",
            sound=_SOUND,
            faulty={
                "README.md": _SOUND["README.md"].replace("canary", "edit"),
                "AGENTS.md": None,
                "ci.yml": _SOUND["ci.yml"] + "[",
                "Makefile": _SOUND["Makefile"].replace("test", "lint"),
                "cart_spec.rb": 'it "adds" do\nend\n',
            },
            reports=[MISSING, UNPARSED, EDITED, STALE_COMMAND, NEW_COMMAND, NEW_GAP],
        )
    ],
)
