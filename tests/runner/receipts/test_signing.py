import json
import os
import sys
from base64 import b64encode

import pytest

from gates.errors import GatesError
from gates.pipeline.registry import open_workspace
from gates.runner.plan import plan
from gates.runner.receipts.signing import Signer
from tests.runner.receipts.support import STEP, note, pin, public, run, sign, verify
from tests.support import Repo


def signer(repo, key, file=None):
    with open_workspace(repo.root) as workspace:
        return Signer(workspace.repo, workspace, key, file)


def refusal(repo, key, file=None):
    with pytest.raises(GatesError, match=r"^no receipt: ") as caught:
        signer(repo, key, file)
    return str(caught.value)


def has_notes(repo):
    return bool(repo.git("for-each-ref", "refs/notes"))


@pytest.fixture
def repo(repo):
    repo.commit({"gates.toml": STEP, "data.txt": "good\n"})
    return repo


@pytest.mark.parametrize(
    ("files", "command", "said"),
    [
        ({"data.txt": "other\n"}, "status", "data.txt changed"),
        ({"data.txt": None}, "status", "data.txt changed"),
        ({"new.txt": ""}, "add new.txt", "new.txt changed"),
        ({"new.txt": ""}, "config status.showUntrackedFiles no", "does not track new.txt"),
        (
            {"data.txt": "evil\n"},
            "update-index --assume-unchanged data.txt",
            "assume-unchanged hides data.txt",
        ),
        ({"data.txt": None}, "update-index --skip-worktree data.txt", "skip-worktree hides data.txt"),
        ({".gates/baseline": "", ".git/info/exclude": ".gates"}, "status", "git ignores .gates/baseline"),
        ({}, "checkout --orphan unborn", "no commit"),
    ],
)
def test_a_tree_that_is_not_head_is_refused(repo, key, files, command, said):
    repo.write(files)
    repo.git(*command.split())
    assert said in refusal(repo, key)


def test_an_ignored_config_is_refused(repo, key):
    repo.commit({"gates.toml": None, ".gitignore": "gates.toml\n"})
    repo.write({"gates.toml": STEP})
    assert "git ignores gates.toml" in refusal(repo, key)


@pytest.mark.parametrize(
    ("link", "target"), [(".gates/baseline", "elsewhere/baseline"), (".gates", "elsewhere")]
)
def test_a_symlinked_baseline_is_refused(repo, key, tmp_path, link, target):
    Repo(tmp_path).write({"elsewhere/baseline": ""})
    (repo.root / link).parent.mkdir(exist_ok=True)
    (repo.root / link).symlink_to(tmp_path / target)
    repo.commit()
    assert "a symlink leads to .gates" in refusal(repo, key)


def test_an_edit_that_keeps_its_time_and_size_is_refused(repo, key):
    repo.git("config", "core.trustctime", "false")
    os.utime(repo.root / "data.txt", (1, 1))
    repo.git("status")
    repo.write({"data.txt": "evil\n"})
    os.utime(repo.root / "data.txt", (1, 1))
    assert repo.git("status", "--porcelain") == ""
    assert "data.txt changed" in refusal(repo, key)


def test_a_replaced_commit_is_refused(repo, key):
    real, fake = repo.git("rev-parse", "HEAD"), repo.commit({"data.txt": "evil\n"})
    repo.git("replace", real, repo.git("commit-tree", "-m", "fake", f"{fake}^{{tree}}"))
    repo.git("update-ref", "HEAD", real)
    assert repo.git("status", "--porcelain") == ""
    assert "data.txt changed" in refusal(repo, key)


def test_a_submodule_must_be_there_and_clean(repo, key, tmp_path):
    inner = Repo.create(tmp_path / "inner")
    inner.commit({"a.txt": "a\n"})
    repo.git("submodule", "add", "-q", inner.root.as_uri(), "sub")
    repo.commit()
    signer(repo, key)
    assert "nothing is checked out in sub" in refusal(repo.clone(), key)
    repo.write({"sub/a.txt": "b\n"})
    assert "sub/a.txt changed" in refusal(repo, key)


def test_ignored_files_line_endings_and_a_committed_baseline_are_no_obstacle(repo, key):
    repo.commit({".gates/baseline": "", ".gitattributes": "*.txt eol=crlf\n", "data.txt": "good\r\n"})
    repo.write({".git/info/exclude": "build\n.gates\n", "build/out": "", ".gates/.DS_Store": ""})
    sign(repo, key)
    assert verify(repo, key).receipts


def test_only_a_pinned_key_signs(repo, key, other_key):
    repo.commit({"gates.toml": STEP + pin(key)})
    signer(repo, key)
    assert "gates.toml:4: the signing key is SHA256:" in refusal(repo, other_key)
    repo.commit({"gates.toml": STEP + '[receipt]\npublic-keys = ["ssh-ed25519 AAAA"]\n'})
    assert "damaged" in refusal(repo, key)


@pytest.mark.parametrize("place", ["secret", ".git/secret"])
def test_a_key_inside_the_repository_is_refused(repo, key, place):
    repo.write({".git/info/exclude": "secret\n", place: key.read_bytes()})
    assert "inside the repository" in refusal(repo, repo.root / place)


@pytest.mark.parametrize(
    "spell", [str, lambda text: text.replace("\n", "\\n"), lambda text: b64encode(text.encode()).decode()]
)
def test_a_key_in_the_environment_is_refused_and_not_shown(repo, key, monkeypatch, spell):
    monkeypatch.setenv("SIGNING_KEY", spell(key.read_text()))
    assert refusal(repo, key) == (
        "no receipt: $SIGNING_KEY holds the private key, and the steps would inherit it; unset it"
    )


def test_a_key_that_is_open_is_refused(repo, key):
    with key.open():
        assert "descriptor" in refusal(repo, key)


def test_a_step_inherits_nothing_of_the_key(repo, key):
    repo.commit({"gates.toml": '[steps.one]\nrun = "env; ls -l /dev/fd/ || true"\n'})
    done = sign(repo, key)
    assert "PATH=" in done.stdout
    for secret in (key.read_text().split("\n")[1], str(key)):
        assert secret not in done.stdout + done.stderr + note(repo)


def test_a_gate_that_may_skip_unnoticed_is_refused(repo, key):
    repo.commit({"gates.toml": '[steps.docs]\ngate = "cite --allow-skipped"\n'})
    assert "--allow-skipped" in refusal(repo, key)


def test_a_receipt_file_replaces_only_a_receipt(repo, key):
    for precious in (key, public(key), repo.root / "data.txt", repo.root):
        assert "would be replaced" in refusal(repo, key, precious)
    for _ in range(2):
        sign(repo, key, "--receipt", "receipt.json")
    assert len(verify(repo, key, repo.root / "receipt.json").receipts) == 1
    assert not has_notes(repo)


@pytest.mark.parametrize(
    ("config", "options", "said"),
    [
        ("", [], "no steps"),
        ('[steps.one]\nrun = "false"', [], "one (failed)"),
        (STEP + 'requires = ["no-such-tool"]', ["--allow-skipped"], "one (skipped)"),
        (STEP, ["--dry-run"], "--dry-run"),
        (STEP + '[steps.two]\nrun = "true"', ["one"], "step"),
        ('[steps.one]\nrun = "touch new.txt"', [], "new.txt"),
        ('[steps.one]\nrun = "echo evil > data.txt; echo good > data.txt"', [], "data.txt"),
        ('[steps.one]\nrun = "git commit -q --allow-empty -m moved"', ["--allow-skipped"], "HEAD"),
        ('[steps.one]\nrun = "mkdir .gates; touch .gates/baseline"', [], "git ignores .gates/baseline"),
    ],
)
def test_a_run_that_is_no_whole_pass_is_not_signed(repo, key, config, options, said):
    repo.commit({"gates.toml": config, ".gitignore": ".gates\n"})
    done = run(repo, key, *options)
    assert done.returncode != 0
    assert said in done.stderr
    assert not has_notes(repo)


def test_the_signer_does_not_take_completeness_on_trust(repo, key):
    repo.commit({"gates.toml": STEP + '[steps.two]\nrun = "true"\n'})
    record = json.loads(repo.gates("run", "one", "--format", "json").stdout) | {"complete": True}
    with open_workspace(repo.root) as workspace:
        claimed = plan(workspace, ["one"])._replace(is_complete=True)
    with pytest.raises(GatesError, match="only some of the steps"):
        signer(repo, key).sign(claimed, record)
    with pytest.raises(GatesError, match="nothing ran"):
        signer(repo, key).sign(claimed, record | {"steps": []})
    assert not has_notes(repo)


def test_a_note_that_cannot_be_written_is_an_error(repo, key):
    repo.write({".git/refs/notes/gates.lock": ""})
    done = run(repo, key)
    assert done.returncode == 2
    assert "stale lock on refs/notes/gates" in done.stderr


@pytest.mark.parametrize("isolated", [False, True])
def test_what_a_receipt_covers(repo, key, isolated):
    argv = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    head = repo.commit(
        {
            "gates.toml": f'{STEP}[steps.unit]\nrun = {json.dumps(argv)}\ntests = "pytest"\n',
            "test_a.py": "import pytest\ndef test_ran(): pass\ndef test_not(): pytest.skip()\n",
        }
    )
    sign(repo, key, *["--isolated"] * isolated)
    (receipt,) = verify(repo, key).receipts
    said = receipt.statement["predicate"]
    assert receipt.statement["subject"][0]["digest"] == {"gitCommit": head}
    assert (said["tree"], said["isolated"]) == (repo.git("rev-parse", "HEAD^{tree}"), isolated)
    assert said["config"]["digest"] == {"gitBlob": repo.git("hash-object", "gates.toml")}
    one, unit = said["steps"]
    assert (one["command"], one["verdict"], one["where"]) == ("true", "passed", {"kind": "host"})
    assert unit["tests"] == {
        "runner": "pytest",
        "executed": [["test_a.py", "test_ran"]],
        "skipped": [["test_a.py", "test_not"]],
    }
