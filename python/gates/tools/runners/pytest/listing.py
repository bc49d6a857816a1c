"""Which pytest tests exist. Each run's own pytest is asked, and the source speaks for the files that none can collect."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple

from gates.errors import GatesError
from gates.process.capture import capture
from gates.process.command import Command, find_program
from gates.tools.runners.adapter import ROOT, Case, Listed, Listing, Run, Suite, options
from gates.tools.runners.pytest.launcher import MANAGERS, launcher_of, named_launcher
from gates.tools.runners.pytest.probing import probed, reports_in, unit_of
from gates.tools.runners.pytest.source import Sources
from gates.wording import count
from gates.workspace.repo import is_under

# Without these the files may not import. The last three hide no test from a listing, and show what left it out.
_KEPT = ("--import-mode", "--ds", "--rootdir", "-c", "-m", "-k", "--deselect")
_COLLECT = ("--collect-only", "--continue-on-collection-errors", "--verbosity=-2", "--maxfail=0")


class Way(NamedTuple):
    """One way to start pytest."""

    argv: tuple[str, ...]
    cwd: Path
    env: tuple[tuple[str, str], ...]
    # The config or a step's own words say so.
    is_named: bool


def list_tests(suite: Suite) -> Listing:
    sources, collector = Sources(suite.files), _Collector(suite)
    tracked = [path for path in sources.paths if (suite.root / path).is_relative_to(suite.cwd)]
    ways = [it for run in suite.runs for it in _ways(suite, run)]
    # Only pytest's config knows which of the files that no run reached are safe to import.
    for way, _ in ways[:1]:
        collector.collect(way, [])
    # A step can name a file that the config leaves out. It is safe to import, since it has run.
    for way, units in ways:
        if files := sorted(units.intersection(tracked) - collector.collected[way]):
            collector.collect(way, files)
    collector.refuse_if_none_answered()
    listing = Listing(list(collector.tests.values()))
    collected = set[str]().union(*collector.collected.values())
    reported = defaultdict[str, set[str]](set)
    for path, name in (case for run in suite.runs for case in run.mentioned):
        reported[path].add(name)
    # Of a file that is skipped at import here, a run elsewhere knows more.
    named = {path for path, name in collector.tests if name}
    skipped = {path for path, name in collector.tests if not name}
    collected -= {path for path in skipped - named if any(reported.get(path, ()))}
    listing.tests = [
        it if it.case.name else it._replace(parts=sources.names_in(it.case.unit))
        for it in listing.tests
        if it.case.name or it.case.unit not in named
    ]
    unasked = [path for path in tracked if path in reported and path not in collected]
    for path in tracked:
        if path in collected:
            sources.add_uncollectable(listing, path)
        elif path in reported:
            sources.add_beside_runs(listing, path, reported[path])
            listing.uncounted.add(path)
        elif sources.is_test_file(path, collector.patterns):
            error = collector.error_for(path)
            is_left_out = collector.has_seen_all and not error
            # Among several environments, that one cannot import a file says nothing of why it did not run.
            why = f"pytest cannot collect its file: {error}" if error and len(dict(ways)) == 1 else None
            why = _for_path(collector.skipped_folders, path) or (
                "pytest's config leaves its file out" if is_left_out else why
            )
            sources.add_whole(listing, path, why, is_broken=bool(error))
            listing.uncounted.update(
                [] if is_left_out and not _for_path(collector.skipped_folders, path) else [path]
            )
    if unasked:
        why = collector.error_for(unasked[0]) or next(
            iter(collector.failures.values()), "it ran in another environment"
        )
        listing.unchecked["not-collected"] = len(unasked)
        listing.notes.append(
            f"pytest cannot list {count(len(unasked), 'file')} here, such as {unasked[0]} ({why}); their tests are taken "
            "from the runs and the source, so a parameter that no run reported is not noticed"
        )
    return listing


def _ways(suite: Suite, run: Run) -> Iterator[tuple[Way, frozenset[str]]]:
    """Each with the files that it was seen to collect."""
    env, units = tuple(sorted(run.env.items())), frozenset(case.unit for case in run.mentioned)
    named = named_launcher(run.command, run.env, suite.cwd)
    if suite.launcher:
        yield Way(tuple(suite.launcher), suite.cwd, env, True), units
    elif named and len(run.starts) < 2 and all(suite.root / it.cwd == suite.cwd for it in run.starts):
        arguments = _rooted(run.starts[0].arguments, suite.root) if run.starts else named[1]
        yield Way((*named[0], *_kept(arguments)), suite.cwd, env, True), units
    else:
        for start in run.starts:
            launcher, cwd = _rooted(start.launcher, suite.root), suite.root / start.cwd
            # The run may have been on another machine, or its environment may be gone.
            if not find_program(launcher[-3], run.env):
                if not named and any(Path(it).name in MANAGERS for it in run.command):
                    continue
                launcher = launcher_of([run.command], run.env, suite.cwd)
            yield (
                Way((*launcher, *_kept(_rooted(start.arguments, suite.root))), cwd, env, False),
                frozenset(start.units),
            )
        if not run.starts and not any(Path(it).name in MANAGERS for it in run.command):
            yield Way(tuple(launcher_of([run.command], run.env, suite.cwd)), suite.cwd, env, not units), units


def _rooted(words: Sequence[str], root: Path) -> list[str]:
    return [it.replace(ROOT, str(root)) for it in words]


def _kept(arguments: Sequence[str]) -> list[str]:
    return [word for option in options(arguments, _KEPT) if option[0] in _KEPT for word in option]


class _Collector:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self.tests: dict[Case, Listed] = {}
        self.collected: dict[Way, set[str]] = defaultdict(set)
        self.skipped_folders: dict[str, str] = {}
        self.failures: dict[Way, str] = {}
        self.patterns: Sequence[str] = ()
        # Whether pytest has looked for tests wherever its config says.
        self.has_seen_all = False
        self._has_answered = False
        # By file or folder.
        self._errors: dict[str, str] = {}

    def collect(self, way: Way, paths: Sequence[str]) -> None:
        suite, scratch = self._suite, Path(mkdtemp(dir=self._suite.scratch))
        # The cache is kept out of the tree, and so is what --lf would leave out.
        argv = [
            *way.argv,
            *_COLLECT,
            "-o",
            f"cache_dir={scratch}/cache",
            *(str(suite.root / path) for path in paths),
        ]
        env = {**dict(way.env), "PYTHONDONTWRITEBYTECODE": "1", "GATES_PYTEST_LISTING": "1"}
        done = capture(probed(Command(argv, env, way.cwd), scratch))
        files = list(scratch.glob("*.json"))
        if len(files) != 1 or not files[0].stat().st_size or done.ending.exit_code not in (0, 1, 5):
            self.failures[way] = done.complaint()
            return
        (report,) = reports_in(scratch)
        self._has_answered = True
        if not paths and way.cwd == suite.cwd:
            self.has_seen_all, self.patterns = True, report["patterns"]
        errors = {unit_of(suite.root, path): why for path, why in report["broken"].items()}
        self._errors = errors | self._errors
        self.collected[way] |= {
            unit_of(suite.root, it) for it in (*report["modules"], *(item[0] for item in report["items"]))
        }
        self.collected[way] -= errors.keys()
        for test in _listed(suite.root, report):
            if (suite.root / test.case.unit).is_dir():  # its conftest.py skipped it
                self.skipped_folders[test.case.unit] = str(test.why)
            else:
                self.tests.setdefault(test.case, test)

    def error_for(self, path: str) -> str | None:
        return _for_path(self._errors, path)

    def refuse_if_none_answered(self) -> None:
        """Unless the way to start it was only our guess."""
        for way, complaint in self.failures.items():
            if way.is_named and not self._has_answered:
                raise GatesError(
                    f"`{shlex.join([*way.argv, *_COLLECT])}` cannot list the tests: {complaint}. Mend that, "
                    'or say how pytest is started, as in [tests.list] pytest = "uv run pytest"'
                )


def _for_path(by_place: Mapping[str, str], path: str) -> str | None:
    return next((text for place, text in by_place.items() if is_under(path, place)), None)


def _listed(root: Path, report: Mapping[str, Any]) -> Iterator[Listed]:
    for path, name, line, node in report["items"]:
        unit = unit_of(root, path)
        yield Listed(Case(unit, name), unit, max(line or 0, 0) + 1, report["reasons"].get(node))
    for path, skip in report["modules"].items():
        if skip is not None:
            unit = unit_of(root, path)
            yield Listed(
                Case(unit, ""), unit, why=f"it is skipped at import ({skip.removeprefix('Skipped: ')})"
            )
