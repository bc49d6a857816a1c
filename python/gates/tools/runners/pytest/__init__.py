"""pytest, with xdist too. A unit is a file, and a name is the rest of the node id."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gates.process.command import Command
from gates.tools.runners.adapter import (
    ROOT,
    Case,
    Listing,
    Recording,
    ReportError,
    Result,
    Setting,
    Start,
    Suite,
    note,
)
from gates.tools.runners.pytest.probing import let_through_nox, let_through_tox, probed, reports_in, unit_of
from gates.wording import count

FAMILY = "pytest"


def full_id(case: Case) -> str:
    return f"{case.unit}::{case.name}" if case.name else case.unit


def only_a_run_shows(case: Case) -> Case | None:
    return None


def list_tests(suite: Suite) -> Listing:
    from gates.tools.runners.pytest import listing

    return listing.list_tests(suite)


class _Recording(Recording):
    def results(self) -> Mapping[Case, Result]:
        if not (reports := reports_in(self.setting.scratch)):
            raise ReportError(
                "no pytest reported to gates; check that the command starts pytest, and that it keeps "
                "PYTHONPATH, PYTEST_PLUGINS and GATES_PYTEST_REPORTS, which gates sets"
            )
        results: dict[Case, Result] = {}
        for report in reports:
            if report["finished"] < report["selected"] and not report["stopped_by_failure"]:
                raise ReportError(
                    f"pytest selected {count(report['selected'], 'test')} and finished {report['finished']:,}; "
                    "look for `pytest.exit` or a plugin that stops it"
                )
            for node, result in report["results"].items():
                note(results, self._case(report, node), Result(result))
            for path in report["broken"]:
                note(results, Case(unit_of(self.setting.root, path), ""), Result.ERRORED)
            self.reasons |= {self._case(report, node): why for node, why in report["reasons"].items()}
            if (start := self._start(report)) not in self.starts:
                self.starts.append(start)
        return results

    def _case(self, report: Mapping[str, Any], node: str) -> Case:
        file, _, name = node.partition("::")
        # Some versions of xdist append the group.
        name = re.sub(r"@[^\]]*$", "", name) if report["groups"] else name
        return Case(unit_of(self.setting.root, report["rootdir"], report["paths"].get(node, file)), name)

    def _start(self, report: Mapping[str, Any]) -> Start:
        root = self.setting.root.resolve()
        variables = [f"{name}={value}" for name, value in report["variables"].items()]
        launcher, arguments = (
            [word.replace(str(root), ROOT) for word in words]
            for words in (["env", *variables, report["python"], "-m", "pytest"], report["arguments"])
        )
        units = sorted({self._case(report, node).unit for node in (*report["results"], *report["reasons"])})
        return Start(launcher, arguments, os.path.relpath(Path(report["cwd"]).resolve(), root), units)


def record(command: Command, setting: Setting) -> Recording:
    let_through_tox(setting.scratch)
    if (
        re.search(r"\bnox\b", " ".join(command.argv))
        or (command.cwd or Path()).joinpath("noxfile.py").exists()
    ):
        let_through_nox(setting.scratch)
    return _Recording(probed(command, setting.scratch), setting)
