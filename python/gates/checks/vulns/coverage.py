"""Whether the statements excuse a hit."""

from datetime import datetime, timedelta
from typing import NamedTuple

from gates.checks.vulns import rules
from gates.checks.vulns.model import Hit, Package, Project, Reach
from gates.checks.vulns.vex import Document, Product, Statement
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
    named = [it for it in document.statements if it.names & hit.names]
    about = [it for it in named if _is_about(it, hit.package, project)]
    if not about:
        reason = "no statement covers it"
        if named:
            reason = f"the statement at {document.path}:{named[-1].line} is about another product or version"
        return Objection(rules.UNREVIEWED, reason, f"add a `not_affected` statement to {document.path}")
    latest = max(it.reviewed for it in about)
    for statement in about:
        if statement.reviewed == latest and (fault := _fault(statement, hit, now)):
            return fault._replace(reason=f"the statement at {document.path}:{statement.line} {fault.reason}")
    return None


def _fault(statement: Statement, hit: Hit, now: datetime) -> Objection | None:
    if statement.status != "not_affected":
        reason = f"has the status `{statement.status}`"
        return Objection(rules.UNFIT, reason, "add a later `not_affected` statement")
    if statement.justification is None:
        return Objection(rules.UNFIT, "has no `justification`", "add one")
    if statement.justification in _CONTRADICTED[hit.reach]:
        evidence = f"{hit.through} is imported" if hit.through else "the scanner found the component"
        reason = f"says `{statement.justification}`, but {evidence}"
        return Objection(rules.UNFIT, reason, "give the justification that holds")
    if statement.reviewed > now:
        reason = f"is dated in the future, {statement.reviewed.isoformat()}"
        return Objection(rules.UNFIT, reason, "give the time of its review")
    if now - statement.reviewed > timedelta(days=rules.MAX_AGE_DAYS):
        reason = f"was last reviewed on {statement.reviewed.date()}, over {rules.MAX_AGE_DAYS} days ago"
        return Objection(rules.EXPIRED, reason, "review the statement and set its `last_updated`")
    return None


def _is_about(statement: Statement, dependency: Package, project: Project) -> bool:
    return not statement.products or any(_holds(it, dependency, project) for it in statement.products)


def _holds(product: Product, dependency: Package, project: Project) -> bool:
    package = product.package
    is_named = package is not None and (
        package.includes(dependency)
        # Not every manifest has the project's version.
        or any(package.includes(it) if it.version else package.key == it.key for it in project.own)
    )
    if not product.subcomponents:
        return is_named
    # Nothing here tells which image or repository this project is, so there the subcomponents decide.
    may_be_ours = is_named or package is None or package.ecosystem != project.ecosystem
    return may_be_ours and any(it and it.includes(dependency) for it in product.subcomponents)
