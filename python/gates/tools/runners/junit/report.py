"""One JUnit XML file. There is no schema, only what each tool writes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from gates.tools.runners.adapter import ReportError, Result
from gates.wording import count

MAX_BYTES = 512 << 20
# The reasons of pytest's entries for a whole file.
NOT_IMPORTED, SKIPPED_AT_IMPORT = "its file fails to import", "it is skipped at import"
_RERUNS = ("flakyFailure", "flakyError", "rerunFailure", "rerunError")
# The last line that a Go test logged before it was skipped.
_GO_SKIP = re.compile(r"(?m)^\s*\S+\.go:\d+: (.*)\n\s*--- SKIP")
_PYTEST_SKIP = re.compile(r"""['"]Skipped: (.*)['"]\)\s*$""", re.DOTALL)
# A time with no zone may be this much later in UTC.
_LATEST_ZONE_SECONDS = 12 * 3600


class OtherKindError(ReportError):
    """It is XML, and no JUnit report."""


class Entry(NamedTuple):
    # Its own, or else the name of its suite.
    classname: str
    # Empty if it stands for the whole class.
    name: str
    # The suites around it, outermost first.
    suites: Sequence[str]
    file: str | None
    result: Result
    # Why it did not run, if the report says.
    reason: str | None
    # The text of its skip.
    detail: str = ""


class Report(NamedTuple):
    file: Path
    # "pytest", "nextest", "go" or "node", where the file shows it.
    writer: str | None
    entries: Sequence[Entry]
    properties: Mapping[str, str]
    # The latest moment at which its run can have begun, in seconds since the epoch.
    began: float | None


def read(file: Path) -> Report:
    """Raises ReportError."""
    try:
        if not 0 < (size := file.stat().st_size) <= MAX_BYTES:
            fault = (
                f"is over {MAX_BYTES >> 20} MiB; split the job"
                if size
                else "is empty; check that the test runner finished writing it"
            )
            raise ReportError(f"{file} {fault}")
        root = ElementTree.parse(file).getroot()
        if root.tag not in ("testsuites", "testsuite"):
            raise OtherKindError(
                f"{file} is not a JUnit report, since its root element is <{root.tag}>; leave it out"
            )
        properties = {it.get("name", ""): it.get("value", "") for it in root.iter("property")}
        writer = _writer(root, properties)
        for suite in root.iter("testsuite"):
            _hold_to_its_total(suite, file, writer)
            if writer == "pytest":
                _drop_earlier_tries(suite)
        return Report(file, writer, list(_entries(root, (), file)), properties, _began(root))
    except (ElementTree.ParseError, OSError, LookupError, ValueError, RecursionError) as error:
        raise ReportError(
            f"{file} cannot be read as XML: {error}; check that the test runner finished writing it"
        ) from None


def _writer(root: Element, properties: Mapping[str, str]) -> str | None:
    """The names that these tools give their reports can be configured, so it goes by the shape."""
    first, cases = root.find("testsuite"), list(root.iter("testcase"))
    if "go.version" in properties:
        return "go"
    if root.tag == "testsuites" and "uuid" in root.attrib:
        return "nextest"
    if root.tag == "testsuites" and not root.attrib:
        has_bare_case = any(it.get("classname") == "test" for it in root.findall("testcase"))
        if has_bare_case or (first is not None and {"disabled", "hostname"} <= first.attrib.keys()):
            return "node"
    suite = root if first is None else first
    is_plain = (
        root.tag == "testsuites"
        and len(root) == 1
        and set(root.attrib) <= {"name"}
        and "hostname" in suite.attrib
    )
    # pytest writes one suite for all, and never names it after a class.
    is_unnamed = all(it.get("classname") != suite.get("name") for it in cases)
    return "pytest" if suite.get("name") == "pytest" or (is_plain and is_unnamed) else None


def _entries(parent: Element, suites: tuple[str, ...], file: Path) -> Iterator[Entry]:
    suites += (parent.get("name", ""),) if parent.tag == "testsuite" else ()
    for element in parent:
        if element.tag != "testcase":
            yield from _entries(element, suites, file)
            continue
        classname, name = element.get("classname"), element.get("name", "")
        result, reason = _outcome(element)
        # Surefire writes a class that was ignored, or whose set-up failed, as a test with the class's name or none.
        if (
            classname
            and name in ("", classname)
            and result is not Result.PASSED
            and classname == "".join(suites)
        ):
            name, result = "", Result.SKIPPED if result is Result.SKIPPED else Result.ERRORED
        elif not name and not (reason or "").startswith(SKIPPED_AT_IMPORT):
            raise ReportError(
                f"{file} has a test with no name, which happens when a run is cut short; check what stopped it"
            )
        unit = classname or (suites[-1] if suites else parent.get("name", ""))
        yield Entry(
            unit,
            name,
            suites,
            element.get("file") or parent.get("file"),
            result,
            reason,
            element.findtext("skipped", ""),
        )


def _outcome(case: Element) -> tuple[Result, str | None]:
    skips, error = case.findall("skipped"), case.find("error")
    has_failed = case.find("failure") is not None
    if case.find("failure[@type='cancelledByParent']") is not None:
        return Result.ERRORED, "it was cancelled, since what it is part of failed"
    if error is not None and "crashed while running" in error.get("message", ""):  # as xdist says it
        return Result.FAILED, None
    if error is not None and (message := error.get("message", "")).startswith(
        ("failed on setup", "collection failure")
    ):
        return Result.ERRORED, NOT_IMPORTED if message == "collection failure" else "its set-up failed"
    if skips and skips[0].get("type", "").startswith("pytest."):
        # pytest writes as a skip an expected failure, and each subtest that is skipped, though the test ran.
        is_expected = skips[0].get("type") == "pytest.xfail" and not skips[0].get("message", "").startswith(
            "[NOTRUN]"
        )
        skips = [] if is_expected or has_failed or skips[1:] else skips
    if skips and skips[0].get("type") == "XFAIL":  # unittest-xml-reporting's expected failure, which ran
        return Result.PASSED, None
    if skips or case.get("status") in ("notrun", "disabled", "skipped"):
        return Result.SKIPPED if error is None else Result.ERRORED, _why_skipped(skips[0]) if skips else None
    return Result.FAILED if has_failed or error is not None else Result.PASSED, None


def _why_skipped(skip: Element) -> str | None:
    message, text = skip.get("message", ""), skip.text or ""
    if message == "collection skipped":
        return SKIPPED_AT_IMPORT + "".join(f" ({reason})" for reason in _PYTEST_SKIP.findall(text))
    if message.startswith("[NOTRUN]"):
        return "it is expected to fail, and has `run=False`"
    if "--- SKIP" in message + text:
        message = "".join(_GO_SKIP.findall(message + text)[-1:])
    elif message == "true":  # Node's word for no reason
        message = "it is still to do" if skip.get("type") == "todo" else ""
    elif not message:
        message = text.strip().partition("\n")[0]
    return f"it is skipped ({message})" if message else None


def _hold_to_its_total(suite: Element, file: Path, writer: str | None) -> None:
    if not (total := suite.get("tests", "")).isdecimal():
        return
    counted, cases = float(total), list(suite.iter("testcase"))  # `int` refuses thousands of digits
    if writer == "pytest":
        # It counts subtests, which have no element. Under --setup-plan it writes passes, and counts none of them.
        distinct = {(it.get("classname"), it.get("name")) for it in cases}
        is_wrong = counted < len(distinct) or (counted and not cases)
    else:
        # Some count the suites inside, or each rerun. Surefire counts too few where a class has nested ones.
        reruns = sum(child.tag in _RERUNS for it in cases for child in it)
        is_wrong = counted > len(cases) + reruns + len(suite.findall("testsuite"))
    if is_wrong:
        raise ReportError(
            f"{file} holds {count(len(cases), 'test')} but gives its total as {total}; check that the command really runs them"
        )


def _drop_earlier_tries(suite: Element) -> None:
    """pytest-rerunfailures writes each failed try as if it had passed. pytest does not count those in the total."""
    cases, total = suite.findall("testcase"), suite.get("tests", "")
    if total.isdecimal() and float(total) < len(cases):
        last = {(case.get("classname"), case.get("name")): case for case in cases}
        suite[:] = [
            child
            for child in suite
            if child.tag != "testcase"
            or last[child.get("classname"), child.get("name")] is child
            or _outcome(child)[0] is not Result.PASSED
        ]


def _began(root: Element) -> float | None:
    stamp = next(filter(None, (it.get("timestamp") for it in (root, *root.iter("testsuite")))), "")
    try:
        moment = datetime.fromisoformat(stamp)
        return (
            moment.timestamp()
            if moment.tzinfo
            else moment.replace(tzinfo=UTC).timestamp() + _LATEST_ZONE_SECONDS
        )
    except (ValueError, OverflowError):
        return None
