"""What an adapter is given, and what it gives back."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby, takewhile
from pathlib import Path
from typing import NamedTuple, Protocol

from gates._core import Files
from gates.process.command import Command
from gates.tools import shell


class Case(NamedTuple):
    """One test. Its unit and name are the same in a run and in a listing, on any machine, from any folder."""

    unit: str
    name: str


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    # Its body did not run to a verdict: skipped, ignored, to do, or only compiled.
    SKIPPED = "skipped"
    # Its body did not run, because something that it needs failed: a fixture, or the import of its file.
    ERRORED = "errored"


EXECUTED = (Result.PASSED, Result.FAILED)
# Stands for the root in the words of a `Start`, so that they hold in any checkout.
ROOT = "{root}"


class Start(NamedTuple):
    """How a runner says that it was started. The words of a step may not show that, as behind tox or make."""

    launcher: Sequence[str]
    arguments: Sequence[str]
    # From the root.
    cwd: str
    # Those that it met.
    units: Sequence[str]


class ReportError(Exception):
    """A run's report is missing, unfinished, or at odds with the runner's totals. The message has the remedy."""


class DamagedReportError(ReportError):
    def __init__(self, probe: str) -> None:
        super().__init__(
            f"the report that {probe} wrote for gates is damaged; look for a full disk, or a test that writes to files it did not open"
        )


class Setting(NamedTuple):
    root: Path
    # An empty folder that outlasts the command. Its path holds no white space.
    scratch: Path
    # For `junit`: the files to read, as a pattern from the command's folder.
    report: str | None = None


class Recording:
    """One run of a command that runs tests, perhaps through a shell, make or a script, and perhaps several times."""

    # Whether the output must pass through `filter`.
    reads_output = False

    def __init__(self, command: Command, setting: Setting) -> None:
        # An adapter changes this so that the runner reports to it.
        self.command = command
        self.setting = setting
        # `results` fills these, as far as the runner says: why a test that it met did not run, and how it was started.
        self.reasons: dict[Case, str] = {}
        self.starts: list[Start] = []

    def filter(self, stream: int, data: bytes) -> bytes:
        """Sees the output as it comes, and then b"" for each stream. Returns what the user is shown."""
        return data

    def results(self) -> Mapping[Case, Result]:
        """Once the command has ended. Raises ReportError. Code that did not compile gives no result."""
        raise NotImplementedError


class Run(NamedTuple):
    """A step or a manifest: something that shows a runner at work."""

    command: Sequence[str]
    env: Mapping[str, str]
    # The tests that it executed, skipped or left out.
    mentioned: frozenset[Case] = frozenset()
    starts: Sequence[Start] = ()


class Suite(NamedTuple):
    """A runner in a folder: where to ask which tests exist."""

    root: Path
    cwd: Path
    env: Mapping[str, str]
    files: Files
    scratch: Path
    # The words of the commands that run its tests: hints at a launcher, features or tags.
    commands: Sequence[Sequence[str]] = ()
    # From `[tests.list]`: how the user says that the runner is started with every test in view.
    launcher: Sequence[str] | None = None
    # The units of which some test was executed.
    executed_units: frozenset[str] = frozenset()
    runs: Sequence[Run] = ()


class Listed(NamedTuple):
    # The name is empty if the tests of the unit cannot be told apart. Any executed one then stands for it.
    case: Case
    # From the root, where known.
    path: str | None = None
    line: int = 1
    # Why a run would miss it, if the listing shows that.
    why: str | None = None
    # For one with no name: the tests that it stands for, as far as the source shows them.
    parts: Sequence[str] = ()


@dataclass
class Listing:
    tests: list[Listed] = field(default_factory=list)
    # What could not be listed, by reason, each with a note that says what and how to mend it.
    unchecked: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    # Why the listing is too incomplete for a pass, and what to do about it.
    missing: str | None = None
    # The files that need no further count, besides those of `tests`: they hold no test, or are among the `unchecked`.
    seen: set[str] = field(default_factory=set)
    # The units that may have more tests than are listed.
    uncounted: set[str] = field(default_factory=set)


class Adapter(Protocol):
    # Runners of one family name a test alike, so their manifests add up.
    FAMILY: str

    def record(self, command: Command, setting: Setting) -> Recording: ...

    def list_tests(self, suite: Suite) -> Listing:
        """Runs no test, and leaves the tree clean. Raises GatesError if the runner cannot say."""

    def only_a_run_shows(self, case: Case) -> Case | None:
        """For a test that no listing holds, such as a subtest: the listed one that it is part of."""

    def full_id(self, case: Case) -> str:
        """As the runner's users spell it."""


def note(results: dict[Case, Result], case: Case, result: Result) -> None:
    """For a test that is reported more than once: a failure or an error is never lost, nor that it executed."""
    both = {result, results.get(case, result)}
    if Result.FAILED in both or both == {Result.PASSED, Result.ERRORED}:
        results[case] = Result.FAILED
    else:
        results[case] = next(iter(both - {Result.SKIPPED}), Result.SKIPPED)


def merged(reported: Iterable[tuple[Case, Result]]) -> dict[Case, Result]:
    results: dict[Case, Result] = {}
    for case, result in reported:
        note(results, case, result)
    return results


_SEPARATORS = ("&&", "||", ";", "|", "&", "(", ")")


def words_of(command: str | Sequence[str]) -> list[str]:
    """A separator is a word of its own, and a line break is `;`."""
    if not isinstance(command, str):
        return list(command)
    try:
        return shell.words(command)
    except shell.UnreadableError:
        return command.split()


def commands_in(words: Sequence[str]) -> list[list[str]]:
    return [list(run) for is_gap, run in groupby(words, _SEPARATORS.__contains__) if not is_gap]


def exported(commands: Sequence[Sequence[str]]) -> list[str]:
    """The assignments of `export`, but for those that only a shell can work out."""
    words = (word for words in commands if words[0] == "export" for word in words[1:])
    return [it for it in words if "=" in it and shell.UNKNOWN not in it]


def options(words: Sequence[str], valued: Collection[str]) -> Iterator[tuple[str, ...]]:
    """Each word before `--` by itself, or a name in `valued` with its value."""
    rest = takewhile(lambda it: it not in ("--", "-args", *_SEPARATORS), words)
    for word in rest:
        name, is_joined, value = word.partition("=")
        yield (name, value if is_joined else next(rest, "")) if name in valued else (word,)


def options_among(words: Sequence[str], flags: Collection[str], valued: Collection[str]) -> list[str]:
    """Those that are named, each as one word."""
    return ["=".join(it) for it in options(words, valued) if it[0] in flags or it[0] in valued]
