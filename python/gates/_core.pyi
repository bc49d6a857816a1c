from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final, Literal, Protocol, TypeAlias, TypedDict, final

from gates.workspace.citations import Request
from gates.workspace.citations.records import Record

__all__ = [
    "Chapter",
    "Citation",
    "Commit",
    "Contents",
    "DriftedSubmodule",
    "EngineError",
    "Figure",
    "Files",
    "Guess",
    "IdleIgnore",
    "MakeAnswer",
    "MakeLine",
    "MakeTarget",
    "Makefile",
    "Place",
    "Quotes",
    "Records",
    "Reference",
    "Repair",
    "Repository",
    "Rewrite",
    "Settlement",
    "Source",
    "Survey",
    "__version__",
    "adopt_orphans",
    "die_with_parent",
    "fenced_lines",
    "kinds_among",
    "name_process",
    "selected",
    "text_of",
    "with_status",
]
__version__: str

_Lines: TypeAlias = tuple[int, int]
# Line, column, end line, end column.
_Span: TypeAlias = tuple[int, int, int, int]
_Quote: TypeAlias = list[tuple[int, str]]
# The first lines that the items before and after one of a list cite.
_Neighbours: TypeAlias = tuple[Sequence[int], Sequence[int]]
_OnProgress: TypeAlias = Callable[[str, int, int], None]

class _LocalFields(TypedDict):
    replaced: _Lines | None
    times: int
    head: str | None

class _RecordFields(TypedDict):
    file: str
    written: str
    lines: _Lines
    context: str
    target: str
    anchor: str
    neighbours: _Neighbours | None
    local: _LocalFields | None

class _Folder(Protocol):
    def read(self, path: str, /) -> bytes | None: ...
    def may_exist(self, path: str, /) -> bool: ...

def selected(patterns: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Those of `paths` that the patterns select, in the manner of `.gitignore`."""

def kinds_among(citations: Sequence[Citation]) -> list[tuple[Citation, int]]:
    """One of each kind of citation that a census tells apart, and how many there are of that kind."""

def with_status(citations: Sequence[Citation], statuses: Sequence[str]) -> list[Citation]: ...
def text_of(raw: bytes) -> str | None:
    """A file's text as the engine reads it, without a BOM. None if it is binary."""

def fenced_lines(text: bytes) -> list[int]:
    """The numbers of the lines of Markdown that belong to fenced code, the fences included."""

# These three do nothing but on Linux.
def adopt_orphans() -> None: ...
def die_with_parent() -> None: ...
def name_process(name: str) -> None: ...

class EngineError(Exception): ...

@final
class Repository:
    """A view is "working-tree", "index" or a commit id."""

    def __new__(
        cls, directory: Path, *, discover: bool, run_git: Callable[[Path, list[str]], bytes | None]
    ) -> Repository: ...
    root: Final[Path]
    git_dir: Final[Path]
    def without_cache(self) -> Repository: ...
    def save_cache(self) -> None: ...
    def find_commit(self, revision: str) -> str | None: ...
    def merge_base(self, revision: str) -> str: ...
    def lend_commit(self, files: dict[str, str], parent: str | None) -> str: ...
    def read_file(self, view: str, path: str) -> bytes | None: ...
    def is_left_out(self, path: str) -> bool: ...
    def files(self, view: str) -> Files: ...
    def source(self, path: str) -> Source | None: ...
    def changed_paths(self, view: str, since: str | None) -> list[str]: ...
    def unmerged_paths(self) -> list[str]: ...
    def overlay(self, path: str, content: bytes) -> None:
        """Has an unmerged file read as `content`."""
    def lay_over(
        self, buffers: list[tuple[str, str]], renames: list[tuple[str, str]], untracked: list[str]
    ) -> None:
        """From now on the working tree is read as it was at the first call, with these texts and then these new paths.

        The first call reads `untracked` too. Earlier surveys must not be asked for any text afterwards.
        """
    def fingerprint(self) -> int:
        """Differs after an edit on disk, a commit or a checkout."""
    def records(self, committed: bytes, local: bytes, parse: Callable[[], Sequence[Record]]) -> Records:
        """Those of two files, which are parsed only once. Raises LookupError with the index of a malformed one."""
    def take_missing_objects(self) -> list[str]:
        """Those that were found missing since this was last called."""
    def survey(self, request: Request, on_progress: _OnProgress | None) -> Survey: ...
    def settle_conflicts(self, request: Request, on_progress: _OnProgress | None) -> list[Settlement]:
        """Nothing is written."""

@final
class Records: ...

@final
class Contents:
    """What each file of a checkout holds."""

    def __new__(cls, index: bytes, edits: Sequence[tuple[str, str | None]]) -> Contents:
        """`index` is as `git ls-files -z -v --stage` prints it. An edit is a mode and an object id, or None for a deletion."""
    def matching(self, patterns: Sequence[str]) -> list[str]: ...
    def symlinks(self) -> list[str]: ...
    def digest(self, patterns: Sequence[str]) -> int | None:
        """Of the names, modes and contents of the files that the patterns select. None if they select none."""

@final
class Files:
    """The tracked regular files of one view."""

    def paths(self) -> list[str]: ...
    def submodules(self) -> list[str]: ...
    def symlinks(self) -> list[str]: ...
    def matching(self, patterns: Sequence[str]) -> list[str]:
        """The files and submodules that the patterns select."""
    def blob_id(self, path: str) -> str | None: ...
    def read(self, path: str) -> bytes | None:
        """None if it is not among them, is too large, or is missing from a partial clone."""

@final
class Survey:
    absent_submodules: Final[list[str]]
    orphaned_records: Final[list[int]]
    has_orphaned_committed_records: Final[bool]
    scanned_files: Final[int]
    # How many citing files were judged, as opposed to having kept their results from an earlier run.
    judged_pages: Final[int]
    excluded_files: Final[int]
    # What has the shape of a reference in records of the past, and in vendored and generated files.
    references_left_alone: Final[int]
    # Names in backticks that the code uses and does not define.
    foreign_names: Final[int]
    unread_files: Final[list[tuple[str, str]]]
    unmatched_paths: Final[list[str]]
    def pages(self) -> list[str]:
        """The citing files whose results it has."""
    def citations(self) -> list[Citation]: ...
    def references(self) -> list[Reference]: ...
    def story_of_reference(self, index: int) -> list[Chapter]: ...
    def replacements_of_reference(self, index: int) -> list[tuple[_Span, str]]: ...
    def can_be_names(self, indices: list[int]) -> list[bool]:
        """For each citation, whether `path::Name` can stand for its numbers."""
    def figures(self) -> list[Figure]: ...
    def idle_ignores(self) -> list[IdleIgnore]: ...
    def drifted_submodules(self) -> list[DriftedSubmodule]: ...
    def wanted_objects(self) -> list[str]:
        """What a partial clone should fetch. Empty if this survey lacked nothing."""
    def is_tracked(self, path: str) -> bool: ...
    def quotes(self, indices: list[int], margin: int) -> list[Quotes]:
        """The old text and the destination come with `margin` lines above and below."""
    def sentences(self, places: list[tuple[str, int]]) -> list[_Quote]: ...
    def old_texts(self, indices: list[int]) -> list[tuple[_Quote, int]]:
        """Each comes with a digest of today's lines of the files that the citation may be about."""
    def stories(self, indices: list[int]) -> list[list[Chapter]]:
        """Each is oldest first."""
    def citing_lines(self, places: list[tuple[str, int]]) -> list[str | None]: ...
    def replacements(self, indices: list[int]) -> list[list[tuple[_Span, str]]]: ...
    def records(self, indices: list[int]) -> list[_RecordFields | None]: ...
    def rewrites(
        self,
        orders: list[tuple[int, Place | None]],
        renames: list[int],
        names: list[int],
        references: list[int],
    ) -> tuple[list[Rewrite], list[tuple[str, str]]]:
        """The files that can be rewritten, and each of the others with the reason. Nothing is written."""

@final
class Place:
    path: Final[str]
    start: Final[int]
    end: Final[int]
    def __new__(cls, path: str, start: int, end: int) -> Place: ...

@final
class Figure:
    path: Final[str]
    line: Final[int]
    column: Final[int]
    number: Final[str]
    unit: Final[str]
    # The documents that it is credited to; whether one of them has it; and whether all have been deleted.
    documents: Final[list[str]]
    is_there: Final[bool]
    is_gone: Final[bool]

@final
class IdleIgnore:
    path: Final[str]
    line: Final[int]
    column: Final[int]
    # Set if it is malformed, and not only unused.
    fault: Final[str | None]

@final
class DriftedSubmodule:
    path: Final[str]
    recorded: Final[str]
    checked_out: Final[str]

@final
class Repair:
    citation: Final[int]
    place: Final[Place]
    # What it cites there in place of lines.
    name: Final[str | None]
    # Of its new anchor.
    record: Final[_RecordFields | None]
    # Its committed record will still do.
    keeps_its_record: Final[bool]

@final
class Rewrite:
    path: Final[str]
    before: Final[bytes]
    after: Final[bytes]
    repairs: Final[list[Repair]]
    # The citations that get only a new path.
    renamed: Final[list[int]]
    # The references that it mends.
    mended: Final[list[int]]
    # Once it is rewritten: where each reference and each citation stands, and the neighbours of those in lists.
    spans_of_references: Final[list[tuple[int, _Span]]]
    spans: Final[list[tuple[int, _Span]]]
    neighbours: Final[list[tuple[int, _Neighbours]]]

@final
class Settlement:
    """A file whose merge conflicts can be settled without a person."""

    path: Final[str]
    before: Final[bytes]
    after: Final[bytes]
    settled: Final[int]
    # Other conflicts remain in it.
    is_partial: Final[bool]
    def __new__(cls, path: str, before: bytes, after: bytes, settled: int) -> Settlement: ...

@final
class Citation:
    index: Final[int]
    # Its path, the four numbers of its span, its subject and its identity.
    for_a_finding: Final[tuple[str, int, int, int, int, str, int]]
    path: Final[str]
    line: Final[int]
    column: Final[int]
    span: Final[_Span]
    text: Final[str]
    written: Final[str]
    # Its plainest spelling, with the path that a list item or a continuation borrows.
    label: Final[str]
    # As `label`, with the file that it meant at birth; so a respelled path is the same subject.
    subject: Final[str]
    lines: Final[_Lines | None]
    symbol: Final[str | None]
    is_named: Final[bool]
    context: Final[str]
    neighbours: Final[_Neighbours | None]
    identity: Final[int]
    record: Final[int | None]
    local_record: Final[int | None]
    is_by_record: Final[bool]
    record_agrees: Final[bool]
    status: Final[str]
    reason: Final[str | None]
    edited: Final[bool]
    # The commit that wrote its present numbers.
    born: Final[Commit | None]
    first_written: Final[Commit | None]
    was_renumbered: Final[bool]
    broken_by: Final[Commit | None]
    was_deleted: Final[bool]
    guess: Final[Guess | None]
    # Why the guess cannot be written, however confident it is.
    guess_obstacle: Final[str | None]
    lines_then: Final[_Lines | None]
    rebased: Final[bool]
    target: Final[str | None]
    home: Final[str | None]
    now: Final[Place | None]
    hints: Final[list[Place]]
    detail: Final[str | None]
    # What `detail` is, for a misnamed one: name, signature, quotation or words.
    lead: Final[str | None]
    is_in_archive: Final[bool]
    is_in_generated_file: Final[bool]
    changes_path: Final[bool]
    # It is in the syntax of a tool, such as an include, or in a notebook.
    is_in_tool_syntax: Final[bool]
    left_its_file: Final[bool]
    # For `path::Name`: the hash of the definition's code, if that has changed; and whether this clone cannot tell.
    edited_code: Final[int | None]
    has_unknown_edits: Final[bool]
    def length_at_birth(self) -> int | None: ...
    def names_today(self) -> list[str]: ...

@final
class Reference:
    """A path, a name, a heading, a command or a quotation that holds, or that held when it was written."""

    index: Final[int]
    path: Final[str]
    span: Final[_Span]
    kind: Final[Literal["path", "name", "heading", "command", "quote"]]
    text: Final[str]
    # The path that it gives, if it gives one.
    written: Final[str | None]
    # The runner and the target.
    command: Final[tuple[str, str] | None]
    # It is `moved` if it is proved where its subject went, and `changed` if that is gone or only guessed.
    status: Final[Literal["fresh", "moved", "changed", "unchecked"]]
    fault: Final[Literal["path", "name", "removed-name", "heading", "command", "quotation"] | None]
    # Why it is unchecked, or why it cannot be mended.
    reason: Final[str | None]
    # The file that it meant, and the one where its subject is or is guessed to be.
    target: Final[str | None]
    home: Final[str | None]
    lines: Final[_Lines | None]
    is_confident: Final[bool]
    can_be_mended: Final[bool]
    new_name: Final[str | None]
    born: Final[Commit | None]
    broken_by: Final[Commit | None]
    # Other files on which its status depends. For a name or a heading, the first is the last that had it.
    related: Final[list[str]]
    edited_code: Final[int | None]
    # For a quotation: its first line that the file no longer has, and what stands there now.
    lost_text: Final[str | None]
    quote: Final[_Quote]

@final
class Commit:
    # None for changes that are not committed.
    id: Final[str | None]
    time: Final[int]

@final
class Guess:
    place: Final[Place]
    is_confident: Final[bool]

@final
class Quotes:
    then: Final[_Quote]
    at_its_numbers: Final[_Quote]
    destination: Final[_Quote]

@final
class Chapter:
    """What one commit did to a citation, or to the lines that it cites."""

    commit: Final[Commit]
    subject: Final[str]
    turn: Final[
        Literal[
            "written", "renumbered", "cited", "moved", "edited", "guessed", "deleted", "became", "removed"
        ]
    ]
    # The new path or name.
    became: Final[str | None]
    place: Final[Place | None]
    quote: Final[_Quote]

@final
class Source:
    line_count: Final[int]
    def has_word(self, start: int, end: int) -> bool: ...
    def name_at(self, start: int, end: int) -> str | None: ...
    def definitions(self, name: str) -> list[int]: ...
    def names(self) -> list[str]: ...
    def line(self, line: int) -> str | None: ...
    def marks_for_ignore(self, line: int) -> tuple[str, str] | None:
        """Those between which an inline ignore can be put at the end of that line."""

@final
class Makefile:
    """A file is an index into `files()`."""

    @staticmethod
    def read(folder: _Folder) -> Makefile | None: ...
    def files(self) -> list[str]: ...
    def has(self, name: str, folder: _Folder) -> MakeAnswer: ...
    def doubt(self) -> MakeAnswer | None: ...
    def targets(self) -> list[MakeTarget]: ...
    def lines(self) -> list[MakeLine]: ...

@final
class MakeAnswer:
    answer: Final[Literal["declared", "absent", "review"]]
    file: Final[int]
    line: Final[int]
    reason: Final[str]
    is_free: Final[bool]
    may_be_built: Final[bool]

@final
class MakeTarget:
    name: Final[str]
    file: Final[int]
    line: Final[int]
    is_sure: Final[bool]

@final
class MakeLine:
    file: Final[int]
    line: Final[int]
    end_line: Final[int]
    kind: Final[str]
    is_sure: Final[bool]
    text: Final[str]
