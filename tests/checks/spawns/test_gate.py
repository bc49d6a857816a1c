import json
import re
import shlex

import pytest

from gates.checks import spawns
from gates.checks.spawns import go, javascript, python, rust
from gates.errors import GatesError
from gates.workspace.counts import CountFile
from tests.support import PROJECT

PINS = ".gates/spawns"
HEADER = '{"format": "gates-spawns", "version": 1}\n'


def source(spawns):
    return "from subprocess import Popen\n" + "".join(f"Popen('daemon {n}')\n" for n in range(spawns))


def pin(count, path="a.py", reason="a viewer"):
    return json.dumps({"path": path, "count": count, "reason": reason}) + "\n"


def run(repo, **options):
    return repo.outcome("spawns", **options)


def places(repo, **options):
    return [(it.rule.removeprefix("spawns/"), it.path, it.line) for it in run(repo, **options).findings]


def test_every_format_reports_a_spawn(repo):
    repo.commit({"a.py": source(1)})
    for layout in ("text", "json", "sarif", "github"):
        done = repo.gates("spawns", "--format", layout)
        assert (done.returncode, "spawn_supervised" in done.stdout) == (1, True)
    assert "2 | Popen('daemon 0')\n  | ^^^^^\n" in repo.gates("spawns").stdout


def test_verdicts_and_counts_are_honest(repo):
    repo.commit({"README": "Popen"})
    assert run(repo).verdict == "not_applicable"
    repo.commit({"broken.py": source(1) + ")"})
    assert run(repo).verdict == "skipped"
    repo.commit({"plain.go": "package p", PINS: HEADER + pin(3, "broken.py")})
    outcome = run(repo)
    assert (outcome.verdict, outcome.examined, outcome.unchecked) == ("passed", 1, {"syntax-error": 1})
    assert places(repo) == [("unparsed", "broken.py", 3)]


def test_a_pin_holds_in_both_directions(repo):
    repo.commit({"a.py": source(2)})
    assert "--reason" in repo.refusal("spawns", "--accept")
    repo.gates("spawns", "--accept", "--reason", "a viewer")
    assert repo.read(PINS) == HEADER + pin(2)
    assert (run(repo).verdict, run(repo).exempted) == ("passed", {"pinned": 2})
    repo.write({"a.py": source(3)})
    assert "has 3 such calls, but .gates/spawns allows 2" in run(repo).findings[0].message
    repo.write({"a.py": source(1)})
    assert run(repo).findings[0].help == "run `gates spawns --accept a.py` to lower the count to 1"
    repo.gates("spawns", "--accept")
    assert repo.read(PINS) == HEADER + pin(1)


def test_the_advice_for_a_vanished_file_works_and_touches_no_other_pin(repo):
    repo.commit({"a.py": source(2), PINS: HEADER + pin(1) + pin(1, "-it's gone.py")})
    stale = run(repo).findings[0]
    assert (stale.rule, stale.path, stale.line) == ("spawns/count-dropped", PINS, 3)
    repo.gates(*shlex.split(stale.help.split("`")[1])[1:])
    assert repo.read(PINS) == HEADER + pin(1)


def test_paths_staged_and_since(repo):
    repo.commit({"a.py": source(1), "b/b.py": source(1)})
    assert places(repo, paths=["b"]) == [("unsupervised", "b/b.py", 2)]
    with pytest.raises(GatesError, match="matches no tracked file"):
        run(repo, paths=["c"])
    repo.stage({"a.py": "\n" + source(2)})
    assert places(repo, since="HEAD") == [("unsupervised", "a.py", 4)]
    repo.write({"a.py": ""})
    assert places(repo, staged=True) == [("unsupervised", "a.py", 3), ("unsupervised", "a.py", 4)]


def test_a_staged_deletion_leaves_a_stale_pin(repo):
    repo.commit({"a.py": source(1), PINS: HEADER + pin(1)})
    repo.stage({"a.py": None})
    assert run(repo, staged=True).verdict == "failed"


def test_check_and_the_baseline_need_the_table(repo):
    repo.commit({"a.py": source(1), "vendor/b.py": source(1)})
    assert repo.gates("check").returncode == 0
    (config,) = re.findall(r"(?s)```toml\n(.*?)```", (PROJECT / "docs/spawns.md").read_text())
    repo.commit({"gates.toml": config})
    assert repo.gates("check").returncode == 1
    repo.gates("baseline")
    repo.write({"a.py": "\n" + source(2)})
    assert places(repo) == [("unsupervised", "a.py", 4)]


def test_a_recount_settles_two_counts_that_a_merge_kept(repo):
    repo.commit({PINS: HEADER + pin(1) + pin(2), "a.py": source(1)})
    assert places(repo) == [("count-dropped", PINS, 3)]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (HEADER + pin(-1), ":2: this entry is damaged"),
        (HEADER + pin(True), ":2: this entry is damaged"),
        (HEADER + pin(1, reason=" "), 'no "reason"'),
        (HEADER.replace("1", "2"), "upgrade gates"),
    ],
)
def test_bad_pins_are_refused(repo, text, complaint):
    repo.commit({PINS: text})
    with pytest.raises(GatesError, match=complaint):
        run(repo)


@pytest.mark.parametrize(
    ("owner", "name", "broken"),
    [
        (python, "_is_waited", lambda *_: True),
        (python, "_is_waited", lambda *_: False),
        (rust.Rust, "_names_command", lambda *_: False),
        (go.Go, "_is_supervised", lambda *_: True),
        (javascript, "through_setpriv", lambda *_: False),
        (spawns, "sites_in", lambda *_: None),
        (CountFile, "parse", lambda *_: {}),
    ],
)
def test_the_canary_stops_broken_logic(repo, monkeypatch, owner, name, broken):
    repo.commit({"a.py": ""})
    monkeypatch.setattr(owner, name, broken)
    with pytest.raises(GatesError, match="the canary of `spawns` failed"):
        run(repo)
