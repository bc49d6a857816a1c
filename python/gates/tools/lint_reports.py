"""The reports of linters: SARIF, and the JSON messages of cargo, which has no SARIF."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes, urljoin, urlsplit

from gates.errors import GatesError
from gates.workspace.store import decode

MAX_BYTES = 512 << 20
# A procedural macro can print other lines between them.
_CARGO_MESSAGE = re.compile(r'^\{"reason":.*', re.MULTILINE)
# As ruff, flake8, pylint, mypy, Biome, golangci-lint, RuboCop and ShellCheck name it.
_UNPARSED_RULE = re.compile(
    r"invalid-syntax|io-error|E902|E999|E0001|syntax(-error)?|parse|typecheck|Lint/Syntax|SC107[23]"
)


class Result(NamedTuple):
    rule: str
    message: str
    # Absolute; None if it is about no file.
    file: Path | None
    line: int
    column: int
    # None if it goes on to the end of the line.
    end_column: int | None

    @property
    def is_parse_error(self) -> bool:
        """If so, the linter may have applied no other rule to the file."""
        return bool(_UNPARSED_RULE.fullmatch(self.rule)) or self.message.startswith(
            ("SyntaxError", "Parsing error")
        )


def read_report(file: Path, name: str, cwd: Path) -> list[Result]:
    """`name` is what to call the file. Raises GatesError unless the linter got to its end."""
    if file.stat().st_size > MAX_BYTES:
        raise GatesError(f"{name} is over {MAX_BYTES >> 20} MiB; lint fewer files in each step")
    text = decode(file.read_bytes(), name)
    try:
        if messages := _CARGO_MESSAGE.findall(text):
            return _from_cargo(list(map(json.loads, messages)), name)
        return _from_sarif(json.loads(text)["runs"], name, cwd)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise GatesError(
            f"{name} is not a complete SARIF report; see the linter's output, and check that it is asked for SARIF"
        ) from None


def compile_error(file: Path) -> str | None:
    """The first one in a report of cargo, which prints it nowhere else."""
    if not file.is_file() or file.stat().st_size > MAX_BYTES:
        return None
    try:
        messages = map(json.loads, _CARGO_MESSAGE.findall(file.read_text("utf-8", "replace")))
        errors = (
            f"{span['file_name']}:{span['line_start']}: {message['message']['message']}"
            for message, span in _diagnostics(list(messages))
            if message["message"]["level"] == "error"
        )
        return next(errors, None)
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def _unfinished(name: str) -> GatesError:
    return GatesError(f"{name} says that the linter did not finish; see the linter's output")


def _from_cargo(messages: list[Any], name: str) -> list[Result]:
    if not any(message["reason"] == "build-finished" and message["success"] for message in messages):
        raise _unfinished(name)
    results = (
        Result(
            (message["message"]["code"] or {}).get("code", "unnamed"),
            _whole(message["message"]["message"]),
            _file_of_package(span["file_name"], Path(message["manifest_path"])),
            int(span["line_start"]),
            int(span["column_start"]),
            int(span["column_end"]) if span["line_end"] == span["line_start"] else None,
        )
        for message, span in _diagnostics(messages)
    )
    # A file that is compiled both with and without its tests is reported twice.
    return list(dict.fromkeys(results))


def _diagnostics(messages: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Those about some code, each with its main place."""
    for message in messages:
        spans = message["message"]["spans"] if message["reason"] == "compiler-message" else ()
        # A remark about the command line marks the empty start of a file.
        if span := next((span for span in spans if span["is_primary"] and span["byte_end"]), None):
            # Code that another package's macro wrote is reported where the macro is called.
            while Path(span["file_name"]).is_absolute() and span.get("expansion"):
                span = span["expansion"]["span"]
            yield message, span


def _file_of_package(name: str, manifest: Path) -> Path:
    """The name is from the root of the workspace, which is the package's folder or one above it."""
    places = [Path(os.path.normpath(folder / name)) for folder in manifest.parents]
    return next(filter(Path.is_file, places), places[0])


def _from_sarif(runs: Any, name: str, cwd: Path) -> list[Result]:
    invocations = [invocation for run in runs for invocation in run.get("invocations", ())]
    # The standard tells "found nothing" from "did not look" by an empty list against none.
    if (
        not runs
        or any(run.get("results") is None for run in runs)
        or not all(invocation.get("executionSuccessful", True) for invocation in invocations)
    ):
        raise _unfinished(name)
    return [result for run in runs for result in _results(run, cwd)]


def _results(run: Any, cwd: Path) -> Iterator[Result]:
    for result in run["results"]:
        is_suppressed = any(
            it.get("status", "accepted") == "accepted" for it in result.get("suppressions") or ()
        )
        if is_suppressed or result.get("kind", "fail") != "fail" or result.get("baselineState") == "absent":
            continue
        rule = result.get("ruleId") or result.get("rule", {}).get("id")
        if not rule and result.get("ruleIndex", -1) >= 0:
            rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"]
        place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
        region, message = place.get("region") or {}, result["message"]
        line = int(region.get("startLine", 1))
        yield Result(
            _whole(rule or "unnamed"),
            _whole(message.get("text") or " ".join([message["id"], *message.get("arguments", ())])),
            _file(place.get("artifactLocation", {}), run, cwd),
            max(line, 1),
            max(int(region.get("startColumn", 1)), 1),
            int(region["endColumn"])
            if "endColumn" in region and region.get("endLine", line) == line
            else None,
        )


def _whole(text: object) -> str:
    """A tool that counts in UTF-16 may cut a message in the middle of a character."""
    return str(text).encode(errors="replace").decode()


def _file(location: Any, run: Any, cwd: Path) -> Path | None:
    if "uri" not in location and "index" in location:
        location = run["artifacts"][location["index"]]["location"]
    if not (uri := location.get("uri")):
        return None
    base = run.get("originalUriBaseIds", {}).get(location.get("uriBaseId"), {}).get("uri", "")
    path = urlsplit(urljoin(base, uri)).path if base or uri.startswith("file:") else uri
    if b"\0" in (name := unquote_to_bytes(path)):
        raise ValueError(uri)
    return Path(os.path.normpath(cwd / os.fsdecode(name)))
