"""A few seeds of a team's daily git. `benches/teamwork.py` runs many, and keeps the log of one that fails."""

import pytest

from tests.checks.cite.oracle import AUTHOR, JUDGED, REPAIRED, UNCHECKED
from tests.checks.cite.team import simulate


@pytest.mark.parametrize("record", [False, True], ids=["history", "records"])
@pytest.mark.parametrize("seed", range(1, 5))
def test_a_team_gets_no_wrong_repair_and_no_false_green(tmp_path, seed, record):
    result = simulate(tmp_path, seed, record=record)
    assert result.failures == []
    # A gate that checked nothing or repaired nothing would have no faults either.
    assert result.tally[REPAIRED, AUTHOR] > 10
    assert result.tally[UNCHECKED, AUTHOR] < result.tally[JUDGED, AUTHOR] / 10
