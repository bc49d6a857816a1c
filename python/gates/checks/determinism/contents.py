"""What one output must not hold: the paths of this machine, time stamps, and lists that are out of order."""

import io
import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from itertools import pairwise
from typing import IO, Any, NamedTuple

from gates.api import Context
from gates.checks.determinism import archives, json_items, rules
from gates.checks.determinism.archives import CHUNK_BYTES, Budget, Member, UnopenedError
from gates.checks.determinism.builds import Build, Selector
from gates.checks.determinism.copies import PLACES
from gates.checks.determinism.json_items import Document
from gates.checks.determinism.outputs import EXECUTABLE, FILE, Outputs
from gates.outcome import Evidence, Finding, Rule
from gates.wording import count, some


@dataclass
class Survey:
    context: Context[Any, Any]
    build: Build
    # The last name of the folder that holds both copies.
    scratch: str
    moments: Sequence[float]
    # By rule and subject, so that what both builds show is reported once.
    _reported: dict[tuple[str, str], Finding] = field(default_factory=dict)
    unopened: dict[str, str] = field(default_factory=dict)
    ignored_fields: set[str] = field(default_factory=set)
    # For each rule and output, the items that hold a path.
    _leaks: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    _matched: Counter[tuple[str, Selector]] = field(default_factory=Counter)

    def take(self, outputs: Outputs) -> None:
        for path, output in outputs.items():
            self._search(path, f"the name of {path}", io.BytesIO(os.fsencode(path)))
            with output.open() as stream:
                if output.kind in (FILE, EXECUTABLE):
                    self._visit(path, path, stream, Budget(), 0)
                    self._note_ignored(path, stream)
                else:
                    self._search(path, f"the target of {path}", stream)

    def report_unmatched(self) -> None:
        limit = f"at most {json_items.MAX_BYTES >> 20} MiB"
        for key, selectors, rule, wanted in (
            ("manifests", self.build.manifests, rules.UNMATCHED, f"no file of {limit}"),
            ("sorted", self.build.ordered, rules.UNMATCHED, f"no list of strings in a file of {limit}"),
            ("ignore", self.build.ignored, rules.UNUSED_IGNORE, f"no field of a JSON file of {limit}"),
        ):
            for it in selectors:
                if not self._matched[key, it]:
                    message = f"`{it.text}` under `{key}` matches {wanted} among the outputs"
                    help = "correct it, or drop it; paths start at the repository's root"
                    keys, subject = (
                        ("determinism", self.build.name, key, it.text),
                        f"{self.build.name}: {it.text}",
                    )
                    self.context.report_in_config(rule, keys, message, help, subject=subject)

    def _report(
        self, rule: Rule, path: str, subject: str, message: str, remedy: str, line: int | None = None
    ) -> None:
        if (rule.id, subject) not in self._reported:
            finding = self._reported[rule.id, subject] = self.context.report(
                rule, path, line, message, remedy, subject=subject
            )
            # A tracked file of that name is not the one that was built.
            finding.evidence = Evidence(None, [])

    def _report_leak(self, rule: Rule, path: str, item: str, what: str, remedy: str) -> None:
        """One finding for an output, however many of its members hold a path."""
        items = self._leaks.setdefault((rule.id, path), [])
        # An archive that is not compressed repeats what its members hold.
        if item not in items and not (items and items[-1].startswith(f"{item}!")):
            items.append(item)
        self._report(rule, path, path, f"{item} holds {what}", remedy)
        if len(items) > 1:
            others = [it.removeprefix(f"{path}!") for it in items[1:5]]
            more = count(len(items) - 1, "more item")
            self._reported[
                rule.id, path
            ].help = f"{remedy}; the same goes for {more} in it, such as {', '.join(others)}"

    def _visit(self, path: str, item: str, stream: IO[bytes], budget: Budget, depth: int) -> None:
        members = None
        try:
            members = archives.members(stream, depth)
            for member in members or ():
                with member.unpacked(budget) as inner:
                    self._visit(path, member.within(item), inner, budget, depth + 1)
        except UnopenedError as error:
            self.unopened[item] = str(error)
        # After its members, which name a place better. What is left to find is in its names and headers.
        self._search(path, item, stream)
        is_compressed = members and not members[0].name
        if not is_compressed:
            self._check_declared(path, item, stream, members)

    def _search(self, path: str, item: str, stream: IO[bytes]) -> None:
        after, absolute = find_paths(stream, self.scratch)
        if after is not None:
            is_copy = after.replace("\\", "").startswith(tuple(f"/{it}" for it in PLACES))
            what = "the path that it was built at" if is_copy else "the path of the folder above both builds"
            remedy = "write paths relative to the root; compilers have -ffile-prefix-map, --remap-path-prefix, -trimpath"
            self._report_leak(rules.BUILD_PATH, path, item, what, remedy)
        if absolute:
            remedy = "if the path belongs to this machine, have the build remap it or leave it out"
            self._report_leak(
                rules.ABSOLUTE_PATH, path, item, f"an absolute path: {some(absolute, 2)}", remedy
            )

    def _check_declared(self, path: str, item: str, stream: IO[bytes], members: list[Member] | None) -> None:
        manifests = [it for it in self.build.manifests if it.names(item) and it.pointer is None]
        if manifests and members is None and (lines := _lines(stream)) is not None:
            self._matched.update(("manifests", it) for it in manifests)
            for number, line in enumerate(lines, 1):
                if stamp := first_stamp(line, self.moments):
                    message = f"the manifest {item} holds a time stamp on line {number:,}: `{stamp}`"
                    remedy = "leave it out, and identify the build by a commit id or a hash"
                    self._report(rules.TIMESTAMP, path, item, message, remedy, number if item == path else 1)
                    break
        for selector in (it for it in self.build.ordered if it.names(item)):
            for entries in filter(None, _lists(selector, stream, members)):
                self._matched["sorted", selector] += 1
                if pair := first_disorder(entries):
                    where = item + "".join(selector.text.partition("#/")[1:])
                    message = f"{where} is not in byte order: `{pair[0]}` stands before `{pair[1]}`"
                    self._report(
                        rules.UNSORTED, path, where, message, "sort it by bytes, as `LC_ALL=C sort` does"
                    )

    def _note_ignored(self, path: str, stream: IO[bytes]) -> None:
        selectors = [it for it in self.build.ignored if it.names(path)]
        if selectors and (document := json_items.read(stream)):
            for item in document.items():
                for selector in (it for it in selectors if it.points_at(item.keys)):
                    self._matched["ignore", selector] += 1
                    self.ignored_fields.add(path + item.pointer)


def _lists(selector: Selector, stream: IO[bytes], members: list[Member] | None) -> list[list[str]]:
    if selector.pointer is None and members is not None:
        return [[it.name for it in members]]
    if document := json_items.read(stream):
        return list_in_json(document, selector)
    return [list(filter(None, _lines(stream) or ()))] if selector.pointer is None else []


def _lines(stream: IO[bytes]) -> list[str] | None:
    stream.seek(0)
    data = stream.read(json_items.MAX_BYTES + 1)
    if len(data) > json_items.MAX_BYTES:
        return None
    is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = data.decode("utf-16", "replace") if is_utf16 else data.decode("utf-8-sig", "surrogateescape")
    return text.replace("\r\n", "\n").split("\n")


def list_in_json(document: Document, selector: Selector) -> list[list[str]]:
    """An array gives its strings, and an object its keys. Strings that `*` picks make a list for each parent."""
    pointer = selector.pointer or ()
    last_star = max((at for at, key in enumerate(pointer) if key == "*"), default=None)
    found: list[list[str]] = []
    picked: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for item in document.items():
        if selector.points_at(item.keys):
            value = json.loads(document.text(item))
            if isinstance(value, str) and last_star is not None:
                picked[item.keys[:last_star]].append(value)
            elif isinstance(value, dict | list) and all(isinstance(it, str) for it in value):
                found.append(list(value))
            else:
                return []
    return [*found, *picked.values()]


def first_disorder(entries: Sequence[str]) -> tuple[str, str] | None:
    return next((pair for pair in pairwise(entries) if _bytes(pair[0]) > _bytes(pair[1])), None)


def _bytes(entry: str) -> bytes:
    try:
        return entry.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # JSON can spell half of a surrogate pair
        return entry.encode(errors="surrogatepass")


_OVERLAP = 1024
_MAX_KEPT = 100
_PART = rb"[\w.@+-]{1,100}"
# Not the rest of a URL, a relative path, a pointer or a shebang. Each starts with a literal, which is fast.
_POSIX = re.compile(
    rb"/(?:(?<![\w./~#!*})\]>%-]/)(?<!#! /)|(?<=file:///)|(?<=\s-[IL]/))"
    + _PART
    + rb"(?:/"
    + _PART
    + rb"){1,8}"
)
_WINDOWS = re.compile(rb":(?<=\b[A-Z]:)\\{1,2}Users(?:\\{1,2}" + _PART + rb"){2,8}")
_SYSTEM = re.compile(
    r"/(dev|proc|sys|etc|run|s?bin|lib\w*|System|Library|var/(run|log|lib|tmp$)|usr(?!/local)|usr/local/s?bin)(/|$)"
)
_PERSONAL = re.compile(
    r"/(home|Users|Volumes|builds|mnt|nix|opt|private/(tmp|var)|srv|tmp|usr/local|var/(tmp|folders))/[^/]+/"
)


class Found(NamedTuple):
    # What follows the scratch folder's name where it first stands, or None if it stands nowhere.
    after_scratch: str | None
    absolute: list[str]


def find_paths(stream: IO[bytes], scratch: str) -> Found:
    """`scratch` is the folder's last name. It is random, and finding it does not depend on how `/` is escaped."""
    after: str | None = None
    absolute: dict[str, None] = {}
    for window, start, end in windows(stream):
        for encoding in ("utf-8", "utf-16-le"):
            if after is None and start <= (at := window.find(scratch.encode(encoding), start)) < end:
                after = window[at : at + _OVERLAP].decode(encoding, "replace")[len(scratch) :]
        for pattern, lead in ((_POSIX, 0), (_WINDOWS, 1)):
            for found in pattern.finditer(window, start):
                path = window[found.start() - lead : found.end()].decode().rstrip(".")
                is_new = found.start() < end and len(absolute) < _MAX_KEPT and scratch not in path
                if is_new and (pattern is _WINDOWS or _is_local(path)):
                    absolute[path] = None
    return Found(after, list(absolute))


def windows(stream: IO[bytes]) -> Iterator[tuple[bytes, int, int]]:
    """Each with the range in which a match may start; what lies around that is context."""
    stream.seek(0)
    window, start = stream.read(CHUNK_BYTES), 0
    while chunk := stream.read(CHUNK_BYTES):
        yield window, start, len(window) - _OVERLAP
        window, start = window[-2 * _OVERLAP :] + chunk, _OVERLAP
    yield window, start, len(window)


def _is_local(path: str) -> bool:
    """A route or a JSON pointer has the shape of a path, so the shape alone is not enough."""
    top = "/".join(path.split("/")[:3])
    return not _SYSTEM.match(path) and (bool(_PERSONAL.match(path)) or _exists(top))


@lru_cache(maxsize=4096)
def _exists(path: str) -> bool:
    return not {"", ".", ".."} & set(path.split("/")[1:]) and os.path.lexists(path)


_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_YEAR, _MM, _DD, _HH = r"(?:19|20)\d\d", "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])", r"(?:[01]\d|2[0-3])"
_WRITTEN = re.compile(
    "|".join(
        (
            rf"(?<!\d){_YEAR}[-/]{_MM}[-/]{_DD}[T _]{_HH}[:-][0-5]\d(?:[:-]\d\d)?",
            rf"(?<![^\W_]){_YEAR}{_MM}{_DD}T{_HH}[0-5]\d(?:\d\d)?",
            # A date alone, but not as a part of a file's name or a version.
            rf"(?<![\w/.@-]){_YEAR}[-/]{_MM}[-/]{_DD}(?![\w/-]|\.\w)",
            rf"\b(?:\d\d? {_MONTH}|{_MONTH} +\d\d?,?) {_YEAR}\b",
            rf"\b{_MONTH} +\d\d? {_HH}:\d\d:\d\d",
            rf"(?<![\w:]){_HH}:[0-5]\d:[0-5]\d(?![\w:])",
        )
    )
)
_NUMBER = re.compile(r"(?<![^\W_])(?<!\d\.)[0-9]{8,19}(?![^\W_])")
_TIME_KEY = re.compile(
    r"(?:(?i:time|(?<![a-z])date|stamp|epoch|created|modified|updated|generated|built|[_-]at|\bts)|[a-z](?:At|Date))"
    r"""(?:[_-]?(?i:[mun]?s|utc|unix))?["']?\s*[:=]\s*["']?$"""
)
_PACKED = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_NEAR_SECONDS = 2 * 86400
_YEAR_2100 = 4102444800


def first_stamp(line: str, moments: Sequence[float]) -> str | None:
    """`moments` are those that the build could know: the clock, the times of its files and of the commit."""
    if written := _WRITTEN.search(line):
        return written[0]
    for number in _NUMBER.finditer(line):
        if (moment := _as_moment(number[0])) is not None:
            is_near = any(abs(moment - it) < _NEAR_SECONDS for it in moments)
            if is_near or _TIME_KEY.search(line[max(number.start() - 60, 0) : number.start()]):
                return number[0]
    return None


def _as_moment(digits: str) -> float | None:
    if len(digits) in _PACKED:
        try:
            seconds = datetime.strptime(digits, _PACKED[len(digits)]).replace(tzinfo=UTC).timestamp()
        except ValueError:
            return None
    else:
        # Seconds, or thousandths of them down to nanoseconds.
        seconds = int(digits[:10]) if len(digits) % 3 == 1 else -1
    return seconds if 0 <= seconds < _YEAR_2100 else None
