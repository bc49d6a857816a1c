"""`--prove`, with the real toolchains."""

import pytest

from tests.checks.pins.test_gate import accept
from tests.support import requires, shifted

PYTHON = {
    "age.py": "def is_adult(age):\n    return age >= 18\n",
    "test_age.py": """import pytest
from age import is_adult
@pytest.mark.pin
def test_strong():
    assert is_adult(18) and is_adult(19) and not is_adult(17)
@pytest.mark.pin
def test_weak():
    assert is_adult(40) or is_adult
""",
    "pytest.ini": "[pytest]\naddopts = --strict-markers\n",
}
RUST = {
    "Cargo.toml": '[package]\nname = "age"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": """pub const LIMIT: u32 = 18;
#[cfg(test)]
mod tests {
    /// gates: pin
    #[test] fn strong() { assert_eq!(super::LIMIT, 18); }
    /// gates: pin
    #[test]
    fn weak() { assert!(super::LIMIT < 99); }
}
""",
}
GO = {
    "go.mod": "module age\n\ngo 1.20\n",
    "age.go": "package age\n\nconst Limit = 18\n",
    "age_test.go": """package age
import "testing"

// gates: pin
func TestStrong(t *testing.T) { if Limit != 18 { t.Fail() } }

// gates: pin
func TestWeak(t *testing.T) { if Limit > 99 { t.Fail() } }
""",
}


@pytest.mark.parametrize(
    ("files", "path", "subject", "weak"),
    [
        pytest.param(PYTHON, "test_age.py", "age.py::is_adult", "test_weak", id="python"),
        pytest.param(
            RUST, "src/lib.rs", "src/lib.rs::LIMIT", "tests::weak", id="rust", marks=requires("cargo")
        ),
        pytest.param(GO, "age_test.go", "age.go::Limit", "TestWeak", id="go", marks=requires("go")),
    ],
)
def test_a_weak_pin_survives_and_a_strong_one_dies(repo, files, path, subject, weak):
    repo.commit(files)
    for line in (5, 8):
        accept(repo, f"{path}:{line}", subject)
    repo.commit()
    outcome = repo.json("pins", "--prove", "--jobs", "2")
    proof = outcome["proof"]
    assert {it["rule"] for it in outcome["findings"]} == {"pins/survivor"}, outcome
    assert ({it["pin"] for it in proof["survivors"]}, proof["proved"]) == ({f"{path}::{weak}"}, 1)
    assert repo.git("status", "--porcelain", "--ignored") == ""
    for survivor in proof["survivors"]:
        repo.git("apply", "--check", stdin=survivor["diff"].encode())


def limit(repo, assertion):
    test = f"from age import LIMIT\n# gates: pin\ndef test_limit():\n    assert {assertion}\n"
    repo.stage({"test_age.py": test})
    accept(repo, "test_age.py:4", "age.py::LIMIT")
    repo.commit()


def test_an_allowance_survives_a_shift_and_is_reported_once_idle(repo):
    repo.write({"age.py": "LIMIT = 18\n"})
    limit(repo, "LIMIT >= 18")
    done = repo.gates("pins", "--prove")
    assert "1 | - LIMIT = 18\n" in done.stdout
    assert "1 | + LIMIT = 19\n" in done.stdout
    assert "survived: age.py:1 `18` -> `19`, for test_limit\n" in done.stderr
    ids = [it.split()[0] for it in done.stdout.split("--accept ")[1:]]
    assert "the reason is empty" in repo.refusal("pins", "--accept", *ids, "--reason", " ")
    accept(repo, *ids, "--reason", "any higher limit will do")
    repo.write({"age.py": "\n\nLIMIT = 18\n"})
    outcome = repo.json("pins", "--prove", "--strict")
    assert (outcome["verdict"], outcome["exempted"]) == ("passed", {"equivalent": len(ids)})
    limit(repo, "LIMIT == 18")
    assert {it["rule"] for it in repo.json("pins", "--prove")["findings"]} == {"pins/unused-allowance"}
    repo.write({"age.py": "LIMIT = 21\n"})
    assert {it["rule"] for it in repo.json("pins")["findings"]} == {"pins/unused-allowance"}
    accept(repo)
    assert repo.json("pins")["findings"] == []


def test_since_proves_what_changed_and_a_failing_pin_proves_nothing(repo):
    repo.write({"age.py": "LIMIT = 18\n"})
    limit(repo, "LIMIT == 18")
    repo.stage({"other.py": shifted(1)})
    outcome = repo.json("pins", "--prove", "--since", "HEAD")
    assert (outcome["unchecked"], outcome["proof"]["proved"]) == ({"unchanged": 1}, 0)
    repo.write({"age.py": "LIMIT = 21\n"})
    outcome = repo.json("pins", "--prove", "--since", "HEAD")
    assert [it["rule"] for it in outcome["findings"]] == ["pins/unsound"]


def test_pins_that_share_a_subject_are_judged_together(repo):
    def pin(name, assertion):
        repo.stage(
            {
                f"test_{name}.py": f"from age import LIMIT\n# gates: pin\ndef test_{name}():\n    assert {assertion}\n"
            }
        )
        accept(repo, f"test_{name}.py:4", "age.py::LIMIT")
        repo.commit()

    def messages(*arguments):
        return [it["message"] for it in repo.json("pins", "--prove", *arguments)["findings"]]

    repo.write({"age.py": "LIMIT = 18\n"})
    pin("low", "LIMIT >= 18")
    pin("high", "LIMIT <= 18")
    proof = repo.json("pins", "--prove")["proof"]
    assert (proof["proved"], proof["mutants"]["killed-by-another-pin"]) == (2, 2)
    assert messages("test_low.py") == []
    repo.write({"test_high.py": None})
    accept(repo)
    assert messages("--since", "HEAD") == ["`test_low.py::test_low` still passes with `18` -> `19`"]
    pin("high", "LIMIT > 17")
    assert messages() == [
        "`test_high.py::test_high` still passes with `18` -> `19`, and so does `test_low.py::test_low`"
    ]
