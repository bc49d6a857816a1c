import re

import pytest

from gates.checks.trailers import Terms
from gates.errors import GatesError
from tests.support import PROJECT

FORBID = '[trailers]\nforbid = ["Reviewed-on:", "Co-authored-by: .*bot", "Made with [Tool]"]\nours = ["DEV@example.com", "*[bot]@forge"]\n'
REQUIRE = '[trailers]\nrequire = ["Signed-off-by:"]\n'
BAD = "Change\n\nReviewed-on: somewhere"


def by(repo, author, message):
    repo.git("commit", "-q", "--allow-empty", "--cleanup=verbatim", f"--author=A <{author}>", "-m", message)
    return repo.git("rev-parse", "HEAD")


def rules(repo, *arguments):
    return [it["rule"].partition("/")[2] for it in repo.json("trailers", *arguments)["findings"]]


def test_a_line_counts_at_column_zero_in_any_paragraph_and_case(repo):
    repo.commit({"gates.toml": FORBID})
    for sound in (
        "Quote\n\n Reviewed-on: x",
        "Not Reviewed-on: x",
        "a\n\nCo-authored-by:\nbot",
        "a\x0bReviewed-on: x",
    ):
        by(repo, "dev@example.com", sound)
    bad = [
        "reviewed-ON: x",
        "a\r\n\r\nReviewed-on: x\r\n\r\nLast.",
        "a\nco-authored-by: A Bot",
        "a\n\nMade with [Tool](url)",
    ]
    commits = [
        by(repo, author, it) for author, it in zip(["Dev@Example.com", "x[bot]@forge"] * 2, bad, strict=True)
    ]
    outcome = repo.json("trailers")
    assert [it["message"].split()[1] for it in outcome["findings"]] == [it[:12] for it in reversed(commits)]
    assert (outcome["examined"], outcome["findings"][0]["line"]) == (9, 2)


def test_a_range_judges_its_own_commits(repo):
    old = repo.commit({"gates.toml": FORBID}, BAD)
    repo.commit()
    assert [rules(repo, *it) for it in ([], [f"{old}.."], [f"HEAD...{old}"], ["--since", old])] == [
        ["forbidden"],
        [],
        [],
        [],
    ]
    assert repo.json("trailers", "HEAD..HEAD")["verdict"] == "not_applicable"
    assert "`nowhere` names no commit" in repo.refusal("trailers", "nowhere..HEAD")
    assert [repo.gates("check", *it).returncode for it in ([], ["--staged"], ["--since", old])] == [1, 0, 0]


def test_every_commit_but_a_merge_needs_a_required_line(repo):
    signed = "Change\n\nsigned-off-by: Dev"
    repo.commit({"gates.toml": REQUIRE}, signed)
    repo.git("checkout", "-qb", "side")
    repo.commit(message=signed)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "side")
    assert rules(repo) == []
    repo.commit(message="Change\n\n  Signed-off-by: Dev")
    assert rules(repo) == ["missing"]


def test_a_foreign_commit_is_exempt_and_moves_a_pinned_count(repo):
    base = repo.commit({"gates.toml": FORBID})
    by(repo, "other@example.org", "Sound")
    assert rules(repo) == []
    by(repo, "other@example.org", BAD)
    assert rules(repo, f"{base}..HEAD") == ["count-changed"]
    assert "say why with --reason" in repo.refusal("trailers", "--accept")
    repo.gates("trailers", "--accept", "--reason", "a contribution")
    assert repo.read(".gates/trailers") == (PROJECT / "tests/fixtures/format-1/trailers").read_text()
    repo.commit()
    assert (rules(repo), rules(repo, "HEAD~1..HEAD"), repo.json("trailers")["exempted"]) == (
        [],
        [],
        {"foreign": 1},
    )
    repo.write({"gates.toml": FORBID.replace("Reviewed-on", "Other")})
    assert rules(repo) == ["count-changed"]
    assert (repo.gates("trailers", "--accept").returncode, rules(repo)) == (0, [])


def test_moving_the_baseline_moves_a_pinned_count(repo):
    first = repo.commit(message=BAD)
    repo.write({"gates.toml": f'{FORBID}baseline = "{first}"\n'})
    repo.gates("trailers", "--accept", "--reason", "published")
    second = repo.commit(message=BAD)
    assert rules(repo) == ["forbidden"]
    repo.write({"gates.toml": f'{FORBID}baseline = "{second}"\n'})
    assert rules(repo) == ["count-changed"]


def test_a_shallow_clone_is_no_pass(repo):
    repo.commit({"gates.toml": FORBID}, BAD)
    repo.commit()
    clone = repo.clone("--depth", "1")
    done = clone.gates("trailers")
    assert (done.returncode, "git fetch --unshallow" in done.stdout) == (2, True)
    assert "shallow" in clone.refusal("trailers", "--accept")


def test_a_replaced_commit_is_read_as_it_is_pushed(repo):
    base = repo.commit({"gates.toml": FORBID})
    bad = repo.commit(message=BAD)
    repo.commit()
    repo.git("replace", bad, repo.git("commit-tree", "-p", base, "-m", "Sound", "HEAD^{tree}"))
    assert rules(repo) == ["forbidden"]


def test_as_a_commit_msg_hook(repo):
    repo.write(
        {
            "gates.toml": FORBID + 'require = ["Change"]\n',
            ".git/hooks/commit-msg": '#!/bin/sh\nexec gates trailers "$1"\n',
        }
    )
    (repo.root / ".git/hooks/commit-msg").chmod(0o755)

    def is_taken(*arguments):
        return bool(repo.git("commit", "--allow-empty", *arguments, check=False))

    assert not is_taken("-m", BAD)
    assert not is_taken("-m", "Other")
    assert is_taken("-m", "fixup! Other")
    assert is_taken("-m", BAD, "--author", "A <other@example.org>")
    repo.stage({"quoted": "Reviewed-on: in the diff\n"})
    assert is_taken("--verbose", "--edit", "-m", "Change")
    (finding,) = repo.json("trailers", "-", stdin=f"\ufeff{BAD}")["findings"]
    assert (finding["path"], finding["line"]) == ("<stdin>", 3)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('forbid = ["a("]', "gates.toml:2: `a(` is not a regular expression"),
        ('require = [".*"]', "matches every line"),
        ('ours = ["Dev <dev@example.com>"]', "a list of addresses"),
        ('forbid = ["a"]\nbaseline = "nowhere"', "gates.toml:3: the baseline `nowhere` names no commit"),
    ],
)
def test_bad_config(repo, setting, message):
    repo.commit({"gates.toml": f"[trailers]\n{setting}\n"})
    assert message in repo.refusal("trailers")


def test_the_config_example_is_valid(repo):
    (config,) = re.findall(r"(?s)```toml\n(.*?)```", (PROJECT / "docs/trailers.md").read_text())
    repo.git("tag", "v1.0", repo.commit({"gates.toml": config}, "Change\n\nSigned-off-by: Dev"))
    assert repo.json("trailers")["verdict"] == "passed"


@pytest.mark.parametrize(("method", "answer"), [("breaches", []), ("is_ours", True), ("is_ours", False)])
def test_the_canary_stops_a_broken_gate(repo, monkeypatch, method, answer):
    monkeypatch.setattr(Terms, method, lambda *_, **__: answer)
    with pytest.raises(GatesError, match="canary of `trailers` failed"):
        repo.outcome("trailers")
