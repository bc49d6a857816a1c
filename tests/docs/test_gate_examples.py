"""The examples on the other gates' pages."""

import pytest

from tests.docs.manual import covers, examples, install, run_lines

CODECS = 'CODECS = {"gzip": 0, "zstd": 1, "plain": 2}\n'
VIEWER = {"tools/viewer.py": 'import subprocess\n\nsubprocess.Popen(["viewer"])\n'}


def rules(outcome):
    return {it["rule"] for it in outcome["findings"]}


@covers("totality.md", "python")
def test_markers(repo, example):
    repo.commit({"codec.py": CODECS, "test_codec.py": f"from codec import CODECS\n\n{example}"})
    assert rules(repo.json("totality")) == set()
    repo.commit({"codec.py": CODECS.replace("plain", "lz4")})
    assert "totality/ratchet-broken" in rules(repo.json("totality"))


@pytest.fixture
def shrunk(repo):
    repo.commit({"codec.py": CODECS.replace("}", ', "lz4": 3}')})
    repo.stage({"codec.py": CODECS})
    return repo


@covers("totality.md", "text", 1)
def test_an_override(shrunk, example):
    shrunk.commit(message=f"Drop lz4\n\n{example}")
    assert example.split(": ")[1].strip() in run_lines(shrunk, "gates totality --since HEAD~", 0)[0]


@covers("totality.md", "sh")
def test_the_commit_msg_hook(shrunk, example):
    install(shrunk.root / ".git/hooks/commit-msg", example)
    run_lines(shrunk, "git commit -m Drop\ngit commit -m Drop -m 'no-invariant: never shipped'", 1, 0)


@covers("spawns.md", "sh")
def test_spawns(repo, example):
    repo.commit(VIEWER)
    run_lines(repo, example, 0)
    assert repo.read(".gates/spawns") == examples("spawns.md", "json")[0]


@covers("spawns.md", "json")
def test_a_pinned_spawn_passes(repo, example):
    repo.commit({**VIEWER, ".gates/spawns": example})
    assert repo.json("spawns")["verdict"] == "passed"
