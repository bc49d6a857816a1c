"""`gates context --fix`: writes the repairs into the working tree."""

from gates.api import Context
from gates.checks.context import instructions, repair
from gates.checks.context.options import GateContext
from gates.checks.context.tree import Tree
from gates.outcome import Finding, Identity
from gates.tools.adoption import blocks
from gates.workspace.repo import WORKING_TREE


def fix(context: GateContext) -> None:
    if context.scope.is_commit:
        context.note("nothing was repaired, since the commit under test is not the one that is checked out")
        return
    outcome = context.outcome
    if not (fixable := [finding for finding in outcome.findings if finding.fixable]):
        return
    before = _findings_now(context)
    for finding in fixable:
        try:
            _write(context, finding)
        except blocks.UnusableError as error:
            finding.fixable, finding.help = False, f"not repaired: {error}"
            continue
        context.note(f"wrote {finding.path}")
        if context.scope.view != WORKING_TREE:
            # The index is what was judged, and it is as wrong as before.
            finding.fixable, finding.help = False, "it is repaired in the working tree; `git add` that file"
    # Through a symlink or an import, one client's repair also changes what another loads.
    after = _findings_now(context)
    mended = before.keys() - after.keys()
    outcome.findings = [finding for finding in outcome.findings if finding.identity not in mended]
    outcome.findings += [finding for identity, finding in after.items() if identity not in before]


def _findings_now(context: GateContext) -> dict[Identity, Finding]:
    fresh: GateContext = Context(
        context.gate, context.workspace, context.scope, context.options, context.console, context.gates
    )
    instructions.check(fresh, Tree(fresh))
    return {finding.identity: finding for finding in fresh.outcome.findings}


def _write(context: GateContext, finding: Finding) -> None:
    """Starts from the file on disk, which may have other line endings than git's, or edits that are not staged."""
    repo, path, (client, source) = context.repo, finding.path, finding.source
    before = blocks.read_file(repo, WORKING_TREE, path)
    after = repair.repaired(blocks.text_of(before or b"", path), path, client, source).encode()
    if before is None:
        repo.write(path, after)
        if context.scope.view == WORKING_TREE:
            # Otherwise the next run would not see the file.
            repo.track([path])
    elif after != before and not repo.replace_if_unchanged(path, before, after):
        raise blocks.UnusableError(path, "it is not checked out, or changed during the run", "run this again")
