"""Every registered gate obeys the laws of every gate, on its own examples."""

import inspect

import pytest

from gates.checks import spawns
from gates.pipeline import conformance, registry


@pytest.mark.parametrize("name", registry.BUILT_IN)
def test_the_laws_hold(name):
    gate = registry.load(name)
    # The other examples are left to `gates selftest`, since each law costs several runs.
    results = list(conformance.run(gate._replace(examples=gate.examples[:1]), with_laws=True))
    assert results[0].startswith("ok: ")
    assert [result for result in results if not result.startswith(("ok: ", "not applicable: "))] == []


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("max(now[path,], before[path,])", "now[path,]", "changed the record of an unchecked file"),
        (
            "if number < allowed.number and",
            "if context.scope.is_commit and number < allowed.number and",
            "did not report the record",
        ),
    ],
)
def test_a_gate_that_lets_its_records_go_wrong_is_caught(tmp_path, monkeypatch, old, new, complaint):
    """The faulty gate is a copy of `spawns`, which each run loads in its place."""
    source = inspect.getsource(spawns)
    assert old in source
    (tmp_path / "sitecustomize.py").write_text(
        f"from gates.checks import spawns\nexec({source.replace(old, new)!r}, vars(spawns))\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    sample = conformance.Sample(spawns.GATE, spawns.GATE.examples[0], tmp_path / "sample")
    with pytest.raises(conformance.BrokenLawError, match=complaint):
        conformance._records_are_kept_true(sample)
