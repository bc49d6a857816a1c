"""Works out every change in memory. It writes nothing, and runs nothing of the project's."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from gates.adopt import baseline, hooks, prose, recipe, source, steps, workflow
from gates.adopt.forges import GITHUB, Forge
from gates.adopt.hook_scripts import COMMIT_MSG, Scripts
from gates.adopt.model import Change, Part, Plan, State, attempt
from gates.errors import GatesError
from gates.runner.timings import Timings
from gates.tools.adoption import blocks, record
from gates.tools.adoption.record import Expected, Record, action_of
from gates.tools.discovery import members
from gates.tools.discovery.project import Discovery
from gates.tools.discovery.repository import discover
from gates.tools.discovery.tree import VERSION, Tree
from gates.wording import did_you_mean, duration, some
from gates.workspace import Workspace, adoption
from gates.workspace.adoption import chosen_with
from gates.workspace.config import Config
from gates.workspace.repo import WORKING_TREE, Repo
from gates.workspace.steps import Steps

HOOK_SECONDS = 5
NEED_STEPS = ("verify-all", "workflow")
_NOT_NOW = "it was not chosen this time, so it was not written"


class Choice(NamedTuple):
    """The parts that the user has asked for, or has turned down."""

    only: Collection[str] | None = None
    skip: Collection[str] = ()

    def declined(self, config: Config, earlier: Record | None) -> set[str]:
        """What the record has to remember. After the first adoption, `only` adds parts and takes none away."""
        for name in (*(self.only or ()), *self.skip):
            if name not in adoption.PARTS:
                advice = did_you_mean(name, adoption.PARTS) or f"there are {', '.join(adoption.PARTS)}"
                raise GatesError(f"an adoption has no part `{name}`; {advice}")
            if name not in self.skip and name in adoption.declined(config):
                raise config.fault(
                    f"`{name}` is under `decline` in [adopt]; remove it there first", "decline", name
                )
        before = earlier.declined if earlier else () if self.only is None else adoption.PARTS
        return {*self.skip, *set(before).difference(self.only or ())}

    def leaves_out(self, name: str) -> bool:
        return self.only is not None and chosen_with(name) not in self.only


def plan(workspace: Workspace, choice: Choice = Choice()) -> Plan:  # noqa: B008
    repo, config = workspace.repo, workspace.config
    found, earlier = discover(repo, WORKING_TREE), Record.read(repo, WORKING_TREE)
    commands = members.finished(Tree(repo, WORKING_TREE), found.commands, config.table("steps"))
    found = found._replace(commands=tuple(commands))
    old, remembered = earlier or Record(), choice.declined(config, earlier)
    declined = dict.fromkeys(remembered, "`gates adopt --only {}` adds it")
    declined |= dict.fromkeys(adoption.declined(config), "it is under `decline` in [adopt]")
    parts = {name: Part(State.DECLINED, reason=reason.format(name)) for name, reason in declined.items()}
    if "config" not in declined:
        parts["config"], extended = steps.plan(workspace, found, old)
        config = config if choice.leaves_out("config") else extended
    runnable = _steps_of(config, workspace.config)
    with_steps = config.file if runnable.by_name else None
    scripts = Scripts.of(config, [] if "hooks" in declined else _hook_steps(repo, config, runnable, found))
    if "hooks" not in declined:
        parts |= hooks.plan(repo, scripts, old.files["hooks"].path if "hooks" in old.files else None)
    # A colleague whose gates came from a folder must not take the source out of the workflow again.
    learnt = None if "source" in config.table("adopt") else source.of_this_installation() or old.source
    job = workflow.Job(found.setup, config.table("adopt").get("source", learnt), scripts.totality is not None)
    planners: dict[str, Callable[[], Part]] = {
        "baseline": lambda: baseline.plan(workspace),
        "verify-all": lambda: recipe.plan(repo),
        "workflow": lambda: _ci(repo, job, was_written="workflow" in old.files),
        "readme": lambda: prose.readme(repo, parts, with_steps),
        "agents": lambda: prose.agents(repo, parts, with_steps),
    }
    for name in (name for name in planners if name not in declined):
        is_pointless = name in NEED_STEPS and not with_steps
        parts[name] = (
            Part(State.SKIPPED, reason="the config has no step to run")
            if is_pointless
            else attempt(planners[name])
        )

    parts = dict(sorted(parts.items(), key=lambda pair: adoption.PARTS.index(chosen_with(pair[0]))))
    postponed = [name for name in parts if choice.leaves_out(name) and chosen_with(name) not in declined]
    new = _new_record(workspace, parts, found, old, postponed)._replace(
        declined=sorted(remembered), source=learnt if parts["workflow"].has_block else None
    )
    if parts["hooks"].is_generated and not parts["hooks"].is_local:
        new = new._replace(hook=old.hook if "hooks" in postponed else scripts.steps)
    for name in (name for name in postponed if parts[name].change):
        parts[name] = replace(parts[name], state=State.KEPT, reason=_NOT_NOW, change=None, has_block=False)
    parts["record"] = _record(workspace, old, new)
    warnings = [
        *(() if "config" in declined else _mismatches(config, found, old)),
        *_about_hooks(workspace, runnable, scripts, parts),
        *_left_to_do(workspace, parts, job),
    ]
    # A hook in one clone's git directory is on no record, and is not that clone's to decline for all.
    adopted = [*old.files, *(["hooks"] if earlier and parts["hooks"].is_local else [])]
    return Plan(found.status, found.reasons, parts, list(runnable.by_name.values()), warnings, adopted)


def _steps_of(planned: Config, present: Config) -> Steps:
    Steps.of(present)
    try:
        return Steps.of(planned)
    except GatesError as error:
        raise GatesError(
            f"nothing was written, since the refreshed steps would not fit yours: {error}"
        ) from None


def _ci(repo: Repo, job: workflow.Job, *, was_written: bool) -> Part:
    forge = Forge.of(repo)
    if forge.name == GITHUB or (was_written and repo.has(workflow.PATH)):
        return workflow.plan(repo, job)
    return Part(
        State.SKIPPED,
        reason=f"this repository is on {forge.name}; add the job below to its CI",
        job=forge.job(job),
    )


def _left_to_do(workspace: Workspace, parts: Mapping[str, Part], job: workflow.Job) -> Iterator[str]:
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


def _hook_steps(repo: Repo, config: Config, runnable: Steps, found: Discovery) -> list[str]:
    if (chosen := config.table("adopt").get("hook")) is None:
        # A project with a hook manager has chosen its linters there.
        if hooks.managers(repo):
            return []
        tables = config.table("steps")
        fit = [it.name for it in found.commands if it.hook and tables.get(it.name) == it.table]
        return [name for name in fit if set(runnable.by_name[name].needs) <= set(fit)]
    for name in chosen:
        if name not in runnable.by_name and name not in runnable.groups:
            raise config.fault(f"`hook` in [adopt] names `{name}`, which is no step or group", "hook", name)
    return list(chosen)


def _new_record(
    workspace: Workspace, parts: Mapping[str, Part], found: Discovery, old: Record, postponed: Collection[str]
) -> Record:
    expected: dict[str, Expected] = {}
    for name, part in parts.items():
        # A file that has since broken stays on record, so that audit goes on naming it.
        if name in postponed or (part.state is State.SKIPPED and not part.job):
            expected |= {name: old.files[name]} if name in old.files else {}
        elif part.path and not part.is_local:
            expected[name] = Expected(part.path, part.has_block)
    if "config" in postponed:
        return old._replace(files=expected, hook=())
    # A gap on record is settled by `own-test`, so a later one goes there only once it has its own step.
    own = workspace.config.table("steps")
    names = {gap.subject: steps.settling_step(gap, own, old) for gap in found.gaps}
    gaps = sorted(subject for subject, name in names.items() if name in own or ":" not in name)
    return Record(expected, _commands(workspace, parts["config"], found, old), gaps=gaps, discovery=VERSION)


def _commands(workspace: Workspace, config: Part, found: Discovery, old: Record) -> dict[str, record.Action]:
    """Those declared now, except for drift that an edited block keeps from being mended: audit must still see it."""
    if config.state is State.DECLINED:
        return {}
    declared = {it.name: action_of(it.table) for it in found.commands}
    if config.state is not State.KEPT or not config.has_block:
        return declared
    held = {name: action_of(table) for name, table in steps.in_block(workspace).items()}
    stuck = {name: action for name, action in old.commands.items() if held.get(name) == action}
    known = {*old.commands, *workspace.config.table("steps")}
    return {name: action for name, action in declared.items() if name in known} | stuck


def _record(workspace: Workspace, old: Record, new: Record) -> Part:
    before, after = blocks.read_file(workspace.repo, WORKING_TREE, record.PATH), new.render()
    # A checkout may have given it other line endings.
    return Part.of(Change(record.PATH, before, before if before and old.render() == after else after))


def _suite(step: Mapping[str, object]) -> tuple[object, ...]:
    """A target may do more than run tests, so no other step stands in for it."""
    return step.get("tests"), step.get("cwd"), step.get("make"), step.get("just")


def _mismatches(config: Config, found: Discovery, old: Record) -> Iterator[str]:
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


def _about_hooks(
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
