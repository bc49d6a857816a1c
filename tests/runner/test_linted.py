import json

import pytest

from tests.processes import configure, status

RUFF = "ruff check --isolated --no-cache --select C901,PLR0915 --output-format sarif --output-file lint.tmp"


def long_function(name, statements=60):
    return f"def {name}():\n" + "    print()\n" * statements


def linted(repo, run=RUFF, files=None, **step):
    configure(repo, files=files, size={"run": run, "sarif": "lint.tmp", **step})


def report(*results, **run):
    return json.dumps({"version": "2.1.0", "runs": [{"results": results, **run}]})


def test_old_debt_passes_and_a_new_finding_is_named(repo):
    linted(repo, files={"sub dir/é.py": long_function("old")})
    done = repo.gates("run")
    assert (
        done.returncode,
        "sub dir/é.py:1:5: error[sarif:size/PLR0915]: Too many statements (60 > 50)" in done.stderr,
    ) == (1, True)
    assert "holds 1 finding" in repo.gates("baseline").stdout
    repo.commit(
        {"sub dir/é.py": "import os\r\n\r\n" + long_function("old", 55).replace("old()", "old(os=os)")}
    )
    assert (
        repo.gates("run").returncode,
        repo.gates("status").returncode,
        repo.gates("check").returncode,
    ) == (0, 0, 0)
    repo.commit({"sub dir/é.py": long_function("new") + long_function("old")})
    assert repo.gates("run").returncode == 1
    assert status(repo)["reason"] == "size (1 error: sub dir/é.py:1 PLR0915)"
    assert repo.gates("baseline").returncode == 1


def test_paid_debt_is_reported_and_leaves_with_its_step(repo):
    linted(repo, files={"sub/a.py": long_function("one") + long_function("two")}, cwd="sub")
    repo.gates("baseline")
    repo.commit({"sub/a.py": long_function("one")})
    done = repo.gates("run")
    assert done.returncode == 0
    assert "1 finding, now gone (PLR0915 in `two` of sub/a.py)" in done.stderr
    configure(repo, other="true")
    assert "holds 0 findings (0 added, 2 removed)" in repo.gates("baseline").stdout


@pytest.mark.parametrize(
    ("run", "sample", "reason"),
    [
        (f"{RUFF} --no-such-option", "", "exit code 2"),
        ("true", "", "the linter did not write lint.tmp"),
        (": > lint.tmp", "", "not a complete SARIF report"),
        ("cp sample lint.tmp; exit 1", report(), "though lint.tmp has no finding"),
        ("cp sample lint.tmp", report(invocations=[{"executionSuccessful": False}]), "did not finish"),
        ("cp sample lint.tmp", '{"runs": [{"results": null}]}', "did not finish"),
        ("cp sample lint.tmp", '{"runs": [{"results": [3]}]}', "not a complete SARIF report"),
    ],
)
def test_a_tool_that_crashed_is_no_pass_and_records_no_debt(repo, run, sample, reason):
    linted(repo, run, {"sample": sample, "lint.tmp": report()})
    assert repo.gates("run").returncode == 1
    assert reason in status(repo)["reason"]
    assert reason in repo.refusal("baseline")


def test_the_forms_that_the_standard_allows(repo):
    def at(location):
        return {
            "message": {"text": "bad"},
            "ruleIndex": 0,
            "locations": [{"physicalLocation": {"artifactLocation": location}}],
        }

    sample = report(
        at({"uri": "a%20b.c"}),
        at({"uri": "b.c", "uriBaseId": "SRC"}),
        at({"index": 0}),
        {**at({"uri": "quiet.c"}), "suppressions": [{"kind": "inSource"}]},
        {**at({"uri": "sound.c"}), "kind": "pass"},
        tool={"driver": {"rules": [{"id": "R1"}]}},
        originalUriBaseIds={"SRC": {"uri": f"{repo.root.as_uri()}/src/"}},
        artifacts=[{"location": {"uri": "./third.c"}}],
    )
    linted(repo, "cp sample lint.tmp", {"sample": sample.encode("utf-8-sig")})
    repo.gates("run")
    assert status(repo)["reason"] == "size (3 errors: a b.c:1 R1, src/b.c:1 R1, third.c:1 R1)"


def test_adopt_leaves_the_first_baseline_to_the_command_that_runs_the_linter(repo):
    linted(repo, files={"a.py": long_function("old")})
    assert "run `gates baseline`" in repo.gates("adopt").stdout
    assert (repo.gates("baseline").returncode, repo.gates("run").returncode) == (0, 0)


def test_a_file_touched_in_a_range_loses_its_debt_in_every_step(repo):
    steps = {"size": {"run": RUFF, "sarif": "lint.tmp", "paths": ["*.py"]}, "docs": {"gate": "cite"}}
    files = {"a.py": long_function("old"), "b.py": long_function("old"), "doc.md": "See a.py:99.\n"}
    configure(repo, '[baseline]\ntouched = "fail"\n', files, **steps)
    repo.gates("baseline")
    base = repo.commit()
    repo.commit({"a.py": files["a.py"] + "LIMIT = 3\n", "doc.md": files["doc.md"] + "\nMore.\n"})
    assert repo.gates("run").returncode == 0
    done = repo.gates("run", "--since", base, "--reuse", "--isolated", "--keep-going")
    assert "a file that you touch must be clean" in done.stderr
    assert "size (1 error: a.py:1 PLR0915), docs (exit code 1" in done.stdout


def test_an_earlier_entry_for_a_finding_with_no_end_still_matches(repo):
    place = {"artifactLocation": {"uri": "a.md"}, "region": {"startLine": 1, "startColumn": 5}}
    result = {
        "ruleId": "R",
        "message": {"text": "'no.md' is gone"},
        "locations": [{"physicalLocation": place}],
    }
    entry = {"path": "a.md", "subject": "no.md) first: 'no.md' is gone", "rule": "sarif:size/R"}
    baseline = f'{{"format": "gates-baseline", "version": 1}}\n{json.dumps(entry)}\n'
    files = {"sample": report(result), "a.md": "[a](no.md) first\n", ".gates/baseline": baseline}
    linted(repo, "cp sample lint.tmp", files)
    assert "(0 added, 0 removed, 1 tightened)" in repo.gates("baseline").stdout
    repo.commit({"a.md": "[a](no.md) and other words\n"})
    assert repo.gates("run").returncode == 0
