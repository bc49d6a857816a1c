"""The questions of `gates cite --review`."""

import sys

from gates import report
from gates.checks.cite.review import Choice, Question
from gates.evidence.citations import Place
from gates.report.terminal import Painter, printable
from gates.report.text import in_full
from gates.wording import spell

_CHOICES = {
    "a": Choice.ACCEPT,
    "accept": Choice.ACCEPT,
    "s": Choice.SKIP,
    "skip": Choice.SKIP,
    "": Choice.SKIP,
    "q": Choice.QUIT,
    "quit": Choice.QUIT,
}


def ask(question: Question) -> Place | Choice:
    paint, hints = Painter.of(sys.stdout), question.hints
    report.write(
        [
            paint("bold", f"[{question.number}/{question.total}]"),
            *in_full(question.finding, question.evidence, paint),
        ]
    )
    offers = [f"[h]int {printable(spell(*hints[0]))}"] if len(hints) == 1 else []
    prompt = ", ".join([*offers, "a line or range", "[a]ccept as it stands", "[s]kip", "[q]uit"])
    while True:
        try:
            typed = input(f"{prompt}: ").strip()
        except EOFError:
            report.write([""])
            return Choice.QUIT
        if typed.lower() in _CHOICES:
            return _CHOICES[typed.lower()]
        if offers and typed.lower() in ("h", "hint"):
            return hints[0]
        answer = question.parse(typed)
        if not isinstance(answer, str):
            return answer
        report.write([printable(answer)])
