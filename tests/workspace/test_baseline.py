import pytest

from gates import __version__
from tests.support import SRC, lines, rewritten, shifted

BASELINE = ".gates/baseline"


@pytest.fixture
def adopted(repo):
    repo.write({"lib.py": lines(101, 130)})
    repo.drift("See src/app.py:10.\n\nAnd the other is lib.py:5.\n")
    assert repo.gates("baseline").returncode == 0
    repo.commit()
    return repo


def test_debt_stays_hidden_through_shifts_renames_and_worse_drift(adopted):
    adopted.commit(
        {"doc.md": None, "guide.md": "# Guide\n\n" + adopted.read(), SRC: rewritten(10, shifted(5))}
    )
    done = adopted.gates("check", "--strict")
    assert done.returncode == 0
    assert "1 known finding hidden by the baseline" in done.stdout


def test_an_entry_excuses_one_finding(adopted):
    adopted.commit({"doc.md": adopted.read() + "\nAgain, another src/app.py:10.\n"})
    adopted.commit({SRC: shifted(3)})
    assert adopted.rules() == ["cite/moved"]


def test_growth_needs_a_reason_which_is_kept(adopted):
    adopted.commit({"lib.py": lines(100, 130)})
    before = adopted.read(BASELINE)
    assert adopted.gates("baseline").returncode == 1
    assert "go together" in adopted.refusal("baseline", "--allow-increase")
    assert "is empty" in adopted.refusal("baseline", "--allow-increase", "--reason", " ")
    assert adopted.read(BASELINE) == before
    assert adopted.gates("baseline", "--allow-increase", "--reason", "rewrite due").returncode == 0
    assert adopted.gates("baseline").returncode == 0
    assert adopted.read(BASELINE).count('"reason": "rewrite due"') == 1
    assert adopted.rules() == []


def test_paid_debt_is_reported_until_the_baseline_is_tightened(adopted):
    header = adopted.read(BASELINE).splitlines()[0]
    adopted.fix()
    assert adopted.rules() == ["baseline/paid"]
    assert adopted.rules(paths=["src"]) == []
    adopted.gates("baseline")
    assert (adopted.rules(), adopted.read(BASELINE)) == ([], header + "\n")


def test_debt_that_a_shallow_clone_cannot_see_is_not_paid(adopted):
    clone = adopted.clone("--depth", "1")
    assert clone.rules() == []
    assert "only some of its findings" in clone.refusal("baseline")
    assert clone.gates("baseline", "--allow-skipped").returncode == 0
    assert clone.git("status", "--porcelain") == ""


def test_touching_a_file_can_revoke_its_debt(adopted):
    adopted.commit({"gates.toml": '[baseline]\ntouched = "fail"\n'})
    assert adopted.rules() == []
    adopted.stage({"doc.md": "# Title\n\n" + adopted.read()})
    assert adopted.rules() == adopted.rules(staged=True) == ["cite/moved"]
    adopted.commit()
    assert (adopted.rules(), adopted.rules(since="HEAD~1")) == ([], ["cite/moved"])


def test_a_finding_that_an_upgrade_caused_says_so(adopted):
    header = adopted.read(BASELINE).splitlines()[0]
    adopted.commit({BASELINE: header.replace(__version__, "0.0.1") + "\n"})
    adopted.commit({"lib.py": lines(100, 130)})
    outcome = adopted.cite()
    assert ["upgrade" in finding.message for finding in outcome.findings] == [True, False]
    assert "written by gates 0.0.1" in outcome.notes[0]


def test_a_newer_baseline_is_refused(adopted):
    adopted.write({BASELINE: adopted.read(BASELINE).replace('"version": 2', '"version": 4')})
    assert "upgrade gates" in adopted.refusal("check")
    assert "upgrade gates" in adopted.refusal("baseline")


def test_it_is_never_written_through_a_symlink(repo, tmp_path):
    repo.drift("See src/app.py:10.\n")
    (tmp_path / "outside").mkdir()
    (repo.root / ".gates").symlink_to(tmp_path / "outside")
    assert "symlink" in repo.refusal("baseline")
    assert not any((tmp_path / "outside").iterdir())


def test_debt_is_about_one_file_whatever_it_is_called(adopted):
    adopted.commit(
        {SRC: None, "src/core.py": shifted(2), "doc.md": adopted.read().replace(SRC, "src/core.py")}
    )
    assert adopted.rules() == []
    adopted.commit({"other/app.py": lines(201, 230), "doc.md": "Another matter: other/app.py:10.\n"})
    adopted.commit({"other/app.py": lines(200, 230)})
    assert adopted.rules() == ["baseline/paid", "cite/moved"]


def test_since_and_the_baseline_do_not_each_excuse_one(repo):
    repo.commit({SRC: lines(), "doc.md": "One: app.py:99\n"})
    repo.gates("baseline")
    repo.commit()
    repo.commit({"doc.md": "One: app.py:99\n\nAnd another, app.py:99\n"})
    assert [it.line for it in repo.cite(since="HEAD~1").findings] == [3]


def test_staging_the_baselines_removal_brings_its_debt_back(adopted):
    adopted.stage({BASELINE: None})
    assert adopted.rules(staged=True) == ["cite/moved"]


def test_unnamed_debt_survives_a_repair(repo):
    repo.commit({SRC: lines(), "doc.md": "app.py:9", "gates.toml": '[severity]\n"cite/unnamed" = "error"\n'})
    repo.gates("baseline")
    repo.commit({SRC: shifted(2)})
    assert (repo.fix(), repo.rules()) == ("app.py:11", [])


def test_a_doubled_entry_excuses_one_finding(repo):
    repo.commit({SRC: lines(), "doc.md": "See src/app.py:97.\n"})
    repo.gates("baseline")
    repo.commit(
        {BASELINE: repo.read(BASELINE) * 2, "doc.md": "See src/app.py:97.\n\nOr else src/app.py:97.\n"}
    )
    assert repo.rules() == ["cite/invalid"]
    repo.gates("baseline", "--allow-increase", "--reason", "two of a kind")
    assert repo.rules() == []


def test_equal_entries_of_format_1_each_count_and_are_migrated(repo):
    entry = '{"path": "doc.md", "subject": "src/app.py:97", "rule": "cite/drift"}\n'
    head = repo.commit({SRC: lines(), "doc.md": "See src/app.py:97.\n\nOr else src/app.py:97.\n"})
    header = f'{{"format": "gates-baseline", "version": 1, "gates": "{__version__}", "commit": "{head}"}}\n'
    repo.commit({BASELINE: header + entry * 2})
    assert repo.rules() == []
    assert repo.gates("baseline").returncode == 0
    assert '"version": 2' in repo.read(BASELINE)
    assert (repo.rules(), repo.cite().exempted["baseline"]) == ([], 2)


@pytest.mark.parametrize("number", [10, 97], ids=["changed", "invalid"])
def test_debt_gets_the_new_path_of_its_file_and_stays_debt(repo, number):
    repo.commit({SRC: lines(), "doc.md": f"See src/app.py:{number}.\n"})
    repo.commit({SRC: lines(1, 9) + lines(11)})
    repo.gates("baseline")
    repo.git("mv", "src", "lib")
    assert repo.fix() == f"See lib/app.py:{number}.\n"
    repo.commit()
    assert (repo.rules(), repo.cite().exempted["baseline"]) == ([], 1)
