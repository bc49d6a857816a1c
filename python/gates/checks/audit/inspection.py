"""Compares the record of an adoption with the files and the metadata of today."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from gates.checks.audit import rules
from gates.checks.gate import Scope
from gates.evidence.adoption import blocks, files, record
from gates.evidence.adoption.record import Expected, Record, action_of, spelled
from gates.evidence.discovery import Command, Discovery, discover
from gates.outcome import Debt, Finding, Outcome, Rule, Verdict
from gates.wording import count
from gates.workspace import Workspace, adoption
from gates.workspace.config import Config

Read = Callable[[str], bytes | None]
_ADOPT = "run `gates adopt`"


def inspect(workspace: Workspace, scope: Scope) -> Outcome:
    read = partial(files.read, workspace.repo, scope.view)
    if (adopted := Record.read(workspace.repo, scope.view)) is not None:
        return judge(adopted, read, workspace.config, discover(workspace.repo, scope.view))
    if b"# gates:begin" in (workspace.repo.read(scope.view, "gates.toml") or b""):
        gone = _finding(rules.MISSING, record.PATH, "record", "the record of the adoption is gone", _ADOPT)
        return Outcome("audit", Verdict.PASSED, None, 1, {}, [gone])
    return Outcome("audit", Verdict.NOT_APPLICABLE, f"there is no {record.PATH}; {_ADOPT}", 0, {}, [])


def judge(adopted: Record, read: Read, config: Config, found: Discovery) -> Outcome:
    declined = adoption.declined(config)
    expected = {part: it for part, it in adopted.files.items() if part not in declined}
    findings = [it for part in expected if (it := _file(part, expected[part], read))]
    unsound = sorted(it.path for it in findings if it.rule != rules.EDITED.id)
    commands = [] if "config" in declined else found.commands
    if "config" not in declined:
        findings += _commands(adopted, config, commands)
    if "hooks" in expected:
        findings += _hook(adopted.hook, expected["hooks"].path, config)
    absent = [part for part in adoption.PARTS if part not in (*expected, *declined)]
    examined, sound = len(expected) + len(commands), len(expected) - len(unsound)

    def summary(_: Outcome) -> list[str]:
        lines = []
        if expected:
            share = f"{sound} of {count(len(expected), 'expected file')} present and sound"
            lines.append(
                f"{share} ({100 * sound // len(expected)}%){'; not ' * bool(unsound)}{', '.join(unsound)}"
            )
        lines.append(f"{count(len(commands), 'declared command')} compared; the plan is {found.status}")
        if declined:
            lines.append(f"declined: {', '.join(declined)}")
        if absent:
            lines.append(f"not in the tree: {', '.join(absent)}; `gates adopt --dry-run` says why")
        return lines

    return Outcome(
        "audit",
        Verdict.PASSED if examined else Verdict.NOT_APPLICABLE,
        None if examined else "no part of the adoption is in the tree",
        examined,
        {"not-in-tree": len(absent)} if absent else {},
        findings,
        exempted={"declined": len(declined)} if declined else {},
        notes=[gap.reason for gap in found.gaps if f"missing-{gap.purpose}" in config.table("steps")],
        details={
            "status": found.status,
            "declined": declined,
            "not_in_tree": absent,
            "files": {"expected": len(expected), "sound": sound, "unsound": unsound},
        },
        _summary=summary,
    )


def _file(part: str, expected: Expected, read: Read) -> Finding | None:
    path = expected.path
    again = f'{_ADOPT}, or add "{part}" to `decline` in [adopt]'
    try:
        if (data := read(path)) is None:
            return _finding(rules.MISSING, path, part, "this file is gone", again)
        block = _parsed(data, expected)
    except blocks.UnusableError as error:
        return _finding(rules.UNPARSED, path, part, error.problem, error.remedy, error.line)
    # Steps without markers are the user's own, which is as good.
    if expected.has_block and block is None and part != "config":
        return _finding(rules.MISSING, path, part, "its block is gone", again)
    if block and block.is_edited:
        own = "delete its markers" + f' and decline "{part}" in [adopt]' * (part != "config")
        remedy = f"delete the block and {_ADOPT}; or, to make it yours, {own}"
        message = "this block was edited, and is no longer refreshed"
        return _finding(rules.EDITED, path, part, message, remedy, block.first + 1)
    return None


def _parsed(data: bytes, expected: Expected) -> blocks.Block | None:
    # A file that is all the user's may be in any encoding.
    text = blocks.text_of(data, expected.path) if expected.has_block else data.decode(errors="replace")
    files.parse(text, expected.path)
    return blocks.find(text, expected.path) if expected.has_block else None


def _commands(adopted: Record, config: Config, commands: Sequence[Command]) -> Iterator[Finding]:
    steps = {name: action_of(table) for name, table in config.table("steps").items()}
    declared = {it.name: action_of(it.table) for it in commands}
    stale = {
        name: action
        for name, action in adopted.commands.items()
        if steps.get(name) == action and action not in declared.values()
    }
    for name, action in stale.items():
        now = f"declares `{spelled(declared[name])}`" if name in declared else "no longer declares it"
        message = f"the step `{name}` is `{spelled(action)}`, but the metadata {now}"
        remedy = f"{_ADOPT}; in an edited block, correct the step"
        yield _finding(rules.STALE_COMMAND, config.file, name, message, remedy, config.line_of("steps", name))
    known = [*adopted.commands.values(), *steps.values()]
    for command in commands:
        if command.name not in stale and declared[command.name] not in known:
            message = f"this now declares `{spelled(command.table)}`, and no step has it"
            remedy = f"{_ADOPT}; to an edited block, add the step"
            yield _finding(rules.NEW_COMMAND, command.source, command.name, message, remedy)


def _hook(names: Sequence[str], path: str, config: Config) -> Iterator[Finding]:
    for name in names:
        if name not in config.table("steps") and name not in config.table("groups"):
            message = f"the hook runs `{name}`, which is no longer a step"
            yield _finding(rules.STALE_COMMAND, path, name, message, _ADOPT)


def _finding(rule: Rule, path: str, subject: str, message: str, remedy: str, line: int = 1) -> Finding:
    return Finding._about(rule, Debt(rule.id, path, subject), message, remedy, (line, 1, 0))
