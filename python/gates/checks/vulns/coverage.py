"""Sets the VEX statements against the hits: which hits they excuse, and which statements excuse nothing."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from posixpath import basename, dirname
from typing import NamedTuple

from gates.checks.vulns import projects, rules
from gates.checks.vulns.model import Hit, Package, Project, Reach, Scan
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
            rules.CALLED,
            f"{hit.through} is called",
            "stop calling it; an OpenVEX statement cannot excuse a call",
        )
    names = all_names(hit.names, document.statements)
    named = [it for it in document.statements if it.names & names]
    standing = list(_standing(named, hit.package, project))
    if not standing:
        reason = "no OpenVEX statement says that this project is unaffected"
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
        return Objection(rules.UNFIT, reason, "correct its `timestamp` or `last_updated`")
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


_DATABASES = {"GO": "golang", "RUSTSEC": "cargo", "PYSEC": "pypi", "NPM": "npm"}
# These show a project too, though no scanner here reads them.
_OTHER_FILES = {"yarn.lock": "npm", "pnpm-lock.yaml": "npm", "bun.lock": "npm", "Pipfile.lock": "pypi"}


def unmatched(statements: Sequence[Statement], scans: Sequence[Scan]) -> list[Statement]:
    """Leaves out history: a statement that a later one has replaced."""
    reported = all_names(
        {name for scan in scans for hit in scan.report.hits for name in hit.names}, statements
    )
    return [
        it
        for it in statements
        if it.status == "not_affected"
        and not it.names & reported
        and not any(later.replaces(it) and later.names & it.names for later in statements)
    ]


def unscanned_ecosystems(tracked: Collection[str], scans: Sequence[Scan]) -> set[str]:
    """Those in which the repository has a project that no scan covered."""
    scanned, exists = {scan.project.path for scan in scans}, set(tracked).__contains__
    return {_OTHER_FILES[basename(path)] for path in tracked if basename(path) in _OTHER_FILES} | {
        ecosystem
        for ecosystem, names in projects.FILES.items()
        for path in tracked
        if basename(path) in names and projects.locate(ecosystem, dirname(path), exists) not in scanned
    }


def is_in_sight(statement: Statement, scans: Sequence[Scan], unscanned: set[str]) -> bool:
    """Whether the scans would have reported its vulnerability, wherever it was."""
    packages = [
        it for product in statement.products for it in product.subcomponents or [product.package] if it
    ]
    prefixes = {name.partition("-")[0] for name in statement.names}
    ecosystems = {it.ecosystem for it in packages} or {_DATABASES[it] for it in prefixes & _DATABASES.keys()}
    if not ecosystems:
        return not unscanned
    skipped = {name for scan in scans for name in scan.report.skipped}
    covered = {scan.project.ecosystem for scan in scans} - unscanned
    return ecosystems <= covered and not any(it.name in skipped for it in packages)
