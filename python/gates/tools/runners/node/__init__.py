"""node --test. A unit is the file that declares a test, and a name is its path of titles: `suite > test`."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from gates.process.command import Command
from gates.tools.runners.adapter import (
    Case,
    DamagedReportError,
    Listing,
    Recording,
    ReportError,
    Result,
    Setting,
    Suite,
    merged,
)
from gates.tools.runners.node import source
from gates.tools.runners.node.source import named

FAMILY = "node"


def full_id(case: Case) -> str:
    return f"{case.unit} > {case.name}" if case.name else case.unit


def only_a_run_shows(case: Case) -> Case | None:
    # Nothing in a name tells whether it was computed.
    return case


def list_tests(suite: Suite) -> Listing:
    return source.list_tests(suite)


@cache
def _unit(root: Path, file: str) -> str:
    try:
        path = unquote(urlsplit(file).path) if file.startswith("file:") else file
        return Path(os.path.relpath((root / path).resolve(), root.resolve())).as_posix()
    except ValueError:
        raise DamagedReportError("node") from None


def _event(line: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        match event := json.loads(line):
            case (
                {"type": "begin" | "end"}
                | {"type": "start", "name": str()}
                | {"type": "passed" | "failed", "skip": _, "todo": _, "suite": _, "cancelled": _}
            ) if isinstance(event.get("file", "-"), str):
                return dict(event)
    raise DamagedReportError("node")


def _read(file: Path, root: Path) -> Iterator[tuple[Case, Result, object]]:
    """The events of one process. Node reports in the order of declaration, and a parent's result last.

    With each result comes the reason for a skip, if there is one.
    """
    # A last line with no end was cut short.
    events = [_event(line) for line in file.read_bytes().split(b"\n")[:-1]]
    if not any(event["type"] == "end" for event in events):
        entry = _unit(root, events[0].get("file", "-")) if events else "a file"
        raise ReportError(f"{entry} ended before its tests did; look for `process.exit` or a crash")
    titles: list[str] = []
    # For each open level, the tests that have ended inside it, each with its file and its titles from there.
    inside: list[list[tuple[str, str, Result, object]]] = [[]]
    # Repeats are counted by file, since the listing sees one file at a time.
    seen: list[Counter[tuple[str, str]]] = [Counter()]
    for event in events:
        if event["type"] == "start":
            titles.append(event["name"])
            inside.append([])
            seen.append(Counter())
        elif event["type"] in (Result.PASSED, Result.FAILED) and titles:
            unit, title, below = _unit(root, event.get("file", "-")), titles.pop(), inside.pop()
            seen.pop()
            seen[-1][unit, title] += 1
            name = named(title, seen[-1][unit, title])
            if not event["suite"] and not event["cancelled"]:
                is_skipped = event["skip"] or event["todo"]
                inside[-1].append(
                    (unit, name, Result.SKIPPED if is_skipped else Result(event["type"]), event.get("reason"))
                )
            inside[-1] += [
                (where, f"{name} > {rest}", Result.SKIPPED if event["todo"] else result, reason)
                for where, rest, result, reason in below
            ]
    for unit, name, result, reason in inside[0]:
        yield Case(unit, name), result, reason


class _Recording(Recording):
    def results(self) -> Mapping[Case, Result]:
        if not (files := sorted(self.setting.scratch.glob("*/events"))):
            raise ReportError(
                "it executed no test of `node:test`; check what it selects, "
                "and that it keeps NODE_OPTIONS and GATES_NODE_REPORTS, which gates sets"
            )
        reported = [it for file in files for it in _read(file, self.setting.root)]
        self.reasons = {
            case: f"it is skipped ({named(str(reason), 1)})" for case, _, reason in reported if reason
        }
        return merged((case, result) for case, result, _ in reported)


def record(command: Command, setting: Setting) -> Recording:
    """Through the environment, which reaches node behind npm, a shell or make."""
    probe = setting.scratch / "probe.cjs"
    probe.write_bytes(Path(__file__).with_name("probe.cjs").read_bytes())
    options = command.env.get("NODE_OPTIONS", "")
    env = {
        **command.env,
        "NODE_OPTIONS": f"--require={probe} {options}".strip(),
        "GATES_NODE_OPTIONS": options,
        "GATES_NODE_REPORTS": str(setting.scratch),
    }
    return _Recording(command._replace(env=env), setting)
