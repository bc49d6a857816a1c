"""The scanners: how each is run, and when its report is evidence."""

from collections.abc import Callable, Sequence
from json import JSONDecodeError
from pathlib import Path
from typing import NamedTuple

from gates.checks.vulns import projects
from gates.checks.vulns.model import Project, Report, Scan, UnusableError
from gates.checks.vulns.readers import cargo_audit, govulncheck, npm_audit, pip_audit
from gates.errors import GatesError
from gates.process import hook
from gates.process.command import DEFAULT_TIMEOUT, Command, inherited_environment
from gates.workspace.repo import Repo
from gates.workspace.store import decode


class Scanner(NamedTuple):
    ecosystem: str
    read: Callable[[str, Project], Report]
    command: str
    # Whether exit code 1 may mean that it found something.
    exits_on_findings: bool = True


SCANNERS = {
    "govulncheck": Scanner("golang", govulncheck.read, "govulncheck -scan symbol -format json ./...", False),
    "cargo-audit": Scanner("cargo", cargo_audit.read, "cargo audit --json"),
    "pip-audit": Scanner("pypi", pip_audit.read, "pip-audit --format json --progress-spinner off"),
    # Offline, npm asks nobody and reports a clean tree. With NODE_ENV=production, it omits what it counts.
    "npm-audit": Scanner(
        "npm",
        npm_audit.read,
        "npm audit --json --offline=false --include=dev --include=optional --include=peer",
    ),
}
_UNREAD_LOCKS = ("poetry.lock", "pdm.lock", "Pipfile.lock")


class Request(NamedTuple):
    scanner: str
    # From the root.
    folder: str = ""
    report: Path | None = None
    command: Sequence[str] = ()
    timeout: float = DEFAULT_TIMEOUT


def scan(repo: Repo, request: Request) -> Scan:
    name, scanner = request.scanner, SCANNERS[request.scanner]
    project = projects.read(repo, scanner.ecosystem, request.folder)
    if request.report:
        report = parse(name, request.report.read_bytes(), project, str(request.report))
        if name == "govulncheck":
            caveat = "a saved govulncheck report does not show whether it was cut short; trust it only if govulncheck exited with 0"
            report = report._replace(notes=[*report.notes, caveat])
    elif name == "pip-audit" and not request.command:
        report = _audit_python(repo, request, project)
    else:
        if name == "npm-audit" and not request.command:
            # In a member, npm looks up that member's dependencies, and counts those of all.
            request = request._replace(folder=projects.npm_workspace(repo, project, request.folder))
        report = _run(repo, request, project, request.command or scanner.command.split())
    if report.examined <= 0:
        raise GatesError(
            f"{name} looked up no dependency ({len(report.skipped):,} skipped), so there is no verdict; "
            "run it on a project that has some"
        )
    return Scan(name, project, report)


def parse(name: str, data: bytes, project: Project, origin: str) -> Report:
    text, remedy = decode(data, origin), f"it must be the whole output of `{SCANNERS[name].command}`"
    try:
        if not text.strip():
            raise UnusableError(f"it is empty; {remedy}")
        report = SCANNERS[name].read(text, project)
        for hit in report.hits:
            if not all(isinstance(it, str) for it in (hit.advisory, *hit.aliases, *hit.package)):
                raise TypeError("a name is not a string")
        return report._replace(examined=int(report.examined), skipped=[str(it) for it in report.skipped])
    except UnusableError as error:
        cause = str(error)
    except JSONDecodeError as error:
        cause = f"it is cut short or is not JSON, at line {error.lineno}; {remedy}"
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        cause = f"it is not in the format of {name} ({type(error).__name__}: {error}); {remedy}"
    raise GatesError(f"{origin} gives no verdict: {cause}")


def _run(repo: Repo, request: Request, project: Project, argv: Sequence[str]) -> Report:
    from gates.process.capture import capture

    name = request.scanner
    env = hook.without_repository(inherited_environment())
    done = capture(Command(argv, env, repo.root / request.folder, request.timeout))
    may_have_found = SCANNERS[name].exits_on_findings and done.ending.exit_code == 1 and done.stdout.strip()
    if done.ending.succeeded or (may_have_found and not done.ending.timed_out):
        report = parse(name, done.stdout, project, f"the output of {name}")
        if done.ending.succeeded or report.hits:
            return report
    raise GatesError(
        f"{name} failed, so there is no verdict: {done.complaint()}; check that `{argv[0]}` is installed and "
        "can reach its database, or give another command after `--`"
    )


def _audit_python(repo: Repo, request: Request, project: Project) -> Report:
    """Left to itself, pip-audit audits whatever environment it is installed in."""
    from tempfile import TemporaryDirectory

    usual, path = SCANNERS["pip-audit"].command.split(), repo.root / project.path
    if not path.is_file():
        raise GatesError(
            f"pip-audit has nothing to audit: there is no {', '.join(projects.FILES['pypi'])} here; "
            "give its command after `--`"
        )
    if path.name == "pyproject.toml" and (
        locks := [it for it in _UNREAD_LOCKS if path.with_name(it).exists()]
    ):
        raise GatesError(
            f"pip-audit cannot read {locks[0]}, and would audit the newest versions instead of the locked "
            "ones; export it to requirements.txt, or give a command after `--`"
        )
    if path.name != "uv.lock":
        inputs = {"requirements.txt": ["-r", str(path)], "pylock.toml": ["--locked", str(path.parent)]}
        return _run(repo, request, project, [*usual, *inputs.get(path.name, [str(path.parent)])])
    reports = []
    with TemporaryDirectory() as folder:
        requirements = Path(folder, "requirements.txt")
        for batch in _batches(project):
            requirements.write_text(
                "".join(f"{name}=={version}\n" for name, version in batch.items()), "utf-8"
            )
            reports.append(
                _run(repo, request, project, [*usual, "--no-deps", "--disable-pip", "-r", str(requirements)])
            )
    unpinned = [it.package.name for it in project.entries.values() if not it.is_from_registry]
    return Report(
        sum(it.examined for it in reports),
        [hit for it in reports for hit in it.hits],
        [*unpinned, *(name for it in reports for name in it.skipped)],
    )


def _batches(project: Project) -> list[dict[str, str]]:
    """The locked versions for all platforms. pip-audit drops one whose marker is false, and refuses two of one name."""
    batches: list[dict[str, str]] = []
    for package in sorted({it.package for it in project.entries.values() if it.is_from_registry}):
        if all(package.name in batch for batch in batches):
            batches.append({})
        next(batch for batch in batches if package.name not in batch)[package.name] = package.version
    return batches
