import pytest

from tests.processes import configure, status

MIXED = "import pytest\ndef test_a(subtests):\n    with subtests.test(): ...\n@pytest.mark.skip\ndef test_b(): ...\n"


def junit_step(repo, run, files):
    configure(repo, files=files, unit={"run": run, "tests": "junit", "report": "**/*.xml.tmp"})
    return repo.gates("run").returncode, status(repo)["reason"]


def test_a_real_report_is_read_and_an_old_one_is_not(repo):
    assert junit_step(repo, "pytest --junitxml out/a.xml.tmp", {"test_a.py": MIXED}) == (0, None)
    outcome = repo.json("tests")
    assert [it["message"] for it in outcome["findings"]] == [
        "`test_a.test_b` was never run, because it is skipped (unconditional skip)"
    ]
    assert outcome["unchecked"]["no-listing"] == 1
    code, reason = junit_step(repo, "true", {})
    assert (code, "1 older file ignored" in reason) == (1, True)
    assert repo.json("tests")["verdict"] == "skipped"


def test_a_step_that_has_not_run_is_not_made_up_for_by_another(repo):
    other = {"run": "pytest --junitxml a.xml.tmp", "tests": "junit", "report": "a.xml.tmp"}
    configure(
        repo,
        files={"test_a.py": "def test_a(): ...\n"},
        unit={"run": "pytest", "tests": "pytest"},
        other=other,
    )
    assert repo.gates("run", "unit").returncode == 0
    outcome = repo.json("tests")
    assert (outcome["verdict"], "`gates run other`" in outcome["reason"]) == ("skipped", True)
    assert repo.gates("run", "other").returncode == 0
    assert repo.json("tests")["verdict"] == "passed"


def test_an_expected_failure_executed_and_a_test_with_a_broken_fixture_did_not(repo):
    source = """import pytest
@pytest.fixture
def f(): 1/0
def test_broken(f): ...
@pytest.mark.xfail
def test_expected(): assert 0
@pytest.mark.xfail(run=False)
def test_untried(): ...
"""
    code, reason = junit_step(repo, "pytest --junitxml a.xml.tmp || true", {"test_a.py": source})
    assert (code, "1 test failed" in reason) == (1, True)
    missed = {it["message"].split("`")[1] for it in repo.json("tests")["findings"]}
    assert missed == {"test_a.test_broken", "test_a.test_untried"}


def test_a_plan_that_looks_passed_is_refused(repo):
    code, reason = junit_step(repo, "pytest --setup-plan --junitxml a.xml.tmp", {"test_a.py": MIXED})
    assert (code, "but gives its total as" in reason) == (1, True)


@pytest.mark.parametrize(
    ("xml", "reason"),
    [
        (
            '<testsuites><testcase name="a"/><testsuite><testsuite tests="1"><testcase name="b"/></testsuite></testsuite></testsuites>',
            None,
        ),
        (
            '<?xml version="1.0" encoding="UTF-16"?><testsuite><testcase name="é"/></testsuite>'.encode(
                "utf-16"
            ),
            None,
        ),
        ('<testsuite tests="3"><testcase name="a"/></testsuite>', "holds 1 test but gives its total as 3"),
        (
            '<testsuite><testcase name="a"><skipped/><system-out>&lt;testcase name="b"/></system-out></testcase></testsuite>',
            "executed no test",
        ),
        ('<testsuite><testcase name="a"><failure/></testcase></testsuite>', "1 test failed"),
        ('<testsuite><testcase name="a"/><testcase/></testsuite>', "no name"),
        ('<testsuite><testcase name="a"/>', "cannot be read as XML"),
        ('<testsuites><testcase name="a"/><testsuite tests="5"/></testsuites>', "holds 0 tests"),
        # As Surefire writes reruns, nested classes, and a class that is ignored whole.
        (
            '<testsuite name="A" tests="3"><testcase name="a"><flakyFailure/><flakyError/></testcase></testsuite>',
            None,
        ),
        ('<testsuite name="A" tests="0"><testcase classname="A$B" name="a"/></testsuite>', None),
        (
            '<testsuite name="A" tests="1"><testcase classname="A" name=""><skipped/></testcase></testsuite>',
            "executed no test",
        ),
        ("", "is empty"),
        ("<coverage/>", "not a JUnit report"),
    ],
)
def test_dialects_and_damage(repo, xml, reason):
    code, said = junit_step(repo, "cp sample a.xml.tmp", {"sample": xml})
    assert (code, said) == (0, None) if reason is None else (code, reason in said) == (1, True)
