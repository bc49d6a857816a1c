"""`cargo audit --json`."""

import json
from typing import Any

from gates.checks.vulns.model import Hit, Package, Project, Report, UnusableError
from gates.wording import some

_WAIVERS = ("ignore", "severity")
_FILTERS = ("target_arch", "target_os")


def read(text: str, project: Project) -> Report:
    report = json.loads(text)
    if not report["database"]["advisory-count"]:
        raise UnusableError("its advisory database is empty; fetch the database again")
    for key in _WAIVERS:
        if value := report["settings"].get(key):
            raise UnusableError(
                f"it leaves out advisories ({key} = {json.dumps(value)}); remove that from cargo-audit's "
                "flags or audit.toml, and excuse each advisory with an OpenVEX statement instead"
            )
    found = report["vulnerabilities"]
    if found["count"] != len(found["list"]):
        raise UnusableError("its list of vulnerabilities does not match its count; scan again")
    warnings = [it for kind in report["warnings"].values() for it in kind]
    hits = [_hit(it) for it in found["list"]]
    hits += [_hit(it)._replace(is_informational=True) for it in warnings if it["advisory"]]
    notes = [
        f"cargo-audit's own settings may hide advisories: {key} = {json.dumps(value)}"
        for key in _FILTERS
        if (value := report["settings"].get(key))
    ]
    if yanked := [str(_package(it)) for it in warnings if it["kind"] == "yanked"]:
        notes.append(f"yanked from the registry: {some(yanked)}")
    # Its count takes in the workspace's own crates, and those from git or other registries.
    total = report["lockfile"]["dependency-count"]
    if total != len(project.entries) + len(project.own):
        return Report(total, hits, (), notes)
    foreign = [it.package.name for it in project.entries.values() if not it.is_from_registry]
    return Report(len(project.entries) - len(foreign), hits, foreign, notes)


def _package(found: dict[str, Any]) -> Package:
    return Package("cargo", found["package"]["name"], found["package"]["version"])


def _hit(found: dict[str, Any]) -> Hit:
    advisory, patched = found["advisory"], (found.get("versions") or {}).get("patched", ())
    return Hit(advisory["id"], advisory["aliases"], _package(found), advisory["title"], " or ".join(patched))
