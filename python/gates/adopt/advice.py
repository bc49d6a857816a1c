"""The warnings of an adoption: what is left for the user to do or to check."""

from collections.abc import Iterator, Mapping, Sequence

from gates.adopt import hooks, prose, workflow
from gates.adopt.hook_scripts import COMMIT_MSG, Scripts
from gates.adopt.model import Part, State
from gates.runner.timings import Timings
from gates.tools.adoption import record
from gates.tools.adoption.record import Record, action_of
from gates.tools.discovery.project import Discovery
from gates.wording import duration, some
from gates.workspace import Workspace
from gates.workspace.config import Config
from gates.workspace.steps import Steps

HOOK_SECONDS = 5


def about_steps(config: Config, found: Discovery, old: Record) -> Iterator[str]:
    actions = {name: action_of(table) for name, table in config.table("steps").items()}
    declared = [action_of(it.table) for it in found.commands]
    suites = {_suite(table) for table in config.table("steps").values() if "tests" in table}
    for command, action in zip(found.commands, declared, strict=True):
        # A step that records the same runner in the same folder is the user's way to run these tests.
        if action not in actions.values() and _suite(command.table) not in suites:
            yield f"gates would have written a step for `{record.spelled(action)}`; add one, unless a step of yours does that work"
    for name, action in old.commands.items():
        if actions.get(name) == action and action not in declared:
            yield f"the step `{name}` runs `{record.spelled(action)}`, which the project's files no longer call for"


def _suite(step: Mapping[str, object]) -> tuple[object, ...]:
    """A target may do more than run tests, so no other step stands in for it."""
    return step.get("tests"), step.get("cwd"), step.get("make"), step.get("just")


def about_hooks(
    workspace: Workspace, runnable: Steps, scripts: Scripts, parts: Mapping[str, Part]
) -> Iterator[str]:
    if command := hooks.advice(workspace.repo, parts):
        yield f"git does not run the hooks of gates yet; run `{command}`"
    if hooks.would_spread(workspace.repo, parts):
        yield (
            "first add `default_stages: [pre-commit]` to .pre-commit-config.yaml, "
            "or your other hooks will also run on each message and push"
        )
    if not parts["hooks"].has_block:
        return
    if scripts.totality is not None and not parts[COMMIT_MSG].has_block:
        yield (
            "the pre-commit hook runs `gates totality` before there is a message, so `no-invariant:` cannot override it; "
            "run it in your commit-msg hook, and add `--skip totality` to `gates check` in the pre-commit hook"
        )
    run = runnable.select(scripts.steps) if scripts.steps else []
    if testing := [step.name for step in run if step.tests]:
        yield f"the hook runs tests ({some(testing)}), which belong in CI; narrow `hook` in [adopt]"
    timings = Timings(workspace.repo.state)
    checks: Sequence[str] = [
        step.name for step in runnable.by_name.values() if step.words == ["gate", "check"]
    ]
    for name in dict.fromkeys((*checks, *(step.name for step in run))):
        if (seconds := timings.typical(name) or 0) > HOOK_SECONDS:
            yield (
                f"`{name}` typically takes {duration(seconds)}, and a slow hook gets bypassed; "
                "narrow `hook` in [adopt], or use `--skip hooks`"
            )


def about_files(workspace: Workspace, parts: Mapping[str, Part], job: workflow.Job) -> Iterator[str]:
    if (parts["workflow"].is_generated or parts["workflow"].job) and not job.source:
        yield (
            f"CI cannot install gates yet: set the repository variable {workflow.VARIABLE} to the git+https URL of gates' "
            "own repository, or give that as `source` in [adopt] and run this again"
        )
    has_own_steps = parts["config"].state is State.KEPT and not parts["config"].has_block
    if parts["workflow"].state is State.CREATED and has_own_steps:
        yield f"the steps are your own, so check that {workflow.PATH} installs the tools that they need"
    if parts["agents"].change and workspace.config.table("context").get("clients"):
        yield f"{prose.AGENTS} changes, so run `gates context --fix` before you commit"
    written = dict.fromkeys(part.change.path for part in parts.values() if part.change and not part.is_local)
    if ignored := [path for path in written if workspace.repo.is_ignored(path)]:
        yield f"git ignores {', '.join(ignored)}; use `git add --force`"
