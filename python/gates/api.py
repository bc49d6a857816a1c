"""All that the author of a gate needs. The gates that come with the program use it too.

A `Gate` is the declaration, from which its command, its table in the config and its rules in `gates explain`
are made. Its `check` is given a `Context`. docs/guide.md shows a whole gate, and docs/plugins.md says which
members of these classes stay as they are in later releases.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from gates._core import Files
from gates.errors import GatesError
from gates.languages.source import Language, UnparsedError, decode, language_of, read_source, unreadable
from gates.options import Accept, Argument, Option, Paths, Reason
from gates.outcome import Evidence, Finding, Identity, Outcome, Rule, Severity, Verdict
from gates.workspace import Workspace
from gates.workspace.config import Config
from gates.workspace.repo import Repo
from gates.workspace.scope import Scope, Selection

__all__ = [
    "Accept",
    "Argument",
    "Context",
    "Example",
    "Gate",
    "GatesError",
    "Option",
    "Paths",
    "Reason",
    "Rule",
    "Severity",
    "syntax_tree",
]


def syntax_tree(text: str, language: Language) -> Any:
    """For a reader of `Context.parse`: an `ast.Module` for Python, and otherwise the root node of tree-sitter."""
    if language is Language.PYTHON:
        from gates.languages import python

        return python.parse_root(text)
    from gates.languages import tree

    return tree.parse(text, language).root


class Example(NamedTuple):
    """A small repository that the gate must pass, and a change to it that the gate must report.

    A gate's first example is its canary, which runs in memory before every report. `gates selftest` runs
    each example in a real repository, and with `--laws` holds the gate to the laws of every gate on it.
    """

    description: str
    # Files by path. Without a gates.toml among them, the config is the gate's empty table.
    sound: Mapping[str, str]
    # The files that the change writes, and with None those that it deletes.
    faulty: Mapping[str, str | None]
    # The rule of each finding after the change.
    reports: Sequence[Rule]
    # What follows the gate's name on the command line: to check, and to clear the findings.
    arguments: Sequence[str] = ()
    mend: Sequence[str] = ()
    # The message of the commit that makes the change.
    message: str = "change"
    # Arguments of gates to run after each commit, for evidence that only a run leaves.
    prepare: Sequence[str] = ()
    # Programs without which the example is left out.
    requires: Sequence[str] = ()


class Empty(NamedTuple):
    """The settings or the options of a gate that has none."""


class Gate(NamedTuple):
    name: str
    # One sentence, for `--help`.
    summary: str
    rules: Sequence[Rule]
    # Reads evidence and reports through the context. It never prints, and never decides the verdict.
    check: "Callable[[Context[Any, Any]], Any]"
    examples: Sequence[Example]
    # A NamedTuple with the keys of its table in the config.
    settings: Any = Empty
    # A NamedTuple with its own options. For subcommands, one for each name, with the help as its docstring.
    options: Any = Empty
    # Which tracked files `Context.sources` gives. The gate's table then takes `include` and `exclude`.
    reads: Callable[[str], bool] | None = None
    # The files under `.gates/` that it reads. A staged change of one affects all of its findings.
    stores: Sequence[str] = ()
    # By the field of an option, such as `accept`: what runs in place of the check, and gives lines to print.
    actions: "Mapping[str, Callable[[Context[Any, Any]], Iterable[str]]]" = MappingProxyType({})
    # By the field of an option, such as `fix`: what runs before the verdict. It is given what `check` returned.
    fixes: "Mapping[str, Callable[[Context[Any, Any], Any], None]]" = MappingProxyType({})
    # It runs the project's code or uses the network, so `gates check` leaves it out, and it has no `--staged`.
    executes: bool = False
    # Takes the place of the first example as the canary, if the gate's evidence is not in files.
    # It reports on made-up evidence into the context, and gives the rule of each finding that must result.
    canary: "Callable[[Context[Any, Any]], Iterable[Rule]] | None" = None
    # The rule for a pattern in its table that matches nothing, if it has one of its own.
    unused_pattern: Rule | None = None


class Catalogue(Protocol):
    """The other gates, for a gate that checks how they are set up."""

    def names(self, config: Config) -> list[str]: ...

    def load(self, name: str) -> Gate: ...

    def gates_of_check(self, config: Config) -> list[Gate]: ...

    def read_config(self, repo: Repo, view: str) -> Config: ...


SettingsT = TypeVar("SettingsT")
OptionsT = TypeVar("OptionsT")
T = TypeVar("T")


class Console:
    """How a gate reaches whoever waits for it. This one is silent, and the command line brings its own."""

    def step(self, done: int, total: int, event: str) -> None:
        """Tells of one step of slow work. A `total` of 0 is not known."""

    def show(self, heading: str, finding: Finding, evidence: Evidence) -> None:
        """Shows a finding that a question will be about."""

    def ask(self, prompt: str, complaint: str | None = None) -> str | None:
        """The answer, or None if there will be no more. `complaint` says what was wrong with the last one."""
        return None


class Context(Generic[SettingsT, OptionsT]):
    def __init__(
        self,
        gate: Gate,
        workspace: Workspace,
        scope: Scope,
        options: OptionsT,
        console: Console,
        gates: Catalogue,
    ) -> None:
        self.gate, self.workspace, self.scope, self.options = gate, workspace, scope, options
        self.repo, self.config = workspace.repo, workspace.config
        self.console, self.gates = console, gates
        self.settings: SettingsT = self.config.settings(gate.name, gate.settings)
        self.selection = Selection(workspace, scope, gate.name, gate.stores)
        self.outcome = Outcome(gate.name)
        self._has_severities = any(part.table("severity") for part in self.config.parts)
        # The files that could not be read in full. The pipeline reports and counts them.
        self.unparsed: dict[str, UnparsedError] = {}
        # Findings outside the scope or from before `--since`. They still use up their entries in the baseline.
        self.left_out: list[Finding] = []
        # For a fix: the findings that the baseline lists.
        self.in_baseline: list[Finding] = []
        # False if it judges a message or a service, to which neither the baseline nor patterns of files apply.
        self.judges_the_tree = True
        self.reads_everywhere = False
        # Each tells the baseline's entries that this run could not look at, and that must not pass for paid.
        self.unseen: list[Callable[[Identity], bool]] = []

    # Files. All come from the version under test: the working tree, the index, or a commit.

    @property
    def files(self) -> Files:
        return self.selection.files

    def sources(self, *, everywhere: bool = False, also_known: Collection[str] = ()) -> list[str]:
        """The tracked files that the gate `reads`, within the scope and not excluded.

        With `everywhere`, also those outside the scope, for a gate that relates files to one another.
        `also_known` are paths that the user may name though they are not tracked.
        """
        self.selection.refuse_unknown_paths(also_known)
        self.reads_everywhere = everywhere
        relevant = list(filter(self.gate.reads, self.files.paths()))
        included = self.selection.included(relevant)
        if excluded := sum(map(self.selection.is_asked, set(relevant).difference(included))):
            self.outcome.exempted["excluded-files"] = excluded
        return included if everywhere else list(filter(self.selection.is_asked, included))

    def with_progress(self, paths: Sequence[str]) -> Iterator[str]:
        """Each of the paths, while a progress bar counts them."""
        for done, path in enumerate(paths, 1):
            if self.workspace.on_progress:
                self.workspace.on_progress("parsing", done, len(paths))
            yield path

    def read(self, path: str) -> bytes | None:
        """None if the file is not tracked, is too large, or is missing from this clone."""
        return self.repo.ask(lambda _: self.files.read(path))

    def text(self, path: str) -> str | None:
        """Without a BOM, and with lines that end in LF. None if it cannot be read, which is then reported."""
        if (data := self.read(path)) is None:
            self.unparsed[path] = unreadable()
            return None
        return decode(data, language_of(path))

    def parse(self, path: str, reader: Callable[[str, Language], T]) -> T | None:
        """What `reader` makes of a source file, or of the parts of it that parse. The other parts are reported."""
        result, error = read_source(path, self.read(path), reader)
        if error:
            self.unparsed[path] = error
        return result

    # The report.

    def report(
        self,
        rule: Rule,
        path: str,
        line: int | None,
        message: str,
        help: str,
        *,
        subject: str,
        column: int = 1,
        width: int = 0,
        depends_on: Collection[str] | None = None,
    ) -> Finding:
        """Adds a finding at a line of a file, or with None about the whole file.

        `subject` tells it from the rule's other findings in that file. It must stay the same when lines shift.
        `depends_on` is for a gate that reads `everywhere`: the other files that the finding follows from.
        """
        first, identity = line or 1, Identity(rule.family or rule.id, path, str(subject))
        finding = Finding(
            rule.id, rule.severity, path, first, column, first, column + width, message, help, False, identity
        )
        finding.depends_on, finding.evidence = depends_on, None if line else Evidence(None, [])
        self.add(finding)
        return finding

    def report_in_config(
        self,
        rule: Rule,
        keys: Sequence[str],
        message: str,
        help: str,
        *,
        subject: str,
        config: Config | None = None,
    ) -> Finding:
        """As `report`, at the place to which `keys` lead in the root's config, or in the one given."""
        config = config or self.config
        return self.report(rule, config.file, config.line_of(*keys), message, help, subject=subject)

    def add(self, finding: Finding) -> None:
        """Keeps a finding at the severity that the config gives it, unless that is `off`."""
        if self._has_severities or type(finding.severity) is not Severity:
            finding.severity = Severity(self.config.severity(finding.rule, finding.path) or finding.severity)
        if finding.severity != "off":
            self.outcome.findings.append(finding)

    def examined(self, number: int = 1) -> None:
        """Counts what was checked. A gate that examined nothing has not passed."""
        self.outcome.examined += number

    def unchecked(self, reason: str, number: int = 1) -> None:
        """Counts what could not be checked, under a short name such as `shallow-history`."""
        if number:
            self.outcome.unchecked[reason] = self.outcome.unchecked.get(reason, 0) + number

    def exempted(self, kind: str, number: int = 1) -> None:
        """Counts what was let off, under a short name for the kind of exemption."""
        if number:
            self.outcome.exempted[kind] = self.outcome.exempted.get(kind, 0) + number

    def skip(self, reason: str) -> None:
        """Evidence is missing, so the gate cannot pass. The reason says how to get it."""
        self.outcome.verdict, self.outcome.reason = Verdict.SKIPPED, reason

    def if_nothing_examined(self, reason: str) -> None:
        """What the report says if the verdict turns out to be `not_applicable`."""
        self.outcome.reason = self.outcome.reason or reason

    def note(self, *notes: str) -> None:
        self.outcome.notes += notes

    def summarize(self, *lines: str) -> None:
        """Adds lines under the verdict of the text report."""
        self.outcome.display.summary += lines
