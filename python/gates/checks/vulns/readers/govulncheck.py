"""`govulncheck -format json`: a stream of objects, each with one key."""

import json
import re
from collections import defaultdict
from typing import Any

from gates.checks.vulns.model import Hit, Package, Project, Reach, Report, UnusableError

_START = re.compile(r"\S")


def read(text: str, _project: Project) -> Report:
    messages = _by_kind(text)
    if len(messages["config"]) != 1 or not messages["config"][0]["protocol_version"].startswith("v1."):
        raise UnusableError("it is not one scan in protocol v1; use `govulncheck -format json`")
    config = messages["config"][0]
    if (config.get("scan_level"), config.get("scan_mode", "source")) != ("symbol", "source"):
        raise UnusableError("it is not a scan of symbols in source; leave out -scan and -mode")
    if not messages["SBOM"] or not _reached_the_code(messages):
        raise UnusableError("it ends before the code was checked; scan again, with v1.1.4 or later")
    advisories = {it["id"]: it for it in messages["osv"]}
    # A finding repeats for the module, the package and the symbol. The deepest stays.
    hits = sorted((_hit(it, advisories[it["osv"]]) for it in messages["finding"]), key=lambda it: it.reach)
    modules, roots = messages["SBOM"][0].get("modules", ()), messages["SBOM"][0].get("roots", ())
    unversioned = [it["path"] for it in modules if not it.get("version")]
    return Report(
        len(modules) - len(unversioned),
        list({(it.advisory, it.package): it for it in hits}.values()),
        [path for path in unversioned if not any(f"{root}/".startswith(f"{path}/") for root in roots)],
    )


def _reached_the_code(messages: defaultdict[str, list[Any]]) -> bool:
    """The stream has no closing message. "Checking" is the last that every scan sends."""
    if not messages["progress"]:
        # The protocol lets a wrapper remove them all. govulncheck itself sends one before any advisory.
        return bool(messages["osv"])
    return any(it.get("message", "").startswith("Checking") for it in messages["progress"])


def _by_kind(text: str) -> defaultdict[str, list[Any]]:
    messages, decoder, end = defaultdict(list), json.JSONDecoder(), 0
    while start := _START.search(text, end):
        message, end = decoder.raw_decode(text, start.start())
        for kind, body in message.items():
            messages[kind].append(body)
    return messages


def _hit(finding: dict[str, Any], advisory: dict[str, Any]) -> Hit:
    frame = finding["trace"][0]
    parts = [frame.get(key, "").lstrip("*") for key in ("package", "receiver", "function")]
    return Hit(
        finding["osv"],
        advisory.get("aliases") or (),
        Package("golang", frame["module"], frame.get("version", "")),
        advisory.get("summary", ""),
        finding.get("fixed_version", ""),
        Reach.CALLED if frame.get("function") else Reach.IMPORTED if frame.get("package") else Reach.REQUIRED,
        ".".join(filter(None, parts)),
    )
