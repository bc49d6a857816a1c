"""`npm audit --json`, from npm 7 on."""

import json
import re

from gates.checks.vulns.model import Hit, Package, Project, Report, UnusableError


def read(text: str, project: Project) -> Report:
    report = json.loads(text)
    if "error" in report or "message" in report:
        cause = report.get("message") or report["error"]["summary"]
        raise UnusableError(f"npm gave an error ({cause}); mend that, and scan again")
    if report.get("auditReportVersion") != 2:
        raise UnusableError("it is not in version 2 of the format; use npm 7 or later")
    hits = []
    for name, found in report["vulnerabilities"].items():
        entries = map(project.entries.get, found["nodes"] or [""])
        versions = sorted({entry.package.version if entry else "" for entry in entries})
        # A string names the dependency that makes this one vulnerable, which has its own entry.
        for advisory in (it for it in found["via"] if not isinstance(it, str)):
            named = re.search(r"GHSA(-\w{4}){3}", advisory.get("url") or "")
            identifier = named[0] if named else f"NPM-{advisory['source']}"
            hits += [Hit(identifier, (), Package("npm", name, it), advisory["title"]) for it in versions]
    if report["metadata"]["vulnerabilities"]["total"] and not hits:
        raise UnusableError("it counts vulnerabilities but names no advisory; scan again")
    return Report(report["metadata"]["dependencies"]["total"], hits)
