import random
import shlex

import pytest

from gates.checks.pins import census
from gates.errors import GatesError
from tests.docs.manual import examples
from tests.support import shifted

LIST, TEST = ".gates/pins", "tests/test_age.py"
SUBJECT = "LIMIT = 18\n\n\ndef is_adult(age):\n    return age >= LIMIT\n"
PIN = """from age import is_adult


# gates: pin the law says 18
def test_limit():
    assert is_adult(18)
    # the control
    assert not is_adult(17)
"""


def accept(repo, *words):
    done = repo.gates("pins", "--accept", *words)
    assert done.returncode == 0, done
    return done.stdout


def outcome(repo, **scope):
    return repo.outcome("pins", **scope)


def found(repo, **scope):
    return [it.rule.removeprefix("pins/") for it in outcome(repo, **scope).findings]


@pytest.fixture
def listed(repo):
    """The list is written, and neither staged nor committed."""
    repo.commit({"age.py": SUBJECT, TEST: PIN})
    accept(repo, f"{TEST}:8", "age.py::is_adult")
    return repo


@pytest.fixture
def pinned(listed):
    listed.commit()
    return listed


def test_a_clean_run_says_what_it_did_not_check(pinned):
    pinned.write({"gates.toml": "[pins]\n"})
    done = pinned.gates("check", "--strict")
    assert done.returncode == 0
    assert "pins: passed\n  1 pin in place; only `gates pins --prove` shows" in done.stdout


def test_the_manual_shows_the_list(listed):
    assert listed.read(LIST) in examples("pins.md", "text")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@pytest.mark.pin\ndef test_a(): pass", ["unlisted"]),
        ("from pytest import mark as m\npytestmark = m.pin\ndef test_a(): pass", ["unlisted"]),
        ('def test_a():\n    """gates: pin why"""', ["unlisted"]),
        ("# gates: pin\n\ndef test_a(): pass", ["stray-tag"]),
        ("# pin: the GPIO pin\n# gates: pins are good\ndef test_a(): board.pin('# gates: pin')", []),
        ("TEXT = '@mark.pin'\n@mark.parametrize('a', [TEXT, 'mark.pin'])\ndef test_a(a): pass", []),
        ("# gates: pin\ndef test_a(:", ["unparsed"]),
    ],
)
def test_tags(repo, text, expected):
    repo.stage({"test_a.py": text})
    assert found(repo) == expected
    assert outcome(repo).verdict == ("failed" if expected else "not_applicable")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("gates: pin", "once a pin", ["untagged"]),
        ("    # the control\n", "", ["control-moved"]),
        ("    # the control\n", "    # the control\n    assert is_adult(99)\n", ["control-moved"]),
        ("assert not", "# assert not", ["control-lost"]),
        ("assert not", "assert", ["control-lost"]),
        ("    # the control", "def test_other():", ["control-lost"]),
        ("(17)\n", "(17)\n    assert not is_adult(17)\n", ["control-lost"]),
        ("from age import is_adult", "pytestmark = pytest.mark.skip", ["skipped"]),
        ("not is_adult(17)", "not  is_adult( 17 )", []),
    ],
)
def test_edits_of_a_pin(pinned, old, new, expected):
    pinned.write({TEST: PIN.replace(old, new)})
    assert found(pinned) == expected
    assert found(pinned, staged=True) == []


def test_sources_as_people_save_them(pinned):
    pinned.write(
        {path: ("\ufeff" + pinned.read(path).replace("\n", "\r\n")).rstrip() for path in (TEST, "age.py")}
    )
    assert outcome(pinned).verdict == "passed"


def test_an_unknown_subject_gets_a_suggestion(pinned):
    pinned.write({"age.py": SUBJECT.replace("is_adult", "is_an_adult")})
    (finding,) = outcome(pinned).findings
    assert (finding.rule, "did you mean `is_an_adult`?" in finding.message) == ("pins/unknown-subject", True)
    accept(pinned, *shlex.split(finding.help.split("`")[1].replace("PATH::NAME", "age.py::is_an_adult"))[3:])
    assert found(pinned) == []


@pytest.mark.parametrize("config", ["", '[cite]\ninclude = ["*.py"]', '[cite]\nexclude = [".*"]'])
@pytest.mark.parametrize("state", ["written", "stage", "commit"])
def test_cite_keeps_the_control_current(listed, config, state):
    listed.write({"gates.toml": config})
    getattr(listed, state, lambda: None)()
    for shift in (2, 5):
        listed.write({TEST: shifted(shift, PIN)})
        assert f"`{TEST}:{8 + shift}`" in listed.fix(LIST)
        assert (found(listed), listed.rules()) == ([], [])


@pytest.mark.parametrize("state", ["written", "commit"])
@pytest.mark.parametrize("name", ["tests/unit/test_law.py", "test_é.py"])
def test_cite_follows_renamed_files(listed, name, state):
    getattr(listed, state, lambda: None)()
    listed.stage({TEST: None, name: shifted(1, PIN), "age.py": None, "lib/law.py": SUBJECT})
    assert f"`{name}::test_limit` pins `/lib/law.py::is_adult`; control `{name}:9`" in listed.fix(LIST)
    assert found(listed) == []


def test_a_path_with_a_space(pinned):
    name = "my tests/test_age.py"
    pinned.stage({TEST: None, name: PIN})
    assert f"now {name}::test_limit" in accept(pinned)
    pinned.write({name: shifted(3, PIN)})
    assert f"`{name}:11`" in pinned.fix(LIST)
    assert (found(pinned), pinned.rules()) == ([], [])


def test_controls_stay_apart_through_seeded_edits(repo):
    chance, names = random.Random(6), ("a", "b", "c")
    lines = "".join(PIN.replace("limit", it) for it in names).splitlines(keepends=True)
    repo.commit({"age.py": SUBJECT, "test_age.py": "".join(lines), "old/test_age.py": "\n" * 99})
    for line in (8, 16, 24):
        accept(repo, f"test_age.py:{line}", "age.py::is_adult")
    for step in range(8):
        starts = [at for at, line in enumerate(lines) if line.startswith("from")]
        at = chance.choice(starts)
        lines[at:at] = [f"import module_{step}_{n}\n" for n in range(chance.choice((1, 8)))]
        repo.write({"test_age.py": "".join(lines)})
        assert set(found(repo)) == {"control-moved"}
        repo.fix(LIST)
        assert (found(repo), repo.rules()) == ([], [])
        if chance.random() < 0.5:
            repo.commit()


def test_a_control_accepted_anew_is_right_for_cite_in_every_clone(pinned):
    pinned.commit({TEST: PIN.replace("17", "17.9")})
    accept(pinned, f"{TEST}:8")
    pinned.commit()
    clone = pinned.clone()
    assert (found(clone), clone.rules()) == ([], [])


def test_accept_alone_follows_and_drops(pinned):
    pinned.write({TEST: shifted(1, PIN.replace("test_limit", "test_law"))})
    assert sorted(found(pinned)) == ["unlisted", "untagged"]
    assert f"now {TEST}::test_law" in accept(pinned)
    assert (found(pinned), accept(pinned)) == (
        [],
        "no listed pin has moved or gone, so nothing was changed\n",
    )
    pinned.write({TEST: "def test_law(:\n"})
    assert accept(pinned) == "no listed pin has moved or gone, so nothing was changed\n"
    pinned.write({TEST: PIN.replace("gates: pin", "")})
    assert "dropped" in accept(pinned)
    assert (pinned.read(LIST), pinned.rules()) == ("# gates-pins 1\n", [])


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (f"{TEST}:7", "holds no code"),
        (f"{TEST}:5", "holds no code"),
        (f"{TEST}:1", "is not inside a test"),
        (f"{TEST}:8 age.py::is_adlt", "did you mean `is_adult`?"),
        (f"{TEST}:8 aeg.py::is_adult", "did you mean `age.py`?"),
        (f"{TEST}:8 age.py", "is not PATH::NAME"),
        (f"{TEST}", "is not FILE:LINE"),
        ("0123abcd --reason same", "no mutant has the id"),
        ("--prove", "leave out"),
    ],
)
def test_refusals_change_nothing(pinned, words, said):
    assert said in pinned.refusal("pins", "--accept", *words.split())
    assert pinned.git("status", "--porcelain") == ""


def test_the_list_as_people_save_and_break_it(pinned):
    text = pinned.read(LIST)
    for saved in (("\ufeff" + text.replace("\n", " \r\n")).rstrip(), text + text, text.encode("utf-16")):
        pinned.write({LIST: saved})
        assert (outcome(pinned).verdict, outcome(pinned).examined) == ("passed", 1)
    for broken, said in (
        ("", "not a gates-pins file"),
        (text.replace("pins 1", "pins 2"), "upgrade gates"),
        (text + "=======\n", "pins:3: a merge conflict"),
        (text.replace("; control", ""), "pins:2: this entry is damaged"),
        (text + text.replace(":8", ":6"), "another entry on line 2"),
    ):
        pinned.write({LIST: broken})
        with pytest.raises(GatesError, match=said):
            outcome(pinned)


OTHERS = {
    "Cargo.toml": '[package]\nname = "law"\n',
    "src/age.rs": "const N: u8 = 1;\nmod tests {\n// gates: pin\n#[test] fn limit() { check(); }\n}\n",
    "age/age_test.go": "package age\n// gates: pin\nfunc TestLimit(t *testing.T) { check() }\n",
}


def test_a_pin_may_not_be_excepted(pinned):
    pinned.stage(OTHERS)
    accept(pinned, "src/age.rs:4", "src/age.rs::N")
    accept(pinned, "age/age_test.go:3", "age.py::LIMIT")
    for pattern, paths in {
        f"{TEST}::*": [TEST],
        f"{TEST}::test_limit[slow]": [TEST],
        f"{TEST}::test_limits": [],
        "law age::tests::limit": ["src/age.rs"],
        "other age::tests::limit": [],
        "age.TestL*": ["age/age_test.go"],
    }.items():
        table = f'[tests.exceptions.rig]\ntests = ["{pattern}"]\nwho = "Al"\nwhere = "lab"\nrun = "make"\n'
        pinned.write({"gates.toml": table})
        assert [(it.rule, it.path) for it in outcome(pinned).findings] == [
            ("pins/skipped", it) for it in paths
        ]


def test_a_skip_that_only_a_run_shows(pinned):
    def run(name):
        pinned.gates("exec", "--tests", "pytest", "--name", name, "--", "pytest", "-o", "pythonpath=.")

    hook = "def pytest_runtest_setup(item):\n    if 'limit' in item.name: __import__('pytest').skip()\n"
    pinned.write({"conftest.py": hook, "test_other.py": "def test_other(): pass\n"})
    run("quick")
    assert found(pinned) == ["skipped"]
    pinned.write({"conftest.py": None})
    run("full")
    assert found(pinned) == []


@pytest.mark.parametrize(
    ("owner", "name", "broken"),
    [
        (census, "is_tagged", lambda _: False),
        (census, "is_tagged", lambda _: True),
        (census.Census, "control_in", lambda _, path, test, entry: entry.control[1]),
    ],
)
def test_the_canary_stops_broken_logic(repo, monkeypatch, owner, name, broken):
    monkeypatch.setattr(owner, name, broken)
    with pytest.raises(GatesError, match="the canary of `pins` failed"):
        outcome(repo)


@pytest.mark.parametrize(
    ("path", "config", "runs"),
    [
        ("test_age.py", {}, False),
        ("test_age.py", {"pytest.ini": "[pytest]\npython_classes = *Checks\n"}, True),
        ("age_checks.py", {"pytest.ini": "[pytest]\npython_classes = *Checks\n"}, False),
        (
            "age_checks.py",
            {
                "pyproject.toml": '[tool.pytest.ini_options]\npython_classes = "Age"\npython_files = ["*_checks.py"]\n'
            },
            True,
        ),
    ],
)
def test_a_pin_must_be_one_that_pytest_collects(repo, path, config, runs):
    test = "from age import LIMIT\nclass AgeChecks:\n    def test_age(self):  # gates: pin\n        assert LIMIT == 18\n"
    repo.commit({"age.py": "LIMIT = 18\n", path: test, **config})
    repo.gates("pins", "--accept", f"{path}:4", "age.py::LIMIT")
    assert [finding.rule for finding in outcome(repo).findings] == ([] if runs else ["pins/skipped"])
    assert (repo.attempt("pytest", "-p", "no:cacheprovider").returncode == 0) is runs
