"""Whether the statements excuse a hit."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from gates.checks.vulns import rules
from gates.checks.vulns.model import Hit, Package, Project, Reach
from gates.checks.vulns.vex import Document, Product, Statement, all_names
from gates.outcome import Rule

_CONTRADICTED = {
    Reach.LISTED: {"component_not_present"},
    Reach.REQUIRED: set(),
    Reach.IMPORTED: {"component_not_present", "vulnerable_code_not_present"},
}


class Objection(NamedTuple):
    rule: Rule
    reason: str
    # What would do instead of an update.
    alternative: str


def objection(hit: Hit, project: Project, document: Document, now: datetime) -> Objection | None:
    if hit.reach is Reach.CALLED:
        return Objection(
            rules.CALLED, f"{hit.through} is called", "stop calling it; no statement covers a call"
        )
    names = all_names(hit.names, document.statements)
    named = [it for it in document.statements if it.names & names]
    standing = list(_standing(named, hit.package, project))
    if not standing:
        reason = "no statement covers it"
        if named:
            reason = f"the statement at {document.path}:{named[-1].line} is about another product or version"
        return Objection(rules.UNREVIEWED, reason, f"add a `not_affected` statement to {document.path}")
    for statement in standing:
        if fault := _fault(statement, hit, now):
            return fault._replace(reason=f"the statement at {document.path}:{statement.line} {fault.reason}")
    return None


def _fault(statement: Statement, hit: Hit, now: datetime) -> Objection | None:
    if statement.status != "not_affected":
        reason = f"has the status `{statement.status}`"
        return Objection(rules.UNFIT, reason, "add a `not_affected` statement with a later `timestamp`")
    if statement.justification is None:
        return Objection(rules.UNFIT, "has no `justification`", "add one")
    if statement.justification in _CONTRADICTED[hit.reach]:
        evidence = f"{hit.through} is imported" if hit.through else "the scanner found the component"
        reason = f"says `{statement.justification}`, but {evidence}"
        return Objection(rules.UNFIT, reason, "give the justification that holds")
    if (dated := max(statement.issued, statement.reviewed)) > now:
        reason = f"is dated in the future, {dated.isoformat()}"
        return Objection(rules.UNFIT, reason, "give the time of its review")
    if now - statement.reviewed > timedelta(days=rules.MAX_AGE_DAYS):
        reason = f"was last reviewed on {statement.reviewed.date()}, over {rules.MAX_AGE_DAYS} days ago"
        return Objection(rules.EXPIRED, reason, "review the statement and set its `last_updated`")
    return None


def _standing(named: Sequence[Statement], dependency: Package, project: Project) -> Iterator[Statement]:
    """Those that no other replaces. What is said of one image replaces nothing that is said of another."""
    # Nothing here tells which image or repository this project is, so there the subcomponents decide.
    carriers = {
        product.identity
        for it in named
        for product in it.products
        if (product.package is None or product.package.ecosystem != project.ecosystem)
        and _lists(product, dependency)
    }
    for carrier in sorted(carriers) or [""]:
        history = [it for it in named if _is_about(it, dependency, project, carrier)]
        yield from (it for it in history if not any(other.replaces(it) for other in history))


def _is_about(statement: Statement, dependency: Package, project: Project, carrier: str) -> bool:
    return not statement.products or any(
        (it.identity == carrier or _is_ours(it.package, dependency, project))
        and (not it.subcomponents or _lists(it, dependency))
        for it in statement.products
    )


def _is_ours(package: Package | None, dependency: Package, project: Project) -> bool:
    return package is not None and (
        package.includes(dependency)
        # Not every manifest has the project's version.
        or any(package.includes(it) if it.version else package.key == it.key for it in project.own)
    )


def _lists(product: Product, dependency: Package) -> bool:
    return any(it and it.includes(dependency) for it in product.subcomponents)
