"""`gates server` on the large monorepo."""

import statistics

from benches.typist import Typist


def test_from_an_edit_to_its_diagnostics(generated, measured):
    with Typist(generated("large")) as typist:
        measured["server"] = statistics.quantiles(typist.seconds_for_edits(files=50, edits=10), n=20)[-1]


def test_memory_after_many_edits(generated, measured):
    with Typist(generated("large")) as typist:
        typist.seconds_for_edits(files=10, edits=10)
        measured["resident, 100"], measured["heap, 100"] = typist.megabytes()
        typist.seconds_for_edits(files=99, edits=100)
        measured["resident, 10,000"], measured["heap, 10,000"] = typist.megabytes()
