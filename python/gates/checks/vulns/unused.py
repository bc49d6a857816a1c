"""Which statements excuse nothing, and which of those this run can be sure of."""

from collections.abc import Collection, Sequence
from posixpath import basename, dirname

from gates.checks.vulns import projects
from gates.checks.vulns.model import Scan
from gates.checks.vulns.vex import Statement, all_names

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
