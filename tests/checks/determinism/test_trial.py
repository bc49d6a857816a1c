"""Real builds in real repositories."""

import os
import shutil
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from gates.checks.determinism import outputs, surroundings, variations
from gates.checks.determinism.builds import BuildTable
from gates.errors import GatesError
from gates.pipeline.registry import open_workspace
from tests.support import PROJECT, Repo


def rules(outcome):
    return [it.rule.partition("/")[2] for it in outcome.findings]


def causes(outcome):
    return {it["path"]: it["causes"] for it in outcome.details["builds"][0]["differences"]}


def test_each_output_gets_its_own_causes(repo, judge, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "0")
    monkeypatch.setattr(variations, "_ZONE_FOLDER", Path("/nonexistent"))
    repo.commit({"src": "x"})
    outcome = judge(
        "mkdir out; pwd | wc -c > out/path; date +%z > out/zone; date -ur src > out/mtime; echo same > out/same;"
        "ls -l src | cut -c-10 > out/mode; echo $PYTHONHASHSEED $(umask) > out/two; echo $$ > out/chance"
    )
    assert causes(outcome) == {
        "out/path": [("path",)],
        "out/zone": [("time-zone",)],
        "out/mtime": [("mtimes",)],
        "out/mode": [("umask",)],
        "out/two": [("umask",), ("hash-seed",)],
        "out/chance": [()],
    }
    assert (outcome.verdict, outcome.examined) == ("failed", 7)


def test_the_second_build_starts_in_another_second(repo, judge):
    repo.commit()
    assert causes(judge("date +%s > out", waits=True)) == {"out": [()]}


def test_a_locale_is_varied_or_counted(repo, judge, tmp_path, monkeypatch):
    repo.commit({"words": "a\nB\n"})
    outcome = judge("sort words > out")
    assert bool(causes(outcome)) != ("locale-not-varied" in outcome.unchecked)
    if not causes(outcome) and shutil.which("localedef") and Path("/usr/share/i18n/locales/en_US").exists():
        subprocess.run(["localedef", "-i", "en_US", "-f", "ISO-8859-1", tmp_path / "en_US"], check=True)
        monkeypatch.setenv("LOCPATH", str(tmp_path))
        monkeypatch.setattr(variations, "_locales", lambda: ["nowhere", "POSIX", "en_US"])
        assert causes(judge("sort words > out")) == {"out": [("locale",)]}


@pytest.mark.parametrize("temporary", ["/tmp", "/dev/shm"])
def test_file_order_is_varied_or_counted(repo, judge, monkeypatch, temporary):
    monkeypatch.setattr("tempfile.tempdir", temporary if os.access(temporary, os.W_OK) else None)
    repo.commit({f"src/{name}": "" for name in "abcdef"})
    outcome = judge("find src > out")
    assert causes(outcome) == (
        {} if "file-order-not-varied" in outcome.unchecked else {"out": [("file-order",)]}
    )


@pytest.mark.parametrize("is_dirty", [False, True])
def test_git_sees_the_same_in_the_copy_and_cannot_write_back(repo, judge, tmp_path, monkeypatch, is_dirty):
    library = Repo.create(tmp_path / "library")
    library.commit({"lib": "x"})
    repo.git("submodule", "add", "-q", str(library.root), "vendor")
    (repo.root / "link").symlink_to("../library")
    repo.commit({"src": "x", "out": "tracked", ".gitignore": "gates.toml\n"})
    repo.git("tag", "-am", "one", "v1")
    repo.git("remote", "add", "origin", str(library.root))
    repo.write({"src": "y" if is_dirty else "x"})
    ask = (
        "git diff-index --name-only HEAD; git describe --dirty; git status -sb; git -C vendor rev-parse HEAD"
    )
    repo.git("status")
    expected = subprocess.check_output(ask, shell=True, cwd=repo.root, text=True)
    before = {it: it.read_bytes() for it in repo.root.rglob("*") if it.is_file()}
    with monkeypatch.context() as patch:
        patch.setenv("GIT_INDEX_FILE", str(repo.root / ".git/index"))
        patch.setenv("WORKSPACE", str(repo.root))
        outcome = judge(
            f'({ask}) >> {tmp_path}/seen; git remote > out; touch "$WORKSPACE/new" {repo.root}/newer;'
            "git tag -d v1; git add -A; git commit -qm more; git config a.b c"
        )
    assert outcome.verdict == "passed"
    assert (tmp_path / "seen").read_text() == expected * 2
    after = {it: it.read_bytes() for it in repo.root.rglob("*") if it.is_file() and it.name != "gates.toml"}
    assert after == before


def test_a_shallow_detached_worktree(repo, judge, tmp_path):
    repo.commit({"a": "1"})
    head = repo.commit({"a": "2"})
    repo.clone("--depth=1").git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"))
    outcome = judge(f'test "$(git log --format=%H)" = {head}; cp a out', at=Repo(tmp_path / "linked"))
    assert outcome.verdict == "passed"


@pytest.mark.parametrize("pattern", ["out/a", "out", "o*/**", "out/b"])
def test_what_lay_there_before_is_not_built(repo, judge, pattern):
    repo.commit({"out/a": "tracked"})
    repo.write({"out/b": "untracked"})
    assert rules(judge("true", [pattern])) == ["no-output"]
    assert repo.read("out/a") == "tracked"


@pytest.mark.parametrize("script", ["true", "echo same > out; false", "mkdir out", "ln -s gone out"])
def test_no_severity_makes_a_pass_of_nothing(judge, script):
    off = '[severity]\n"determinism/no-output" = "off"\n"determinism/build-failed" = "off"\n'
    assert judge(script, more=off).verdict == "skipped"


def test_kinds_links_and_names_are_compared(repo, judge):
    outcome = judge(
        "mkdir out; umask > behind; ln -s ../behind out/link; ln -s $(umask) out/target; touch out/$(umask) out/x;"
        "test $(umask) = 0022 || chmod +x out/x"
    )
    assert [it.message.partition(";")[0] for it in outcome.findings] == [
        "behind differs: at line 1, `0022` in the first build and `0002` in the second",
        "out/0002 differs: only the second build has it",
        "out/0022 differs: only the first build has it",
        "out/target differs: at line 1, `0022` in the first build and `0002` in the second",
        "out/x differs: a file in the first build and an executable in the second",
    ]


def test_an_output_outside_the_tree_is_refused_and_kept(repo, judge, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/file").write_text("mine")
    (repo.root / "out").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(GatesError, match="leaves the tree"):
        judge("true", ["out/file"])
    assert (tmp_path / "elsewhere/file").read_text() == "mine"


def test_a_shared_parent_is_found_though_the_builds_agree(judge):
    (finding,) = judge("pwd | sed -E 's,/(first|second).*,,' | gzip -n > out").findings
    assert finding.message == "out holds the path of the folder above both builds"


def test_declarations(judge):
    outcome = judge(
        """echo '{"run": '$$', "files": ["a", "B"], "on": "2020-01-02"}' > out""",
        more='manifests = ["out", "gone"]\nsorted = ["out#/files", "out#/run"]\n'
        'ignore = { "out#/run" = "an id", "out#/gone" = "stale" }\n',
    )
    assert [(it.path, it.line) for it in outcome.findings[:3]] == [("gates.toml", line) for line in (4, 5, 6)]
    assert rules(outcome) == ["unmatched", "unmatched", "unused-ignore", "timestamp", "unsorted"]
    assert outcome.exempted == {"ignored-fields": 1}


def test_a_rerun_that_fails_names_no_cause(judge, tmp_path):
    outcome = judge(f"echo >> {tmp_path}/runs; test $(wc -l < {tmp_path}/runs) -lt 3; umask > out")
    assert causes(outcome) == {"out": None}
    assert "the rerun with nothing varied failed" in outcome.findings[0].help


def test_the_command_line(repo):
    repo.commit({"sub/a": "x"})
    done = repo.gates(
        "determinism", "--output", "out", "--", "sh", "-c", "echo no compiler; exit 3", folder="sub"
    )
    assert done.returncode == 1
    assert all(it in done.stdout for it in ("exit code 3", "no compiler", "sub/out"))
    assert (
        repo.gates("determinism", "--timeout", "0.1", "--output", "out", "--", "sleep", "60").returncode
        == 124
    )
    repo.write(
        {"gates.toml": '[determinism.builds.site]\nrun = "cp a b"\ncwd = "sub"\noutputs = ["sub/b"]\n'}
    )
    assert repo.json("determinism", "site")["verdict"] == "passed"
    assert "did you mean `site`" in repo.refusal("determinism", "sight")


def test_the_canary_stops_a_comparison_that_compares_nothing(judge, monkeypatch):
    monkeypatch.setattr(outputs, "differing", lambda *_: [])
    with pytest.raises(GatesError, match="canary"):
        judge("echo same > out")


def test_the_manual_s_config_is_valid_and_shows_every_key(repo):
    page = (PROJECT / "docs/determinism.md").read_text()
    config = page.split("```toml\n")[1].partition("```")[0]
    repo.write({"gates.toml": config})
    with open_workspace(repo.root) as workspace:
        (table,) = workspace.config.table("determinism")["builds"].values()
    assert table.keys() == set(BuildTable._fields)


@pytest.mark.skipif(not variations.can_rename_host(), reason="needs user namespaces")
def test_the_name_of_the_machine_is_told_from_the_same_word(repo, judge):
    repo.commit({"src": f"a word: {os.uname().nodename}\n"})
    outcome = judge(
        "mkdir out; cp src out/word; cat src > out/both; uname -n >> out/both; uname -n | gzip -n > out/packed"
    )
    assert [(it.path, it.rule) for it in outcome.findings] == [
        (f"out/{it}", "determinism/host-name") for it in ("both", "packed")
    ]


@pytest.mark.parametrize(
    ("name", "found", "unchecked"), [("runner-7f3a", ["host-name"], 0), ("build", [], 1)]
)
def test_where_the_machine_cannot_be_renamed_only_a_telling_name_counts(
    repo, judge, monkeypatch, name, found, unchecked
):
    monkeypatch.setattr(surroundings, "can_rename_host", lambda: False)
    monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(nodename=f"{name}.example"))
    repo.commit()
    outcome = judge(f"echo {name[:2]}''{name[2:]} > out")
    assert (rules(outcome), outcome.unchecked.get("possible-host-name", 0)) == (found, unchecked)


def test_the_day_of_the_build_is_told_from_that_of_the_commit(repo, judge, monkeypatch):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(time.time())))
    repo.commit({"news": time.strftime("released on %d %B %Y", time.gmtime())})
    repo.git("tag", "--annotate", "--message=first", "v1")
    outcome = judge(
        "mkdir out; cp news out; git log -1 --format='%H %cs %as' > out/commit; git tag --format='%(taggerdate:short)' > out/tag;"
        "date -ud @$SOURCE_DATE_EPOCH +%F > out/epoch; date -u +%F > out/iso; LC_ALL=C date -u '+%b %e %Y' > out/c"
    )
    assert [(it.path, it.rule) for it in outcome.findings] == [
        (f"out/{it}", "determinism/build-date") for it in ("c", "iso")
    ]
    assert outcome.unchecked["possible-build-date"] == 1
