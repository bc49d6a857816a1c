"""`pip-audit --format json`."""

import json

from gates.checks.vulns.model import Hit, Package, Project, Report


def read(text: str, project: Project) -> Report:
    dependencies = json.loads(text)["dependencies"]
    skipped = [it["name"] for it in dependencies if "skip_reason" in it]
    hits = [
        Hit(
            advisory["id"],
            advisory.get("aliases", ()),
            Package("pypi", it["name"], it["version"]),
            fixed_in=" or ".join(advisory["fix_versions"]),
        )
        for it in dependencies
        if "skip_reason" not in it
        for advisory in it["vulns"]
    ]
    seen = {Package("pypi", it["name"]).key for it in dependencies}
    absent = {it.key: it.name for it in project.conditional if it.key not in seen}
    return Report(len(dependencies) - len(skipped), hits, [*skipped, *absent.values()])
