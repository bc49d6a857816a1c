"""What `.gates/adoption` has to say once a plan is written."""

from collections.abc import Collection, Mapping

from gates.adopt import steps
from gates.adopt.model import Change, Part, State
from gates.tools.adoption import blocks, record
from gates.tools.adoption.record import Expected, Record, action_of
from gates.tools.discovery.project import Discovery, Gap
from gates.tools.discovery.tree import VERSION
from gates.workspace import Workspace
from gates.workspace.repo import WORKING_TREE


def after(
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
    gaps = sorted({gap.subject for gap in found.gaps if _is_known(gap, workspace, parts["config"], old)})
    return Record(expected, _commands(workspace, parts["config"], found, old), gaps=gaps, discovery=VERSION)


def _is_known(gap: Gap, workspace: Workspace, config: Part, old: Record) -> bool:
    """`gates audit` passes a gap that is on record, so a later one goes there only if some step stands for it."""
    own = workspace.config.table("steps")
    if (name := steps.settling_step(gap, own, old)) == gap.own_step:
        return name in own
    # A generated block has a step that fails for the gap.
    return config.is_generated or old.discovery == 1 or gap.subject in old.gaps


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


def as_part(workspace: Workspace, old: Record, new: Record) -> Part:
    before, after = blocks.read_file(workspace.repo, WORKING_TREE, record.PATH), new.render()
    # A checkout may have given it other line endings.
    return Part.of(Change(record.PATH, before, before if before and old.render() == after else after))
