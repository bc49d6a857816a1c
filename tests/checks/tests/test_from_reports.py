"""`gates tests --junit`, on the reports that real runners write."""

import pytest

from tests.support import requires


@pytest.fixture(autouse=True)
def _reports_outside_the_tree(tmp_path, monkeypatch):
    (tmp_path / "reports").mkdir()
    monkeypatch.setenv("REPORTS", str(tmp_path / "reports"))


def judged(repo, *jobs):
    for job in jobs:
        repo.attempt("sh", "-c", job)
    return repo.json("tests", "--junit", "../reports")


def causes(outcome):
    return {it["message"].split("`")[1]: it["cause"] for it in outcome["findings"]}


PYTHON = """import os, pytest, unittest
@pytest.mark.parametrize("leg", ["a.1", "b::2", "c"])
def test_leg(leg):
    if leg != os.environ["LEG"]: pytest.skip(f"needs {leg}")
def test_parts(subtests):
    with subtests.test(): pytest.skip("only this part")
@pytest.mark.xfail
def test_expected(): assert 0
@pytest.mark.slow
def test_slow(): ...
class TestBase:
    __test__ = False
    def test_shared(self): ...
class TestGone:
    def test_never(self): ...
del TestGone
class TestHeir(TestBase):
    __test__ = True
    class TestInner:
        def test_deep(self): ...
class Old(unittest.TestCase):
    @unittest.skip("shelved")
    def test_parts(self):
        with self.subTest(): self.skipTest("only this part")
"""


def test_a_matrix_of_pytest(repo):
    repo.commit(
        {
            "pytest.ini": "[pytest]\nmarkers = slow\naddopts = -m 'not slow' --import-mode importlib\n",
            "v1.2/test_a.py": PYTHON,
            "test_gpu.py": "import pytest\npytest.importorskip('cuda')\ndef test_a(): ...\n",
            "test_new.py": "import os, pytest\nif os.environ['LEG'] == 'a.1': pytest.skip(allow_module_level=True)\ndef test_a(): ...\n",
            "build/test_lost.py": "def test_a(): ...\n",
        }
    )
    outcome = judged(
        repo,
        "LEG=a.1 pytest --junitxml $REPORTS/a/junit.xml",
        "LEG=b::2 pytest --junitxml $REPORTS/b/junit.xml --junit-prefix ci -o junit_suite_name=mine -o junit_family=xunit1",
        "echo '<coverage/>' > $REPORTS/coverage.xml",
    )
    assert causes(outcome) == {
        "build/test_lost.py::test_a": "no run selected any test in its file",
        "test_gpu.py": "it is skipped at import (could not import 'cuda': No module named 'cuda')",
        "v1.2/test_a.py::test_leg[c]": "it is skipped (needs c)",
        "v1.2/test_a.py::test_slow": "`-m 'not slow'` in pytest's config deselects it",
        "v1.2/test_a.py::Old::test_parts": "it is skipped (shelved)",
    }
    assert (outcome["executed"], outcome["unchecked"]) == (7, {"not-tied-to-commit": 2})
    assert repo.gates("tests", "--junit", "../reports", "--accept-gaps", "--reason", "known").returncode == 0
    assert judged(repo)["verdict"] == "passed"


def test_packages_whose_tests_have_the_same_names_are_told_apart_or_counted(repo):
    same = "def test_same(): ...\n"
    repo.commit(
        {
            f"{it}/{name}": text
            for it in "ab"
            for name, text in (("pytest.ini", ""), ("tests/test_x.py", same))
        }
    )
    outcome = judged(repo, "cd a; pytest --junitxml $REPORTS/a.xml")
    assert (outcome["verdict"], outcome["unchecked"]["same-name"]) == ("skipped", 2)
    repo.commit({"a/tests/test_own.py": same})
    assert list(causes(judged(repo, "cd a; pytest --junitxml $REPORTS/a.xml"))) == [
        "b/tests/test_x.py::test_same"
    ]


@requires("cargo-nextest")
def test_nextest(repo):
    library = """#[test] fn same() {}
mod inner { #[test] fn same() {} }
#[test] #[ignore] fn shelved() {}
#[cfg(windows)] #[test] fn elsewhere() {}
#[cfg(unix)] #[test] fn twin() {}
#[cfg(windows)] #[test] fn twin() {}
#[path = "other_name.rs"] mod renamed;
"""
    repo.commit(
        {
            "Cargo.toml": '[package]\nname = "demo"\n',
            ".config/nextest.toml": '[profile.default.junit]\npath = "junit.xml"\n',
            "src/lib.rs": library,
            "src/other_name.rs": "#[test] fn same() {}\n",
            "tests/cli.rs": "#[test] fn same() {}\n",
            "tests/ui/fails.rs": "#[test] fn input() {}\n",
        }
    )
    outcome = judged(
        repo,
        "cargo nextest run --lib --target-dir target -- --skip inner; cp target/nextest/default/junit.xml $REPORTS",
    )
    assert causes(outcome) == {
        "demo inner::same": "no run selected it",
        "demo shelved": "it is `#[ignore]`d",
        "demo elsewhere": "no run selected it",
        "demo::cli same": "no run selected any test in its file",
    }
    assert outcome["unchecked"] == {"not-compiled": 1, "not-tied-to-commit": 1, "same-name": 2}


@requires("go")
@requires("gotestsum")
def test_gotestsum(repo):
    head = 'package m\nimport "testing"\n'
    repo.commit(
        {
            "go.mod": "module example.com/m\ngo 1.21\n",
            "a_test.go": head
            + 'func TestA(t *testing.T) { t.Run("x y", func(t *testing.T) { t.Skip("needs a network") }) }\n',
            "sub/a_test.go": head + "func TestA(t *testing.T) {}\n",
            "sub/b_test.go": "//go:build rig\n" + head + "func TestRig(t *testing.T) {}\n",
            "broken/a_test.go": head + "func TestB(t *testing.T) { nonsense() }\n",
        }
    )
    outcome = judged(repo, "gotestsum --junitfile $REPORTS/a.xml -- -vet=off ./...")
    assert causes(outcome) == {
        "TestA/x_y": "it is skipped (needs a network)",
        "sub.TestRig": "its file has `//go:build rig`",
        "broken.TestB": "its package failed to build, or crashed",
    }
    assert outcome["executed"] == 2


SCRIPT = """import { test, describe, it } from 'node:test';
test('say "hi" to NAME', () => {});
test('same', () => {});
test('same', { skip: 'too slow' }, () => {});
test('parent', async (t) => { await t.test('child', () => {}) });
describe('suite', () => { it('inside', () => {}) });
describe.skip('off', () => { it('hidden', () => {}) });
"""


@pytest.mark.parametrize("node", [pytest.param(it, marks=requires(it)) for it in ("node", "node-24")])
def test_node(repo, node):
    unusual = "require('node:test').test('odd', () => {})\n"
    repo.commit(
        {
            **{f"{it}.test.mjs": SCRIPT.replace("NAME", it) for it in "ab"},
            "empty.test.mjs": "",
            "odd.cjs": unusual,
        }
    )
    outcome = judged(repo, f"{node} --test --test-reporter=junit a.test.mjs empty.test.mjs > $REPORTS/a.xml")
    missed = causes(outcome)
    assert {name: cause for name, cause in missed.items() if name.startswith("a.")} == {
        "a.test.mjs > same (#2)": "it is skipped (too slow)",
        "a.test.mjs > off > hidden": "it is under `.skip`",
    }
    assert (len(missed), outcome["executed"], outcome["unchecked"]["not-listed"]) == (8, 5, 1)


def report(*cases, head=""):
    return f'<testsuite name="shop.CartTest" {head}>{"".join(cases)}</testsuite>'


PASS = '<testcase classname="shop.CartTest$Empty" name="adds"/>'


def test_a_runner_that_cannot_be_listed_is_judged_by_its_reports(repo):
    repo.commit({f"src/test/java/{it}Test.java": "@Test" for it in ("shop/Cart", "bank/Cart")})
    skip = '<testcase classname="shop.CartTest" name="pays"><skipped message="needs a card"/></testcase>'
    repo.write({"../reports/TEST-inner.xml": report(PASS, skip), "../reports/TEST-outer.xml": report()})
    outcome = judged(repo)
    assert causes(outcome) == {"shop.CartTest.pays": "it is skipped (needs a card)"}
    assert any(note.endswith("mentions them: src/test/java/bank/CartTest.java") for note in outcome["notes"])


def test_it_says_whether_the_reports_are_of_this_commit(repo):
    head = repo.commit({"a": ""})

    def note(text):
        repo.write({"../reports/a.xml": text})
        notes = (it for it in judged(repo)["notes"] if "commit" in it)
        return "".join(notes).removeprefix("gates read 1 report ").partition(",")[0]

    named = '<properties><property name="git.commit" value="{}"/></properties>'
    assert note(report(named.format(head[:12]), PASS)) == ""
    assert note(report(named.format("0" * 40), PASS)) == "with the id of another commit"
    assert note(report(PASS, head='timestamp="2020-01-01T00:00:00"')) == "older than this commit"
    assert note(report(PASS)) == "without a commit id"


def test_untracked_test_files_are_named_and_alone_are_no_pass(repo):
    repo.commit({"a": ""})
    repo.write({"test_a.py": "def test_a(): ...\ndef test_a(): ...\n", "test_b.py": "def test_b(): ...\n"})
    outcome = judged(repo, "pytest --junitxml $REPORTS/a.xml")
    assert outcome["verdict"] == "skipped"
    assert outcome["reason"].startswith("git does not track test_a.py, test_b.py")
    repo.git("add", "test_a.py")
    outcome = judged(repo)
    assert outcome["unchecked"]["untracked-file"] == 1
    (finding,) = outcome["findings"]
    assert finding["cause"] == "a test of the same name on line 2 replaces it"
    assert finding["help"].startswith("rename one of the two")


def test_counts_from_reports_notice_a_deleted_test(repo):
    repo.commit({"a": ""})
    repo.write({"../reports/a.xml": report(PASS, PASS.replace("adds", "drops"))})
    repo.gates("tests", "--junit", "../reports", "--accept")
    repo.write({"../reports/a.xml": report(PASS)})
    assert [it["rule"] for it in judged(repo)["findings"]] == ["tests/count-dropped"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "b.xml is empty"),
        (report(PASS)[:-5], "b.xml cannot be read as XML"),
        ("<testsuites/>", "b.xml holds no test"),
        (report(PASS, head='tests="2"'), "b.xml holds 1 test but gives its total as 2"),
        ("<testsuite>" * 5000 + "</testsuite>" * 5000, "b.xml cannot be read as XML"),
    ],
    ids=["empty", "cut", "no-test", "short", "deep"],
)
def test_a_damaged_report_is_an_error_even_beside_a_sound_one(repo, text, said):
    repo.write({"../reports/a.xml": report(PASS), "../reports/b.xml": text})
    assert said in repo.refusal("tests", "--junit", "../reports")


def test_no_report_is_an_error(repo):
    repo.write({"../reports/coverage.xml": "<coverage/>"})
    assert "holds no JUnit report" in repo.refusal("tests", "--junit", "../reports")
    assert "is not a JUnit report" in repo.refusal("tests", "--junit", "../reports/coverage.xml")
    assert "does not exist" in repo.refusal("tests", "--junit", "nowhere/*.xml")


def test_inherited_tests_are_owed_by_each_heir(repo):
    base = "import abc\nclass TestStore(abc.ABC):\n    @abc.abstractmethod\n    def store(self): ...\n    def test_put(self): ...\n"
    heir = "from {} import TestStore as Base\nclass TestOne(Base):\n    def store(self): ...\n"
    files = {
        "test_base.py": base,
        "test_mem.py": heir.format(".test_base"),
        "test_disk.py": heir.format("tests.test_base"),
    }
    repo.commit({"tests/__init__.py": "", **{f"tests/{name}": text for name, text in files.items()}})
    outcome = judged(repo, "pytest -k mem --junitxml $REPORTS/a.xml")
    assert [(it["path"], it["line"]) for it in outcome["findings"]] == [("tests/test_disk.py", 2)]


def test_gaps_hold_for_reports_and_steps_alike_and_not_for_a_new_test_in_a_skipped_file(repo):
    skipped = "import pytest\npytest.importorskip('cuda')\ndef test_old(): ...\n"
    files = {
        "test_gpu.py": skipped,
        "test_a.py": "import pytest\ndef test_a(): ...\n@pytest.mark.parametrize('n', [1, 2])\ndef test_slow(n): ...\n",
    }
    repo.commit(files)
    repo.attempt(
        "sh", "-c", "gates exec --tests pytest --name a pytest -k 'not slow' --junitxml $REPORTS/a.xml"
    )
    repo.gates("tests", "--accept-gaps", "--reason", "known")
    assert judged(repo)["findings"] == []
    repo.write({"test_gpu.py": f"{skipped}def test_new(): ...\n"})
    assert list(causes(judged(repo))) == ["test_gpu.py"]


PYTEST = "pytest -p no:cacheprovider --junitxml $REPORTS/py.xml"
WITH_PARAMETERS = """import os, pytest
def test_ok(): ...
@pytest.mark.parametrize("n", "12")
def test_p(n):
    if n == "2": pytest.skip()
"""


def accept(repo, report="../reports"):
    assert repo.gates("tests", "--junit", report, "--accept-gaps", "--reason", "known").returncode == 0


@pytest.mark.parametrize(
    ("accepted", "later", "new"), [("", "-k ok", "test_a.py::test_p"), ("-k ok", "", "test_a.py::test_p[2]")]
)
def test_a_skipped_parameter_and_its_whole_function_are_different_gaps(repo, accepted, later, new):
    repo.commit({"test_a.py": WITH_PARAMETERS})
    judged(repo, f"{PYTEST} {accepted}")
    accept(repo)
    findings = judged(repo, f"{PYTEST} {later}")["findings"]
    assert [it["message"].split("`")[1] for it in findings if it["severity"] == "error"] == [new]


@requires("node")
def test_accepting_the_gaps_of_one_runner_keeps_those_of_another(repo):
    script = "const {test} = require('node:test'); test('a', () => {}); test.skip('b', () => {})"
    repo.commit({"test_a.py": WITH_PARAMETERS, "a.test.js": script})
    judged(repo, PYTEST, "node --test --test-reporter=junit > $REPORTS/js.xml")
    accept(repo, "../reports/py.xml")
    accept(repo, "../reports/js.xml")
    assert judged(repo)["findings"] == []
    assert repo.json("tests", "--junit", "../reports/js.xml")["findings"] == []


def test_an_accepted_test_that_a_namesake_replaces_may_move(repo):
    twins = "def test_a(): ...\ndef test_a(): ...\n"
    repo.commit({"test_a.py": twins})
    assert len(judged(repo, PYTEST)["findings"]) == 1
    accept(repo)
    repo.commit({"test_a.py": f"import os\n{twins}"})
    assert judged(repo, PYTEST)["findings"] == []


def test_what_a_decorator_makes_of_one_test_does_not_stand_for_a_shorter_name(repo):
    source = """import pytest
def expand(test): globals()[f"{test.__name__}_0"] = test
@pytest.mark.skipif(False, reason="")
def test_load(): ...
@expand
def test_load_json(): ...
"""
    repo.commit({"test_a.py": source})
    assert list(causes(judged(repo, f"{PYTEST} -k json"))) == ["test_a.py::test_load"]


@pytest.mark.parametrize(
    ("total", "unrun"), [(2, ["test_a.py::test_b"]), (3, [])], ids=["rerun", "two workers"]
)
def test_a_try_that_pytest_does_not_count_is_no_pass(repo, total, unrun):
    """The report is as pytest-rerunfailures leaves it when a fixture fails, and then skips."""
    case = '<testcase classname="test_a" name="test_{}">{}</testcase>'
    cases = case.format("a", "") + case.format("b", "") + case.format("b", '<skipped type="pytest.skip"/>')
    report = f'<testsuites><testsuite name="pytest" tests="{total}">{cases}</testsuite></testsuites>'
    repo.commit({"test_a.py": "def test_a(): ...\ndef test_b(): ...\n", "../reports/py.xml": report})
    assert list(causes(judged(repo))) == unrun


def test_an_expected_failure_of_unittest_ran(repo):
    """The report is as unittest-xml-reporting writes it."""
    case = '<testcase classname="test_a.T" name="test_a"><skipped type="XFAIL"/></testcase>'
    repo.commit({"../reports/a.xml": f'<testsuite name="test_a.T-1" tests="1">{case}</testsuite>'})
    assert judged(repo)["executed"] == 1
