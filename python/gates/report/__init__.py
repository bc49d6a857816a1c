"""Renders outcomes. Every format shows the same findings, in the same order."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gates.outcome import Outcome, Rule

LINES_AT_ONCE = 500


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"


def show(
    outcomes: Sequence[Outcome], layout: Format, rules: Mapping[str, Rule], *, concise: bool = False
) -> None:
    # Each renderer is imported only when used: start-up matters in a hook.
    match layout:
        case Format.TEXT if outcomes[0].display.patch is not None:
            _write_patch(outcomes[0])
        case Format.TEXT:
            from gates.report import text
            from gates.report.terminal import Painter

            paint = Painter.of(sys.stdout)
            write(line for outcome in outcomes for line in text.render(outcome, paint, concise=concise))
        case Format.JSON:
            from gates.report import json

            write([json.render(outcomes)])
        case Format.SARIF:
            from gates.report import sarif

            write([sarif.render(outcomes, rules)])
        case Format.GITHUB:
            from gates.report import github

            sys.stdout.writelines(f"{line}\n" for line in github.render(outcomes))
            github.write_step_summary(outcomes)


def _write_patch(outcome: Outcome) -> None:
    """Only the patch goes to stdout, so that it can be piped into `git apply`."""
    from gates.report.terminal import Painter, printable
    from gates.report.text import closing

    patch = outcome.display.patch or b""
    if sys.stdout.isatty():
        paint, styles = Painter.of(sys.stdout), {"-": "error", "+": "good", "@": "frame"}
        lines = (printable(line.rstrip("\r")) for line in patch.decode(errors="replace").split("\n")[:-1])
        write(paint(styles[line[:1]], line) if line[:1] in styles else line for line in lines)
    else:
        sys.stdout.buffer.write(patch)
    sys.stdout.flush()
    sys.stderr.write("\n".join([*closing(outcome, Painter.of(sys.stderr)), ""]))


def write(lines: Iterable[str]) -> None:
    from gates.report.terminal import inert

    # A long report is written in parts, so that it is not held three times over.
    rest = iter(lines)
    while part := list(islice(rest, LINES_AT_ONCE)):
        sys.stdout.write(inert("\n".join([*part, ""])))


def exit_code(outcomes: Sequence[Outcome], *, allow_skipped: bool) -> int:
    verdicts = {outcome.verdict for outcome in outcomes}
    if "failed" in verdicts:
        return 1
    return 2 if "skipped" in verdicts and not allow_skipped else 0
