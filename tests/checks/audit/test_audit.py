import json

import pytest

from gates.checks import audit
from gates.errors import GatesError
from gates.tools.adoption import blocks
from gates.tools.adoption.record import PATH, Record
from tests.adopt.support import GO, adopt, checked
from tests.support import PROJECT

WORKFLOW = ".github/workflows/gates.yml"
MODULE = {f"sub/{name}": text for name, text in GO.items()}


@pytest.fixture
def adopted(repo):
    repo.commit(GO)
    adopt(repo)
    (repo.root / ".git/hooks/pre-commit").unlink()
    repo.commit()
    return repo


def found(repo, **scope):
    return {(it.rule.removeprefix("audit/"), it.path) for it in checked(repo, **scope).findings}


def test_a_repository_that_never_adopted_has_not_passed(repo):
    assert checked(repo).verdict == "not_applicable"


def test_the_share_of_sound_files_names_the_others(adopted):
    adopted.write({"AGENTS.md": None, WORKFLOW: adopted.read(WORKFLOW) + "[", "README.md": b"\xff"})
    assert found(adopted) == {("missing", "AGENTS.md"), ("unparsed", WORKFLOW), ("unparsed", "README.md")}
    done = adopted.gates("audit")
    assert done.returncode == 1
    assert (
        f"files that adopt set up: 3 of 6 intact; missing or damaged: {WORKFLOW}, AGENTS.md, README.md"
        in done.stdout
    )
    assert found(adopted, staged=True) == set()


def test_an_edit_warns_and_only_inside_a_block(adopted):
    adopted.write({"README.md": "More.\n" + adopted.read("README.md") + "More.\n"})
    assert found(adopted) == set()
    adopted.write({WORKFLOW: adopted.read(WORKFLOW).replace("60", "90")})
    assert (found(adopted), checked(adopted).verdict) == ({("edited", WORKFLOW)}, "passed")


def test_a_block_that_is_gone_fails_until_it_is_declined(adopted):
    adopted.write({"README.md": "# Demo\n"})
    assert found(adopted) == {("missing", "README.md")}
    adopted.write({"gates.toml": adopted.read("gates.toml") + '[adopt]\ndecline = ["readme"]\n'})
    assert (found(adopted), checked(adopted).details["declined"]) == (set(), ["readme"])


def test_adopting_again_does_not_hide_broken_markers(adopted):
    adopted.write({"README.md": adopted.read("README.md").replace("<!-- gates:end -->", "")})
    adopt(adopted)
    assert found(adopted) == {("unparsed", "README.md")}


def test_commands_follow_the_metadata(adopted):
    adopted.stage(MODULE)
    assert {rule for rule, _ in found(adopted)} == found_rules(adopted, since="HEAD") == {"new-command"}
    adopt(adopted)
    assert found(adopted) == set()
    adopted.stage(dict.fromkeys(MODULE))
    assert found(adopted) == {("stale-command", "gates.toml")}
    adopt(adopted)
    assert found(adopted) == set()


def found_rules(repo, **scope):
    return {rule for rule, _ in found(repo, **scope)}


def test_adopting_again_hides_no_drift_from_an_edited_block(adopted):
    edited = adopted.read("gates.toml").replace('"check"', '"check --strict"')
    adopted.stage({"gates.toml": edited, "go.mod": None, "demo_test.go": None, **MODULE})
    adopt(adopted)
    assert found_rules(adopted) == {"edited", "stale-command", "new-command"}


def test_a_command_that_the_user_tuned_is_not_stale(adopted):
    adopted.write({"gates.toml": adopted.read("gates.toml").replace('"test", ', '"test", "-race", ')})
    adopt(adopted)
    assert found(adopted) == {("edited", "gates.toml")}


def test_a_hook_that_names_no_step_is_stale(repo):
    config = '[adopt]\nhook = ["lint"]\n[steps.lint]\nrun = "true"\n'
    repo.commit({"lefthook.yml": "", "gates.toml": config})
    adopt(repo)
    repo.write({"gates.toml": config.replace("lint", "style")})
    assert found(repo) == {("stale-command", "lefthook.yml")}


def test_a_lost_record_is_no_pass(adopted):
    adopted.write({PATH: None})
    assert checked(adopted).verdict == "failed"


@pytest.mark.parametrize(
    "entry", ['{"part": "readme", "path": "../x", "block": true}', '{"source": "gates-cli"}']
)
def test_a_damaged_record_is_refused(repo, entry):
    repo.write({PATH: Record().render().decode() + entry})
    with pytest.raises(GatesError, match="adoption:2: this entry is damaged"):
        checked(repo)


def test_format_1_opens():
    data = (PROJECT / "tests/fixtures/format-1/adoption").read_bytes()
    record = Record.parse(data)
    assert (record.files["readme"], record.hook) == (("README.md", True), ["lint"])
    assert record.discovery == 1
    assert record.render().splitlines()[1:] == data.splitlines()[1:]
    block = blocks.find(
        "# gates:begin v1 e918922a29c8\n.PHONY: verify-all\nverify-all:\n\t+gates run\n# gates:end\n",
        "Makefile",
    )
    assert not block.is_edited


def test_an_adoption_by_the_first_rules_of_discovery_stays_sound_and_hears_of_its_gaps(repo):
    run = ["python3", "-m", "pytest"]
    record = [
        '{"format": "gates-adoption", "version": 1}',
        json.dumps({"step": "pytest", "command": {"run": run}}),
    ]
    project = {"tox.ini": "[testenv]\ncommands = pytest\n", "test_a.py": "def test_a(): ..."}
    repo.commit({**project, ".gates/adoption": "\n".join(record), "gates.toml": f"steps.pytest.run = {run}"})
    assert checked(repo).findings == []
    repo.commit({"Makefile": "verify-all:\n\t./x\n", "Gemfile": "", "spec/a_spec.rb": 'it "adds" do\nend\n'})
    assert {(it.rule, it.path) for it in checked(repo).findings} == {
        ("audit/new-gap", "Makefile"),
        ("audit/new-gap", "spec/a_spec.rb"),
    }


def test_a_new_gap_fails_until_a_step_stands_for_it_even_if_the_block_was_edited(repo):
    repo.commit({"pyproject.toml": "", "test_a.py": "def test_a(): ..."})
    repo.gates("adopt", "--only", "config")
    tuned = repo.read("gates.toml").replace('tests = "pytest"', 'tests = "pytest"\ntimeout = "5m"')
    repo.commit({"gates.toml": tuned, "spec/a_spec.rb": 'it "adds" do\nend\n'})
    repo.gates("adopt")
    repo.commit()
    [gap] = (finding for finding in checked(repo).findings if finding.rule == "audit/new-gap")
    assert '[steps."own-test:ruby"]' in gap.help
    repo.commit({"gates.toml": f'{tuned}[steps."own-test:ruby"]\nrun = "rspec"\n'})
    assert [finding.rule for finding in checked(repo).findings] == ["audit/edited"]


@pytest.mark.parametrize("check", ["_check_file", "_check_commands", "_check_gaps"])
def test_the_canary_stops_broken_logic(repo, monkeypatch, check):
    monkeypatch.setattr(audit, check, lambda *_: True)
    with pytest.raises(GatesError, match="canary of `audit`"):
        checked(repo)
