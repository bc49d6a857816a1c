"""`--staged`, `--since` and `--message`, in real hooks."""

import subprocess
import sys

import pytest

from tests.support import FUNCTIONS, PROJECT, SRC, Repo, lines, rewritten, shifted

DOC = "See src/app.py:10.\n"


@pytest.fixture
def indebted(repo):
    """Line 1 has drifted already, and line 3 is sound."""
    repo.write({"lib.py": lines(101, 130)})
    repo.drift(f"{DOC}\nAnd the other is lib.py:5.\n")
    return repo


def test_staged_judges_the_index_and_only_what_it_affects(indebted):
    indebted.write({"lib.py": lines(100, 130)})
    assert indebted.cite(staged=True).verdict == "not_applicable"
    indebted.stage()
    indebted.write({"lib.py": lines(101, 130)})
    assert [it.line for it in indebted.cite(staged=True).findings] == [3]


@pytest.mark.parametrize("files", [{"lib.py": None}, {"lib.py": None, "new.py": lines(101, 130)}])
def test_staged_sees_a_target_go(repo, files):
    repo.commit({"old.py": lines(101, 130), "doc.md": "old.py:5\n"})
    repo.commit({"old.py": None, "lib.py": lines(101, 130)})
    repo.stage(files)
    assert repo.cite(staged=True).verdict == "failed"


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_repair_staged_without_its_target_is_refused(repo, by_hand):
    repo.commit({SRC: lines(), "doc.md": DOC})
    repo.write({SRC: shifted(2)})
    repo.write({"doc.md": DOC.replace("10", "12")}) if by_hand else repo.fix()
    repo.git("add", "doc.md")
    (finding,) = repo.cite(staged=True).findings
    assert not finding.fixable
    assert "stage that file too" in finding.help
    repo.stage()
    assert repo.cite(staged=True).verdict == "passed"


def test_a_plain_hook_sees_the_index_of_commit_all(repo):
    repo.commit({SRC: lines(), "doc.md": DOC})
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\nexec gates cite --staged\n", SRC: shifted(2)})
    (repo.root / ".git/hooks/pre-commit").chmod(0o755)
    before = repo.git("rev-parse", "HEAD")
    repo.git("commit", "-qam", "shift", check=False)
    assert repo.git("rev-parse", "HEAD") == before
    repo.fix()
    repo.git("commit", "-qam", "shift")


def test_the_hooks_under_real_pre_commit(repo, tmp_path, monkeypatch):
    """The installed gates stands in for the build that pre-commit would make."""
    hooks = Repo.create(tmp_path / "hooks")
    manifest = (PROJECT / ".pre-commit-hooks.yaml").read_text()
    revision = hooks.commit(
        {".pre-commit-hooks.yaml": manifest.replace("language: python", "language: system")}
    )
    config = f"repos:\n- repo: {hooks.root}\n  rev: {revision}\n  hooks:\n  - id: gates-cite-fix\n  - id: gates-cite-message\n"
    repo.commit({SRC: lines(), "doc.md": DOC, ".pre-commit-config.yaml": config})
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "home"))
    install = [sys.executable, "-m", "pre_commit", "install", "-t", "pre-commit", "-t", "commit-msg"]
    subprocess.run(install, cwd=repo.root, check=True, capture_output=True)

    def commits(message):
        repo.stage()
        repo.git("commit", "-qm", message, check=False)
        return repo.git("log", "-1", "--format=%s") == message

    repo.write({SRC: shifted(2)})
    assert not commits("Shift")
    assert repo.read() == "See src/app.py:12.\n"
    assert not commits("Shift src/app.py:99")
    assert commits("Shift src/app.py:12")


def test_since_reports_only_what_the_range_broke(indebted):
    indebted.git("checkout", "-qb", "topic")
    moved = {"doc.md": None, "guide.md": "# Guide\n\n" + indebted.read()}
    indebted.commit({SRC: rewritten(10, shifted(5)), "lib.py": lines(100, 130), **moved})
    indebted.git("checkout", "-q", "main")
    indebted.commit({"lib.py": lines(90, 130)})
    indebted.git("checkout", "-q", "topic")
    outcome = indebted.cite(since="main")
    assert ([it.line for it in outcome.findings], outcome.exempted) == ([5], {"before-since": 1})
    assert indebted.fix("guide.md", since="main").endswith("lib.py:6.\n")


def test_since_needs_a_commit(indebted):
    assert "`nowhere` names no commit" in indebted.refusal("cite", "--since", "nowhere")


def test_a_message_is_checked_against_the_tree(indebted):
    text = "Mend lib.py:5 and lib.py:99\n# lib.py:98\n# ------------------------ >8 ------------------------\nlib.py:97\n"
    indebted.write({".git/COMMIT_EDITMSG": text})
    outcome = indebted.json("cite", "--message", ".git/COMMIT_EDITMSG")
    assert [(it["rule"], it["column"]) for it in outcome["findings"]] == [("cite/invalid", 19)]
    assert indebted.json("cite", "--message", "-", stdin="# See lib.py:5")["verdict"] == "passed"
    assert "cannot read nowhere" in indebted.refusal("cite", "--message", "nowhere")


def test_staged_takes_its_config_from_the_index_too(indebted):
    indebted.stage({"lib.py": lines(100, 130)})
    indebted.write({"gates.toml": '[cite]\nexclude = ["doc.md"]\n'})
    assert indebted.cite(staged=True).verdict == "failed"


def test_since_sees_a_warning_turn_into_an_error(repo):
    repo.commit({SRC: FUNCTIONS, "doc.md": "`step_2` (src/app.py:5)"})
    repo.commit({SRC: shifted(2, FUNCTIONS)})
    assert repo.cite(since="HEAD~1").verdict == "failed"
