"""go test. A unit is a package's folder, "." for the root, and a name is as in `-run`: `TestX` or `TestX/sub`."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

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
from gates.tools.runners.go import overlay, source

FAMILY = "go"
# An event, and its text in hexadecimal, which holds no NUL if it is a path.
_LINE = re.compile(
    r"(?:folder|source) (?:(?!00)[0-9a-f]{2})*"
    r"|(?:begin|end|running|paused|deselected|passed|failed|skipped) (?:[0-9a-f]{2})*"
)


def full_id(case: Case) -> str:
    return case.name if case.unit == "." else f"{case.unit}.{case.name}"


def only_a_run_shows(case: Case) -> Case | None:
    test, is_subtest, _ = case.name.partition("/")
    return Case(case.unit, test) if is_subtest else None


def list_tests(suite: Suite) -> Listing:

    return source.list_tests(suite)


def _ancestors(name: str) -> Iterator[str]:
    while name := name.rpartition("/")[0]:
        yield name


def _read(file: Path, root: Path) -> Iterator[tuple[Case, Result]]:
    """The events of one test binary."""
    folder, open_runs = Path(), 0
    running: set[str] = set()
    deselected: set[str] = set()
    verdicts: list[tuple[str, Result]] = []
    # A last line with no end was cut short.
    for line in file.read_text("ascii", errors="replace").split("\n")[:-1]:
        if not _LINE.fullmatch(line):
            raise DamagedReportError("a Go test binary")
        event, _, digits = line.partition(" ")
        text = os.fsdecode(bytes.fromhex(digits))
        match event:
            case "folder":
                folder = Path(text)
            case "source":  # a binary from `go test -c` can be run anywhere
                folder = Path(text).parent if Path(text).is_absolute() else folder
            case "begin" | "end":
                open_runs += 1 if event == "begin" else -1
            case "running":
                running.add(text)
            case "paused":
                running.discard(text)
            case "deselected":
                deselected.add(text)
            case _:
                running.discard(text)
                verdicts.append((text, Result(event)))
    unit = Path(os.path.relpath(folder.resolve(), root.resolve())).as_posix()
    if open_runs and not running:
        raise ReportError(
            f"the test binary of `{unit}` ended before its tests did; look for an exit or a crash"
        )
    # A panic, a time-out or an exit ended these.
    verdicts += [(name, Result.FAILED) for name in running]
    # `-run X/Y` passes X although no Y exists.
    narrowed = {parent for name in deselected for parent in _ancestors(name)}
    whole = (name for name, result in verdicts if result is not Result.SKIPPED and name not in narrowed)
    hollow = narrowed - {parent for name in whole for parent in _ancestors(name)}
    for name, result in [*verdicts, *((name, Result.SKIPPED) for name in deselected)]:
        yield Case(unit, name), Result.SKIPPED if name in hollow and result is Result.PASSED else result


class _Recording(Recording):
    def __init__(self, command: Command, setting: Setting) -> None:
        super().__init__(command, setting)
        self._obstacle: ReportError | None = None
        try:
            self.command = overlay.probed(command, setting.scratch)
        except ReportError as error:
            self._obstacle = error

    def results(self) -> Mapping[Case, Result]:
        if self._obstacle:
            raise self._obstacle
        if not (files := sorted(self.setting.scratch.glob("*.events"))):
            raise ReportError(
                "no Go test binary reported to gates; check that one compiles and runs with the go on PATH, "
                "and that the command has no `-overlay` flag and keeps GOFLAGS and GATES_GO_REPORTS"
            )
        return merged(it for file in files for it in _read(file, self.setting.root))


def record(command: Command, setting: Setting) -> Recording:
    return _Recording(command, setting)
