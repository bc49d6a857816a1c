"""Finds the name of this machine and today's date in outputs. Both builds share those, so no comparison shows them.

Either may be there for another reason: the name may be a common word, and the date that of the commit. So where there is
doubt, one more build decides, under another name or with an older history.
"""

import io
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import IO, Any, NamedTuple

from gates.api import Context, Rule
from gates.checks.determinism import archives, outputs, rules
from gates.checks.determinism.archives import Budget, UnopenedError
from gates.checks.determinism.builder import Attempt, Builder
from gates.checks.determinism.contents import windows
from gates.checks.determinism.outputs import Outputs
from gates.checks.determinism.variations import OTHER_HOST, can_rename_host
from gates.outcome import Evidence

_DATES = (
    *(
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%Y%m%d",
        "%d.%m.%Y",
        "%d/%m/%Y",
        "%d-%m-%Y",
        "%m/%d/%Y",
        "%m/%d/%y",
    ),
    *("%b %e %Y", "%b %d %Y", "%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y", "%a %b %e "),
    *("%Y.%-m.%-d", "%-m/%-d/%Y", "%b %-d, %Y", "%B %-d, %Y", "%-d %b %Y", "%-d %B %Y"),
)
# A shorter name with no digit or hyphen, such as `build`, is in many outputs by chance.
_TELLING_NAME = re.compile(r"(?=.*[\d-]).{6,}|.{12,}")
# What shows that a text is part of another, with NUL in its place. A date may have a prefix, as in `dev20260102`, and a time.
_AROUND_A_DATE = re.compile(rb"(?s)\d\0.?")
_AROUND_A_NAME = re.compile(rb"(?s)[A-Za-z0-9]\0.?|.?\0[A-Za-z0-9]")
_DAY_SECONDS = 86400


class Sighting(NamedTuple):
    # The output, or its member.
    item: str
    text: str


class Search(NamedTuple):
    context: Context[Any, Any]
    builder: Builder
    # The outputs on which both builds agree.
    built: Outputs
    may_rerun: bool

    def for_host_name(self) -> None:
        host = os.uname().nodename
        names = sorted({host, host.partition(".")[0]} - {OTHER_HOST, ""}, reverse=True)
        if not (found := self._find(self.built, names, _AROUND_A_NAME)):
            return
        if self.may_rerun and can_rename_host() and (renamed := _outputs_of(self.builder.run_renamed())):
            control = self._find(renamed, names, _AROUND_A_NAME)
            proved = [path for path in found if len(control.get(path, ())) < len(found[path])]
        else:
            is_telling = _TELLING_NAME.fullmatch(names[-1]) and not self._in_sources(names, _AROUND_A_NAME)
            proved = list(found) if is_telling else []
            self._leave_unchecked(
                "host-name", found.keys() - proved, f"`{names[-1]}`, which may be the name of this machine"
            )
        for path in proved:
            self._report(
                rules.HOST_NAME,
                path,
                found[path][0],
                "the name of this machine",
                "leave it out, or write a fixed one",
            )

    def for_date(self, began: float, ended: float) -> None:
        """The time zones of the builds show a local date. This finds one in UTC."""
        days = sorted({datetime.fromtimestamp(it, UTC).date() for it in (began, ended)})
        dates = list(dict.fromkeys(day.strftime(layout) for day in days for layout in _DATES))
        if not (seen := self._find(self.built, dates, _AROUND_A_DATE)):
            return
        # A date that the sources hold too, as a changelog may, proves nothing.
        written = self._in_sources(
            {it.text for sightings in seen.values() for it in sightings}, _AROUND_A_DATE
        )
        dates = [it for it in dates if it not in written]
        found = self._find(self.built, dates, _AROUND_A_DATE)
        doubtful, recent = seen.keys() - found.keys(), began - 3 * _DAY_SECONDS
        if found and self.builder.knows_a_time_after(recent):
            control = _outputs_of(self.builder.run_backdated(recent)) if self.may_rerun else None
            doubtful |= found.keys() if control is None else set()
            found = self._find(
                {path: it for path, it in (control or {}).items() if path in found}, dates, _AROUND_A_DATE
            )
        self._leave_unchecked(
            "build-date",
            doubtful,
            "today's date, but gates cannot tell whether it comes from the clock, the sources or a commit",
        )
        for path, sightings in found.items():
            self._report(
                rules.BUILD_DATE,
                path,
                sightings[0],
                "the day of the build",
                "take the date from SOURCE_DATE_EPOCH, or leave it out",
            )

    def _find(
        self, built: Outputs, texts: Collection[str], neighbour: re.Pattern[bytes]
    ) -> dict[str, list[Sighting]]:
        found = {}
        for path, output in built.items():
            with outputs.compared(path, output, self.builder.build.ignored).open() as stream:
                found[path] = list(_in_item(path, stream, texts, neighbour, Budget(), 0))
            named = _in_stream(io.BytesIO(os.fsencode(path.rpartition("/")[2])), texts, neighbour)
            found[path] += [Sighting(f"the name of {path}", text) for text in named]
        return {path: sightings for path, sightings in found.items() if sightings}

    def _in_sources(self, texts: Collection[str], neighbour: re.Pattern[bytes]) -> set[str]:
        found = set[str]()
        for file in self.builder.snapshot.files():
            with file.open("rb") as stream:
                found.update(_in_stream(stream, texts, neighbour))
        return found

    def _report(self, rule: Rule, path: str, sighting: Sighting, what: str, remedy: str) -> None:
        message = f"{sighting.item} holds {what}: `{sighting.text}`"
        self.context.report(rule, path, None, message, remedy, subject=path).evidence = Evidence(None, [])

    def _leave_unchecked(self, reason: str, paths: Collection[str], what: str) -> None:
        self.context.unchecked(f"possible-{reason}", len(paths))
        self.context.note(*(f"{path} holds {what}" for path in sorted(paths)[:1]))


def _outputs_of(attempt: Attempt) -> Outputs | None:
    return attempt.outputs if attempt.ending.succeeded and not attempt.missing else None


def _in_item(
    item: str,
    stream: IO[bytes],
    texts: Collection[str],
    neighbour: re.Pattern[bytes],
    budget: Budget,
    depth: int,
) -> Iterator[Sighting]:
    # The search for paths has counted what cannot be opened.
    with suppress(UnopenedError):
        for member in archives.members(stream, depth) or ():
            with member.unpacked(budget) as inner:
                yield from _in_item(member.within(item), inner, texts, neighbour, budget, depth + 1)
    yield from (Sighting(item, text) for text in _in_stream(stream, texts, neighbour))


def _in_stream(stream: IO[bytes], texts: Collection[str], neighbour: re.Pattern[bytes]) -> Iterator[str]:
    """Each time that one of the texts stands with no such `neighbour`."""
    for window, start, end in windows(stream):
        for text in texts:
            needle = os.fsencode(text)
            at = window.find(needle, start)
            while 0 <= at < end:
                after = at + len(needle)
                if not neighbour.fullmatch(
                    b"%b\0%b" % (window[max(at - 1, 0) : at], window[after : after + 1])
                ):
                    yield text
                at = window.find(needle, after)
