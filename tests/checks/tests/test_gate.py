import json
import random
import re
import shutil
import time

import pytest

from gates.checks.tests.account import Runs, reconcile
from gates.errors import GatesError
from gates.tools.runners.adapter import Case, Listed
from gates.tools.runners.manifest import Manifest
from tests.processes import configure, finished
from tests.support import PROJECT

TWO = "def test_one(): ...\ndef test_two(): ...\n"
FILES = {
    "test_a.py": TWO,
    "test_rig.py": "import pytest\n@pytest.mark.parametrize('n', [1])\ndef test_rig(n): ...\n",
}
RIG = """[tests.exceptions.rig]
tests = ["test_rig.py::test_rig[1]"]
who = "the release manager"
where = "the lab's bench"
run = "pytest test_rig.py"
"""
LONG_AGO = "2020-01-01T00:00:00Z"
FIXTURES = PROJECT / "tests/fixtures/format-1"


@pytest.fixture(autouse=True)
def _no_bytecode(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def step(run):
    return {"run": run, "tests": "pytest"}


def ran(repo, extra="", run="pytest"):
    configure(repo, extra, FILES, unit=step(run))
    assert repo.gates("run").returncode == 0


def rules(repo, *arguments):
    return [it["rule"].partition("/")[2] for it in repo.json("tests", *arguments)["findings"]]


def obey(repo, finding):
    """Runs the commands that a finding's help names."""
    commands = re.findall(r"`(gates [^`]*)`", finding["help"])
    assert [finished(repo.root, "-c", command, launcher=["sh"])[0] for command in commands] == [0] * max(
        len(commands), 1
    )


def test_without_a_run_there_is_no_pass(repo):
    assert repo.json("tests")["verdict"] == "not_applicable"
    configure(repo, files=FILES, unit=step("pytest"))
    done = repo.gates("tests")
    assert (done.returncode, "run `gates run unit`" in done.stdout) == (2, True)


def test_a_new_test_and_a_changed_step_need_a_new_run(repo):
    ran(repo)
    assert repo.json("tests")["executed"] == 3
    repo.commit({"test_a.py": f"{TWO}def test_three(): ...\n"})
    outcome = repo.json("tests")
    assert [(it["path"], it["line"]) for it in outcome["findings"]] == [("test_a.py", 3)]
    assert "3 tests ran on another commit, and not on HEAD" in outcome["notes"]
    configure(repo, unit=step("pytest -k one"))
    assert repo.json("tests")["verdict"] == "skipped"


def test_shards_add_up_in_another_clone(repo, tmp_path):
    configure(repo, files=FILES, unit=step("pytest $SHARD"))
    folder = str(tmp_path / "artifacts")
    other = repo.clone("--depth", "1")
    assert "holds no manifest" in other.refusal("tests", "--manifests", folder)
    for shard, missing in (("test_a.py", ["never-run"]), ("test_rig.py", [])):
        assert (
            finished(repo.root, "-c", f"SHARD={shard} gates run --manifests {folder}/x", launcher=["sh"])[0]
            == 0
        )
        assert rules(other, "--manifests", folder) == missing


def test_an_expired_manifest_names_the_command_that_renews_it(repo):
    repo.commit({f"sub/{name}": text for name, text in FILES.items()})
    assert (
        repo.gates(
            "exec", "--tests", "pytest", "--name", "all", "pytest", "sub", "-k", "one or two or rig"
        ).returncode
        == 0
    )
    file = repo.root / ".git/gates/state/manifests/all.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"time": 1}))
    findings = repo.json("tests")["findings"]
    assert ["has expired" in it["message"] for it in findings] == [True] * 3
    obey(repo, findings[0])
    assert repo.json("tests")["verdict"] == "passed"


def test_a_deleted_test_needs_a_reason_and_a_new_one_does_not(repo):
    ran(repo)
    assert "no test counts are recorded, so a deleted test would not be noticed" in repo.gates("tests").stdout
    assert (
        repo.gates("tests", "--accept").stdout
        == ".gates/tests records 3 tests in 2 files or packages; commit it\n"
    )
    assert "test_one" not in repo.read(".gates/tests")
    repo.commit({"test_a.py": "def test_one(): ...\n", "test_rig.py": None})
    assert rules(repo) == ["count-dropped"] * 2
    assert "lower test_a.py from 2 to 1, test_rig.py from 1 to 0" in repo.refusal("tests", "--accept")
    repo.gates("tests", "--accept", "--reason", "the rig was sold")
    assert (rules(repo), repo.read(".gates/tests").count("the rig was sold")) == ([], 2)
    repo.write({"test_a.py": TWO})
    repo.gates("tests", "--accept")
    assert rules(repo) == []


def test_accept_excuses_no_test(repo):
    ran(repo, run="pytest test_a.py")
    assert (repo.gates("tests", "--accept").returncode, repo.gates("baseline").returncode) == (0, 0)
    assert rules(repo) == ["never-run"]


def test_an_exception_expires_and_only_a_run_of_its_tests_renews_it(repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", LONG_AGO)
    ran(repo, RIG, "pytest test_a.py")
    outcome = repo.json("tests")
    assert (outcome["verdict"], outcome["exempted"]) == ("passed", {"excepted": 1})
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time())} +0000")
    repo.commit()
    assert repo.gates("exec", "--tests", "pytest", "--name", "rig", "pytest", "test_a.py").returncode == 0
    repo.gates("tests", "--accept")
    (finding,) = repo.json("tests")["findings"]
    assert (finding["rule"], finding["line"]) == ("tests/stale-exception", 1)
    obey(repo, finding)
    repo.commit()
    other = repo.clone()
    assert (other.gates("run").returncode, rules(other)) == (0, [])


def test_exemptions_are_counted_and_idle_ones_reported(repo):
    ran(repo, f'[tests]\nexclude = ["test_a.py", "nowhere/"]\n{RIG}')
    outcome = repo.json("tests")
    assert (outcome["exempted"], outcome["examined"]) == ({"excluded": 2}, 1)
    assert [(it["rule"], it["line"]) for it in outcome["findings"]] == [
        ("tests/unused-exemption", line) for line in (2, 3)
    ]


def test_files_that_may_hold_unlisted_tests_are_counted_in_any_language(repo):
    others = {
        "x_test.go": "package x\nfunc TestX() {}\n",
        "src/ShopTest.java": "@Test",
        "spec/a_spec.rb": "it 'adds' do",
    }
    no_tests = {
        "app.py": "def test_connection(): ...\n",
        "tests/helpers.py": "",
        "vendor/y_test.go": "func TestY() {}\n",
    }
    repo.write(
        {
            **others,
            **no_tests,
            "tests/test.py": TWO,
            "checks.py": "import unittest\nclass A:\n  def test_a(): ...\n",
        }
    )
    ran(repo)
    outcome = repo.json("tests")
    assert outcome["unchecked"] == {"no-step": 3, "not-listed": 2}
    assert (
        "2 files may hold tests that never ran, since no test runner or report mentions them: checks.py, tests/test.py"
        in outcome["notes"]
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"gates.toml": RIG.replace("who =", "#")}, "[tests.exceptions.rig] has no `who`"),
        ({"gates.toml": '[steps.a]\nrun = "x"\ntests = "junit"'}, "give both"),
        (
            {".git/gates/state/manifests/a.json": '{"format": "gates-manifest", "version": 2}'},
            "upgrade gates",
        ),
        (
            {".git/gates/state/manifests/a.json": '{"format": "gates-manifest", "version": 1}'},
            "damaged manifest",
        ),
        (
            {".gates/tests": '{"format": "gates-tests", "version": 1}\n{"unit": "a"}'},
            ".gates/tests:2: this entry is damaged",
        ),
    ],
)
def test_bad_input(repo, files, message):
    repo.write(files)
    assert message in repo.refusal("tests")


@pytest.mark.parametrize(
    "options",
    [
        "--tests pytest",
        "--name a",
        "--tests unittest --name a",
        "--tests junit --name a",
        "--tests go --name ../a",
    ],
)
def test_exec_refuses_half_a_request(repo, options):
    assert repo.gates("exec", *options.split(), "true").returncode == 125


def test_the_released_formats_still_open(repo):
    repo.commit({**FILES, ".gates/tests": (FIXTURES / "tests").read_bytes()})
    shutil.copy(FIXTURES / "manifest.json", repo.root / ".git")
    outcome = repo.json("tests", "--manifests", ".git")
    assert [it["message"] for it in outcome["findings"]] == [
        "test_a.py had 3 tests, and has 2",
        "`test_rig.py::test_rig[1]` was never run, because `all` skipped it",
    ]


def test_exactly_the_tests_of_no_current_run_are_reported():
    generator = random.Random(6)
    cases = [Case(f"unit{n % 7}", f"name{n // 7}") for n in range(60)]
    for _ in range(200):
        listed = set(generator.sample(cases, 40))
        runs = [
            Manifest(
                "m",
                generator.choice(["pytest", "junit"]),
                ".",
                [],
                True,
                None,
                0,
                *(frozenset(generator.sample(cases, 20)) for _ in "es"),
            )
            for _ in range(4)
        ]
        account = reconcile({"pytest": {it: Listed(it) for it in listed}}, Runs(runs[:3], runs[3:]))
        expected = listed.difference(*(run.executed for run in runs[:3] if run.runner == "pytest"))
        assert ({it.test.case for it in account.unrun}, account.examined) == (expected, 40)


@pytest.mark.parametrize("executed", [[], ["ran", "skipped", "omitted"]], ids=["trigger-happy", "blind"])
def test_the_canary_stops_a_broken_gate(repo, monkeypatch, executed):
    monkeypatch.setattr(
        "gates.checks.tests.account._executed", lambda _: {Case("canary", name) for name in executed}
    )
    with pytest.raises(GatesError, match="canary of `tests` failed"):
        repo.outcome("tests")


def test_many_parameters_of_one_test_do_not_flood_the_report(repo):
    repo.write(
        {"test_many.py": "import pytest\n@pytest.mark.parametrize('n', range(60))\ndef test_n(n): ...\n"}
    )
    ran(repo, run="pytest -k 'not many'")
    assert repo.gates("tests").stdout.splitlines()[:4] == [
        "error[tests/never-run]: 60 tests were never run, each because `-k 'not many'` deselects it",
        "  test_many.py:2  test_n[0]",
        "  test_many.py:2  test_n[1]",
        "  test_many.py:2  test_n[2]  (and 57 more, in 1 file)",
    ]
    assert repo.gates("tests", "--concise").stdout.count("error[tests/never-run]") == 60


def test_the_config_example_is_valid(repo):
    page = (PROJECT / "docs/tests.md").read_text()
    repo.write({"gates.toml": "".join(re.findall(r"(?s)```toml\n(.*?)```", page))})
    assert repo.json("tests")["verdict"] == "skipped"


def test_a_folder_of_manifests_in_the_tree_does_not_spoil_the_run(repo):
    configure(repo, files=FILES, unit=step("pytest"))
    assert (repo.gates("run", "--manifests", "out").returncode, repo.gates("status").returncode) == (0, 0)


SHELVED = "import pytest\n@pytest.mark.skip(reason='needs the rig')\ndef test_{}(): ...\n"


def test_gaps_are_accepted_by_cause_and_a_new_one_still_fails(repo):
    def accept(*options):
        return repo.gates("tests", "--accept-gaps", *options)

    configure(repo, files={**FILES, "test_b.py": SHELVED.format("old")}, unit=step("pytest -k 'not rig'"))
    assert "first run `gates run unit`" in accept("--reason", "later").stderr
    repo.gates("run")
    assert "allow 2 tests never to run; say why" in accept().stderr
    assert (
        "the causes are “`-k 'not rig'` deselects it”"
        in accept("--cause", "typo", "--reason", "later").stderr
    )
    assert accept("--cause", "needs the rig", "--reason", "it was sold").stdout.splitlines() == [
        "recorded 1 test that never ran because it is skipped (needs the rig)",
        "commit .gates/test-gaps; it lists 1 test that may stay unrun, and any other still fails",
    ]
    accept("--reason", "too slow")
    assert [json.loads(it).get("reason") for it in repo.read(".gates/test-gaps").splitlines()] == [
        None,
        "too slow",
        "it was sold",
    ]
    outcome = repo.json("tests", "--strict")
    assert (outcome["verdict"], outcome["exempted"]) == ("passed", {"known-gaps": 2})
    repo.commit({"test_b.py": SHELVED.format("new")})
    repo.gates("run")
    assert rules(repo) == ["unused-exemption", "never-run"]
    repo.commit({"test_b.py": None})
    assert (
        "dropped 1 test that ran or no longer exists\ncommit .gates/test-gaps; it lists 1 test "
        in accept().stdout
    )


def test_counts_hold_where_jobs_define_different_tests(repo, tmp_path, monkeypatch):
    source = """import os, pytest
NEW = os.environ["LEG"] == "new"
@pytest.mark.parametrize("n", range(1 + NEW))
def test_n(n): ...
if NEW:
    def test_new(): ...
    def test_shelved(): pytest.skip("later")
"""
    configure(repo, files={"test_a.py": source}, unit=step("pytest"))
    gathered = ("--manifests", str(tmp_path / "gathered"))
    for leg in ("new", "old"):
        monkeypatch.setenv("LEG", leg)
        repo.gates("run", *gathered)
    assert "records 4 tests" in repo.gates("tests", "--accept", *gathered).stdout
    repo.commit()
    assert [it["cause"] for it in repo.json("tests", *gathered)["findings"]] == ["it is skipped (later)"]
    repo.write({"test_a.py": source.replace("def test_new(): ...", "pass")})
    assert "count-dropped" in rules(repo, *gathered)
