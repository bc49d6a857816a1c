"""Any runner that writes JUnit XML. A unit is a class name. Nothing can be asked which tests exist."""

from collections.abc import Mapping
from glob import glob
from pathlib import Path

from gates.process.command import Command
from gates.tools.runners.adapter import Case, Listing, Recording, ReportError, Result, Setting, Suite, merged
from gates.tools.runners.junit import report
from gates.tools.runners.junit.report import Entry
from gates.wording import count

FAMILY = "junit"


def full_id(case: Case) -> str:
    return ".".join(filter(None, case))


def only_a_run_shows(case: Case) -> Case | None:
    return case


def list_tests(suite: Suite) -> Listing:
    listing = Listing(
        notes=[
            "gates cannot find the source of some tests in the JUnit reports, so it would miss one there that no report mentions"
        ]
    )
    listing.unchecked["no-listing"] = 1
    return listing


def case_of(entry: Entry) -> Case:
    return Case(entry.classname, entry.name)


class _Recording(Recording):
    def __init__(self, command: Command, setting: Setting) -> None:
        super().__init__(command, setting)
        self._before = self._stamps()

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        folder = self.command.cwd or Path()
        names = glob(self.setting.report or "", root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207
        files = (folder / name for name in sorted(names))
        return {file: ((it := file.stat()).st_ctime_ns, it.st_ino) for file in files if file.is_file()}

    def results(self) -> Mapping[Case, Result]:
        fresh = [file for file, stamp in self._stamps().items() if stamp != self._before.get(file)]
        if not fresh:
            stale = f" ({count(len(self._before), 'older file')} ignored)" if self._before else ""
            raise ReportError(
                f"it wrote no file that matches `{self.setting.report}`{stale}; check the pattern"
            )
        entries = [entry for file in fresh for entry in report.read(file).entries]
        self.reasons = {case_of(it): it.reason for it in entries if it.reason}
        return merged((case_of(it), it.result) for it in entries)


def record(command: Command, setting: Setting) -> Recording:
    return _Recording(command, setting)
