import json
import signal
import tomllib

import pytest

from gates.adopt.write import write as write_changes
from gates.errors import GatesError, Interrupted
from gates.runner.timings import Timings
from gates.tools.adoption import blocks
from gates.workspace import adoption, store
from gates.workspace.repo import Repo
from tests.adopt.support import DOCS, GO, adopt, checked, planned, run, snapshot
from tests.docs.manual import examples
from tests.support import requires


def test_a_bare_repository_gets_every_part_and_a_commit_changes_nothing(repo):
    repo.commit(GO)
    plan = adopt(repo)
    assert plan.status == "declared-unverified"
    assert [name for name, part in plan.parts.items() if part.change] == [*adoption.PARTS, "record"]
    repo.stage()
    repo.git("commit", "-q", "--no-verify", "-m", "adopt")
    assert planned(repo).changes == []
    assert checked(repo).verdict == checked(repo, "workflow").verdict == "passed"


def test_a_checkout_with_crlf_needs_no_change(repo):
    repo.commit(DOCS)
    adopt(repo)
    repo.commit()
    clone = repo.clone("--config", "core.autocrlf=true")
    assert "\r\n" in clone.read(".gates/adoption")
    assert [it.path for it in planned(clone).changes] == [".git/hooks/pre-commit"]
    assert checked(clone).findings == []


def test_a_dry_run_writes_nothing_and_its_diff_is_what_adopting_does(repo):
    repo.drift("See `src/app.py:10`.\n")
    repo.commit({"README.md": "# Demo\r\n\r\nNo newline", "gates.toml": '[adopt]\ndecline = ["hooks"]\n'})
    before = snapshot(repo)
    assert '+{"path": "doc.md"' in repo.gates("adopt", "--dry-run").stdout
    report = json.loads(repo.gates("adopt", "--dry-run", "--format", "json").stdout)
    assert (report["status"], bool(report["reasons"])) == ("unavailable", True)
    assert snapshot(repo) == before
    repo.git("apply", stdin="".join(it["diff"] or "" for it in report["parts"]).encode())
    assert planned(repo).changes == []


def test_the_baseline_is_that_of_gates_baseline_and_never_grows(repo):
    repo.drift("See `src/app.py:10`.\n")
    adopt(repo)
    first = repo.read(".gates/baseline")
    repo.write({".gates/baseline": None})
    repo.gates("baseline")
    assert repo.read(".gates/baseline") == first
    repo.stage({"new.md": "See `src/app.py:999`.\n"})
    adopt(repo)
    assert repo.read(".gates/baseline") == first
    assert repo.rules() == ["cite/invalid"]


def test_a_shallow_clone_gets_no_baseline_and_claims_none(repo):
    repo.commit(DOCS)
    repo.drift("See `src/app.py:10`.\n")
    clone = repo.clone("--depth", "1")
    assert "shallow" in adopt(clone).parts["baseline"].reason
    assert not (clone.root / ".gates/baseline").exists()
    assert "baseline" not in clone.read("README.md") + clone.read("AGENTS.md")
    assert checked(clone).verdict == "passed"


@pytest.mark.parametrize(
    ("part", "claim"),
    [("config", "gates run"), ("baseline", "baseline"), ("verify-all", "make"), ("workflow", "GitHub")],
)
def test_a_declined_part_is_neither_written_nor_claimed(repo, part, claim):
    repo.commit({**DOCS, "gates.toml": f'[adopt]\ndecline = ["{part}"]\n'})
    assert adopt(repo).parts[part].state == "declined"
    assert claim not in repo.read("README.md") + repo.read("AGENTS.md")
    assert checked(repo).details["declined"] == [part]


def test_with_all_declined_only_the_record_is_written(repo):
    repo.commit({**DOCS, "gates.toml": f"[adopt]\ndecline = {json.dumps(adoption.PARTS)}\n"})
    assert [it.path for it in adopt(repo).changes] == [".gates/adoption"]
    assert checked(repo).verdict == "not_applicable"


def test_steps_join_the_config_in_pyproject(repo):
    mine = '[tool.gates.cite]\nexclude = ["x"]  # why\n\n[tool.other]\na=1\n'
    repo.commit({"pyproject.toml": mine})
    adopt(repo)
    assert repo.read("pyproject.toml").startswith(mine)
    assert "gates-check" in tomllib.loads(repo.read("pyproject.toml"))["tool"]["gates"]["steps"]
    assert not (repo.root / "gates.toml").exists()


def test_steps_of_the_users_own_are_kept_and_what_they_lack_is_named(repo):
    repo.commit({**GO, "gates.toml": 'steps.mine.run = "true"'})
    plan = adopt(repo)
    assert repo.read("gates.toml") == 'steps.mine.run = "true"'
    assert any("go test" in warning for warning in plan.warnings)
    assert checked(repo).findings == []


@pytest.mark.parametrize("mine", ["\ufeff[cite]\r\n", "[cite]\rexclude = []\r", "[cite]"])
def test_steps_join_a_config_however_it_was_saved(repo, mine):
    repo.commit({"gates.toml": mine})
    assert adopt(repo).parts["config"].state == "updated"
    assert repo.read("gates.toml").startswith(mine)
    assert checked(repo).findings == []


def test_a_config_that_cannot_be_extended_is_refused(repo):
    repo.commit({"pyproject.toml": "[tool]\ngates = { cite = {} }\n"})
    with pytest.raises(GatesError, match=r"pyproject\.toml: its inline tables"):
        planned(repo)


def test_unedited_steps_are_refreshed_around_the_users_and_edited_ones_kept(repo):
    repo.commit(GO)
    adopt(repo)
    mine = '\n[steps.mine]\nrun = "true"\n'
    repo.stage({"gates.toml": repo.read("gates.toml") + mine, **{f"sub/{k}": v for k, v in GO.items()}})
    assert adopt(repo).parts["config"].state == "updated"
    assert 'cwd = "sub"' in repo.read("gates.toml")
    assert repo.read("gates.toml").endswith(mine)
    edited = repo.read("gates.toml").replace('"check"', '"check --strict"')
    repo.write({"gates.toml": edited})
    assert "edited" in adopt(repo).parts["config"].reason
    assert repo.read("gates.toml") == edited


def test_a_missing_command_fails_the_target_and_says_why_until_it_is_supplied(repo):
    repo.commit({"package.json": "{}", "gates.toml": '[adopt]\ndecline = ["hooks"]\n'})
    assert adopt(repo).status == "unavailable"
    done = run(repo, "make", "verify-all")
    assert done.returncode != 0
    assert "package.json: no test command" in done.stdout + done.stderr
    repo.write({"gates.toml": repo.read("gates.toml") + '[steps.own-test]\nrun = "true"\n'})
    assert "missing-test" not in [step.name for step in adopt(repo).steps]


def test_the_target_keeps_the_default_goal_and_passes_the_jobserver_on(repo):
    makefile = "first:\n\t@echo first\nflags:\n\t@echo flags $(MAKEFLAGS)\n"
    repo.commit({"Makefile": makefile, "gates.toml": '[steps.flags]\nmake = "flags"\n'})
    assert adopt(repo).parts["verify-all"].state == "updated"
    assert run(repo, "make").stdout == "first\n"
    done = run(repo, "make", "-j3", "verify-all")
    assert done.returncode == 0, done.stderr
    assert "-j3 --jobserver-auth" in done.stdout
    assert "jobserver unavailable" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("makefile", "state"),
    [("verify-all:\n\ttrue\n", "kept"), ("A = 1\n", "skipped"), ("all:\n%:\n\techo $@\n", "skipped")],
)
def test_a_makefile_where_the_name_is_not_free_is_left_alone(repo, makefile, state):
    repo.commit({**DOCS, "Makefile": makefile})
    assert adopt(repo).parts["verify-all"].state == state
    assert repo.read("Makefile") == makefile
    assert "verify-all" not in repo.read("README.md")


@pytest.mark.parametrize("files", [{"Makefile.am": ""}, {"CMakeLists.txt": ""}, {".gitignore": "Makefile\n"}])
def test_no_makefile_is_made_where_the_build_generates_one(repo, files):
    repo.commit(files)
    assert "generate" in adopt(repo).parts["verify-all"].reason


@requires("just")
def test_a_justfile_gets_a_recipe(repo):
    repo.commit({"justfile": "first:\n\t@echo first"})
    adopt(repo)
    assert run(repo, "just").stdout == "first\n"
    assert run(repo, "just", "--dry-run", "verify-all").stderr == "gates run\n"
    assert not (repo.root / "Makefile").exists()


def test_it_runs_nothing_of_the_project(repo):
    scripts = {
        "Makefile": "X := $(shell touch ran)\ntest:\n\ttouch ran\n",
        "justfile": "x := `touch ran`\ntest:\n\ttouch ran\n",
        **dict.fromkeys(["setup.py", "conftest.py"], "open('ran', 'w')\n"),
    }
    repo.commit(scripts)
    adopt(repo)
    checked(repo)
    assert not (repo.root / "ran").exists()


@pytest.mark.parametrize("name", ["README.md", "AGENTS.md", "Makefile", ".github", ".pre-commit-config.yaml"])
def test_nothing_is_written_through_a_symlink(repo, tmp_path, name):
    outside = tmp_path / "outside"
    outside.mkdir() if name == ".github" else outside.write_text("all:\n")
    (repo.root / name).symlink_to(outside)
    repo.commit()
    assert any(name in (it.reason or "") for it in adopt(repo).parts.values() if it.state == "skipped")
    assert (repo.root / name).is_symlink()
    assert list(outside.iterdir()) == [] if outside.is_dir() else outside.read_text() == "all:\n"


def test_a_deleted_block_is_written_anew(repo):
    repo.commit(GO)
    paths = [it.path for it in adopt(repo).parts.values() if it.has_block]
    written = {path: repo.read(path) for path in paths}
    repo.write({path: blocks.without(text, blocks.find(text, path)) for path, text in written.items()})
    adopt(repo)
    assert {path: repo.read(path) for path in paths} == written


def test_a_key_that_hangs_on_the_block_is_not_moved_to_another_step(repo):
    repo.commit(DOCS)
    adopt(repo)
    repo.stage({**GO, "gates.toml": repo.read("gates.toml") + 'timeout = "1m"\n'})
    with pytest.raises(GatesError, match="a key after its block"):
        planned(repo)


def test_the_example_in_the_manual_is_valid_and_shows_every_key(repo):
    (example,) = examples("adopt.md", "toml")
    assert tomllib.loads(example)["adopt"].keys() == adoption.TABLE.keys.keys()
    repo.write({"gates.toml": example + '[steps.lint]\nrun = "true"\n'})
    assert adopt(repo).parts["readme"].state == "declined"


def test_ignored_output_is_named(repo):
    repo.commit({".gitignore": ".g*\n!.gitignore\n"})
    assert any(".gates/adoption" in it and "--force" in it for it in adopt(repo).warnings)


def test_a_slow_step_in_the_hook_is_warned_of(repo):
    repo.commit({"gates.toml": '[adopt]\nhook = ["lint"]\n[steps.lint]\nrun = "true"\n'})
    assert not any("typically" in it for it in adopt(repo).warnings)
    assert "gates run --allow-skipped lint" in repo.read(".git/hooks/pre-commit")
    Timings(repo.root / ".git/gates/state").add([("lint", 42)])
    assert any("`lint` typically takes 42 s" in it for it in planned(repo).warnings)


@pytest.mark.parametrize("fault", [GatesError, Interrupted])
@pytest.mark.parametrize("after", [0, 3, 6])
def test_a_failure_or_ctrl_c_half_way_leaves_the_tree_as_it_was(repo, monkeypatch, fault, after):
    repo.commit(DOCS)
    before, real, written = snapshot(repo), store.write, []

    def write(path, data, **options):
        written.append(path)
        if len(written) > after and fault is GatesError:
            raise GatesError("disk full")
        real(path, data, **options)
        if len(written) > after:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(store, "write", write)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(fault):
            adopt(repo)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert snapshot(repo) == before


def test_a_file_that_changes_meanwhile_is_not_overwritten(repo):
    repo.commit(DOCS)
    plan = planned(repo)
    repo.write({"AGENTS.md": "mine\n"})
    before = snapshot(repo)
    with pytest.raises(GatesError, match=r"AGENTS\.md changed"):
        write_changes(Repo.open(repo.root), plan.changes)
    assert snapshot(repo) == before


def test_a_file_that_a_sparse_checkout_leaves_out_is_not_overwritten(repo):
    repo.commit(DOCS)
    adopt(repo)
    repo.commit({"go.mod": "module demo\n\ngo 1.21\n", "demo.go": "package demo\n"})
    repo.git("sparse-checkout", "set", "src")
    assert "is outside this sparse checkout" in repo.refusal("adopt")
    assert repo.git("status", "--porcelain") == ""


def test_the_step_that_settled_one_gap_does_not_settle_a_later_one(repo):
    def add_step(name):
        repo.write({"gates.toml": repo.read("gates.toml") + f'[steps."{name}"]\nrun = "true"\n'})

    def is_missing():
        return "missing-test" in [step.name for step in adopt(repo).steps]

    repo.commit({"cli.bats": "@test 'runs' {}"})
    assert is_missing()
    add_step("own-test")
    assert not is_missing()
    repo.commit({"CartTest.php": "<?php function testAdds() {}"})
    assert checked(repo).verdict == "failed"
    assert is_missing()
    add_step("own-test:php")
    assert not is_missing()
    assert checked(repo).findings == []


def test_a_step_keeps_the_name_that_an_earlier_adoption_gave_it(repo):
    earlier = blocks.append("", "gates.toml", '[steps."npm-test:libs.a"]\nrun = "true"\n')
    package = '{"name": "core", "scripts": {"test": "jest"}}'
    repo.commit(
        {"libs/a/package.json": package, "gates.toml": earlier + '[groups]\nmine = ["npm-test:libs.a"]\n'}
    )
    assert "npm-test:libs.a" in [step.name for step in adopt(repo).steps]
