"""`--list` and `--citing` as text: a line for each citation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gates.report.terminal import printable
from gates.wording import spell


def render(citations: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for it in citations:
        reason = f" ({it['reason']})" if it["reason"] else ""
        arrow = f" -> {spell(**it['now'])}" if it["now"] else ""
        if guess := it["guess"]:
            arrow = f" -> {spell(guess['path'], guess['start'], guess['end'])}? ({guess['confidence']} confidence)"
        yield printable(
            f"{it['path']}:{it['line']}:{it['column']}: {it['status']}{reason}: {it['text']}{arrow}"
        )
