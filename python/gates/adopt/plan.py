"""Works out every change in memory. It writes nothing, and runs nothing of the project's."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

from gates.adopt import advice, baseline, hooks, prose, recipe, recording, source, steps, workflow
from gates.adopt.forges import GITHUB, Forge
from gates.adopt.hook_scripts import Scripts
from gates.adopt.model import Part, Plan, State, attempt
from gates.errors import GatesError
from gates.tools.adoption.record import Record
from gates.tools.discovery import members
from gates.tools.discovery.project import Discovery
from gates.tools.discovery.repository import discover
from gates.tools.discovery.tree import Tree
from gates.wording import did_you_mean
from gates.workspace import Workspace, adoption
from gates.workspace.adoption import chosen_with
from gates.workspace.config import Config
from gates.workspace.repo import WORKING_TREE, Repo
from gates.workspace.steps import Steps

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
                hint = did_you_mean(name, adoption.PARTS) or f"there are {', '.join(adoption.PARTS)}"
                raise GatesError(f"an adoption has no part `{name}`; {hint}")
            if name not in self.skip and name in adoption.declined(config):
                raise config.fault(
                    f"`{name}` is under `decline` in [adopt]; remove it there first", "decline", name
                )
        if self.only is None:
            return {*self.skip, *(earlier.declined if earlier else ())}
        return {*self.skip, *set(earlier.declined if earlier else adoption.PARTS).difference(self.only)}

    def leaves_out(self, name: str) -> bool:
        return self.only is not None and chosen_with(name) not in self.only


def plan(workspace: Workspace, choice: Choice) -> Plan:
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
    new = recording.after(workspace, parts, found, old, postponed)._replace(
        declined=sorted(remembered), source=learnt if parts["workflow"].has_block else None
    )
    if parts["hooks"].is_generated and not parts["hooks"].is_local:
        new = new._replace(hook=old.hook if "hooks" in postponed else scripts.steps)
    for name in (name for name in postponed if parts[name].change):
        parts[name] = replace(parts[name], state=State.KEPT, reason=_NOT_NOW, change=None, has_block=False)
    parts["record"] = recording.as_part(workspace, old, new)
    warnings = [
        *(() if "config" in declined else advice.about_steps(config, found, old)),
        *advice.about_hooks(workspace, runnable, scripts, parts),
        *advice.about_files(workspace, parts, job),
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
