"""A pass for each step: what keeps it, what ends it, and what `--reuse` makes of it."""

import json
import os
import random
import signal

import pytest

from gates._core import selected
from gates.workspace.checkout import Checkout
from tests.processes import BUSY, configure, noted_pid, started, status
from tests.support import Repo

FILES = {"api/a": "1\n", "web/a": "1\n", "notes": "1\n"}


@pytest.fixture(autouse=True)
def _log_of_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("RAN", str(tmp_path / "ran"))


def noting(name, *paths, then="true", **table):
    return {"run": f"echo {name} >> $RAN; {then}", **({"paths": list(paths)} if paths else {}), **table}


def ran(repo, *options, code=0):
    log = repo.root.parent / "ran"
    log.write_text("")
    done = repo.gates("run", *options)
    assert done.returncode == code, done
    return log.read_text().split()


def two_packages(repo, **others):
    configure(repo, files=FILES, **{"api": noting("api", "api/"), "web": noting("web", "web/"), **others})


def test_only_stale_steps_run_and_the_others_say_when_they_passed(repo):
    two_packages(repo, lint=noting("lint"))
    assert ran(repo) == ["api", "web", "lint"]
    first = status(repo)["finished"]
    repo.write({"web/a": "2\n", "web/new": ""})
    assert "api (would be reused)" in repo.gates("run", "--reuse", "--dry-run").stdout
    assert ran(repo, "--reuse") == ["web", "lint"]
    assert [step.get("reused") for step in status(repo)["steps"]] == [first, None, None]
    assert status(repo)["objection"] is None
    repo.commit()
    assert ran(repo, "--reuse") == ["lint"]
    shown = repo.gates("run", "--reuse").stdout
    assert f"api   reused              from the run of {first}, on the same inputs" in shown
    assert "3 reused" in shown


def test_a_step_is_stale_with_its_table_and_with_what_it_needs(repo):
    two_packages(repo, docs=noting("docs", "notes", needs=["api"]))
    ran(repo)
    repo.write({"api/a": "2\n"})
    assert ran(repo, "--reuse") == ["api", "docs"]
    repo.write(
        {"gates.toml": repo.read("gates.toml").replace("[steps.web]", '[steps.web]\nenv.MODE = "strict"')}
    )
    assert ran(repo, "--reuse") == ["web"]


def test_steps_run_one_by_one_add_up_to_a_pass(repo):
    two_packages(repo, api=noting("api", "api/", then="echo checked"))
    closing = repo.gates("run", "api").stdout.splitlines()[-1]
    assert closing.startswith("run: passed: 1 step in ")
    assert closing.endswith("1 other step was not run (web)")
    assert status(repo)["objection"] == "it ran only some of the steps"
    ran(repo, "web")
    assert status(repo)["objection"] is None
    assert (repo.root / status(repo)["kept"][0]["log"]).read_text() == "checked\n"
    repo.write({"api/a": "2\n"})
    ran(repo, "web")
    assert status(repo)["missing"] == ["api"]


def test_a_failure_ends_the_pass_of_the_same_inputs_and_holds_back_those_that_need_it(repo):
    two_packages(
        repo, api=noting("api", "api/", then="[ ! -e fail.tmp ]"), web=noting("web", "web/", needs=["api"])
    )
    ran(repo)
    repo.write({"fail.tmp": ""})
    ran(repo, "api", code=1)
    assert ran(repo, "--reuse", code=1) == ["api"]
    assert status(repo)["steps"][1]["verdict"] == "not_run"
    repo.write({"fail.tmp": None})
    assert ran(repo, "--reuse") == ["api"]


def test_a_step_that_was_killed_has_no_pass(repo):
    two_packages(repo, web=noting("web", "web/", then=f"if [ -e slow.tmp ]; then {BUSY}; fi"))
    ran(repo)
    repo.write({"slow.tmp": ""})
    with started(repo.root, "run", "web") as process:
        noted_pid(repo.root)
        os.killpg(process.pid, signal.SIGKILL)
    repo.write({"slow.tmp": None})
    assert ran(repo, "--reuse") == ["web"]


@pytest.mark.parametrize("then", ["echo 2 > api/a; echo 1 > api/a", "git commit -q --allow-empty -m moved"])
def test_a_commit_or_a_write_that_is_undone_costs_only_the_passes_that_it_touches(repo, then):
    two_packages(repo, edit=noting("edit", then=then))
    repo.gates("run")
    assert ran(repo, "--reuse", "api", "web") == (["api"] if "api" in then else [])


def test_a_generator_whose_output_was_stale_is_not_reused(repo):
    two_packages(repo, api=noting("api", "api/", then="echo generated > notes"))
    ran(repo, code=2)
    repo.git("restore", "notes")
    assert ran(repo, "--reuse", code=2) == ["api", "web"]


def test_no_pass_is_kept_of_a_make_that_ignores_errors(repo, monkeypatch):
    two_packages(repo)
    monkeypatch.setenv("MAKEFLAGS", "i")
    ran(repo, code=2)
    monkeypatch.delenv("MAKEFLAGS")
    assert ran(repo, "--reuse") == ["api", "web"]


def test_what_a_step_builds_is_not_taken_from_another_checkout(repo):
    build, use = (
        noting("build", "api/", then="touch built.tmp"),
        noting("use", "web/", then="ls built.tmp", needs=["build"]),
    )
    configure(repo, files=FILES, build=build, use=use)
    ran(repo)
    assert ran(repo, "--reuse", "--isolated") == ["build", "use"]
    assert ran(repo, "--reuse", "--isolated") == []
    repo.commit({"web/a": "2\n", "built.tmp": None})
    assert ran(repo, "--reuse") == ["build", "use"]


def test_a_step_that_reads_the_index_is_stale_once_something_is_staged(repo):
    configure(repo, files=FILES, one=noting("one", "api/", then="git diff --cached --quiet"))
    repo.write({"api/a": "2\n"})
    ran(repo)
    repo.stage()
    assert ran(repo, "--reuse", code=1) == ["one"]


def test_a_reused_step_still_hands_in_its_manifest(repo, tmp_path):
    report = '<testsuite name="a"><testcase name="one"/></testsuite>'
    unit = noting("unit", then="cp given report.tmp", tests="junit", report="report.tmp")
    configure(repo, files={"given": report}, unit=unit)
    ran(repo)
    assert ran(repo, "--reuse", "--manifests", str(tmp_path / "out")) == []
    assert [json.loads(it.read_text())["executed"] for it in tmp_path.glob("out/*.json")] == [{"a": ["one"]}]
    repo.write({".git/gates/state/manifests/unit.json": None})
    assert ran(repo, "--reuse") == ["unit"]


def test_what_cannot_be_reused_is_refused_or_run(repo):
    two_packages(repo)
    assert "every step to run, which --reuse would prevent" in repo.refusal(
        "run", "--reuse", "--sign", "--key", "key"
    )
    ran(repo)
    stored = repo.read(".git/gates/state/passes.json")
    for damaged in (stored[:-9], "[]", stored.replace('"passed"', '"failed"')):
        repo.write({".git/gates/state/passes.json": damaged})
        assert ran(repo, "--reuse") == ["api", "web"]
    repo.write({".git/gates/state/passes.json": '{"version": 2}'})
    assert "upgrade gates" in repo.refusal("run", "--reuse")
    repo.write({".git/gates/state/passes.json": None, "web/a": None})
    assert "`paths` of web match no file" in repo.refusal("run", "--reuse")


@pytest.mark.parametrize(
    "step",
    [
        ["printf", "<%s>"],
        "printf '<%s>'\n",
        "printf '<%s>' \"$@\"; true",
    ],
    ids=["list", "string", "positional"],
)
def test_arguments_reach_the_step_as_they_are_and_leave_no_pass(repo, step):
    configure(repo, one={"run": step})
    assert "<-k><a b><$HOME;'>" in repo.gates("run", "one", "--", "-k", "a b", "$HOME;'").stdout
    assert status(repo)["missing"] == ["one"]
    assert "reused" not in repo.gates("run", "--reuse").stdout


def test_arguments_keep_an_earlier_pass_unless_the_step_fails(repo):
    configure(repo, one="test x", two="true")
    assert repo.gates("run", "--", "one", "two").returncode == 0
    ran(repo, "one", "--", "=", "x")
    assert status(repo)["objection"] is None
    ran(repo, "one", "--", "=", "y", code=1)
    ran(repo, "two")
    assert status(repo)["missing"] == ["one"]
    configure(repo, one="true | tee log", two="true")
    assert 'write "$@" where the arguments belong' in repo.refusal("run", "one", "--", "notes")
    assert "go to one step" in repo.refusal("run", "one", "two", "--", "x")


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_digest_follows_the_selected_files_and_nothing_else(tmp_path, object_format):
    repo, generator = Repo.create(tmp_path / "repo", f"--object-format={object_format}"), random.Random(20)
    Repo.create(repo.root / "sub").commit({"a.py": "1"})
    names = [
        f"{folder}{name}"
        for folder in ("", "a/", "a/b/", "b/a/", "a b/", "sub/")
        for name in ("a.py", "é\t.md")
    ]
    choices = [
        "a",
        "a/",
        "/a",
        "b/a",
        "*.py",
        "/*.md",
        "a/**/*.py",
        "[ab]/",
        "!b",
        "!*.md",
        "sub/a.py",
        "a b",
        "**",
    ]
    groups = [generator.sample(choices, generator.randint(1, 3)) for _ in range(40)]
    seen = {}
    repo.commit({"kept": ""})
    for _ in range(40):
        location = repo.root / generator.choice(names)
        location.unlink(missing_ok=True)
        location.parent.mkdir(parents=True, exist_ok=True)
        if (change := generator.randrange(5)) < 3:
            location.write_text("xxy"[change])
            location.chmod(0o755 if change == 1 else 0o644)
        elif change == 3:
            location.symlink_to("x")
        if generator.random() < 0.4:
            generator.choice([repo.stage, repo.commit])()
        contents = Checkout.read(repo.root).contents()
        present = [it for it in sorted([*names, "kept", "sub"]) if os.path.lexists(repo.root / it)]
        for number, group in enumerate(groups):
            files = [repo.root / it for it in selected(group, present)]
            truth = number, *((it, it.lstat().st_mode, it.is_file() and it.read_text()) for it in files)
            digest = number, contents.digest(group)
            assert contents.matching(group) == selected(group, present)
            assert (seen.setdefault(truth, digest), seen.setdefault(digest, truth)) == (digest, truth)
