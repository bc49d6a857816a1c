import os
import shutil
import sysconfig

import pytest

from gates.tools.runners.adapter import words_of
from gates.tools.runners.pytest.launcher import launcher_of
from tests.processes import configure, status

PASSING = "def test_first():\n    assert 1 + 1 == 2\n"
KINDS = """
import pytest, unittest

@pytest.mark.parametrize("x", ["a.b", "c::d", "", "é ]", "e@f"])
@pytest.mark.xdist_group("g")
def test_ids(x): assert x is not None

@pytest.mark.skip
def test_marked(): ...
def test_bails(): pytest.skip()

@pytest.mark.xfail
def test_expected_to_fail(): assert 0
@pytest.mark.xfail(run=False)
def test_not_even_tried(): ...

def test_noisy(capsys):
    with capsys.disabled(): print("\\ntest_all.py::test_marked PASSED")

class TestOuter:
    class TestInner:
        def test_deep(self, subtests):
            with subtests.test(): pytest.skip()

class Old(unittest.TestCase):
    def test_case(self): self.assertTrue(1)
    @unittest.skip("why")
    def test_shelved(self): ...
"""


@pytest.fixture(autouse=True)
def _no_bytecode(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def never_run(repo, run, files, **step):
    configure(repo, files=files, unit={"run": run, "tests": "pytest", **step})
    done = repo.gates("run")
    assert done.returncode == 0, done
    outcome = repo.json("tests")
    assert repo.git("status", "--porcelain") == ""
    return {it["message"].split("`")[1]: it for it in outcome["findings"]}


@pytest.mark.parametrize(
    "run", ["pytest", "python -m pytest -qq -n2 --dist loadgroup", "cd v1.2 && pytest --rootdir ."]
)
def test_only_a_test_whose_body_ran_is_executed(repo, run):
    missed = never_run(repo, run, {"v1.2/test_all.py": KINDS, "pytest.ini": ""})
    names = ["test_marked", "test_bails", "test_not_even_tried", "Old::test_shelved"]
    assert list(missed) == [f"v1.2/test_all.py::{name}" for name in names]
    assert [(it["path"], it["line"]) for it in missed.values()][1] == ("v1.2/test_all.py", 10)
    assert status(repo)["steps"][0]["tests"] == 9


def test_what_the_config_leaves_out_is_seen_and_never_imported(repo):
    files = {
        "pytest.ini": "[pytest]\ntestpaths = tests\nmarkers = slow\naddopts = -v -m 'not slow' --ignore tests/test_old.py\n",
        "tests/test_a.py": f"import pytest\n{PASSING}@pytest.mark.slow\ndef test_slow(): ...\n",
        "tests/test_old.py": f"open('imported', 'w')\n{PASSING}",
        "tests/test_gpu.py": f"import pytest\npytest.importorskip('no_such_module')\n{PASSING}",
        "tests/build/test_b.py": "class TestB:\n    def test_b(self): ...\n",
        "tests/test_twice.py": f"{PASSING}{PASSING}class TestInit:\n    def __init__(self): ...\n    def test_c(self): ...\n",
        "tools/test_helpers.py": "import pytest\n@pytest.fixture\ndef test_user(): ...\nclass TestClient: ...\n",
        "extra/test_named.py": "import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_n(n): ...\n",
    }
    assert set(never_run(repo, "pytest && pytest 'extra/test_named.py::test_n[1]'", files)) == {
        "extra/test_named.py::test_n[2]",
        "tests/build/test_b.py::TestB::test_b",
        "tests/test_a.py::test_slow",
        "tests/test_gpu.py",
        "tests/test_old.py::test_first",
        "tests/test_twice.py::test_first (line 1)",
        "tests/test_twice.py::TestInit::test_c",
    }


def test_a_pytest_that_a_test_starts_is_not_the_steps_run(repo):
    outer = "import subprocess\ndef test_outer():\n    subprocess.run(['pytest', 'test_b.py'], check=True)\n"
    files = {"sub/test_a.py": outer, "sub/test_b.py": PASSING}
    assert list(never_run(repo, "pytest test_a.py", files, cwd="sub")) == ["sub/test_b.py::test_first"]


@pytest.mark.parametrize(
    ("run", "source", "reason"),
    [
        ("pytest", "import pytest\ndef test_a(): pytest.skip()\n", "it executed no test, and skipped 1"),
        ("pytest --setup-only", PASSING, "it executed no test"),
        ("pytest --collect-only", PASSING, "it executed no test"),
        ("pytest", f"import os\n{PASSING}def test_a(): os._exit(0)\n", "ended before its session did"),
        (
            "pytest",
            f"import pytest\n{PASSING}def test_a(): pytest.exit('', 0)\n",
            "selected 2 tests and finished 1",
        ),
        ("pytest || true", "def test_a(): assert 0\n", "1 test failed, though the command exited with 0"),
        (
            "pytest || true",
            "import pytest\n@pytest.fixture\ndef f(): 1/0\ndef test_a(f): ...\n",
            "executed no test",
        ),
        ("echo 1 passed", PASSING, "no pytest reported"),
    ],
)
def test_a_green_exit_that_proves_nothing_fails(repo, run, source, reason):
    configure(repo, files={"test_a.py": source}, unit={"run": run, "tests": "pytest"})
    assert repo.gates("run").returncode == 1
    assert reason in status(repo)["reason"]


def test_a_test_whose_fixture_fails_fails_the_step_and_did_not_execute(repo):
    source = f"import pytest\n{PASSING}@pytest.fixture\ndef f(): 1/0\ndef test_a(f): ...\n"
    configure(repo, files={"test_a.py": source}, unit={"run": "pytest || true", "tests": "pytest"})
    assert repo.gates("run").returncode == 1
    assert "1 test failed, though the command exited with 0" in status(repo)["reason"]
    outcome = repo.json("tests")
    assert [it["message"].split("`")[1] for it in outcome["findings"]] == ["test_a.py::test_a"]


def test_a_file_that_fails_to_import_fails_the_step(repo):
    files = {"test_a.py": PASSING, "test_b.py": "import no_such_module\n"}
    configure(
        repo, files=files, unit={"run": "pytest --continue-on-collection-errors || true", "tests": "pytest"}
    )
    assert repo.gates("run").returncode == 1
    assert "1 test failed, though the command exited with 0" in status(repo)["reason"]


@pytest.mark.parametrize("start", ["PYTHONPATH=lib", 'export PYTHONPATH="$PWD/lib"\n'])
def test_a_step_may_choose_how_its_tests_are_imported(repo, start):
    source = f"import helper\n{PASSING}"
    files = {"lib/helper.py": "", "a/test_x.py": source, "b/test_x.py": source}
    assert list(never_run(repo, f"{start} pytest --import-mode importlib a", files)) == [
        "b/test_x.py::test_first"
    ]
    assert repo.json("tests")["unchecked"] == {}


def test_a_listing_writes_none_of_the_projects_reports(repo):
    config = "[pytest]\naddopts = --junitxml=report.xml\nlog_file = run.log\n"
    assert (
        never_run(repo, "pytest && rm report.xml run.log", {"pytest.ini": config, "test_a.py": PASSING}) == {}
    )


def test_a_file_that_cannot_be_collected_is_no_pass(repo):
    files = {
        "test_a.py": PASSING,
        "test_b.py": "import no_such_module\n",
        "test_c.py": f"import missing\n{PASSING}",
    }
    missed = never_run(repo, "pytest test_a.py", files)
    assert list(missed) == ["test_b.py", "test_c.py::test_first"]
    assert missed["test_b.py"]["cause"].endswith(
        "its file: ModuleNotFoundError: No module named 'no_such_module'"
    )
    repo.write({"conftest.py": "raise RuntimeError('broken conftest')\n"})
    assert "broken conftest" in repo.refusal("tests")


@pytest.mark.parametrize(
    ("command", "launcher"),
    [
        ("python -m pytest -x tests", "python -m pytest"),
        ("pip install pytest && A=1 pytest -k a", "env A=1 pytest"),
        ("python -m coverage run -m pytest", "python -m pytest"),
        ("make test", "pytest"),
        (
            "env --with pytest --group pytest python -m pytest",
            "env --with pytest --group pytest python -m pytest",
        ),
        ("env --with coverage coverage run -m pytest", "env --with coverage python -m pytest"),
        ("python -m tox -e pytest", "pytest"),
        ("rm -rf build\npytest -q", "pytest"),
        ("touch a; pytest|tee log", "pytest"),
        ("rm -rf .cache/pytest && python -m \\\n pytest", "python -m pytest"),
        ("export A=1 B=$(date +%s) # why\nexec pytest", "env A=1 pytest"),
    ],
)
def test_tests_are_listed_by_the_pytest_that_runs_them(tmp_path, command, launcher):
    assert launcher_of([words_of(command)], os.environ, tmp_path) == launcher.split()


BY_NUMBER = "import pytest, {}\n@pytest.mark.parametrize('n', [1, 2])\ndef test_n(n): ...\n"


def test_each_step_is_listed_in_its_own_environment(repo):
    files = {
        f"{it}/tests/{name}": text
        for it in "ab"
        for name, text in (("__init__.py", ""), ("test_x.py", BY_NUMBER.format(it * 2)))
    }
    steps = {
        it: {
            "run": f"pytest '{it}/tests/test_x.py::test_n[1]'",
            "tests": "pytest",
            "env": {"PYTHONPATH": f"{it}/src"},
        }
        for it in "ab"
    }
    configure(repo, files=files | {"a/src/aa.py": "", "b/src/bb.py": ""}, **steps)
    assert repo.gates("run").returncode == 0
    outcome = repo.json("tests")
    assert [it["message"].split("`")[1] for it in outcome["findings"]] == [
        f"{it}/tests/test_x.py::test_n[2]" for it in "ab"
    ]
    assert outcome["unchecked"] == {}


TOX = """[tox]
skipsdist = true
[testenv:unit]
# On a CI machine tox asks pip what is installed, and this environment has no pip.
list_dependencies_command = python --version
pass_env = PYTEST_DISABLE_PLUGIN_AUTOLOAD
set_env = PYTHONPATH = {toxinidir}/lib{:}SITE
commands = python -m pytest test_a.py::test_n[1]
"""
NOX = """import nox
@nox.session(venv_backend="none")
def unit(session):
    session.run("pytest", "test_a.py::test_n[1]", env={"PYTHONPATH": "lib"})
"""


@pytest.mark.parametrize("run", ["tox -e unit", "nox -s unit"])
def test_pytest_is_found_behind_tox_and_nox(repo, monkeypatch, run):
    monkeypatch.setenv("CI", "true")
    # The environment borrows our pytest, and so nothing is installed.
    monkeypatch.setenv("VIRTUALENV_NO_SEED", "1")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    files = {
        "tox.ini": TOX.replace("SITE", sysconfig.get_path("purelib")),
        "noxfile.py": NOX,
        ".gitignore": ".?ox\n__pycache__\n",
    }
    files |= {"lib/helper.py": "", "test_a.py": BY_NUMBER.format("helper") + PASSING}
    assert list(never_run(repo, run, files)) == ["test_a.py::test_n[2]", "test_a.py::test_first"]
    if run.startswith("tox"):
        shutil.rmtree(repo.root / ".tox")
        outcome = repo.json("tests")
        assert ([it["line"] for it in outcome["findings"]], outcome["unchecked"]) == (
            [4],
            {"not-collected": 1},
        )


@pytest.mark.parametrize(
    "run", ["pytest -c ci/pytest.ini tests", "pytest -c ci/pytest.ini -n1 tests/test_a.py"]
)
def test_files_outside_the_root_of_pytest_keep_their_paths(repo, run):
    assert never_run(repo, run, {"ci/pytest.ini": "", "tests/test_a.py": PASSING}) == {}


def test_an_installed_copy_stands_for_its_source(repo):
    files = {"src/pkg/__init__.py": "", "src/pkg/test_a.py": PASSING}
    repo.write({path.replace("src", "../site-packages"): text for path, text in files.items()})
    assert never_run(repo, "PYTHONPATH=../site-packages pytest --pyargs pkg", files) == {}


def test_what_one_step_skips_at_import_and_another_runs_is_counted(repo):
    skip = "import pytest\npytest.importorskip('driver')\n"
    files = {
        "lib/driver.py": "",
        "test_a.py": PASSING,
        "test_b.py": skip + PASSING,
        "db/conftest.py": skip,
        "db/test_c.py": PASSING,
    }
    step = {"run": "pytest", "tests": "pytest"}
    configure(repo, files=files, plain=step, full={**step, "env": {"PYTHONPATH": "lib"}})
    repo.gates("run")
    assert "records 3 tests" in repo.gates("tests", "--accept").stdout
    assert repo.json("tests")["findings"] == []
